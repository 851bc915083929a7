"""Exports, read back by programs that had no part in writing them: resvg and Inkscape, PhotoshopAPI and Pillow."""

import io
import shutil
import subprocess
from dataclasses import replace
from xml.etree import ElementTree

import making
import photoshopapi
import pytest
import resvg_py
import torch
from PIL import Image, ImageChops
from psd_tools import PSDImage
from psd_tools.constants import Resource

from comfyui_atelier.core import (
    FORMATS,
    AtelierError,
    ExportSettings,
    RenderSettings,
    TimelapseSettings,
    check_export,
    export_artwork,
    export_timelapse,
    load_picture,
    render_artwork,
)
from comfyui_atelier.core.artwork import Cutout, Patch, Stroke
from comfyui_atelier.core.export.timelapse import frames
from comfyui_atelier.core.imaging.pictures import from_image, opaque


def glazes(*arguments, **more):
    layer = making.stroke_layer(*arguments, **more)
    layer.strokes[:, Stroke.COLOUR] = 0.5 + layer.strokes[:, Stroke.COLOUR] / 2
    return replace(layer, medium=layer.medium.but(compositor="glaze"))


ARTWORKS = {
    "painting": making.artwork(making.stroke_layer()),
    "collage": making.artwork(making.patch_layer(shadow=0.6)),
    "inverted": making.artwork(making.patch_layer(invert=True, shadow=0.6)),
    "mixed": making.artwork(
        making.stroke_layer(),
        making.patch_layer(),
        making.stroke_layer(seed=1, mask=making.left_half()),
        backdrop=making.sample("cat"),
    ),
    "transparent": making.artwork(making.stroke_layer(), backdrop=Image.new("RGBA", (1, 1))),
    "summed": making.artwork(making.patch_layer(blend="opacity"), making.stroke_layer(6)),
}
EACH = pytest.mark.parametrize(
    ("name", "background"), [(name, True) for name in ARTWORKS] + [("mixed", False), ("inverted", False)]
)


def mismatch(image, name, background):
    return making.difference(
        opaque(from_image(image)), opaque(render_artwork(ARTWORKS[name], 400, background=background))
    )


@EACH
def test_svg_looks_like_the_render(name, background, tmp_path):
    export_artwork(ARTWORKS[name], tmp_path / "a.svg", RenderSettings(size=400, background=background))
    drawn = Image.open(io.BytesIO(bytes(resvg_py.svg_to_bytes(svg_path=str(tmp_path / "a.svg")))))
    assert drawn.size == (400, 300) and mismatch(drawn, name, background) < 0.005


@pytest.mark.skipif(not shutil.which("inkscape"), reason="Inkscape is not installed")
def test_inkscape_draws_the_shadows_the_tints_and_the_masks(tmp_path):
    names = "collage", "inverted", "mixed"
    for name in names:
        export_artwork(ARTWORKS[name], tmp_path / f"{name}.svg", RenderSettings(size=400))
    subprocess.run(["inkscape", "--export-type=png", *tmp_path.glob("*.svg")], check=True, capture_output=True)
    drawn = {name: Image.open(tmp_path / f"{name}.png") for name in names}
    assert max(mismatch(image, name, True) for name, image in drawn.items()) < 0.005
    flat = render_artwork(making.artwork(making.patch_layer()), 400)
    shade, wanted = flat - opaque(from_image(drawn["collage"])), flat - render_artwork(ARTWORKS["collage"], 400)
    assert 0.9 < shade[wanted > 0.05].mean() / wanted[wanted > 0.05].mean() < 1.1


def test_glazes_multiply_in_an_svg_and_a_psd(tmp_path):
    under = making.artwork(making.patch_layer())
    artwork = under.under(glazes(mask=making.left_half()))
    export_artwork(artwork, tmp_path / "a.svg")
    drawn = opaque(from_image(Image.open(io.BytesIO(bytes(resvg_py.svg_to_bytes(svg_path=str(tmp_path / "a.svg")))))))
    wanted, bare = render_artwork(artwork), render_artwork(under)
    assert making.difference(drawn, wanted) < 0.45 * making.difference(bare, wanted)
    export_artwork(artwork, tmp_path / "a.psd")
    passes = photoshopapi.LayeredFile.read(str(tmp_path / "a.psd")).layers[0].layers
    assert [each.blend_mode.name for each in passes] == ["multiply"] * 2


