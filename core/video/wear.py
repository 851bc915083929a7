"""Wears strokes out, fades them in and out, and takes off those that have gone."""

from collections.abc import Sequence

import torch
from torch import Tensor

from ..artwork import Stroke
from .motion import beyond
from .sections import Section
from .tracks import UNDERPAINTING, Tracks

FADE = 0.17  # of a stroke's strength, gained or lost in a frame. Damage hastens that.
_MATURING = 0.25  # of its youth, in a frame
# Wear in a frame, where a stroke's stamina is 1 on average.
_WEAR_OF_DAMAGE = 0.35
_WEAR_OUT_OF_PLACE = 0.15  # of a stroke that a close-up has left behind, or has come to cover


def retired(tracks: Tracks, sections: Sequence[Section], damage: Tensor, covered: Tensor, activity: Tensor) -> Tracks:
    """The strokes one frame later. `covered` is the share of each place that has gone behind something."""
    scene = sections[0].scene
    harm, active = (tracks.at(each, scene) for each in (damage, activity))
    misplaced = ~torch.stack([each.holds(tracks) for each in sections]).any(0) & (tracks.coat != UNDERPAINTING)
    tracks.stamina -= tracks.at(covered, scene) + _WEAR_OF_DAMAGE * harm * (1 - tracks.youth)
    tracks.stamina -= _WEAR_OUT_OF_PLACE * misplaced * active
    tracks.youth = (tracks.youth - _MATURING).clamp(min=0)
    tracks.leaving |= tracks.stamina < 0
    if scene.clearance is not None:
        tracks.leaving |= (tracks.at(scene.clearance, scene) < -scene.spacing) & (active > 0)
    tracks.presence = (tracks.presence + (FADE + harm) * torch.where(tracks.leaving, -1, 1)).clamp(max=1)
    reach = tracks.strokes[:, Stroke.LENGTH] + tracks.strokes[:, Stroke.WIDTH]
    return tracks[(tracks.presence > FADE / 2) & (beyond(tracks.strokes[:, :2], scene.extent) < reach)]
