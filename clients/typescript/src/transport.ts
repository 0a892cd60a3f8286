import type { Options } from "./types.js";

const RETRY_PAUSE_MS = 20;

export class FreshetError extends Error {
  override name = "FreshetError";
}

/** The service gave no answer in time. The same call may work later. */
export class Unavailable extends FreshetError {
  override name = "Unavailable";
}

/** The service has refused the call, and would do so again. */
export class Refused extends FreshetError {
  override name = "Refused";

  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** One HTTP exchange, and its errors. */
export class Transport {
  readonly #base: URL;
  readonly #headers = new Headers({ "Content-Type": "application/json" });
  readonly #onError: (error: Error) => void;

  constructor(url: string, { token, onError }: Options) {
    this.#base = new URL(url.endsWith("/") ? url : `${url}/`);
    if (!/^https?:$/.test(this.#base.protocol)) throw new TypeError(`${url} is no URL such as http://127.0.0.1:8470`);
    if (token) this.#headers.set("Authorization", `Bearer ${token}`);
    this.#onError = onError ?? ((error) => console.warn(String(error)));
  }

  report(error: Error): void {
    try {
      this.#onError(error);
    } catch (failure) {
      console.error("onError has failed:", failure);
    }
  }

  /** Tries twice within the timeout. That is safe, since a query stores nothing and every event has its time. */
  async post(path: string, body: string, timeoutMs: number): Promise<unknown> {
    const signal = AbortSignal.timeout(timeoutMs);
    try {
      return await this.#post(path, body, signal);
    } catch (error) {
      if (!(error instanceof Unavailable) || signal.aborted) throw error;
      await new Promise((resolve) => setTimeout(resolve, RETRY_PAUSE_MS));
      return await this.#post(path, body, signal);
    }
  }

  async #post(path: string, body: string, signal: AbortSignal): Promise<unknown> {
    let response: Response, text: string;
    try {
      const request = { method: "POST", headers: this.#headers, body, signal, redirect: "manual" } as const;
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
    const answer = parsed(text) as { error?: string } | null | undefined;
    if (!response.ok) throw new Refused(status, `${answer?.error ?? excerpt} (HTTP ${status})`);
    if (!answer) throw new Unavailable(`the answer is not Freshet's: ${excerpt}`);
    return answer;
  }
}
