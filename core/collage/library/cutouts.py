"""Cuts objects out of pictures: by their alpha, by a mask, or by flooding a plain background."""

import numpy as np
from PIL import Image
from scipy import ndimage

from ...imaging.pictures import with_long_side
from ...runtime import limits

_WORKING_SIDE = 1024  # px at which edges are found; the cut-out keeps its own pixels
_SPECK = 25  # px², at that size: less is no object of its own
_PLAIN, _MOST_BORDER = 0.62, 0.12  # the least share of the border that is backdrop, and the most that is the object
# These are in levels of 255.
_BURNT_OUT, _CRISP = 248, 22  # a backdrop with no tone left; the least step at an outline
_SHADOW_TINT, _SHADOW_EDGE = 20, 1.1  # how far a deep shadow strays from the backdrop's hue; the sharpest that it bends
_EDGE = 11  # px: an area that only so much parts from the outside is the object itself
_WARY = 4  # px: the half-width of a gap that a shadow doesn't leak through, at the second try
_DARKEST_SHADOW = 0.25  # of the backdrop's light
_FAINT = 4  # of 255: alpha that doesn't count towards a cut-out's bounds


def trimmed(image: Image.Image) -> Image.Image | None:
    """An RGBA picture without its transparent margin or any hidden colour, or None if it is empty."""
    box = image.getchannel("A").point(lambda alpha: alpha > _FAINT).getbbox()
    if box is None:
        return None
    pixels = np.array(image.crop(box))
    pixels[pixels[..., 3] == 0] = 0
    return Image.fromarray(pixels)


def _small(image: Image.Image) -> np.ndarray:
    size = with_long_side(image.size, min(_WORKING_SIDE, max(image.size)))
    return np.asarray(image.resize(size, Image.Resampling.BOX), np.float32)


def flooded(image: Image.Image, sure: bool = False) -> Image.Image | None:
    """The object on a plain background, without its shadow, as RGBA at the picture's size. None if there is none.

    Unless the caller is `sure` that there is one, it must have a crisp outline and lie mostly clear of the border.
    """
    pixels = _small(image.convert("RGB"))
    plain, noise, plain_share = _backdrop(pixels)
    if plain_share < _PLAIN:
        return None
    # A shadow can leak into a smooth, grey object, and leave it with no crisp outline.
    for gap in (1, _WARY):
        backdrop = _with_shadows(pixels, plain, noise, gap)
        inside, distance = _unlike(pixels, backdrop, noise)
        if not (found := 0.005 < inside.mean() < 0.97) or (is_object := _is_an_object(inside, distance)):
            break
    if not found or not (sure or is_object):
        return None

    # Backdrop shows between hairs and spines, so near the outline only strong colour counts as solid.
    depth = ndimage.distance_transform_cdt(inside)
    solid = (depth > 8) | ((depth > 3) & (distance > 0.3 * ndimage.maximum_filter(distance, 11)))
    colour = spread(pixels, solid | _ridges(distance, inside))
    # Near the edge a pixel is a mix of the object's colour and the backdrop's. Its alpha is how much.
    contrast = colour - backdrop
    mix = ((pixels - backdrop) * contrast).sum(2) / (np.square(contrast).sum(2) + 1)
    alpha = np.where(solid, 1, np.clip((mix - 0.15) / 0.7, 0, 1) * inside)
    return _assembled(image, colour, alpha)


def _unlike(pixels: np.ndarray, backdrop: np.ndarray, noise: float) -> tuple[np.ndarray, np.ndarray]:
    """What isn't backdrop, and how far each pixel is from the backdrop's colour."""
    distance = np.linalg.norm(ndimage.gaussian_filter(pixels - backdrop, (0.7, 0.7, 0)), axis=2)
    # JPEG rings for a block's width around a strong edge.
    alike = distance < 4 + 3 * noise + 0.02 * ndimage.maximum_filter(distance, 17)
    areas, outside = _areas(alike)
    flat = _mean_of(distance, areas) < 3 + 2 * noise
    if backdrop.mean() > _BURNT_OUT or backdrop.mean() < 255 - _BURNT_OUT:  # which a highlight or a pupil matches too
        flat &= _thin_walled(areas, outside)
    return _without_specks(~(outside | flat)[areas]), distance


