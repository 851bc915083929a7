"""Paints a subject: the job behind BrushArtist and `atelier paint`."""

import torch
from torch import Tensor

from ..artwork import Artwork
from ..imaging.pictures import single, size_of
from ..runtime.jobs import job
from ..runtime.studio import Studio
from .artist import Artist
from .attention import Attention, attend
from .brushwork import brushwork, finished
from .easel import Easel
from .inspiration import evened, for_rhythm, inspired
from .settings import PaintSettings
from .subject import Subject, both, prepared


@job
def paint(
    subject: Tensor,
    artist: Artist,
    settings: PaintSettings | None = None,
    *,
    focus: Tensor | None = None,
    mask: Tensor | None = None,
    over: Artwork | None = None,
    direction: float | Tensor | None = None,
    paper: Tensor | None = None,
    imagination: Tensor | None = None,
    studio: Studio | None = None,
) -> Artwork:
    """Paint one picture.

    What `focus` marks is painted again from close by. Strokes keep to where `mask` is white, and nothing is painted
    where the subject is transparent. They follow `direction`: degrees anticlockwise from level, or a picture's lines.
    `paper` is a scan. Strokes take their rhythm from an `imagination` of the subject.
    Over an artwork, the subject and its masks are cropped to the artwork's shape.
    """
    settings, studio, subject = settings or PaintSettings(), studio or Studio(), single(subject, "subject")
    given = prepared(subject, focus, mask, over.size if over else None, studio.device)
    attention = None
    if imagination is not None:
        attention = attend(given.picture, given.focus, both(given.mask, given.alpha), artist.medium)
        given = given._replace(picture=inspired(given.picture, imagination, attention))
        artist, attention = artist.with_medium(for_rhythm(artist.medium)), evened(attention)
    easel = Easel(given, size_of(subject), artist, settings, studio, over, direction, paper)
    return painted(easel, given, attention, studio)


def painted(easel: Easel, given: Subject, attention: Attention | None, studio: Studio) -> Artwork:
    sitting = easel.set_up(given, attention)
    passes = brushwork(easel.painter, sitting.scene, sitting.attention, studio)
    strokes = finished(torch.cat(passes, 1), easel.painter.medium, sitting.scene, sitting.attention)
    return easel.artwork(sitting, strokes.split([each.shape[1] for each in passes], 1))
