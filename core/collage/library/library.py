"""A library of cut-outs: the job behind PatchLibrary and `atelier patches`."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, ImageStat
from torch import Tensor

from ...artwork import Cutout
from ...files.images import list_images, read_image
from ...imaging.masks import as_mask
from ...imaging.pictures import from_image, on_white, split_alpha, to_image, with_alpha
from ...runtime import limits
from ...runtime.batches import paired
from ...runtime.errors import AtelierError
from ...runtime.studio import Studio
from .npy import read_patch_set
from .settings import LibrarySettings


@dataclass(frozen=True)
class Library:
    cutouts: tuple[Cutout, ...]

    @classmethod
    def of(cls, cutouts: Iterable[Cutout]) -> Library:
        kept, pixels = [], 0
        for cutout in cutouts:
            kept.append(cutout)
            pixels += math.prod(cutout.image.size)
            limits.at_most(len(kept), limits.CUTOUTS, "cut-outs in one library")
            limits.at_most(pixels, limits.LIBRARY_PIXELS, "pixels in one library")
        if not kept:
            raise AtelierError("The library has no cut-outs.")
        return cls(tuple(kept))

    @classmethod
    def built_in(cls) -> Library:
        from .scraps import built_in

        return cls(built_in())

    @classmethod
    def from_folder(
        cls, folder: Path | str, settings: LibrarySettings | None = None, *, studio: Studio | None = None
    ) -> Library:
        cutter, studio = _Cutter(settings or LibrarySettings()), studio or Studio("cpu")
        paths = list_images(Path(folder), also=".npy")
        limits.at_most(len(paths), limits.CUTOUTS, "pictures in one folder")

        def cutouts() -> Iterator[Cutout]:
            for done, path in enumerate(paths):
                studio.report(done / len(paths), note=path.name)
                if path.suffix.lower() == ".npy":
                    yield from cutter.named(path.stem, read_patch_set(path), path.name)
                else:
                    yield from cutter.named(path.stem, cutter.cut(read_image(path), path.name), path.name)

        return cls.of(cutouts())

    @classmethod
    def from_pictures(
        cls,
        pictures: Sequence[Tensor],
        masks: Sequence[Tensor | None] = (),
        settings: LibrarySettings | None = None,
        *,
        studio: Studio | None = None,
    ) -> Library:
        """Masks are white on the object: one for each picture, one for all, or many for a single picture."""
        from .cutouts import masked

        cutter, studio = _Cutter(settings or LibrarySettings()), studio or Studio("cpu")

        def cutouts() -> Iterator[Cutout]:
            for number, (part, picture, mask) in enumerate(paired(studio, pictures, masks) if pictures else (), 1):
                part.report(0)
                image, label = to_image(with_alpha(*split_alpha(picture))), f"picture {number}"
                pieces = cutter.cut(image, label) if mask is None else masked(image, to_image(as_mask(mask)))
                yield from cutter.named(f"picture-{number}", pieces, label)

        return cls.of(cutouts())

    @classmethod
    def merged(cls, libraries: Iterable[Library | None]) -> Library:
        """The sum of those that are given. With none, the built-in scraps."""
        given = [library for library in dict.fromkeys(libraries) if library]  # a grid's regions all share one
        return functools.reduce(cls.__add__, given) if given else cls.built_in()

    def __add__(self, other: Library) -> Library:
        """This library's cut-outs in their places, then those of the other that it lacks."""
        own = {cutout.digest for cutout in self.cutouts}
        return Library.of([*self.cutouts, *(cutout for cutout in other.cutouts if cutout.digest not in own)])

    def contact_sheet(self) -> Tensor:
        columns = math.ceil(math.sqrt(len(self.cutouts)))
        cell = min(max(1280 // columns, 32), 256)
        sheet = Image.new("RGB", (columns * cell, math.ceil(len(self.cutouts) / columns) * cell), "#8a8a8a")
        for index, cutout in enumerate(self.cutouts):
            small = cutout.thumbnail(cell * 9 // 10)
            row, column = divmod(index, columns)
            sheet.paste(
                small, (column * cell + (cell - small.width) // 2, row * cell + (cell - small.height) // 2), small
            )
        return from_image(sheet)


class _Cutter:
    """SciPy is imported only here, since it would slow the host's start."""

    def __init__(self, settings: LibrarySettings) -> None:
        self._settings, self._rng = settings, np.random.default_rng(settings.seed)

    def cut(self, image: Image.Image, label: str) -> list[Image.Image]:
        from .cutouts import flooded
        from .photographs import scraps, whole

        method = self._settings.method
        transparent = image.mode == "RGBA" and image.getchannel("A").getextrema()[0] != 255
        if method == "alpha" or (method in ("auto", "flood") and transparent):
            return [image.convert("RGBA")]
        if method in ("auto", "flood") and (found := flooded(image, sure=method == "flood")):
            return [found]
        if method == "flood":
            raise AtelierError(f"{label} has no object on a plain background: use auto, or give a mask.")
        if transparent:
            image = on_white(image)
        if method == "whole":
            return [whole(image, self._settings.border)]
        return scraps(image, self._settings.scraps, method != "cut", self._rng)

    def named(self, name: str, pieces: list[Image.Image], label: str) -> Iterator[Cutout]:
        from .cutouts import trimmed

        name = name.encode(errors="replace").decode()  # a file's name can hold bytes that aren't text
        kept = [piece for piece in map(trimmed, pieces) if piece is not None]
        if not kept:
            raise AtelierError(f"There is nothing to cut from {label}: it is all transparent or masked out.")
        for number, piece in enumerate(kept, 1):
            image = _normalised(piece) if self._settings.normalise else piece
            yield Cutout(name if len(kept) == 1 else f"{name}-{number}", image)


def _normalised(piece: Image.Image) -> Image.Image:
    mean = ImageStat.Stat(ImageOps.grayscale(piece), piece.getchannel("A")).mean[0] / 255
    gamma = math.log(0.55) / math.log(min(max(mean, 0.02), 0.98))
    return piece.point([round(255 * (level / 255) ** gamma) for level in range(256)] * 3 + list(range(256)))
