"""The `atelier` command."""

import json
import sys
from collections.abc import Sequence

from ..runtime.errors import AtelierError
from ..runtime.jobs import job
from .grammar import parser
from .outputs import check_outputs
from .signals import Interrupted
from .terminal import TerminalStudio, tell


def main(arguments: Sequence[str] | None = None) -> int:
    try:
        _run(arguments)
    except AtelierError as error:
        tell(str(error))
        return 1
    except Interrupted as interruption:
        tell(str(interruption))
        return interruption.status
    except KeyboardInterrupt:
        tell("Cancelled.")
        return 130
    return 0


@job
def _run(arguments: Sequence[str] | None) -> None:
    given = parser().parse_args(arguments)
    check_outputs(given)
    with TerminalStudio(given.device, given.models) as studio, studio.signals.handled():
        result = given.run(given, studio)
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
