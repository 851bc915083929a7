"""What a command says to its user."""

import sys
from contextlib import suppress


def tell(message: str) -> None:
    """One line for the user, clear of the progress bar and of the results on standard output."""
    from tqdm import tqdm  # here, so that `--help` does not wait for it

    with suppress(OSError):  # the terminal may have been closed
        tqdm.write(f"atelier: {' '.join(message.splitlines())}", sys.stderr)


def announce_start() -> None:
    """Torch takes seconds to import. Whatever is shown next overwrites this."""
    if sys.stderr.isatty():
        print("Starting", end="\r", file=sys.stderr, flush=True)
