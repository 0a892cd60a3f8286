"""What each instance of a cluster costs on a live stream, and how good its lists are, beside a single instance."""

import csv
import shutil
from contextlib import ExitStack
from pathlib import Path

from . import report
from .bench import Bench, Settings, flags
from .cluster_quality import Choice, Published, ndcg
from .instances import check_no_shard_moved, instances, wait_until_published
from .service import Service
from .topics import new_topics

SHARDS = 4
# So long a history that the ranker is past its first, dense learning, as it is in a service that has run for a while.
HISTORY, USERS, ITEMS = 300_000, 18_000, 2_000
RATE, SECONDS = 1_500, 40
# An instance that is further behind than so many seconds was not on a live stream.
PATIENCE = 30
# The instances outnumber the cores, and one that is starved must not lose its shard.
SETTINGS: Settings = {"threads": 1, "cluster.session": "60s"}


def split_log(bench: Bench, history: int, live: int) -> tuple[Path, Path, list[Choice]]:
    log = bench.generate("cost", history + live, USERS, ITEMS)
    header, *rows = log.read_text().splitlines(keepends=True)
    past, stream = bench.work / "cost-history.csv", bench.work / "cost-live.csv"
    past.write_text(header + "".join(rows[:history]))
    stream.write_text(header + "".join(rows[history:]))
    return past, stream, [Choice(row["user"], row["item"], row["time"]) for row in csv.DictReader([header, *rows])]


def work_so_far(service: Service) -> tuple[float, float]:
    """CPU seconds and published lists."""
    return service.cpu_seconds(), service.metrics()["freshet_published_lists_total"]


def cost(bench: Bench) -> None:
    history, live = bench.events(HISTORY), round(RATE * bench.seconds(SECONDS))
    past, stream, choices = split_log(bench, history, live)
    states = [bench.work / f"cost-{number}" for number in range(1 + SHARDS)]
    bench.timed("replay", past, "--state", states[0])
    for state in states[1:]:
        shutil.copytree(states[0], state)

    report.paragraph(
        f"A single instance and a cluster of {SHARDS} read one topic at the same time, so all meet the same machine. "
        f"Each has `threads=1` and a state of {history:,} events from `freshet generate`. {live:,} more arrive at "
        f"{RATE:,} a second. NDCG@10 is that of the newest published list before each of their new choices."
    )
    with ExitStack() as stack:
        # With one partition, every instance counts the records in the order of the log.
        alone, together = (stack.enter_context(new_topics(bench.brokers, partitions=1)) for _ in range(2))
        with (
            instances(bench, alone, states[:1], 0, SETTINGS) as single,
            instances(bench, together, states[1:], SHARDS, {**SETTINGS, "kafka.input": alone.input}) as cluster,
        ):
            services = single + cluster
            wait_until_published(services, 0, PATIENCE)
            for service in services:
                service.wait_until_idle()
            before = [work_so_far(service) for service in services]
            bench.timed("send", stream, "--brokers", alone.brokers, "--rate", str(RATE), *flags(alone.settings()))
            for service in services:
                service.wait_for_records(live, PATIENCE)
            after = [work_so_far(service) for service in services]
            wait_until_published(services, live, PATIENCE)
            check_no_shard_moved(cluster)
        gains = [ndcg(choices, Published(topics), history) for topics in (alone, together)]

    cpu, lists = ([end[part] - start[part] for start, end in zip(before, after, strict=True)] for part in (0, 1))
    report.table(
        ["Setup", "CPU s of each", "The most, × a single one's", "Lists published", "NDCG@10"],
        (
            [
                name,
                ", ".join(f"{seconds:.1f}" for seconds in cpu[part]),
                f"{max(cpu[part]) / cpu[0]:.2f}",
                f"{sum(lists[part]):,.0f}",
                f"{gain:.4f}",
            ]
            for name, part, gain in (
                ("One instance", slice(1), gains[0]),
                (f"{SHARDS} shards", slice(1, None), gains[1]),
            )
        ),
    )
