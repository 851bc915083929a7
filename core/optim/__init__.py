"""The one optimisation loop, its optimisers, and its CUDA graph."""
