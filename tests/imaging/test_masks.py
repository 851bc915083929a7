import making
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from comfyui_atelier.core import AtelierError
from comfyui_atelier.core.imaging.masks import as_mask
from comfyui_atelier.core.imaging.pictures import from_image

NOTHING = (0, 0, 0, 0)
LEFT = from_image(making.left_half((64, 96)))


def halves(left, right):
    image = Image.new("RGBA", (96, 64), right)
    image.paste(left, (0, 0, 48, 64))
    return image


PHOTO = making.sample("coffee").resize((48, 64))
MASKS = {
    "white on black": halves("white", "black"),
    "green on black": halves("lime", "black"),
    "white on nothing": halves("white", (255, 255, 255, 0)),
    "black on nothing": halves("black", NOTHING),
    "navy on nothing": halves("navy", NOTHING),
    "a cut-out": halves(PHOTO, NOTHING),
    "a grey cut-out": halves(PHOTO.convert("L"), NOTHING),
}
SPECKS = st.dictionaries(
    st.tuples(st.integers(0, 95), st.integers(0, 63)),
    st.sampled_from([NOTHING, (0, 0, 0, 255), (255, 255, 255, 255), (255, 0, 0, 128)]),
    max_size=12,
)


@pytest.mark.parametrize("name", MASKS)
@given(specks=SPECKS)
def test_a_mask_marks_what_was_drawn_whatever_a_few_pixels_are(name, specks):
    image = MASKS[name].copy()
    for place, colour in specks.items():
        image.putpixel(place, colour)
    assert int(((as_mask(from_image(image)) - LEFT).abs() > 1e-4).sum()) <= len(specks)


def test_a_soft_mask_with_a_clear_pixel_stays_soft():
    ramp = torch.linspace(0, 1, 96).expand(1, 1, 64, 96)
    alpha = torch.ones_like(ramp)
    alpha[..., 0, 0] = 0
    assert making.difference(as_mask(torch.cat([ramp, alpha], 1)), ramp) < 1e-6


def test_black_and_white_marks_on_nothing_are_refused_rather_than_half_dropped():
    image = halves("white", NOTHING)
    image.paste("black", (60, 10, 90, 50))
    with pytest.raises(AtelierError, match="white on black"):
        as_mask(from_image(image))


@pytest.mark.parametrize("name", ["white on black", "a cut-out"])
def test_erasing_a_mask_bit_by_bit_never_jumps_to_another_meaning(name):
    picture, before = from_image(MASKS[name].convert("RGB").convert("RGBA")), None
    for erased in range(0, 64 * 96, 24):
        picture[0, 3].view(-1)[:erased] = 0
        try:
            now = as_mask(picture)
        except AtelierError:
            now = None
        assert before is None or now is None or making.difference(now, before) < 0.01
        before = now
