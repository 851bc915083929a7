"""A step is taken exactly once a call, whether its capture works or not."""

from contextlib import nullcontext
from unittest.mock import MagicMock

import pytest
import torch

from comfyui_atelier.core.optim import cuda_graph
from comfyui_atelier.core.optim.cuda_graph import GraphedStep


class FakeCuda:
    """Stands for torch.cuda and for one of its graphs. As on a card, a step that is captured isn't run."""

    def __init__(self, failing):
        self.failing, self.capturing, self.plain, self.replays = failing, False, 0, 0

    def step(self):
        if self.capturing:
            self.reach("step")
        else:
            self.plain += 1

    def reach(self, stage):
        if stage == self.failing:
            raise RuntimeError(f"CUDA error in {stage}")

    def capture_begin(self, **_):
        self.reach("capture_begin")
        self.capturing = True

    def capture_end(self):
        self.capturing = False
        self.reach("capture_end")

    def replay(self):
        self.reach("replay")
        self.replays += 1

    def reset(self):
        pass


@pytest.fixture
def five_steps(monkeypatch):
    fake = MagicMock(__version__=torch.__version__)
    fake.version.hip, fake.cuda.get_allocator_backend.return_value = None, "cudaMallocAsync"
    fake.cuda.device = fake.cuda.stream = lambda _: nullcontext()
    monkeypatch.setattr(cuda_graph, "torch", fake)
    monkeypatch.setattr(cuda_graph, "ctypes", fake.ctypes)
    monkeypatch.setattr(cuda_graph, "_side_stream", fake.cuda.Stream)
    monkeypatch.setattr(cuda_graph, "_logged", set())

    def run(failing=None):
        fake.cuda.CUDAGraph.return_value = card = FakeCuda(failing)
        with GraphedStep(card.step, torch.device("cuda", 1), None, capture=True) as step:
            for _ in range(5):
                step()
        return card, fake

    return run


def test_steps_are_replayed_under_the_hosts_allocator_and_their_memory_is_given_back(five_steps):
    card, fake = five_steps()
    assert (card.plain, card.replays) == (1, 4)
    fake.ctypes.CDLL().cuDeviceGraphMemTrim.assert_called_once_with(1)


@pytest.mark.parametrize("stage", ["capture_begin", "step", "capture_end", "replay"])
def test_a_failed_capture_falls_back_to_plain_steps_and_is_logged_once(stage, five_steps, caplog):
    for _ in range(2):
        card, fake = five_steps(stage)
        assert (card.plain, card.replays) == (5, 0)
    assert len(caplog.records) == 1 and stage in caplog.text
    assert fake.cuda.default_generators[1].graphsafe_set_state.called == (stage != "replay")


@pytest.mark.gpu
def test_after_a_real_capture_is_spoilt_the_device_and_its_generators_still_work():
    device = torch.device("cuda", 0)
    count, generator = torch.zeros((), device=device), torch.Generator(device)

    def waits_for_the_device():
        count.add_(float(torch.rand((), device=device, generator=generator)) < 2)

    for each in (waits_for_the_device, lambda: count.add_(1)):
        with GraphedStep(each, device, generator, capture=True) as step:
            for _ in range(5):
                step()
    torch.cuda.empty_cache()
    assert count == 10 and torch.rand(9, device=device).std() > 0