def test_a_transparent_artwork_stays_so_where_a_format_allows_and_is_otherwise_on_white(tmp_path):
    artwork, wanted = ARTWORKS["transparent"], render_artwork(ARTWORKS["transparent"])
    png, jpg, psd = (export_artwork(artwork, tmp_path / f"a.{kind}").files[0] for kind in ("png", "jpg", "psd"))
    for kept in (load_picture(png), from_image(stacked(psd)), from_image(Image.open(psd))):
        assert making.difference(kept[:, 3:], wanted[:, 3:]) < 0.003
    *_, last = frames(artwork, TimelapseSettings(frames=2, size=200))
    assert max(making.difference(each, opaque(wanted)) for each in (load_picture(jpg), from_image(last))) < 0.01


def test_svg_groups_are_named_and_share_their_filters(tmp_path):
    layer = making.patch_layer(shadow=0.5)
    layer.patches[:, Patch.RED : Patch.ORDER] = layer.patches[:2, Patch.RED : Patch.ORDER].repeat(6, 1)
    export_artwork(making.artwork(making.stroke_layer(), layer, layer), tmp_path / "a.svg")
    root = ElementTree.parse(tmp_path / "a.svg").getroot()
    labels = [each.get("{http://www.inkscape.org/namespaces/inkscape}label") for each in root.findall("{*}g")]
    assert labels == ["Background", "Painting 1", "Collage 2", "Collage 3"] and len(root.findall(".//{*}filter")) == 2


def test_svg_has_one_element_a_mark_and_names_stay_text(tmp_path):
    name, layer = '</title><script a="b">&\x00', making.patch_layer()
    layer = replace(layer, cutouts=tuple(Cutout(name, cutout.image) for cutout in layer.cutouts))
    export_artwork(making.artwork(making.stroke_layer(), layer), tmp_path / "a.svg")
    root = ElementTree.parse(tmp_path / "a.svg")
    assert [len(root.findall(f".//{{*}}{tag}")) for tag in ("path", "use", "script")] == [30, 12, 0]
    assert root.find(".//{*}title").text == name.replace("\x00", " ")


def stacked(path):
    """Each layer laid over the ones before."""
    document = photoshopapi.LayeredFile.read(str(path))
    canvas = Image.new("RGBA", (document.width, document.height))
    for top in reversed(document.layers):
        for layer in reversed(getattr(top, "layers", [top])):
            channels = layer.get_image_data()
            image = Image.merge("RGBA", [Image.fromarray(channels[index]) for index in (0, 1, 2, -1)])
            left, top = round(layer.center_x - layer.width / 2), round(layer.center_y - layer.height / 2)
            if layer.blend_mode.name == "multiply":
                alpha, under = image.getchannel("A"), canvas.crop((left, top, left + image.width, top + image.height))
                image = ImageChops.multiply(image, under)
                image.putalpha(alpha)
            canvas.alpha_composite(image, (left, top))
    return canvas


@EACH
def test_a_psds_layers_and_its_merged_picture_look_like_the_render(name, background, tmp_path):
    export_artwork(ARTWORKS[name], tmp_path / "a.psd", RenderSettings(size=400, background=background))
    assert mismatch(stacked(tmp_path / "a.psd"), name, background) < 0.003
    *colour, alpha = Image.open(tmp_path / "a.psd").convert("RGBA").split()  # over white, wherever there is any alpha
    over_white = Image.merge("RGBA", [*colour, alpha.point(lambda level: 255 * (level > 0))])
    assert mismatch(over_white, name, background) < 0.003


PAINTS = {
    "oil": {"relief": 0.5, "support": "canvas", "grain": 0.5, "texture": "marks", "resolution": 400},
    "glaze": {"compositor": "glaze", "support": "paper", "grain": 0.5, "rim": 0.5, "resolution": 400},
    "ink": {"grain": 0.3},
}


@pytest.mark.parametrize("paint", PAINTS)
def test_a_psds_layers_add_up_to_every_pixel_of_a_painting_with_its_light_and_grain(paint, tmp_path):
    layers = making.stroke_layer(), making.stroke_layer(9, seed=1, mask=making.left_half())
    artwork = making.artwork(*(replace(layer, medium=layer.medium.but(**PAINTS[paint])) for layer in layers))
    export_artwork(artwork, tmp_path / "a.psd")
    assert (opaque(from_image(stacked(tmp_path / "a.psd"))) - render_artwork(artwork)).abs().max() < 3 / 255


