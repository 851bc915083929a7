"""Finds the heads in a picture that are large enough to be given features."""

import math

import torch
import torch.nn.functional as F
from scipy import ndimage
from torch import Tensor

from ...imaging.faces import Face, find_faces
from ...imaging.heads import Head, each_head
from ...imaging.masks import box_around
from ...imaging.pictures import resize, size_of, with_long_side
from ...imaging.subjects import find_eyes
from ...runtime.cache import LruCache, digest
from ...runtime.studio import Studio

LEAST_HEAD = 0.004  # of the picture: a smaller one has no room for features
_MARGIN, _AROUND = 0.1, 0.15  # the share of a head that is added around it, to seek its eyes and to seek its face
_MOST_SEARCHES, _MOST_HEADS = 3, 5
_LEAST_FACE = 0.15  # of the part that is searched. Anything smaller there is a chance pattern in hair or fur.
_SURE_EYE = 0.45  # of the map of eyes

_found = LruCache(2)  # so that another seed or library needs no new search


def heads_in(picture: Tensor, studio: Studio | None) -> list[Head]:
    """Without a studio to run DINOv2 in, the eyes of animals are left unmarked."""
    return _found.get((digest(picture), studio is None), lambda: _heads(picture, studio))


def _heads(picture: Tensor, studio: Studio | None) -> list[Head]:
    size, heads = size_of(picture), list[Head]()
    for area, eyes, face in each_head(picture, with_long_side(size, 256), _faces)[:_MOST_HEADS]:
        area, eyes = resize(area, size), resize(eyes, size) * bool(face)
        if area.mean() < LEAST_HEAD:
            continue
        if studio:
            box = box_around(area, _MARGIN)
            eyes[box] = find_eyes(picture[box], studio) * area[box]
        if face or not studio or eyes.max() > _SURE_EYE:
            heads.append(Head(area, eyes, face))
    return heads


def _faces(picture: Tensor, likely: Tensor) -> list[Face]:
    """Each head is searched from close by. A face is found only with a margin, and a dark one once it is lightened."""
    side, found = max(size_of(picture)), list[Face]()
    margin, parts = round(_AROUND * side), torch.from_numpy(ndimage.label(likely[0, 0].numpy() > 0.3)[0])
    padded = F.pad(picture, [margin] * 4, "replicate")
    for part in (parts.flatten().bincount()[1:].argsort(descending=True)[:_MOST_SEARCHES] + 1).tolist():
        box = box_around(F.pad(resize((parts == part).float()[None, None], size_of(picture)), [margin] * 4), _AROUND)
        crop, top, left = padded[box], (box[1].start - margin) / side, (box[2].start - margin) / side
        scale = max(size_of(crop)) / side
        for face in find_faces(crop) or find_faces(crop.sqrt()):
            face = face._replace(x=left + scale * face.x, y=top + scale * face.y, side=scale * face.side)
            # The margin's streaks can complete a face where there is none.
            within = face.ellipse((0, 0, 0.5, 0.5), size_of(picture)).sum() > 0.7 * (face.side * side) ** 2
            if (
                within
                and face.side > _LEAST_FACE * scale
                and all(math.dist(face[:2], other[:2]) > other.side / 2 for other in found)
            ):
                found.append(face)
    return found
