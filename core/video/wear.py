"""Wears strokes out, fades them in and out, and takes off those that have gone."""

from collections.abc import Sequence

import torch
from torch import Tensor

from ..artwork import Medium, Stroke
from .motion import Motion, beyond
from .sections import Section
from .tracks import UNDERPAINTING, Tracks

_FADE = 0.25  # of a stroke's strength, gained or lost in a frame. Damage hastens that.
_MATURING = 0.25  # of its youth, in a frame
# Wear in a frame, where a stroke's stamina is 1 on average.
_WEAR_OF_DAMAGE = 0.35
_WEAR_OF_RUIN = 1.5  # more, of a stroke that lies wholly in full damage, as behind a fast limb
_WEAR_OUT_OF_PLACE = 0.15  # of a stroke that a close-up has left behind, or has come to cover


def fade(medium: Medium, frames: int) -> float:
    """The share of a stroke that comes or goes in a span. A glaze's keys are whole, as thinned washes have holes."""
    return 1.0 if medium.compositor == "glaze" else _FADE * frames


def wear(tracks: Tracks, sections: Sequence[Section], damage: Tensor, motion: Motion, activity: Tensor) -> None:
    """Age the strokes by one span."""
    scene, frames = sections[0].scene, motion.frames
    harm, active, covered = tracks.under(torch.cat([damage, activity, motion.covered], 1), scene)
    misplaced = ~torch.stack([each.holds(tracks) for each in sections]).any(0) & (tracks.coat != UNDERPAINTING)
    tracks.stamina -= covered**2 + _WEAR_OF_DAMAGE * frames**0.5 * harm * (1 - tracks.youth) + _WEAR_OF_RUIN * harm**4
    tracks.stamina -= _WEAR_OUT_OF_PLACE * frames * misplaced * active
    tracks.youth = (tracks.youth - _MATURING * frames).clamp(min=0)
    tracks.leaving |= tracks.stamina < 0
    if scene.clearance is not None:
        tracks.leaving |= (tracks.at(scene.clearance, scene) < -scene.spacing) & (active > 0)
    tracks.presence = (
        tracks.presence + (fade(sections[0].medium, frames) + harm) * torch.where(tracks.leaving, -1, 1)
    ).clamp(0, 1)


def remaining(tracks: Tracks, extent: tuple[float, float]) -> Tracks:
    """Without the strokes that have faded out, or left the frame."""
    reach = tracks.strokes[:, Stroke.LENGTH] + tracks.strokes[:, Stroke.WIDTH]
    return tracks[(tracks.presence > 0) & (beyond(tracks.strokes[:, :2], extent) < reach)]
