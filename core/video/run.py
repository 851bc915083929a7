"""Paints a video: the job behind VideoArtist and `atelier animate`."""

from collections.abc import Iterator
from contextlib import closing

from torch import Tensor

from ..artwork import Artwork
from ..painting.artist import Artist
from ..runtime.errors import AtelierError
from ..runtime.studio import Studio
from . import boil
from .animator import Animator
from .clip import Pictures, counted, held, with_masks
from .motion import Flow
from .settings import AnimateSettings
from .spans import spans

# Frames from one key to the next, at most. Fidelity needs every frame refined, to a fraction of a pixel.
_SPAN = {"style": 4, "likeness": 4, "fidelity": 1}


def animate(
    frames: Pictures,
    artist: Artist,
    settings: AnimateSettings | None = None,
    *,
    focus: Pictures | None = None,
    mask: Pictures | None = None,
    over: Artwork | None = None,
    direction: float | Tensor | None = None,
    paper: Tensor | None = None,
    flow: Flow | None = None,
    studio: Studio | None = None,
) -> Iterator[Tensor]:
    """Paint a video, a frame at a time. Nothing is kept of the frames that have been given back.

    `frames` is a batch, or any iterable of pictures. With a length, it has progress shown. `focus` and `mask` are
    one picture, or one for each frame. `flow` takes the place of the built-in optical flow. The rest is as in `paint`.
    """
    settings, studio = settings or AnimateSettings(), studio or Studio()
    count = counted(frames, focus=focus, mask=mask)
    animator, hold = Animator(artist, settings, over, direction, paper), 1 + (settings.boil > boil.HOLDS_ABOVE)
    clip, longest = held(with_masks(frames, focus, mask), hold), max(_SPAN[artist.medium.goal] // hold, 1)
    done, total = 0, f" of {count:,}" if count else ""
    with closing(spans(clip, over.size if over else None, longest, animator.search, flow)) as ahead:
        for span in ahead:
            here = studio.part(done / count, (done + 1) / count) if count else studio.part(0, 0)
            animator.paint(span, here)
            for at, frame in enumerate(span.frames):
                if studio.stopping() and done:  # the span's refinement may have been cut short
                    return
                picture = animator.picture(at, done, here)
                for _ in range(frame.length):
                    done += 1
                    studio.report(done / count if count else 0, lambda: picture, f"frame {done:,}{total}")  # noqa: B023
                    yield picture
    if not animator.has_painted:
        raise AtelierError("There is nothing to paint: the mask or the video's alpha hides all of every frame.")
