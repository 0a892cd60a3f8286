"""`freshet run` as a child process."""

import os
import re
import subprocess
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from .bench import Bench, BenchError, Settings, flags
from .topics import Topics

PATIENCE = 900
# A service is idle if it uses less than this share of a core for so many seconds.
IDLE_SHARE, IDLE_SECONDS = 0.1, 0.5
HTTP = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@dataclass
class Service:
    process: subprocess.Popen[bytes]
    log: Path
    started: float

    def wait_until(self, condition: Callable[[], object], pause: float = 0.25, patience: float = PATIENCE) -> None:
        deadline = time.monotonic() + patience
        while not condition():
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise BenchError(f"the service ended or hangs: {self.log.read_text()}")
            if pause > 0:
                time.sleep(pause)

    def address(self) -> str:
        return str(re.findall(r"http://(127\.0\.0\.1:\d+)", self.log.read_text())[0])

    def metrics(self) -> dict[str, float]:
        with HTTP.open(f"http://{self.address()}/metrics", timeout=60) as answer:
            samples = (line.rpartition(" ") for line in answer.read().decode().splitlines() if line[:1].isalpha())
            return {name: float(value) for name, _, value in samples}

    def wait_until_started(self, pause: float = 0.25) -> None:
        self.wait_until(lambda: "publishing to" in self.log.read_text(), pause)

    def wait_for_records(self, records: int, patience: float) -> None:
        self.wait_until(lambda: self.metrics()["freshet_records_total"] >= records, pause=1, patience=patience)

    def wait_until_settled(self) -> None:
        """Until the input is drained, and no list waits or has gone out since the last look."""
        published = -1.0

        def settled() -> bool:
            nonlocal published
            now = self.metrics()
            before, published = published, now["freshet_published_lists_total"]
            work = now["freshet_lag_records"] + now["freshet_waiting_lists"]
            return now["freshet_ready"] == 1 and work == 0 and published == before

        self.wait_until_started()
        self.wait_until(settled, pause=0.5)

    def wait_until_idle(self) -> None:
        """After a start, the service spends its spare time on sums and indexes, which no metric shows."""

        def idle() -> bool:
            before = self.cpu_seconds()
            time.sleep(IDLE_SECONDS)
            return self.cpu_seconds() - before < IDLE_SHARE * IDLE_SECONDS

        self.wait_until(idle, pause=0, patience=60)

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def peak_mib(self) -> float:
        return int(re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{self.process.pid}/status").read_text())[0]) / 1024

    def shards(self) -> set[int]:
        owned = (name for name, value in self.metrics().items() if name.startswith("freshet_shard_owned") and value)
        return {int(name.split('"')[1]) for name in owned}


@contextmanager
def running(bench: Bench, topics: Topics, state: Path, settings: Settings) -> Iterator[Service]:
    log = bench.work / f"{state.name}.log"
    options = flags({**topics.settings(), "http.listen": "127.0.0.1:0", **settings})
    command = [bench.freshet, "run", "--brokers", topics.brokers, "--state", str(state), *options]
    started = time.monotonic()
    with log.open("w") as out, subprocess.Popen(command, stderr=out) as process:
        try:
            yield Service(process, log, started)
        finally:
            process.terminate()
