import making
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from comfyui_atelier.core import MEDIA, AtelierError, Medium
from comfyui_atelier.core.artwork import Stroke
from comfyui_atelier.core.painting.media import TRADITIONAL
from comfyui_atelier.core.render import compositors, fused
from comfyui_atelier.core.render import strokes as renderer
from comfyui_atelier.core.render.binning import bin_marks
from comfyui_atelier.core.render.capacity import PairCapacity
from comfyui_atelier.core.render.paintings import draw_painting
from comfyui_atelier.core.render.strokes import draw_strokes, touched
from comfyui_atelier.core.render.view import View

SIZE = (53, 70)  # not a whole number of tiles
MARKS = Medium(texture="marks", streaks=0.1, mixing=0.5, dryness=0.2, relief=0.2, support="canvas", grain=0.5)
PAINTS = {name: MEDIA[name] for name in TRADITIONAL} | {
    "bristle": Medium(texture="bristle", streaks=0.1, dryness=0.5, relief=0.4),
    "wash": Medium(texture="wash", streaks=0.1, rim=0.3),
    "marks": MARKS,
    "summed": Medium(compositor="glaze"),
    "summed marks": MARKS.but(compositor="glaze"),
}


def drawn(strokes, medium, device="cpu", size=SIZE, edges=(1.5, 3.0), capacity=None, draw=draw_strokes):
    """Colour, surface, and the gradients of a random loss by the strokes and by what is under them."""
    under, probe = torch.rand(2, len(strokes), 3, *size, generator=torch.Generator().manual_seed(1)).to(device)
    strokes, under = strokes.detach().to(device).requires_grad_(), under.clone().requires_grad_()
    painted = draw(strokes, medium, under, View.whole(size, capacity), *edges)
    gradients = torch.autograd.grad(((painted.colour + 0.3 * painted.cover) * (probe - 0.5)).sum(), (strokes, under))
    return [each.detach().cpu() for each in (painted.colour, torch.cat(painted[1:], 1), *gradients)]


def assert_same(found, wanted):
    torch.testing.assert_close(found[0], wanted[0], atol=2e-4, rtol=0)
    torch.testing.assert_close(found[1], wanted[1], atol=1e-3, rtol=0)
    for ours, theirs in zip(found[2].flatten(0, 1).T, wanted[2].flatten(0, 1).T, strict=True):
        assert (ours - theirs).norm() <= 2e-3 * theirs.norm() + 1e-4
    torch.testing.assert_close(found[3], wanted[3], atol=2e-4, rtol=0)


@pytest.mark.parametrize("medium", PAINTS)
def test_fused_kernels_and_every_device_match_the_definition(medium, device, two_threads):
    strokes = making.strokes(2, 40)
    assert fused.kernels(device) is not None
    found = drawn(strokes, PAINTS[medium], device)
    with fused.plain_torch():
        wanted = drawn(strokes, PAINTS[medium])
        assert_same(drawn(strokes, PAINTS[medium], device), wanted)
    assert_same(found, wanted)


@pytest.mark.parametrize("medium", ["oil", "summed marks"])
def test_drawing_by_way_of_the_cpu_gives_the_same(medium, device):
    strokes = making.strokes(2, 40)
    assert_same(
        drawn(strokes, PAINTS[medium], device, draw=renderer._by_way_of_the_cpu), drawn(strokes, PAINTS[medium])
    )


def test_a_device_without_kernels_draws_on_the_cpu_unless_that_has_none_either(monkeypatch):
    monkeypatch.setattr(fused, "_triton", lambda _: None)
    for device in map(torch.device, ("cuda", "mps")):
        assert fused.drawing_device(device).type == "cpu"
        with fused.plain_torch():
            assert fused.drawing_device(device) == device


@given(st.integers(0, 10**6), st.integers(1, 70), st.integers(1, 70), st.sampled_from(["flat", "marks", "summed"]))
def test_fused_kernels_match_at_any_size(seed, height, width, medium):
    strokes = making.strokes(1, 8, seed=seed)
    found = drawn(strokes, PAINTS[medium], size=(height, width))
    with fused.plain_torch():
        assert_same(found, drawn(strokes, PAINTS[medium], size=(height, width)))


