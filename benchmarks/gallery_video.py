"""Paints the README's loop, from Big Buck Bunny: `python benchmarks/gallery_video.py DATA`."""

import itertools
import sys
from fractions import Fraction
from pathlib import Path

from comfyui_atelier import core
from comfyui_atelier.core.imaging.pictures import to_image
from comfyui_atelier.core.video.reading import read_footage

_LOOP = Path(__file__).parents[1] / "docs" / "pictures" / "video.webp"
_FIRST, _LAST, _EVERY = 10, 76, 2  # the rabbit climbs out and stretches; every second frame keeps the file small
_CROP = (..., slice(0, 648), slice(0, 1152))
_PAUSE = 500  # ms at each end

if __name__ == "__main__":
    footage = read_footage(Path(sys.argv[1]) / "clips" / "bigbuckbunny.mp4", Fraction(25))
    frames = (frame[_CROP] for frame in itertools.islice(footage, _FIRST, _LAST))
    painted = core.animate(frames, core.load_artist("oil"), core.AnimateSettings(size=640))
    first, *rest = map(to_image, itertools.islice(painted, 0, None, _EVERY))
    durations = [_PAUSE, *[round(1000 * _EVERY / footage.rate)] * (len(rest) - 1), _PAUSE]
    first.save(_LOOP, save_all=True, append_images=rest, duration=durations, quality=76, method=5)
