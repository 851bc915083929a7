"""Guides that fill the canvas: a place with its scenery, or the subjects of regions."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from PIL import Image, ImageColor, ImageDraw, ImageOps

from ...imaging.pictures import Size, blur, from_image, luma, per_channel, resize, to_image
from ...objectives.critic import Prompt
from .drawings import drawing, either_way, index, variant
from .figures import group, stand
from .guide import WHITEST, Guide, mean_within, opponent
from .places import DAY, GRASS, PLACES, Band, Place, Prop, Season, Sky
from .reading import Reading, Thing
from .scenery import SHAPES

_SWAY = 0.02  # how far the seed moves a scene's props
# Where the things that a prompt names go, by their kind: across, foot and height.
_SPOTS = {
    "sky": ((0.2, 0.24, 0.16), (0.48, 0.17, 0.13), (0.74, 0.32, 0.14)),
    "landmark": ((0.62, 0.78, 0.4), (0.24, 0.74, 0.34), (0.88, 0.72, 0.28)),
    "plant": ((0.14, 1.0, 0.36), (0.86, 1.0, 0.36), (0.36, 1.0, 0.28), (0.64, 1.0, 0.28)),
    "floater": ((0.3, 0.92, 0.32), (0.74, 0.82, 0.24), (0.72, 0.99, 0.2)),
    "swimmer": ((0.4, 0.58, 0.3), (0.76, 0.34, 0.2), (0.22, 0.26, 0.18)),
    "walker": ((0.27, 0.97, 0.36), (0.76, 0.98, 0.3), (0.52, 0.99, 0.24)),
    "small": ((0.52, 0.97, 0.2), (0.14, 0.98, 0.18), (0.88, 0.98, 0.18)),
}
_HERO, _HERO_FOOT = 0.62, {"sky": 0.68, "swimmer": 0.8, "landmark": 0.86}  # the size and place of a scene's subject
_MOST_THINGS = 5
_CLEARANCE = 0.25  # scenery makes way for a named thing that is nearer than this share of their two heights
_WOODED = [PLACES[word] for word in ("forest", "jungle", "orchard", "snow", "camp", "lake", "mountain")]
_SHORE = GRASS._replace(skyline=0.84, hilliness=0.02)  # for a subject that can't stand on water
_WATERFRONT = Band(0.76, 0, "#1f5aa8", "#2fa5c0", water=True)  # for boats in a place that has no water
_FOREGROUND = 0.82  # where it starts
_FAR_OFF = {"peak", "fall", "cliff"}  # part of the backdrop
_APART, _HALO = 0.3, 0.45  # the least distance in colour from a prop to what is behind it; how far that then gives way
_DEEPER = 1.1  # added to the gamma of a prop that merges, which deepens its colour and spares its lights
_PALE = 0.8  # the tone from which a prop is white, and would be spoilt by darkening
_HORIZON = 0.6  # of regions that name no ground of their own


def scene(reading: Reading, canvas: Size, rng: np.random.Generator) -> tuple[Guide, Guide]:
    """The backdrop, and the things that stand in front of it."""
    subject = reading.subject if reading.subject and reading.subject.word not in PLACES else None
    afloat = subject and subject.kind in ("floater", "swimmer")
    place = reading.place or PLACES["sea" if afloat else "landscape"]
    if subject and subject.kind == "swimmer" and place is PLACES["sea"] and not reading.sky:
        place = PLACES["underwater"]
    hero = subject if subject and not subject.many else None
    companions = [each for each in reading.others if hero and _goes_with_the_subject(each)]
    things = [each for each in (subject, *reading.others) if each and each not in (hero, *companions)]
    things = [each for each in things if not (each.word == "star" and reading.sky)]
    named = _named_props([each for each in things if each.word not in PLACES][:_MOST_THINGS], place)
    if subject and subject.many and subject.kind == "sky":
        named = [_nearer(each) if each.word == subject.word else each for each in named]
    if hero:
        named.append(Prop(hero.word, 0.5, _HERO_FOOT.get(hero.kind, 0.95), _HERO))

    sky = place.sky or reading.sky or DAY
    own_light = any(prop.word in ("sun", "moon", "full moon", "crescent moon") for prop in named)
    lights = [each for each in sky.lights if not (own_light and each.word in ("disc", "crescent moon"))]
    scenery = [_stepped_back(each) if hero and not place.ledges else each for each in place.layers]
    scenery = [each for each in scenery if isinstance(each, Band) or not _in_the_way(each, named, place)]
    scenery = [_in_season(each, reading.season, rng) for each in scenery] if reading.season else scenery
    bands = [each for each in scenery if isinstance(each, Band)]
    if hero and hero.kind in ("walker", "small", "plant") and bands and bands[-1].water:
        scenery.append(_SHORE)
    elif bands and not (place.water or place.sky) and any(index().kinds[each.word] == "floater" for each in named):
        scenery = [*(each for each in scenery if isinstance(each, Band) or each.foot < _FOREGROUND), _WATERFRONT]
    back = _gradient(canvas, 0, min((band.skyline for band in bands), default=1.0), sky.top, sky.horizon)
    front = Image.new("RGBA", back.size)
    far = [*lights, *(each for each in scenery if isinstance(each, Band) or each.word in _FAR_OFF)]
    # What stands on a ledge is drawn after the furniture.
    near = sorted(
        (each for each in (*scenery, *named) if isinstance(each, Prop) and each not in far),
        key=lambda prop: prop.foot + any(prop.foot == each.foot for each in place.ledges),
    )
    for layer in (*far, *near):
        if isinstance(layer, Band):
            sheet = _band(layer, canvas, rng)
        else:
            image = group(hero, companions, rng) if hero and layer is named[-1] else _picture_of(layer, rng)
            sheet = _stood(image, layer, canvas, rng)
        if layer in scenery and getattr(layer, "word", "") != "block":
            sheet = to_image(from_image(sheet) * per_channel((*sky.light, 1), torch.empty(0)))
        if isinstance(layer, Band) and layer.water and _glitters(sky, lights):
            _reflect(sheet, layer, lights[0], rng)
        if layer in far and layer not in lights:
            # Land hides the foot of the setting sun.
            front.paste((0, 0, 0, 0), mask=sheet)
            back.alpha_composite(sheet)
        else:
            front.alpha_composite(sheet)
    if rng.random() < 0.5:
        back, front = ImageOps.mirror(back), ImageOps.mirror(front)
    return _layers(back, front)


def _goes_with_the_subject(thing: Thing) -> bool:
    far_off = thing.kind in ("sky", "landmark") and thing.link not in ("on", "holding")
    return thing.link != "beside" and not far_off and thing.word not in PLACES


def _nearer(prop: Prop) -> Prop:
    return prop._replace(foot=prop.foot + prop.height, height=2 * prop.height)


def _glitters(sky: Sky, lights: list[Prop]) -> bool:
    return sky is not DAY and bool(lights) and lights[0].word in ("disc", "crescent moon")


def _named_props(things: list[Thing], place: Place) -> list[Prop]:
    """Each thing at the next free spot for its kind, unless the place has one already. Ledges are never left bare."""
    spots, ledges, props = {kind: list(each) for kind, each in _SPOTS.items()}, list(place.ledges), []
    present = {name for each in place.layers if isinstance(each, Prop) for name in index().files.get(each.word, ())}
    for number, thing in enumerate(things, 1):
        if thing.many and thing.kind == "walker" and place.water:  # gulls, not swans
            thing = thing._replace(word=variant(thing.word, "flying {}"))
        wooded = thing.word == "tree" and thing.many and place in _WOODED
        if wooded or (present.intersection(index().files[thing.word]) and not (thing.many and thing.kind == "walker")):
            continue
        if ledges and thing.kind in ("small", "plant", "hat"):
            props.append(ledges.pop(0)._replace(word=thing.word, colour=thing.colour))
            continue
        if thing.word == "umbrella" and (walkers := [each for each in props if index().kinds[each.word] == "walker"]):
            props += [
                Prop(thing.word, each.x + 0.04, each.foot - 0.62 * each.height, 0.66 * each.height) for each in walkers
            ]
            continue
        kind = "floater" if thing.kind == "swimmer" and place.water else thing.kind
        free = spots.get(kind, spots["small"])
        room = len(free) - sum(later.kind == thing.kind for later in things[number:])
        for _ in range(min(len(free), max(room, 1) if thing.many else 1)):
            props.append(Prop(thing.word, *free.pop(0), thing.colour))
    return props + [each for each in ledges if all(each.word != prop.word for prop in props)]


def _stepped_back(layer: Band | Prop) -> Band | Prop:
    """Behind a subject, the scenery of the foreground is smaller and further to the side."""
    if isinstance(layer, Band) or layer.word in _FAR_OFF or layer.foot < _FOREGROUND:
        return layer
    is_plant = index().kinds.get(layer.word) == "plant" and layer.foot > 0.95
    x = 0.5 + math.copysign(abs(layer.x - 0.5) ** 0.3, layer.x - 0.5) * 0.55
    return layer._replace(x=x, foot=layer.foot if is_plant else _FOREGROUND - 0.04, height=0.6 * layer.height)


def _in_the_way(prop: Prop, named: list[Prop], place: Place) -> bool:
    """Whether scenery stands where a named thing does. Furniture stays, and so does the backdrop."""
    if place.ledges or prop.word in _FAR_OFF:
        return False
    return any(
        abs(prop.x - each.x) < _CLEARANCE * (prop.height + each.height) and abs(each.foot - prop.foot) < each.height / 4
        for each in named
        if each.height > prop.height / 2
    )


def _in_season(layer: Band | Prop, season: Season, rng: np.random.Generator) -> Band | Prop:
    if isinstance(layer, Band):
        red, green, blue = ImageColor.getrgb(layer.near)[:3]
        grassy = green > max(red, blue) and not layer.water
        return layer._replace(far=season.land[layer.skyline > 0.6], near=season.land[1]) if grassy else layer
    if season.trees and layer.word in ("pine", "oak"):
        return layer._replace(word="oak", colour=rng.choice(season.trees))
    return layer


def _layers(back: Image.Image, front: Image.Image) -> tuple[Guide, Guide]:
    """Where props would merge with the backdrop, they are deepened and it is lightened, or for pale ones darkened."""
    (colour, alpha), ground = from_image(front).split([3, 1], 1), from_image(back)[:, :3]
    reach = max(front.size) / 30
    own = mean_within(colour, alpha, reach)
    merging = (2 - 2 * opponent(own - ground).norm(dim=1, keepdim=True) / _APART).clamp(0, 1)
    halo = _HALO * blur(merging * (4 * blur(alpha, reach)).clamp(max=1), reach / 2)
    is_pale = (12 * (luma(mean_within(colour, alpha, 3 * reach)) - _PALE) + 0.5).clamp(0, 1)
    shade = _DEEPER * mean_within(merging, alpha, 3 * reach) * (1 - is_pale) * (luma(ground) > 0.45)
    ground, colour = torch.lerp(ground, 1 - is_pale, halo), colour ** (1 + blur(shade, reach))
    backdrop = Guide(ground.clamp(max=WHITEST), torch.ones_like(alpha), torch.zeros_like(alpha))
    return backdrop, Guide.of(colour.clamp(max=WHITEST), (2 * alpha - 0.5).clamp(0, 1))


def _gradient(canvas: Size, top: float, bottom: float, upper: str, lower: str) -> Image.Image:
    share = np.interp(np.linspace(0, 1, canvas[0]), (top, bottom), (0, 255)).astype(np.uint8)
    mask = Image.fromarray(share[:, None].repeat(canvas[1], 1))
    return Image.composite(Image.new("RGBA", mask.size, lower), Image.new("RGBA", mask.size, upper), mask)


def _band(band: Band, canvas: Size, rng: np.random.Generator) -> Image.Image:
    across, (first, second) = np.linspace(0, 1, canvas[1]), rng.uniform(0, math.tau, 2)
    skyline = band.skyline + band.hilliness * (0.7 * np.sin(5 * across + first) + 0.3 * np.sin(11 * across + second))
    sheet = _gradient(canvas, band.skyline, 1, band.far, band.near)
    sheet.putalpha(Image.fromarray(np.linspace(0, 1, canvas[0])[:, None] > skyline).convert("L"))
    return sheet


def _reflect(water: Image.Image, band: Band, light: Prop, rng: np.random.Generator) -> None:
    """A path of glints under the sun or the moon."""
    for y in np.arange(band.skyline + 0.03, 0.92, 0.07):
        x, half = light.x + rng.uniform(-0.03, 0.03), rng.uniform(0.2, 0.45) * light.height
        ImageDraw.Draw(water).ellipse(tuple(np.multiply((x - half, y, x + half, y + 0.03), water.size * 2)), "#fcd070")


def _picture_of(prop: Prop, rng: np.random.Generator) -> Image.Image:
    if prop.word in SHAPES:
        return SHAPES[prop.word](prop.colour, rng)
    image = drawing(prop.word, prop.colour, rng, lifelike=True)
    return ImageOps.mirror(image) if prop.x > 0.5 else image  # so that it faces into the picture


def _stood(image: Image.Image, prop: Prop, canvas: Size, rng: np.random.Generator) -> Image.Image:
    sheet, x = Image.new("RGBA", canvas[::-1]), prop.x + rng.uniform(-_SWAY, _SWAY)
    widest = 1.8 if prop.word in (*SHAPES, "table", "lily pad") else 1.3
    stand(sheet, image, x * canvas[1], prop.foot * canvas[0], prop.height * min(canvas), widest)
    return sheet


def is_known(reading: Reading) -> bool:
    return bool(reading.subject or reading.others or reading.place or reading.sky)


def in_regions(
    regions: Sequence[tuple[Prompt, Reading]], sketch: Guide | None, canvas: Size, rng: np.random.Generator
) -> tuple[Guide, Guide]:
    """A landscape with each region's own sky, ground and subject. The sketch serves those that name nothing known."""
    picture = Image.alpha_composite(
        _gradient(canvas, 0, _HORIZON, DAY.top, DAY.horizon), _band(GRASS._replace(skyline=_HORIZON), canvas, rng)
    )
    sheet, cells = Image.new("RGBA", picture.size), [_cell(prompt, canvas) for prompt, _ in regions]
    for (_, reading), cell in zip(regions, cells, strict=True):
        if (colours := _backdrop_colours(reading)) and colours[0] not in (DAY.top, GRASS.far):
            picture.paste(_gradient(canvas, 0, 1, *colours), mask=_rounded(cell))
        elif sketch and not is_known(reading):
            picture.paste(to_image(sketch.colour), mask=_rounded(cell))
    for (_, reading), cell in zip(regions, cells, strict=True):
        if (box := cell.getbbox()) and (thing := reading.subject or next(iter(reading.others), None)):
            left, top, right, bottom = box
            side = math.sqrt((right - left) * (bottom - top))
            side = min(side, 1.3 * min(right - left, bottom - top))
            for x, size in ((0.25, 0.75), (0.7, 0.9)) if thing.many else ((0.5, 0.8),):
                image = either_way(drawing(thing.word, thing.colour, rng, lifelike=True), rng)
                if "mountain" in thing.word:
                    image, size = SHAPES["peak"]("#5a6c90", rng), 1.3
                foot = (top + bottom + min(size, 1.1) * side) / 2
                stand(sheet, image, left + x * (right - left), foot, size * side, widest=1.7 if size > 1 else 1.1)
    return _layers(picture, sheet)


