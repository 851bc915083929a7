import os
import socket
import subprocess
import sys
import threading

import huggingface_hub
import making
import pytest

from comfyui_atelier.core import AtelierError, Studio
from comfyui_atelier.core.models import find_weights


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


def test_a_download_shows_where_it_goes_can_be_cancelled_and_can_be_cut_off(tmp_path, monkeypatch):
    cut, notes = threading.Event(), []

    def slow(*_):
        (tmp_path / "models--a--b").mkdir(exist_ok=True)
        (tmp_path / "models--a--b" / "x.incomplete").write_bytes(bytes(3_000_000))
        cut.wait(20)
        raise ConnectionResetError(104, "Connection reset")

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", slow)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    studio = making.CancelsAfter(2)
    studio.show = lambda *shown: notes.append(shown[2])
    with pytest.raises(making.Cancelled):
        find_weights("b", "a/b", "model.safetensors", studio)
    assert str(tmp_path) in notes[-1] and "3 MB" in notes[-1]
    cut.set()
    with pytest.raises(AtelierError, match="Connection reset"):
        find_weights("b", "a/b", "model.safetensors", Studio("cpu"))
