"""A snapshot as the editor's canvas needs it: numbers, and pictures to draw with."""

import re
from dataclasses import replace
from typing import Any

from PIL import Image

from ...artwork import Artwork
from ...imaging.pictures import LUMA
from ...render.artworks import render_image
from ...render.atlas import SHADOW_MARGIN, SHADOW_SIDE, silhouette
from ...render.blends import SHADOW_OPACITY
from ...render.patches import QUARTER_TURN, SHADOW_DROP
from ...runtime.errors import AtelierError
from ...runtime.studio import Studio
from .edits import COLUMNS, apply_edits, editable, parse_edits

_SIDE, _CUTOUT_SIDE = 1024, 512  # px


def describe(artwork: Artwork) -> dict[str, Any]:
    index, layer = editable(artwork)
    rows = zip(layer.patches.tolist(), layer.sources.tolist(), layer.pinned.tolist(), strict=True)
    return {
        "extent": artwork.extent,
        "patches": [
            dict(zip(COLUMNS, numbers, strict=True), source=source, pinned=pinned) for numbers, source, pinned in rows
        ],
        "cutouts": [{"name": cutout.name, "extent": cutout.extent} for cutout in layer.cutouts],
        "summed": layer.blend != "paper",
        "invert": layer.invert,
        "covered": index + 1 < len(artwork.layers),
        "shadow": {
            "opacity": layer.shadow * SHADOW_OPACITY,
            "drop": SHADOW_DROP,
            "margin": 2 * SHADOW_MARGIN / SHADOW_SIDE,
        },
        "colour": {"luma": LUMA, "quarterTurn": QUARTER_TURN},
    }


def picture(artwork: Artwork, part: str) -> Image.Image:
    """`under` or `above` the edited layer, `cutout-N`, or `shadow-N`."""
    index, layer = editable(artwork)
    if part in ("under", "above"):
        layers = artwork.layers[:index] if part == "under" else artwork.layers[index + 1 :]
        return render_image(replace(artwork, layers=layers), _SIDE, background=part == "under", studio=Studio("cpu"))
    match = re.fullmatch(r"(cutout|shadow)-(\d{1,6})", part)
    if not match or int(match[2]) >= len(layer.cutouts):
        raise AtelierError(f"The snapshot has no picture {part[:40]!r}.")
    cutout = layer.cutouts[int(match[2])]
    if match[1] == "cutout":
        return cutout.thumbnail(min(_CUTOUT_SIDE, max(cutout.image.size)))
    alpha = silhouette(cutout)
    return Image.merge("LA", [Image.new("L", alpha.size, 255 * layer.invert), alpha])


def edited_picture(artwork: Artwork, state: str) -> Image.Image:
    edits = parse_edits(state)
    return render_image(apply_edits(artwork, edits) if edits else artwork, _SIDE, studio=Studio("cpu"))
