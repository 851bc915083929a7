from pathlib import Path

import pytest
from browsing import Tab, chromium
from comfy_server import Server


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    plug_in = Path(__file__).with_name("short_drafts.py")
    with Server(tmp_path_factory.mktemp("host"), name="my pack.v2", plug_in=plug_in) as started:
        yield started


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="module")
def tab(browser, server):
    with Tab(browser, server) as opened:
        yield opened


@pytest.fixture(scope="module", params=[False, True], ids=["classic", "vue"])
def each_renderer(request, tab):
    tab.use_vue_nodes(request.param)
    yield
    tab.use_vue_nodes(False)
