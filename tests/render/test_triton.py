"""The GPU's kernels, checked on a CPU, and the choice whether to use them."""

import logging
import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from comfyui_atelier.core.render import fused

pytest.importorskip("triton")


def check(*names, **environment):
    environment = os.environ | environment | {"PYTHONPATH": os.pathsep.join(sys.path)}
    script = Path(__file__).with_name("triton_checks.py")
    done = subprocess.run([sys.executable, script, *names], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-500:] + done.stderr


def test_the_kernels_match_the_definition_in_tritons_interpreter():
    check("values", TRITON_INTERPRET="1")


def test_the_kernels_compile_for_nvidia_and_amd_cards_and_launch_by_address():
    check("sm_75", "sm_86", "gfx1100")


@pytest.fixture
def chosen(monkeypatch, caplog):
    """The kernels for an NVIDIA card of some compute capability. They are recorded instead of launched."""
    from comfyui_atelier.core.render.gpu import kernels

    def choose(capability, launch=lambda *_, **__: None):
        monkeypatch.setattr(torch.version, "hip", None)
        monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: capability)
        monkeypatch.setattr(kernels, "launch", launch)
        with caplog.at_level(logging.INFO, "atelier"):
            return fused._triton.__wrapped__(torch.device("cpu"))

    return choose


def test_a_gtx_10_series_card_renders_without_triton(chosen):
    assert chosen((6, 1)) is None and chosen((7, 5)) is not None


def test_a_triton_whose_backward_kernels_fail_is_not_used_and_the_user_is_warned(chosen, caplog):
    def launch(kernel, *_, **__):
        if kernel.__name__ == "backward":
            raise RuntimeError("ptxas failed")

    assert chosen((8, 6), launch) is None
    assert [(each.levelname, "ptxas failed" in each.message) for each in caplog.records] == [("WARNING", True)]


def test_on_windows_without_triton_the_log_names_the_package(chosen, monkeypatch, caplog):
    monkeypatch.setitem(sys.modules, "triton", None)
    monkeypatch.setattr(sys, "platform", "win32")
    assert chosen((8, 6)) is None and "triton-windows" in caplog.text
