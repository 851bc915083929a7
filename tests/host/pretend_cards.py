"""Runs the nodes' studio on ComfyUI's own model management, with cards that aren't there, and prints its findings."""

import json
from types import SimpleNamespace
from unittest.mock import patch

import torch
from comfy.cli_args import args

CARDS = {  # the major compute capability, and AMD's name for the architecture
    "NVIDIA GeForce GTX 1060": (6, None),
    "NVIDIA GeForce GTX 1660 SUPER": (7, None),
    "NVIDIA GeForce RTX 2060": (7, None),
    "NVIDIA GeForce RTX 3060": (8, None),
    "AMD Radeon RX 6800": (10, "gfx1030"),
    "AMD Radeon RX 7900": (11, "gfx1100"),
}


def precisions(name):
    """In the nodes, and without ComfyUI."""
    (major, amd), device = CARDS[name], torch.device("cuda", 0)
    card = SimpleNamespace(name=name, major=major, gcnArchName=amd)
    with (
        patch.multiple(torch.cuda, get_device_properties=lambda _: card, is_bf16_supported=lambda: True),
        patch.multiple(torch.version, hip=amd),
        patch.multiple(memory, cpu_state=memory.CPUState.GPU, WINDOWS=False, get_torch_device=lambda: device),
        patch.object(studio, "pick_device", lambda given: given),
    ):
        return [str(each.dtype).removeprefix("torch.") for each in (HostDevice(), studio.Studio(device))]


def where_models_are_under_novram():
    """torch's meta device stands for the card."""
    with patch.multiple(
        memory,
        vram_state=memory.VRAMState.NO_VRAM,
        get_torch_device=lambda: torch.device("meta"),
        get_free_memory=lambda *_, torch_free_too=False: (2**34, 0) if torch_free_too else 2**34,
    ):
        model = HostDevice().model("any", lambda: torch.nn.Sequential(torch.nn.Linear(9, 9), torch.nn.BatchNorm1d(9)))
        return sorted({tensor.device.type for tensor in model.state_dict().values()})


def unloads_after(error):
    def fail():
        raise error

    try:
        job(job(fail))()
    except AtelierError as raised:
        return memory.is_oom(raised)


if __name__ == "__main__":
    args.cpu = True  # before the host looks for a card
    import comfy.model_management as memory

    from comfyui_atelier.core.runtime import studio
    from comfyui_atelier.core.runtime.errors import AtelierError
    from comfyui_atelier.core.runtime.jobs import job
    from comfyui_atelier.nodes import folders
    from comfyui_atelier.nodes.devices import HostDevice

    folders.register()
    found = {name: precisions(name) for name in CARDS}
    for flag in ("force_fp16", "force_fp32"):
        with patch.object(args, flag, True), patch.object(memory, "FORCE_FP32", flag == "force_fp32"):
            found[flag] = [precisions("NVIDIA GeForce RTX 3060")[0], str(HostDevice().dtype)]
    errors = torch.OutOfMemoryError("Allocation on device"), RuntimeError("CUDA error: out of memory"), MemoryError()
    found |= {"unloads": [unloads_after(error) for error in errors], "novram": where_models_are_under_novram()}
    print(json.dumps(found))
