"""The clients against a real service, behind a proxy that makes faults."""

import asyncio
import json
import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

import httpx
import pytest
from conftest import ROOT, Service, ids, wait_for
from freshet_client import AsyncClient, Client, Event, Options, Refused, Unavailable


class Proxy(ThreadingHTTPServer):
    """Meets each request with the next fault while there is one."""

    def __init__(self, service: Service) -> None:
        super().__init__(("127.0.0.1", 0), Forwarder)
        self.service = service
        self.faults: list[str] = []
        self.bodies: list[Any] = []
        self.errors: list[Exception] = []
        self.ending = threading.Event()

    def client(self, **options: Any) -> Client:
        usual = Options(token=self.service.token, timeout=60, on_error=self.errors.append)
        return Client(f"http://127.0.0.1:{self.server_port}", replace(usual, **options))


class Forwarder(BaseHTTPRequestHandler):
    server: Proxy

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.bodies.append(json.loads(body))
        fault = self.server.faults.pop(0) if self.server.faults else None
        if fault == "hang":
            self.server.ending.wait()
            return
        if fault == "503":
            return self.send_error(503)
        headers = {name: self.headers[name] for name in ("Authorization", "Content-Type")}
        answer = httpx.post(self.server.service.url + self.path, content=body, headers=headers, timeout=60)
        if fault != "lose the answer":
            self.send_response(answer.status_code)
            self.end_headers()
            self.wfile.write(answer.content)


@pytest.fixture
def proxy(service: Service) -> Iterator[Proxy]:
    with Proxy(service) as proxy:
        threading.Thread(target=proxy.serve_forever, args=[0.01]).start()
        yield proxy
        proxy.ending.set()
        proxy.shutdown()


def stored_events(service: Service, user: str, count: int) -> list[Any]:
    def attempt() -> list[Any] | None:
        lines = service.get(f"/v1/users/{user}/events").text.splitlines()
        return [json.loads(line) for line in lines] if len(lines) >= count else None

    return wait_for(attempt)


def test_lists_pages_and_refusals(service: Service) -> None:
    with Client(service.url, Options(token=service.token, timeout=60)) as client:
        first = client.recommend({"scenario": "popular", "k": 4})
        later = client.recommend({"scenario": "popular", "k": 2, "offset": 2})
        assert ids(later) == ids(first)[2:]
        assert (later["list"][0]["position"], later["list"][0]["scenario"]) == (3, "popular")

        top, further = client.page([{"scenario": "popular", "k": 2}] * 2)
        assert ids(top) + ids(further) == ids(first)
        with pytest.raises(Refused, match="none such"):
            client.recommend({"scenario": "none such"})
    with Client(service.url, Options(timeout=60)) as client, pytest.raises(Refused, match="401"):
        client.recommend({})


def test_a_request_is_tried_again_and_then_falls_back(proxy: Proxy) -> None:
    proxy.faults += ["503", "503", "lose the answer", "none", "hang"]
    with proxy.client() as client:
        away = client.recommend({"items": [1], "k": 2}, fallback=[1, 2, 3, 4])
        assert (ids(away), away["fallback"], len(proxy.errors)) == (["2", "3"], "unavailable", 1)
        client.shown({"user": "nobody"}, away["list"])
        assert client.recommend({"scenario": "popular"})["scenario"] == "popular"
    assert len(proxy.bodies) == 4
    with proxy.client(timeout=0.05) as client:
        assert [ids(answer) for answer in client.page([{}, {}], fallbacks=[["a"]])] == [["a"], []]


def test_events_carry_their_list_outlast_an_outage_and_count_once(service: Service, proxy: Proxy) -> None:
    with proxy.client(flush_interval=600) as client:
        entries = client.recommend({"scenario": "popular", "k": 2})["list"]
        client.shown({"user": "py-ann", "context": {"device": "phone"}}, entries)
        client.clicked({"user": "py-ann"}, entries[1])
        proxy.faults += ["lose the answer", "503"]
        with pytest.raises(Unavailable):
            client.flush()
        client.track({"user": "py-ann", "item": "last", "type": "view"})

    sent = [(event["type"], event["scenario"], event["position"]) for event in proxy.bodies[1]]
    assert sent == [("impression", "popular", 1), ("impression", "popular", 2), ("click", "popular", 2)]
    assert proxy.bodies[1][0]["context"] == {"device": "phone"}
    assert proxy.bodies[3][:3] == proxy.bodies[1]
    stored = stored_events(service, "py-ann", 5)
    assert sorted(event["type"] for event in stored) == ["click", "impression", "impression", "user", "view"]


def test_a_bad_event_is_dropped_alone_and_a_full_buffer_is_reported(service: Service) -> None:
    errors: list[Exception] = []
    options = Options(token=service.token, flush_interval=0.001, max_buffered=5, on_error=errors.append)

    async def track() -> list[Any]:
        async with AsyncClient(service.url, options) as client:
            client.track(*(Event(user="py-bob", item=n, type="wink" if n == 2 else "view") for n in range(6)))
            client.track(Event(user="py-bob", item="bought", type="purchase"))
            return await asyncio.to_thread(stored_events, service, "py-bob", 5)

    assert sorted(event["item"] for event in asyncio.run(track())) == ["0", "1", "3", "4", "bought"]
    assert len(errors) == 2 and "buffer is full" in str(errors[0]) and "unknown type 'wink'" in str(errors[1])


def test_a_forked_worker_and_its_parent_send_their_events_at_the_end(service: Service) -> None:
    url = service.url.replace("127.0.0.1", "localhost")
    program = f"""
import os, freshet_client
client = freshet_client.Client({url!r}, freshet_client.Options(token={service.token!r}, flush_interval=600))
is_parent = os.fork() > 0
client.track({{"user": "py-cy", "item": "parent" if is_parent else "child"}})
is_parent and os.wait()
"""
    subprocess.run([sys.executable, "-c", program], check=True, timeout=60)
    assert sorted(event["item"] for event in stored_events(service, "py-cy", 2)) == ["child", "parent"]


def test_the_typescript_client(service: Service) -> None:
    variables = os.environ | {"SERVICE_URL": service.url, "SERVICE_TOKEN": service.token}
    done = subprocess.run([ROOT / "scripts/npm", "test"], env=variables, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
