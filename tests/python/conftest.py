"""A small log, the command to compare the package with, and a running service."""

import contextlib
import json
import random
import secrets
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import httpx
import pandas as pd
import pytest

ROOT = Path(__file__).parents[2]

Found = TypeVar("Found")


def command(*words: str | Path, stdin: str = "") -> str:
    done = subprocess.run(["freshet", *words], input=stdin, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def json_lines(*words: str | Path, stdin: Iterable[Any] = ()) -> list[Any]:
    lines = command(*words, stdin="".join(json.dumps(each) + "\n" for each in stdin))
    return [json.loads(line) for line in lines.splitlines()]


def ids(answer: Any) -> list[str]:
    return [entry["id"] for entry in answer["list"]]


@pytest.fixture(scope="session")
def log() -> pd.DataFrame:
    """Ratings by users of three tastes, out of time order."""
    chance = random.Random(1)
    rows = [
        (user, user % 3 * 10 + chance.randrange(14), chance.randint(2, 10) / 2, 1_700_000_000 + chance.randrange(10**6))
        for user in range(30)
        for _ in range(8)
    ]
    frame = pd.DataFrame(rows, columns=["user_id", "item_id", "rating", "timestamp"])
    return frame.assign(timestamp=pd.to_datetime(frame.timestamp, unit="s"))


@pytest.fixture(scope="session")
def replayed(log: pd.DataFrame, tmp_path_factory: pytest.TempPathFactory) -> Path:
    """The state that the command makes of the log as CSV. Tests only read it."""
    state = tmp_path_factory.mktemp("replayed")
    command("replay", "-", "--state", state, stdin=log.to_csv(index=False))
    return state


def wait_for(attempt: Callable[[], Found | None]) -> Found:
    deadline = time.monotonic() + 60
    while not (found := attempt()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


@dataclass
class Service:
    url: str
    token: str

    def get(self, path: str) -> httpx.Response:
        return httpx.get(self.url + path, headers={"Authorization": f"Bearer {self.token}"}, timeout=60)


@pytest.fixture(scope="session")
def service(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Service]:
    """`freshet run` on Apache Kafka, as the example hand_over.py starts it."""
    brokers = subprocess.check_output([ROOT / "scripts/kafka", "start"], text=True).strip()
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    service, name = Service(f"http://{address}", secrets.token_hex(16)), secrets.token_hex(4)
    settings = [f"http.listen={address}", f"http.token={service.token}", "http.accept_events=true"]
    settings += [f"kafka.{topic}={name}.{topic}" for topic in ("input", "output", "dead_letters")]
    flags = [word for setting in settings for word in ("--set", setting)]
    # Something must be popular now, and the example's history is old.
    recent = "".join(f"fan-{fan},hit-{hit}\n" for hit in range(4) for fan in range(9 - hit))
    command("send", "-", "--brokers", brokers, *flags, stdin="user,item\nfay,stove\n" + recent)

    example = [sys.executable, ROOT / "examples/python/hand_over.py", brokers, tmp_path_factory.mktemp("state")]
    with subprocess.Popen([*map(str, example), *flags]) as process:

        def is_ready() -> bool:
            assert process.poll() is None
            with contextlib.suppress(httpx.TransportError):
                return service.get("/readyz").is_success
            return False

        try:
            wait_for(is_ready)
            yield service
        finally:
            process.terminate()
    assert process.returncode == 0
