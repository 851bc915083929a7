"""Runs a command whose arguments have been read, and prints its results."""

import json
import sys
from argparse import Namespace

from ..runtime.errors import AtelierError
from ..runtime.jobs import job
from .commands import COMMANDS
from .outputs import check_outputs
from .signals import Interrupted
from .terminal import TerminalStudio


@job
def run(given: Namespace) -> None:
    check_outputs(given)
    with TerminalStudio(given.device, given.models) as studio, studio.signals.handled():
        result = COMMANDS[given.command](given, studio)
    if result is not None:
        _print(
            json.dumps({**result, "seconds": round(studio.seconds, 4)}) if given.json else next(iter(result.values()))
        )
    if studio.signals.received:
        raise Interrupted(studio.signals.received, "Stopped early, and saved the work so far.")
    if result and (failed := result.get("failed")):
        raise AtelierError(f"Not all were made. {' '.join(failed.values())}")


def _print(line: object) -> None:
    """A pipe on Windows can't carry every script."""
    print(str(line).encode(encoding := sys.stdout.encoding or "utf-8", "backslashreplace").decode(encoding))
