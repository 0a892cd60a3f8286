"""From an event to its list, through Kafka and under load."""

import math
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from itertools import cycle, islice
from pathlib import Path
from typing import TextIO

from . import report
from .bench import Bench, BenchError, flags
from .service import Service, running
from .topics import Prober, Topics, new_topics, watched_ids

HISTORY, USERS, ITEMS = 100_000, 20_000, 4_000
BASE_RATE, BASE_SECONDS = 2_000, 25  # Long enough for two checkpoints.
LADDER, RUNG_SECONDS = (4_000, 6_000, 8_000, 12_000, 16_000, 24_000, 32_000, 48_000, 64_000), 5
BROKER_WARM_UP = 3  # Seconds of untimed load: a new JVM is slow until it has compiled its hot paths.
LIMIT_MS = 100
PROBE_SPACING = 0.01
PROBES_PER_PAIR = 20
SENDER_START = 0.5  # Seconds.
PATIENCE = 10


@dataclass
class Delays:
    """Of one kind of list, in seconds. A list that never came counts as infinitely late."""

    sent: dict[bytes, float] = field(default_factory=dict)
    seen: list[float] = field(default_factory=list)

    def note(self, key: bytes) -> None:
        if key in self.sent:
            self.seen.append(time.monotonic() - self.sent.pop(key))

    def milliseconds(self, share: float) -> float:
        ordered = sorted(self.seen) + [math.inf] * len(self.sent)
        return 1000 * ordered[math.ceil(share * len(ordered)) - 1] if ordered else math.nan

    def cells(self) -> list[str]:
        return [f"{len(self.seen) + len(self.sent):,}", *(f"{self.milliseconds(s):,.1f}" for s in (0.5, 0.99, 1))]


class Load:
    """Sends the next rows of a log at a given rate, with probes among them.

    Probes bring new ids, so the first list under such an id can only be the answer to its probe.
    """

    def __init__(self, bench: Bench, topics: Topics, rows: TextIO) -> None:
        self.bench, self.topics, self.rows = bench, topics, rows
        self.header = next(rows)
        self.new_users = watched_ids("recommendations")
        self.new_items = watched_ids("item_neighbors")

    def cut(self, events: int) -> Path:
        part = self.bench.work / "part.csv"
        with part.open("w") as out:
            out.write(self.header)
            out.writelines(islice(self.rows, events))
        return part

    def probe_user(self, prober: Prober, delays: Delays, item: str, when: str) -> None:
        user = next(self.new_users)
        delays.sent[f"recommendations:{user}".encode()] = time.monotonic()
        prober.send(user, item, when)

    def probe_pair(self, prober: Prober, delays: Delays, when: str) -> None:
        """Two users choose the same two items, which makes these neighbours."""
        item = next(self.new_items)
        delays.sent[f"item_neighbors:{item}".encode()] = time.monotonic()
        for fan in ("first", "second"):
            for choice in (item, f"{item}-twin"):
                prober.send(f"{item}-{fan}-fan", choice, when)

    def run(self, rate: int, seconds: float, with_pairs: bool) -> tuple[Delays, Delays, float]:
        """The delays of recommendations and of neighbour lists, and the seconds that the sender took."""
        part = self.cut(round(rate * seconds))
        with part.open() as lines:
            samples = [line.rstrip().split(",") for line in islice(lines, 1, 1000)]
        items, when = cycle(row[1] for row in samples), samples[0][-1]
        users, pairs = Delays(), Delays()
        command = [self.bench.freshet, "send", str(part), "--brokers", self.topics.brokers, "--rate", str(rate)]
        with (
            closing(Prober(self.topics)) as prober,
            subprocess.Popen(command + flags(self.topics.settings()), stderr=subprocess.PIPE, text=True) as sender,
        ):

            def watch_until(moment: float) -> None:
                while (left := moment - time.monotonic()) > 0:
                    key, _ = prober.next_list(left)
                    users.note(key)
                    pairs.note(key)

            start = time.monotonic()
            for number in range(round((seconds - SENDER_START) / PROBE_SPACING)):
                offset = SENDER_START + number * PROBE_SPACING
                watch_until(start + offset)
                self.probe_user(prober, users, next(items), when)
                # Pairs stop early, so that the load lasts while they wait.
                if with_pairs and number % PROBES_PER_PAIR == 0 and offset < 0.85 * seconds:
                    self.probe_pair(prober, pairs, when)
            while sender.poll() is None:
                watch_until(time.monotonic() + PROBE_SPACING)
            sending = time.monotonic() - start
            while (users.sent or pairs.sent) and time.monotonic() < start + sending + PATIENCE:
                watch_until(time.monotonic() + PROBE_SPACING)
            if sender.returncode != 0:
                raise BenchError(f"freshet send: {sender.communicate()[1]}")
        return users, pairs, sending


def climb(service: Service, load: Load, rates: tuple[int, ...], seconds: float) -> None:
    held = []

    def rows() -> Iterator[list[str]]:
        for rate in rates:
            service.wait_until_settled()
            before = service.metrics()["freshet_checkpoints_total"]
            delays, _, sending = load.run(rate, seconds, with_pairs=False)
            checkpoints = service.metrics()["freshet_checkpoints_total"] - before
            verdict = "yes" if delays.milliseconds(0.99) < LIMIT_MS else "no"
            if sending > seconds + SENDER_START:
                verdict = f"no: sending took {sending:.1f} s"
            yield [f"{rate:,}", *delays.cells(), f"{checkpoints:.0f}", verdict]
            if verdict != "yes":
                return
            held.append(rate)

    report.paragraph(f"Recommendations at rising rates, {seconds:g} s each, on the same growing state:")
    report.table(["Events/s", "Probes", "p50 ms", "p99 ms", "Max ms", "Checkpoints", "Holds"], rows())
    highest = f"{held[-1]:,} events/s" if held else "none"
    report.paragraph(f"The highest of these rates with a p99 under {LIMIT_MS} ms: {highest}.")


def latency(bench: Bench) -> None:
    history, seconds, rung_seconds = bench.events(HISTORY), bench.seconds(BASE_SECONDS), bench.seconds(RUNG_SECONDS)
    rates = LADDER[: max(2, round(len(LADDER) * bench.scale))]
    events = history + math.ceil(BASE_RATE * (BROKER_WARM_UP + seconds) + sum(rates) * rung_seconds)
    state = bench.work / "latency-state"
    with bench.generate("latency", events, USERS, ITEMS).open() as rows, new_topics(bench.brokers) as topics:
        load = Load(bench, topics, rows)
        bench.replay(load.cut(history), state, {})
        with running(bench, topics, state, {}) as service:
            service.wait_until_settled()
            load.run(BASE_RATE, BROKER_WARM_UP, with_pairs=False)
            users, pairs, _ = load.run(BASE_RATE, seconds, with_pairs=True)
            report.paragraph(
                f"Default settings, a history of {history:,} generated events (at most {USERS:,} users and {ITEMS:,} "
                f"items), then {BASE_RATE:,} events/s for {seconds:g} s after a warm-up of {BROKER_WARM_UP} s, "
                "checkpoints included. A probe is a new user's first event, or the events that make two new items "
                "neighbours. It is timed from before it is produced until a consumer has the list. The broker, the "
                "sender and the consumer share the cores."
            )
            report.table(
                ["List", "Probes", "p50 ms", "p99 ms", "Max ms"],
                [["The user's recommendations", *users.cells()], ["The item's neighbours", *pairs.cells()]],
            )
            climb(service, load, rates, rung_seconds)
