"""Each way of installing, tried outside the checkout."""

import json
import shutil
import subprocess
import sys
import venv
import zipfile

import making
import pytest
from comfy_server import ROOT, Server

from comfyui_atelier import core

PAINT = {
    "cat": ("AtelierSamplePhotograph", {"name": "cat"}),
    "paint": ("AtelierBrushArtist", {"subject": ["cat", 0], "effort": "instant", "strokes": 300}),
}
# Finds the package in the first folder given, ahead of the checkout, and checks that it did.
COMMAND = """
import sys
from importlib.metadata import distributions
sys.path.insert(0, folder := sys.argv.pop(1))
(script,) = next(iter(distributions(path=[folder]))).entry_points
main = script.load()
assert sys.modules[main.__module__].__file__.startswith(folder) and "comfy" not in sys.modules
"""
FEWER_STEPS = """
from functools import partial
from comfyui_atelier.core.cli.commands import demo
from comfyui_atelier.core.imagination import pyramid
pyramid.STEPS["draft"] = {128: 4}
demo.CollageSettings = partial(demo.CollageSettings, steps=4, views=1)
demo.PaintSettings = partial(demo.PaintSettings, strokes=500)
"""


def run(*command, **options):
    done = subprocess.run([str(part) for part in command], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree, as a fresh git repository."""
    folder = tmp_path_factory.mktemp("repository")
    for name in run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT).stdout.split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    for command in (
        ["init"],
        ["add", "."],
        ["-c", "user.name=Tests", "-c", "user.email=tests@example.org", "commit", "-m", "Copy"],
    ):
        run("git", *command, cwd=folder)
    return folder


def installed(source, folder):
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--target", folder, source)
    assert (folder / "comfyui_atelier" / "web" / "editor" / "editor.js").exists()
    return folder


def test_the_wheel_runs_the_demo(repository, tmp_path):
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", tmp_path, repository)
    (wheel,) = tmp_path.glob("*.whl")
    packed = {name.removeprefix("comfyui_atelier/") for name in zipfile.ZipFile(wheel).namelist()}
    tracked = run("git", "ls-files", "core", "nodes", "web", "weights", "workflows", cwd=repository).stdout.splitlines()
    assert set(tracked) <= packed
    script, site = COMMAND + FEWER_STEPS + "sys.exit(main())", installed(wheel, tmp_path / "site")
    run(sys.executable, "-c", script, site, "demo", "-o", "demo", "--size", 300, cwd=tmp_path)
    painting, inspired, collage = (
        core.load_picture(tmp_path / "demo" / f"{name}.png") for name in ("painting", "inspired", "collage")
    )
    assert (
        making.correlation(painting, making.photo()) > 0.9
        and making.correlation(inspired, making.photo("rocket")) > 0.6
    )
    assert collage.shape == (1, 3, 300, 300) and collage.std() > 0.1


def test_an_install_from_git_paints_without_numba(repository, tmp_path):
    making.sample("cat").save(tmp_path / "cat.png")
    script, site = (
        COMMAND + "sys.modules['numba'] = None; sys.exit(main())",
        installed(f"git+{repository.as_uri()}", tmp_path / "site"),
    )
    done = run(
        sys.executable,
        "-c",
        script,
        site,
        "paint",
        "cat.png",
        "-o",
        "a.png",
        "--strokes",
        60,
        "--device",
        "cpu",
        cwd=tmp_path,
    )
    assert done.stderr.count("pip install numba") == 1
    assert making.correlation(core.load_picture(tmp_path / "a.png"), making.photo()) > 0.7


def test_the_requirements_bring_numba_and_replace_nothing_on_the_oldest_host(tmp_path):
    """pip resolves them for real, in an environment that only claims to hold the host's packages."""
    venv.create(tmp_path)
    (site,) = tmp_path.rglob("site-packages")
    host = {"torch": "2.9.0+cu128", "torchvision": "0.24.0+cu128", "numpy": "2.3.2", "scipy": "1.16.1"}
    for name, version in host.items():
        (folder := site / f"{name}-{version}.dist-info").mkdir()
        (folder / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
    pip = sys.executable, "-m", "pip", "--python", tmp_path, "install", "--quiet", "--dry-run", "--report", "-"
    report = json.loads(run(*pip, "-r", ROOT / "requirements.txt").stdout)
    asked_for = {each["metadata"]["name"]: each["requested"] for each in report["install"]}
    assert asked_for["numba"] and not asked_for.keys() & host.keys()


def test_a_clone_works_then_moved_and_read_only(repository, tmp_path):
    first, second = (tmp_path / "custom_nodes" / name for name in ("ComfyUI-Atelier", "até 2.0"))
    run("git", "clone", repository, first)
    with Server(tmp_path, pack=None) as server:
        (wanted,) = server.show(["paint", 0], **PAINT)
    first.rename(second)
    for path in [second, *second.rglob("*")]:
        path.chmod(0o555 if path.is_dir() else 0o444)
    try:
        with Server(
            tmp_path, pack=None, environment={"XDG_CACHE_HOME": str(tmp_path / "cache")}, obey_permissions=True
        ) as server:
            assert making.difference(server.show(["paint", 0], **PAINT)[0], wanted) == 0
            (script,) = (url for url in server.get("/extensions") if url.endswith("/atelier.js"))
            assert b"registerExtension" in server.request(script)
        assert sys.platform != "linux" or any((tmp_path / "cache").rglob("*.nbc"))
    finally:
        for path in [second, *second.rglob("*")]:
            path.chmod(0o755)


def test_importing_loads_no_heavy_library_and_nothing_for_the_network():
    loaded = run(
        sys.executable, "-c", "import comfyui_atelier.core, json, sys; print(json.dumps(list(sys.modules)))"
    ).stdout
    assert not {"numba", "scipy", "skimage", "open_clip", "huggingface_hub", "psd_tools", "triton"} & set(
        json.loads(loaded)
    )
