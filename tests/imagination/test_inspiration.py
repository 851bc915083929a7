"""Painting a subject with its imagination."""

import making
import torch

from comfyui_atelier.core import MEDIA
from comfyui_atelier.core.artwork import Stroke
from comfyui_atelier.core.painting.attention import attend
from comfyui_atelier.core.painting.inspiration import inspired


def test_strokes_take_the_imaginations_direction(painted):
    plain = torch.full((1, 3, 128, 128), 0.5)
    artworks = (painted(subject=plain, imagination=making.grating(degrees)) for degrees in (90, 0))
    level = [each.layers[0].strokes[:, Stroke.ANGLE].cos().abs().mean() for each in artworks]
    assert level[0] > 0.9 and level[1] < 0.35


def test_a_face_stays_clear_of_the_texture_and_the_wall_takes_it():
    subject = making.photo("astronaut", 256)
    imagination = subject + 0.3 * (making.grating(30, 256) - 0.5)
    change = (inspired(subject, imagination, attend(subject, None, None, MEDIA["oil"])) - subject).abs()
    assert change[..., 45:80, 98:128].max() < 0.005 and change[..., 20:90, 150:170].mean() > 0.02
