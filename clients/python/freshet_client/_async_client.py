from collections.abc import Iterable, Sequence

from ._events import EventBuffer, event_on, impressions, stamped
from ._transport import Transport, Unavailable, to_json
from ._types import Answer, Event, Id, Options, Placement, Request, Visitor

DEFAULT_URL = "http://127.0.0.1:8470"


def placed(answer: Answer, request: Request) -> Answer:
    for position, entry in enumerate(answer["list"], (request.get("offset") or 0) + 1):
        entry["position"] = position
        if "scenario" in answer:
            entry["scenario"] = answer["scenario"]
    return answer


def stand_in(request: Request, ids: Sequence[Id]) -> Answer:
    left_out = {str(id) for id in (*(request.get("items") or ()), *(request.get("exclude") or ()))}
    shown = [str(id) for id in ids if str(id) not in left_out][request.get("offset") :][: request.get("k")]
    return {"list": [{"id": id, "score": 0} for id in shown], "fallback": "unavailable"}


class AsyncClient:
    """For asyncio. Make one for the application, and close it at the end, so that its last events are sent."""

    def __init__(self, url: str = DEFAULT_URL, options: Options | None = None) -> None:
        self._options = options or Options()
        self._transport = Transport(url, self._options)
        self._buffer = EventBuffer(self._transport, self._options)

    async def __aenter__(self) -> "AsyncClient":
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.close()

    async def recommend(self, request: Request, fallback: Sequence[Id] = ()) -> Answer:
        """A list, or the ids of `fallback` if the service is away. Raises Refused for a wrong request or token."""
        try:
            answer: Answer = await self._transport.post("v1/recommendations", to_json(request), self._options.timeout)
        except Unavailable as error:
            self._transport.report(error)
            answer = stand_in(request, fallback)
        return placed(answer, request)

    async def page(self, requests: Sequence[Request], fallbacks: Sequence[Sequence[Id]] = ()) -> list[Answer]:
        """Up to 20 lists in one call, with no product twice. `fallbacks` has the ids for each request in turn."""
        if not requests:
            return []
        try:
            answers = await self._transport.post("v1/recommendations", to_json(list(requests)), self._options.timeout)
        except Unavailable as error:
            self._transport.report(error)
            answers = [stand_in(each, fallbacks[n] if n < len(fallbacks) else ()) for n, each in enumerate(requests)]
        return [placed(answer, request) for answer, request in zip(answers, requests, strict=True)]

    def track(self, *events: Event) -> None:
        """Sends events in the background. One without a time gets the present."""
        self._buffer.add(stamped(events))

    def shown(self, visitor: Visitor, entries: Iterable[Placement]) -> None:
        """Tracks an impression for each of an answer's entries that the visitor has seen."""
        self.track(*impressions(visitor, entries))

    def clicked(self, visitor: Visitor, entry: Placement) -> None:
        """Tracks a click, which counts for the list that the entry came from."""
        self.track(event_on("click", visitor, entry))

    async def flush(self) -> None:
        """Sends what has been tracked. If that fails, it raises FreshetError, and the events stay in the buffer."""
        await self._buffer.flush()

    async def close(self) -> None:
        """Tries once more to send what has been tracked."""
        await self._buffer.close()
        await self._transport.http.aclose()
