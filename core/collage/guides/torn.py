"""Grounds of a few large sheets of torn, painted paper: a figure's mount, or a photograph's surroundings.

Made of cut-outs, those would be as busy as the subject, and would hide it. Sheets keep their broad shapes and colours.
"""

import numpy as np
import torch
from PIL import Image, ImageFilter
from scipy import ndimage
from scipy.cluster import hierarchy
from skimage import measure
from torch import Tensor

from ...imaging.masks import box_around
from ...imaging.pictures import blur, luma, per_channel, resize, scaled, size_of, to_image, with_long_side
from ...runtime.settings import Rgb
from ..library import tearing
from .grounds import painted
from .guide import Guide, mean_within, opponent

_SIDE, _ENLARGED = 128, 1.5  # px at which the sheets are planned, and how much larger than the picture they are drawn
_PAINTS, _ALIKE = 8, 0.07  # how many colours there are at most, and how far apart they are at least
_SMOOTH, _STRAIGHT = 2.0, 1.6  # px: the σ under which shapes are lost, and how far a tear strays from a contour
_LEAST, _MOST_SHEETS, _OUTSET = 0.004, 26, 8  # a sheet's share of the canvas; px that sheets go on past its edge
_WASHES = (0.015, 0.07)  # the σ of the two that a sheet's colour is mixed from, as shares of the long side
_BLACK, _LIFT = 0.03, 0.25  # what black is raised to, and how much the middle tones are
_COLOURFUL, _VIVID = 0.12, (0.95, 1.6)  # the mean chroma that is aimed at, and the range of the gain
_CLEAN = 0.07  # the chroma that is added to a drab colour, which as paint would be mud
_COOL, _WARM = (-0.045, 0.01, 0.06), (0.035, 0.0, -0.06)
_APART, _WORTH_IT = 0.3, 0.05  # how far the ground should be from the subject's edge; the least share to be gained
_DARKER, _LIGHTER = 0.76, 0.15
_ROUGHNESS = 0.3  # of a tear, beside that of a scrap as large as the canvas
# Opacity, and reach as a share of the long side. The subject's lifts it off the ground, and darkens its gaps.
_SHEETS_SHADOW, _SUBJECTS_SHADOW = (0.3, 0.002), (0.5, 0.008)
_MOUNT_SIDE, _FIGURES_SHADOW = 1024, (0.3, 0.006)
_BACKING, _SQUARENESS, _FLOOR = 0.92, (0.0, 0.0, 0.85), 0.12  # the first and last in half sides
_PALE, _EARTH = (1.0, 0.98, 0.93), (-0.02, 0.02, -0.03)


def torn_ground(picture: Tensor, subject: Guide, rng: np.random.Generator) -> Image.Image:
    small, size = with_long_side(size_of(picture), _SIDE), scaled(size_of(picture), _ENLARGED)
    outline = to_image(subject.alpha).resize(size[::-1])
    subject = Guide(*(resize(part, small) for part in subject))
    colour = _set_off(_as_paint(_behind(resize(picture, small), subject.alpha)), subject)
    ground = Image.new("RGB", size[::-1])
    for number, area in enumerate(like_areas(colour)):
        own = torch.from_numpy(area).float()[None, None] + 1e-4
        near, far = (mean_within(colour, own, share * _SIDE) for share in _WASHES)
        wash = torch.lerp(near, far, 0.4)
        sheet = painted(wash.clamp(0, 1), size, rng)
        if number:
            _lay(sheet, area, ground, rng)
        else:
            ground = sheet
    _cast(outline, ground, *_SUBJECTS_SHADOW)
    return ground


def mount(colour: Rgb, figure: Guide, stands: bool, rng: np.random.Generator) -> Image.Image:
    """A figure's ground: a pale sheet behind it, on a deeper one, and a strip to stand on if it `stands`."""
    size, paint = with_long_side(size_of(figure.alpha), _MOUNT_SIDE), per_channel(colour, figure.alpha)
    tone = luma(paint)
    if tone > 0.5:
        near, far = torch.lerp(paint, per_channel(_PALE, paint), 0.45), 0.86 * tone + 1.5 * (paint - tone)
    else:
        near, far = 1.2 * paint, 0.75 * paint
    ground = painted(far, size, rng)
    backing = tearing.oval(rng, rng.choice(_SQUARENESS)) * _BACKING * np.exp(1j * rng.uniform(-0.05, 0.05))
    _paste(painted(near, size, rng), backing, ground, rng)
    if stands:
        foot = 2 * box_around(figure.alpha)[1].stop / figure.alpha.shape[2] - 1
        edge = np.linspace(-1.1, 1.1, 6) + 1j * (foot - _FLOOR + rng.uniform(-0.02, 0.02, 6))
        floor = painted(0.85 * far + per_channel(_EARTH, far) * tone, size, rng)
        _paste(floor, tearing.through(np.append(edge, [1.1 + 1.1j, -1.1 + 1.1j, edge[0]])), ground, rng)
    _cast(to_image(figure.alpha).resize(ground.size), ground, *_FIGURES_SHADOW)
    return ground


