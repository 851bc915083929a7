"""The `.atelier` file: one artwork, whole, with its cut-outs. docs/formats.md describes it."""

import hashlib
import io
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import torch
from PIL import Image
from pydantic import Field
from torch import Tensor

from ..artwork import Artwork, Blend, Cutout, Layer, Medium, Patch, PatchLayer, Stroke, StrokeLayer
from ..runtime import limits
from ..runtime.errors import AtelierError
from ..runtime.settings import Record, explained
from . import migrations
from .container import Container
from .images import png_bytes, read_image
from .writing import save_new

SUFFIX = ".atelier"
_LARGEST = 1e5  # of any number in a table
_LEAST_PATCH = 1e-5  # under a pixel in the largest print; the kernels divide by a patch's size

_Unit = Annotated[float, Field(ge=0, le=1)]
_Side = Annotated[int, Field(ge=1, le=limits.SIDE)]


class _Strokes(Record):
    kind: Literal["strokes"] = "strokes"
    medium: Medium
    passes: tuple[Annotated[int, Field(ge=0)], ...] = Field(max_length=64)
    mask: str | None  # the name of an image


class _Patches(Record):
    kind: Literal["patches"] = "patches"
    cutouts: tuple[tuple[str, str], ...] = Field(max_length=limits.CUTOUTS)  # a name, and the name of an image
    blend: Blend
    shadow: _Unit
    invert: bool


class _Header(Record):
    size: tuple[_Side, _Side]
    background: tuple[_Unit, _Unit, _Unit]
    backdrop: str | None
    dpi: Annotated[float, Field(ge=1, le=100_000)] | None
    layers: tuple[Annotated[_Strokes | _Patches, Field(discriminator="kind")], ...] = Field(max_length=limits.LAYERS)


_CONTAINER = Container("artwork", _Header, (migrations.artwork_to_2,))


def artwork_bytes(artwork: Artwork) -> bytes:
    """The same artwork always gives the same bytes. They have passed the reader's checks, so they open again."""
    with explained("This artwork can't be saved"):
        header, tensors, images = _taken_apart(artwork)
    _Contents("this artwork", "This artwork can't be saved", tensors, images).artwork(header)
    return _CONTAINER.to_bytes(header, tensors)


def _taken_apart(artwork: Artwork) -> tuple[_Header, dict[str, Tensor], dict[str, Image.Image]]:
    tensors: dict[str, Tensor] = {}
    images: dict[str, Image.Image] = {}

    def stored(image: Image.Image) -> str:
        name = "image." + hashlib.sha256(repr(image.size).encode() + image.tobytes()).hexdigest()[:24]
        if name not in tensors:
            tensors[name] = torch.from_numpy(np.frombuffer(png_bytes(image), np.uint8).copy())
            images[name] = image
        return name

    layers: list[_Strokes | _Patches] = []
    for index, layer in enumerate(artwork.layers):
        if isinstance(layer, StrokeLayer):
            tensors[f"{index}.strokes"] = layer.strokes
            layers.append(
                _Strokes(
                    medium=layer.medium, passes=layer.passes, mask=None if layer.mask is None else stored(layer.mask)
                )
            )
            continue
        tensors |= {f"{index}.{name}": getattr(layer, name) for name in ("patches", "sources", "pinned")}
        if layer.history:
            patches, sources = map(torch.stack, zip(*layer.history, strict=True))
            tensors |= {f"{index}.past_patches": patches, f"{index}.past_sources": sources}
        cutouts = tuple((cutout.name, stored(cutout.image)) for cutout in layer.cutouts)
        layers.append(_Patches(cutouts=cutouts, blend=layer.blend, shadow=layer.shadow, invert=layer.invert))
    backdrop = None if artwork.backdrop is None else stored(artwork.backdrop)
    red, green, blue = np.clip(artwork.background, 0, 1).tolist()  # a mean of colours can round to just over 1
    header = _Header(
        size=artwork.size, background=(red, green, blue), backdrop=backdrop, dpi=artwork.dpi, layers=tuple(layers)
    )
    return header, tensors, images


def save_artwork(artwork: Artwork, path: Path | str) -> Path:
    """Save under `path`, or under a numbered name beside it if that is taken. Returns the name used."""
    return save_new(artwork_bytes(artwork), Path(path))


