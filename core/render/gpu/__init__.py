"""Fused Triton twins of the torch renderer. Imported only when a CUDA device renders."""
