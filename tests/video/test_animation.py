"""How strokes behave from frame to frame."""

import filming
import making
import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st
from torchvision.models.optical_flow import raft_small

from comfyui_atelier import core
from comfyui_atelier.core.artwork import Stroke
from comfyui_atelier.core.imaging.pictures import blur
from comfyui_atelier.core.painting.goals import Painter
from comfyui_atelier.core.painting.scene import Scene
from comfyui_atelier.core.video import animator
from comfyui_atelier.core.video.carrying import carry
from comfyui_atelier.core.video.gathering import gathered
from comfyui_atelier.core.video.motion import Motion, places, step_between
from comfyui_atelier.core.video.raft import raft_flow
from comfyui_atelier.core.video.shot import Shot
from comfyui_atelier.core.video.tracks import Tracks

STILL = filming.pan(1)


def animated(frames, style="oil", studio=None, **given):
    """Keywords are `animate`'s own, or else its settings. Heads are sought only where a test asks for that."""
    inputs = {name: given.pop(name) for name in ("focus", "mask", "over", "flow") if name in given}
    artist = core.load_artist(style)
    artist = artist.with_medium(artist.medium.but(**{"emphasis": 0} | given.pop("medium", {})))
    settings = core.AnimateSettings(**{"strokes": 200} | given)
    return torch.cat(list(core.animate(frames, artist, settings, **inputs, studio=studio or core.Studio("cpu"))))


def error(painted, source):
    return making.difference(blur(painted, 1.5), blur(source, 1.5))


@pytest.fixture
def layers(monkeypatch):
    """The strokes of every frame that is drawn."""
    drawn, render = [], animator.render_artwork
    monkeypatch.setattr(
        animator, "render_artwork", lambda art, **more: drawn.append(art.layers[-1]) or render(art, **more)
    )
    return drawn


@given(st.floats(-0.05, 0.05), st.floats(-0.05, 0.05), st.floats(-0.03, 0.03), st.floats(-0.03, 0.03))
def test_a_stroke_rides_any_shift_turn_and_zoom(right, down, turn, growth):
    def moved(points):
        return torch.view_as_real(
            torch.view_as_complex(points.contiguous()) * complex(growth, turn) + complex(right, down)
        )

    medium, grey = core.MEDIA["flat"], torch.full((1, 3, 64, 64), 0.5)
    before = making.strokes(5)
    before[:, :5] = torch.tensor([[0.2 + 0.15 * at, 0.5, at, 0.15, 0.05] for at in range(5)])
    tracks = Tracks.new(before.clone(), before[:, 4], 1, Painter(None, None, medium, None, torch.Generator()))
    motion = Motion(
        [step_between(grey, grey, moved(places(grey)).permute(0, 3, 1, 2), torch.ones(1, 1, 64, 64))], "cpu"
    )
    carry(tracks, medium, Scene(grey, grey, (64, 64), 0.1), motion, grey, grey)
    change = tracks.strokes - before
    assert torch.allclose(change[:, :2], moved(before[:, :2]), atol=5e-4)
    assert (change[:, Stroke.ANGLE] - turn).abs().max() < 0.003
    assert (change[:, Stroke.WIDTH] / 0.05 - growth).abs().max() < 0.003
    assert not change[:, Stroke.BEND :].abs().gt(1e-6).any()


@pytest.mark.parametrize("style", ["oil", "watercolour", "ink"])
def test_in_a_pan_paint_moves_with_the_scene_and_fills_what_comes_into_view(style, device):
    clip, studio = filming.pan(7, step=4), core.Studio(device)
    painted, fresh = animated(clip, style, studio), animated(clip[-1:], style, studio, seed=1)
    before, after = painted[-2:-1, ..., 4:60], painted[-1:, ..., :56]
    assert making.difference(after, before) < 0.65 * making.difference(fresh[..., :56], before)
    entered = (..., slice(-24, None))
    assert making.correlation(painted[-1:], clip[-1:]) > making.correlation(fresh, clip[-1:]) - 0.05
    assert abs(painted[-1:][entered].mean() - fresh[entered].mean()) < 0.05


def test_noise_moves_nothing_and_a_slow_fade_is_still_followed():
    noise = torch.randn(5, *STILL.shape[1:], generator=torch.Generator().manual_seed(0)) / 100
    painted = animated(STILL + noise, effort="instant")
    assert all(torch.equal(frame, painted[0]) for frame in painted)
    faded = animated(torch.cat([STILL - 0.004 * at for at in range(13)]), "flat", effort="instant")
    assert float(faded[0].mean() - faded[-1].mean()) == pytest.approx(0.04, abs=0.015)


