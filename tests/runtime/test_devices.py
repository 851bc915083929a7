"""Every job on an accelerator, and the habits that make it fast there, which a CPU can check."""

import functools
import itertools
import os
import re
import traceback
from pathlib import Path

import making
import pretend_device
import pytest
import torch
import torchgen
import yaml
from stand_ins import RandomWeights
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from comfyui_atelier import core
from comfyui_atelier.core.imaging import portable
from comfyui_atelier.core.objectives import frozen_linear
from comfyui_atelier.core.objectives.clip import DEFAULT_MODEL, load_clip
from comfyui_atelier.core.objectives.critic import Augmentation, Critic, Prompt
from comfyui_atelier.core.optim import cuda_graph, loop
from comfyui_atelier.core.painting import goals
from comfyui_atelier.core.painting.training import polishing
from comfyui_atelier.core.render import fused
from comfyui_atelier.core.render.atlas import Atlas
from comfyui_atelier.core.render.blends import Paste, paste
from comfyui_atelier.core.render.capacity import PairCapacity
from comfyui_atelier.core.render.strokes import draw_strokes
from comfyui_atelier.core.render.view import View


def painting(style, **settings):
    def job(studio, _):
        chosen = core.PaintSettings(strokes=150, **settings)
        return core.render_artwork(
            core.paint(making.photo(), core.load_artist(style), chosen, studio=studio), studio=studio
        )

    return job


def video(studio, _):
    oil = core.load_artist("oil")
    settings, clip = core.AnimateSettings(strokes=100, boil=0.3), [making.photo().roll(1, 3), making.photo()]
    return list(core.animate(clip, oil.with_medium(oil.medium.but(passes=2, emphasis=0)), settings, studio=studio))[-1]


def collage(target=True, **settings):
    def job(studio, _):
        chosen = core.CollageSettings(count=20, size=128, views=2, **{"steps": 45} | settings)
        made = core.make_collage(making.library(), chosen, target=making.photo() if target else None, studio=studio)
        return core.render_artwork(made.artwork, studio=studio)

    return job


def imagination(studio, _):
    return core.imagine(
        making.photo(side=64), making.photo("gravel"), core.ImagineSettings(effort="draft"), studio=studio
    )


def training(studio, folder):
    photographs = core.Photographs.from_pictures(making.photo())
    settings = core.TrainSettings(steps=4, batch=2, discriminator=0.1)
    artist = core.train(photographs, core.MEDIA["dabs"], folder / f"{id(studio)}.safetensors", settings, studio=studio)
    return core.decode(making.photo(), artist, studio=studio)


JOBS = {
    "oil": painting("oil", dirdist=0.5),
    "flat": painting("flat"),
    "watercolour": painting("watercolour", vignette=0.5),
    "linocut": painting("linocut"),
    "video": video,
    "target collage": collage(population=2, evolve_every=10, dirdist=0.5),
    "prompted collage": collage(prompt="a cat", steps=6),
    "sketched collage": collage(target=False, prompt="a cat", steps=6, start="sketch"),
    "random collage": collage(start="random", population=2, evolve_every=2, repeats=9, steps=5),
    "imagination": imagination,
    "training": training,
}


@pytest.mark.gpu
@pytest.mark.parametrize("name", [name for name in JOBS if name != "sketched collage"])
def test_a_job_on_cuda_is_as_good_as_on_the_cpu_and_every_graph_is_captured(name, tmp_path, monkeypatch, caplog):
    wanted = JOBS[name](RandomWeights("cpu"), tmp_path / "cpu")
    monkeypatch.setattr(cuda_graph, "_logged", set())
    for number, (triton, dtype) in enumerate(itertools.product((True, False), (torch.bfloat16, torch.float16))):
        studio = RandomWeights("cuda")
        studio.dtype = dtype
        with torch.inference_mode(), monkeypatch.context() as patch:
            if not triton:
                patch.setattr(fused, "_triton", lambda _: None)
            found = JOBS[name](studio, tmp_path / str(number))
        # The two devices draw different random numbers, so the pictures are compared by their quality.
        assert found.shape == wanted.shape and found.device.type == "cpu"
        errors = [making.difference(each, making.photo()) for each in (found, wanted)]
        assert errors[0] < 1.3 * errors[1] + 0.005, (triton, dtype)
        assert "CUDA graph failed" not in caplog.text, (triton, dtype)


def test_a_collage_takes_the_colour_that_its_prompt_names(device, monkeypatch):
    """Random weights know no words, so here a colour's name means what the model sees in a picture of it."""
    studio = RandomWeights(device)
    clip, plain = load_clip(DEFAULT_MODEL, studio), torch.eye(3, device=device)[[0, 2], :, None, None]
    red, blue = clip.see(plain.expand(-1, -1, clip.side, clip.side))
    monkeypatch.setattr(
        type(clip), "read", lambda _, texts: torch.stack([(red - blue) * (("red" in t) - ("blue" in t)) for t in texts])
    )
    pictures = [
        collage(target=False, prompt=prompt, steps=5, start="sketch", recolour=0.7)(studio, None)
        for prompt in ("red", "blue")
    ]
    redness = [float((picture[:, 0] - picture[:, 2]).mean()) for picture in pictures]
    assert redness[0] > redness[1] + 0.1


