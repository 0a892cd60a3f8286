"""Asks a Freshet service for lists, and tells it what visitors do. docs/clients.md is the guide."""

from ._async_client import AsyncClient
from ._client import Client
from ._transport import FreshetError, Refused, Unavailable
from ._types import Answer, Entry, Event, Options, Placement, Request, Visitor

__all__ = [
    "Answer",
    "AsyncClient",
    "Client",
    "Entry",
    "Event",
    "FreshetError",
    "Options",
    "Placement",
    "Refused",
    "Request",
    "Unavailable",
    "Visitor",
]
