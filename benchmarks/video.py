"""Painted video at 640 × 360: its flicker, its fidelity beside a still painting, and the time for a frame."""

import functools
import itertools
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np
import torch
from measuring import at_least, at_most, keep, row, timed
from PIL import Image
from skimage.registration import optical_flow_tvl1
from skimage.transform import warp
from torch import Tensor

from comfyui_atelier import core
from comfyui_atelier.core.files.images import list_images, read_image
from comfyui_atelier.core.imaging.pictures import from_image, luma, resize, size_of
from comfyui_atelier.core.objectives.pixels import psnr
from comfyui_atelier.core.video.reading import read_footage

_SIZE, _FRAMES = (360, 640), 36  # no default was tuned on the clips' first frames
_STYLES = ("oil", "watercolour", "ink")
_FLICKER_EVERY, _STILL_EVERY = 4, 12  # frames; a flow at full size and a still painting each take seconds
_STEADY = 8 / 255  # flicker is measured where the source changes by less than this along its flow
_PAN, _ZOOM, _NOISE = (3.3, 0.7), 0.99, 4 / 255  # px a frame; of the view's side, a frame; a deviation
_STILL = "a noisy still"


def _filmed(picture: Image.Image, kind: str) -> Iterator[Tensor]:
    """A camera's views of a picture, each of which starts as three quarters of its width."""
    (height, width), generator = _SIZE, torch.Generator().manual_seed(0)
    for at in range(_FRAMES):
        pixel = 0.75 * picture.width / width
        right, down = (each * pixel * (at - _FRAMES / 2) * (kind == "a pan") for each in _PAN)
        pixel *= _ZOOM**at if kind == "a zoom" else 1
        x, y = picture.width / 2 + right, picture.height / 2 + down
        box = x - pixel * width / 2, y - pixel * height / 2, x + pixel * width / 2, y + pixel * height / 2
        frame = from_image(picture.resize((width, height), Image.Resampling.LANCZOS, box))
        yield (frame + (kind == _STILL) * _NOISE * torch.randn(frame.shape, generator=generator)).clamp(0, 1)


def _clips(data: Path) -> Iterator[tuple[str, list[Tensor]]]:
    for path in sorted((data / "clips").glob("*.mp4")):
        yield path.stem, [resize(each, _SIZE) for each in itertools.islice(read_footage(path, Fraction(24)), _FRAMES)]
    for kind, path in zip(("a pan", "a zoom", _STILL), list_images(data / "photos" / "test"), strict=False):
        yield kind, list(_filmed(read_image(path).convert("RGB"), kind))


class _Flicker:
    """The mean absolute change between frames, of 255, along the source's TV-L1 flow, where the source is steady."""

    def __init__(self, source: Sequence[Tensor]) -> None:
        self._origins = {
            at: np.indices(size_of(source[at]))
            + optical_flow_tvl1(*(luma(source[n])[0, 0].numpy() for n in (at, at - 1)))
            for at in range(_FLICKER_EVERY - 1, len(source), _FLICKER_EVERY)
        }
        self._steady = {at: self._change(source, at) < _STEADY for at in self._origins}

    def _change(self, frames: Sequence[Tensor], at: int) -> np.ndarray:
        moved = [warp(plane, self._origins[at], order=1, mode="edge") for plane in frames[at - 1][0].numpy()]
        return abs(np.stack(moved) - frames[at][0].numpy()).mean(0)

    def __call__(self, frames: Sequence[Tensor]) -> float:
        return 255 * statistics.mean(
            float(self._change(frames, at)[steady].mean()) for at, steady in self._steady.items()
        )


def _still(frame: Tensor, artist: core.Artist) -> core.Artwork:
    """With no margin, as in a video. A border of bare paper would make the still easy to beat."""
    return core.paint(frame, artist.with_medium(artist.medium.but(margin=0)))


def _gain(painted: Tensor, frame: Tensor, artist: core.Artist) -> float:
    """In dB, over a still painting of the frame."""
    return psnr(painted, frame) - psnr(core.render_artwork(_still(frame, artist)), frame)


def _slid(artwork: core.Artwork) -> list[Tensor]:
    """Frames whose every measured pair is one painting, before and after its strokes slide exactly with the pan."""
    (layer,) = artwork.layers
    strokes = layer.strokes.clone()
    strokes[:, :2] -= torch.tensor(_PAN) / max(_SIZE)
    moved = replace(artwork, layers=(replace(layer, strokes=strokes),))
    return [core.render_artwork(artwork), core.render_artwork(moved)] * (_FRAMES // 2)


def run(data: Path, y: float) -> None:
    for name, source in _clips(data):
        flicker = _Flicker(source)
        row(f"{name}: the source's own flicker", f"{flicker(source):.2f}")
        for style in _STYLES:
            artist = core.load_artist(style)
            frames = core.animate(source, artist)
            first = next(frames)  # which is a still painting, and takes as long as one
            took, rest = timed(functools.partial(list, frames))
            painted, checked = [first, *rest], range(_STILL_EVERY - 1, _FRAMES, _STILL_EVERY)
            gain = min(_gain(painted[at], source[at], artist) for at in checked)
            at_most(f"{name}, {style}: flicker", flicker(painted), 0.5 if name == _STILL else 3.5, "")
            if name == _STILL:  # the measure's own flow is noisy here, and it is what moves a frozen picture
                row(f"{name}, {style}: flicker of its first frame, frozen", f"{flicker([first] * _FRAMES):.2f}")
            if name == "a pan" and style == "ink":  # fine lines can't be resampled, as the measure must, without error
                floor = flicker(_slid(_still(source[0], artist)))
                row(f"{name}, {style}: flicker of one hatched drawing, moved exactly", f"{floor:.2f}")
            at_least(f"{name}, {style}: the worst frame beside a still painting", gain, -1, "dB")
            if style == "ink":  # whose still is hatched. A video of one frame is a still in the video's pen and wash.
                stills = {at: next(core.animate([source[at]], artist)) for at in checked}
                gain = min(psnr(painted[at], source[at]) - psnr(still, source[at]) for at, still in stills.items())
                at_least(f"{name}, {style}: the worst frame beside a still in pen and wash", gain, -1, "dB")
            at_most(f"{name}, {style}: a frame, with its flow", took / len(rest) / y, 1, "Y")
            keep(f"video-{name}-{style}", torch.cat([painted[at] for at in checked], 3))
