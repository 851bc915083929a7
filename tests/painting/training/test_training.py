import hashlib
import json
import subprocess
import sys

import making
import pytest
import torch

from comfyui_atelier import core
from comfyui_atelier.core import MEDIA, AtelierError, Photographs, TrainSettings, load_artist, train
from comfyui_atelier.core.imaging.pictures import blur, cover
from comfyui_atelier.core.painting.artist import SHIPPED, read_artist
from comfyui_atelier.core.painting.networks import Discriminator, initialise
from comfyui_atelier.core.painting.training import run as training
from comfyui_atelier.core.painting.training.model import TrainingModel, _adversarial, study

INSTANT = core.PaintSettings(strokes=1000, effort="instant")


@pytest.fixture(scope="module")
def photographs():
    return Photographs.from_pictures(
        torch.cat([cover(making.photo(name, 300), (256, 256)) for name in ("cat", "coffee")])
    )


def weights(artist):
    return torch.nn.utils.parameters_to_vector(artist.networks.parameters())


def test_training_lowers_the_loss_and_every_head_learns(photographs, tmp_path, cpu):
    def loss(steps):
        settings = TrainSettings(steps=steps, batch=2, crop=64)
        artist = train(photographs, MEDIA["flat"], tmp_path / f"{steps}.safetensors", settings, studio=cpu)
        model = TrainingModel(MEDIA["flat"], settings)
        model.load_state_dict(artist.networks.state_dict(), assign=True)
        return artist, float(model(making.resize(photographs.pixels / 255, (64, 64)), cpu.generator(0)).detach())

    (_, before), (artist, after) = loss(1), loss(60)
    assert after < before - 0.1
    heads = {name: weight for name, weight in artist.networks.state_dict().items() if "_out.weight" in name}
    assert len(heads) == 4 and all(weight.flatten(1).abs().amax(1).min() > 0 for weight in heads.values())


def test_the_discriminator_learns_what_is_real_and_alone_teaches_the_decoder(photographs, cpu):
    critic, real = Discriminator(), making.resize(photographs.pixels / 255, (48, 48))
    initialise(critic, cpu.generator(0))
    made, adam = blur(real, 3.0).requires_grad_(), torch.optim.Adam(critic.parameters(), 2e-3)
    for _ in range(60):
        adam.zero_grad()
        _adversarial(critic, real, made).backward()
        adam.step()
    assert critic(real).mean() > 0.8 and critic(made).mean() < 0.2
    (slope,) = torch.autograd.grad(_adversarial(critic, real, made), made)
    assert critic(made - 0.01 * slope.sign()).mean() > critic(made).mean() + 0.02


def test_a_discriminator_joins_a_training_that_otherwise_repeats(photographs, tmp_path, cpu):
    settings = [TrainSettings(steps=3, batch=1, crop=32, discriminator=weight) for weight in (1, 1, 4)]
    first, again, harsher = (
        weights(train(photographs, MEDIA["flat"], tmp_path / f"{i}.safetensors", each, studio=cpu))
        for i, each in enumerate(settings)
    )
    assert torch.equal(first, again) and not torch.equal(first, harsher)


BRIEFLY = TrainSettings(steps=2, batch=1, crop=32, discriminator=1)  # which leaves polishing out


def test_a_training_whose_name_is_taken_meanwhile_keeps_both_artists(photographs, tmp_path, cpu):
    path, rival = tmp_path / "mine.safetensors", BRIEFLY.but(realism=0.2)

    class Interrupted(core.Studio):
        def check(self):
            if not path.exists():
                train(photographs, MEDIA["flat"], path, rival, studio=cpu)

    ours = train(photographs, MEDIA["flat"], path, BRIEFLY, studio=Interrupted("cpu"))
    assert ours.file.name == "mine-2.safetensors"
    assert [load_artist(file).provenance.settings["realism"] for file in (path, ours.file)] == [0.2, 1]


