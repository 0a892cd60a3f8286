"""Measures Freshet, and prints Markdown tables. Use a quiet machine."""

import argparse
import re
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from . import (
    backlog,
    cluster,
    cluster_cost,
    cluster_quality,
    growth,
    kernels,
    latency,
    papers,
    peers,
    report,
    throughput,
    wide,
)
from .bench import Bench, BenchError

# They run in this order. Growth and huge are first because a child's peak memory is never reported below its parent's.
SECTIONS: dict[str, Callable[[Bench], None]] = {
    "growth": growth.growth,
    "huge": growth.huge,
    "peers": peers.peers,
    "papers": papers.papers,
    "sources": papers.sources,
    "kernels": kernels.kernels,
    "latency": latency.latency,
    "backlog": backlog.backlog,
    "idle": throughput.idle,
    "http": throughput.http,
    "wide": wide.wide,
    "restart": growth.restart,
    "turns": growth.turns,
    "failover": cluster.failover,
    "cluster-quality": cluster_quality.quality,
    "cluster-cost": cluster_cost.cost,
}
VARIABLES = """variables:
  REAL_LOGS      a folder with ml-1m.dat.gz (user::item::rating), ml-100k.tsv.gz (user, item, rating, time) and
                 movietweetings.dat.gz (user::item::rating::time), and the splits that docs/quality.md describes;
                 without it, the sections on them are skipped
  FRESHET        the binary to measure, in place of a new build
  WHEEL          for wide: the wheel to measure, in place of a new one
  BENCH_PYTHON   a Python that has bench/requirements.txt, in place of build/bench-venv
  BENCH_BROKERS  a Kafka on which to create and delete topics, in place of one started on loopback"""


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="bench/run", description=__doc__, epilog=VARIABLES, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"{', '.join(SECTIONS)} (default: all)")
    parser.add_argument("--scale", type=float, default=1, help="shrinks logs and durations for a trial, such as 0.02")
    parser.add_argument(
        "--state", type=Path, help="for restart and turns: copy this state of growth's log instead of building one"
    )
    parser.add_argument("--sessions", action="store_true", help="for growth and restart: users who act in sessions")
    parser.add_argument(
        "--rows", default="", metavar="PATTERN", help="for wide: only rows whose name matches, such as '^HTTP|dump'"
    )
    arguments = parser.parse_args()
    try:
        arguments.rows = re.compile(arguments.rows)
    except re.error as error:
        parser.error(f"--rows is no regular expression: {error}")
    if unknown := set(arguments.sections) - set(SECTIONS):
        parser.error(f"no section {', '.join(sorted(unknown))}; choose from {', '.join(SECTIONS)}")
    if not 0.001 <= arguments.scale <= 1:
        parser.error("--scale must be from 0.001 to 1")
    if arguments.state and not arguments.state.is_dir():
        parser.error(f"{arguments.state} is not a folder")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    failed = False
    with tempfile.TemporaryDirectory(prefix="freshet-bench-") as work, ExitStack() as cleanup:
        bench = Bench(Path(work), arguments.scale, arguments.state, arguments.sessions, arguments.rows, cleanup)
        report.machine(bench.freshet, bench.scale)
        for name, section in SECTIONS.items():
            if arguments.sections and name not in arguments.sections:
                continue
            report.paragraph(f"## {name.capitalize().replace('-', ' ')}")
            try:
                section(bench)
            except (BenchError, subprocess.CalledProcessError) as error:
                report.paragraph(f"Failed: {error}")
                failed = True
    return int(failed)


sys.exit(main())
