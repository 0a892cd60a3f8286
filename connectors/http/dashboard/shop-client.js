// Made from clients/typescript by `scripts/npm run update-shop`. Do not edit it.

// src/transport.ts
var RETRY_PAUSE_MS = 20;
var FreshetError = class extends Error {
  name = "FreshetError";
};
var Unavailable = class extends FreshetError {
  name = "Unavailable";
};
var Refused = class extends FreshetError {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
  status;
  name = "Refused";
};
function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return void 0;
  }
}
var Transport = class {
  #base;
  #headers = new Headers({ "Content-Type": "application/json" });
  #onError;
  constructor(url, { token, onError }) {
    this.#base = new URL(url.endsWith("/") ? url : `${url}/`);
    if (!/^https?:$/.test(this.#base.protocol)) throw new TypeError(`${url} is no URL such as http://127.0.0.1:8470`);
    if (token) this.#headers.set("Authorization", `Bearer ${token}`);
    this.#onError = onError ?? ((error) => console.warn(String(error)));
  }
  report(error) {
    try {
      this.#onError(error);
    } catch (failure) {
      console.error("onError has failed:", failure);
    }
  }
  /** Tries twice within the timeout. That is safe, since a query stores nothing and every event has its time. */
  async post(path, body, timeoutMs) {
    const signal = AbortSignal.timeout(timeoutMs);
    try {
      return await this.#post(path, body, signal);
    } catch (error) {
      if (!(error instanceof Unavailable) || signal.aborted) throw error;
      await new Promise((resolve) => setTimeout(resolve, RETRY_PAUSE_MS));
      return await this.#post(path, body, signal);
    }
  }
  async #post(path, body, signal) {
    let response, text;
    try {
      const request = { method: "POST", headers: this.#headers, body, signal, redirect: "manual" };
      response = await fetch(new URL(path, this.#base), request);
      text = await response.text();
    } catch (cause) {
      throw new Unavailable(signal.aborted ? "Freshet gave no answer in time" : "Freshet cannot be reached", { cause });
    }
    const { status } = response;
    const excerpt = text.slice(0, 200);
    if (status >= 500 || status === 408 || status === 429) {
      throw new Unavailable(`Freshet is not serving (HTTP ${status}): ${excerpt}`);
    }
    const answer = parsed(text);
    if (!response.ok) throw new Refused(status, `${answer?.error ?? excerpt} (HTTP ${status})`);
    if (!answer) throw new Unavailable(`the answer is not Freshet's: ${excerpt}`);
    return answer;
  }
};

// src/event-buffer.ts
var BATCH_EVENTS = 1e3;
var BATCH_CHARACTERS = 256 << 10;
var SEND_TIMEOUT_MS = 1e4;
var EXPENDABLE_TYPES = /* @__PURE__ */ new Set(["impression", "view", "click"]);
var EventBuffer = class {
  #transport;
  #intervalMs;
  #most;
  #waiting = [];
  #sending = Promise.resolve();
  #timer;
  #isFailing = false;
  #isClosed = false;
  constructor(transport, { flushIntervalMs = 1e3, maxBuffered = 1e4 }) {
    this.#transport = transport;
    this.#intervalMs = flushIntervalMs;
    this.#most = maxBuffered;
  }
  add(events) {
    const before = this.#waiting.length;
    const most = this.#isClosed ? 0 : this.#most;
    const now = /* @__PURE__ */ new Date();
    for (const event of events) {
      const hasRoom = this.#waiting.length < (EXPENDABLE_TYPES.has(event.type) ? most : 2 * most);
      if (hasRoom) this.#waiting.push(JSON.stringify({ ...event, time: event.time ?? now }));
    }
    const dropped = before + events.length - this.#waiting.length;
    if (dropped > 0) {
      const cause = this.#isClosed ? "the client is closed" : "the buffer is full";
      this.#transport.report(new FreshetError(`${cause}; events dropped: ${dropped}`));
    }
    if (before < BATCH_EVENTS && this.#waiting.length >= BATCH_EVENTS && !this.#isFailing) this.#sendInBackground();
    this.#schedule();
  }
  flush() {
    const sent = this.#sending.then(() => this.#send());
    this.#sending = sent.catch(() => void 0);
    return sent;
  }
  async close() {
    this.#isClosed = true;
    clearTimeout(this.#timer);
    try {
      await this.flush();
    } catch (error) {
      this.#transport.report(new FreshetError(`${String(error)}; events dropped: ${this.#waiting.splice(0).length}`));
    }
  }
  #schedule() {
    if (this.#timer !== void 0 || this.#isClosed || this.#waiting.length === 0) return;
    this.#timer = setTimeout(() => this.#sendInBackground(), this.#intervalMs);
    if (this.#isFailing) this.#timer.unref?.();
  }
  // The spent timer stays until the attempt is over, so that attempts do not pile up.
  #sendInBackground() {
    void this.flush().catch((error) => this.#transport.report(error)).then(() => {
      clearTimeout(this.#timer);
      this.#timer = void 0;
      this.#schedule();
    });
  }
  #first(most) {
    const batch = this.#waiting.slice(0, most);
    let size = 0;
    const end = batch.findIndex((event, at) => (size += event.length) > BATCH_CHARACTERS && at > 0);
    return end < 0 ? batch : batch.slice(0, end);
  }
  async #send() {
    let most = BATCH_EVENTS;
    for (let due = this.#waiting.length; due > 0; ) {
      const batch = this.#first(Math.min(most, due));
      try {
        await this.#transport.post("v1/events", `[${batch.join(",")}]`, SEND_TIMEOUT_MS);
      } catch (error) {
        if (!(error instanceof Refused) || error.status !== 400 && error.status !== 413) {
          this.#isFailing = true;
          throw error;
        }
        if (batch.length > 1) {
          most = batch.length >> 1;
          continue;
        }
        this.#transport.report(new Refused(error.status, `a bad event is dropped: ${error.message}`));
      }
      this.#isFailing = false;
      this.#waiting.splice(0, batch.length);
      due -= batch.length;
      most = Math.min(2 * most, BATCH_EVENTS);
    }
  }
};

// src/index.ts
function placed(answer, request) {
  answer.list.forEach((entry, at) => {
    entry.position = (request.offset ?? 0) + at + 1;
    if (answer.scenario !== void 0) entry.scenario = answer.scenario;
  });
  return answer;
}
function standIn(request, ids = []) {
  const leftOut = new Set([...request.items ?? [], ...request.exclude ?? []].map(String));
  const shown = ids.map(String).filter((id) => !leftOut.has(id));
  const list = shown.slice(request.offset).slice(0, request.k);
  return { list: list.map((id) => ({ id, score: 0, position: 0 })), fallback: "unavailable" };
}
function eventOn(type, { user, alias, context }, { id, scenario, position }) {
  return { user, alias, context, type, item: id, scenario, position };
}
var Client = class {
  #transport;
  #buffer;
  #timeoutMs;
  constructor(url = "http://127.0.0.1:8470", options = {}) {
    this.#transport = new Transport(url, options);
    this.#buffer = new EventBuffer(this.#transport, options);
    this.#timeoutMs = options.timeoutMs ?? 500;
  }
  /** A list, or the ids of `fallback` if the service is away. Rejects with Refused for a wrong request or token. */
  async recommend(request, fallback) {
    return placed(await this.#ask(request) ?? standIn(request, fallback), request);
  }
  /** Up to 20 lists in one call, with no product twice. `fallbacks` has the ids for each request in turn. */
  async page(requests, fallbacks = []) {
    const answers = requests.length > 0 ? await this.#ask(requests) : [];
    const all = requests.map((request, at) => placed(answers?.[at] ?? standIn(request, fallbacks[at]), request));
    return all;
  }
  /** Sends events in the background. One without a time gets the present. */
  track(...events) {
    this.#buffer.add(events);
  }
  /** Tracks an impression for each of an answer's entries that the visitor has seen. */
  shown(visitor, entries) {
    this.#buffer.add(entries.filter((entry) => entry.scenario).map((entry) => eventOn("impression", visitor, entry)));
  }
  /** Tracks a click, which counts for the list that the entry came from. */
  clicked(visitor, entry) {
    this.track(eventOn("click", visitor, entry));
  }
  /** Sends what has been tracked. If that fails, it rejects, and the events stay in the buffer. */
  flush() {
    return this.#buffer.flush();
  }
  /** Tries once more to send what has been tracked. */
  close() {
    return this.#buffer.close();
  }
  async #ask(body) {
    try {
      return await this.#transport.post("v1/recommendations", JSON.stringify(body), this.#timeoutMs);
    } catch (error) {
      if (!(error instanceof Unavailable)) throw error;
      this.#transport.report(error);
      return void 0;
    }
  }
};
export {
  Client,
  FreshetError,
  Refused,
  Unavailable
};
