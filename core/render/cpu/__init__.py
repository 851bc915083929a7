"""Fused Numba twins of the torch renderer. Imported only when the CPU renders."""
