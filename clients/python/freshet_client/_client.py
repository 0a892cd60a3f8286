import asyncio
import atexit
import os
import socket
import threading
from collections.abc import Callable, Coroutine, Iterable, Sequence
from typing import Any, TypeVar

from ._async_client import DEFAULT_URL, AsyncClient
from ._events import event_on, impressions, stamped
from ._types import Answer, Event, Id, Options, Placement, Request, Visitor

Result = TypeVar("Result")


class LastingLoop(asyncio.SelectorEventLoop):
    """Still finds a host while the program ends, when Python has shut down the threads that asyncio uses for that."""

    async def getaddrinfo(self, host: Any, port: Any, **hints: Any) -> Any:
        try:
            return await super().getaddrinfo(host, port, **hints)
        except RuntimeError:
            return socket.getaddrinfo(host, port, **hints)


class Background:
    """An AsyncClient on a thread of its own."""

    def __init__(self, url: str, options: Options | None) -> None:
        self.process = os.getpid()
        self.client = AsyncClient(url, options)
        self.loop = LastingLoop()
        self.thread = threading.Thread(target=self.loop.run_forever, name="freshet-client", daemon=True)
        self.thread.start()

    def run(self, work: Callable[[AsyncClient], Coroutine[Any, Any, Result]]) -> Result:
        return asyncio.run_coroutine_threadsafe(work(self.client), self.loop).result()

    def close(self) -> None:
        self.run(AsyncClient.close)
        self.loop.call_soon_threadsafe(self.loop.stop)
        self.thread.join()
        self.loop.close()


class Client:
    """For code that blocks, from any number of threads. Make one for the application.

    It may be made before a server forks its workers. Its last events are sent when it is closed or the program ends.
    """

    def __init__(self, url: str = DEFAULT_URL, options: Options | None = None) -> None:
        self._url, self._options = url, options
        self._lock = threading.Lock()
        self._background: Background | None = Background(url, options)
        atexit.register(self.close)

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def recommend(self, request: Request, fallback: Sequence[Id] = ()) -> Answer:
        """A list, or the ids of `fallback` if the service is away. Raises Refused for a wrong request or token."""
        return self._open().run(lambda client: client.recommend(request, fallback))

    def page(self, requests: Sequence[Request], fallbacks: Sequence[Sequence[Id]] = ()) -> list[Answer]:
        """Up to 20 lists in one call, with no product twice. `fallbacks` has the ids for each request in turn."""
        return self._open().run(lambda client: client.page(requests, fallbacks))

    def track(self, *events: Event) -> None:
        """Sends events in the background. One without a time gets the present."""
        background = self._open()
        background.loop.call_soon_threadsafe(background.client._buffer.add, stamped(events))

    def shown(self, visitor: Visitor, entries: Iterable[Placement]) -> None:
        """Tracks an impression for each of an answer's entries that the visitor has seen."""
        self.track(*impressions(visitor, entries))

    def clicked(self, visitor: Visitor, entry: Placement) -> None:
        """Tracks a click, which counts for the list that the entry came from."""
        self.track(event_on("click", visitor, entry))

    def flush(self) -> None:
        """Sends what has been tracked. If that fails, it raises FreshetError, and the events stay in the buffer."""
        self._open().run(AsyncClient.flush)

    def close(self) -> None:
        """Tries once more to send what has been tracked."""
        atexit.unregister(self.close)
        with self._lock:
            background, self._background = self._background, None
        if background and background.process == os.getpid():
            background.close()

    def _open(self) -> Background:
        background = self._background
        if background and background.process != os.getpid():
            # A thread does not survive a fork, and the parent sends the events that it had.
            with self._lock:
                if self._background is background:
                    self._background = Background(self._url, self._options)
                background = self._background
        if background is None:
            raise RuntimeError("the client is closed")
        return background
