"""One subject in every style, as a labelled sheet: the job behind StyleSheet and `atelier styles`."""

import math

from PIL import Image, ImageDraw, ImageFont
from torch import Tensor

from ..imaging.pictures import from_image, on_white, shrink, single, size_of
from ..render.artworks import render_image
from ..runtime.jobs import job
from ..runtime.studio import Studio
from .artist import load_artist
from .attention import attend, heads_in
from .easel import Easel
from .media import MEDIA
from .painter import painted
from .settings import PaintSettings, SheetSettings
from .subject import prepared

_SUBJECT_SIDE = 1024  # px, which is enough for the faces of a small painting
_GAP, _CAPTION = 0.03, 0.11  # of a painting's long side


@job
def style_sheet(subject: Tensor, settings: SheetSettings | None = None, *, studio: Studio | None = None) -> Tensor:
    """The subject as each shipped artist paints it, with the artist's name under it."""
    settings, studio = settings or SheetSettings(), studio or Studio()
    subject, own = shrink(single(subject, "subject"), _SUBJECT_SIDE), PaintSettings(**dict(settings))
    given = prepared(subject, None, None, None, studio.device)
    heads, paintings = heads_in(given.picture), {}
    for number, name in enumerate(MEDIA):
        part = studio.part(number / len(MEDIA), (number + 1) / len(MEDIA))
        part.report(0, note=name)
        easel = Easel(given, size_of(subject), load_artist(name), own, part)
        attention = attend(easel.exposed(given).picture, None, given.alpha, easel.painter.medium, heads)
        paintings[name] = on_white(render_image(painted(easel, given, attention, part), studio=part.part(1, 1)))
    return from_image(labelled(paintings))


def labelled(pictures: dict[str, Image.Image]) -> Image.Image:
    """Pictures of one size in a grid that is about square, each over its name."""
    width, height = next(iter(pictures.values())).size
    gap, caption = (round(share * max(width, height)) for share in (_GAP, _CAPTION))
    across, down = max(width, 4 * caption) + gap, height + caption
    columns = min(math.ceil(math.sqrt(len(pictures) * down / across)), len(pictures))
    sheet = Image.new("RGB", (columns * across + gap, math.ceil(len(pictures) / columns) * down + gap), "white")
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(0.55 * caption)
    for number, (name, picture) in enumerate(pictures.items()):
        left, top = gap + number % columns * across, gap + number // columns * down
        sheet.paste(picture, (left, top))
        draw.text((left, top + height + 0.12 * caption), name, "#222222", font)
    return sheet
