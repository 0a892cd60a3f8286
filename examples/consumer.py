"""Prints what to show to a user, from Freshet's output. Usage: consumer.py BROKERS USER [TOPIC]"""

import json
import sys

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, TopicPartition


def read_lists(brokers: str, topic: str) -> dict[str, list[str]]:
    """The newest list of each key. An application would go on polling, to keep them fresh."""
    consumer = Consumer(
        {
            "bootstrap.servers": brokers,
            "group.id": "freshet-example",
            "enable.auto.commit": False,
            "enable.partition.eof": True,
        }
    )
    unread = set(consumer.list_topics(topic, timeout=30).topics[topic].partitions)
    if not unread:
        sys.exit(f"There is no topic {topic}; `freshet run` creates it.")
    consumer.assign([TopicPartition(topic, number, OFFSET_BEGINNING) for number in unread])
    lists: dict[str, list[str]] = {}
    while unread:
        message = consumer.poll(30)
        if message is None:
            sys.exit("Kafka does not answer.")
        if error := message.error():
            if error.code() != KafkaError._PARTITION_EOF:
                sys.exit(error.str())
            unread.discard(message.partition())
        elif message.value() is None:  # A tombstone: the list is gone.
            lists.pop(message.key().decode(), None)
        else:
            entries = json.loads(message.value()).get("list", [])
            lists[message.key().decode()] = [entry["id"] for entry in entries]
    consumer.close()
    return lists


def main(brokers: str, user: str, topic: str = "freshet.output") -> None:
    lists = read_lists(brokers, topic)
    items = lists.get(f"recommendations:{user}") or lists.get("trending:all", [])
    print(json.dumps([item for item in items if f"unavailable:{item}" not in lists]))


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    main(*sys.argv[1:])
