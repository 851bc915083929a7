"""Decides where a collage's guide comes from, and what ground suits it."""

import logging
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from ...artwork import Artwork
from ...imaging.masks import as_mask
from ...imaging.pictures import Size, blur, from_image, per_channel, resize, size_of, with_long_side
from ...objectives.clip import load_clip
from ...objectives.critic import Critic
from ...objectives.names import DEFAULT_MODEL
from ...render.artworks import render_artwork
from ...runtime.errors import AtelierError
from ...runtime.studio import Studio
from ..task import Task
from ..thumbnails import thumbnails
from . import figures, pictures, scenes
from .grounds import GROUNDS, ground_for, mean_colour
from .guide import Guide, opponent
from .heads import heads_in
from .layers import BACKDROP, FIGURE, GROUP, PICTURE, PROPS, Layer, flattened
from .reading import COLOURS, Reading, Thing, read
from .sketch import sketch
from .staging import scenery, staged
from .surroundings import scenery_around
from .torn import mount, torn_ground

_TARGET_SIDE = 768  # px at which a target is staged, so that a small subject keeps its detail
_POSES = 2  # that the critic chooses between. Given more, it would choose the same drawing on every seed.
_TRIED = ("its own", "red", "orange", "yellow", "green", "blue", "purple", "pink", "brown", "black", "grey", "white")
_DOUBT = 0.012  # the cosine by which another colour must beat a drawing's own
_LINE_TONE = 0.5  # of a doodle's inner lines, beside the fill
_SKETCH_VIVID = 1.7  # the gain on a sketch's colour, which the critic leaves muddy
_NO_DRAWING = "No built-in drawing suits %r, so the critic will sketch it. A guide picture gives a better likeness."
_COLOURED = 0.085  # the chroma from which a doodle's line isn't black


@dataclass(frozen=True)
class Given:
    """The user's pictures, on the CPU."""

    target: Tensor | None
    guide: Tensor | None
    shape: Tensor | None
    focus: Tensor | None