def _behind(picture: Tensor, alpha: Tensor) -> Tensor:
    """The surroundings, carried on behind the subject."""
    known = 1 - (4 * blur(alpha, 0.8)).clamp(max=1)
    filled = (picture * (known + 1e-3)).sum((2, 3), keepdim=True) / (known + 1e-3).sum()
    for sigma in (16, 6, 2):
        filled = torch.lerp(filled, mean_within(picture, known, sigma), (8 * blur(known, sigma)).clamp(max=1))
    return torch.lerp(filled, picture, known)


def _as_paint(colour: Tensor) -> Tensor:
    """Lighter in the darks, as the subject is, and more colourful. Greys are cool when dark and warm when light."""
    tone = luma(colour)
    chroma = colour - tone
    vivid = (_COLOURFUL / (opponent(chroma).norm(dim=1).mean() + 1e-3)).clamp(*_VIVID)
    tinge = torch.lerp(per_channel(_COOL, tone), per_channel(_WARM, tone), (2.5 * tone - 0.6).clamp(0, 1))
    grey = (1 - 8 * opponent(chroma).norm(dim=1, keepdim=True)).clamp(min=0)
    chroma = vivid * chroma + grey * tinge
    chroma = chroma * (1 + _CLEAN / (opponent(chroma).norm(dim=1, keepdim=True) + _CLEAN))
    return tone + (1 - tone) ** 2 * (_BLACK + _LIFT * tone) + chroma


def like_areas(colour: Tensor) -> list[np.ndarray]:
    """Connected areas of like colour. One that surrounds another comes before it."""
    seen = opponent(blur(colour, 1.0))[0].permute(1, 2, 0).numpy()
    samples = seen.reshape(-1, 3)[:: max(seen.size // 3 // 500, 1)]
    paints = samples[:1]
    if len(samples) > 1:
        tree = hierarchy.linkage(samples, "ward")
        for count in range(2, _PAINTS + 1):
            groups = hierarchy.fcluster(tree, count, "maxclust")
            means = np.stack([samples[groups == each].mean(0) for each in np.unique(groups)])
            if (np.linalg.norm(means - means[:, None], axis=2) + np.eye(len(means))).min() < _ALIKE:
                break
            paints = means
    nearest = np.linalg.norm(seen[:, :, None] - paints, axis=3).argmin(2)
    votes = ndimage.gaussian_filter(np.eye(len(paints))[nearest], (_SMOOTH, _SMOOTH, 0))
    parts = measure.label(votes.argmax(2) + 1, connectivity=1)
    sizes = np.bincount(parts.ravel())
    kept = [each for each in sizes.argsort()[::-1][:_MOST_SHEETS] if sizes[each] > _LEAST * parts.size]
    parts = parts[
        tuple(ndimage.distance_transform_edt(~np.isin(parts, kept), return_distances=False, return_indices=True))
    ]
    return sorted((parts == each for each in kept), key=lambda area: -ndimage.binary_fill_holes(area).sum())


def _set_off(colour: Tensor, subject: Guide) -> Tensor:
    """Darker or lighter all over, if much less of the subject's outline is lost on it then."""
    edge = subject.alpha * (2 * blur(1 - subject.alpha, 3.0)).clamp(max=1)

    def lost(ground: Tensor) -> float:
        apart = opponent(ground - subject.colour).norm(dim=1, keepdim=True)
        return float((edge * (1 - apart / _APART).clamp(min=0)).sum() / (edge.sum() + 1))

    others = _DARKER * colour, colour + _LIGHTER * (1 - luma(colour) ** 2)
    return min(((lost(colour) - _WORTH_IT, colour), *((lost(each), each) for each in others)), key=lambda x: x[0])[1]


def _lay(sheet: Image.Image, area: np.ndarray, ground: Image.Image, rng: np.random.Generator) -> None:
    """Tear the sheet to a little more than the area, and paste it on the ground."""
    grown = np.pad(np.pad(ndimage.binary_dilation(area), _OUTSET, "edge"), 1)
    contour = max(measure.find_contours(ndimage.binary_fill_holes(grown), 0.5, positive_orientation="low"), key=len)
    y, x = ((measure.approximate_polygon(contour, _STRAIGHT) - _OUTSET - 0.5) / area.shape * 2 - 1).T
    _paste(sheet, tearing.through(x + 1j * y), ground, rng)


def _paste(sheet: Image.Image, outline: np.ndarray, ground: Image.Image, rng: np.random.Generator) -> None:
    piece = tearing.cut_to(sheet, outline, True, rng, _ROUGHNESS)
    _cast(piece.getchannel("A"), ground, *_SHEETS_SHADOW)
    ground.paste(piece, mask=piece)


def _cast(outline: Image.Image, ground: Image.Image, opacity: float, reach: float) -> None:
    drop = max(round(reach * max(ground.size)), 1)
    shadow = outline.filter(ImageFilter.GaussianBlur(drop)).point(lambda level: opacity * level)
    ground.paste("black", (drop // 2, drop), shadow)
