"""One HTTP exchange, and its errors."""

import asyncio
import json
import logging
from datetime import datetime
from decimal import Decimal
from typing import Any
from uuid import UUID

import httpx

from ._types import Options

RETRY_PAUSE = 0.02

logger = logging.getLogger("freshet_client")


class FreshetError(Exception):
    pass


class Unavailable(FreshetError):
    """The service gave no answer in time. The same call may work later."""


class Refused(FreshetError):
    """The service has refused the call, and would do so again."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(status, message)
        self.status = status

    def __str__(self) -> str:
        return f"{self.args[1]} (HTTP {self.status})"


def plain(value: object) -> str:
    if isinstance(value, datetime):
        return value.astimezone().isoformat()
    if isinstance(value, Decimal | UUID):
        return str(value)
    raise TypeError(f"a value of the type {type(value).__name__} cannot be sent")


def to_json(value: object) -> bytes:
    return json.dumps(value, default=plain, allow_nan=False, separators=(",", ":")).encode()


class Transport:
    def __init__(self, url: str, options: Options) -> None:
        if httpx.URL(url).scheme not in ("http", "https"):
            raise ValueError(f"{url!r} is no URL such as http://127.0.0.1:8470")
        headers = {"Content-Type": "application/json"}
        if options.token:
            headers["Authorization"] = f"Bearer {options.token}"
        self.on_error = options.on_error
        # With a transport of its own, httpx does not send the token through a proxy that the environment names.
        self.http = httpx.AsyncClient(base_url=url, headers=headers, timeout=None, transport=httpx.AsyncHTTPTransport())

    def report(self, error: Exception) -> None:
        try:
            (self.on_error or logger.warning)(error)
        except Exception:
            logger.exception("on_error has failed")

    async def post(self, path: str, body: bytes, timeout: float) -> Any:
        """Tries twice within the timeout. That is safe, since a query stores nothing and every event has its time."""
        try:
            return await asyncio.wait_for(self._post_twice(path, body), timeout)
        except asyncio.TimeoutError:
            raise Unavailable(f"Freshet gave no answer within {timeout} s") from None

    async def _post_twice(self, path: str, body: bytes) -> Any:
        try:
            return await self._post(path, body)
        except Unavailable:
            await asyncio.sleep(RETRY_PAUSE)
            return await self._post(path, body)

    async def _post(self, path: str, body: bytes) -> Any:
        try:
            response = await self.http.post(path, content=body)
        except httpx.RequestError as error:
            raise Unavailable(f"Freshet cannot be reached: {error!r}") from error
        status = response.status_code
        if status >= 500 or status in (408, 429):
            raise Unavailable(f"Freshet is not serving (HTTP {status}): {response.text[:200]}")
        try:
            answer = response.json()
        except ValueError:
            answer = None
        if not response.is_success:
            raise Refused(status, answer.get("error", "") if isinstance(answer, dict) else response.text[:200])
        if answer is None:
            raise Unavailable(f"the answer is not Freshet's: {response.text[:200]}")
        return answer
