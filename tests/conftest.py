import os

import making
import pytest
import torch
from hypothesis import HealthCheck, settings

from comfyui_atelier.core import PaintSettings, Studio, load_artist, paint
from comfyui_atelier.core.imagination import pyramid

settings.register_profile(
    "quick", max_examples=40, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")

# Workers share the cores out, with the servers that they start: OpenMP crawls when it has more threads than cores.
if workers := int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", 0)):
    torch.set_num_threads(max(torch.get_num_threads() // workers, 1))
    os.environ["OMP_NUM_THREADS"] = str(torch.get_num_threads())


@pytest.hookimpl(tryfirst=True)  # before xdist reads the groups
def pytest_collection_modifyitems(items):
    for item in items:
        if "server" in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group("server"))
        if item.get_closest_marker("gpu") and not torch.cuda.is_available():
            item.add_marker(pytest.mark.skip(reason="no CUDA device"))


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def device(request):
    return Studio(request.param).device


@pytest.fixture
def two_threads():
    before = torch.get_num_threads()
    torch.set_num_threads(2)
    yield
    torch.set_num_threads(before)


@pytest.fixture
def short_draft(monkeypatch):
    """Call it with the (side, steps) of each level of an imagination's draft."""
    return lambda *levels: monkeypatch.setitem(pyramid.STEPS, "draft", dict(levels))


@pytest.fixture
def painted(cpu):
    """Paints the cat quickly. Keywords are `paint`'s own, or else its settings."""

    def paint_with(artist="oil", subject=None, **given):
        inputs = {name: given.pop(name) for name in list(given) if name not in PaintSettings.model_fields}
        artist = load_artist(artist) if isinstance(artist, str) else artist
        settings = PaintSettings(**{"strokes": 300, "effort": "instant"} | given)
        return paint(making.photo() if subject is None else subject, artist, settings, **inputs, studio=cpu)

    return paint_with


@pytest.fixture
def cpu():
    return Studio("cpu")