def test_a_psd_has_a_named_group_for_each_layer_with_shadows_apart_and_its_labels(tmp_path):
    layer = making.patch_layer(3, shadow=0.5)
    layer = replace(layer, cutouts=(*layer.cutouts[:2], Cutout("夏 é", layer.cutouts[2].image)))
    artwork = making.artwork(making.stroke_layer(mask=making.left_half()), layer)
    export_artwork(artwork, tmp_path / "a.psd", ExportSettings(dpi=240))
    collage, painting, background = photoshopapi.LayeredFile.read(str(tmp_path / "a.psd")).layers
    assert [background.name, painting.name, collage.name] == ["Background", "Painting 1", "Collage 2"]
    assert [each.name for each in painting.layers] == ["Pass 2", "Pass 1"] and painting.layers[0].width < 110
    names = [each.name for each in collage.layers]
    assert sorted(names[::2]) == ["cat", "coffee", "夏 é"] and names[1::2] == [f"{name} shadow" for name in names[::2]]
    resources = PSDImage.open(tmp_path / "a.psd").image_resources
    assert resources.get_data(Resource.RESOLUTION_INFO).horizontal == 240 * 2**16 and Resource.ICC_PROFILE in resources


def test_a_huge_psd_is_zipped_and_not_taken_for_a_decompression_bomb(tmp_path, monkeypatch):
    monkeypatch.setattr("comfyui_atelier.core.export.psd_document._MOST_BYTES", 10**6)
    monkeypatch.setattr("comfyui_atelier.core.export.overlays._PIECE", 64)
    with monkeypatch.context() as small:
        small.setattr(Image, "MAX_IMAGE_PIXELS", 20_000)
        export_artwork(ARTWORKS["painting"], tmp_path / "a.psd", RenderSettings(size=400))
    assert mismatch(stacked(tmp_path / "a.psd"), "painting", True) < 0.003


def test_a_psds_limit_counts_only_the_area_that_a_repainting_covers():
    eyes, whole = Image.new("L", (100, 100)), replace(making.stroke_layer(36), passes=(6,) * 6)
    eyes.paste(255, (35, 30, 65, 40))
    retouched = replace(whole, mask=eyes)
    check_export(making.artwork(whole, retouched, retouched, size=(9449, 9449)), "a.psd")
    with pytest.raises(AtelierError, match=r"megapixels.* px or less"):
        check_export(making.artwork(whole, whole, whole, whole, size=(9449, 9449)), "a.psd")


def test_a_timelapse_runs_from_the_blank_canvas_to_the_artwork(tmp_path):
    layer = making.patch_layer()
    layer = replace(
        layer, history=((layer.patches + torch.eye(12)[0] * 0.08, layer.sources), (layer.patches, layer.sources))
    )
    artwork, settings = making.artwork(making.stroke_layer(), layer), TimelapseSettings(frames=9, size=102)
    film, final = [from_image(frame) for frame in frames(artwork, settings)], render_artwork(artwork, 102)
    assert {frame.shape for frame in film} == {(1, 3, 76, 102)} and film[0].std((2, 3)).max() < 1e-6
    distances = [making.difference(frame, final) for frame in film]
    assert distances[4:] == sorted(set(distances[4:]), reverse=True) and distances[-1] < 0.002

    export_timelapse(artwork, tmp_path / "a.webp", settings)
    with Image.open(tmp_path / "a.webp") as saved:
        saved.seek(saved.n_frames - 1)
        assert saved.n_frames >= 8 and making.difference(from_image(saved.convert("RGB")), final) < 0.04


def test_pictures_with_and_without_the_background(tmp_path):
    export_artwork(ARTWORKS["painting"], tmp_path / "a.png", RenderSettings(background=False))
    assert load_picture(tmp_path / "a.png")[:, 3].min() == 0
    with pytest.raises(AtelierError, match="transparent"):
        export_artwork(ARTWORKS["painting"], tmp_path / "a.jpg", RenderSettings(background=False))


@pytest.mark.parametrize("kind", FORMATS, ids=lambda kind: kind.name)
def test_every_format_writes_its_files_and_replaces_only_a_picture_that_was_named(kind, tmp_path):
    artwork, path = making.artwork(making.stroke_layer(6, "ink"), size=(30, 40)), tmp_path / f"a{kind.suffix}"
    path.write_text("older")
    settings = ExportSettings(frames=2, pen=3)
    apart = export_artwork(artwork, path, settings, format=kind.name, replace=False)
    assert path.read_text() == "older" and set(tmp_path.iterdir()) == {path, *apart.files}
    again = export_artwork(artwork, path, settings, format=kind.name)
    assert again.files[0].read_bytes() == apart.files[0].read_bytes()
    assert (path.read_bytes() == b"older") == (kind.name == "atelier")


@pytest.mark.parametrize("suffix", [".png", ".svg", ".psd"])
def test_a_cancelled_export_leaves_no_file(suffix, tmp_path):
    with pytest.raises(making.Cancelled):
        export_artwork(
            ARTWORKS["mixed"], tmp_path / f"a{suffix}", RenderSettings(size=1100), studio=making.CancelsAfter(2)
        )
    assert list(tmp_path.iterdir()) == []
