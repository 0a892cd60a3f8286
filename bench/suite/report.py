"""Markdown on stdout."""

import os
import platform
import subprocess
import textwrap
from collections.abc import Iterable, Sequence
from pathlib import Path


def paragraph(text: str) -> None:
    print(textwrap.fill(text, 120, break_on_hyphens=False), end="\n\n", flush=True)


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Prints each row as it comes, so a long section shows its progress."""
    print(f"| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
    print(flush=True)


def machine(freshet: str, scale: float) -> None:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    model = next((line.partition(": ")[2] for line in lines if line.startswith("model name")), platform.machine())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    version = subprocess.check_output([freshet, "--version"], text=True).strip()
    paragraph(
        f"Freshet {version} on {len(os.sched_getaffinity(0))} cores of {model}, {memory:.0f} GiB, "
        f"{platform.freedesktop_os_release()['PRETTY_NAME']}. Load average at the start: {os.getloadavg()[0]:.1f}."
    )
    if scale != 1:
        paragraph(f"**A trial at scale {scale:g}: do not quote these figures.**")