def _rounded(cell: Image.Image) -> Image.Image:
    """A little larger, so that neighbours join, and with no corners."""
    return to_image((40 * blur(from_image(cell), max(cell.size) / 12) - 14).clamp(0, 1))


def _cell(prompt: Prompt, canvas: Size) -> Image.Image:
    """A region's own part of the canvas: its mask, or its box less the half of each overlap that is a neighbour's."""
    if prompt.mask is not None:
        return to_image((resize(prompt.mask, canvas) > 0.3).float())
    left, top, right, bottom = prompt.box
    inset = np.array([right - left, bottom - top, left - right, top - bottom]) / 4
    box = prompt.box + inset * (np.abs(np.subtract(prompt.box, 0.5)) < 0.499)
    cell = Image.new("L", canvas[::-1])
    ImageDraw.Draw(cell).rectangle(tuple(box * (cell.size * 2)), 255)
    return cell


def _backdrop_colours(reading: Reading) -> tuple[str, str] | None:
    """The upper and lower colours of the sky, water or land that a prompt names."""
    subject = reading.subject and reading.subject.word
    if (
        sky := (reading.place and reading.place.sky)
        or reading.sky
        or (subject and index().kinds[subject] == "sky" and DAY)
    ):
        return sky.top, sky.horizon
    if not reading.place or subject in PLACES:
        return None
    bands = [layer for layer in reading.place.layers if isinstance(layer, Band)]
    band = reading.place.water or bands[-1]
    return band.far, band.near