@pytest.mark.parametrize("medium", ["flat", "marks", "summed"])
def test_definition_matches_finite_differences_when_edges_are_equal(medium, monkeypatch):
    # The texture is a constant to the gradient, so it is held still here too.
    frozen, texture = [], renderer._texture
    monkeypatch.setattr(renderer, "_texture", lambda *given: (frozen or frozen.append(texture(*given)) or frozen)[0])
    monkeypatch.setattr(renderer, "_boxes", lambda shapes, _: torch.tensor([0, 0, 1, 0, 999.0, 999]).expand(1, 4, 6))
    strokes = making.strokes(1, 4, seed=3)
    strokes[..., :2], strokes[..., Stroke.WIDTH] = 0.3 + 0.3 * strokes[..., :2], 0.03 + strokes[..., Stroke.WIDTH]
    strokes[..., Stroke.SOFTNESS] += 0.1
    weight = torch.cat([making.grating(angle, 64, 23)[:, :1] - 0.5 for angle in (10, 70, 130)], 1)

    def loss(values):
        return (
            (draw_strokes(values, PAINTS[medium], torch.zeros(()), View.whole((64, 64)), 4.0).colour * weight)
            .double()
            .sum()
        )

    with fused.plain_torch():
        (gradient,) = torch.autograd.grad(loss(strokes.requires_grad_()), strokes)
        for column in (*range(Stroke.SEED), Stroke.SOFTNESS):
            step = 3e-4 if column in (Stroke.X, Stroke.Y, Stroke.LENGTH, Stroke.WIDTH) else 3e-3
            nudges = torch.zeros(4, *strokes.shape)
            nudges[range(4), 0, range(4), column] = step
            measured = torch.stack([(loss(strokes + n) - loss(strokes - n)).detach() / (2 * step) for n in nudges])
            assert (measured - gradient[0, :, column]).norm() < 0.01 * measured.norm(), column


def test_a_straight_stroke_covers_its_own_area_in_its_own_colour():
    stroke = torch.tensor([[[0.5, 0.5, 0.6, 0.3, 0.05, 0, 0, 0, 0, 0.2, 0.4, 0.6, 1, 0, 0, 0, 0, 0]]])
    painted = draw_strokes(stroke, Medium(), torch.ones(()), View.whole((200, 200)))
    assert painted.cover[0, 0].sum() == pytest.approx(120 * 20 + torch.pi * 10**2, rel=0.005)
    assert painted.colour[0, :, 100, 100].tolist() == pytest.approx([0.2, 0.4, 0.6], abs=2e-3)


@given(st.integers(0, 10**6))
def test_binning_never_clips_a_stroke(seed):
    strokes = making.strokes(1, 6, seed=seed)
    found = drawn(strokes, Medium(), size=(90, 120))
    with pytest.MonkeyPatch.context() as patch, fused.plain_torch():
        patch.setattr(renderer, "_boxes", lambda shapes, _: torch.tensor([0, 0, 1, 0, 999.0, 999]).expand(1, 6, 6))
        assert_same(found, drawn(strokes, Medium(), size=(90, 120)))


def test_pairs_follow_area_and_not_the_canvas():
    box = torch.tensor([[[100.0, 100, 1, 0, 20, 4]]])
    assert len(bin_marks(box, (256, 256)).marks) == len(bin_marks(box, (4096, 4096)).marks) <= 6


def test_too_many_overlaps_are_refused():
    with pytest.raises(AtelierError, match="overlapping marks"):
        bin_marks(torch.tensor([0, 0, 1, 0, 1e4, 1e4]).expand(1, 50_000, 6), (528, 528))


def test_the_definition_in_chunks_and_padded_gives_the_same(monkeypatch):
    strokes, capacity = making.strokes(2, 40), PairCapacity(torch.device("cpu"))
    wanted = drawn(strokes, PAINTS["oil"])
    monkeypatch.setattr(compositors, "PAIRS_AT_ONCE", 37)
    with fused.plain_torch():
        assert_same(drawn(strokes, PAINTS["oil"], capacity=capacity), wanted)
    assert not capacity.overflowed


def test_a_wash_that_is_drawn_only_where_it_lies_looks_as_it_does_in_a_loop():
    washes = [making.strokes(1, 6, seed=seed) for seed in range(3)]
    washes[1][..., : Stroke.ANGLE] *= 0.4
    washes[1][..., Stroke.LENGTH : Stroke.BEND] *= 0.3
    washes[2][..., Stroke.OPACITY] = 0
    paint, view = Medium(compositor="glaze", rim=0.5, streaks=0.3, grain=0.4), View((300, 400), (200, 240), 20, 30)
    assert max(touched(washes[1], paint, view).size) < 180 and touched(washes[2], paint, view) is None
    alone = draw_painting(washes, paint, torch.ones(1, 3, 1, 1), view)
    in_a_loop = draw_painting([each.requires_grad_() for each in washes], paint, torch.ones(1, 3, 1, 1), view)
    assert torch.allclose(alone, in_a_loop, atol=1e-3)
