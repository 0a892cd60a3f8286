"""Several `freshet run` as one cluster."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from confluent_kafka import Consumer
from confluent_kafka.admin import AdminClient

from .bench import Bench, BenchError, Settings
from .service import Service, running
from .topics import Topics


def shard_of(name: bytes, shards: int) -> int:
    """As engine/publishing/ownership.h has it."""
    mask = 2**64 - 1
    state = 0xCBF29CE484222325
    for byte in name:
        state = (state ^ byte) * 0x100000001B3 & mask
    return (((state ^ state >> 32) * 0x9E3779B97F4A7C15 & mask) >> 32) % shards


@contextmanager
def stalled_group(topics: Topics) -> Iterator[str]:
    """Keeps the cluster's group from dealing out shards: Kafka waits for a member that does not poll."""
    group = f"{topics.prefix}.{topics.output}.cluster.shards"
    settings = {"bootstrap.servers": topics.brokers, "group.id": group, "partition.assignment.strategy": "range"}
    with closing(Consumer({**settings, "enable.auto.commit": False})) as gate:
        gate.subscribe([topics.dead_letters], on_revoke=lambda *_: None)
        deadline = time.monotonic() + 60
        while not gate.assignment():
            gate.poll(0.1)
            if time.monotonic() > deadline:
                raise BenchError(f"could not join the group {group}")
        yield group


@contextmanager
def instances(
    bench: Bench, topics: Topics, states: list[Path], shards: int, settings: Settings
) -> Iterator[list[Service]]:
    """One for each state; with 0 shards, outside any cluster.

    The shards are dealt once, to all of them.
    """
    with ExitStack() as stack:
        services: list[Service] = []

        def start() -> None:
            for state in states:
                service = stack.enter_context(running(bench, topics, state, {**settings, "cluster.shards": shards}))
                stack.callback(service.process.kill)  # One that left in good order would set off a takeover.
                services.append(service)
            for service in services:
                service.wait_until_started()

        if shards == 0:
            start()
        else:
            admin = AdminClient({"bootstrap.servers": topics.brokers, "log_level": 4})
            with stalled_group(topics) as group:
                start()
                services[0].wait_until(
                    lambda: len(admin.describe_consumer_groups([group])[group].result().members) > len(states)
                )
            services[0].wait_until(lambda: sum(len(service.shards()) for service in services) == shards)
        yield services


def wait_until_published(services: list[Service], records: int, patience: float) -> None:
    """Until each has read so many records, and no list waits."""
    for service in services:
        service.wait_for_records(records, patience)
    for service in services:
        service.wait_until_settled()


def check_no_shard_moved(services: list[Service]) -> None:
    for service in services:
        log = service.log.read_text()
        if "lost shard" in log or "gave up shard" in log:
            raise BenchError(f"a shard moved during the run: {log}")