def _areas(marked: np.ndarray, gap: int = 1) -> tuple[np.ndarray, np.ndarray]:
    """The marked areas, numbered from 1, and for each number whether it reaches the border."""
    # Opening first keeps the flood from leaking in through a thin gap in a pale outline.
    core = ndimage.binary_erosion(marked, iterations=gap, border_value=1)
    areas, count = ndimage.label(ndimage.binary_dilation(core, iterations=gap))
    outside = np.zeros(count + 1, bool)
    outside[_border(areas)] = True
    outside[0] = False
    return areas, outside


def _border(values: np.ndarray) -> np.ndarray:
    return np.concatenate([values[0], values[-1], values[:, 0], values[:, -1]])


def _mean_of(values: np.ndarray, areas: np.ndarray) -> np.ndarray:
    """For each area's number. That for 0, which is no area, is infinite."""
    return np.append(np.inf, ndimage.mean(values, areas, np.arange(1, areas.max() + 1)))


def _thin_walled(areas: np.ndarray, outside: np.ndarray, times: np.ndarray | int = 2) -> np.ndarray:
    """Whether each area is wider than what parts it from the outside, as the gap in a handle is."""
    numbers = np.arange(len(outside))
    wall = ndimage.minimum(ndimage.distance_transform_edt(~outside[areas]), areas, numbers)
    return (wall > _EDGE) & (wall < times * ndimage.maximum(ndimage.distance_transform_edt(areas > 0), areas, numbers))


def _with_shadows(pixels: np.ndarray, backdrop: np.ndarray, noise: float, gap: int) -> np.ndarray:
    """The backdrop with the shadows on it. A shadow has its hue, has no edges, and so joins it seamlessly."""
    smooth = ndimage.gaussian_filter(pixels, (1, 1, 0))
    light = (smooth * backdrop).sum(2, keepdims=True) / (np.square(backdrop).sum(2, keepdims=True) + 1)
    stain = np.linalg.norm(smooth - light * backdrop, axis=2)
    light, tone = light[..., 0], smooth.mean(2)
    edges = ndimage.maximum_filter(abs(tone - ndimage.gaussian_filter(tone, 1.2)), 3)
    shade = (stain < 5 + noise + _SHADOW_TINT * (1 - light)) & (light > _DARKEST_SHADOW) & (light < 1.04)
    areas, outside = _areas(shade & (edges < (_SHADOW_EDGE + 0.1 * noise) / gap**0.4), gap)
    outside &= ndimage.maximum(light, areas, np.arange(len(outside))) > 0.97
    if not (outside[areas] & (light < 0.93)).any():
        return backdrop
    # A shadow goes on behind a handle, at much the depth that it has outside.
    around = ndimage.gaussian_filter(spread(light, outside[areas]), 5)
    apart = _mean_of(abs(light - around), areas)
    untinted = (apart < 0.2) & (_mean_of(stain, areas) < 2 + noise)  # which may lie deeper in
    gaps = (apart < 0.3) & _thin_walled(areas, outside, np.where(untinted, 6, 2))
    gaps &= np.bincount(areas.ravel()) > 0.0006 * areas.size
    return backdrop + spread(smooth - backdrop, (outside | gaps)[areas])


