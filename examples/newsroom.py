"""Makes up a news site for docs/publisher.md. Usage: newsroom.py past, or newsroom.py visit HOST:PORT VISITS

`past` prints four days of articles and page views. `visit` sends readers to the `home` scenario, as a site's server
would. What they do is recorded: use a service that is for trials.
"""

import json
import random
import sys
import time
from http.client import HTTPConnection

from shoppers import post

HOUR, HOURS, READERS = 3600, 96, 200
TOPICS = {
    "politics": ["Budget", "Election", "Senate", "Treaty"],
    "sport": ["Cup final", "Marathon", "Transfer", "Regatta"],
    "business": ["Merger", "Bank rate", "Start-up", "Harvest"],
    "culture": ["Film prize", "Opera", "Novel", "Museum"],
}
ANGLES = ["what we know", "in pictures", "the verdict", "five questions", "who gains", "explained"]
# What the readers of each country like best, more often than not.
FAVOURITES = {"DE": "sport", "FR": "culture", "GB": "politics", "US": "business"}


def reader(number: int) -> tuple[str, dict[str, str], str]:
    """A reader's id, context and favourite section."""
    own = random.Random(number)
    country = own.choice(list(FAVOURITES))
    section = FAVOURITES[country] if own.random() < 0.8 else own.choice(list(TOPICS))
    return f"r{number}", {"country": country, "device": own.choice(["phone", "desktop"])}, section


def print_past() -> None:
    start = int(time.time()) - HOURS * HOUR
    articles: list[tuple[str, str]] = []
    for hour in range(HOURS):
        now, item, section = start + hour * HOUR, f"a{hour}", list(TOPICS)[hour % len(TOPICS)]
        title = f"{TOPICS[section][hour // 4 % 4]}: {ANGLES[hour // 16]}"
        attributes = {"section": section, "published": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(now))}
        print(json.dumps({"type": "item", "item": item, "title": title, "attributes": attributes, "time": now}))
        articles = [*articles[-15:], (item, section)]
        for second in range(1, HOUR, 180):
            user, context, liked = reader(random.randrange(READERS))
            (read, _), *_ = random.choices(articles, [10 if own == liked else 1 for _, own in articles])
            print(json.dumps({"type": "view", "user": user, "item": read, "context": context, "time": now + second}))


def visit(service: HTTPConnection) -> None:
    user, context, liked = reader(random.randrange(2 * READERS))
    answer = post(service, "/v1/recommendations", {"scenario": "home", "user": user, "context": context})
    common: dict[str, object] = {"user": user, "context": context, "scenario": answer["scenario"], "time": time.time()}
    events = [common | {"type": "impression", "items": [entry["id"] for entry in answer["list"]]}]
    for place, entry in enumerate(answer["list"], 1):
        if random.random() < (0.6 if entry["fields"]["section"] == liked else 0.1) / place**0.5:
            events.append(common | {"type": "click", "item": entry["id"], "engagement": round(random.random(), 2)})
    post(service, "/v1/events", events)


if __name__ == "__main__":
    random.seed(" ".join(sys.argv[3:]))
    if sys.argv[1:] == ["past"]:
        print_past()
    elif len(sys.argv) == 4 and sys.argv[1] == "visit":
        connection = HTTPConnection(sys.argv[2], timeout=30)
        for _ in range(int(sys.argv[3])):
            visit(connection)
    else:
        sys.exit(__doc__)
