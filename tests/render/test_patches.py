import making
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import ImageFilter, ImageOps
from plain_collage import whole_canvas

from comfyui_atelier.core.artwork import Blend, Cutout, Patch
from comfyui_atelier.core.render import fused
from comfyui_atelier.core.render.atlas import LEVELS, Atlas
from comfyui_atelier.core.render.blends import Paste, paste
from comfyui_atelier.core.render.patches import draw_patches, stamps
from comfyui_atelier.core.render.view import View

BLENDS = Blend.__args__


def atlas_of(cutouts, device="cpu"):
    return Atlas(cutouts, [(source, level) for source in range(len(cutouts)) for level in range(LEVELS + 1)], device)


def drawn(patches, how, device="cpu", size=(53, 70)):
    patches = patches.detach().to(device).requires_grad_()
    sources = (torch.arange(patches.shape[1], device=device) % 3).expand(len(patches), -1)
    probe = torch.rand(len(patches), 3, *size, generator=torch.Generator().manual_seed(1)).to(device) - 0.5
    opacity = 0.6 + 0.4 * patches[..., Patch.ORDER]
    under = torch.full((), 0.3, device=device)
    picture, _ = paste(patches, sources, atlas_of(making.cutouts(), device), how, under, View.whole(size), opacity)
    return picture.detach().cpu(), torch.autograd.grad((picture * probe).sum(), patches)[0].cpu()


def assert_same(found, wanted):
    torch.testing.assert_close(found[0], wanted[0], atol=3e-4, rtol=0)
    for ours, theirs in zip(found[1].flatten(0, 1).T, wanted[1].flatten(0, 1).T, strict=True):
        assert (ours - theirs).norm() <= 5e-3 * theirs.norm() + 1e-4


@pytest.mark.parametrize("blend", BLENDS)
def test_fused_kernels_and_every_device_match_the_definition(blend, device, two_threads):
    patches, how = making.patches(2, 14), Paste(blend, shadow=0.5)
    found = drawn(patches, how, device)
    with fused.plain_torch():
        wanted = drawn(patches, how)
        assert_same(drawn(patches, how, device), wanted)
    assert_same(found, wanted)


@given(st.integers(0, 10**6), st.integers(1, 70), st.integers(1, 70))
def test_fused_pixels_match_at_any_size(seed, height, width):
    patches, how = making.patches(1, 5, seed=seed), Paste("paper", 0.5)
    found = drawn(patches, how, size=(height, width))
    with fused.plain_torch():
        torch.testing.assert_close(found[0], drawn(patches, how, size=(height, width))[0], atol=3e-4, rtol=0)


@pytest.mark.parametrize("blend", ["transparency", "masked", "opacity", "paper"])
def test_blends_match_the_paper_written_plainly(blend):
    patches, cutouts, size = making.patches(1, 9, seed=2), making.cutouts(), (240, 240)
    patches[..., Patch.HUE], patches[..., Patch.SATURATION] = 0, 1
    patches[..., Patch.SIZE] += 0.15  # large enough to be drawn from the originals, as the reference is
    sources = torch.arange(9)[None] % 3
    found, _ = paste(patches, sources, atlas_of(cutouts), Paste(blend), torch.zeros(()), View.whole(size))
    wanted = whole_canvas(cutouts, sources[0], size)(patches, blend)
    assert (found - wanted).abs().max() < 0.03 and (found - wanted).abs().mean() < 1e-3


@pytest.mark.parametrize("ordered", [True, False])
def test_definition_matches_finite_differences(ordered):
    # Bilinear sampling has a kink at every texel, which smooth cut-outs keep small.
    smooth = [
        Cutout(c.name, ImageOps.expand(c.image, 16).filter(ImageFilter.GaussianBlur(6))) for c in making.cutouts()
    ]
    patches, atlas = making.patches(1, 3, seed=5), atlas_of(smooth)
    patches[..., :2], patches[..., Patch.SIZE] = 0.4 + 0.2 * patches[..., :2], 0.25
    weight = torch.cat([making.grating(angle, 128, 47)[:, :1] - 0.5 for angle in (10, 70, 130, 40)], 1)

    def loss(values):
        opacity = 0.5 + 0.5 * values[..., Patch.ORDER]
        marks = stamps(values, torch.arange(3)[None], opacity, atlas, View.whole((128, 128)), shadow=0.5)
        return (draw_patches(marks, atlas, View.whole((128, 128)), ordered) * weight).double().sum()

    with fused.plain_torch():
        (gradient,) = torch.autograd.grad(loss(patches.requires_grad_()), patches)
        for column in range(Patch.COLUMNS):
            step = 5e-4 if column in (Patch.X, Patch.Y, Patch.SIZE) else 2e-3
            nudges = torch.zeros(3, *patches.shape)
            nudges[range(3), 0, range(3), column] = step
            measured = torch.stack([(loss(patches + n) - loss(patches - n)).detach() / (2 * step) for n in nudges])
            assert (measured - gradient[0, :, column]).norm() < 0.02 * measured.norm(), column
