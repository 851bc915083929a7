"""What each command of `grammar.py` does. Each returns its results by name, the one to print first."""

from .collage import run_collage, run_patches
from .demo import run_demo
from .imagination import run_dirdist, run_imagine
from .painting import run_decode, run_paint, run_revise, run_styles
from .render import run_render
from .training import run_train
from .video import run_animate

COMMANDS = {
    "demo": run_demo,
    "paint": run_paint,
    "animate": run_animate,
    "revise": run_revise,
    "decode": run_decode,
    "styles": run_styles,
    "train": run_train,
    "dirdist": run_dirdist,
    "imagine": run_imagine,
    "patches": run_patches,
    "collage": run_collage,
    "render": run_render,
}
