import making
import numpy as np
import pytest
import torch
from PIL import Image

from comfyui_atelier.core import Artwork, AtelierError, Studio, render_artwork
from comfyui_atelier.core.artwork import Cutout, PatchLayer
from comfyui_atelier.core.imaging.pictures import from_image, resize
from comfyui_atelier.core.painting.media import TRADITIONAL
from comfyui_atelier.core.render import artworks
from comfyui_atelier.core.render.artworks import ArtworkRenderer, render_image
from comfyui_atelier.core.render.view import View


def mixed(medium="oil"):
    layers = making.patch_layer(shadow=0.5), making.stroke_layer(medium=medium, mask=making.left_half())
    return making.artwork(*layers, backdrop=making.sample("rocket"))


def one_patch(image, size=0.4, angle=0.3):
    row = torch.tensor([[0.5, 0.5, angle, size, 0, 0, 1, 1, 1, 0, 1, 0]])
    return Artwork(
        (128, 128), (1, 1, 1), (PatchLayer(row, torch.tensor([0]), torch.tensor([False]), (Cutout("", image),)),)
    )


@pytest.mark.parametrize("medium", TRADITIONAL)
def test_pieces_leave_no_seams_on_any_device(medium, device, cpu):
    whole = ArtworkRenderer(mixed(medium), (825, 1100), True, cpu).draw(View.whole((825, 1100)))
    assert (render_artwork(mixed(medium), 1100, studio=Studio(device)) - whole).abs().max() < 6e-3


@pytest.mark.parametrize("medium", TRADITIONAL)
def test_a_large_render_scaled_down_is_the_small_one(medium):
    assert making.difference(render_artwork(mixed(medium), 400), render_artwork(mixed(medium), 1600)) < 0.015


def test_without_its_background_an_artwork_composites_to_the_same_picture():
    artwork = making.artwork(making.stroke_layer(), making.patch_layer(shadow=0.5))
    colour, alpha = render_artwork(artwork, background=False).split([3, 1], 1)
    again = colour * alpha + torch.tensor(artwork.background).view(1, 3, 1, 1) * (1 - alpha)
    assert alpha.min() == 0 and making.difference(again, render_artwork(artwork)) < 1e-4


def test_hidden_colour_leaves_no_fringe():
    pixels = np.zeros((300, 300, 4), np.uint8)
    pixels[100:200, 100:200] = 255
    assert render_artwork(one_patch(Image.fromarray(pixels))).min() > 0.99


def test_a_fine_pattern_does_not_alias():
    checks = Image.fromarray((np.indices((1001, 1001)).sum(0) % 2).astype(bool)).convert("RGBA")
    assert render_artwork(one_patch(checks))[..., 50:78, 50:78].std() < 0.01


def test_a_large_render_keeps_the_originals_detail():
    image = making.sample("gravel").convert("RGBA")
    picture = render_artwork(one_patch(image, size=0.5, angle=0), 512)
    assert (picture - from_image(image)[:, :3]).abs().max() < 0.01
    assert (picture - resize(render_artwork(one_patch(image, 0.5, 0), 128), (512, 512))).abs().max() > 0.1


def test_out_of_memory_falls_back_to_smaller_pieces(monkeypatch, cpu):
    wanted, draw = render_artwork(mixed(), 600, studio=cpu), ArtworkRenderer.draw

    def cramped(renderer, view):
        if max(view.size) > 200:
            raise torch.OutOfMemoryError
        return draw(renderer, view)

    monkeypatch.setattr(artworks.ArtworkRenderer, "draw", cramped)
    assert (from_image(render_image(mixed(), 600, studio=cpu)) - wanted).abs().max() < 8e-3


def test_a_size_past_the_limit_is_refused():
    with pytest.raises(AtelierError, match="16,384"):
        render_artwork(mixed(), 16_385)
