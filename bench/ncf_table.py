#!/usr/bin/env python3
"""Leave-one-out quality and speed of NCF settings on the MovieLens 1M split of He et al., as a Markdown table.

Choose settings on the default split, which holds one more cell of each user out of the training file.
Use `--split test` only to report them.
"""

import argparse
import gzip
import itertools
import json
import math
import os
import random
import re
import resource
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

FRESHET = Path(__file__).resolve().parent.parent / "build/release/freshet"
RIVALS = 99

Cell = tuple[str, str]
Question = tuple[str, list[str]]  # A user; the held-out item, then its rivals.


def read_rows(path: Path) -> list[list[str]]:
    with gzip.open(path, "rt") as lines:
        return [line.split() for line in lines]


def published_questions(path: Path) -> list[Question]:
    questions = []
    for pair, *rivals in read_rows(path):
        user, item = pair.strip("()").split(",")
        questions.append((user, [item] + [rival for rival in rivals if rival != item]))
    return questions


def hold_out(cells: list[Cell]) -> tuple[list[Cell], list[Question]]:
    chance = random.Random(2)
    items = sorted({item for _, item in cells})
    owned: dict[str, set[str]] = defaultdict(set)
    held: dict[str, str] = {}
    for user, item in cells:
        owned[user].add(item)
        held[user] = held.get(user, item)
    questions = [
        (user, [item, *chance.sample([other for other in items if other not in owned[user]], RIVALS)])
        for user, item in held.items()
    ]
    return [(user, item) for user, item in cells if held[user] != item], questions


def freshet(*arguments: object) -> tuple[subprocess.CompletedProcess[str], float]:
    """The finished command and its CPU seconds."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    done = subprocess.run([FRESHET, *map(str, arguments)], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise SystemExit(done.stderr)
    return done, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def quality(state: Path, pairs: Path, questions: list[Question]) -> str:
    """HR@10 / NDCG@10. A tie counts against the model."""
    scores = (json.loads(line)["score"] for line in freshet("predict", pairs, "--state", state)[0].stdout.splitlines())
    gains = []
    for _, items in questions:
        held, *rivals = (-math.inf if score is None else score for score in itertools.islice(scores, len(items)))
        place = 1 + sum(rival >= held for rival in rivals)
        gains.append(1 / math.log2(1 + place) if place <= 10 else 0)
    return f"{sum(gain > 0 for gain in gains) / len(gains):.3f} / {sum(gains) / len(gains):.3f}"


def measure(folder: Path, questions: list[Question], settings: list[str], training: list[str]) -> str:
    flags = [word for setting in ["publish.kinds=none", *settings] for word in ("--set", setting)]
    with tempfile.TemporaryDirectory() as scratch:
        state = Path(scratch) / "state"
        freshet("replay", folder / "log.csv", "--state", state, *flags)
        streamed = quality(state, folder / "pairs.csv", questions)
        done, seconds = freshet("train", "--state", state, *training)
        samples = sum(int(count.replace(",", "")) for count in re.findall(r"over ([\d,]+) samples", done.stderr))
        trained = quality(state, folder / "pairs.csv", questions)
    return f"{streamed} | {trained} | {seconds:.0f} | {samples / seconds / 1e6:.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=["validation", "test"], default="validation")
    parser.add_argument("--models", default="mf,gmf,mlp,neumf")
    parser.add_argument("--losses", default="pointwise,bpr,margin,contrastive")
    parser.add_argument("--epochs", default="10")
    parser.add_argument("--pretrain", default="0")
    parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE")
    options = parser.parse_args()
    if "REAL_LOGS" not in os.environ:
        print("Skipped: set REAL_LOGS to a folder with ml-1m-ncf-train.tsv.gz and ml-1m-ncf-test.tsv.gz")
        return
    logs = Path(os.environ["REAL_LOGS"])
    cells = [(row[0], row[1]) for row in read_rows(logs / "ml-1m-ncf-train.tsv.gz")]
    random.Random(1).shuffle(cells)  # The file has no times, and is grouped by user.
    if options.split == "test":
        questions = published_questions(logs / "ml-1m-ncf-test.tsv.gz")
    else:
        cells, questions = hold_out(cells)

    print(f"| Model | Loss | One pass | {options.epochs} epochs more | Their CPU seconds | Million samples/s |")
    print("|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        log = "".join(f"{user},{item},{1_000_000_000 + n}\n" for n, (user, item) in enumerate(cells))
        (folder / "log.csv").write_text("user,item,time\n" + log)
        pairs = "".join(f"{user},{item}\n" for user, items in questions for item in items)
        (folder / "pairs.csv").write_text("user,item\n" + pairs)
        for model, loss in itertools.product(options.models.split(","), options.losses.split(",")):
            settings = [f"ncf.model={model}", f"ncf.loss={loss}", *options.set]
            row = measure(folder, questions, settings, ["--epochs", options.epochs, "--pretrain", options.pretrain])
            print(f"| `{model}` | `{loss}` | {row} |", flush=True)


if __name__ == "__main__":
    main()
