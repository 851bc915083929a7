"""Everything that Atelier does, usable from plain Python. Nothing here imports ComfyUI."""
