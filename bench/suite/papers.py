"""Next-item quality on published splits, after one replay with the defaults, and what each source adds."""

import gzip
import json
import math
import random
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from . import report
from .bench import Bench, Settings, flags, real_log

SOURCES = ["neighbors", "chosen_after", "ncf", "trending", "new", "content", "sequence"]
TRAINED: Settings = {
    "sequence.hidden": 256,
    "sequence.factors": 128,
    "sequence.context": 48,
    "sequence.negatives": 256,
    "sequence.candidates": 60,
    "neighbors.min_support": 1,
}
EPOCHS = 6
PUBLISHED = {
    "beauty": ".0611, BSARec",
    "ml-1m-ordered": ".1930, LRURec",
    "diginetica": ".547, CM-GNN",
    "tmall": ".347, CM-GNN",
}


@dataclass
class Split:
    log: Path
    requests: Path
    targets: list[str]
    of_sessions: bool
    catalogue: Path


def rows(path: Path) -> list[list[str]]:
    with gzip.open(path, "rt") as lines:
        return [line.split() for line in lines]


def in_turns(histories: list[list[str]]) -> Iterator[tuple[int, str]]:
    """The splits have no clock, so the users act at random moments, each in their own order."""
    chance = random.Random(1)
    moments = [
        (moment, user, item)
        for user, history in enumerate(histories)
        for moment, item in zip(sorted(chance.random() for _ in history), history, strict=True)
    ]
    return ((user, item) for _, user, item in sorted(moments))


def prepare(bench: Bench, name: str) -> Split | None:
    of_sessions = name in ("diginetica", "tmall")
    path = real_log(f"{name}.{'sessions' if of_sessions else 'histories'}.gz")
    if path is None:
        return None
    known = rows(path)
    asked: list[dict[str, object]]
    if of_sessions:
        questions = rows(path.with_name(f"{name}.questions.gz"))
        asked = [{"scenario": "next", "session": question[:-1], "k": 20} for question in questions]
        events = [(user, item) for user, session in enumerate(known) for item in session]
    else:
        questions = known
        asked = [{"user": f"u{user}"} for user in range(len(known))]
        events = list(in_turns([history[:-1] for history in known]))
    log, requests = bench.work / f"{name}.csv", bench.work / f"{name}.jsonl"
    kind, step = ("view", 10) if of_sessions else ("", 1)
    lines = (f"u{user},{item},{kind},{1_600_000_000 + step * at}\n" for at, (user, item) in enumerate(events))
    log.write_text("user,item,type,time\n" + "".join(lines))
    requests.write_text("".join(json.dumps(request) + "\n" for request in asked))
    targets = [question[-1] for question in questions]
    return Split(log, requests, targets, of_sessions, path.with_name(f"{name}.items.csv.gz"))


def score(bench: Bench, split: Split | None, settings: Settings, epochs: int = 0) -> str:
    if split is None:
        return ""
    state = bench.work / "papers-state"
    shutil.rmtree(state, ignore_errors=True)
    items = ["--items", str(split.catalogue)] if split.catalogue.exists() else []
    cpu = bench.timed("replay", split.log, "--state", state, *items, *flags(settings)).cpu
    if epochs:
        cpu += bench.timed("train", "--state", state, "--epochs", str(epochs)).cpu
    answers = subprocess.check_output(
        [bench.freshet, "recommend", split.requests, "--state", state], text=True, stderr=subprocess.DEVNULL
    )
    total = 0.0
    for line, target in zip(answers.splitlines(), split.targets, strict=True):
        ids = [entry["id"] for entry in json.loads(line)["list"]]
        if target in ids:
            total += 1 if split.of_sessions else 1 / math.log2(2 + ids.index(target))
    return f"{total / len(split.targets):.4f} ({cpu:.0f} s)"


def table(bench: Bench, variants: list[tuple[str, Settings, int]]) -> None:
    report.paragraph(
        "NDCG@10 for histories and P@20 for sessions, over the whole catalogue, with the CPU time to learn."
    )
    splits = [prepare(bench, name) for name in PUBLISHED]

    def lines() -> Iterator[list[str]]:
        yield ["The best that we found published", *PUBLISHED.values()]
        for label, settings, epochs in variants:
            yield [label, *(score(bench, split, settings, epochs) for split in splits)]

    report.table(["", *PUBLISHED], lines())


def papers(bench: Bench) -> None:
    table(bench, [("One pass, defaults", {}, 0), (f"{' '.join(flags(TRAINED))}; {EPOCHS} epochs", TRAINED, EPOCHS)])


def sources(bench: Bench) -> None:
    def without(source: str) -> Settings:
        return {"recommend.sources": ",".join(other for other in SOURCES if other != source)}

    table(bench, [(f"Without `{source}`", without(source), 0) for source in SOURCES])
