"""Painting with strokes, after "Inventing art styles with no artistic training data"."""
