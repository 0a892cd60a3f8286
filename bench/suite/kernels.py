"""Runs bench/kernels.cpp."""

import json
import subprocess

from . import report
from .bench import ROOT, Bench, BenchError


def kernels(bench: Bench) -> None:
    subprocess.run([ROOT / "scripts/build", "release", "kernels"], check=True)
    command = [str(ROOT / "build/release/kernels"), "--benchmark_format=json"]
    if bench.scale < 1:
        command += ["--benchmark_filter=-/20000", "--benchmark_min_time=0.02"]
    rows = []
    for result in json.loads(subprocess.check_output(command))["benchmarks"]:
        name = result["name"].partition("/iterations")[0]
        if result.get("error_occurred"):
            raise BenchError(f"{name}: {result['error_message']}")
        slowest = f"{result['slowest_us']:,.0f}" if "slowest_us" in result else ""
        rows.append([f"`{name}`", f"{result['cpu_time']:,.2f}", slowest, f"{result['iterations']:,}"])
    report.paragraph(
        "One thread, a store in memory and default settings. An event is a whole round, with its lists, and the hot "
        "key grows by a quarter while it is timed. Lists and rows come from 100,000 ratings of 2,000 items by 2,000 "
        "users."
    )
    report.table(["Kernel", "Mean CPU µs", "Slowest, wall µs", "Runs"], rows)
