"""What the machine can do to a job: no memory, no disk, no folder to cache in."""

import contextlib
import shlex
import subprocess
import sys
import weakref

import making
import psutil
import pytest
import torch

from comfyui_atelier import core
from comfyui_atelier.core.cli import main
from comfyui_atelier.core.runtime import memory
from comfyui_atelier.core.runtime.jobs import job
from comfyui_atelier.core.runtime.models import loading

resource = pytest.importorskip("resource")
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it counts mapped memory towards RLIMIT_DATA")


@contextlib.contextmanager
def capped(kind, amount):
    before = resource.getrlimit(kind)
    resource.setrlimit(kind, (amount, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(kind, before)


def exhaust():
    torch.empty(2**60, dtype=torch.uint8)


def refuse(message):
    raise RuntimeError(message)


@pytest.mark.parametrize(
    "fail",
    [
        exhaust,
        lambda: bytearray(2**60),
        lambda: refuse("MPS backend out of memory (MPS allocated: 9 GB)"),
        lambda: refuse("DefaultCPUAllocator: not enough memory: you tried to allocate 9 bytes."),
    ],
    ids=["torch", "python", "mps", "windows"],
)
def test_running_out_of_memory_is_named_and_frees_what_the_job_held(fail, tmp_path):
    held = []

    @job
    def work():
        own = torch.zeros(4)
        held.append(weakref.ref(own))
        with loading(tmp_path / "sound.safetensors"):  # which must not be called damaged
            fail()

    with pytest.raises(core.AtelierError, match="ran out of memory") as kept:
        work()
    assert kept.traceback and held[0]() is None


def test_another_error_is_not_taken_for_memory():
    with pytest.raises(RuntimeError, match="shapes"):
        memory.in_smaller_pieces(lambda _: refuse("shapes cannot be multiplied"), 8)


def test_a_job_within_a_job_lets_the_outer_one_fall_back():
    assert memory.in_smaller_pieces(job(lambda size: exhaust() if size > 2 else size), 8) == 2


@on_linux
def test_under_a_real_cap_on_memory_a_small_job_runs_and_a_large_one_is_refused(cpu):
    def painting():
        return core.paint(making.photo(), core.load_artist("oil"), core.PaintSettings(strokes=30), studio=cpu)

    wanted = painting()
    with capped(resource.RLIMIT_DATA, psutil.Process().memory_info().data + 2**27):
        found = painting()
        with pytest.raises(core.AtelierError, match="ran out of memory"):
            core.render_artwork(wanted, 16_000, studio=cpu)
    assert torch.equal(found.layers[0].strokes, wanted.layers[0].strokes)


WRITERS = [
    "render a.atelier -o old.png",
    "render a.atelier -o old.svg",
    "render a.atelier -o old.psd",
    "render a.atelier -o old.atelier",
    "render a.atelier -o tiny.png --size 2 --frames 300 --timelapse old.webp",
    "patches photos -o cut",
    "train photos -o mine.safetensors --steps 1 --batch 1 --crop 32",
]


@pytest.mark.parametrize("line", WRITERS)
def test_a_disk_that_fills_midway_harms_nothing_and_the_next_run_works(line, tmp_path, monkeypatch, capsys):
    def files():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    monkeypatch.chdir(tmp_path)
    core.save_picture(making.photo(), "photos/cat.png")
    core.save_artwork(making.artwork(making.stroke_layer(), making.patch_layer()), "a.atelier")
    assert main(shlex.split("render a.atelier -o tiny.png --size 2")) == 0
    for suffix in ("png", "svg", "psd", "atelier", "webp"):
        (tmp_path / f"old.{suffix}").write_text("earlier work")
    before = files()
    with capped(resource.RLIMIT_FSIZE, 200):
        status = main(shlex.split(line))
    assert status == 1 and "Can't write" in capsys.readouterr().err and files() == before
    assert main(shlex.split(line)) == 0 and files() != before


def test_kernels_compile_where_no_folder_can_hold_their_cache():
    script = (
        "import numba.core.caching as caching, numpy as np\n"
        "caching._CacheLocator.ensure_cache_path = lambda _: open('/', 'w')\n"
        "from comfyui_atelier.core.render.cpu.jit import Kernel, sum_by_mark\n"
        "total = np.zeros((1, 1))\n"
        "sum_by_mark(np.ones((3, 1)), np.zeros(3, int), total)\n"
        "def add(given, worker, workers): given[0][0, 0] += worker == 0\n"
        "Kernel(add)(total)\n"
        "print(total.item())"
    )
    assert float(subprocess.check_output([sys.executable, "-c", script])) == 4
