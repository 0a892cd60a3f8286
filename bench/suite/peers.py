"""Freshet beside other libraries, on MovieLens 1M."""

import gzip
import math
import random
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from . import report
from .bench import Bench, Cost, Settings, real_log

PUBLICATIONS = 100
ENGINE_ROUND = 50_000
RIVER_SAMPLE = 100_000
RTREC_BATCH = 1_000


@dataclass
class Refit:
    job: str
    package: str
    work: str
    rival: str  # Freshet's run that does the nearest thing.


REFITS = (
    Refit("surprise_knn", "scikit-surprise", "item-kNN fit, msd, no lists", "msd"),
    Refit("implicit_knn", "implicit", "item-kNN refit, cosine, top 30", "cosine"),
    Refit("similaripy_knn", "similaripy", "item-kNN refit, cosine, top 30", "cosine"),
    Refit("implicit_als", "implicit", "ALS refit, 32 factors, 15 passes, top 10 for all users", "engine"),
)


class Contest:
    def __init__(self, bench: Bench, source: Path) -> None:
        with gzip.open(source, "rt") as lines:
            rows = [",".join(line.rstrip().split("::")[:3]) + "\n" for line in lines]
        random.Random(1).shuffle(rows)
        self.bench = bench
        self.events = bench.events(len(rows))
        self.log = bench.work / "peers.csv"
        self.log.write_text("user,item,rating\n" + "".join(rows[: self.events]))
        often = math.ceil(self.events / PUBLICATIONS)
        self.rounds = {"msd": often, "cosine": often, "engine": ENGINE_ROUND}
        self.costs: dict[str, Cost] = {}
        self.sampled: list[tuple[str, int, Cost]] = []

    def time_freshet(self, name: str, settings: Settings) -> Cost:
        settings = {**settings, "batch.max_events": self.rounds[name]}
        self.costs[name] = self.bench.replay(self.log, self.bench.work / f"peers-{name}", settings)
        return self.costs[name]

    def time_peer(self, job: str, events: int) -> Cost:
        command = [sys.executable, "-W", "ignore", "-m", "suite.peer_models", job, str(self.log), str(events)]
        wall, cpu = subprocess.check_output(command, text=True).split()[-2:]
        return Cost(float(wall), float(cpu))

    def runs(self) -> Iterator[tuple[str, str, Cost]]:
        for similarity in ("msd", "cosine"):
            settings: Settings = {
                "neighbors.similarity": similarity,
                "neighbors.max_history": 0,
                "ncf.model": "off",
                "publish.kinds": "item_neighbors",
                "publish.neighbors": "every_round",
            }
            work = f"item neighbours, {similarity}, top 30, published {PUBLICATIONS} times"
            yield "Freshet", work, self.time_freshet(similarity, settings)
        yield "Freshet", f"the whole default engine, rounds of {ENGINE_ROUND:,}", self.time_freshet("engine", {})
        for refit in REFITS:
            self.costs[refit.job] = self.time_peer(refit.job, self.events)
            yield named(refit.package), f"one {refit.work}", self.costs[refit.job]
        for job, package, most, work in (
            ("river_mf", "river", RIVER_SAMPLE, "BiasedMF steps on the first {:,} events, no lists"),
            ("rtrec_slim", "rtrec", RTREC_BATCH, "one SLIM update (50 features) with the last {:,} events, no lists"),
        ):
            events, cost = min(most, self.events), self.time_peer(job, self.events)
            self.sampled.append((named(package), events, cost))
            yield named(package), work.format(events), cost

    def staleness(self, refit: Refit) -> list[str]:
        # Simpson's rule over the empty, the half and the whole log.
        mean_cpu = (4 * self.time_peer(refit.job, self.events // 2).cpu + self.costs[refit.job].cpu) / 6
        refits = self.costs[refit.rival].cpu / mean_cpu
        gap, rival_gap = self.events / refits, self.rounds[refit.rival]
        figures = [f"{mean_cpu:.3f}", f"{refits:.1f}", f"{gap:,.0f}", f"{rival_gap:,} ({refit.rival})"]
        return [f"{refit.package}: {refit.work}", *figures, refit.package if gap < rival_gap else "Freshet"]

    def rates(self) -> Iterator[list[str]]:
        engine = self.costs["engine"]
        for name, events, cost in [("Freshet, the whole engine", self.events, engine), *self.sampled]:
            ratio = (cost.cpu / events) / (engine.cpu / self.events)
            yield [name, f"{events / cost.wall:,.0f}", f"{events / cost.cpu:,.0f}", f"{ratio:,.2f}"]


def named(package: str) -> str:
    return f"{package} {version(package)}"


def peers(bench: Bench) -> None:
    if not (source := real_log("ml-1m.dat.gz")):
        return
    contest = Contest(bench, source)
    report.paragraph(
        f"{contest.events:,} ratings of MovieLens 1M (GroupLens), shuffled with a fixed seed. Freshet's times include "
        "reading the file, encoding its lists and storing its state; the peers start from ratings in memory, and write "
        "nothing. Each may use every core."
    )
    report.table(
        ["Library", "Work", "Wall s", "CPU s"],
        ([name, work, f"{cost.wall:.2f}", f"{cost.cpu:.2f}"] for name, work, cost in contest.runs()),
    )
    report.paragraph(
        "How often each peer could refit during the log, for the CPU time of Freshet's nearest run. The mean cost of a "
        "refit as the log grows is estimated from refits on half of it and on all of it. A refit renews every list; a "
        "round of the whole engine renews those of its own users, and others in turn."
    )
    report.table(
        ["Peer", "Mean CPU s", "Refits", "Events between refits", "Between Freshet's rounds", "Fresher"],
        map(contest.staleness, REFITS),
    )
    report.paragraph("The incremental peers do not go stale; with too little CPU time they fall behind.")
    report.table(["Library", "Events/s", "Events per CPU s", "CPU per event, × Freshet's"], contest.rates())