def test_a_fast_thing_leaves_no_trail_and_strokes_elsewhere_keep_their_place_and_order(layers):
    clip = filming.pan(1, size=(64, 160)).repeat(5, 1, 1, 1)
    for at, frame in enumerate(clip):
        frame[:, 24:40, 4 + 12 * at : 20 + 12 * at] = torch.tensor([0.0, 0.2, 1]).view(3, 1, 1)
    blueness = (painted := animated(clip, strokes=400)[-1, :, 27:37])[2] - painted[0]
    assert blueness[:, 55:65].mean() > 0.6 and blueness[:, :44].max() < 0.25
    first, last = (layer.strokes[layer.strokes[:, Stroke.X] > 0.8] for layer in (layers[0], layers[-1]))
    assert len(first) > 20 and torch.equal(first, last)
    fading = [layer.strokes[:, Stroke.OPACITY] < layer.medium.min_opacity / 2 for layer in layers]
    assert not fading[0].any() and fading[-1].any()


def test_after_the_view_has_been_renewed_twice_it_is_as_good_and_has_as_many_strokes(layers):
    wide = torch.cat([filming.pan(1), filming.pan(1).flip(3)] * 2, 3)
    painted = animated([wide[..., 6 * at : 6 * at + 96] for at in range(33)])  # which ends on its first view
    assert error(painted[-1:], STILL) < 1.35 * error(painted[:1], STILL)
    counts = [int((layer.strokes[:, Stroke.OPACITY] > 0.5).sum()) for layer in layers]
    assert all(200 < count < 400 for count in counts[4:]) and counts[-1] < 1.15 * counts[16]  # 200 would be a cut


def test_a_face_keeps_its_likeness_as_it_moves():
    photo = making.photo("astronaut", 256)
    clip = torch.cat([photo[..., :128, 20 + 3 * at : 180 + 3 * at] for at in range(6)])
    painted = animated(clip, strokes=400, medium={"emphasis": 1})
    first, last = (
        making.difference(*(each[at : at + 1, :, 40:82, 72 - 3 * at : 112 - 3 * at] for each in (painted, clip)))
        for at in (0, 5)
    )
    assert last < 1.1 * first


def test_a_cut_starts_a_fresh_painting():
    other = filming.pan(1, name="cat")
    assert torch.equal(animated([STILL, other], effort="instant")[1:], animated(other, effort="instant"))


def test_boil_redraws_on_twos_and_at_its_height_holds_the_motion_too():
    gentle, full = (animated(STILL.expand(3, -1, -1, -1), effort="instant", boil=boil) for boil in (0.2, 1))
    assert torch.equal(gentle[0], gentle[1]) and error(full[2:], STILL) < 1.3 * error(gentle[2:], STILL)
    assert 0.002 < making.difference(gentle[:1], gentle[2:]) < 0.6 * making.difference(full[:1], full[2:])
    moving = animated(filming.pan(3), effort="instant", boil=1)
    assert len(moving) == 3 and torch.equal(moving[0], moving[1]) and not torch.equal(moving[1], moving[2])


def test_a_mask_may_move_and_be_empty_and_so_may_alpha():
    masks = torch.zeros(5, 1, 64, 96)
    for at in range(1, 5):
        masks[at, :, 12:52, 8 * at : 40 + 8 * at] = 1
    painted = animated(STILL.expand(5, -1, -1, -1), mask=masks, focus=masks.flip(0))
    assert painted[0].min() > 0.97 and painted[-1, ..., :20].mean() > 0.93
    assert error(painted[-1:, :, 18:46, 38:66], STILL[..., 18:46, 38:66]) < 0.06
    clear = core.animate(
        torch.cat([STILL.expand(3, -1, -1, -1), masks[:3]], 1),
        core.load_artist("flat"),
        core.AnimateSettings(strokes=100, effort="instant"),
    )
    assert making.difference(gathered(clear, 9, transparent=True)[:, None, ..., 3], masks[:3]) < 0.02


def test_a_glazes_vignette_and_its_paper_stay_still():
    painted = animated(filming.pan(3), "watercolour", vignette=1)
    assert painted[..., :4, :4].min() > 0.85 and painted[..., 20:44, 30:66].mean() < 0.7
    assert torch.allclose(painted[0, :, :4, :4], painted[2, :, :4, :4], atol=0.004)


