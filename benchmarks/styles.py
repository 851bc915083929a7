"""Whether the styles are invented: how far each is from the classic technique, and from the others."""

import itertools
import statistics
import tempfile
from pathlib import Path

import torch
from measuring import at_least, at_most, keep, photographs, row, seconds, timed, untuned
from torch import Tensor

from comfyui_atelier import core
from comfyui_atelier.core.imaging.pictures import luma
from comfyui_atelier.core.objectives.style import features, load_vgg
from comfyui_atelier.core.painting.styles import STYLES

CPU = core.Studio("cpu")
SIDE = 384
SUBJECTS = (4, 13, 15)  # of the test photographs: a lake, a dog and a girl


def _grams(picture: Tensor) -> list[Tensor]:
    with torch.no_grad():
        return features(load_vgg(CPU), picture.expand(-1, 3, -1, -1), SIDE).grams[1:]


def _distance(ours: list[list[Tensor]], theirs: list[list[Tensor]]) -> float:
    """The mean over subjects of the Gram matrices' relative squared difference, at relu2_1, relu3_1 and relu4_1."""
    return statistics.mean(
        sum(float((a - b).square().sum() / b.square().sum()) for a, b in zip(*pair, strict=True))
        for pair in zip(ours, theirs, strict=True)
    )


def invention(data: Path, _: float) -> None:
    every, grey, far = photographs(data), {}, 0
    for name in STYLES:
        trained, classic = (
            [core.render_artwork(core.paint(every[each], artist, studio=CPU), SIDE, studio=CPU) for each in SUBJECTS]
            for artist in (core.load_artist(name), core.Artist(core.MEDIA[name]))
        )
        keep(f"style {name}", torch.cat([torch.cat(each, 3) for each in (classic, trained)], 2))
        distance, grey[name] = (
            _distance([*map(_grams, trained)], [*map(_grams, classic)]),
            [_grams(luma(p)) for p in trained],
        )
        row(f"`{name}` from the classic technique", f"{distance:.2f}")
        far += distance >= 0.5
    at_least("styles that are 0.5 or more from it", far, 8)
    apart = {(a, b): _distance(grey[a], grey[b]) for a, b in itertools.permutations(STYLES, 2)}
    for pair in sorted(apart, key=apart.get)[:6]:
        at_least("`{}` from `{}`, in grey".format(*pair), apart[pair], 0.3)


def inventing(data: Path, y: float) -> None:
    """Only the pictures can say whether a style is worth keeping."""
    subject = photographs(data)[SUBJECTS[1]]
    with tempfile.TemporaryDirectory() as folder:
        took, artist = timed(lambda: core.invent(Path(folder, "new.safetensors"), studio=CPU))
    keep("invented", core.paint(subject, artist, core.PaintSettings(size=1024), studio=CPU))
    at_most(f"inventing a style, in {artist.provenance.steps} steps", took / y, 600, "Y")


def speed(data: Path, y: float) -> None:
    """A 1024² painting on defaults, with its render."""
    subject, without_bf16 = untuned(data, 259, (1024, 1024)), CPU.dtype == torch.float32
    for name in core.MEDIA:
        artist, target = core.load_artist(name), ((8, 14), (4, 6))[name == "oil"][without_bf16]
        took = seconds(lambda: core.render_artwork(core.paint(subject, artist, studio=CPU), studio=CPU), 1)  # noqa: B023
        at_most(f"`{name}`", took / y, target, "Y")
