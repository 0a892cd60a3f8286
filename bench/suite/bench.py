"""What the sections share: the binary, a scratch folder, a Kafka, and a way to time a command."""

import os
import re
import subprocess
import tempfile
import time
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from . import report

ROOT = Path(__file__).resolve().parents[2]

Settings = dict[str, str | int]


class BenchError(Exception):
    """A section cannot give its figures. The other sections still run."""


@dataclass
class Cost:
    wall: float
    cpu: float
    peak_mib: float = 0


def flags(settings: Settings) -> list[str]:
    return [word for name, value in settings.items() for word in ("--set", f"{name}={value}")]


def real_log(name: str) -> Path | None:
    """None, with a note in the report, if REAL_LOGS does not have it."""
    folder = os.environ.get("REAL_LOGS")
    if folder and Path(folder, name).is_file():
        return Path(folder, name)
    report.paragraph(f"Skipped: REAL_LOGS does not name a folder with {name}.")
    return None


@dataclass
class Bench:
    work: Path
    scale: float
    given_state: Path | None
    sessions: bool
    rows: re.Pattern[str]
    cleanup: ExitStack

    @cached_property
    def freshet(self) -> str:
        if binary := os.environ.get("FRESHET"):
            return binary
        subprocess.run([ROOT / "scripts/build"], check=True)
        return str(ROOT / "build/release/freshet")

    @cached_property
    def brokers(self) -> str:
        if brokers := os.environ.get("BENCH_BROKERS"):
            return brokers
        script = ROOT / "scripts/kafka"
        variables = {**os.environ, "KAFKA_DIR": str(self.work / "kafka"), "KAFKA_PORT": "19292"}
        self.cleanup.callback(lambda: subprocess.run([script, "kill"], env=variables, check=False))
        return subprocess.check_output([script, "start"], env=variables, text=True).strip()

    def events(self, full: int) -> int:
        return round(full * self.scale)

    def seconds(self, full: float) -> float:
        return max(2, full * self.scale)

    def generate(self, name: str, events: int, users: int, items: int) -> Path:
        log = self.work / f"{name}.csv"
        with log.open("w") as out:
            sizes = [f"--events={events}", f"--users={users}", f"--items={items}"]
            subprocess.run([self.freshet, "generate", "--csv", *sizes], stdout=out, check=True)
        return log

    def timed(self, *arguments: str | Path) -> Cost:
        """Runs a command of Freshet's to its end."""
        with tempfile.TemporaryFile("w+") as log:
            start = time.monotonic()
            with subprocess.Popen([self.freshet, *arguments], stdout=subprocess.DEVNULL, stderr=log) as process:
                try:
                    _, status, usage = os.wait4(process.pid, 0)
                except KeyboardInterrupt:
                    process.kill()
                    raise
            wall = time.monotonic() - start
            if status != 0:
                log.seek(0)
                raise BenchError(f"freshet {arguments[0]}: {log.read()}")
        return Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)

    def replay(self, log: Path, state: Path, settings: Settings) -> Cost:
        """Lists are encoded and the state is stored, as in service."""
        return self.timed("replay", log, "--state", state, "--out", os.devnull, *flags(settings))