@pytest.mark.parametrize("size", [(1, 1), (37, 1), (5, 300)])
def test_awkward_frames_give_clean_ones_under_inference_mode(size):
    with torch.inference_mode():
        clip = torch.cat([making.resize(STILL, size) * light for light in (0, 0.02, 0.04)]).half()
        painted = animated(clip, "watercolour", strokes=3, medium={"emphasis": 1})
    assert painted.shape == clip.shape and painted.min() >= 0 and painted.max() <= 1


def test_frames_are_taken_only_as_they_are_needed_and_a_bad_one_gets_a_sentence():
    taken = []
    endless = (taken.append(at) or STILL for at in range(10**9))
    painted = core.animate(endless, core.load_artist("flat"), core.AnimateSettings(effort="instant", strokes=20))
    assert [next(painted).shape for _ in range(3)] == [STILL.shape] * 3 and len(taken) <= 16
    for frames, more, cause in (
        ([STILL, STILL[..., :50]], {}, "Frame 2 is 50 × 64"),
        ([], {}, "no frames"),
        (iter([STILL] * 3), {"mask": iter([STILL] * 2)}, "no mask for frame 3"),
        ([STILL] * 2, {"mask": [0 * STILL] * 2}, "nothing to paint"),
    ):
        with pytest.raises(core.AtelierError, match=cause):
            animated(frames, "flat", effort="instant", **more)


def test_the_live_picture_is_each_finished_frame_and_progress_only_rises():
    class Watching(core.Studio):
        def show(self, fraction, preview, note):
            shown.append((fraction, preview and preview(), note))

    shown = []
    painted = animated(filming.pan(3), studio=Watching("cpu"))
    fractions, pictures, notes = zip(*shown, strict=True)
    assert fractions == tuple(sorted(fractions)) and notes[-3:] == ("frame 1 of 3", "frame 2 of 3", "frame 3 of 3")
    assert torch.equal(torch.cat(pictures[-3:]), painted)


def test_raft_is_given_what_it_takes_and_its_pixels_become_shares_of_the_long_side():
    model = raft_small().eval()  # with random weights, so its answer is replaced by a known one
    model.register_forward_pre_hook(lambda _, pictures: (*pictures, 1))
    model.register_forward_hook(lambda _, __, flows: [F.pad(flows[0][:, :1] * 0 + 16, (0, 0, 0, 0, 0, 1), value=-8)])
    flow = raft_flow(model, *filming.pan(2, size=(20, 128)).split(1))
    assert flow.mean((0, 2, 3)).tolist() == pytest.approx([16 / 512, -8 / 128 * 20 / 128])


def test_only_keys_are_mended_and_a_frame_between_them_still_follows_a_jolt(monkeypatch):
    keys, mend = [], Shot._mend
    monkeypatch.setattr(Shot, "_mend", lambda *given: keys.append(given[1].frames) or mend(*given))
    wide = filming.pan(1, size=(64, 110))
    clip = torch.cat([wide[..., left : left + 96] for left in (2, 0, 3, 1, 2)])  # which ends where it began
    painted = animated(clip)
    assert keys == [4] and error(painted[1:4], clip[1:4]) < 1.15 * error(painted[:1], clip[:1])


def test_the_frames_before_a_fault_are_given_even_between_keys():
    given = []
    with pytest.raises(core.AtelierError, match="Frame 4"):
        frames = [*filming.pan(3).split(1), STILL[..., :50]]
        for frame in core.animate(frames, core.load_artist("oil"), core.AnimateSettings(strokes=30, effort="instant")):
            given.append(frame)
    assert len(given) == 3


def test_ink_is_outlines_over_a_wash_of_its_own_colour_unless_that_is_turned_off():
    card = torch.full((1, 3, 96, 144), 0.9)
    card[..., 20:76, 30:114] = 0.4
    washed, hatched = (animated(card, "ink", strokes=400, inks="navy", wash=wash)[0] for wash in (True, False))
    inside = ..., slice(32, 64), slice(45, 100)
    assert washed[0][inside].std() < 0.3 * hatched[0][inside].std()
    assert (washed[2] - washed[0])[inside].mean() > 0.08
    assert washed[0, 18:24, 45:100].amin(0).mean() < washed[0][inside].mean() - 0.1


def test_a_thing_that_crosses_a_watercolour_opens_no_bare_paper():
    clip = (0.25 + 0.2 * filming.pan(1, size=(64, 160))).repeat(10, 1, 1, 1)
    for at, frame in enumerate(clip):
        frame[:, 20:44, 4 + 9 * at : 34 + 9 * at] = torch.tensor([0.0, 0.2, 0.5]).view(3, 1, 1)
    assert (animated(clip, "watercolour").amin(1) > 0.88).float().mean((1, 2)).max() < 0.002
