"""open_clip's families of models: each works as it does in open_clip, or is refused before any download."""

import json

import making
import open_clip
import pytest
import torch
from safetensors.torch import save_file

from comfyui_atelier.core import AtelierError, Studio
from comfyui_atelier.core.objectives import frozen_linear
from comfyui_atelier.core.objectives.clip import DEFAULT_MODEL, load_clip


def shrunk(architecture, folder):
    """The same architecture with one layer in each tower, and random weights in a model folder."""
    config, name = open_clip.get_model_config(architecture), f"small-{architecture}"
    for part in ("vision_cfg", "text_cfg", "multimodal_cfg"):
        if part in config:
            config[part] |= {"layers": 1}
    (folder / f"{name}.json").write_text(json.dumps(config))
    open_clip.add_model_config(folder / f"{name}.json")
    model = open_clip.create_model(name).eval()
    save_file(model.state_dict(), folder / f"{name}.mine.safetensors")
    return f"{name}.mine", model


@pytest.mark.parametrize("architecture", ["ViT-S-32-alt", "coca_ViT-B-32"])
def test_a_model_sees_and_reads_as_in_open_clip(architecture, tmp_path, caplog, monkeypatch):
    monkeypatch.setattr(frozen_linear, "int8_is_faster", lambda: False)
    (name, theirs), studio, texts = shrunk(architecture, tmp_path), Studio("cpu", [tmp_path]), ["a hen", "sea"]
    studio.dtype = torch.float32
    caplog.clear()
    load_clip(name, studio)
    assert "randomly" not in caplog.text  # as open_clip warns before the weights are in
    ours, pictures = load_clip(name, studio), torch.rand(2, 3, 224, 224, requires_grad=True)
    mean, deviation = torch.tensor([open_clip.OPENAI_DATASET_MEAN, open_clip.OPENAI_DATASET_STD])[..., None, None]
    found, wanted = ours.see(pictures), theirs.encode_image((pictures - mean) / deviation, normalize=True)
    torch.testing.assert_close(found, wanted)
    torch.testing.assert_close(*(torch.autograd.grad(each[:, 0].sum(), pictures)[0] for each in (found, wanted)))
    tokens = open_clip.get_tokenizer(architecture)(texts)
    torch.testing.assert_close(ours.read(texts), theirs.encode_text(tokens, normalize=True))
    assert ours.see(torch.rand(1, 3, ours.glance, ours.glance)).shape == (1, found.shape[1])
    assert not any(isinstance(layer, torch.nn.MultiheadAttention) for layer in ours.eye.tower.transformer.modules())

    asked_for, model = [], studio.model
    studio.model = lambda key, build: asked_for.append(key[1]) or model(key, build)
    again = load_clip(name, studio)
    assert torch.equal(again.read(texts), ours.read(texts)) and asked_for == ["image"]
    assert again.read(["a new prompt"]).isfinite().all() and asked_for == ["image", "text"]


@pytest.mark.skipif(not torch.backends.cpu.get_cpu_capability().startswith("AVX"), reason="int8 is for x86")
def test_in_int8_the_score_is_exact_and_the_gradient_nearly(cpu, monkeypatch):
    cpu.dtype, found = torch.float32, []
    clip, picture = load_clip(DEFAULT_MODEL, cpu), making.resize(making.photo(), (224, 224)).requires_grad_()
    for int8 in (False, True):
        monkeypatch.setattr(frozen_linear, "int8_is_faster", lambda int8=int8: int8)
        seen = clip.see(picture)
        found.append((seen, torch.autograd.grad(seen[:, ::7].sum(), picture)[0]))
    (seen, exact), (seen_too, rounded) = found
    torch.testing.assert_close(seen_too, seen)
    assert 0 < (rounded - exact).norm() < 0.25 * exact.norm()


def test_a_model_that_is_published_only_as_a_pickle_is_refused_before_its_download(tmp_path):
    with pytest.raises(AtelierError, match=r"pytorch_model.bin, a pickle.+ViTamin-S.datacomp1b.safetensors in"):
        load_clip("ViTamin-S.datacomp1b", Studio("cpu", [tmp_path]))