def _is_an_object(inside: np.ndarray, distance: np.ndarray) -> bool:
    """Land in fog is on a plain background too, but it fades into that, and runs off the picture."""
    outline = inside & ~ndimage.binary_erosion(inside, border_value=1)
    crisp = ndimage.maximum_filter(ndimage.morphological_gradient(distance, 3), 7)[outline] > _CRISP
    parts = np.bincount(ndimage.label(inside)[0].ravel())[1:]
    scattered = parts.max() < 0.5 * parts.sum() and inside.mean() < 0.1  # such as lamps
    return bool(not scattered and _border(inside).mean() < _MOST_BORDER and crisp.mean() > 0.7)


def _backdrop(pixels: np.ndarray) -> tuple[np.ndarray, float, float]:
    """A smooth surface through the border's colours, the border's noise, and the share that fits."""
    height, width = pixels.shape[:2]
    y, x = np.meshgrid(np.linspace(-1, 1, height, dtype="f"), np.linspace(-1, 1, width, dtype="f"), indexing="ij")
    terms = np.stack([np.ones_like(x), x, y, x * y, x * x + y * y - 1.3], -1)
    border = np.maximum(abs(x), abs(y)) > 0.96
    known, colours = terms[border], pixels[border]
    miss = np.linalg.norm(colours - np.median(colours, 0), axis=1)
    for _ in range(3):  # an object may touch the border
        near = miss <= 3 * np.median(miss) + 2
        fit = np.linalg.lstsq(known[near], colours[near], rcond=None)[0]
        miss = np.linalg.norm(colours - known @ fit, axis=1)
    return terms @ fit, float(np.median(miss)), float((miss < 12).mean())


def _without_specks(inside: np.ndarray) -> np.ndarray:
    parts, _ = ndimage.label(inside)
    sizes = np.bincount(parts.ravel())[1:]
    return np.append(False, sizes > 0.01 * sizes.max(initial=0))[parts]


def _ridges(distance: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """The purest pixels of parts too thin to have a solid middle."""
    return (
        inside
        & (distance >= 0.85 * ndimage.maximum_filter(distance, 7))
        & (distance > 0.15 * ndimage.maximum_filter(distance, 21))
    )


def spread(pixels: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Each pixel in the colour of the nearest known one."""
    if not known.any():
        return pixels
    return pixels[tuple(ndimage.distance_transform_edt(~known, return_distances=False, return_indices=True))]


def _assembled(image: Image.Image, colour: np.ndarray, alpha: np.ndarray) -> Image.Image:
    """The picture's own pixels where it is solid, and `colour` along its soft edge, so there is no halo."""

    def full_size(values: np.ndarray) -> Image.Image:
        return Image.fromarray(values.round().astype(np.uint8)).resize(image.size, Image.Resampling.BILINEAR)

    core = ndimage.binary_erosion(alpha > 0.98, border_value=1)
    result = Image.composite(image.convert("RGB"), full_size(colour), full_size(core * 255.0))
    result.putalpha(full_size(alpha * 255))
    return result


def masked(image: Image.Image, mask: Image.Image) -> list[Image.Image]:
    """One RGBA picture for each separate object that is white in the mask."""
    pixels = _small(image.convert("RGB"))
    alpha = np.asarray(mask.resize(pixels.shape[1::-1], Image.Resampling.BILINEAR), np.float32) / 255
    near = max(alpha.shape) // 100 * 2 + 1  # pieces this close belong to one object
    groups, count = ndimage.label(ndimage.maximum_filter(alpha > 0.02, near))
    sizes = np.append(0, ndimage.sum(alpha, groups, np.arange(1, count + 1)))
    objects = sizes >= max(min(_SPECK, sizes.max()), 1e-6)
    groups = spread(groups, objects[groups])  # a speck goes with the nearest object
    colour = spread(
        pixels, ndimage.binary_erosion(alpha > 0.9, border_value=1) | (ndimage.maximum_filter(alpha, 7) < 0.9)
    )
    limits.at_most(int(objects.sum()), limits.CUTOUTS, "objects in one mask")
    return [_assembled(image, colour, alpha * (groups == group)) for group in np.flatnonzero(objects)]
