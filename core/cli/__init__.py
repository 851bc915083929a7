"""The `atelier` command."""

from collections.abc import Sequence

from ..runtime.errors import AtelierError
from .grammar import parser
from .messages import announce_start, tell
from .options import read_settings
from .signals import Interrupted


def main(arguments: Sequence[str] | None = None) -> int:
    try:
        given = parser().parse_args(arguments)
        if given.settings:
            read_settings(given, given.settings)
        announce_start()
        from .running import run  # only now, since it imports torch

        run(given)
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
