"""Operations on pictures, which are fp32 tensors `[B, C, H, W]` in 0..1, sRGB. A mask has one channel."""
