"""The nodes follow the host's choices of precision and memory, on other people's cards."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from comfy_server import host_folder

pytestmark = pytest.mark.xdist_group("pretend cards")


@pytest.fixture(scope="module")
def found():
    script, path = Path(__file__).with_name("pretend_cards.py"), os.pathsep.join([str(host_folder()), *sys.path])
    printed = subprocess.check_output([sys.executable, script], env=os.environ | {"PYTHONPATH": path}, text=True)
    return json.loads(printed.splitlines()[-1])


@pytest.mark.parametrize(
    ("card", "precision"),
    [
        ("NVIDIA GeForce GTX 1060", "float32"),
        ("NVIDIA GeForce GTX 1660 SUPER", "float32"),
        ("NVIDIA GeForce RTX 2060", "float16"),
        ("NVIDIA GeForce RTX 3060", "bfloat16"),
        ("AMD Radeon RX 6800", "float16"),
        ("AMD Radeon RX 7900", "bfloat16"),
    ],
)
def test_a_card_gets_the_same_sound_precision_with_and_without_the_host(found, card, precision):
    assert found[card] == [precision, precision]


def test_a_forced_precision_is_obeyed(found):
    assert found["force_fp32"] == ["float32", "torch.float32"] and found["force_fp16"][0] == "float16"


def test_the_host_unloads_its_models_when_the_card_runs_out_of_memory_but_not_the_computer(found):
    assert found["unloads"] == [True, True, False]


def test_under_novram_a_model_still_reaches_the_card(found):
    assert found["novram"] == ["meta"]
