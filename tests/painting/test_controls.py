"""Masks, directions, scans and revisions: what the artist asks for is what is painted."""

import math

import making
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from comfyui_atelier import core
from comfyui_atelier.core import MEDIA, AtelierError, render_artwork
from comfyui_atelier.core.artwork import Stroke
from comfyui_atelier.core.imaging.pictures import from_image
from comfyui_atelier.core.painting.artist import choose_artist
from comfyui_atelier.core.painting.directions import wanted_directions

LEFT = from_image(making.left_half((50, 50)))


def box(left, top, right, bottom, size=(85, 128)):
    mask = torch.zeros(1, 1, *size)
    mask[..., top:bottom, left:right] = 1
    return mask


def test_a_masks_edge_is_brushed_by_whole_strokes_unless_it_is_a_stencil(painted):
    brushed, cut = (painted(mask=LEFT, edge=edge, effort="quick", strokes=150) for edge in ("brushed", "stencil"))
    ends = [(render_artwork(each, background=False)[0, 3] > 0.5).cumsum(1).argmax(1).float() for each in (brushed, cut)]
    assert brushed.layers[0].mask is None and ends[0].std() > 0.6 > ends[1].std()
    assert 57 < ends[0].mean() < 68 and ends[0].max() < 74


@pytest.mark.parametrize(
    ("name", "edge", "spared"), [("oil", "stencil", 67), ("oil", "brushed", 80), ("watercolour", "brushed", 90)]
)
def test_an_artwork_is_untouched_away_from_the_mask(name, edge, spared, painted):
    earlier = making.artwork(making.stroke_layer(medium="oil"), making.patch_layer(), size=(85, 128))
    picture, before = render_artwork(painted(name, mask=LEFT, over=earlier, edge=edge)), render_artwork(earlier)
    assert (picture - before)[..., spared:].abs().max() < 1e-5 and making.difference(picture, before) > 0.01


def test_a_transparent_subject_stays_transparent_and_hidden_colour_changes_nothing(painted, tmp_path):
    def cut_out(hidden):
        subject = torch.cat([making.photo(), box(0, 0, 64, 85)], 1)
        subject[:, :3, :, 64:] = hidden
        return painted("ink", subject)

    picture = render_artwork(core.load_artwork(core.save_artwork(cut_out(0), tmp_path / "a.atelier")))
    assert torch.equal(picture, render_artwork(cut_out(0.7)))
    assert picture[:, 3, :, :62].min() > 0.99 and picture[:, 3, :, 66:].max() == 0


def test_what_a_mask_hides_reaches_no_stroke(painted):
    first, second = (
        painted(subject=making.photo() * box(0, 0, 64, 85) + hidden * box(64, 0, 128, 85), mask=box(0, 0, 64, 85))
        for hidden in (0, 1)
    )
    assert torch.equal(first.layers[0].strokes, second.layers[0].strokes)


@pytest.mark.parametrize(
    ("inputs", "cause"),
    [
        ({"mask": 0 * LEFT}, "nothing to paint"),
        ({"focus": 0 * LEFT}, "focus marks nothing"),
        ({"focus": box(100, 0, 128, 85), "mask": LEFT}, "focus marks nothing"),
        ({"focus": box(0, 0, 10, 85), "over": making.artwork(size=(90, 30))}, "focus marks nothing"),
        ({"direction": torch.ones(1, 3, 20, 20)}, "blank"),
        ({"direction": math.nan}, "degrees"),
        ({"paper": torch.full((1, 3, 40, 40), 0.9)}, "flat colour"),
        ({"paper": torch.zeros(()).expand(1, 3, 9000, 9000)}, "Too many pixels"),
        ({"repaint": True, "mask": LEFT}, "Repainting needs"),
    ],
)
def test_what_cannot_be_meant_is_refused(inputs, cause, painted):
    with pytest.raises(AtelierError, match=cause):
        painted(**inputs)


def test_a_tiny_mask_is_painted_and_the_count_follows_a_masks_size(painted):
    small, large = (painted(mask=mask, strokes=0) for mask in (box(60, 40, 63, 43), LEFT))
    assert len(small.layers[0]) < 60 and len(large.layers[0]) == pytest.approx(MEDIA["oil"].strokes / 2, abs=10)
    assert render_artwork(small, background=False)[0, 3, 41, 61] > 0.7


@pytest.mark.parametrize("name", ["oil", "ink"])
def test_a_vignette_leaves_bare_ground_in_the_corners(name, painted):
    cover = render_artwork(painted(name, vignette=0.8), background=False)[0, 3]
    assert max(cover[:8, :8].max(), cover[-8:, -8:].max()) < 0.05 < cover[30:55, 45:85].mean()


def test_looseness_sets_the_number_and_the_width_of_strokes(painted):
    tight, loose = (painted(strokes=0, looseness=each).layers[0].strokes for each in (0.4, 1))
    assert len(tight) > 2.5 * len(loose) and loose[:, Stroke.WIDTH].median() > 1.5 * tight[:, Stroke.WIDTH].median()


def off_by(strokes, degrees):
    return (strokes[:, Stroke.ANGLE] + math.radians(degrees)).sin().abs().mean()


@pytest.mark.parametrize("name", ["oil", "ink", "flat"])
def test_a_direction_holds_through_refinement(name, painted):
    strict, weak = (
        painted(name, direction=60, direction_strength=each, effort="quick", strokes=120) for each in (1, 0.1)
    )
    assert off_by(strict.layers[0].strokes, 60) < 0.02 and off_by(weak.layers[0].strokes, 60) > 0.2


