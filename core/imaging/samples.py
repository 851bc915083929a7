"""The freely licensed photographs that scikit-image ships, and a doodle. docs/credits.md names their makers."""

import functools

from PIL import Image

from ..runtime.errors import AtelierError
from .doodle import doodle

# Our names, and scikit-image's.
SAMPLES = {
    "cat": "chelsea", "coffee": "coffee", "astronaut": "astronaut", "rocket": "rocket", "doodle": "",
    "grass": "grass", "gravel": "gravel", "brick": "brick", "galaxies": "hubble_deep_field",
}  # fmt: skip


@functools.cache
def sample(name: str) -> Image.Image:
    from skimage import data

    if name not in SAMPLES:
        raise AtelierError(f"There is no sample {name[:40]!r}.")
    if name == "doodle":
        return doodle()
    return Image.fromarray(getattr(data, SAMPLES[name])()).convert("RGB")
