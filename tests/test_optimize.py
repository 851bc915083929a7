import making
import pytest
import torch

from comfyui_atelier.core import AtelierError, Medium, Studio
from comfyui_atelier.core.artwork import Stroke
from comfyui_atelier.core.optimize import Adam, Problem, after, optimize
from comfyui_atelier.core.render.strokes import draw_strokes
from comfyui_atelier.core.render.view import View


def bowl(values, _):
    return (values - 3).square().sum()


def test_it_finds_a_minimum_within_bounds_and_leaves_still_values_alone(device):
    start, rate = torch.zeros(3, device=device), torch.tensor([0.2, 0.2, 0], device=device)
    bounds = start - 9, torch.tensor([9, 1, 9.0], device=device)
    found = optimize(Problem(Adam(start, rate, bounds), bowl, after(200)), Studio(device))
    assert found.tolist() == pytest.approx([3, 1, 0], abs=0.01)
    assert start.tolist() == [0, 0, 0]


def test_cancel_stops_within_a_step():
    adam = Adam(torch.zeros(1), 0.1)
    with pytest.raises(making.Cancelled):
        optimize(Problem(adam, bowl, after(1000)), making.CancelsAfter(5))
    assert adam.steps <= 5


def test_stopping_keeps_the_work_so_far(cpu):
    adam = Adam(torch.zeros(1), 0.1)
    cpu.stopping = lambda: adam.steps == 7
    assert optimize(Problem(adam, bowl, after(1000)), cpu).item() == pytest.approx(0.7, abs=0.02)


def test_a_loss_that_is_not_a_number_is_an_error_and_spoils_nothing(cpu):
    adam = Adam(torch.ones(2), 0.1)
    with pytest.raises(AtelierError, match="not a number"):
        optimize(Problem(adam, lambda values, _: (values * torch.nan).sum(), after(5)), cpu)
    assert adam.values.tolist() == [1, 1]


def test_a_step_that_outgrows_the_pair_list_is_repeated_and_drops_no_mark(device):
    def grown(studio):
        strokes = making.strokes(1, 12).to(studio.device)
        strokes[..., Stroke.LENGTH : Stroke.BEND], strokes[..., Stroke.OPACITY] = 0.004, 0.05
        strokes[..., Stroke.FADE : Stroke.SEED] = 0
        rate = torch.zeros_like(strokes)
        rate[..., Stroke.WIDTH] = 0.004

        def loss(values, _):
            return -draw_strokes(values, Medium(), values.new_zeros(()), View.whole((256, 256))).colour.mean()

        adam = Adam(strokes, rate, betas=(0, 0))
        return optimize(Problem(adam, loss, after(40), schedule=lambda _: 1), studio).cpu(), adam.steps

    fixed = Studio(device)
    fixed.asynchronous = True
    (found, attempts), (wanted, steps) = grown(fixed), grown(Studio("cpu"))
    assert attempts > steps == 40
    torch.testing.assert_close(found, wanted)


@pytest.mark.parametrize("spike", [1e30, torch.nan])
def test_one_wild_step_spoils_nothing(spike, cpu, monkeypatch):
    monkeypatch.setattr("comfyui_atelier.core.optimize.REPORT_SECONDS", -1)
    adam = Adam(torch.zeros(2), 0.1, betas=(0.5, 0.5))

    def loss(values, _):
        return bowl(values, _) * (spike if adam.steps == 3 else 1)

    assert optimize(Problem(adam, loss, after(300)), cpu).tolist() == pytest.approx([3, 3], abs=0.01)
