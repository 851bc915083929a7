"""The built-in index of simple drawings, which benchmarks/build_drawings.py makes."""

import functools
import io
import json
import zipfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image, ImageColor, ImageOps
from torch import Tensor

from ...imaging.pictures import from_image, luma, per_channel, to_image
from ...objectives.clip import Clip

ARCHIVE = Path(__file__).with_name("drawings.zip")
_PLAIN = "mdi/"  # this set has outlines and no colours
_ODDS = {"noto": 4}  # against 1 for the others: its drawings are the most lifelike
_SAME_PAINT = 0.2  # how far apart two colours may be, brightness aside, and still be shades of one paint


class Index(NamedTuple):
    files: dict[str, list[str]]  # for each word; a place has none
    meanings: Tensor  # [words, D], by the default model


@functools.cache
def index() -> Index:
    with zipfile.ZipFile(ARCHIVE) as archive:
        stored = torch.from_numpy(np.load(io.BytesIO(archive.read("meanings.npy"))))
        return Index(json.loads(archive.read("index.json")), F.normalize(stored.float(), dim=1))


def meanings(clip: Clip, words: list[str]) -> Tensor:
    texts = [f"a photo of a {word}" for word in words]
    return torch.cat([clip.read(texts[first : first + 64]).cpu() for first in range(0, len(texts), 64)])


def is_plain(word: str) -> bool:
    return all(name.startswith(_PLAIN) for name in index().files[word])


def drawing(word: str, colour: str, rng: np.random.Generator, lifelike: bool = False) -> Image.Image:
    """One of the word's drawings as RGBA, perhaps mirrored, with its main paint changed to `colour` if one is named.

    Scenery is small, so only the most `lifelike` can be made out.
    """
    names = index().files[word]
    odds = np.array([_ODDS.get(name.partition("/")[0], 1) ** (9 if lifelike else 1) for name in names])
    with zipfile.ZipFile(ARCHIVE) as archive:
        image = Image.open(io.BytesIO(archive.read(rng.choice(names, p=odds / odds.sum())))).convert("RGBA")
    image = _repainted(image, colour) if colour else image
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