def test_a_training_can_start_from_another_artist_and_says_so(photographs, tmp_path, cpu):
    ink = load_artist("ink")
    made = train(photographs, MEDIA["ink"], tmp_path / "mine.safetensors", BRIEFLY, start=ink, studio=cpu)
    assert (weights(made) - weights(ink)).abs().max() < 0.01 < weights(ink).std()
    assert load_artist(made.file).provenance.started_from == ink.provenance


def test_photographs_of_mixed_sizes_are_one_set(photographs):
    both = Photographs.from_pictures([making.photo("rocket", 40), making.photo("astronaut", 90)]) + photographs
    assert len(both.pixels) == len(set(both.digests)) == 4


def test_a_cancelled_training_resumes_and_another_never_overwrites_it(photographs, tmp_path, cpu, monkeypatch):
    path, settings = tmp_path / "mine.safetensors", TrainSettings(steps=8, batch=1, seed=3)
    with pytest.raises(making.Cancelled):
        train(photographs, MEDIA["ink"], path, settings, studio=making.CancelsAfter(6))
    stopped, checkpoint = read_artist(path)
    assert 0 < stopped.provenance.steps < 8 and checkpoint["variance"].max() > 0

    kept = path.read_bytes()
    with pytest.raises(AtelierError, match="another training"):
        train(photographs, MEDIA["oil"], path, settings, studio=cpu)
    assert path.read_bytes() == kept

    steps = []
    monkeypatch.setattr(
        "comfyui_atelier.core.painting.training.model.study", lambda *given: steps.append(1) or study(*given)
    )
    done = train(photographs, MEDIA["ink"], path, settings, studio=cpu)
    assert len(steps) == 8 - stopped.provenance.steps
    assert (done.provenance.steps, done.provenance.finished, read_artist(path)[1]) == (8, True, {})
    assert (done.medium, done.provenance.settings["seed"], done.provenance.training_list) == (
        MEDIA["ink"],
        3,
        photographs.list_digest,
    )
    assert torch.equal(weights(done), weights(load_artist(path)))
    assert torch.equal(weights(done), weights(train(photographs, MEDIA["ink"], path, settings, studio=cpu)))


def test_polishing_improves_the_decoder_and_a_cancel_leaves_it_to_do(photographs, tmp_path, cpu, monkeypatch):
    def cancel(*_):
        raise making.Cancelled

    path, settings, cat = tmp_path / "mine.safetensors", TrainSettings(steps=4, batch=1), photographs.pixels[:1] / 255
    with monkeypatch.context() as patch, pytest.raises(making.Cancelled):
        patch.setattr(training, "polished_decoder", cancel)
        train(photographs, MEDIA["ink"], path, settings, studio=cpu)
    monkeypatch.setattr(training, "_STEPS_EARNING_A_PAINTING", 1)
    rough, done = load_artist(path), train(photographs, MEDIA["ink"], path, settings, studio=cpu)
    assert (rough.provenance.finished, done.provenance.finished, done.provenance.steps) == (False, True, 4)
    drawings = [core.render_artwork(core.paint(cat, each, INSTANT, studio=cpu)) for each in (rough, done)]
    before, after = (core.decode(drawings[0], each, core.DecodeSettings(strokes=1000)) for each in (rough, done))
    assert torch.equal(*drawings) and making.difference(after, cat) < 0.8 * making.difference(before, cat)


def test_a_training_keeps_to_its_minutes_polishing_included(photographs, tmp_path, cpu, monkeypatch):
    """By a clock that moves half a second at each check for Cancel."""
    now, notes = [0.0], set()
    monkeypatch.setattr("time.monotonic", lambda: now[0])
    monkeypatch.setattr(core.Studio, "check", lambda _: now.__setitem__(0, now[0] + 0.5))
    monkeypatch.setattr(core.Studio, "show", lambda _, fraction, __, note: notes.add((fraction > 0.88, note[:4])))
    settings = TrainSettings(minutes=1, batch=1, crop=32)
    done = train(photographs, MEDIA["flat"], tmp_path / "mine.safetensors", settings, studio=cpu).provenance
    assert done.finished and 57 < done.seconds < 63 and (True, "step") in notes

    kept = (path := tmp_path / "mine.safetensors").read_bytes()
    assert train(photographs, MEDIA["flat"], path, settings, studio=cpu).provenance.steps == done.steps
    assert path.read_bytes() == kept
    longer = train(photographs, MEDIA["flat"], path, settings.but(minutes=1.1), studio=cpu).provenance
    assert longer.finished and longer.steps >= done.steps + 4 and longer.seconds < 72


