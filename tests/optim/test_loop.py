import subprocess
import sys

import making
import pytest
import torch

from comfyui_atelier.core import AtelierError, Medium, Studio
from comfyui_atelier.core.artwork import Stroke
from comfyui_atelier.core.optim.loop import Problem, optimize
from comfyui_atelier.core.optim.optimisers import Adam, Lbfgs
from comfyui_atelier.core.optim.schedules import after
from comfyui_atelier.core.render.capacity import capacity_for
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
        rate, capacity = torch.zeros_like(strokes), capacity_for(studio)
        rate[..., Stroke.WIDTH] = 0.004

        def loss(values, _):
            return -draw_strokes(values, Medium(), values.new_zeros(()), View.whole((256, 256), capacity)).colour.mean()

        adam = Adam(strokes, rate, betas=(0, 0))
        return optimize(
            Problem(adam, loss, after(40), schedule=lambda _: 1, capacity=capacity), studio
        ).cpu(), adam.steps

    fixed = Studio(device)
    fixed.asynchronous = True
    (found, attempts), (wanted, steps) = grown(fixed), grown(Studio("cpu"))
    assert attempts > steps == 40
    torch.testing.assert_close(found, wanted)


@pytest.mark.parametrize("spike", [1e30, torch.nan])
def test_one_wild_step_spoils_nothing(spike, cpu, monkeypatch):
    monkeypatch.setattr("comfyui_atelier.core.optim.loop.REPORT_SECONDS", -1)
    adam = Adam(torch.zeros(2), 0.1, betas=(0.5, 0.5))

    def loss(values, _):
        return bowl(values, _) * (spike if adam.steps == 3 else 1)

    assert optimize(Problem(adam, loss, after(300)), cpu).tolist() == pytest.approx([3, 3], abs=0.01)


def valley(seed, device="cpu"):
    """A quadratic that is a thousand times steeper one way than another, and its lowest point."""
    generator = torch.Generator().manual_seed(seed)
    axes = torch.linalg.qr(torch.randn(12, 12, generator=generator))[0] * torch.logspace(0, 1.5, 12)
    axes, lowest = axes.to(device), torch.randn(12, generator=generator).to(device)
    return lambda values, _: ((values - lowest) @ axes).square().sum(), lowest


@pytest.mark.parametrize("seed", range(3))
def test_lbfgs_follows_a_narrow_valley_and_stays_at_its_end(seed, device):
    loss, lowest = valley(seed, device)
    for steps in (70, 300):
        found = optimize(Problem(Lbfgs(0 * lowest, 0.5), loss, after(steps), lambda _: 1), Studio(device))
        torch.testing.assert_close(found, lowest, atol=0.01, rtol=0)


def test_lbfgs_takes_the_steps_of_torchs_own_when_its_memory_wraps(cpu):
    loss, _ = valley(0)
    theirs = torch.zeros(12, requires_grad=True)
    reference = torch.optim.LBFGS([theirs], max_iter=1, history_size=3)

    def evaluate():
        reference.zero_grad()
        (value := loss(theirs, None)).backward()
        return value

    reference.step(evaluate)
    ours = Lbfgs(torch.zeros(12), 1e3, memory=3)
    ours._scale.fill_(1 / theirs.grad.abs().sum())  # torch's first step
    for _ in range(7):
        reference.step(evaluate)
    torch.testing.assert_close(optimize(Problem(ours, loss, after(8), lambda _: 1), cpu), theirs, atol=1e-3, rtol=0)


def test_lbfgs_survives_a_step_that_is_not_a_number_and_a_flat_loss(cpu):
    (loss, lowest), lbfgs = valley(0), Lbfgs(torch.zeros(12), 0.5)

    def spiked(values, _):
        return loss(values, _) * (torch.nan if lbfgs.steps == 5 else 1)

    assert (optimize(Problem(lbfgs, spiked, after(90), lambda _: 1), cpu) - lowest).abs().max() < 0.01
    assert optimize(Problem(Lbfgs(torch.ones(3), 0.5), lambda v, _: 0 * v.sum(), after(5)), cpu).tolist() == [1] * 3


def test_the_loop_imports_no_symbolic_maths():
    """torch does when it is handed an output's gradient, which makes a first job about a second longer."""
    job = (
        "import sys, torch; from comfyui_atelier import core\n"
        "for name in ('oil', 'flat'):\n"
        "    core.paint(torch.rand(1, 3, 32, 32), core.load_artist(name), core.PaintSettings(strokes=20))\n"
        "sys.exit('sympy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", job], check=False).returncode == 0
