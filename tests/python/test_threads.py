"""Threads, Ctrl-C, forks and the interpreter's end."""

import itertools
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import freshet
import pandas as pd
import pytest
from freshet._call import Call
from freshet._progress import ProgressLine


def long_log(rows: int) -> pd.DataFrame:
    return pd.DataFrame({"user": [n % 997 for n in range(rows)], "item": [n * n % 1009 for n in range(rows)]})


def press_ctrl_c_during(task: str, monkeypatch: pytest.MonkeyPatch) -> None:
    """From another thread, once the engine has spoken of the task."""
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A job in the background starts without it.
    pressed = threading.Lock()

    def hear(*said: object) -> None:
        if task in str(said) and pressed.acquire(blocking=False):
            threading.Timer(0.01, os.kill, (os.getpid(), signal.SIGINT)).start()

    monkeypatch.setattr(Call, "progress", hear)
    monkeypatch.setattr(Call, "log", hear)


def test_threads_see_whole_replays_only(log: pd.DataFrame) -> None:
    with freshet.Engine(settings={"batch.max_events": 7}) as engine, ThreadPoolExecutor(5) as pool:
        replays = [pool.submit(engine.replay, log[start : start + 40]) for start in range(0, 160, 40)]
        dump = pool.submit(engine.dump, "item_neighbors")
        seen = set()
        while not all(each.done() for each in replays):
            seen.add(engine.recommend(user=1)["seq"])
        assert [each.result() for each in replays] == [[]] * 4 and dump.exception() is None
        assert seen <= {0, 40, 80, 120, 160} and engine.recommend()["seq"] == 160


def test_a_generator_of_events_may_ask_but_not_replay() -> None:
    with freshet.Engine() as engine:
        engine.replay({"user": "ann", "item": engine.recommend()["seq"] + n} for n in range(3))

        def replaying() -> Iterator[dict[str, str]]:
            yield {"user": "bob", "item": "tea"}
            engine.replay([])

        with pytest.raises(freshet.EngineError, match="busy"):
            engine.replay(replaying())
        assert engine.recommend()["seq"] == 3


@pytest.mark.parametrize("on_disk", [False, True])
def test_ctrl_c_leaves_the_state_as_it_was(
    on_disk: bool, log: pd.DataFrame, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    with freshet.Engine(tmp_path if on_disk else None, {"batch.max_events": 10}) as engine:
        engine.replay(log)
        before = engine.dump("recommendations"), engine.dump("item_neighbors")
        works: dict[str, Callable[[], object]] = {
            "replaying": partial(engine.replay, long_log(50_000)),
            "Epoch": partial(engine.train, 100_000),
        }
        for task, work in works.items():
            press_ctrl_c_during(task, monkeypatch)
            with pytest.raises(KeyboardInterrupt):
                work()
            assert (engine.dump("recommendations"), engine.dump("item_neighbors")) == before
        engine.replay(log[:1])
        assert engine.recommend()["seq"] == len(log) + 1


def test_ctrl_c_ends_an_evaluation(monkeypatch: pytest.MonkeyPatch) -> None:
    press_ctrl_c_during("", monkeypatch)
    with pytest.raises(KeyboardInterrupt):
        freshet.evaluate(long_log(20_000))


def test_long_work_shows_progress(capsys: pytest.CaptureFixture[str], monkeypatch: pytest.MonkeyPatch) -> None:
    shown = ProgressLine.show

    def show_once(line: ProgressLine, task: str, done: int, total: int) -> None:
        shown(line, task, done, total)
        raise KeyboardInterrupt

    monkeypatch.setattr(ProgressLine, "show", show_once)
    with freshet.Engine(progress=True) as engine, pytest.raises(KeyboardInterrupt):
        engine.replay({"user": "ann", "item": n} for n in itertools.count())
    assert capsys.readouterr().err.startswith("reading: ")


ENDINGS = {
    "never closed": "",
    "a daemon that asks": """
def ask():
    with contextlib.suppress(ValueError):
        while True:
            engine.recommend(user="ann")
threading.Thread(target=ask, daemon=True).start()
""",
    "a fork": """
with freshet.Engine("state") as stored:
    stored.replay([{"user": "ann", "item": "tea"}])
if os.fork() == 0:
    for refused in engine.recommend, freshet.Engine:
        with contextlib.suppress(freshet.EngineError):
            refused()
            sys.exit(1)
    assert freshet.Engine("state", read_only=True).dump("trending")["entry"].to_pylist() == ["tea"]
    sys.exit(7)
assert os.waitstatus_to_exitcode(os.wait()[1]) == 7 and os.listdir(os.environ["TMPDIR"])
engine.replay([{"user": "bob", "item": "tea"}])
""",
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_program_ends_cleanly(ending: str, tmp_path: Path) -> None:
    program = "import contextlib, os, sys, threading, freshet\nengine = freshet.Engine()\n"
    program += 'engine.replay([{"user": "ann", "item": "tea"}])\n' + ENDINGS[ending]
    temporary = tmp_path / "tmp"
    temporary.mkdir()
    done = subprocess.run(
        [sys.executable, "-W", "ignore", "-c", program],
        env=os.environ | {"TMPDIR": str(temporary)},
        cwd=tmp_path,
        capture_output=True,
        timeout=60,
        check=False,
    )
    assert (done.returncode, done.stderr, os.listdir(temporary)) == (0, b"", [])
