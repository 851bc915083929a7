"""Plots, read back by vpype, which plotters are driven with."""

from dataclasses import replace
from xml.etree import ElementTree

import making
import numpy as np
import pytest
import torch
import vpype
from hypothesis import given
from hypothesis import strategies as st

from comfyui_atelier import core
from comfyui_atelier.core.artwork import StrokeLayer
from comfyui_atelier.core.export.route import short_route
from comfyui_atelier.core.imaging.pictures import resize

MM = vpype.convert_length("1mm")


def plotted(artwork, folder, **settings):
    exported = core.export_artwork(artwork, folder / "a.svg", core.ExportSettings(**settings), format="plotter")
    return exported, vpype.read_multilayer_svg(str(exported.files[0]), 0.1 * MM)


def bars(*rows, mask=None):
    """Straight strokes through the middle of a square, each as its angle, half-width and colour."""
    strokes = [[0.5, 0.5, angle, 0.3, width, 0, 0, 0, 0, *colour, 1, 0, 0, 0.5, 0, 0] for angle, width, colour in rows]
    layer = StrokeLayer(torch.tensor(strokes), (len(rows),), core.Medium(palette="black red white"), mask)
    return core.Artwork((100, 100), (1, 1, 1), (layer,))


def points(lines):
    """Every half millimetre along some lines, as x + iy in mm."""
    return np.concatenate([vpype.interpolate(line, 0.5 * MM) for line in lines]) / MM


def test_an_ink_drawing_is_plain_lines_inside_the_margins_on_a_short_route_with_its_tones(tmp_path):
    artwork = core.paint(
        making.photo("coffee"), core.load_artist("ink"), core.PaintSettings(strokes=1500, effort="instant")
    )
    exported, document = plotted(artwork, tmp_path, print_size="A5", margin=10, pen=0.5)
    assert np.array(document.page_size) / MM == pytest.approx((210, 148)) and list(document.layers) == [1]
    left, top, right, bottom = np.array(document.bounds()) / MM
    assert min(left, top, 210 - right, 148 - bottom) >= 10.24
    assert document.pen_up_length() / document.length() < 0.5
    assert exported.figures["pen_down_m"] * 1000 == pytest.approx(document.length() / MM, rel=0.01)
    assert exported.figures["pen_up_m"] * 1000 == pytest.approx(document.pen_up_length() / MM, rel=0.01)
    root = ElementTree.parse(exported.files[0]).getroot()
    assert {each.tag.split("}")[1] for each in root.iter()} == {"svg", "g", "path"} and root[0].get("fill") == "none"

    preview = core.load_picture(exported.files[1])
    rows, columns = (round(each * preview.shape[3] / 210) for each in (top, left))
    drawn, wanted = preview[..., rows:-rows, columns:-columns], core.render_artwork(artwork, 1000)
    paper = torch.tensor(artwork.background).view(3, 1, 1)
    assert 0.9 < (paper - drawn).mean() / (paper - wanted).mean() < 1.1
    assert (resize(drawn, (8, 12)) - resize(wanted, (8, 12))).abs().max() < 0.08


@pytest.mark.parametrize("pen", [0.3, 1, 3])
@pytest.mark.parametrize("width", [0.005, 0.01, 0.05])
def test_a_stroke_gets_its_own_area_of_ink_from_any_pen(width, pen, tmp_path):
    _, document = plotted(bars((1, width, (0, 0, 0))), tmp_path, print_size=f"{100 + pen}mm", margin=0, pen=pen)
    area = 60 * 200 * width + np.pi * (100 * width) ** 2
    assert document.layers[1].as_mls().buffer(pen / 2 * MM).area / MM**2 == pytest.approx(area, rel=0.1)


def test_each_pen_has_a_layer_and_what_is_covered_or_masked_is_not_drawn(tmp_path):
    crossed = (0, 0.03, (0, 0, 0)), (np.pi / 2, 0.05, (1, 0, 0)), (0, 0.01, (1, 1, 1))
    page = {"print_size": "100.5mm", "margin": 0, "pen": 0.5}
    _, document = plotted(bars(*crossed), tmp_path, **page)
    assert [each.property("vp_color").as_hex() for each in document.layers.values()] == ["#ff0000", "#000000"]
    red, black = (points(each) - (50.25 + 50.25j) for each in document.layers.values())
    assert 4.8 < abs(black.real).min() < 5.4 and 0.8 < abs(red.imag).min() < 1.4
    _, document = plotted(bars(*crossed[:1], mask=making.left_half()), tmp_path, **page)
    assert 49.8 < document.bounds()[2] / MM < 50.3


@pytest.mark.parametrize(
    ("artwork", "settings", "cause"),
    [
        (making.artwork(making.stroke_layer(medium="oil")), {}, "new colour for every stroke"),
        (making.artwork(replace(making.stroke_layer(), medium=core.Medium(compositor="glaze"))), {}, "washes"),
        (making.artwork(making.patch_layer()), {}, "collage"),
        (making.artwork(), {}, "no strokes"),
        (making.artwork(making.stroke_layer(medium="ink")), {"margin": 120}, "no room"),
        (making.artwork(making.stroke_layer(3000, "ink")), {"print_size": "3m", "pen": 0.05}, "Too many lines"),
    ],
)
def test_what_cannot_be_plotted_says_why(artwork, settings, cause):
    with pytest.raises(core.AtelierError, match=cause):
        core.check_export(artwork, "a.svg", core.ExportSettings(**settings), format="plotter")


@given(st.lists(st.tuples(*[st.integers(0, 5)] * 4), max_size=30))
def test_a_route_draws_every_line_once(ends):
    lines = [np.reshape(each, (2, 2)).astype(float) for each in ends]
    assert sorted(sorted(line.tolist()) for line in short_route(lines)) == sorted(
        sorted(line.tolist()) for line in lines
    )
