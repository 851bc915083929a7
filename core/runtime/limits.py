"""How much Atelier accepts. Each limit is checked before the work that it bounds."""

from .errors import AtelierError

SIDE = 16_384  # px, of any picture made
PIXELS = 150_000_000  # of any picture read
LIBRARY_PIXELS = 600_000_000  # of all the cut-outs of one library or artwork
STROKES = 50_000  # in one painting
PATCHES = 5_000  # in one collage
CUTOUTS = 5_000  # in one library
BRUSHES = 32  # scans of brush marks in one medium
SCAN_PIXELS = 64_000_000  # of one scan of brush marks or of paper
LAYERS = 64  # in one artwork
STEPS = 100_000  # of one optimisation
INSPIRATIONS = 16  # in one imagination
REGIONS = 64  # prompts in one composition
FRAMES = 200_000  # of one video
VIDEO_SIDE = 4_096  # px, of its frames
CLIP_PIXELS = 1_000_000_000  # of all the frames that one node paints
PAIRS = 50_000_000  # (tile, mark) overlaps in one render
PSD_PIXELS = 1_300_000_000  # of all the layers of one PSD
INKS = 24  # pens in a plot, or separations of a print
PLOT_LINES = 1_000_000  # in one plot
FILE_BYTES = 2**31  # of an artwork, an artist or a patch set
EDIT_BYTES = 4 * 2**20  # of the editor's state


def at_most(amount: int, limit: int, what: str) -> None:
    """Refuse an amount past its limit."""
    if amount > limit:
        raise AtelierError(f"Too many {what}: {amount:,}, and the limit is {limit:,}.")
