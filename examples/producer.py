"""Sends events to Freshet. Usage: producer.py BROKERS [TOPIC]"""

import json
import sys
import time

from confluent_kafka import KafkaError, Message, Producer

BASKETS = {
    "ann": ["tent", "stove", "lantern"],
    "bob": ["tent", "stove", "lantern", "map"],
    "cy": ["tent", "stove"],
}


def main(brokers: str, topic: str = "freshet.events") -> None:
    failures: list[str] = []

    def on_delivery(error: KafkaError | None, _: Message) -> None:
        if error:
            failures.append(error.str())

    producer = Producer(
        {
            "bootstrap.servers": brokers,
            "enable.idempotence": True,
            "message.timeout.ms": 30_000,
            "partitioner": "murmur2_random",  # As Java's clients and `freshet send` do.
        }
    )
    for user, items in BASKETS.items():
        for item in items:
            event = {"user": user, "item": item, "type": "purchase", "time": time.time()}
            # The key keeps one user's events in order.
            producer.produce(topic, key=user, value=json.dumps(event), on_delivery=on_delivery)
    producer.flush()
    if failures:
        sys.exit(f"{len(failures)} events were not delivered: {failures[0]}")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(*sys.argv[1:])
