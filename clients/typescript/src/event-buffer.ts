import { FreshetError, Refused, type Transport } from "./transport.js";
import type { Event, Options } from "./types.js";

// Within the service's limits for one body, even at three bytes a character.
const BATCH_EVENTS = 1000;
const BATCH_CHARACTERS = 256 << 10;
const SEND_TIMEOUT_MS = 10_000;
// These come in floods during an outage, and must leave room for the orders and erasures behind them.
const EXPENDABLE_TYPES = new Set<unknown>(["impression", "view", "click"]);

/** Sends events in the background. */
export class EventBuffer {
  readonly #transport: Transport;
  readonly #intervalMs: number;
  readonly #most: number;
  readonly #waiting: string[] = [];
  #sending: Promise<unknown> = Promise.resolve();
  #timer: ReturnType<typeof setTimeout> | undefined;
  #isFailing = false;
  #isClosed = false;

  constructor(transport: Transport, { flushIntervalMs = 1000, maxBuffered = 10_000 }: Options) {
    this.#transport = transport;
    this.#intervalMs = flushIntervalMs;
    this.#most = maxBuffered;
  }

  add(events: Event[]): void {
    const before = this.#waiting.length;
    const most = this.#isClosed ? 0 : this.#most;
    // With its time, an event that is sent twice counts once.
    const now = new Date();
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

  flush(): Promise<void> {
    const sent = this.#sending.then(() => this.#send());
    this.#sending = sent.catch(() => undefined);
    return sent;
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    clearTimeout(this.#timer);
    try {
      await this.flush();
    } catch (error) {
      this.#transport.report(new FreshetError(`${String(error)}; events dropped: ${this.#waiting.splice(0).length}`));
    }
  }

  #schedule(): void {
    if (this.#timer !== undefined || this.#isClosed || this.#waiting.length === 0) return;
    this.#timer = setTimeout(() => this.#sendInBackground(), this.#intervalMs);
    // A program that has finished stays for one attempt, but not for a service that is away.
    if (this.#isFailing) (this.#timer as { unref?: () => void }).unref?.();
  }

  // The spent timer stays until the attempt is over, so that attempts do not pile up.
  #sendInBackground(): void {
    void this.flush()
      .catch((error: unknown) => this.#transport.report(error as Error))
      .then(() => {
        clearTimeout(this.#timer);
        this.#timer = undefined;
        this.#schedule();
      });
  }

  #first(most: number): string[] {
    const batch = this.#waiting.slice(0, most);
    let size = 0;
    const end = batch.findIndex((event, at) => (size += event.length) > BATCH_CHARACTERS && at > 0);
    return end < 0 ? batch : batch.slice(0, end);
  }

  async #send(): Promise<void> {
    let most = BATCH_EVENTS;
    for (let due = this.#waiting.length; due > 0; ) {
      const batch = this.#first(Math.min(most, due));
      try {
        await this.#transport.post("v1/events", `[${batch.join(",")}]`, SEND_TIMEOUT_MS);
      } catch (error) {
        if (!(error instanceof Refused) || (error.status !== 400 && error.status !== 413)) {
          this.#isFailing = true;
          throw error;
        }
        // One bad event has the whole body refused, so it is looked for by halves.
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
}
