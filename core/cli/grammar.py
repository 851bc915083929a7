"""The command line's commands and options. Most options come from the jobs' settings."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable

from ..collage.library import LibrarySettings
from ..collage.settings import CollageSettings
from ..export import RenderSettings
from ..imagination import ImagineSettings
from ..painting.artist import CLASSIC
from ..painting.decoding import DecodeSettings
from ..painting.media import DEFAULT_MEDIUM, MEDIA
from ..painting.painter import PaintSettings
from ..painting.training import TrainSettings
from ..settings import Settings
from ..timelapse import TimelapseSettings
from . import commands
from .commands import Results
from .options import Parser, add_settings, path
from .terminal import TerminalStudio


def parser() -> ArgumentParser:
    root = Parser(prog="atelier", description="Paintings and collages made of marks.")
    subparsers = root.add_subparsers(required=True, metavar="COMMAND")

    def command(
        run: Callable[[Namespace, TerminalStudio], Results],
        settings: type[Settings] | None,
        *inputs: str,
        output: str = "",
    ) -> ArgumentParser:
        one = subparsers.add_parser(run.__name__.removeprefix("run_"), help=run.__doc__, description=run.__doc__)
        one.set_defaults(run=run)
        for name in inputs:
            one.add_argument(name, type=path, metavar=name.upper())
        if output:
            one.add_argument("-o", "--output", type=path, required=True, metavar=output)
        if settings:
            add_settings(one, settings)
        if settings is None or "seed" not in settings.model_fields:
            one.add_argument("--seed", type=int, default=0, help="Seeds whatever in the job is random.")
        one.add_argument("--device", help="cpu, cuda, cuda:1 or mps. The default is the best one present.")
        one.add_argument(
            "--models", type=path, action="append", default=[], metavar="DIR", help="A folder of CLIP and VGG files."
        )
        one.add_argument("--json", action="store_true", help="Print the results and the job's seconds as JSON.")
        return one

    def files(one: ArgumentParser, **abouts: str) -> None:
        for name, about in abouts.items():
            one.add_argument(f"--{name}", type=path, metavar="PATH", help=about)

    medium = {"metavar": "NAME|JSON", "help": f"{', '.join(MEDIA)}, or a JSON file of a medium's settings."}
    artist = {
        "metavar": "NAME|PATH",
        "help": f"A shipped artist, a trained one's file, or {CLASSIC}. Follows --medium.",
    }
    keep = "Also save the artwork here. An existing file is never overwritten."

    command(commands.run_demo, None, output="DIR").add_argument(
        "--size", type=int, default=1024, help="The long side in px."
    )
    one = command(commands.run_paint, PaintSettings, "image", output="OUT.png")
    files(
        one,
        artwork=keep,
        focus="White where strokes should be finer.",
        mask="Black where nothing is painted.",
        over="An artwork to paint over.",
    )
    for each in (one, command(commands.run_decode, DecodeSettings, "painting", output="OUT.png")):
        each.add_argument("--medium", **medium)  # type: ignore[arg-type]
        each.add_argument("--artist", **artist)  # type: ignore[arg-type]
    files(
        command(commands.run_dirdist, None, "first", "second"),
        map="Save the per-pixel map.",
        fields="Save both direction fields.",
    )
    one = command(commands.run_imagine, ImagineSettings, "subject", output="OUT.png")
    one.add_argument("inspirations", type=path, nargs="+", metavar="INSPIRATION")
    one.add_argument("--weights", type=float, nargs="+", metavar="W", help="One for each inspiration.")
    files(one, mask="White where the inspiration applies.")
    command(commands.run_patches, LibrarySettings, "dir", output="OUTDIR").add_argument(
        "--size", type=int, default=0, help="Each cut-out's long side in px. 0 keeps its own."
    )
    one = command(commands.run_collage, CollageSettings, output="OUT.png")
    one.add_argument(
        "--patches", type=path, action="append", default=[], metavar="DIR", help="A folder of cut-outs; may repeat."
    )
    one.add_argument(
        "--row", action="append", default=[], metavar="'A | B | C'", help="A row of regional prompts; may repeat."
    )
    files(
        one,
        artwork=keep,
        target="A picture to match.",
        background="A picture to paste on.",
        resume="An artwork to go on with.",
    )
    one = command(commands.run_render, RenderSettings, "artwork", output="OUT.png|.svg|.psd")
    files(one, timelapse="Also save a timelapse, as .webp.")
    one.add_argument("--frames", type=int, default=TimelapseSettings().frames, help="Frames in the timelapse.")
    one = command(commands.run_train, TrainSettings, "photo_dir", output="OUT.safetensors")
    one.add_argument("--medium", default=DEFAULT_MEDIUM, **medium)  # type: ignore[arg-type]
    return root
