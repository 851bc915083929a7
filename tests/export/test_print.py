"""Pages for a printer, and separations for a press."""

import io
from dataclasses import replace
from xml.etree import ElementTree

import making
import pytest
import resvg_py
import torch
from PIL import Image

from comfyui_atelier.core import AtelierError, ExportSettings, export_artwork, load_picture, render_artwork
from comfyui_atelier.core.artwork import Stroke
from comfyui_atelier.core.export.paper import paper_size
from comfyui_atelier.core.imaging.pictures import from_image, opaque

WIDE = making.artwork(making.stroke_layer(), size=(150, 200))
SIZES = {
    "60x80cm": (800, 600),
    " 60 × 80 CM\r\n": (800, 600),
    "60cm by 800mm": (800, 600),
    "29,7x21 cm": (210, 297),
    '8"x10"': (254, 203.2),
    "8.5 x 11 inches": (279.4, 215.9),
    "40cm": (200, 400),
    "A3": (297, 420),
    "DIN a4 portrait": (297, 210),
    "US Letter": (215.9, 279.4),
}


@pytest.mark.parametrize("typed", SIZES)
def test_a_print_size_as_people_type_it(typed):
    assert paper_size(typed, 2) == pytest.approx(SIZES[typed])


def test_a_papers_name_turns_to_suit_the_picture():
    assert [paper_size(name, 0.7) for name in ("A0", "A5", "B2")] == [(1189, 841), (210, 148), (707, 500)]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"print_size": "60x80"}, "unit"),
        ({"print_size": "1,000x700mm"}, "not a print size"),
        ({"print_size": "0x10cm"}, "from 5 mm"),
        ({"print_size": "150x200cm"}, "use 208 dpi"),
        ({"print_size": "A4", "size": 100}, "not both"),
    ],
)
def test_a_print_that_cannot_be_made_says_why(settings, cause, tmp_path):
    with pytest.raises(AtelierError, match=cause):
        export_artwork(WIDE, tmp_path / "a.png", ExportSettings(**settings))


def printed(folder, suffix=".png", **settings):
    """At 254 dpi, a millimetre is ten pixels."""
    return export_artwork(WIDE, folder / f"a{suffix}", ExportSettings(dpi=254, **settings))


def test_fit_shows_the_whole_picture_and_crop_fills_the_paper(tmp_path):
    fitted = load_picture(printed(tmp_path, print_size="20x20mm").files[0])
    assert fitted.shape[2:] == (200, 200) and fitted[..., :25, :].min() == fitted[..., 175:, :].min() == 1
    assert making.difference(fitted[..., 25:175, :], render_artwork(WIDE)) < 0.002
    cropped = printed(tmp_path, print_size="15x15mm", fit="crop")
    assert making.difference(load_picture(cropped.files[0]), render_artwork(WIDE)[..., 25:175]) < 0.002
    assert "25%" in cropped.note and round(Image.open(cropped.files[0]).info["dpi"][0]) == 254


def test_bleed_carries_the_picture_on_beyond_the_trim(tmp_path):
    page = load_picture(printed(tmp_path, print_size="20x15mm", bleed=1).files[0])
    assert page.shape[2:] == (170, 220) and making.difference(page[..., 10:-10, 10:-10], render_artwork(WIDE)) < 0.002
    assert making.difference(page[..., 9:10], page[..., 10:11]) < 0.03 and page[..., :10].mean() < 0.8


@pytest.mark.parametrize("fit", ["fit", "crop"])
def test_a_psd_and_an_svg_have_the_same_page_as_a_picture(fit, tmp_path):
    png, psd, svg = (
        printed(tmp_path, suffix, print_size="20x20mm", bleed=1, fit=fit).files[0]
        for suffix in (".png", ".psd", ".svg")
    )
    drawn = Image.open(io.BytesIO(bytes(resvg_py.svg_to_bytes(svg_path=str(svg), dpi=254))))
    assert ElementTree.parse(svg).getroot().get("width") == "22.0mm"
    assert making.difference(opaque(from_image(drawn)), load_picture(png)) < 0.01
    assert Image.open(psd).tobytes() == Image.open(png).tobytes()


def test_separations_print_the_picture_when_each_is_given_its_ink(tmp_path):
    layer = making.stroke_layer()
    medium = layer.medium.but(palette="navy yellow red")
    layer.strokes[:, Stroke.COLOUR] = torch.tensor(medium.colours).repeat(10, 1)
    artwork = making.artwork(replace(layer, medium=medium))
    proof, *plates = export_artwork(artwork, tmp_path / "a.tif", format="separations").files
    assert [plate.name for plate in plates] == ["a.ink-1-ffff00.tif", "a.ink-2-ff0000.tif", "a.ink-3-000080.tif"]
    assert Image.open(plates[0]).mode == "L" and Image.open(plates[0]).info["dpi"] == (300, 300)
    paper, inks = torch.tensor(artwork.background), torch.tensor([(1, 1, 0), (1, 0, 0), (0, 0, 128 / 255)])
    covers = 1 - torch.stack([load_picture(plate)[0, 0] for plate in plates], -1)
    assert ((paper + covers @ (inks - paper)).permute(2, 0, 1) - load_picture(proof)).abs().max() < 0.02
