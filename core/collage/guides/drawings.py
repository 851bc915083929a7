"""The built-in index of simple drawings, which benchmarks/build_drawings.py makes."""

import functools
import io
import json
import re
import zipfile
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image, ImageColor, ImageOps
from torch import Tensor

from ...imaging.pictures import from_image, luma, per_channel, to_image
from ...objectives.clip import Clip

ARCHIVE = Path(__file__).with_name("drawings.zip")
OWN = "atelier"  # the set that was drawn for cutting out of paper
_ODDS = {OWN: 20, "noto": 8}  # against 1 for the other, whose drawings are the least lifelike
_POSES = "standing|sitting|sleeping|leaping|flying|howling"  # which the names of some drawings start with
_SAME_PAINT = 0.2  # how far apart two colours may be, brightness aside, and still be shades of one paint

Kind = Literal["walker", "small", "plant", "landmark", "sky", "floater", "swimmer", "hat"]


class Index(NamedTuple):
    files: dict[str, list[str]]  # for each word; a place has none
    kinds: dict[str, Kind]
    mean: list[float]  # of the words' meanings, by the default model
    meanings: Tensor  # [words, D]: less that mean, or every vague word would be near to every other


@functools.cache
def index() -> Index:
    with zipfile.ZipFile(ARCHIVE) as archive:
        stored = torch.from_numpy(np.load(io.BytesIO(archive.read("meanings.npy"))))
        return Index(**json.loads(archive.read("index.json")), meanings=F.normalize(stored.float(), dim=1))


def meanings(clip: Clip, words: list[str]) -> Tensor:
    texts = [f"a photo of a {word}" for word in words]
    return torch.cat([clip.read(texts[first : first + 64]).cpu() for first in range(0, len(texts), 64)])


def variant(word: str, form: str) -> str:
    """The word for another drawing of the same subject, such as "sleeping {}" or "{} face", if there is one."""
    files = index().files
    subjects = (re.sub(rf"^({_POSES}) ", "", Path(name).stem.replace("-", " ")) for name in files[word])
    return next((form.format(each) for each in (word, *subjects) if form.format(each) in files), word)


def drawing(word: str, colour: str, rng: np.random.Generator, lifelike: bool = False) -> Image.Image:
    """One of the word's drawings as RGBA, facing right, with its main paint changed to `colour` if one is named.

    Scenery is small, so only the most `lifelike` can be made out.
    """
    names = index().files[word]
    odds = np.array([_ODDS.get(name.partition("/")[0], 1) ** (9 if lifelike else 1) for name in names])
    with zipfile.ZipFile(ARCHIVE) as archive:
        name = rng.choice(names, p=odds / odds.sum())
        image = Image.open(io.BytesIO(archive.read(name))).convert("RGBA")
    image = _repainted(image, colour) if colour else image
    return image if name.startswith(OWN) else ImageOps.mirror(image)  # emoji face left


def either_way(image: Image.Image, rng: np.random.Generator) -> Image.Image:
    return ImageOps.mirror(image) if rng.random() < 0.5 else image


def _repainted(image: Image.Image, colour: str) -> Image.Image:
    picture, alpha = from_image(image).split([3, 1], 1)
    tone = luma(picture)
    paints = torch.cat([(picture - tone) / (tone + 0.3), 0.35 * tone], 1)
    samples = paints[0, :, alpha[0, 0] > 0.5].T[::17]
    alike = torch.cdist(samples, samples) < _SAME_PAINT
    main = samples[alike.sum(1).argmax()].view(1, -1, 1, 1)
    share = (3 - 2 * (paints - main).norm(dim=1, keepdim=True) / _SAME_PAINT).clamp(0, 1)
    usual = (tone * share * alpha).sum() / (share * alpha).sum()
    wanted = per_channel(ImageColor.getrgb(colour), picture) / 255 * ((tone + 0.05) / (usual + 0.05)).clamp(0.3, 1.4)
    return to_image(torch.cat([torch.lerp(picture, wanted, share), alpha], 1))
