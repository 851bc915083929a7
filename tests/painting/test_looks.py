"""What makes each medium look as it should."""

from dataclasses import replace

import making
import pytest
import torch
from PIL import Image
from skimage.metrics import structural_similarity

from comfyui_atelier.core import MEDIA, load_artist, render_artwork
from comfyui_atelier.core.artwork import Stroke
from comfyui_atelier.core.imaging.faces import find_faces
from comfyui_atelier.core.imaging.pictures import from_image, luma, resize
from comfyui_atelier.core.painting.attention import attend, close_up
from comfyui_atelier.core.painting.clarity import with_crisp_eyes
from comfyui_atelier.core.painting.scene import Scene
from comfyui_atelier.core.render.paintings import draw_passes
from comfyui_atelier.core.render.view import View

ASTRONAUT, FACE = making.photo("astronaut", 512), (..., slice(65, 180), slice(170, 285))


def likeness(artwork):
    return structural_similarity(
        *(luma(each[FACE])[0, 0].numpy() for each in (render_artwork(artwork), ASTRONAUT)), data_range=1
    )


@pytest.mark.parametrize(("degrees", "gamma"), [(0, 1), (30, 1), (-25, 2.2)])
def test_a_face_is_found_tilted_and_dark(degrees, gamma):
    turned = making.sample("astronaut").rotate(degrees, Image.Resampling.BICUBIC, center=(225, 120))
    face = find_faces(from_image(turned) ** gamma)[0]
    assert (face.x, face.y, face.side) == pytest.approx((225 / 512, 118 / 512, 0.2), abs=0.04)
    assert face.tilt == pytest.approx(-degrees * torch.pi / 180, abs=0.3)


def test_two_faces_are_found_and_none_in_gravel():
    pair = torch.cat([ASTRONAUT[..., :300, 100:350], ASTRONAUT[..., :300, 100:350].flip(3)], 3)
    assert sorted(face.x for face in find_faces(pair)[:2]) == pytest.approx([0.25, 0.75], abs=0.03)
    assert find_faces(making.photo("gravel", 256)) == []


def test_a_face_keeps_its_likeness_with_no_mask_and_a_focus_does_the_same(painted):
    focus, even = torch.zeros(1, 1, 512, 512), load_artist("oil").with_medium(MEDIA["oil"].but(emphasis=0))
    focus[FACE] = 1
    found, plain, marked = (
        likeness(painted(artist, ASTRONAUT, strokes=900, effort="quick", **more))
        for artist, more in (("oil", {}), (even, {}), (even, {"focus": focus}))
    )
    assert min(found, marked) > plain + 0.12 and found > 0.62


def test_oil_leaves_no_bare_ground_even_around_a_focus(painted):
    artwork = painted(focus=from_image(making.left_half()), effort="quick")
    assert render_artwork(artwork, background=False)[0, 3].min() > 0.75


def test_oil_is_thickest_on_highlights_and_thinnest_in_the_darks(painted):
    strokes = painted(subject=making.photo("coffee")).layers[0].strokes
    tone, impasto = strokes[:, Stroke.COLOUR].mean(1), strokes[:, Stroke.IMPASTO]
    assert impasto[tone > 0.75].mean() > impasto[tone < 0.25].mean() + 0.8


def dabs(*places, colour):
    strokes = torch.zeros(1, len(places), Stroke.COLUMNS)
    strokes[0, :, Stroke.X], strokes[0, :, Stroke.COLOUR] = torch.tensor(places), torch.tensor(colour)
    strokes[..., [Stroke.Y, Stroke.LENGTH, Stroke.WIDTH, Stroke.OPACITY, Stroke.SOFTNESS]] = torch.tensor(
        [0.5, 0.1, 0.2, 1, 0.2]
    )
    return strokes


def test_washes_multiply_in_any_order_while_the_strokes_of_one_run_together():
    def middle(*passes):
        plain = MEDIA["watercolour"].but(streaks=0, rim=0, grain=0)
        return draw_passes(passes, plain, torch.ones(1, 3, 1, 1), View.whole((64, 64))).colour[0, :, 32, 32].tolist()

    yellow, blue = dabs(0.45, colour=(1, 0.9, 0.3)), dabs(0.55, colour=(0.3, 0.7, 1))
    assert middle(yellow, blue) == middle(blue, yellow) == pytest.approx([0.3, 0.63, 0.3], abs=0.04)
    assert middle(dabs(0.45, 0.55, colour=(1, 0.9, 0.3))) == pytest.approx([1, 0.9, 0.3], abs=0.04)


