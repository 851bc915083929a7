"""Collage from cut-outs, after "CLIP-CLOP: CLIP-Guided Collage and Photomontage"."""
