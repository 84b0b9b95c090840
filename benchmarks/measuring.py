"""Listing pictures for the command, and running it while measuring its time and memory."""

import csv
import os
import subprocess
import sys
import time
from typing import NamedTuple

# A child's `ru_maxrss` starts at its parent's, so the command reports its own peak.
_COMMAND = """
import atexit, sys
atexit.register(lambda: print(open("/proc/self/status").read(), file=sys.stderr))
from mien.cli import main
main()
"""


class Run(NamedTuple):
    output: str
    seconds: float
    megabytes: float


def run_mien(*arguments, source=None):
    """`source` is the folder that holds another version of the package."""
    environment = source and os.environ | {"PYTHONPATH": str(source)}
    command = [sys.executable, "-c", _COMMAND, *map(str, arguments)]
    started = time.perf_counter()
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    seconds = time.perf_counter() - started
    if done.returncode:
        raise SystemExit(done.stderr)
    return Run(done.stdout, seconds, int(done.stderr.split("VmHWM:")[1].split()[0]) / 1024)


def write_labels(path, pictures, labels):
    with open(path, "w", newline="") as file:
        csv.writer(file).writerows(
            [["path", *labels], *zip(pictures, *labels.values(), strict=True)]
        )
    return path
