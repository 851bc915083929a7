"""The differentiable renderer: marks in, pixels out."""
