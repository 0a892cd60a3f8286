// tests/python/test_clients.py runs these against the service that it has started.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { test, type TestContext } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { type Answer, Client, type Event, Refused, Unavailable } from "../src/index.js";

const { SERVICE_URL: url = "", SERVICE_TOKEN: token } = process.env;
const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json" };
const ids = (answer: Answer) => answer.list.map((entry) => entry.id);

type Fault = "hang" | "lose the answer" | 503;

/** A client behind a proxy to the service, which meets each request with the next fault while there is one. */
async function behindProxy(context: TestContext, faults: Fault[], options = {}) {
  const bodies: Event[][] = [];
  const errors: Error[] = [];
  const proxy = createServer((request, response) => {
    void text(request).then(async (body) => {
      bodies.push(JSON.parse(body) as Event[]);
      const fault = faults.shift();
      if (fault === "hang") return;
      if (fault === 503) return void response.writeHead(503).end();
      const answer = await fetch(url + request.url, { method: "POST", headers, body });
      if (fault) return void response.destroy();
      response.writeHead(answer.status).end(await answer.text());
    });
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  context.after(() => proxy.close().closeAllConnections());
  const address = `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`;
  const client = new Client(address, { timeoutMs: 30_000, onError: (error) => errors.push(error), ...options });
  return { client, bodies, errors };
}

async function storedEvents(user: string, count: number): Promise<Event[]> {
  for (const deadline = Date.now() + 30_000; ; ) {
    const lines = await (await fetch(`${url}/v1/users/${user}/events`, { headers })).text();
    const events = lines.split("\n").filter(Boolean);
    if (events.length >= count || Date.now() > deadline) return events.map((line) => JSON.parse(line) as Event);
    await sleep(50);
  }
}

const patiently = { timeout: 60_000 };

void test("lists, pages and refusals", patiently, async () => {
  const client = new Client(url, { token, timeoutMs: 30_000 });
  const first = await client.recommend({ scenario: "popular", k: 4 });
  const later = await client.recommend({ scenario: "popular", k: 2, offset: 2 });
  assert.deepEqual(later.list, first.list.slice(2));
  assert.deepEqual([later.list[0]?.position, later.list[0]?.scenario], [3, "popular"]);

  const [top, next] = await client.page([
    { scenario: "popular", k: 2 },
    { scenario: "popular", k: 2 },
  ]);
  assert.deepEqual([...ids(top), ...ids(next)], ids(first));

  await assert.rejects(client.recommend({ scenario: "none such" }), Refused);
  await assert.rejects(new Client(url, { timeoutMs: 30_000 }).recommend({}), { status: 401 });
});

void test("a request is tried again, and then falls back", patiently, async (context) => {
  const { client, errors } = await behindProxy(context, [503, 503, "lose the answer"]);
  const away = await client.recommend({ items: [1], k: 2 }, [1, 2, 3, 4]);
  assert.deepEqual([ids(away), away.fallback, errors.length], [["2", "3"], "unavailable", 1]);
  assert.equal((await client.recommend({ scenario: "popular" })).scenario, "popular");

  const hanging = await behindProxy(context, ["hang"], { timeoutMs: 50 });
  assert.deepEqual((await hanging.client.page([{}, {}], [["a"]])).map(ids), [["a"], []]);
});

void test("events carry their list, outlast an outage and count once", patiently, async (context) => {
  const faults: Fault[] = [];
  const { client, bodies } = await behindProxy(context, faults, { flushIntervalMs: 60_000 });
  const { list } = await client.recommend({ scenario: "popular", k: 2 });
  client.shown({ user: "ts-ann", context: { device: "phone" } }, list);
  client.clicked({ user: "ts-ann" }, list[1]!);
  faults.push("lose the answer", 503);
  await assert.rejects(client.flush(), Unavailable);
  client.track({ user: "ts-ann", item: "last", type: "view" });
  await client.close();

  assert.deepEqual(
    bodies[1]?.map((event) => [event.type, event.scenario, event.position]),
    [
      ["impression", "popular", 1],
      ["impression", "popular", 2],
      ["click", "popular", 2],
    ],
  );
  assert.deepEqual(bodies[1]?.[0]?.context, { device: "phone" });
  assert.deepEqual(bodies[3]?.slice(0, 3), bodies[1]);
  const stored = await storedEvents("ts-ann", 5);
  assert.deepEqual(stored.map((event) => event.type).sort(), ["click", "impression", "impression", "user", "view"]);
});

void test("a bad event is dropped alone, and a full buffer is reported", patiently, async (context) => {
  const { client, errors } = await behindProxy(context, [], { flushIntervalMs: 1, maxBuffered: 5 });
  client.track(...[0, 1, 2, 3, 4, 5].map((item) => ({ user: "ts-bob", item, type: item === 2 ? "wink" : "view" })));
  client.track({ user: "ts-bob", item: "bought", type: "purchase" });
  const stored = await storedEvents("ts-bob", 5);
  assert.deepEqual(stored.map((event) => event.item).sort(), ["0", "1", "3", "4", "bought"]);
  assert.match(errors.join("\n"), /buffer is full.*\n.*unknown type 'wink'/);
  await client.close();
});