def test_strokes_follow_the_nearest_line_of_a_scribble(painted):
    scribble = Image.new("RGBA", (128, 85))
    ImageDraw.Draw(scribble).line([(25, 5), (25, 80)], "white", 2)
    ImageDraw.Draw(scribble).line([(80, 42), (125, 42)], "white", 2)
    strokes = painted(direction=from_image(scribble)).layers[0].strokes
    assert (
        off_by(strokes[strokes[:, Stroke.X] < 0.35], 90) < 0.3 and off_by(strokes[strokes[:, Stroke.X] > 0.7], 0) < 0.3
    )


@given(st.integers(0, 179))
def test_stripes_give_the_direction_that_their_angle_does(degrees):
    found = wanted_directions(making.grating(90 - degrees, 48))[..., 16:32, 16:32]
    assert (found * wanted_directions(degrees)).sum(1).min() > 0.98


def two_bars(ink, sheet):
    """One mark, at a slant, with a gap down its middle; and a speck of dirt."""
    image = Image.new("RGBA", (300, 300), sheet)
    for top in (128, 158):
        ImageDraw.Draw(image).rectangle((40, top, 260, top + 14), ink)
    ImageDraw.Draw(image).rectangle((40, 128, 60, 172), ink)
    ImageDraw.Draw(image).point((150, 60), ink)
    return from_image(image.rotate(30, Image.Resampling.BICUBIC, fillcolor=sheet))


@pytest.mark.parametrize(
    ("ink", "sheet"), [("navy", "#e8e0d0"), ("white", (0, 0, 0, 0))], ids=["dark on light", "alpha"]
)
def test_a_scanned_brush_leaves_its_own_mark_and_is_stored(ink, sheet, tmp_path):
    medium = core.with_brushes(MEDIA["flat"], [two_bars(ink, sheet)])
    stroke = torch.zeros(1, Stroke.COLUMNS)
    stroke[0, [Stroke.X, Stroke.Y, Stroke.LENGTH, Stroke.WIDTH, Stroke.OPACITY]] = torch.tensor([0.5, 0.5, 0.4, 0.1, 1])
    artwork = core.Artwork((200, 200), (1, 1, 1), (making.StrokeLayer(stroke, (1,), medium),))
    picture = render_artwork(core.load_artwork(core.save_artwork(artwork, tmp_path / "a.atelier")))[0, 0]
    assert (
        len(medium.brushes) == 1 and picture[[87, 113], 100].max() < 0.1 and picture[100, 100] > 0.9 > picture[100, 24]
    )


def test_a_blank_scan_is_named():
    with pytest.raises(AtelierError, match="Brush scan 2 is blank"):
        core.with_brushes(MEDIA["oil"], [two_bars("black", "white"), 0.9 + 0.02 * making.grating(0)])


def test_a_scanned_paper_shows_and_is_stored(painted, tmp_path):
    paper = making.grating(0, 128, 8) * torch.tensor([0.2, 0.15, 0.1]).view(1, 3, 1, 1) + 0.6
    artwork = core.load_artwork(
        core.save_artwork(painted("watercolour", paper=paper, mask=LEFT), tmp_path / "a.atelier")
    )
    bare = render_artwork(artwork)[..., 100:]
    assert making.difference(bare, paper[..., :85, 100:]) < 0.02 < bare.std(3).mean()
    assert artwork.layers[0].medium.paper is not None


def test_revising_changes_the_surface_and_moves_no_stroke(painted):
    artwork = painted(vignette=0.8)
    relit, flat, blue = (
        core.revise(artwork, core.ReviseSettings(**change))
        for change in ({"light": 315}, {"relief": 0, "grain": 0}, {"ground": "navy"})
    )
    before, opposite, unlit = (render_artwork(each, 400) for each in (artwork, relit, flat))
    assert torch.cosine_similarity((before - unlit).flatten(), (opposite - unlit).flatten(), 0) < -0.3
    assert relit.layers[0].strokes is artwork.layers[0].strokes and relit.layers[0].medium.relief == MEDIA["oil"].relief
    assert render_artwork(blue)[0, :, 0, 0].tolist() == pytest.approx([0, 0, 0.5], abs=0.03)
    with pytest.raises(AtelierError, match="no paint"):
        core.revise(making.artwork(making.patch_layer()), core.ReviseSettings(light=10))


@pytest.mark.parametrize("name", ["oil", "ink"])
def test_repainting_a_region_leaves_every_other_stroke(name, painted):
    first = painted(name)
    both = painted(name, over=first, mask=LEFT, repaint=True, strokes=60)
    old, kept = first.layers[0].strokes, both.layers[0].strokes
    assert len(kept) < 0.85 * len(old) and torch.equal(*(each[each[:, Stroke.X] > 0.5] for each in (old, kept)))
    assert (render_artwork(both) - render_artwork(first))[..., 90:].abs().max() < 1e-5


def test_the_artist_follows_the_medium_unless_one_is_named():
    sienna = MEDIA["ink"].but(palette="sienna")
    assert choose_artist(None, sienna).networks is core.load_artist("ink").networks
    assert choose_artist("oil", sienna).networks is core.load_artist("oil").networks
    assert choose_artist(None, sienna).medium == sienna
