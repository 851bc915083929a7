"""Patches made of photographs: whole ones, and scraps that are torn around a subject."""

import numpy as np
from PIL import Image, ImageDraw, ImageOps
from scipy import ndimage
from skimage.color import rgb2lab

from ...imaging.faces import find_faces
from ...imaging.pictures import from_image, with_long_side
from . import tearing

_MOST_SIDE, _LEAST_SIDE = 1024, 64  # px of a scrap
_SURVEY = 96  # px at which a photograph's subject is looked for
_BORDER = (250, 248, 242)
_CORNER = 0.012  # the radius of a print's corners. Their transparency marks a saved one as already cut out.
_TORN_THROUGH = 2.5  # how much worse it is to tear through something than to leave it out
_TRIES = 60  # windows compared for each scrap
_HEAD = np.array(
    [-0.95, -1.15, 0.95, 1.0]
)  # a box about a face's middle, in its sides: hair, chin and room for the tear


def whole(photograph: Image.Image, border: float) -> Image.Image:
    """A print of the photograph, with a white border that is a share of its short side wide."""
    piece = ImageOps.expand(photograph.convert("RGB"), round(border * min(photograph.size)), _BORDER)
    alpha = Image.new("L", piece.size)
    radius = max(_CORNER * min(piece.size), 2) * (min(piece.size) > 8)
    ImageDraw.Draw(alpha).rounded_rectangle((0, 0, piece.width - 1, piece.height - 1), radius, 255)
    piece.putalpha(alpha)
    return piece


def scraps(photograph: Image.Image, count: int, torn: bool, rng: np.random.Generator) -> list[Image.Image]:
    """Pieces that each hold something worth seeing, and whose edges go around faces."""
    photograph = photograph.convert("RGB")
    interest, pieces = _interest(photograph), []
    found = find_faces(from_image(ImageOps.contain(photograph, (512, 512))))
    boxes = [np.tile((face.x, face.y), 2) + face.side * _HEAD for face in found]
    faces = (np.reshape(boxes, (-1, 4)) * max(photograph.size) / np.tile(photograph.size, 2)).clip(0, 1)
    for _ in range(count):
        windows = [_window(photograph.size, faces, rng) for _ in range(_TRIES)]
        window = max(windows, key=lambda each: _worth(each, interest, faces))
        interest[_cells(window, interest)] *= 0.6  # so that the next scrap differs
        left, top, right, bottom = (window * np.tile(photograph.size, 2)).astype(int).tolist()
        piece = photograph.crop((left, top, max(right, left + 1), max(bottom, top + 1)))
        piece = piece.resize(with_long_side(piece.size, min(max(*piece.size, _LEAST_SIDE), _MOST_SIDE)))
        outline = tearing.oval(rng, rng.uniform(0.3, 0.7)) if torn else tearing.polygon(int(rng.integers(6, 9)), rng)
        pieces.append(tearing.cut_to(piece, outline, torn, rng))
    return pieces


def _interest(photograph: Image.Image) -> np.ndarray:
    """Where there is detail, in a colour that the photograph has little of. It sums to about 1."""
    lab = rgb2lab(photograph.resize(with_long_side(photograph.size, _SURVEY), Image.Resampling.BOX))
    detail = ndimage.gaussian_filter(np.linalg.norm(lab - ndimage.gaussian_filter(lab, (2, 2, 0)), axis=2), 2)
    interest = detail * np.linalg.norm(ndimage.gaussian_filter(lab, (2, 2, 0)) - np.median(lab, (0, 1)), axis=2)
    return np.sqrt(interest) / (np.sqrt(interest).sum() + 1e-9)


def _window(size: tuple[int, int], faces: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Left, top, right and bottom, in 0..1. It is widened to take in any face that it touches."""
    sides = np.minimum(min(size) * rng.uniform(0.45, 1.05) * rng.uniform(0.8, 1.25, 2) / size, 1)
    corner = rng.random(2) * (1 - sides)
    window = np.append(corner, corner + sides)
    for face in (*faces, *faces):  # twice, since widening for one may reach another
        if _shared(window, face):
            window = np.append(np.minimum(window, face)[:2], np.maximum(window, face)[2:])
    return window


def _shared(window: np.ndarray, face: np.ndarray) -> bool:
    return bool((np.minimum(window, face)[2:] > np.maximum(window, face)[:2]).all())


def _cells(window: np.ndarray, interest: np.ndarray) -> tuple[slice, slice]:
    left, top, right, bottom = (window * np.tile(interest.shape[::-1], 2)).astype(int)
    return slice(top, max(bottom, top + 1)), slice(left, max(right, left + 1))


def _worth(window: np.ndarray, interest: np.ndarray, faces: np.ndarray) -> float:
    """Interest counts in the middle of a window, and not along its edge, where the tear would spoil it."""
    cells = _cells(window, interest)
    held = interest[cells]
    middle = np.outer(*(np.hanning(side + 2)[1:-1] for side in held.shape))
    # At the photograph's own edge a tear parts nothing.
    torn = ndimage.binary_erosion(np.ones(interest.shape), iterations=4)[cells] * (middle < 0.12)
    has_face = any(_shared(window, face) for face in faces)
    return float((held * (np.sqrt(middle) - _TORN_THROUGH * torn)).sum() / held.size**0.4) + has_face
