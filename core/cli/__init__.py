"""The `atelier` command."""

import json
import sys
from collections.abc import Sequence

from ..errors import AtelierError
from ..studio import job
from .grammar import parser
from .outputs import check_outputs
from .terminal import TerminalStudio


def main(arguments: Sequence[str] | None = None) -> int:
    try:
        given = parser().parse_args(arguments)
        check_outputs(given)
        with TerminalStudio(given.device, given.models) as studio:
            result = job(given.run)(given, studio)
    except AtelierError as error:
        print(f"atelier: {' '.join(str(error).splitlines())}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("atelier: Cancelled.", file=sys.stderr)
        return 130
    if result is not None:
        print(
            json.dumps({**result, "seconds": round(studio.seconds, 4)}) if given.json else next(iter(result.values()))
        )
    return 0
