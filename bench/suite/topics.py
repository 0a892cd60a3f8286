"""A section's own topics, and the clients that send probes and watch for their lists."""

import json
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count

from confluent_kafka import Consumer, Producer, TopicPartition
from confluent_kafka.admin import AdminClient
from confluent_kafka.cimpl import NewTopic

from .bench import BenchError, Settings

PARTITIONS = 4
# Reading all of the output would take a core from the engine, so probes get ids whose lists land here.
WATCHED_PARTITION = 0


class Topics:
    def __init__(self, brokers: str) -> None:
        self.brokers = brokers
        self.prefix = f"freshet-bench-{uuid.uuid4().hex[:8]}"
        self.input, self.output, self.dead_letters = (f"{self.prefix}.{end}" for end in ("in", "out", "dead"))

    def settings(self) -> Settings:
        return {
            "kafka.input": self.input,
            "kafka.output": self.output,
            "kafka.dead_letters": self.dead_letters,
            "kafka.group": self.prefix,
        }


@contextmanager
def new_topics(brokers: str, partitions: int = PARTITIONS) -> Iterator[Topics]:
    topics = Topics(brokers)
    policies = {topics.input: "delete", topics.output: "compact", topics.dead_letters: "delete"}
    admin = AdminClient({"bootstrap.servers": brokers, "log_level": 4})
    wanted = [NewTopic(name, partitions, config={"cleanup.policy": policy}) for name, policy in policies.items()]
    for creation in admin.create_topics(wanted).values():
        creation.result()
    try:
        time.sleep(1)  # A new partition has no leader for a moment.
        yield topics
    finally:
        # A cluster adds one of its own.
        made = [name for name in admin.list_topics(timeout=30).topics if name.startswith(topics.prefix)]
        for deletion in admin.delete_topics(made).values():
            deletion.result()


def output_reader(topics: Topics, from_start: bool) -> Consumer:
    """Of the committed records in every partition. It tells of each end as an error."""
    settings = {"bootstrap.servers": topics.brokers, "group.id": f"{topics.prefix}.reader", "fetch.wait.max.ms": 50}
    reader = Consumer({**settings, "enable.auto.commit": False, "enable.partition.eof": True})
    starts = []
    for number in reader.list_topics(topics.output, timeout=30).topics[topics.output].partitions:
        first, end = reader.get_watermark_offsets(TopicPartition(topics.output, number), timeout=30)
        starts.append(TopicPartition(topics.output, number, first if from_start else end))
    reader.assign(starts)
    return reader


def partition_of(key: bytes) -> int:
    """As Kafka's Java client chooses it: by MurmurHash2."""
    factor, mask = 0x5BD1E995, 0xFFFFFFFF
    whole = len(key) - len(key) % 4
    state = 0x9747B28C ^ len(key)
    for start in range(0, whole, 4):
        word = int.from_bytes(key[start : start + 4], "little") * factor & mask
        state = (state * factor ^ (word ^ word >> 24) * factor) & mask
    if whole < len(key):
        state = (state ^ int.from_bytes(key[whole:], "little")) * factor & mask
    state = (state ^ state >> 13) * factor & mask
    return ((state ^ state >> 15) & 0x7FFFFFFF) % PARTITIONS


def watched_ids(kind: str) -> Iterator[str]:
    """Ids that no log has, and whose lists of this kind land in the watched partition."""
    names = (f"probe-{number}" for number in count())
    return (name for name in names if partition_of(f"{kind}:{name}".encode()) == WATCHED_PARTITION)


class Prober:
    """Sends single events, and reads the watched partition from its present end."""

    def __init__(self, topics: Topics) -> None:
        self.topics = topics
        shared = {"bootstrap.servers": topics.brokers, "socket.nagle.disable": True}
        self.producer = Producer({**shared, "linger.ms": 0, "partitioner": "murmur2_random"})
        self.producer.list_topics(topics.input, timeout=30)
        self.consumer = Consumer({**shared, "group.id": f"{topics.prefix}.probes", "enable.auto.commit": False})
        _, end = self.consumer.get_watermark_offsets(TopicPartition(topics.output, WATCHED_PARTITION), timeout=30)
        self.consumer.assign([TopicPartition(topics.output, WATCHED_PARTITION, end)])

    def close(self) -> None:
        self.flush()
        self.consumer.close()

    def send(self, user: str, item: str, when: str) -> None:
        self.producer.produce(self.topics.input, json.dumps({"user": user, "item": item, "time": when}), user)
        self.producer.poll(0)

    def flush(self) -> None:
        if self.producer.flush(30) > 0:
            raise BenchError("Kafka did not take the probes")

    def next_list(self, patience: float) -> tuple[bytes, bytes]:
        """Its key and value; both empty if no list came."""
        record = self.consumer.poll(max(patience, 0.001))
        if record is None:
            return b"", b""
        if record.error():
            raise BenchError(f"reading {self.topics.output}: {record.error()}")
        return record.key() or b"", record.value() or b""
