import math

import making
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from comfyui_atelier.core import MEDIA
from comfyui_atelier.core.imaging.sampling import sample_starts
from comfyui_atelier.core.painting import brush, schedule

SQUARE = (1.0, 1.0)


def seeded():
    return torch.Generator().manual_seed(0)


def test_the_field_is_the_papers_spectrum_shift():
    doubled = torch.randn(20, 2, generator=seeded())
    a, b = doubled.T
    matrix = torch.stack([a + 3, b, b, 3 - a], -1).view(-1, 2, 2)
    low, high = torch.linalg.eigvalsh(matrix).T[..., None, None]
    torch.testing.assert_close(brush.projection(doubled), (matrix - low * torch.eye(2)) / (high - low))


@pytest.mark.parametrize("degrees", [0, 30, 90, 120])
def test_strokes_run_along_stripes_in_either_direction(degrees):
    field = brush.natural_directions(making.grating(degrees))
    path = brush.trace(field, torch.full((1, 40, 2), 0.5), torch.full((1, 40), 0.2), SQUARE, seeded())
    angle, length, bend, _ = brush.fit_curve(path)
    along = (angle - math.radians(degrees)).sin()
    assert along.abs().min() > 0.995 and along.min() < 0 < along.max()
    assert (length - 0.2).abs().max() < 0.002 and bend.abs().max() < 0.02


def test_a_stroke_follows_a_circle():
    y, x = torch.meshgrid(*[torch.linspace(-1, 1, 64)] * 2, indexing="ij")
    twice = 2 * torch.atan2(x, -y)
    path = brush.trace(
        torch.stack([twice.cos(), twice.sin()])[None],
        torch.tensor([[[0.8, 0.5]]]),
        torch.tensor([[0.15]]),
        SQUARE,
        seeded(),
    )
    assert ((path - 0.5).norm(dim=-1) - 0.3).abs().max() < 0.012
    assert brush.fit_curve(path)[2].abs().item() == pytest.approx(0.25, abs=0.06)


def test_the_end_of_a_stroke_has_a_gradient_to_every_direction_on_the_way():
    field = torch.tensor([1.0, 0]).view(1, 2, 1, 1).repeat(1, 1, 1, 32).requires_grad_()
    path = brush.trace(field, torch.tensor([[[0.5, 0.5]]]), torch.tensor([[0.45]]), SQUARE, seeded())
    (gradient,) = torch.autograd.grad(path[0, 0, -1, 1], field)
    touched = gradient[0, 1, 0].nonzero()[:, 0]
    assert len(touched) >= 2 * brush.TRACE_STEPS and touched.max() - touched.min() >= 11


def test_starts_follow_their_distribution_and_keep_apart():
    logits = torch.zeros(400, 1, 8, 8)
    logits[..., 4:] = math.log(3)
    assert (sample_starts(logits, 1, 3, SQUARE, seeded())[0][..., 0] > 0.5).float().mean() == pytest.approx(
        0.75, abs=0.06
    )
    points = sample_starts(torch.zeros(1, 1, 64, 64), 30, 7, SQUARE, seeded())[0][0]
    assert torch.pdist(points).min() > 3 / 64


def test_a_useful_start_becomes_likelier_without_changing_the_stroke():
    log_probability = torch.tensor([[-2.0, -3, -4]], requires_grad=True)
    credit = brush.start_credit(log_probability)
    assert credit.tolist() == [[1, 1, 1]]
    (gradient,) = torch.autograd.grad(-credit[0, 1], log_probability)
    assert gradient[0].tolist() == pytest.approx([0.1, -0.2, 0.1])


@given(st.sampled_from(list(MEDIA.values())), st.integers(10, 50_000), st.integers(1, 24))
def test_a_plan_uses_every_stroke_from_broad_to_fine(medium, count, passes):
    plan = schedule.plan(medium.but(passes=passes), count, 0.1)
    assert sum(each.count for each in plan) == count and min(each.count for each in plan) >= 1
    assert [each.width for each in plan] == sorted((each.width for each in plan), reverse=True)
