// One user or item, as it changes. The address's fragment says which, as in #user=ann.

import { ask, byId, element, formatNumber } from "./page.js";

const REASONS = {
  similar: "similar to",
  chosen_after: "chosen after",
  peers: "chosen by similar users",
  taste: "fits this user's taste",
  trending: "trending",
  new: "new",
};
const VISITOR = "you";

let inDemo = false;
let lastAsked = 0;

function subject() {
  const fragment = new URLSearchParams(location.hash.slice(1));
  if (fragment.has("item")) return { kind: "item", id: fragment.get("item") };
  return { kind: "user", id: fragment.get("user") ?? (inDemo ? VISITOR : "") };
}

const lookUp = (kind, id) => (location.hash = new URLSearchParams({ [kind]: id }));
const countUsers = (count) => `${formatNumber(count)} ${count === 1 ? "user" : "users"}`;
const canAct = () => inDemo && subject().kind === "user" && subject().id !== "";

async function choose(item) {
  if (!canAct()) return lookUp("item", item);
  try {
    await ask("demo/clicks", { user: subject().id, item });
    setTimeout(refreshExplorer, 100);
  } catch (error) {
    byId("hint").textContent = `The click was not sent: ${error.message}`;
  }
}

function newRow(id) {
  const row = element("li", "fresh");
  const main = element("button", "main");
  const similar = element("button", "similar", "›");
  similar.title = similar.ariaLabel = "Show similar items";
  row.item = id;
  main.append(element("bdi"), element("small"));
  main.onclick = () => choose(id);
  similar.onclick = () => lookUp("item", id);
  row.onanimationend = () => row.classList.remove("fresh");
  row.append(main, element("span", "figure"), similar);
  return row;
}

// Rows that stay are kept, so that a refresh takes away neither the focus nor a click under way.
function fill(column, entries, whenEmpty) {
  const list = byId(column).querySelector("ol");
  const rows = new Map([...list.children].map((row) => [row.item, row]));
  for (const [id, row] of rows) if (!entries.some((entry) => entry.id === id)) row.remove();
  entries.forEach((entry, place) => {
    const row = rows.get(entry.id) ?? newRow(entry.id);
    row.title = entry.id;
    row.querySelector("bdi").textContent = entry.title;
    row.querySelector("small").textContent = entry.note;
    row.querySelector(".figure").textContent = entry.figure;
    row.querySelector(".similar").hidden = !canAct();
    if (list.children[place] !== row) list.insertBefore(row, list.children[place] ?? null);
  });
  byId(column).querySelector(".empty").textContent = entries.length ? "" : whenEmpty;
}

function when(time) {
  const seconds = Math.max(0, (Date.now() - time) / 1000);
  if (seconds < 60) return `${Math.round(seconds)} s ago`;
  if (seconds < 3600) return `${Math.round(seconds / 60)} min ago`;
  return seconds < 86400 ? `${Math.round(seconds / 3600)} h ago` : new Date(time).toISOString().slice(0, 10);
}

function render({ kind, id }, view) {
  const items = new Map(view.items.map((item) => [item.id, item]));
  const titleOf = (item) => items.get(item)?.title || item;
  const facts = (item) => [...item.tags, countUsers(item.users), ...(item.available ? [] : ["unavailable"])].join(" · ");
  const row = (entry, note, figure = entry.score.toFixed(entry.score < 10 ? 3 : 1)) => ({ id: entry.id, title: titleOf(entry.id), note, figure });
  const why = (entry) => {
    const [reason, because] = [REASONS[entry.reason] ?? "", (entry.because ?? []).slice(0, 2).map(titleOf).join(", ")];
    return ["similar", "chosen_after"].includes(entry.reason) || !because ? `${reason} ${because}` : `${reason}: ${because}`;
  };

  byId("history").hidden = kind !== "user";
  byId("about").hidden = kind !== "item";
  byId("answer").querySelector("h2").textContent = kind === "user" ? "Recommended now" : "Nearest neighbours";
  byId("hint").textContent = canAct()
    ? "Click an item to choose it as this user. The click goes through the broker, and the list follows."
    : "Click an item to see its neighbours.";
  fill("trending", view.trending.list.map((entry) => row(entry, facts(items.get(entry.id)))), "Nothing yet.");
  if (kind === "item") {
    fill("about", items.has(id) ? [row({ id }, facts(items.get(id)), "")] : [], "No event has named this item.");
    fill("answer", view.neighbors.list.map((entry) => row(entry, `${countUsers(entry.support)} in common`)), "None yet.");
    return;
  }
  const deed = (entry) => (entry.type === "rating" ? `rated ${entry.value}` : entry.type || "chosen");
  fill("history", view.history.map((entry) => row(entry, deed(entry), when(entry.time))), id ? "This user has done nothing yet." : "Look up a user.");
  fill("answer", view.recommendations.list.map((entry) => row(entry, why(entry))),
    view.history.length ? "No item is left to recommend." : "A user without a history is shown what is trending.");
}

export async function refreshExplorer() {
  const [asked, shown] = [++lastAsked, subject()];
  try {
    const view = await ask(`dashboard/${shown.kind}?${new URLSearchParams({ id: shown.id })}`);
    if (asked === lastAsked) render(shown, view);
  } catch (error) {
    byId("hint").textContent = `Not up to date: ${error.message}`;
  }
}

function showSubject() {
  byId("kind").value = subject().kind;
  byId("subject").value = subject().id;
}

export function setDemo(isDemo) {
  if (inDemo === isDemo) return;
  inDemo = isDemo;
  showSubject();
}

byId("look-up").onsubmit = (event) => {
  event.preventDefault();
  lookUp(byId("kind").value, byId("subject").value);
};
addEventListener("hashchange", () => {
  showSubject();
  refreshExplorer();
});
showSubject();
