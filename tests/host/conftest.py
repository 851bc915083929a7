import pytest
from browsing import chromium
from comfy_server import Server


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("host"), name="my pack.v2") as started:
        yield started


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched
