"""A cluster of separate processes on Kafka: how long a failover takes."""

import gzip
import random
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from . import report
from .bench import Bench, BenchError, flags, real_log
from .instances import instances, shard_of
from .service import Service
from .topics import Topics, new_topics, output_reader

FAILOVER_INSTANCES, FAILOVER_SHARDS = 3, 4
LIVE_EVENTS, LIVE_RATE = 40_000, 200
CALM_SECONDS, FAILOVER_PATIENCE = 4, 60
WATCHED_KINDS = (b"recommendations", b"item_neighbors")


@contextmanager
def sending(bench: Bench, topics: Topics, log: Path) -> Iterator[None]:
    command = [bench.freshet, "send", str(log), "--brokers", topics.brokers, "--rate", str(LIVE_RATE)]
    with subprocess.Popen(command + flags(topics.settings()), stderr=subprocess.DEVNULL) as sender:
        try:
            yield
        finally:
            sender.kill()


def seconds_without_lists(topics: Topics, victim: Service) -> dict[int, list[float]]:
    """Kills it. For each of its shards, the time until a new list of each watched kind is read."""
    lost = victim.shards()
    seen: dict[tuple[int, bytes], float] = {}
    with closing(output_reader(topics, from_start=False)) as reader:
        killed = time.time()
        victim.process.kill()
        victim.process.wait()
        dead = time.time()
        while len(seen) < len(lost) * len(WATCHED_KINDS):
            if time.time() > killed + FAILOVER_PATIENCE:
                raise BenchError(f"{FAILOVER_PATIENCE} s after the kill, of the shards {lost} only {seen} flow")
            record = reader.poll(0.1)
            if record is None or record.error() or record.timestamp()[1] <= 1000 * dead:
                continue
            kind, _, name = (record.key() or b"").partition(b":")
            if kind in WATCHED_KINDS and (shard := shard_of(name, FAILOVER_SHARDS)) in lost:
                seen.setdefault((shard, kind), time.time() - killed)
    return {shard: [seen[shard, kind] for kind in WATCHED_KINDS] for shard in sorted(lost)}


def split_ratings(bench: Bench, source: Path) -> tuple[Path, Path]:
    """A history and a live stream. The file has no times, so a fixed shuffle stands in."""
    with gzip.open(source, "rt") as lines:
        ratings = [",".join(line.rstrip().split("::")[:3]) for line in lines]
    random.Random(1).shuffle(ratings)
    rows = [f"{rating},{1_000_000_000 + number}\n" for number, rating in enumerate(ratings)]
    history, live = bench.work / "failover-history.csv", bench.work / "failover-live.csv"
    header = "user,item,rating,time\n"
    history.write_text(header + "".join(rows[: bench.events(len(rows) - LIVE_EVENTS)]))
    live.write_text(header + "".join(rows[-LIVE_EVENTS:]))
    return history, live


def failover(bench: Bench) -> None:
    if not (source := real_log("ml-1m.dat.gz")):
        return
    history, live = split_ratings(bench, source)
    states = [bench.work / f"failover-{number}" for number in range(FAILOVER_INSTANCES)]
    bench.replay(history, states[0], {"batch.max_events": 50_000})
    for state in states[1:]:
        shutil.copytree(states[0], state)

    def rows(topics: Topics, services: list[Service]) -> Iterator[list[str]]:
        while len(services) > 1:
            time.sleep(CALM_SECONDS)
            victim = max(services, key=lambda service: len(service.shards()))
            services.remove(victim)
            for shard, delays in seconds_without_lists(topics, victim).items():
                yield [str(len(services)), str(shard), *(f"{seconds:.1f}" for seconds in delays)]

    report.paragraph(
        f"{FAILOVER_INSTANCES} instances hold {FAILOVER_SHARDS} shards of MovieLens 1M (GroupLens), with default "
        f"settings and {LIVE_RATE} events/s coming in. The one with the most shards gets `kill -9`, until one is left. "
        "Seconds until a `read_committed` consumer has a new list of each lost shard:"
    )
    with new_topics(bench.brokers) as topics, instances(bench, topics, states, FAILOVER_SHARDS, {}) as services:
        for service in services:
            service.wait_until_settled()
        with sending(bench, topics, live):
            report.table(["Instances left", "Shard", "Recommendations", "Item neighbours"], rows(topics, services[:]))
