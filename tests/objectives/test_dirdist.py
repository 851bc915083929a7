import math

import making
import pytest
import torch

from comfyui_atelier.core import AtelierError, compare
from comfyui_atelier.core.objectives.dirdist import direction_field, distance_to

FLAT = torch.full((1, 3, 64, 64), 0.3)


def distance(first, second):
    return compare(first, second, draw=False).distances[0]


def test_equal_pictures_give_zero_whatever_their_contrast():
    cat = making.photo()
    assert distance(cat, cat) == 0
    assert distance(cat, 0.2 + 0.3 * cat) < 1e-4
    assert distance(cat, 1 - cat) < 1e-4


@pytest.mark.parametrize("first", [0, 20, 45])
@pytest.mark.parametrize("between", [10, 30, 45, 60, 90, 150])
def test_gratings_give_the_sine_of_their_angle(first, between):
    found = distance(making.grating(first, 384, 8.3), making.grating(first + between, 384, 8.3))
    assert found == pytest.approx(abs(math.sin(math.radians(between))), abs=0.025)


def test_flat_pictures():
    assert distance(FLAT, torch.ones(1, 3, 31, 77) * 0.9) == 0
    assert distance(FLAT, making.photo()) == distance(making.photo(), FLAT) == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize("picture", [making.photo(), FLAT, FLAT[..., :1, :1]])
def test_gradients_are_finite_at_equality(picture):
    values = picture.clone().requires_grad_()
    assert torch.autograd.grad(distance_to(direction_field(picture), values), values)[0].isfinite().all()


def test_the_map_shows_where_directions_differ():
    first = making.grating(0)
    found = compare(first, torch.cat([first[..., :64], making.grating(90)[..., 64:]], 3))
    assert found.map[..., :55].max() < 0.01 and found.map[..., 73:].min() > 0.99
    left, right = found.fields.split(640, 3)
    assert (
        making.difference(left[..., :250], right[..., :250])
        < 0.01
        < making.difference(left[..., 400:], right[..., 400:])
    )


def test_a_large_picture_gives_the_plain_formula():
    first, second = (making.resize(making.photo(name, 400), (700, 1500)) for name in ("cat", "coffee"))
    found = compare(first, second, draw=False)
    assert found.distances[0] == pytest.approx(distance_to(direction_field(first), second).item(), abs=2e-3)
    assert found.map.shape == (1, 1, 700, 1500)


def test_batches_pair_up():
    batch = torch.cat([making.grating(angle) for angle in (0, 90, 0)])
    assert compare(batch, making.grating(0, 256, 18)).distances == pytest.approx([0, 1, 0], abs=0.06)
    with pytest.raises(AtelierError, match="3 and 2"):
        compare(batch, batch[:2])
