"""The `atelier` command."""

import json
import sys
from collections.abc import Sequence

from ..runtime.errors import AtelierError
from ..runtime.jobs import job
from .grammar import parser
from .outputs import check_outputs
from .terminal import TerminalStudio


def main(arguments: Sequence[str] | None = None) -> int:
    try:
        _run(arguments)
    except AtelierError as error:
        print(f"atelier: {' '.join(str(error).splitlines())}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("atelier: Cancelled.", file=sys.stderr)
        return 130
    return 0


@job
def _run(arguments: Sequence[str] | None) -> None:
    given = parser().parse_args(arguments)
    check_outputs(given)
    with TerminalStudio(given.device, given.models) as studio:
        result = given.run(given, studio)
    if result is None:
        return
    line = json.dumps({**result, "seconds": round(studio.seconds, 4)}) if given.json else next(iter(result.values()))
    # A pipe on Windows can't carry every script.
    print(str(line).encode(encoding := sys.stdout.encoding or "utf-8", "backslashreplace").decode(encoding))
