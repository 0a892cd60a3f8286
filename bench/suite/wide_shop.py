"""A generated shop of one size, with what the rows of the section `wide` need. Each part is made on first use."""

import importlib
import json
import os
import random
import shutil
import subprocess
import sys
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from functools import cache, cached_property
from http.client import HTTPConnection
from pathlib import Path
from types import ModuleType
from typing import Any

from .bench import ROOT, Bench, BenchError, Cost, Settings, flags
from .service import running
from .topics import Topics, new_topics

Record = dict[str, Any]

COUNTRIES, DEVICES, PLANS = ("DE", "FR", "US"), ("phone", "desktop"), ("free", "plus", "family")
CLICKED_VIEWS, RATED_PURCHASES, LIST_LENGTH = 0.1, 0.2, 5
# The impressions and ratings that are added make up the rest of the events.
GENERATED_SHARE = 0.78
BATCH = 2_000
EXPERIMENT: Settings = {
    "scenarios.home.model": "blend",
    "scenarios.home_b.model": "item_knn",
    "experiments.new_home.scenario": "home",
    "experiments.new_home.arms.home": 50,
    "experiments.new_home.arms.home_b": 50,
}
# For each model, the field of a request that it reads.
MODELS = {
    **dict.fromkeys(["blend", "item_knn", "user_knn", "ncf", "trending", "again", "recent"], "user"),
    **dict.fromkeys(["similar", "together", "audience"], "items"),
    "popular": None,
}
# Events of this type are dead letters until the settings say what it means.
NEW_TYPE = "wishlisted"


def write_lines(path: Path, records: Iterable[Record]) -> Path:
    with path.open("w") as out:
        out.writelines(json.dumps(record) + "\n" for record in records)
    return path


@cache
def python_package(work: Path) -> ModuleType:
    wheel = os.environ.get("WHEEL") or subprocess.check_output([ROOT / "scripts/wheel"], text=True).strip()
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(work / "wheel")
    sys.path.insert(0, str(work / "wheel"))
    return importlib.import_module("freshet")


