"""For `python -m` and `torchrun -m`."""

import sys

from . import main

sys.exit(main())
