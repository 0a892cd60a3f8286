"""Sends made-up shoppers to the `home` scenario, as a site's server would. Usage: shoppers.py HOST:PORT LOG [VISITS]

They are the customers of a JSON Lines log. Each clicks one in five of the products that they have bought before, and
one in fifty of the others, and buys half of what they click. What they do is recorded: use a service that is for trials.
"""

import json
import random
import sys
from collections import defaultdict
from http.client import HTTPConnection
from typing import Any


def post(service: HTTPConnection, path: str, body: object) -> Any:
    service.request("POST", path, json.dumps(body), {"Content-Type": "application/json"})
    response = service.getresponse()
    answer = json.load(response)
    if response.status >= 400:
        sys.exit(f"{path}: {answer['error']}")
    return answer


def visit(service: HTTPConnection, user: str, bought: set[str]) -> None:
    answer = post(service, "/v1/recommendations", {"scenario": "home", "user": user})
    events: list[dict[str, object]] = []
    for place, entry in enumerate(answer["list"], 1):
        product = {"user": user, "item": entry["id"]}
        # The answer names the user's arm, which need not be the scenario that was asked for.
        events.append(product | {"type": "impression", "scenario": answer["scenario"], "position": place})
        if random.random() < (0.2 if entry["id"] in bought else 0.02):
            events.append(product | {"type": "click", "scenario": answer["scenario"]})
            if random.random() < 0.5:
                events.append(product | {"type": "purchase", "value": entry.get("fields", {}).get("price", 0)})
    if events:
        post(service, "/v1/events", events)


def main(address: str, log: str, visits: str = "1000") -> None:
    bought: dict[str, set[str]] = defaultdict(set)
    with open(log, encoding="utf-8") as lines:
        for event in map(json.loads, lines):
            if event.get("type") == "purchase" and "user" in event:
                bought[event["user"]].add(event["item"])
    if not bought:
        sys.exit(f"{log} has no purchases.")
    service = HTTPConnection(address, timeout=30)
    for user in random.choices(list(bought), k=int(visits)):
        visit(service, user, bought[user])


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    main(*sys.argv[1:])
