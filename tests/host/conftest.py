from pathlib import Path

import pytest
from browsing import chromium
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
