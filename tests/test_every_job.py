"""What must hold for every job, whatever it is given."""

import random

import making
import numpy as np
import pytest
import torch

from comfyui_atelier import core
from comfyui_atelier.core.imaging.pictures import to_image
from comfyui_atelier.core.objectives import clip, frozen_linear, style
from comfyui_atelier.core.painting import networks
from comfyui_atelier.core.runtime.settings import parse_colour, parse_palette


def painting(name):
    return lambda picture, studio: core.render_artwork(
        core.paint(picture, core.load_artist(name), core.PaintSettings(strokes=30), studio=studio)
    )


def collage(prompt):
    settings = core.CollageSettings(prompt=prompt, count=6, steps=3, views=1, size=64, dirdist=0.1)
    return lambda picture, studio: core.render_artwork(
        core.make_collage(
            core.Library.from_pictures([picture]), settings, target=picture, background=picture, studio=studio
        ).artwork
    )


JOBS = {
    "oil": painting("oil"),
    "flat": painting("flat"),
    "contour": painting("contour"),
    "decode": lambda picture, studio: core.decode(picture, core.load_artist("oil"), studio=studio),
    "dirdist": lambda picture, studio: core.compare(picture, making.photo(), studio=studio).fields,
    "imagine": lambda picture, studio: core.imagine(
        picture, [picture], core.ImagineSettings(effort="draft"), studio=studio
    ),
    "target collage": collage(""),
    "prompted collage": collage("a cat"),
}
CAT = making.photo(side=48)
AWKWARD = {
    "one pixel": CAT[..., :1, :1],
    "panorama": making.resize(CAT, (15, 300)),
    "one column": making.resize(CAT, (37, 1)),
    "flat": torch.full((1, 3, 33, 17), 0.5),
    "black": torch.zeros(1, 3, 16, 16),
    "fp16": CAT.half(),
    "out of range": torch.where(CAT > 0.7, torch.nan, 4 * CAT - 1.5),
    "grey": CAT[:, :1],
    "alpha": torch.cat([CAT, CAT[:, :1]], 1),
}


@pytest.fixture(autouse=True)
def few_steps(short_draft):
    short_draft((128, 3))


@pytest.mark.parametrize("picture", AWKWARD)
@pytest.mark.parametrize("job", JOBS)
def test_an_awkward_picture_gives_a_clean_one(job, picture, cpu):
    result = JOBS[job](AWKWARD[picture], cpu)
    assert result.dtype == torch.float32 and result.min() >= 0 and result.max() <= 1


@pytest.mark.parametrize("job", [job for job in JOBS if job not in ("flat", "contour", "prompted collage")])
def test_bytes_and_a_pil_image_give_what_floats_give(job, cpu):
    image = to_image(CAT)
    floats = making.from_image(image)
    wanted = JOBS[job](floats, cpu)
    assert torch.equal(JOBS[job]((floats * 255).round().byte(), cpu), wanted)
    assert torch.equal(JOBS[job](image, cpu), wanted)
    for careless, cause in ((floats * 255, "0..255"), ("cat.png", "load_picture"), (floats[0], "B, C, H, W")):
        with pytest.raises(core.AtelierError, match=cause):
            JOBS[job](careless, cpu)


def global_state():
    flags = (
        torch.get_num_threads(),
        torch.get_default_dtype(),
        torch.is_grad_enabled(),
        torch.backends.cuda.flash_sdp_enabled(),
    )
    return torch.get_rng_state().tolist(), np.random.get_state()[1].tolist(), random.getstate(), flags


@pytest.mark.parametrize("job", JOBS)
def test_under_inference_mode_a_job_changes_neither_its_input_nor_the_process(job, cpu):
    wanted = JOBS[job](CAT, cpu)
    with torch.inference_mode():
        picture, before = CAT.clone(), global_state()
        found = JOBS[job](picture, cpu)
        assert global_state() == before
    assert torch.equal(picture, CAT) and torch.equal(found, wanted)


@pytest.mark.parametrize("job", JOBS)
def test_after_a_cancel_at_any_point_the_next_run_is_unharmed(job, cpu):
    counting = making.CancelsAfter(10**6)
    wanted = JOBS[job](CAT, counting)
    for share in (0, 0.5, 0.99):
        with pytest.raises(making.Cancelled):
            JOBS[job](CAT, making.CancelsAfter(int((10**6 - counting.left[0]) * share * 0.9)))
    assert torch.equal(JOBS[job](CAT, cpu), wanted)


@pytest.mark.parametrize(
    ("network", "method", "axis", "most", "job"),
    [
        (networks.UNet, "forward", 2, 330, lambda studio: core.decode(CAT, core.load_artist("oil"), studio=studio)),
        (style.Vgg, "forward", 2, 150, lambda studio: JOBS["imagine"](making.resize(CAT, (200, 80)), studio)),
        (
            clip.Clip,
            "see",
            0,
            1,
            lambda studio: core.render_artwork(
                core.make_collage(
                    making.library(), core.CollageSettings(prompt="a", steps=1, size=32), studio=studio
                ).artwork
            ),
        ),
    ],
    ids=["decoder", "vgg", "clip"],
)
def test_out_of_memory_falls_back_to_smaller_pieces_and_then_to_a_message(
    network, method, axis, most, job, cpu, monkeypatch
):
    monkeypatch.setattr(frozen_linear, "int8_is_faster", lambda: False)  # whose rounding magnifies the last bit
    wanted, whole, refusals = job(cpu), getattr(network, method), []

    def cramped(self, x):
        if x.shape[axis] > most:
            refusals.append(x.shape)
            raise torch.OutOfMemoryError
        return whole(self, x)

    monkeypatch.setattr(network, method, cramped)
    assert making.difference(job(cpu), wanted) < 0.02 and refusals
    most = 0
    with pytest.raises(core.AtelierError, match="ran out of memory"):
        job(cpu)


@pytest.mark.parametrize(
    "text", ["#fff", "FFFFFF", "white", " White\r\n", "fff", '"#FFFFFF"', "rgb(255, 255, 255)", "＃ｆｆｆ"]
)
def test_colours_as_people_type_them(text):
    assert parse_colour(text) == (1, 1, 1)
    assert parse_palette(f"red,{text}; 00f") == ((1, 0, 0), (1, 1, 1), (0, 0, 1))
