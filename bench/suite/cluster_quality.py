"""How well a cluster guesses the next choice, beside one instance. Both run on Kafka."""

import gzip
import json
import math
import shutil
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from confluent_kafka import KafkaError

from . import report
from .bench import Bench, BenchError, flags, real_log
from .instances import check_no_shard_moved, instances, wait_until_published
from .service import PATIENCE
from .topics import Topics, new_topics, output_reader

LOGS = (
    ("MovieLens 100K (GroupLens)", "ml-100k.tsv.gz", "\t"),
    ("MovieTweetings 100K (Dooms et al.)", "movietweetings.dat.gz", "::"),
)
SHARDS = 4
RATE = 1_000
TRENDING = b"trending:all"


class Rating(NamedTuple):
    user: str
    item: str
    rating: str
    time: str


class Published:
    """Every recommendation and trending list of an output topic, by the `seq` at which it was computed."""

    def __init__(self, topics: Topics) -> None:
        self.seqs: dict[bytes, list[int]] = defaultdict(list)
        self.items: dict[bytes, list[list[str]]] = defaultdict(list)
        with closing(output_reader(topics, from_start=True)) as reader:
            unfinished = {partition.partition for partition in reader.assignment()}
            while unfinished:
                if (record := reader.poll(60)) is None:
                    raise BenchError(f"{topics.output} gives no more records, and no end")
                if (error := record.error()) is None:
                    self.add(record.key() or b"", record.value())
                elif error.code() == KafkaError._PARTITION_EOF:
                    unfinished.discard(record.partition() or 0)
                else:
                    raise BenchError(f"reading {topics.output}: {error}")

    def add(self, key: bytes, value: bytes | None) -> None:
        # A tombstone has no `seq`. These logs delete nothing, so only a user who has seen all there is gets one.
        if value and (key == TRENDING or key.startswith(b"recommendations:")):
            record = json.loads(value)
            self.seqs[key].append(record["seq"])
            self.items[key].append([entry["id"] for entry in record["list"]])

    def newest(self, key: bytes, seq: int) -> list[str]:
        count = bisect_right(self.seqs[key], seq)
        return self.items[key][count - 1] if count else []

    def shown_to(self, user: str, seq: int) -> list[str]:
        return self.newest(f"recommendations:{user}".encode(), seq) or self.newest(TRENDING, seq)


def ndcg(ratings: list[Rating], published: Published) -> float:
    """Over the new choices in the last 80%. Those of one moment are all judged by the lists from before the first."""
    chosen: set[tuple[str, str]] = set()
    gains = []
    earlier = 0
    for number, (user, item, _, moment) in enumerate(ratings):
        if moment != ratings[earlier].time:
            earlier = number
        if (user, item) not in chosen and number >= len(ratings) // 5:
            shown = published.shown_to(user, earlier)
            gains.append(1 / math.log2(2 + shown.index(item)) if item in shown else 0)
        chosen.add((user, item))
    return sum(gains) / len(gains)


def ndcg_on_kafka(bench: Bench, log: Path, ratings: list[Rating], shards: int) -> tuple[float, float]:
    """Also the mean delay of an event, in ms, in the slowest instance."""
    states = [bench.work / f"quality-{number}" for number in range(max(shards, 1))]
    # With one partition, every instance counts the records in the order of the log.
    with new_topics(bench.brokers, partitions=1) as topics:
        with instances(bench, topics, states, shards, {"threads": 1}) as services:
            bench.timed("send", log, "--brokers", topics.brokers, "--rate", str(RATE), *flags(topics.settings()))
            wait_until_published(services, len(ratings), PATIENCE)
            check_no_shard_moved(services)
            delay = max(service.metrics()["freshet_delay_seconds_sum"] for service in services) / len(ratings)
        for state in states:
            shutil.rmtree(state)
        return ndcg(ratings, Published(topics)), 1000 * delay


def compare(bench: Bench, source: Path, separator: str) -> list[str]:
    with gzip.open(source, "rt") as lines:
        ratings = sorted((Rating(*line.rstrip().split(separator)) for line in lines), key=lambda row: int(row.time))
    ratings = ratings[: bench.events(len(ratings))]
    log = bench.work / "quality.csv"
    log.write_text("".join(",".join(row) + "\n" for row in [Rating._fields, *ratings]))
    (single, single_delay), (cluster, delay) = (ndcg_on_kafka(bench, log, ratings, shards) for shards in (0, SHARDS))
    return [f"{single:.4f}", f"{cluster:.4f}", f"{cluster / single - 1:+.1%}", f"{single_delay:.1f}, {delay:.1f}"]


def quality(bench: Bench) -> None:
    found = [(title, source, separator) for title, name, separator in LOGS if (source := real_log(name))]

    def rows() -> Iterator[list[str]]:
        for title, source, separator in found:
            yield [title, *compare(bench, source, separator)]

    if not found:
        return
    report.paragraph(
        f"NDCG@10 of the newest list whose `seq` is before a user's next choice of a new item, over the last 80% of "
        f"the log. It is sent at {RATE:,} events/s to one partition. `threads=1`, and otherwise default settings; the "
        "cluster has one process for each shard. A long delay means that the instances did not keep up."
    )
    report.table(["Log", "One instance", f"{SHARDS} shards", "Difference", "Mean delays, ms"], rows())
