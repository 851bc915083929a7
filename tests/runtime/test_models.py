import functools
import os
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import huggingface_hub
import making
import pytest
import torch
from safetensors.torch import load_file, save

from comfyui_atelier.core import AtelierError, Studio
from comfyui_atelier.core.runtime.models import find_weights

TENSORS = {"first": torch.arange(5.0), "large": torch.ones(6_000_000), "last": torch.eye(3).half()}
WEIGHTS = save(TENSORS)


class Hub(BaseHTTPRequestHandler):
    """Serves one file. Until `whole` is set it stalls halfway, and then hangs up."""

    def do_HEAD(self, status=200, length=None):
        self.send_response(status)
        headers = {"X-Repo-Commit": "a" * 40, "ETag": '"b"', "Content-Length": length or len(WEIGHTS)}
        for name, value in (headers | {"Accept-Ranges": self.server.ranges}).items():
            self.send_header(name, value)
        self.end_headers()

    def do_GET(self):
        start, last = self.headers.get("Range", "bytes=0-")[6:].split("-")
        start, end = int(start), int(last or len(WEIGHTS) - 1) + 1
        self.do_HEAD(206 if "Range" in self.headers else 200, end - start)
        body = WEIGHTS[start : end if self.server.whole else min(end, len(WEIGHTS) // 2)]
        self.server.sent += len(body)
        self.wfile.write(body)
        if len(body) < end - start:
            self.server.stalled.wait(20)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.whole, server.stalled, server.ranges, server.sent = False, threading.Event(), "bytes", 0
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for name in ("hf_hub_download", "hf_hub_url"):
            here = functools.partial(getattr(huggingface_hub, name), endpoint=f"http://127.0.0.1:{server.server_port}")
            monkeypatch.setattr(huggingface_hub, name, here)
        monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr(huggingface_hub.constants, "HF_ASSETS_CACHE", str(tmp_path / "assets"))
        server.pauses = []  # between the library's own retries
        monkeypatch.setattr("time.sleep", server.pauses.append)
        yield server
        server.shutdown()


def two_tensors():
    return find_weights("b", "a/b", "model.safetensors", Studio("cpu"), tensors=["last", "first"])


def test_only_the_tensors_that_are_needed_are_downloaded_and_only_once(hub, tmp_path):
    hub.stalled.set()
    with pytest.raises(AtelierError, match="Can't download b"):
        two_tensors()
    assert not any(path.is_file() for path in tmp_path.rglob("*"))
    hub.whole = True
    torch.testing.assert_close(load_file(two_tensors()), {name: TENSORS[name] for name in ("first", "last")})
    sent = hub.sent
    assert two_tensors().is_file() and hub.sent == sent < 1000


def test_a_mirror_that_serves_no_ranges_gives_the_whole_file(hub):
    hub.whole, hub.ranges = True, "none"
    assert two_tensors().read_bytes() == WEIGHTS


def test_a_model_folder_comes_before_the_hub(tmp_path):
    (tmp_path / "vgg16.tv_in1k.safetensors").touch()
    assert (
        find_weights("vgg16.tv_in1k", "timm/vgg16.tv_in1k", "model.safetensors", Studio("cpu", [tmp_path])).parent
        == tmp_path
    )
    with pytest.raises(AtelierError, match="not a model's name"):
        find_weights("../vgg16.tv_in1k", None, "", Studio("cpu", [tmp_path / "inner"]))


def test_with_no_network_the_error_says_which_file_to_put_where(tmp_path):
    making.sample("cat").save(tmp_path / "cat.png")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        nowhere = {
            "HF_HOME": str(tmp_path),
            "HF_ENDPOINT": f"http://127.0.0.1:{closed.getsockname()[1]}",
            "HF_HUB_OFFLINE": "1",
        }
        command = [
            sys.executable,
            "-m",
            "comfyui_atelier.core.cli",
            "imagine",
            "cat.png",
            "cat.png",
            "-o",
            "a.png",
            "--models",
            "mine",
        ]
        done = subprocess.run(command, cwd=tmp_path, env=os.environ | nowhere, capture_output=True, text=True)
    assert done.returncode == 1 and len(done.stderr.splitlines()) == 1
    assert "timm/vgg16.tv_in1k/resolve/main/model.safetensors as vgg16.tv_in1k.safetensors in mine" in done.stderr


def test_a_download_shows_where_it_goes_can_be_cancelled_and_can_be_cut_off(hub, tmp_path):
    def fetch(studio):
        return find_weights("b", "a/b", "model.safetensors", studio)

    studio, notes = Studio("cpu"), []

    def cancel_partway(_, __, note):
        notes.append(note)
        if " 0 MB" not in note:
            raise making.Cancelled

    studio.show = cancel_partway
    with pytest.raises(making.Cancelled):
        fetch(studio)
    assert str(tmp_path) in notes[-1]
    hub.stalled.set()
    with pytest.raises(AtelierError, match=r"Can't download b \(.+\): save https"):
        fetch(Studio("cpu"))
    hub.whole = True
    assert fetch(Studio("cpu")).read_bytes() == WEIGHTS


def test_a_hub_that_does_not_answer_is_named_without_retries(hub):
    hub.shutdown()
    hub.server_close()
    with pytest.raises(AtelierError, match="Connection refused"):
        find_weights("b", "a/b", "model.safetensors", Studio("cpu"))
    assert not hub.pauses


def test_a_model_that_a_job_can_do_without_is_not_asked_for_again_at_once(hub, tmp_path):
    def optional(*folders):
        return find_weights("spare", "a/b", "model.safetensors", Studio("cpu", folders), ["last"], retry_after=60)

    hub.stalled.set()
    for whole in (False, True):
        hub.whole = whole
        with pytest.raises(AtelierError, match="Can't download spare"):
            optional()
    (tmp_path / "spare.safetensors").touch()
    assert optional(tmp_path).parent == tmp_path