class Shop:
    def __init__(self, bench: Bench, name: str, events: int, cleanup: ExitStack) -> None:
        self.bench, self.cleanup, self.events = bench, cleanup, events
        self.folder = bench.work / f"wide-{name}"
        self.folder.mkdir()
        self.random = random.Random(1)
        self.catalogue: list[Record] = []
        # The user and the item of each purchase. Requests are drawn from these, so busy ones come up more often.
        self.purchases: list[tuple[str, str]] = []
        self.log = write_lines(self.folder / "log.jsonl", self.with_feedback(self.generated()))
        self.items = write_lines(self.folder / "items.jsonl", self.catalogue)
        buyers = sorted({user for user, _ in self.purchases})
        plans = ({"user": user, "plan": self.random.choice(PLANS)} for user in buyers)
        self.users = write_lines(self.folder / "users.jsonl", plans)
        self.input: list[str | Path] = [self.log, "--items", self.items, "--users", self.users]

    def generated(self) -> Iterator[Record]:
        """The events. The items' descriptions, which come first, go to the catalogue."""
        command = [self.bench.freshet, "generate", "--shop", f"--events={round(GENERATED_SHARE * self.events)}"]
        for record in map(json.loads, subprocess.check_output(command).splitlines()):
            if record["type"] != "item":
                yield record
            elif "title" in record:
                self.catalogue.append({name: value for name, value in record.items() if name != "type"})

    def with_feedback(self, events: Iterable[Record]) -> Iterator[Record]:
        contexts: dict[str, Record] = {}
        for event in events:
            visitor: Record = {name: event[name] for name in ("user", "alias") if name in event}
            name = event.get("user") or event["alias"]
            if name not in contexts:
                contexts[name] = self.context()
            shared: Record = {**visitor, "time": event["time"], "context": contexts[name]}
            if event["type"] == "view" and self.random.random() < CLICKED_VIEWS:
                shown = sorted({event["item"], *self.some_items(LIST_LENGTH - 1)})
                self.random.shuffle(shown)
                event["scenario"] = self.random.choice(["home", "home_b"])
                yield {**shared, "type": "impression", "scenario": event["scenario"], "items": shown}
            yield event | shared if event["type"] in ("view", "cart", "purchase") else event
            if event["type"] == "purchase" and "user" in event:
                self.purchases.append((event["user"], event["item"]))
                if self.random.random() < RATED_PURCHASES:
                    yield {**shared, "item": event["item"], "rating": self.random.randint(2, 5)}

    def context(self) -> Record:
        return {"country": self.random.choice(COUNTRIES), "device": self.random.choice(DEVICES)}

    def user(self) -> str:
        return self.random.choice(self.purchases)[0]

    def item(self) -> str:
        return self.random.choice(self.purchases)[1]

    def some_items(self, count: int) -> list[str]:
        return [row["item"] for row in self.random.sample(self.catalogue, min(count, len(self.catalogue)))]

    def title_word(self) -> str:
        return str(self.random.choice(self.catalogue)["title"].split()[-1])

    def request(self, model: str) -> Record:
        subjects: Record = {"user": self.user(), "items": [self.item()]}
        request: Record = {"scenario": f"by_{model}", "context": self.context()}
        return request | {field: value for field, value in subjects.items() if field == MODELS[model]}

    def page(self) -> list[Record]:
        item, user = self.item(), self.user()
        widgets = [{"scenario": scenario, "items": [item]} for scenario in ("together", "similar")]
        return [*widgets, {"scenario": "home", "user": user}, {"scenario": "recent", "user": user}]

    @cached_property
    def requests(self) -> Path:
        return write_lines(self.folder / "requests.jsonl", ({"user": self.user()} for _ in range(BATCH)))

    @cached_property
    def pairs(self) -> Path:
        path = self.folder / "pairs.csv"
        path.write_text("user,item\n" + "".join(f"{self.user()},{self.item()}\n" for _ in range(BATCH)))
        return path

    @cached_property
    def backfill(self) -> Cost:
        return self.bench.timed("replay", *self.input, "--state", self.folder / "state", *flags(EXPERIMENT))

    @property
    def state(self) -> Path:
        _ = self.backfill
        return self.folder / "state"

    def copy_of_state(self, name: str) -> Path:
        return shutil.copytree(self.state, self.folder / f"{self.folder.name}-{name}")

    @cached_property
    def backup(self) -> Cost:
        return self.bench.timed("backup", self.folder / "backup", "--state", self.state)

    def restore(self) -> Cost:
        _ = self.backup
        return self.bench.timed("restore", self.folder / "backup", "--state", self.folder / "restored")

    @cached_property
    def topics(self) -> Topics:
        return self.cleanup.enter_context(new_topics(self.bench.brokers))

    def on_kafka(self, *arguments: str | Path) -> Cost:
        return self.bench.timed(*arguments, "--brokers", self.topics.brokers, *flags(self.topics.settings()))

    @cached_property
    def send(self) -> Cost:
        return self.on_kafka("send", self.log, "--users", self.users)

    @cached_property
    def run(self) -> Cost:
        _ = self.send
        unread = ({"user": self.user(), "item": self.item(), "type": NEW_TYPE} for _ in range(self.events // 100))
        self.on_kafka("send", write_lines(self.folder / "unread.jsonl", unread), *flags({f"types.{NEW_TYPE}": "cart"}))
        settings = flags({**EXPERIMENT, "http.listen": "off"})
        return self.on_kafka("run", "--until-end", "--items", self.items, "--state", self.folder / "run", *settings)

    def resend(self) -> Cost:
        _ = self.run
        return self.on_kafka("resend", *flags({f"types.{NEW_TYPE}": "cart"}))

    @cached_property
    def connection(self) -> HTTPConnection:
        """To a service of its own, which has a scenario for every model."""
        scenarios = {f"scenarios.by_{model}.model": model for model in MODELS}
        settings = {**EXPERIMENT, **scenarios, "http.accept_events": "true"}
        topics = self.cleanup.enter_context(new_topics(self.bench.brokers))
        service = self.cleanup.enter_context(running(self.bench, topics, self.copy_of_state("served"), settings))
        service.wait_until_settled()
        service.wait_until_idle()
        return self.cleanup.enter_context(closing(HTTPConnection(service.address(), timeout=60)))

    def ask(self, target: str, body: bytes | None) -> None:
        self.connection.request("POST" if body else "GET", target, body, {"Content-Type": "application/json"})
        answer = self.connection.getresponse()
        text = answer.read()
        if answer.status not in (200, 202):
            raise BenchError(f"{target} gave {answer.status}: {text.decode()}")

    @property
    def package(self) -> ModuleType:
        return python_package(self.bench.work)

    @cached_property
    def engine(self) -> Any:
        return self.cleanup.enter_context(self.package.Engine(self.copy_of_state("python"), progress=False))

    @cached_property
    def table(self) -> Any:
        """The log, in Arrow."""
        reader = importlib.import_module("pyarrow.json")
        return reader.read_json(self.log, reader.ReadOptions(block_size=self.log.stat().st_size + 1))
