"""The invented styles, and the eye and the prices that they come from."""

import making
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from comfyui_atelier import core
from comfyui_atelier.core import MEDIA, Medium, load_artist, render_artwork
from comfyui_atelier.core.artwork import Stroke
from comfyui_atelier.core.imaging.pictures import blur, luma
from comfyui_atelier.core.painting import constraints
from comfyui_atelier.core.painting.artist import artist_bytes, read_artist
from comfyui_atelier.core.painting.clarity import with_clarity
from comfyui_atelier.core.painting.eye import in_sight, seen
from comfyui_atelier.core.painting.hand import Within
from comfyui_atelier.core.painting.inks import reinked, tone_of
from comfyui_atelier.core.painting.loss import PaperLoss
from comfyui_atelier.core.painting.styles import STYLES
from comfyui_atelier.core.runtime.settings import hex_colour, parse_palette

ASTRONAUT, FACE = making.photo("astronaut", 512), (..., slice(65, 180), slice(170, 285))


def colours_of(artwork):
    return [hex_colour(each) for each in artwork.layers[-1].strokes[:, Stroke.COLOUR].tolist()]


@pytest.mark.parametrize("name", STYLES)
def test_a_style_shows_a_face_and_keeps_to_its_medium(name, painted):
    artwork, medium = painted(name, ASTRONAUT, strokes=0), MEDIA[name]
    forms = [luma(blur(each, 2.0) - blur(each, 12.0))[FACE].flatten() for each in (render_artwork(artwork), ASTRONAUT)]
    assert torch.corrcoef(torch.stack(forms))[0, 1] > (0.45 if medium.strokes > 150 else 0.3)
    strokes = artwork.layers[0].strokes
    assert 0.1 * medium.strokes < len(strokes) <= medium.strokes
    assert strokes[:, Stroke.OPACITY].min() >= medium.min_opacity - 1e-6
    assert not medium.colours or set(colours_of(artwork)) <= set(medium.palette.split())


def test_the_eye_loses_what_it_is_blind_to(cpu):
    red, grey = torch.tensor([1.0, 0, 0]).view(1, 3, 1, 1).expand(1, 3, 64, 64), torch.full((1, 3, 64, 64), 0.299)
    torch.testing.assert_close(seen(red, Medium(colour_blindness=1)), grey)
    step = torch.cat([grey, grey + 0.5], 3)
    edges = in_sight(step, Medium(tone_blindness=1))[0, 0, 32] - 0.5
    assert edges[[0, -1]].abs().max() < 1e-3 and edges[63] < -0.2 and edges[64] > 0.2
    assert seen(making.grating(0), Medium(blur=1)).std() < making.grating(0).std() / 2
    assert seen(grey, Medium(noise=0.5), cpu.generator(0)).std() > 0.2 > seen(grey, Medium(noise=0.5)).std()
    assert seen(red, Medium(), cpu.generator(0)) is red


@given(st.integers(0, 999), st.integers(1, 12))
def test_snapping_keeps_angles_leaves_out_thin_strokes_and_passes_gradients(seed, angles):
    medium, strokes = Medium(angles=angles, stroke_price=1, min_opacity=0.8), making.strokes(20, seed=seed)[None]
    strokes[..., Stroke.OPACITY] = torch.linspace(0, 1, 20)
    drawn = constraints.snapped(strokes.requires_grad_(), medium)
    assert (drawn[..., Stroke.ANGLE] * angles).sin().abs().max() < 1e-4
    assert constraints.laid_only(drawn).shape[1] == 12 and drawn[0, 8:, Stroke.OPACITY].min().item() == pytest.approx(
        0.8
    )
    assert torch.autograd.grad(drawn.sum(), strokes)[0].eq(1).all()


def test_a_price_counts_strokes_and_coats_of_ink():
    strokes = torch.zeros(1, 4, Stroke.COLUMNS)
    strokes[..., [Stroke.LENGTH, Stroke.WIDTH]], strokes[:, :3, Stroke.OPACITY] = 0.25, 1
    assert constraints.price(strokes, Medium(stroke_price=1), 0.5) == 0.75
    assert constraints.price(strokes, Medium(ink_price=2), 1.0) == 2 * 0.75 / 4


def test_past_a_limit_only_the_way_back_has_a_gradient():
    values = torch.tensor([2.0, 2.0, -1.0, -1.0, 0.5], requires_grad=True)
    Within.apply(values, torch.zeros(5), torch.ones(5)).backward(torch.tensor([1.0, -1, 1, -1, -1]))
    assert values.grad.tolist() == [1, 0, 0, -1, -1]


def test_clarity_brings_out_a_dim_form_and_flattens_the_backgrounds_texture():
    dim = 0.15 + 0.2 * ASTRONAUT
    assert with_clarity(dim, Medium(clarity=1), None, None).std() > 1.5 * dim.std()
    gravel = 0.4 + 0.25 * making.photo("gravel", 384)
    assert with_clarity(gravel, Medium(clarity=1), torch.zeros(1, 1, 1, 1), None).diff().std() < gravel.diff().std() / 3


