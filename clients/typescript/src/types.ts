// Requests and answers as docs/http.md describes them, and events as docs/events.md does.

/** Give ids of over 15 digits as strings, since a number cannot hold them. */
export type Id = string | number;
export type Value = string | number | boolean | (string | number | boolean)[];
export type Time = Date | string | number;
export type Context = Record<string, string | number | boolean | null>;

export interface Request {
  scenario?: string;
  user?: Id;
  session?: Id[];
  items?: Id[];
  candidates?: Id[];
  filter?: string;
  params?: Record<string, Value>;
  tag?: string;
  exclude?: Id[];
  k?: number;
  offset?: number;
  time?: Time;
  boosts?: { when: string; by: number }[];
  pins?: { item: Id; at: number }[];
  context?: Context;
}

/** Where an item was shown. An entry is one; so are its three fields, carried in a link. */
export interface Placement {
  id: string;
  scenario?: string;
  position?: number;
}

export interface Entry extends Placement {
  position: number;
  score: number;
  /** Such as `similar`, `trending` or `explore`. The entries of an audience are users, and have none. */
  reason?: string;
  because?: string[];
  support?: number;
  fields?: Record<string, Value>;
}

export interface Answer {
  list: Entry[];
  kind?: string;
  id?: string;
  seq?: number;
  scenario?: string;
  /** The last means that the service gave no answer. */
  fallback?: "unknown_user" | "unknown_items" | "unavailable";
}

/** An account, an anonymous id such as a cookie's, or both. */
export interface Visitor {
  user?: Id;
  alias?: string;
  /** Such as the country or the kind of device. It goes into their impressions and clicks too. */
  context?: Context;
}

export interface Event extends Visitor {
  item?: Id;
  type?: string;
  time?: Time;
  rating?: number;
  scenario?: string;
  position?: number;
  items?: (Id | null)[];
  engagement?: number;
  order?: Id;
  line?: Id;
  quantity?: number;
  value?: number;
  currency?: string;
  title?: string;
  tags?: string[];
  available?: boolean;
  attributes?: Record<string, Value | null>;
}

export interface Options {
  token?: string;
  /** How long a request for lists may take in all, with its retry. The default is 500. */
  timeoutMs?: number;
  /** How long events are gathered before they are sent. The default is 1,000. */
  flushIntervalMs?: number;
  /** Beyond so many waiting events (10,000), impressions, views and clicks are dropped. Others get twice the room. */
  maxBuffered?: number;
  /** Told of each fallback, failed delivery and lost event. By default they go to console.warn. */
  onError?: (error: Error) => void;
}
