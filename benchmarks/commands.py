"""Runs the command line in a process of its own, for its cold start and its peak memory."""

import json
import subprocess
import sys
import time
from typing import NamedTuple

import psutil


class Command(NamedTuple):
    job: float  # seconds, by its own account
    whole: float  # seconds, from a cold start
    peak: float  # GB


def command(*arguments: object) -> Command:
    began, peak = time.perf_counter(), 0
    line = [sys.executable, "-m", "comfyui_atelier.core.cli", *map(str, arguments), "--json", "--device", "cpu"]
    with psutil.Popen(line, stdout=subprocess.PIPE) as process:
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.02)
        return Command(json.loads(process.stdout.read())["seconds"], time.perf_counter() - began, peak / 1e9)