def test_clarity_clears_fair_skin_of_faint_shading_draws_its_lines_firmly_and_leaves_dark_skin_dark():
    def face(skin, head):
        picture = torch.full((1, 3, 256, 256), skin)
        picture[..., 100:104, 90:160] *= 0.6
        picture[..., 140:150, 90:160] *= 0.98
        drawn = with_clarity(picture, Medium(clarity=1, palette="black"), None, torch.full((1, 1, 1, 1), head))
        return drawn[0, 0, [180, 145, 102], 128].tolist()

    (skin, shading, line), (plain_skin, plain_shading, plain_line) = face(0.7, 1.0), face(0.7, 0.0)
    assert skin > 0.85 and skin - shading < plain_skin - plain_shading and skin - line > plain_skin - plain_line
    assert face(0.25, 1.0)[0] < 0.65


def test_a_faint_crop_takes_no_more_of_the_gradient_than_a_bold_one(cpu):
    subject = torch.cat([making.photo(), 0.5 + 0.02 * making.photo()])
    painting = subject.roll(3, 3).requires_grad_()
    loss = PaperLoss(subject, subject, Medium(), 1.0)(painting, None, cpu.generator(0)).loss
    bold, faint = torch.autograd.grad(loss, painting)[0].flatten(1).norm(dim=1)
    assert faint < bold


def test_with_no_decoder_an_eye_that_is_blind_to_tones_does_not_ask_for_a_pale_painting(cpu):
    subject, medium = making.photo(), Medium(tone_blindness=0.6, resemblance=0)
    judge = PaperLoss(subject, subject, medium, 1.0)
    true, pale = (judge(each, None, cpu.generator(0)).loss for each in (subject, in_sight(subject, medium)))
    assert true < pale


def test_inks_are_swapped_tone_for_tone_and_no_stroke_moves(painted):
    own, mine = painted("poster"), painted("poster", inks="pink #004400 #2288ff")
    assert torch.equal(*(each.layers[0].strokes[:, : Stroke.RED] for each in (own, mine)))
    by_tone = [hex_colour(each) for each in sorted(MEDIA["poster"].colours, key=tone_of)]
    swaps = dict(zip(by_tone, ["#004400", "#2288ff", "#ffc0cb", MEDIA["poster"].ground], strict=True))
    assert colours_of(mine) == [swaps[each] for each in colours_of(own)]
    revised = core.revise(
        core.revise(own, core.ReviseSettings(inks="red blue tan")), core.ReviseSettings(inks="pink #004400 #2288ff")
    )
    assert colours_of(revised) == colours_of(mine)
    assert set(colours_of(painted("oil", inks="navy gold"))) == {"#000080", "#ffd700"}


def test_a_decoder_sees_through_swapped_inks(painted, cpu):
    own = load_artist("poster")
    swapped = own.with_medium(own.medium.but(inks="#445500 #d080ff #ffc0cb"))
    wanted, picture = core.decode(render_artwork(painted(own)), own, studio=cpu), render_artwork(painted(swapped))
    found, misread = (making.difference(core.decode(picture, each, studio=cpu), wanted) for each in (swapped, own))
    assert found < 0.02 < misread / 3


@given(st.integers(1, 5), st.integers(1, 5))
def test_every_ink_that_is_given_is_used_and_darks_stay_dark(old, new):
    palette, inks = (
        " ".join(f"#{40 * n:02x}{40 * n:02x}{blue}" for n in range(count)) for count, blue in ((old, "00"), (new, "ff"))
    )
    strokes, ranks = making.strokes(300), torch.arange(300) % old
    strokes[:, Stroke.COLOUR] = torch.tensor(parse_palette(palette))[ranks]
    swapped = reinked(strokes, Medium(palette=palette), inks)[:, Stroke.COLOUR]
    assert {hex_colour(each) for each in swapped.tolist()} == set(inks.split())
    assert swapped[ranks == 0, 0].mean() <= swapped[ranks == old - 1, 0].mean()


@pytest.mark.parametrize("name", ["contour", "shards"])
def test_a_style_follows_a_direction_and_a_mask(name, painted):
    mask = making.from_image(making.left_half())
    strokes = (
        painted(name, direction=90.0, direction_strength=1, mask=mask, effort="quick", strokes=60).layers[0].strokes
    )
    assert strokes[:, Stroke.ANGLE].cos().abs().mean() < 0.1 and strokes[:, Stroke.X].quantile(0.9) < 0.55


def test_a_compact_artist_is_half_the_size_and_paints_alike(tmp_path, painted):
    artist, file = load_artist("flat"), tmp_path / "small.safetensors"
    file.write_bytes(artist_bytes(artist, compact=True))
    assert file.stat().st_size < 0.53 * len(artist_bytes(artist))
    seen_by = [core.decode(making.photo(), each) for each in (artist, read_artist(file)[0])]
    assert 0 < making.difference(*seen_by) < 0.005