def load_artwork(path: Path | str) -> Artwork:
    path = Path(path)
    header, tensors = _CONTAINER.read(path)
    return _Contents(path.name, f"{path.name} is damaged", tensors, {}).artwork(header)


class _Contents:
    """A file's tensors, trusted in nothing: the kernels index memory by what is read here."""

    def __init__(self, name: str, refusal: str, tensors: dict[str, Tensor], decoded: dict[str, Image.Image]) -> None:
        self._name, self._refusal, self._tensors, self._decoded = name, refusal, tensors, decoded
        self._pixels = 0

    def artwork(self, header: _Header) -> Artwork:
        layers = tuple(self.layer(index, layer) for index, layer in enumerate(header.layers))
        backdrop = None if header.backdrop is None else self.image(header.backdrop, "RGB", "RGBA")
        return Artwork(header.size, header.background, layers, backdrop, header.dpi)

    def _require(self, condition: object, what: str) -> None:
        if not condition:
            raise AtelierError(f"{self._refusal}: {what[:40]!r} is missing or out of range.")

    def _table(self, name: str, dtype: torch.dtype, *shape: int) -> Tensor:
        """-1 in `shape` allows any length."""
        self._require(name in self._tensors, name)
        table = self._tensors[name]
        self._require(table.dtype == dtype and table.dim() == len(shape), name)
        self._require(all(wanted in (-1, size) for wanted, size in zip(shape, table.shape, strict=True)), name)
        self._require(not table.is_floating_point() or (table.abs() <= _LARGEST).all(), name)
        return table

    def image(self, name: str, *modes: str) -> Image.Image:
        """In one of these modes, or else converted to the first."""
        if name not in self._decoded:
            data = io.BytesIO(self._table(name, torch.uint8, -1).numpy().tobytes())
            self._decoded[name] = read_image(data, name=f"a picture in {self._name}")
        image = self._decoded[name]
        limits.at_most(image.width * image.height, limits.PIXELS, f"pixels in a picture in {self._name}")
        self._pixels += image.width * image.height  # for each use, since each is prepared for drawing
        limits.at_most(self._pixels, 2 * limits.LIBRARY_PIXELS, f"pixels in {self._name}")
        return image if image.mode in modes else image.convert(modes[0])

    def layer(self, index: int, header: _Strokes | _Patches) -> Layer:
        if isinstance(header, _Strokes):
            limits.at_most(sum(header.passes), limits.STROKES, "strokes")
            strokes = self._table(f"{index}.strokes", torch.float32, sum(header.passes), Stroke.COLUMNS)
            self._require(
                (strokes[:, [Stroke.LENGTH, Stroke.WIDTH, Stroke.OPACITY, Stroke.SOFTNESS]] >= 0).all(),
                "a stroke's size",
            )
            self._require((strokes[:, Stroke.OPACITY] <= 1).all(), "a stroke's opacity")
            mask = None if header.mask is None else self.image(header.mask, "L")
            return StrokeLayer(strokes, header.passes, header.medium, mask)

        patches, sources = self._patches(f"{index}.", len(header.cutouts), -1)
        pinned = self._table(f"{index}.pinned", torch.bool, len(patches))
        history: tuple[tuple[Tensor, Tensor], ...] = ()
        if f"{index}.past_patches" in self._tensors:
            history = tuple(zip(*self._patches(f"{index}.past_", len(header.cutouts), -1, -1), strict=True))
        cutouts = tuple(Cutout(name, self.image(image, "RGBA")) for name, image in header.cutouts)
        return PatchLayer(patches, sources, pinned, cutouts, header.blend, header.shadow, header.invert, history)

    def _patches(self, prefix: str, cutouts: int, *shape: int) -> tuple[Tensor, Tensor]:
        patches = self._table(f"{prefix}patches", torch.float32, *shape, Patch.COLUMNS)
        limits.at_most(max(patches.shape[:-1]), limits.PATCHES, "patches")
        sources = self._table(f"{prefix}sources", torch.int64, *patches.shape[:-1])
        self._require(((sources >= 0) & (sources < cutouts)).all(), "a patch's cut-out")
        sizes, squeezes = patches[..., Patch.SIZE], patches[..., Patch.SQUEEZE]
        self._require(((sizes >= 0) & (squeezes.abs() <= 4)).all(), "a patch's size")
        patches = patches.clone()
        patches[..., Patch.SIZE] = sizes.clamp(min=_LEAST_PATCH)
        return patches, sources
