"""Exports, read back by readers that had no part in writing them: resvg for SVG, PhotoshopAPI for PSD."""

import io
from dataclasses import replace
from xml.etree import ElementTree

import making
import photoshopapi
import pytest
import resvg_py
import torch
from PIL import Image

from comfyui_atelier.core import (
    AtelierError,
    RenderSettings,
    TimelapseSettings,
    export_artwork,
    export_timelapse,
    load_picture,
    render_artwork,
)
from comfyui_atelier.core.artwork import Cutout
from comfyui_atelier.core.export.timelapse import frames
from comfyui_atelier.core.imaging.pictures import from_image, opaque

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
    for layer in reversed(document.layers):
        channels = layer.get_image_data()
        image = Image.merge("RGBA", [Image.fromarray(channels[index]) for index in (0, 1, 2, -1)])
        canvas.alpha_composite(
            image, (round(layer.center_x - layer.width / 2), round(layer.center_y - layer.height / 2))
        )
    return canvas


@EACH
def test_a_psds_layers_and_its_merged_picture_look_like_the_render(name, background, tmp_path):
    export_artwork(ARTWORKS[name], tmp_path / "a.psd", RenderSettings(size=400, background=background))
    assert mismatch(stacked(tmp_path / "a.psd"), name, background) < 0.003
    *colour, alpha = Image.open(tmp_path / "a.psd").split()  # stored over white, wherever there is any alpha
    over_white = Image.merge("RGBA", [*colour, alpha.point(lambda level: 255 * (level > 0))])
    assert mismatch(over_white, name, background) < 0.003


def test_a_psd_has_a_layer_for_each_patch_and_pass(tmp_path):
    layer = making.patch_layer(3)
    layer = replace(layer, cutouts=(*layer.cutouts[:2], Cutout("夏 é", layer.cutouts[2].image)))
    export_artwork(making.artwork(making.stroke_layer(), layer), tmp_path / "a.psd")
    names = [each.name for each in reversed(photoshopapi.LayeredFile.read(str(tmp_path / "a.psd")).layers)]
    assert names[:3] == ["Background", "Pass 1", "Pass 2"] and sorted(names[3:]) == ["cat", "coffee", "夏 é"]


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


@pytest.mark.parametrize("suffix", [".png", ".svg", ".psd"])
def test_a_cancelled_export_leaves_no_file(suffix, tmp_path):
    with pytest.raises(making.Cancelled):
        export_artwork(
            ARTWORKS["mixed"], tmp_path / f"a{suffix}", RenderSettings(size=1100), studio=making.CancelsAfter(2)
        )
    assert list(tmp_path.iterdir()) == []
