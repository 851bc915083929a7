"""Guides that fill the canvas: a place with its scenery, or the subjects of regions."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from PIL import Image, ImageColor, ImageDraw

from ...imaging.pictures import Size, blur, from_image, luma, resize, to_image
from ...objectives.critic import Prompt
from .drawings import drawing
from .figures import stand
from .guide import Guide, mean_within, opponent
from .places import DAY, GRASS, IN_THE_SKY, PLACES, Band, Prop, Season
from .reading import Reading, Thing
from .scenery import SHAPES

_SWAY = 0.035  # how far the seed moves a scene's props
_IN_FRONT = ((0.5, 0.92), (0.17, 0.97), (0.84, 0.96))  # where the things that a scene names stand
_PROP_FOCUS = 0.3  # props are drawn with smaller pieces than the land and sky behind them
_APART, _HALO = 0.3, 0.5  # the least distance in colour from a prop to what is behind it; how far that then gives way
_HORIZON = 0.6  # of regions that name no ground of their own


def scene(reading: Reading, canvas: Size, rng: np.random.Generator) -> Guide:
    place = reading.place or PLACES["landscape"]
    sky = place.sky or reading.sky or DAY
    things = [each for each in (reading.subject, *reading.others) if each and each.word not in PLACES]
    own = {layer.word for layer in place.layers if isinstance(layer, Prop)}
    named = [
        prop
        for order, thing in enumerate(things[:2])
        if thing.word not in own or thing.many
        for prop in _props(thing, order)
    ]
    standing = any(prop.word not in IN_THE_SKY for prop in named)
    # What the prompt names takes the place of the scenery in front.
    layers = [each for each in place.layers if not (standing and isinstance(each, Prop) and each.foot > 0.75)]
    layers = [_in_season(layer, reading.season, rng) for layer in layers] if reading.season else layers
    lights = () if any(prop.word in ("sun", "moon", "full moon") for prop in named) else sky.lights
    horizon = min((layer.skyline for layer in layers if isinstance(layer, Band)), default=1.0)

    picture, props = _gradient(canvas, 0, horizon, sky.top, sky.horizon), Image.new("L", canvas[::-1])
    for layer in (*lights, *layers, *named):
        sheet = _band(layer, canvas, rng) if isinstance(layer, Band) else _prop(layer, canvas, rng)
        if layer in layers and getattr(layer, "word", "") != "block":
            sheet = to_image(from_image(sheet) * torch.tensor((*sky.light, 1)).view(1, 4, 1, 1))
        if isinstance(layer, Band) and layer.water and lights and sky is not DAY and lights[0].word != "lightning":
            _reflect(sheet, layer, lights[0], rng)
        picture = _set_off(sheet, picture, props) if isinstance(layer, Prop) else Image.alpha_composite(picture, sheet)
        props.paste(255 * isinstance(layer, Prop), mask=sheet)
    both = torch.cat([from_image(picture)[:, :3], from_image(props)], 1)
    return _with_props(*(both.flip(3) if rng.random() < 0.5 else both).split([3, 1], 1))


def _in_season(layer: Band | Prop, season: Season, rng: np.random.Generator) -> Band | Prop:
    if isinstance(layer, Band):
        red, green, blue = ImageColor.getrgb(layer.near)[:3]
        grassy = green > max(red, blue) and not layer.water
        return layer._replace(far=season.land[layer.skyline > 0.6], near=season.land[1]) if grassy else layer
    if season.trees and layer.word in ("pine", "tree"):
        return layer._replace(word="tree", colour=rng.choice(season.trees))
    return layer


def _set_off(prop: Image.Image, behind: Image.Image, earlier_props: Image.Image) -> Image.Image:
    """The prop on the picture, which is lightened or darkened around it wherever the two would merge."""
    (colour, alpha), ground = from_image(prop).split([3, 1], 1), from_image(behind)[:, :3]
    reach = max(prop.size) / 45
    own = mean_within(colour, alpha, reach)
    merging = (2 - 2 * opponent(own - ground).norm(dim=1, keepdim=True) / _APART).clamp(0, 1)
    halo = _HALO * merging * (4 * blur(alpha, reach)).clamp(max=1) * (1 - from_image(earlier_props))
    away = (luma(colour * alpha).sum() < 0.6 * alpha.sum()).float()
    return Image.alpha_composite(to_image(torch.lerp(ground, away, halo)).convert("RGBA"), prop)


def _with_props(colour: torch.Tensor, props: torch.Tensor) -> Guide:
    guide = Guide.of(colour)
    return guide._replace(focus=guide.focus.maximum(_PROP_FOCUS * props))


def _props(thing: Thing, order: int) -> list[Prop]:
    spots = _IN_FRONT if thing.many else _IN_FRONT[2 * order :][:1]
    if thing.word in IN_THE_SKY:
        return [Prop(thing.word, x, foot - 0.6, 0.24, thing.colour) for x, foot in spots]
    return [Prop(thing.word, x, foot, 0.6 if x == 0.5 else 0.38, thing.colour) for x, foot in reversed(spots)]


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


def _prop(prop: Prop, canvas: Size, rng: np.random.Generator) -> Image.Image:
    sheet = Image.new("RGBA", canvas[::-1])
    image = (
        SHAPES[prop.word](prop.colour, rng)
        if prop.word in SHAPES
        else drawing(prop.word, prop.colour, rng, lifelike=True)
    )
    x, height = prop.x + rng.uniform(-_SWAY, _SWAY), prop.height * (1 + rng.uniform(-2, 2) * _SWAY)
    stand(sheet, image, x * canvas[1], prop.foot * canvas[0], height * min(canvas), widest=1.8)
    return sheet


def is_known(reading: Reading) -> bool:
    return bool(reading.subject or reading.others or reading.place or reading.sky)


def in_regions(
    regions: Sequence[tuple[Prompt, Reading]], sketch: Guide | None, canvas: Size, rng: np.random.Generator
) -> Guide:
    """A landscape with each region's own sky, ground and subject. The sketch serves those that name nothing known."""
    picture = Image.alpha_composite(
        _gradient(canvas, 0, _HORIZON, DAY.top, DAY.horizon), _band(GRASS._replace(skyline=_HORIZON), canvas, rng)
    )
    props, cells = Image.new("L", canvas[::-1]), [_cell(prompt, canvas) for prompt, _ in regions]
    for (_, reading), cell in zip(regions, cells, strict=True):
        if (colours := backdrop_colours(reading)) and colours[0] not in (DAY.top, GRASS.far):
            picture.paste(_gradient(canvas, 0, 1, *colours), mask=_rounded(cell))
        elif sketch and not is_known(reading):
            picture.paste(to_image(sketch.colour), mask=_rounded(cell))
    for (_, reading), cell in zip(regions, cells, strict=True):
        if (box := cell.getbbox()) and (thing := reading.subject or next(iter(reading.others), None)):
            left, top, right, bottom = box
            sheet, side = Image.new("RGBA", picture.size), math.sqrt((right - left) * (bottom - top))
            side = min(side, 1.3 * min(right - left, bottom - top))
            for x, size in ((0.25, 0.75), (0.7, 0.9)) if thing.many else ((0.5, 0.8),):
                image = drawing(thing.word, thing.colour, rng, lifelike=True)
                if "mountain" in thing.word:
                    image, size = SHAPES["peak"]("#5a6c90", rng), 1.3
                foot = (top + bottom + min(size, 1.1) * side) / 2
                stand(sheet, image, left + x * (right - left), foot, size * side, widest=1.7 if size > 1 else 1.1)
            picture = _set_off(sheet, picture, props)
            props.paste(255, mask=sheet)
    return _with_props(from_image(picture)[:, :3], from_image(props))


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


def backdrop_colours(reading: Reading) -> tuple[str, str] | None:
    """The upper and lower colours of the sky, water or land that a prompt names."""
    subject = reading.subject and reading.subject.word
    if sky := (reading.place and reading.place.sky) or reading.sky or (subject in IN_THE_SKY and DAY):
        return sky.top, sky.horizon
    if not reading.place or subject in PLACES:
        return None
    bands = [layer for layer in reading.place.layers if isinstance(layer, Band)]
    band = next((each for each in bands if each.water), bands[-1])
    return band.far, band.near
