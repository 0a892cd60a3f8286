"""How fast the service drains a Kafka backlog, beside a backfill of the same events."""

import time

from . import report
from .bench import Bench, flags
from .service import Service, running
from .topics import new_topics

EVENTS, USERS, ITEMS = 1_000_000, 20_000, 4_000
PAUSE = 0.1
# The lists count as out once none has waited or been sent for so many seconds. That wait is not part of the figure.
QUIET = 1.5

# Seconds on the clock and of CPU.
Moment = tuple[float, float]


def drain(service: Service, events: int) -> tuple[Moment, Moment]:
    """From when the service begins to read: until its lag is 0, and until its last list is out."""
    service.wait_until_started(pause=0.01)
    start, cpu_at_start = time.monotonic(), service.cpu_seconds()

    def now() -> Moment:
        return time.monotonic() - start, service.cpu_seconds() - cpu_at_start

    def has_read_all() -> bool:
        metrics = service.metrics()
        return metrics["freshet_records_total"] >= events and metrics["freshet_lag_records"] == 0

    service.wait_until(has_read_all, PAUSE)
    drained = last_busy = now()
    published = -1.0

    def is_quiet() -> bool:
        nonlocal last_busy, published
        metrics = service.metrics()
        before, published = published, metrics["freshet_published_lists_total"]
        if metrics["freshet_waiting_lists"] > 0 or published != before:
            last_busy = now()
        return now()[0] > last_busy[0] + QUIET

    service.wait_until(is_quiet, PAUSE)
    return drained, last_busy


def backlog(bench: Bench) -> None:
    events = bench.events(EVENTS)
    log = bench.generate("backlog", events, USERS, ITEMS)
    backfill = bench.timed("replay", log, "--state", bench.work / "backlog-replay")
    with new_topics(bench.brokers) as topics:
        bench.timed("send", log, "--brokers", topics.brokers, *flags(topics.settings()))
        with running(bench, topics, bench.work / "backlog-run", {}) as service:
            drained, published = drain(service, events)
            lists = service.metrics()["freshet_published_lists_total"]
    report.paragraph(
        f"{events:,} generated events go into a new state with default settings. The backfill is timed from the start "
        f"of its process to its end, and `run` from when it begins to read. It published {lists:,.0f} lists. The "
        "broker shares the cores, and its CPU time is not counted."
    )
    rows = {
        "`replay --state`, a backfill": (backfill.wall, backfill.cpu),
        "`run`, until its lag is 0": drained,
        "`run`, until all owed lists are out": published,
    }
    report.table(
        ["What", "Wall s", "CPU s", "Events/s", "Of the backfill's rate"],
        (
            [name, f"{wall:.1f}", f"{cpu:.1f}", f"{events / wall:,.0f}", f"{backfill.wall / wall:.0%}"]
            for name, (wall, cpu) in rows.items()
        ),
    )
