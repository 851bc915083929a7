"""Painted video: strokes that last from frame to frame, and move with the scene."""
