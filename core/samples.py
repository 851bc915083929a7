"""The freely licensed photographs that scikit-image ships. docs/credits.md names their makers."""

import functools

from PIL import Image

_NAMES = {"cat": "chelsea", "galaxies": "hubble_deep_field"}


@functools.cache
def sample(name: str) -> Image.Image:
    from skimage import data

    return Image.fromarray(getattr(data, _NAMES.get(name, name))()).convert("RGB")
