"""`make bench`: every speed benchmark in turn, each in a process of its own."""

import subprocess
import sys

for name in ("decoding", "rounding", "serving", "training", "terminal"):
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