def test_watercolour_reserves_its_whites_and_bare_paper_has_a_grain(painted):
    subject = making.photo().clone()
    subject[..., 25:60, 45:85] = 1
    artwork = painted("watercolour", subject, effort="quick")
    white, paper = render_artwork(artwork, 512)[..., 135:205, 215:305], torch.tensor(artwork.background)
    assert (white.mean((0, 2, 3)) - paper).abs().max() < 0.04 and white.diff(dim=3).abs().mean() > 5e-4


def test_a_glaze_without_its_paper_is_the_same_on_white():
    artwork = making.Artwork((60, 80), (1, 1, 1), (making.stroke_layer(medium="watercolour"),))
    colour, alpha = render_artwork(artwork, background=False).split([3, 1], 1)
    assert making.difference(1 + (colour - 1) * alpha, render_artwork(artwork)) < 0.004 and alpha.mean() < 0.9


@pytest.mark.parametrize(("ink", "strokes"), [("sienna", 150), ("sienna", 900), ("white", 400)])
def test_ink_keeps_its_tones_in_any_colour_at_any_count(ink, strokes, painted):
    steps = resize(torch.tensor([0.12, 0.35, 0.65]).view(1, 1, 1, 3).repeat_interleave(40, 3), (80, 120))
    artwork = painted(
        load_artist("ink").with_medium(MEDIA["ink"].but(palette=ink)), steps, strokes=strokes, effort="quick"
    )
    covers = [float(each[..., 6:-6].mean()) for each in render_artwork(artwork, background=False)[:, 3].chunk(3, 2)]
    most, middle, least = covers[:: -1 if ink == "white" else 1]
    assert 0.92 > most > middle + 0.08 > least + 0.16


def test_inks_paper_is_the_same_for_every_subject(painted):
    first, second = (painted("ink", making.photo(name), strokes=20).background for name in ("coffee", "rocket"))
    assert first == second


def test_a_watercolour_reserves_a_light_that_is_too_small_to_paint_round(painted):
    subject = torch.full((1, 3, 384, 384), 0.15)
    subject[..., 191:194, 191:194] = 1
    picture = luma(render_artwork(painted("watercolour", subject, effort="quick")))[0, 0]
    assert picture[192, 192] > 0.75 > 0.5 > picture[192, 200]


def test_a_vignette_spares_a_head_at_the_edge(painted):
    subject = ASTRONAUT[..., 60:360, 160:460]
    picture = render_artwork(painted("oil", subject, vignette=1.0, strokes=600))
    brow = (..., slice(18, 30), slice(40, 70))
    assert (picture[brow].mean((2, 3)) - subject[brow].mean((2, 3))).abs().max() < 0.12


def test_ink_keeps_its_tone_inside_a_large_focus(painted):
    grey = torch.full((1, 3, 256, 256), 0.4)
    picture = render_artwork(painted("ink", grey, focus=from_image(making.left_half()), strokes=2000))
    assert abs(picture[..., 20:100].mean() - picture[..., 156:236].mean()) < 0.1


def test_a_pets_eyes_get_a_close_up_and_a_cup_is_not_taken_for_a_head():
    cat = making.photo("cat", 451)
    head, eyes = attend(cat, None, None, MEDIA["oil"]).close_ups
    focus = resize(eyes.focus, (300, 451))[0, 0]
    assert min(focus[113, 172], focus[134, 316]) > 0.5 and eyes.area < head.area / 4
    assert attend(cat, None, None, MEDIA["ink"]).close_ups
    assert attend(making.photo("coffee", 400), None, None, MEDIA["oil"]).skin is None


def test_a_watercolours_broad_washes_reach_the_edge_of_a_light_head():
    """If they stopped short, the close-up would fill the gap with a halo of small strokes."""
    subject = torch.full((1, 3, 64, 64), 0.3)
    subject[..., 32:] = 0.9
    subject[..., 30:33, 48:51] = 0  # an eye, which is left to the close-up
    scene, plain = Scene(subject, subject[..., :1, :1], (64, 64), 0.1), MEDIA["watercolour"]
    wanted, left = (
        each.target(plain, View.whole((64, 64))) for each in (scene, replace(scene, reserved=torch.ones(1, 1, 1, 1)))
    )
    assert torch.allclose(left[..., :40], wanted[..., :40]) and left[..., 31, 49].min() > 0.7


def test_a_dull_glint_in_a_dark_eye_is_brightened_and_nothing_outside_the_eyes_changes():
    subject, eyes = torch.full((1, 3, 200, 200), 0.08), torch.zeros(1, 1, 200, 200)
    subject[..., 48:51, [49, 50, 51, 149, 150, 151]], eyes[..., 20:80, 20:80] = 0.2, 1
    crisp = with_crisp_eyes(subject, close_up(eyes, eyes, 1))
    assert crisp[0, 0, 49, 50] > 0.6 and torch.equal(crisp[..., 100:], subject[..., 100:])
