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

from comfyui_atelier.core import AtelierError, Studio
from comfyui_atelier.core.runtime.models import find_weights

WEIGHTS = bytes(range(256)) * 100_000


class Hub(BaseHTTPRequestHandler):
    """Serves one file. Until `whole` is set it stalls halfway, and then hangs up."""

    def do_HEAD(self, start=0):
        self.send_response(206 if start else 200)
        headers = {"X-Repo-Commit": "a" * 40, "ETag": '"b"', "Content-Length": len(WEIGHTS) - start}
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def do_GET(self):
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        self.do_HEAD(start)
        self.wfile.write(WEIGHTS[start : None if self.server.whole else len(WEIGHTS) // 2])
        self.server.stalled.wait(20)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.whole, server.stalled = False, threading.Event()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        here = functools.partial(huggingface_hub.hf_hub_download, endpoint=f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr(huggingface_hub, "hf_hub_download", here)
        monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr("time.sleep", lambda _: None)  # between the library's own retries
        yield server
        server.shutdown()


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


def test_a_hub_that_does_not_answer_is_named(hub):
    hub.shutdown()
    hub.server_close()
    with pytest.raises(AtelierError, match="Connection refused"):
        find_weights("b", "a/b", "model.safetensors", Studio("cpu"))