@pytest.mark.gpu
def test_dirdist_and_the_decoder_on_cuda_match_the_cpu(cpu):
    first, second, oil, cuda = making.photo(), making.photo("coffee"), core.load_artist("oil"), core.Studio("cuda")
    assert core.compare(first, second, studio=cuda).distances == pytest.approx(
        core.compare(first, second, studio=cpu).distances, abs=1e-3
    )
    assert making.difference(core.decode(first, oil, studio=cuda), core.decode(first, oil, studio=cpu)) < 3e-3


@pytest.mark.gpu
@pytest.mark.parametrize("name", JOBS)
def test_cancelling_on_cuda_frees_memory_and_the_next_run_works(name, tmp_path):
    class Cancels(making.CancelsAfter, RandomWeights):
        pass

    counting = Cancels(10**6, "cuda")
    JOBS[name](counting, tmp_path / "first")
    before = torch.cuda.memory_allocated()
    with pytest.raises(making.Cancelled):
        JOBS[name](Cancels((10**6 - counting.left[0]) * 2 // 3, "cuda"), tmp_path / "second")
    assert torch.cuda.memory_allocated() <= before + 2**20
    assert JOBS[name](RandomWeights("cuda"), tmp_path / "third").isfinite().all()


@pytest.mark.parametrize("name", ["watercolour", "video", "prompted collage", "imagination", "training"])
def test_a_job_keeps_its_devices_apart(name, short_draft, tmp_path, monkeypatch):
    """The pretended device has no kernels, so this is also how a GPU without Triton works."""
    short_draft((32, 2))
    monkeypatch.setattr(loop, "REPORT_SECONDS", 1e6)  # each report makes a preview
    monkeypatch.setattr(polishing, "_STEPS_A_PAINTING", 2)
    monkeypatch.setitem(goals.STEPS["likeness"], "quick", 2)
    monkeypatch.setattr(core.Studio, "generator", lambda _, seed: pretend_device.Generator().manual_seed(seed))
    with pretend_device.KeptApart():
        picture = JOBS[name](pretend_device.Studio(), tmp_path)
        assert picture.is_cpu and picture.std() > 0.01
        with pytest.raises(AssertionError, match="mixes two devices"):
            picture.to(pretend_device.DEVICE).flip(2) + picture


class InFp16(core.Studio):
    """As Apple's GPUs and NVIDIA's older ones hold their models."""

    def __init__(self, device):
        super().__init__(device)
        self.dtype = torch.float16


def test_an_imagination_whose_first_gradients_overflow_fp16_ends_as_it_should(cpu, short_draft):
    def imagined(studio):
        settings = core.ImagineSettings(effort="draft", strength=20)
        return core.imagine(subject, making.grating(0, 32, 4), settings, studio=studio)

    short_draft((32, 25))
    subject = making.photo(side=32)
    wanted = imagined(cpu)
    assert making.difference(imagined(InFp16("cpu")), wanted) < 0.5 * making.difference(subject, wanted)


def test_the_critic_gives_the_same_gradient_in_fp16(cpu, monkeypatch):
    monkeypatch.setattr(frozen_linear, "int8_is_faster", lambda: False)

    def gradient(studio):
        picture, augmentation = (
            making.resize(making.photo(), (160, 160)).requires_grad_(),
            Augmentation(160, (0.6, 1), 0.07),
        )
        clip = load_clip(DEFAULT_MODEL, studio)
        critic = Critic(clip, [Prompt("a hen")], "", "arithmetic", augmentation, (160, 160), 1, studio.generator(0))
        return torch.autograd.grad(critic(picture).sum(), picture)[0]

    wanted = gradient(cpu)
    assert (gradient(InFp16("cpu")) - wanted).norm() < 0.2 * wanted.norm()


class Watcher(TorchDispatchMode):
    """Records each operation's name and shapes, those that would make a device wait, and those that MPS lacks."""

    WAITS = (
        "_local_scalar_dense",
        "nonzero",
        "masked_select",
        "unique",
        "equal",
        "lift_fresh",
        "linalg_inv",
        "repeat_interleave",
    )

    def __init__(self):
        super().__init__()
        self.operations, self.waits, self.lacking_on_mps = [], [], set()

    def __torch_dispatch__(self, function, _, arguments=(), keywords=None):
        result = function(*arguments, **(keywords or {}))
        name, made = function.__name__, [each for each in tree_leaves(result) if isinstance(each, torch.Tensor)]
        self.operations.append((name, *(each.shape for each in made)))
        # lift_fresh wraps an array of NumPy's, which is on the CPU until it is converted.
        in_float64 = any(each.dtype == torch.float64 for each in made) and not name.startswith("lift_fresh")
        if in_float64 or name in missing_on_mps() or LATE_ON_MPS.match(name):
            callers = [frame for frame in traceback.extract_stack() if f"{os.sep}core{os.sep}" in frame.filename]
            if not ON_THE_CPU & {frame.name for frame in callers}:
                self.lacking_on_mps.add((name, *(frame.name for frame in callers[-1:])))
        masks = name.startswith("index") and any(
            getattr(each, "dtype", None) == torch.bool for each in tree_leaves(arguments[1:2])
        )
        if masks or name.startswith(self.WAITS):
            self.waits.append(name)
        return result


@pytest.mark.parametrize("name", JOBS)
def test_steps_keep_their_shapes_and_wait_only_to_report(name, short_draft, tmp_path, monkeypatch):
    watcher, marks, step = Watcher(), [], loop._Step.__call__

    def marked(self):
        begun = len(watcher.operations), len(watcher.waits)
        step(self)
        marks.append((self, begun, (len(watcher.operations), len(watcher.waits))))

    monkeypatch.setattr(loop._Step, "__call__", marked)
    monkeypatch.setattr(loop, "REPORT_SECONDS", 1e6)  # so the only reports are after the first step and the last
    monkeypatch.setattr(PairCapacity, "HEADROOM", 2.5)
    short_draft((64, 30))  # enough for L-BFGS's memory to wrap
    studio = RandomWeights("cpu")
    studio.asynchronous = True
    monkeypatch.setattr(portable, "DEVICES_WITH_GAPS", ("cpu",))
    with watcher:
        JOBS[name](studio, tmp_path)

    assert len(marks) >= 4
    for _, group in itertools.groupby(marks, key=lambda mark: mark[0]):
        _, *steps = group
        assert [wait for _, begun, ended in steps for wait in watcher.waits[begun[1] : ended[1]]] == []
        # Between steps, a render of a new shape is measured once, and its constants are copied once.
        assert len(watcher.waits[steps[0][1][1] : steps[-1][2][1]]) <= (6 if name == "flat" else 0)
        assert len({tuple(watcher.operations[begun[0] : ended[0]]) for _, begun, ended in steps}) == 1
    assert not watcher.lacking_on_mps


def test_the_plain_renderer_uses_nothing_that_mps_lacks(cpu, monkeypatch):
    monkeypatch.setattr(portable, "DEVICES_WITH_GAPS", ("cpu",))
    strokes, patches = making.strokes(1, 4).requires_grad_(), making.patches(1, 3).requires_grad_()
    atlas, view = Atlas(making.cutouts(), [(0, 2)], "cpu"), View.whole((20, 20))
    with fused.plain_torch(), Watcher() as watcher:
        for name, medium in core.MEDIA.items():
            under = draw_strokes(strokes, medium, torch.zeros(()), view).colour
            paste(patches, torch.arange(3)[None], atlas, Paste("paper", 1), under, view)[0].sum().backward()
            core.render_artwork(making.artwork(making.stroke_layer(4, name), size=(20, 20)), studio=cpu)
    assert not watcher.lacking_on_mps


# Functions that run such operators on the CPU, whatever the job's device.
ON_THE_CPU = {
    "_from_pictures",
    "torn_ground",
    "packed_start",
    "enlivened",
    "_resampling_matrix",
    "_principal_axes",
    "_fewer_places",
    "saliency",
    "paper_white",
}
# Operators that MPS has now but lacked in torch 2.5, by that version's table, less those that no picture needs.
# Adaptive pooling was there, but only between sizes that divide.
LATE_ON_MPS = re.compile(
    r"_upsample_\w+_aa|upsample_bicubic2d|grid_sampler_2d_backward|_adaptive_avg_pool2d|index_copy|index_reduce"
    r"|scatter_reduce|unfold_backward|_cdist_backward|_cumm(ax|in)|_logcumsumexp|_?linalg_(det|eigh|svd|solve|qr|lstsq)"
    r"|kthvalue|nanmedian|_unique\.|unique_dim|nonzero_static|angle|sinc|erfc|\w+3d"
)


@functools.cache
def missing_on_mps():
    """By torch's own table of which devices have a kernel for each operation."""
    table = Path(torchgen.__file__).parent / "packaged" / "ATen" / "native" / "native_functions.yaml"
    entries = {
        entry["func"].partition("(")[0]: entry for entry in yaml.load(table.read_text("utf-8"), yaml.CSafeLoader)
    }
    missing = set()
    for name, entry in entries.items():
        kernels = entry.get("dispatch", {}) | entries.get(entry.get("structured_delegate"), {}).get("dispatch", {})
        devices = {device.strip() for listed in kernels for device in listed.split(",")}
        if "CPU" in devices and "MPS" not in devices:
            missing.add(name if "." in name else f"{name}.default")
    return {name for name in missing if "_for_cpu" not in name}  # attention, which torch chooses by device