class GuideChooser:
    def __init__(self, task: Task, critic: Critic | None, rng: torch.Generator, studio: Studio) -> None:
        self._task, self._critic, self._rng, self._studio = task, critic, rng, studio
        self._poses = np.random.default_rng(task.settings.seed)
        self._role = FIGURE
        self._stands = False  # whether the figure is of a kind that stands on the ground
        self._surroundings: Tensor | None = None  # a target whose subject stands apart from them

    def _read(self, prompt: str) -> Reading:
        return read(prompt, lambda: load_clip(DEFAULT_MODEL, self._studio.part(0, 0)))

    def layers(self, given: Given) -> tuple[Layer, ...]:
        """What to pack, the lowest first. There is nothing for the paper's random start with no picture given."""
        layers = self._unfocused(given)
        layers = tuple(each for each in layers if each.guide.alpha.max() >= 0.1)  # a scene may have no props
        if given.focus is None or not layers:
            return layers
        marked = 2 * resize(as_mask(given.focus), size_of(layers[0].guide.alpha)).clamp(max=0.5)
        return tuple(Layer(guide._replace(focus=(guide.focus / 2).maximum(marked)), role) for guide, role in layers)

    def _unfocused(self, given: Given) -> tuple[Layer, ...]:
        task = self._task
        if given.target is not None or given.guide is not None:
            return self._from_pictures(given)
        if given.shape is not None:
            return (Layer(self._coloured(_filled(_shape(given.shape, task.canvas))), FIGURE),)
        if task.settings.start == "random":
            return ()
        guides = (self._as_it_is(),) if task.earlier else self._from_prompts()
        return tuple(map(Layer, guides, (BACKDROP, PROPS) if len(guides) > 1 else (self._role,)))

    def _from_pictures(self, given: Given) -> tuple[Layer, ...]:
        """A target gives the colours. Beside one, a guide gives only its outline."""
        task, layout = self._task, self._task.settings.layout
        side = 0 if given.target is None else min(_TARGET_SIDE, 3 * max(size_of(given.target)) // 2)
        size = with_long_side(task.canvas, max(side, *task.canvas))
        guide = None if given.guide is None else self._from_a_guide(given.guide, size, given.target is None)
        if given.target is not None:
            picture = pictures.lifted(given.target, sure=True)[0] if layout == "figure" else given.target
            target = pictures.from_picture(picture, size)
            guide = target if guide is None else target._replace(alpha=target.alpha * guide.alpha)
        assert guide
        whole = given.guide is None and given.shape is None and guide.alpha.min() == 1
        apart = whole and layout == "auto" and task.bare_paper
        studio = pictures.with_a_describer(self._studio.part(0, 0)) if apart else None
        heads = heads_in(guide.colour, studio)
        if given.shape is not None:
            guide = guide._replace(alpha=_shape(given.shape, size))
        elif apart and (subject := pictures.subject_of(guide.colour, heads, studio)):
            guide, self._surroundings = subject, guide.colour
        _filled(guide.alpha)
        layers = staged(guide, heads, paints := thumbnails(task.cutouts).mean)
        if self._surroundings is not None and (alpha := scenery_around(guide.alpha, self._surroundings)) is not None:
            layers = scenery(Guide.of(self._surroundings, alpha), paints), *layers
        if task.how.blend == "paper" and given.target is not None:
            return layers
        return (Layer(flattened(layers), FIGURE if given.target is None else PICTURE),)  # other blends hide nothing

    def _from_a_guide(self, given: Tensor, size: Size, coloured_in: bool) -> Guide:
        layout = self._task.settings.layout
        picture, blank = (given, None) if layout == "scene" else pictures.lifted(given, layout == "figure")
        guide = pictures.from_picture(picture, size)
        if blank is None or not coloured_in:
            return guide
        # Coloured lines colour what they enclose. Black ones leave that to the prompt.
        coloured = (opponent(guide.colour)[:, 1:].norm(dim=1, keepdim=True) > _COLOURED).float()
        fill = torch.lerp(self._coloured(guide.alpha).colour, blur(guide.colour, 4.0), blur(coloured, 4.0))
        return Guide.of(torch.lerp(_LINE_TONE * guide.colour, fill, pictures.inside(blank, size, 1)), guide.alpha)

    def _as_it_is(self) -> Guide:
        """A resumed collage is its own guide, so that the critic refines it and doesn't take it apart."""
        task = self._task
        assert task.earlier
        alone = replace(task.base, layers=(task.earlier,))
        drawn = render_artwork(alone, max(task.canvas), background=False, studio=self._studio.part(0, 0))
        colour, cover = resize(drawn, task.canvas).split([3, 1], 1)
        return Guide.of(colour, (4 * blur(cover, 1.0) - 2).clamp(0, 1) if cover.max() > 0.9 else None)

    def _from_prompts(self) -> tuple[Guide, ...]:
        task, settings = self._task, self._task.settings
        if task.regions:
            if settings.start == "sketch":
                return (self._sketch(alone=False),)
            regions = [(each.prompt, self._read(each.prompt.text)) for each in task.regions]
            drawn = None if all(scenes.is_known(reading) for _, reading in regions) else self._sketch(alone=False)
            return scenes.in_regions(regions, drawn, task.canvas, self._poses)
        reading = self._read(settings.prompt)
        if settings.start == "auto" and reading.subject and reading.subject.stands_in and not reading.subject.colour:
            reading = reading._replace(subject=self._recoloured(reading.subject))
        is_scene = reading.is_scene if settings.layout == "auto" else settings.layout == "scene"
        if settings.start == "auto" and is_scene and (reading.place or reading.sky or reading.subject):
            return scenes.scene(reading, task.canvas, self._poses)
        if settings.start == "auto" and not is_scene and reading.subject:
            self._role = GROUP if reading.others or reading.subject.many else FIGURE
            self._stands = figures.stands(reading)
            poses = [figures.figure(reading, task.canvas, self._poses) for _ in range(_POSES)]
            return (poses[self._preferred(poses)],)
        if settings.start == "auto":
            logging.getLogger("atelier").warning(_NO_DRAWING, settings.prompt)
        return (self._sketch(alone=not is_scene),)

    def _recoloured(self, relative: Thing) -> Thing:
        """In the colour that the critic finds most like the subject."""
        things = [relative._replace(colour=COLOURS.get(name, "")) for name in _TRIED]
        readings, seed = (Reading(each, [], None, None, False) for each in things), self._task.settings.seed
        tried = [figures.figure(each, self._task.canvas, np.random.default_rng(seed)) for each in readings]
        return things[self._preferred(tried, _DOUBT)]

    def _preferred(self, guides: list[Guide], head_start: float = 0.0) -> int:
        """Which the critic likes best, where the first has a head start."""
        assert self._critic
        seen = torch.cat([guide.over(per_channel(GROUNDS[0], guide.colour)) for guide in guides])
        losses = self._critic.glancing()(seen.to(self._studio.device))
        losses[0] -= head_start
        return int(losses.argmin())

    def _sketch(self, alone: bool, outline: Tensor | None = None) -> Guide:
        assert self._critic
        task, device = self._task, self._studio.device
        under = per_channel(task.base.background, torch.empty(0, device=device)).expand(1, 3, *task.canvas)
        outline = None if outline is None else outline.to(device)
        drawn = sketch(self._critic, under, alone, outline, task.steps, self._rng, self._studio)
        return figures.enlivened(Guide.of(drawn.colour.cpu(), drawn.alpha.cpu()), _SKETCH_VIVID, self._poses)

    def _coloured(self, outline: Tensor) -> Guide:
        """An outline in the critic's colours, or with no prompt in drifts of the library's own."""
        if self._critic:
            return self._sketch(alone=True, outline=outline)
        paints = thumbnails(self._task.cutouts).mean
        vividness = opponent(paints)[:, 1:].norm(dim=1).double().numpy() ** 2 + 1e-4
        cells = [max(side * 14 // max(self._task.canvas), 2) for side in self._task.canvas]
        chosen = self._poses.choice(len(paints), cells, p=vividness / vividness.sum())
        colour = resize(paints[chosen].permute(2, 0, 1)[None], self._task.canvas, "nearest-exact")
        return Guide(blur(colour, 3.0), outline, torch.zeros_like(outline))

    def grounded(self, guide: Guide) -> Artwork:
        """The task's base, with a ground that suits the guide. Where much of that shows, it is painted paper."""
        base = self._task.base
        if self._surroundings is not None:
            sheets = torn_ground(self._surroundings, guide, self._poses)
            return replace(base, background=mean_colour(from_image(sheets)), backdrop=sheets)
        colour = ground_for(guide, self._poses)
        if base.backdrop or guide.alpha.mean() > 0.98 or self._task.how.blend != "paper":
            return replace(base, background=colour)
        return replace(base, background=colour, backdrop=mount(colour, guide, self._stands, self._poses))


def _shape(mask: Tensor, size: Size) -> Tensor:
    shape = pictures.inside(as_mask(mask), size, 0)
    return shape / shape.max().clamp(min=1e-6)


def _filled(alpha: Tensor) -> Tensor:
    if alpha.max() < 0.1:
        raise AtelierError("There is nothing to fill: the shape is all black, or the picture is all transparent.")
    return alpha
