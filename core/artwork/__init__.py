"""The data model: marks, the layers that hold them, and the medium of a layer of strokes."""

from .layers import Artwork, Blend, Layer, PatchLayer, StrokeLayer
from .marks import Cutout, Patch, Stroke
from .medium import Eye, Medium, Paint, Scan, Schedule, StrokeLimits

__all__ = [
    "Artwork",
    "Blend",
    "Cutout",
    "Eye",
    "Layer",
    "Medium",
    "Paint",
    "Patch",
    "PatchLayer",
    "Scan",
    "Schedule",
    "Stroke",
    "StrokeLayer",
    "StrokeLimits",
]
