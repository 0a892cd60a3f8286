"""Times every command, Python call, HTTP route and scenario model, on a small and a large shop."""

import json
import os
import statistics
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from . import report
from .bench import Bench, BenchError, Cost, Settings, flags
from .wide_shop import BATCH, EXPERIMENT, MODELS, Shop

SIZES = {"small": 20_000, "large": 500_000}
FEWEST_EVENTS = 1_000
MOST_CALLS, MOST_SECONDS = 200, 0.25
# An evaluation makes a list for each event and variant, so on the whole log it would outlast all other rows together.
EVALUATED, COMPARED = 4_000, 1_000

Row = Callable[[Shop], str]
# Gets a call ready, so that only the call itself is timed.
Prepare = Callable[[Shop], Callable[[], object]]


def duration(seconds: float) -> str:
    milliseconds = 1000 * seconds
    return f"{seconds:.1f} s" if seconds >= 1 else f"{milliseconds:.{0 if milliseconds >= 10 else 2}f} ms"


def seconds_of(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def once(prepare: Prepare) -> Row:
    return lambda shop: duration(seconds_of(prepare(shop)))


def repeated(prepare: Prepare) -> Row:
    def row(shop: Shop) -> str:
        times: list[float] = []
        while len(times) < MOST_CALLS and sum(times) < MOST_SECONDS:
            times.append(seconds_of(prepare(shop)))
        return f"{duration(statistics.median(times))} ({duration(max(times))})"

    return row


def wall(cost: Callable[[Shop], Cost]) -> Row:
    return lambda shop: duration(cost(shop).wall)


def command(arguments: Callable[[Shop], Sequence[str | Path]]) -> Row:
    return wall(lambda shop: shop.bench.timed(*arguments(shop)))


def on_state(arguments: Callable[[Shop], Sequence[str | Path]]) -> Row:
    return command(lambda shop: [*arguments(shop), "--state", shop.state])


def http(target: Callable[[Shop], str], body: Callable[[Shop], object] | None = None) -> Row:
    def prepare(shop: Shop) -> Callable[[], object]:
        _ = shop.connection
        return partial(shop.ask, target(shop), json.dumps(body(shop)).encode() if body else None)

    return repeated(prepare)


def get(target: str) -> Row:
    return http(lambda shop: target.format(user=shop.user(), item=shop.item(), word=shop.title_word()))


def post(request: Callable[[Shop], object]) -> Row:
    return http(lambda _: "/v1/recommendations", request)


def dump(kind: str) -> Row:
    return on_state(lambda _: ["dump", "--kind", kind])


def replay_in_python(shop: Shop) -> Callable[[], object]:
    engine = shop.cleanup.enter_context(shop.package.Engine(settings=EXPERIMENT, progress=False))
    return partial(engine.replay, shop.table, items=shop.items, users=shop.users)


ONE_MODEL: Settings = {"recommend.model": "blend"}
# `demo` has no row, because it paces itself for its reader.
COMMANDS: dict[str, Row] = {
    "`generate --shop`": command(lambda shop: ["generate", "--shop", f"--events={shop.events}"]),
    "`inspect`": command(lambda shop: ["inspect", shop.log]),
    "`replay --state`": wall(lambda shop: shop.backfill),
    "`replay --out`": command(lambda shop: ["replay", *shop.input, "--out", os.devnull, *flags(EXPERIMENT)]),
    f"`evaluate` of the blend, `--last {EVALUATED}`": command(
        lambda shop: ["evaluate", *shop.input, f"--last={EVALUATED}", *flags(ONE_MODEL)]
    ),
    f"`evaluate`, the default comparison, `--last {COMPARED}`": command(
        lambda shop: ["evaluate", *shop.input, f"--last={COMPARED}"]
    ),
    "`train --epochs 1`": command(lambda shop: ["train", "--epochs=1", "--state", shop.copy_of_state("trained")]),
    "`query recommend`": on_state(lambda shop: ["query", "recommend", shop.user()]),
    "`query similar`": on_state(lambda shop: ["query", "similar", shop.item()]),
    "`query peers`": on_state(lambda shop: ["query", "peers", shop.user()]),
    "`query predict`": on_state(lambda shop: ["query", "predict", shop.user(), shop.item()]),
    "`query user`": on_state(lambda shop: ["query", "user", shop.user()]),
    f"`recommend`, {BATCH:,} requests": on_state(lambda shop: ["recommend", shop.requests]),
    f"`predict`, {BATCH:,} pairs": on_state(lambda shop: ["predict", shop.pairs]),
    **{f"`dump --kind {kind}`": dump(kind) for kind in ("recommendations", "item_neighbors", "item_embeddings")},
    "`diff` of two states": command(lambda shop: ["diff", shop.state, shop.copy_of_state("twin")]),
    "`report`": on_state(lambda _: ["report"]),
    "`verify`": on_state(lambda _: ["verify"]),
    "`backup`": wall(lambda shop: shop.backup),
    "`restore`": wall(Shop.restore),
    "`settings`": command(lambda _: ["settings"]),
    "`preset`": command(lambda _: ["preset", "segment"]),
    "`send`": wall(lambda shop: shop.send),
    "`run --until-end`": wall(lambda shop: shop.run),
    "`resend`, a letter for 100 events": wall(Shop.resend),
}
PYTHON: dict[str, Row] = {
    "`Engine`, read-only": once(lambda shop: partial(shop.package.Engine, shop.state, read_only=True)),
    "`replay` of an Arrow table": once(replay_in_python),
    "`recommend`": repeated(lambda shop: partial(shop.engine.recommend, user=shop.user(), context=shop.context())),
    "`page` of four lists": repeated(lambda shop: partial(shop.engine.page, shop.page())),
    f"`recommend_many`, {BATCH:,} requests": once(lambda shop: partial(shop.engine.recommend_many, shop.requests)),
    f"`predict`, {BATCH:,} pairs": once(lambda shop: partial(shop.engine.predict, shop.pairs)),
    '`dump("recommendations")`': once(lambda shop: partial(shop.engine.dump, "recommendations")),
    '`vectors("users")`': once(lambda shop: partial(shop.engine.vectors, "users")),
    "`item`": repeated(lambda shop: partial(shop.engine.item, shop.item())),
    "`report`": repeated(lambda shop: shop.engine.report),
    "`train(1)`": once(lambda shop: partial(shop.engine.train, 1)),
    f"`evaluate` of the blend, `last={EVALUATED}`": once(
        lambda shop: partial(
            shop.package.evaluate,
            shop.table,
            items=shop.items,
            users=shop.users,
            settings=ONE_MODEL,
            last=EVALUATED,
            progress=False,
        )
    ),
}
TARGETS = (
    "/v1/users/{user}/recommendations",
    "/v1/users/{user}/neighbors",
    "/v1/users/{user}/events",
    "/v1/items/{item}/neighbors",
    "/v1/items/{item}",
    "/v1/items?q={word}",
    "/v1/trending",
    "/v1/predict?user={user}&item={item}",
    "/v1/report",
    "/livez",
    "/healthz",
    "/readyz",
    "/metrics",
    "/",
)
FILTER = "stock > 0 AND price < 20 AND context.country IN ships_to"
REQUESTS: dict[str, Callable[[Shop], object]] = {
    "a first visit": lambda shop: {"context": shop.context()},
    "a session of 5": lambda shop: {"session": shop.some_items(5)},
    "a filter": lambda shop: {"user": shop.user(), "context": shop.context(), "filter": FILTER},
    "200 candidates": lambda shop: {"user": shop.user(), "candidates": shop.some_items(200)},
    "an experiment": lambda shop: {"user": shop.user(), "scenario": "home"},
    "a page of four lists": Shop.page,
}
ROWS: dict[str, Row] = {
    **{f"Command {name}": row for name, row in COMMANDS.items()},
    **{f"Python {name}": row for name, row in PYTHON.items()},
    **{f"Model `{model}`": post(partial(Shop.request, model=model)) for model in MODELS},
    **{f"HTTP `GET {target}`": get(target) for target in TARGETS},
    **{f"HTTP `POST /v1/recommendations`, {name}": post(request) for name, request in REQUESTS.items()},
    # This one is last, because it changes the state that the others ask.
    "HTTP `POST /v1/events`": http(
        lambda _: "/v1/events", lambda shop: {"user": shop.user(), "item": shop.item(), "context": shop.context()}
    ),
}


def wide(bench: Bench) -> None:
    chosen = {name: row for name, row in ROWS.items() if bench.rows.search(name)}
    if not chosen:
        raise BenchError(f"no row's name matches {bench.rows.pattern}")
    with ExitStack() as cleanup:
        shops = [Shop(bench, name, max(FEWEST_EVENTS, bench.events(size)), cleanup) for name, size in SIZES.items()]
        sizes = " and ".join(f"about {shop.events:,} events of {len(shop.catalogue):,} items" for shop in shops)
        report.paragraph(
            f"Two logs from `freshet generate --shop`, with {sizes}. Each has a catalogue, users' attributes, "
            "context, ratings, and the impressions of an experiment. A command is timed once, from the start of its "
            f"process to its end. A row with two figures has the median and the slowest of up to {MOST_CALLS} calls, "
            "made one at a time for the users and items of random purchases. Models are asked over HTTP. The times "
            "of HTTP include those of a client in Python, which `/livez` shows."
        )
        report.table(["What", "Small", "Large"], ([name, *map(row, shops)] for name, row in chosen.items()))
