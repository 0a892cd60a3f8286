"""How well a cluster guesses the next choice, beside one instance. Both run on Kafka."""

import gzip
import json
import math
import shutil
import time
from bisect import bisect_right
from collections import defaultdict
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from pathlib import Path
from typing import NamedTuple

from confluent_kafka import KafkaError, Producer

from . import report
from .bench import Bench, BenchError, real_log
from .instances import check_no_shard_moved, instances, wait_until_published
from .service import PATIENCE, Service
from .topics import Topics, new_topics, output_reader

LOGS = (
    ("MovieLens 100K (GroupLens)", "ml-100k.tsv.gz", "\t"),
    ("MovieTweetings 100K (Dooms et al.)", "movietweetings.dat.gz", "::"),
)
SHARDS = 4
ROUND, MOST_EVENTS_A_SECOND = 5, 1_000
TRENDING = b"trending:all"


class Rating(NamedTuple):
    user: str
    item: str
    rating: float
    time: int


class Choice(NamedTuple):
    user: str
    item: str
    time: int | str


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


def ndcg(choices: list[Choice], published: Published, first: int) -> float:
    """Over the new choices from `first` on. Those of one moment are all judged by the lists from before the first."""
    chosen: set[tuple[str, str]] = set()
    gains = []
    earlier = 0
    for number, (user, item, moment) in enumerate(choices):
        if moment != choices[earlier].time:
            earlier = number
        if (user, item) not in chosen and number >= first:
            shown = published.shown_to(user, earlier)
            gains.append(1 / math.log2(2 + shown.index(item)) if item in shown else 0)
        chosen.add((user, item))
    return sum(gains) / len(gains)


def wait_for_seq(service: Service, connection: HTTPConnection, seq: int) -> None:
    """By a query, since the metrics are up to 50 ms old."""

    def reached() -> bool:
        connection.request("GET", "/v1/trending?k=1")
        answer = connection.getresponse()
        body = answer.read()
        return answer.status == 200 and bool(json.loads(body)["seq"] >= seq)

    service.wait_until(reached, pause=0.001)


def send_in_rounds(topics: Topics, services: list[Service], ratings: list[Rating]) -> float:
    """Returns the events a second.

    A list ages with every event of its user, so larger rounds alone lower the score, and they form whenever processes
    wait for a core. To give both setups the same rounds, each is sent once every instance has applied the one before.
    """
    producer = Producer({"bootstrap.servers": topics.brokers, "linger.ms": 1000, "socket.nagle.disable": True})
    with ExitStack() as stack:
        connections = [stack.enter_context(closing(HTTPConnection(each.address(), timeout=60))) for each in services]
        start = due = time.monotonic()
        for first in range(0, len(ratings), ROUND):
            time.sleep(max(0, due - time.monotonic()))
            due = time.monotonic() + ROUND / MOST_EVENTS_A_SECOND
            for rating in ratings[first : first + ROUND]:
                producer.produce(topics.input, json.dumps(rating._asdict()), rating.user)
            if producer.flush(60) > 0:
                raise BenchError("Kafka did not take the events")
            for service, connection in zip(services, connections, strict=True):
                wait_for_seq(service, connection, min(first + ROUND, len(ratings)))
    return len(ratings) / (time.monotonic() - start)


def ndcg_on_kafka(bench: Bench, ratings: list[Rating], shards: int) -> tuple[float, float]:
    """Also the events a second."""
    states = [bench.work / f"quality-{number}" for number in range(max(shards, 1))]
    # With one partition, every instance counts the records in the order of the log.
    with new_topics(bench.brokers, partitions=1) as topics:
        with instances(bench, topics, states, shards, {"threads": 1}) as services:
            rate = send_in_rounds(topics, services, ratings)
            wait_until_published(services, len(ratings), PATIENCE)
            check_no_shard_moved(services)
        for state in states:
            shutil.rmtree(state)
        choices = [Choice(rating.user, rating.item, rating.time) for rating in ratings]
        return ndcg(choices, Published(topics), len(ratings) // 5), rate


def compare(bench: Bench, source: Path, separator: str) -> list[str]:
    with gzip.open(source, "rt") as lines:
        rows = (line.rstrip().split(separator) for line in lines)
        ratings = [Rating(user, item, float(rating), int(moment)) for user, item, rating, moment in rows]
    ratings = sorted(ratings, key=lambda rating: rating.time)[: bench.events(len(ratings))]
    (single, single_rate), (cluster, rate) = (ndcg_on_kafka(bench, ratings, shards) for shards in (0, SHARDS))
    return [f"{single:.4f}", f"{cluster:.4f}", f"{cluster / single - 1:+.1%}", f"{single_rate:.0f}, {rate:.0f}"]


def quality(bench: Bench) -> None:
    found = [(title, source, separator) for title, name, separator in LOGS if (source := real_log(name))]
    if not found:
        return
    report.paragraph(
        "NDCG@10 of the newest list whose `seq` is before a user's next choice of a new item, over the last 80% of "
        f"the log. It goes to one partition, {ROUND} events at a time, as soon as every instance has applied the last "
        f"{ROUND} and at most {MOST_EVENTS_A_SECOND:,} a second. `threads=1`, and one process for each shard."
    )
    report.table(
        ["Log", "One instance", f"{SHARDS} shards", "Difference", "Events/s of each"],
        ([title, *compare(bench, source, separator)] for title, source, separator in found),
    )