def test_a_batch_shrinks_to_fit_and_loses_no_step(photographs, tmp_path, cpu, monkeypatch):
    batches = []

    def cramped(network, medium, subject, *rest):
        batches.append(len(subject))
        if len(batches) > 2 and len(subject) > 1:
            raise torch.OutOfMemoryError
        return study(network, medium, subject, *rest)

    monkeypatch.setattr("comfyui_atelier.core.painting.training.model.study", cramped)
    monkeypatch.setattr(core.Studio, "free_memory", lambda _: 3 * 32**2 * training._BYTES_PER_PIXEL)
    done = train(photographs, MEDIA["flat"], tmp_path / "mine.safetensors", TrainSettings(steps=4, crop=32), studio=cpu)
    assert batches == [3, 3, 3, 1, 1] and done.provenance.steps == 4


def test_the_preview_shows_a_whole_painting_above_the_loss(photographs, tmp_path, cpu, monkeypatch):
    monkeypatch.setattr("comfyui_atelier.core.optim.loop.REPORT_SECONDS", -1)
    shown = []
    monkeypatch.setattr(core.Studio, "show", lambda _, __, preview, ___: preview and shown.append(preview()))
    train(photographs, MEDIA["flat"], tmp_path / "mine.safetensors", TrainSettings(steps=3, batch=1), studio=cpu)
    sample, chart = shown[-1].split([340, 130], 2)
    assert making.correlation(sample[..., :340], photographs.pixels[:1] / 255) > 0.8
    assert (chart[0, 0] - chart[0, 2] > 0.3).sum() > 200


def test_two_processes_under_torchrun_share_their_gradients(tmp_path):
    making.sample("cat").save(tmp_path / "cat.png")
    command = [
        "-m",
        "comfyui_atelier.core.cli",
        "train",
        tmp_path,
        "--steps",
        "3",
        "--batch",
        "1",
        "--device",
        "cpu",
        "--json",
        "-o",
    ]
    for count in (1, 2):
        torchrun = [
            sys.executable,
            "-m",
            "torch.distributed.run",
            "--standalone",
            "--local-addr=127.0.0.1",
            f"--nproc-per-node={count}",
        ]
        done = subprocess.run(
            [*torchrun, *command, tmp_path / "out" / f"{count}.safetensors"],
            capture_output=True,
            text=True,
            timeout=240,
        )
        assert done.returncode == 0, done.stderr
        assert json.loads(done.stdout)["steps"] == 3
    alone, together = (weights(load_artist(tmp_path / "out" / f"{count}.safetensors")) for count in (1, 2))
    assert 0 < (alone - together).abs().max() < 0.01 and (tmp_path / "out" / "2.sample.png").exists()


def test_the_shipped_artists_are_small_and_name_the_published_photographs():
    digests = sorted(line.split(",")[1] for line in (SHIPPED / "photographs.csv").read_text("utf-8").splitlines()[1:])
    published = hashlib.sha256("".join(f"{digest}\n" for digest in digests).encode()).hexdigest()
    provenances = [load_artist(name).provenance for name in MEDIA]
    for each in provenances:  # which grows, until every ancestor is in it
        provenances += [each.started_from] * bool(each.started_from)
    assert {each.training_list for each in provenances} == {published}
    assert sum(file.stat().st_size for file in SHIPPED.iterdir()) < 32e6
