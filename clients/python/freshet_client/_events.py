"""Makes events, and sends them in the background."""

import asyncio
import contextlib
from collections.abc import Iterable
from datetime import datetime, timezone
from typing import NamedTuple

from ._transport import FreshetError, Refused, Transport, to_json
from ._types import Event, Options, Placement, Visitor

# Well within the service's limits for one body.
BATCH_EVENTS, BATCH_BYTES = 1000, 512 << 10
SEND_TIMEOUT = 10
# These come in floods during an outage, and must leave room for the orders and erasures behind them.
EXPENDABLE_TYPES = ("impression", "view", "click")


class Stamped(NamedTuple):
    json: bytes
    is_expendable: bool


def stamped(events: Iterable[Event]) -> list[Stamped]:
    """With its time, an event that is sent twice counts once."""
    now = datetime.now(timezone.utc)
    timed: Iterable[Event] = (event if event.get("time") is not None else {**event, "time": now} for event in events)
    return [Stamped(to_json(event), event.get("type") in EXPENDABLE_TYPES) for event in timed]


def event_on(type: str, visitor: Visitor, placement: Placement) -> Event:
    event: Event = {"type": type, "item": placement["id"]}
    if "user" in visitor:
        event["user"] = visitor["user"]
    if "alias" in visitor:
        event["alias"] = visitor["alias"]
    if "context" in visitor:
        event["context"] = visitor["context"]
    if "scenario" in placement:
        event["scenario"] = placement["scenario"]
    if "position" in placement:
        event["position"] = placement["position"]
    return event


def impressions(visitor: Visitor, entries: Iterable[Placement]) -> list[Event]:
    """A fallback list has no scenario, and so counts for none."""
    return [event_on("impression", visitor, entry) for entry in entries if "scenario" in entry]


class EventBuffer:
    """For the thread of one event loop."""

    def __init__(self, transport: Transport, options: Options) -> None:
        self.transport = transport
        self.options = options
        self.waiting: list[bytes] = []
        self.sending = asyncio.Lock()
        self.is_batch_full = asyncio.Event()
        self.sender: asyncio.Task[None] | None = None
        self.is_closed = False

    def add(self, events: list[Stamped]) -> None:
        most = 0 if self.is_closed else self.options.max_buffered
        dropped = 0
        for event in events:
            if len(self.waiting) < (most if event.is_expendable else 2 * most):
                self.waiting.append(event.json)
            else:
                dropped += 1
        if dropped > 0:
            cause = "the client is closed" if self.is_closed else "the buffer is full"
            self.transport.report(FreshetError(f"{cause}; events dropped: {dropped}"))
        if len(self.waiting) >= BATCH_EVENTS:
            self.is_batch_full.set()
        if self.waiting and not self.is_closed and (self.sender is None or self.sender.done()):
            self.sender = asyncio.get_running_loop().create_task(self._send_in_background())

    async def flush(self) -> None:
        async with self.sending:
            due = len(self.waiting)
            most = BATCH_EVENTS
            while due > 0:
                batch = self._first(min(most, due))
                try:
                    await self.transport.post("v1/events", b"[" + b",".join(batch) + b"]", SEND_TIMEOUT)
                except Refused as error:
                    if error.status not in (400, 413):
                        raise
                    # One bad event has the whole body refused, so it is looked for by halves.
                    if len(batch) > 1:
                        most = len(batch) // 2
                        continue
                    self.transport.report(Refused(error.status, f"a bad event is dropped: {error.args[1]}"))
                del self.waiting[: len(batch)]
                due -= len(batch)
                most = min(2 * most, BATCH_EVENTS)

    async def close(self) -> None:
        self.is_closed = True
        if self.sender:
            self.sender.cancel()
        try:
            await self.flush()
        except FreshetError as error:
            self.transport.report(FreshetError(f"{error}; events dropped: {len(self.waiting)}"))
            self.waiting.clear()

    def _first(self, most: int) -> list[bytes]:
        size = 0
        for count, event in enumerate(self.waiting[:most]):
            size += len(event)
            if size > BATCH_BYTES and count > 0:
                return self.waiting[:count]
        return self.waiting[:most]

    async def _send_in_background(self) -> None:
        while self.waiting:
            with contextlib.suppress(asyncio.TimeoutError):
                await asyncio.wait_for(self.is_batch_full.wait(), self.options.flush_interval)
            try:
                await self.flush()
            except FreshetError as error:
                self.transport.report(error)
                await asyncio.sleep(self.options.flush_interval)
            self.is_batch_full.clear()
