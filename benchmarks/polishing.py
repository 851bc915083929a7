"""How long a decoder should be polished, judged on training photographs that are held out for it."""

import math
import tempfile
import time
from pathlib import Path
from unittest import mock

import torch
from measuring import row, square
from painting import CPU, decoder_error, painted

from comfyui_atelier import core
from comfyui_atelier.core.files.images import list_images, read_image
from comfyui_atelier.core.painting.training import run as training
from comfyui_atelier.core.painting.training.distributed import ProcessGroup
from comfyui_atelier.core.painting.training.polishing import polished_decoder

_HELD_OUT, _STEPS = 30, 400  # one photograph in so many; of the training


def run(data: Path, _: float) -> None:
    squares = [square(read_image(path), 512) for path in list_images(data / "photos" / "train")]
    held_out = squares[::_HELD_OUT]
    rest = core.Photographs.from_pictures([each for number, each in enumerate(squares) if number % _HELD_OUT])
    began = time.process_time()
    with tempfile.TemporaryDirectory() as folder, mock.patch.object(training._Run, "polish"):
        artist = core.train(rest, core.MEDIA["oil"], Path(folder, "a"), core.TrainSettings(steps=_STEPS), studio=CPU)
    trained = time.process_time() - began
    paintings = [painted(subject, artist, effort="instant") for subject in held_out]
    row("not polished", f"{decoder_error(artist, paintings, held_out):.4f}")

    decoder = artist.networks.decoder
    unpolished = {name: weight.clone() for name, weight in decoder.state_dict().items()}
    for count in (10, 40):
        decoder.load_state_dict(unpolished)
        began, generator, alone = time.process_time(), torch.Generator().manual_seed(0), ProcessGroup(CPU.device)
        decoder.load_state_dict(polished_decoder(artist, rest.pixels, count, math.inf, generator, alone, CPU))
        share = (time.process_time() - began) / trained
        row(f"{count} paintings, {share:.0%} more time", f"{decoder_error(artist, paintings, held_out):.4f}")
