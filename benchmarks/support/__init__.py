"""What the benchmarks share. They also borrow the tests' throw-away worlds and scripted agents."""

import sys
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]

sys.path.append(str(CHECKOUT))
