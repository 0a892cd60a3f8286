// Text only ever reaches the page as text nodes; the content security policy forbids the other ways.

export const byId = (id) => document.getElementById(id);

export function element(tag, className = "", ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

export function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

// Users' text, which may run right to left and must not take its neighbours along.
export const isolated = (text) => element("bdi", "", text);

// Leaves selected text alone, and tells a screen reader nothing, if all is as before.
export function show(target, ...children) {
  const wanted = target.cloneNode();
  wanted.append(...children.filter((child) => child !== ""));
  if (!wanted.isEqualNode(target)) target.replaceChildren(...wanted.childNodes);
}

// Shows a note for a few seconds. Without children, it takes the note away.
export function flash(target, ...children) {
  target.replaceChildren(...children);
  clearTimeout(target.timer);
  target.timer = setTimeout(() => target.replaceChildren(), 5000);
}

// By default, what rounds to zero from below would read "-0".
export const formatNumber = (value) =>
  value.toLocaleString("en", { maximumFractionDigits: Math.abs(value) >= 100 ? 0 : 1, signDisplay: "negative" });

class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export const causeOf = (error) => (error instanceof Refusal ? error.message : "the service does not answer");

// The token lasts as long as the tab.
export async function ask(path, body, patienceMilliseconds = 6000) {
  const token = sessionStorage.getItem("token");
  const response = await fetch(path, {
    method: body ? "POST" : "GET",
    headers: { ...(token && { Authorization: `Bearer ${token}` }), ...(body && { "Content-Type": "application/json" }) },
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(patienceMilliseconds),
  });
  const answer = await response.json();
  if (!response.ok) throw new Refusal(response.status, answer.error);
  return answer;
}
