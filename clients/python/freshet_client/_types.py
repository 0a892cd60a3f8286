"""Requests and answers as docs/http.md describes them, and events as docs/events.md does."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TypedDict

Id = str | int
Value = str | float | bool | Sequence[str | float | bool]
Time = datetime | str | float
Context = Mapping[str, str | float | bool | None]


class Boost(TypedDict):
    when: str
    by: float


class Pin(TypedDict):
    item: Id
    at: int


class Request(TypedDict, total=False):
    scenario: str
    user: Id
    session: Sequence[Id]
    items: Sequence[Id]
    candidates: Sequence[Id]
    filter: str
    params: Mapping[str, Value]
    tag: str
    exclude: Sequence[Id]
    k: int
    offset: int
    time: Time
    boosts: Sequence[Boost]
    pins: Sequence[Pin]
    context: Context


class _Item(TypedDict):
    id: str


class Placement(_Item, total=False):
    """Where an item was shown. An entry is one; so are its three fields, carried in a link."""

    scenario: str
    position: int


class _Scored(Placement):
    score: float


class Entry(_Scored, total=False):
    reason: str
    """Such as `similar`, `trending` or `explore`. The entries of an audience are users, and have none."""
    because: list[str]
    support: int
    fields: dict[str, Value]


class _Entries(TypedDict):
    list: list[Entry]


class Answer(_Entries, total=False):
    kind: str
    id: str
    seq: int
    scenario: str
    fallback: str
    """`unknown_user` or `unknown_items` from the service, or `unavailable` if the service gave no answer."""


class Visitor(TypedDict, total=False):
    """An account, an anonymous id such as a cookie's, or both."""

    user: Id
    alias: str
    context: Context  # Such as the country or the kind of device. It goes into their impressions and clicks too.


class Event(Visitor, total=False):
    item: Id
    type: str
    time: Time
    rating: float
    scenario: str
    position: int
    items: Sequence[Id | None]
    engagement: float
    order: Id
    line: Id
    quantity: float
    value: float
    currency: str
    title: str
    tags: Sequence[str]
    available: bool
    attributes: Mapping[str, Value | None]


@dataclass(frozen=True, kw_only=True)
class Options:
    token: str | None = None
    timeout: float = 0.5
    """The seconds that a request for lists may take in all, with its retry."""
    flush_interval: float = 1
    """The seconds for which events are gathered before they are sent."""
    max_buffered: int = 10_000
    """While the service is away, further impressions, views and clicks are dropped. Others get as much room again."""
    on_error: Callable[[Exception], None] | None = None
    """Told of each fallback, failed delivery and lost event. By default they are logged as warnings."""
