// Asks a Freshet service for lists, and tells it what visitors do. docs/clients.md is the guide.

import { EventBuffer } from "./event-buffer.js";
import { Transport, Unavailable } from "./transport.js";
import type { Answer, Event, Id, Options, Placement, Request, Visitor } from "./types.js";

export { FreshetError, Refused, Unavailable } from "./transport.js";
export type * from "./types.js";

function placed(answer: Answer, request: Request): Answer {
  answer.list.forEach((entry, at) => {
    entry.position = (request.offset ?? 0) + at + 1;
    if (answer.scenario !== undefined) entry.scenario = answer.scenario;
  });
  return answer;
}

function standIn(request: Request, ids: Id[] = []): Answer {
  const leftOut = new Set([...(request.items ?? []), ...(request.exclude ?? [])].map(String));
  const shown = ids.map(String).filter((id) => !leftOut.has(id));
  const list = shown.slice(request.offset).slice(0, request.k);
  return { list: list.map((id) => ({ id, score: 0, position: 0 })), fallback: "unavailable" };
}

function eventOn(type: string, { user, alias, context }: Visitor, { id, scenario, position }: Placement): Event {
  return { user, alias, context, type, item: id, scenario, position };
}

/** Make one for the application, and close it at the end, so that its last events are sent. */
export class Client {
  readonly #transport: Transport;
  readonly #buffer: EventBuffer;
  readonly #timeoutMs: number;

  constructor(url = "http://127.0.0.1:8470", options: Options = {}) {
    this.#transport = new Transport(url, options);
    this.#buffer = new EventBuffer(this.#transport, options);
    this.#timeoutMs = options.timeoutMs ?? 500;
  }

  /** A list, or the ids of `fallback` if the service is away. Rejects with Refused for a wrong request or token. */
  async recommend(request: Request, fallback?: Id[]): Promise<Answer> {
    return placed((await this.#ask<Answer>(request)) ?? standIn(request, fallback), request);
  }

  /** Up to 20 lists in one call, with no product twice. `fallbacks` has the ids for each request in turn. */
  async page<const Requests extends readonly Request[]>(
    requests: Requests,
    fallbacks: Id[][] = [],
  ): Promise<{ -readonly [At in keyof Requests]: Answer }> {
    const answers = requests.length > 0 ? await this.#ask<Answer[]>(requests) : [];
    const all = requests.map((request, at) => placed(answers?.[at] ?? standIn(request, fallbacks[at]), request));
    return all as { [At in keyof Requests]: Answer };
  }

  /** Sends events in the background. One without a time gets the present. */
  track(...events: Event[]): void {
    this.#buffer.add(events);
  }

  /** Tracks an impression for each of an answer's entries that the visitor has seen. */
  shown(visitor: Visitor, entries: Placement[]): void {
    // A fallback list has no scenario, and so counts for none.
    this.#buffer.add(entries.filter((entry) => entry.scenario).map((entry) => eventOn("impression", visitor, entry)));
  }

  /** Tracks a click, which counts for the list that the entry came from. */
  clicked(visitor: Visitor, entry: Placement): void {
    this.track(eventOn("click", visitor, entry));
  }

  /** Sends what has been tracked. If that fails, it rejects, and the events stay in the buffer. */
  flush(): Promise<void> {
    return this.#buffer.flush();
  }

  /** Tries once more to send what has been tracked. */
  close(): Promise<void> {
    return this.#buffer.close();
  }

  async #ask<Result>(body: Request | readonly Request[]): Promise<Result | undefined> {
    try {
      return (await this.#transport.post("v1/recommendations", JSON.stringify(body), this.#timeoutMs)) as Result;
    } catch (error) {
      if (!(error instanceof Unavailable)) throw error;
      this.#transport.report(error);
      return undefined;
    }
  }
}
