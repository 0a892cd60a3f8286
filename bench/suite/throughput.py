"""The service with nothing to do, and with HTTP requests."""

import os
import subprocess
import time

from . import report
from .bench import ROOT, Bench, flags
from .service import running
from .topics import new_topics

CHECKPOINT_INTERVAL = 10


def idle(bench: Bench) -> None:
    events, seconds = bench.events(100_000), bench.seconds(10)
    log = bench.generate("idle", events, users=2_000, items=1_000)
    with new_topics(bench.brokers) as topics:
        bench.timed("send", log, "--brokers", topics.brokers, *flags(topics.settings()))
        with running(bench, topics, bench.work / "idle-state", {}) as service:
            service.wait_until_settled()
            time.sleep(bench.seconds(CHECKPOINT_INTERVAL + 1))
            before = service.cpu_seconds()
            time.sleep(seconds)
            share = (service.cpu_seconds() - before) / seconds
    report.paragraph(f"`run` with default settings, once {events:,} events are published and stored.")
    report.table(["Watched for", "Share of a core"], [[f"{seconds:g} s", f"{share:.1%}"]])


def http(bench: Bench) -> None:
    seconds, history = round(bench.seconds(15)), bench.events(1_000_000)
    with new_topics(bench.brokers) as topics:
        names = {f"FRESHET_{name.upper().replace('.', '_')}": str(value) for name, value in topics.settings().items()}
        variables = {**os.environ, **names, "FRESHET": bench.freshet, "BENCH_BROKERS": bench.brokers}
        output = subprocess.check_output([ROOT / "bench/http.sh", str(seconds), str(history)], env=variables, text=True)
    report.paragraph(f"`bench/http.sh {seconds} {history}`")
    report.table(["Of", "Result"], [line.split(maxsplit=1) for line in output.splitlines()])
