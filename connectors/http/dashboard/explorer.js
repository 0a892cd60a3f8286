// One user or item and its list, as they change.

import { ask, byId, causeOf, element, flash, formatNumber, isolated, show } from "./page.js";
import { fragmentOf, lookUpItem, question, setScenarios, setUsualUser } from "./question.js";

// Those that end in a space go on with the items behind the entry.
const REASONS = {
  similar: "similar to ",
  chosen_after: "chosen after ",
  alike: "described like ",
  together: "bought with ",
  peers: "chosen by similar users",
  taste: "fits this user's taste",
  trending: "trending",
  new: "new",
  again: "bought before",
  recent: "chosen lately",
  popular: "popular",
  pinned: "pinned",
  boosted: "boosted",
  explore: "being tried out",
};
// The rows slide after a click, so the second of a double click would land on another item.
const DOUBLE_CLICK_MILLISECONDS = 700;
// A search may read the disk, so its results are refreshed less often than a list.
const SEARCH_REFRESH_MILLISECONDS = 10000;

let inDemo = false;
let lastAsked = 0;
let lastAnswered = 0;
let lastClick = -Infinity;
let trimmedId;
let isNewQuestion = false;
let searchedAt = -Infinity;

const countUsers = (count) => `${formatNumber(count)} ${count === 1 ? "user" : "users"}`;
const canAct = () => inDemo && question().kind === "user" && question().id !== "";
const joined = (parts, separator) => parts.flatMap((part) => [separator, part]).slice(1).flat();

const once = (act) => (event) => {
  if (event.timeStamp - lastClick < DOUBLE_CLICK_MILLISECONDS) return;
  lastClick = event.timeStamp;
  act();
};

// On a phone the columns stand below each other, so the result of a click may be far out of view.
function showColumnsTop() {
  const { top } = byId("columns").getBoundingClientRect();
  if (top < 0 || top > 0.8 * innerHeight) byId("columns").scrollIntoView();
}

function lookUp(item) {
  lookUpItem(item);
  showColumnsTop();
}

async function choose(item, title) {
  if (!canAct()) return lookUp(item);
  try {
    await ask("demo/clicks", { user: question().id, item });
    show(byId("click-problem"));
    flash(byId("click-taken"), "Chosen: ", isolated(title), ". The history and the list follow.");
    setTimeout(refresh, 100);
  } catch (error) {
    flash(byId("click-taken"));
    show(byId("click-problem"), `The click may not have been taken: ${causeOf(error)}.`);
  }
}

function newRow(id) {
  const main = element("button", "main", element("strong"), element("small", "note"), element("small", "facts"));
  const similar = element("button", "similar", "›");
  const row = element("li", "fresh", main, element("span", "figure"), similar);
  similar.title = similar.ariaLabel = "Show similar items";
  row.item = row.title = id;
  main.onclick = once(() => choose(id, main.firstChild.textContent));
  similar.onclick = once(() => lookUp(id));
  row.onanimationend = () => row.classList.remove("fresh");
  return row;
}

// Rows that stay are kept, for a click under way. The focus stays with its item, or else in its place.
function fill(column, entries, ...whenEmpty) {
  const list = byId(column).querySelector("ol");
  const focused = document.activeElement;
  const focusedPlace = [...list.children].findIndex((row) => row.contains(focused));
  const rows = new Map([...list.children].map((row) => [row.item, row]));
  for (const [id, row] of rows) if (!entries.some((entry) => entry.id === id)) row.remove();
  entries.forEach(({ id, title, note = [], facts = [], figure = "" }, place) => {
    const row = rows.get(id) ?? newRow(id);
    show(row.querySelector("strong"), isolated(title));
    show(row.querySelector(".note"), ...note);
    show(row.querySelector(".facts"), ...joined(facts, " · "));
    show(row.querySelector(".figure"), figure);
    row.querySelector(".similar").hidden = !canAct();
    if (list.children[place] !== row) list.insertBefore(row, list.children[place] ?? null);
  });
  show(byId(column).querySelector(".empty"), ...(entries.length ? [] : whenEmpty));
  if (focusedPlace < 0) return;
  const heir = list.children[Math.min(focusedPlace, entries.length - 1)]?.querySelector(".main") ?? byId(column);
  (focused.isConnected ? focused : heir).focus({ preventScroll: true });
}

function when(time) {
  const seconds = Math.max(0, (Date.now() - time) / 1000);
  if (seconds < 60) return `${Math.round(seconds)} s ago`;
  if (seconds < 3600) return `${Math.round(seconds / 60)} min ago`;
  return seconds < 86400 ? `${Math.round(seconds / 3600)} h ago` : new Date(time).toISOString().slice(0, 10);
}

function rowMakers(view, filter) {
  const items = new Map(view.items.map((item) => [item.id, item]));
  const titleOf = (id) => items.get(id)?.title || id;
  const attribute = ([name, texts]) => [isolated(name), " ", ...joined(texts.map(isolated), ", ")];
  const standing = ({ tags, users, available }) => [...tags.map(isolated), countUsers(users), ...(available ? [] : ["unavailable"])];
  const attributesOf = (id) => Object.entries(items.get(id)?.attributes ?? {});
  const row = (id, more) => ({ id, title: titleOf(id), ...more });
  const score = (entry) => entry.score.toFixed(entry.score < 10 ? 3 : 1);
  const why = ({ reason, because = [], support }) => {
    const words = REASONS[reason] ?? reason ?? "";
    const named = joined(because.map((id) => isolated(titleOf(id))), ", ");
    const lead = named.length ? [words.endsWith(" ") ? words : `${words}: `, ...named] : words ? [words.replace(/ \w+ $/, "")] : [];
    return joined([lead, support ? [`${countUsers(support)} in common`] : []].filter((part) => part.length), " · ");
  };
  // What the scenario returns and the filter names, or else the first few.
  const telling = ({ id, fields = {} }) => {
    const named = attributesOf(id).filter(([name]) => Object.hasOwn(fields, name) || filter.toLowerCase().includes(name));
    return named.length ? named : attributesOf(id).slice(0, 3);
  };
  return {
    listed: (entry) => row(entry.id, { note: why(entry), facts: telling(entry).map(attribute), figure: score(entry) }),
    trending: (entry) => row(entry.id, { facts: standing(items.get(entry.id)), figure: score(entry) }),
    done: ({ id, type, value, time }) => row(id, { note: [isolated(type === "rating" ? `rated ${value}` : type || "chosen")], figure: when(time) }),
    found: (id, attributes) => row(id, {
      note: joined([isolated(id), ...standing(items.get(id))], " · "),
      facts: attributesOf(id).slice(0, attributes).map(attribute),
    }),
  };
}

function showColumns({ kind, rest }) {
  byId("history").hidden = kind !== "user";
  byId("about").hidden = kind !== "item";
  show(byId("answer").querySelector("h2"), rest.get("scenario") || (kind === "user" ? "Recommended now" : "Nearest neighbours"));
}

// What to say in place of the answer's list, if that is no answer to the question.
function whyNoList({ kind, rest }, view, isKnown) {
  const subject = view.scenarios.find(({ name }) => name === rest.get("scenario"))?.for ?? kind;
  if (view.problem) return "No list: see the error above.";
  if (subject === "item" && kind === "user") return "This scenario is for an item. Look one up.";
  if (kind === "item" && !isKnown && subject !== "all") return view.matches.length ? "Pick one of the items found." : "";
  return undefined;
}

function render({ kind, id, rest }, view, isKnown) {
  const rows = rowMakers(view, rest.get("filter") ?? "");
  const excuse = whyNoList({ kind, rest }, view, isKnown);
  const { list = [], scenario, fallback } = excuse === undefined ? view.answer : {};
  const notes = [];
  if (trimmedId === id) notes.push("The id was unknown with the spaces around it, so they were dropped.");
  if (scenario && scenario !== (rest.get("scenario") || "default")) notes.push(`This user is in the experiment's arm ${scenario}.`);
  if (fallback && list.length) notes.push("With nothing to go on, it gives what is trending.");

  setScenarios(view.scenarios);
  show(byId("problem"), view.problem ?? "");
  byId("filter").ariaInvalid = view.problem?.startsWith("filter") ?? false;
  show(byId("hint"), canAct() ? "Click an item to choose it as this user. The click goes through the broker, and the list follows." : "Click an item to look it up.");
  show(byId("answer").querySelector(".aside"), notes.join(" "));
  fill("trending", view.trending.list.map(rows.trending), "Nothing yet.");
  fill("history", view.history.map(rows.done), id ? "This user has done nothing yet." : "Look up a user.");
  show(byId("about").querySelector("h2"), isKnown || !view.matches.length ? "Item" : "Items found");
  fill("about", isKnown && kind === "item" ? [rows.found(id, Infinity)] : view.matches.map((match) => rows.found(match, 3)),
    id ? "No item has this id, or a title with words that start like these." : "Look up an item.");
  show(byId("about").querySelector(".aside"), view.more_matches ? "More items may match than are shown. Add a word to narrow the search." : "");
  fill("answer", list.map(rows.listed), excuse ?? (rest.get("filter") ? "No item of this list meets the filter." : "The list is empty."));
}

function dropSpaces() {
  trimmedId = question().id.trim();
  location.replace(fragmentOf({ ...question(), id: trimmedId }));
}

async function refresh() {
  const [asked, shown] = [++lastAsked, question()];
  try {
    const view = await ask(`dashboard/${shown.kind}?${new URLSearchParams([["id", shown.id], ...shown.rest])}`);
    if (asked !== lastAsked) return;
    const isKnown = shown.kind === "user" ? view.history.length > 0 : view.matches[0] === shown.id;
    if (!isKnown && shown.id !== shown.id.trim()) return dropSpaces();
    render(shown, view, isKnown);
    byId("columns").classList.remove("stale");
    searchedAt = shown.kind === "item" && shown.id && !isKnown ? performance.now() : -Infinity;
    // The columns were empty until now, so the browser could not return to the place by itself.
    if (isNewQuestion) history.state ? scrollTo(0, history.state.scrollY) : showColumnsTop();
    isNewQuestion = false;
  } catch (error) {
    if (asked !== lastAsked) return;
    show(byId("problem"), `${error.status === 400 ? "That cannot be looked up" : "No answer"}: ${causeOf(error)}.`);
    byId("columns").classList.add("stale");
  } finally {
    lastAnswered = Math.max(lastAnswered, asked);
  }
}

export function followExplorer() {
  if (lastAnswered === lastAsked && performance.now() - searchedAt > SEARCH_REFRESH_MILLISECONDS) refresh();
}

export function setDemo(isDemo) {
  if (inDemo === isDemo) return;
  inDemo = isDemo;
  setUsualUser(isDemo ? "you" : "");
}

// What was shown for another question must not pass for this one's answer.
addEventListener("hashchange", () => {
  if (byId("columns").contains(document.activeElement)) byId("columns").focus({ preventScroll: true });
  for (const column of ["history", "about", "answer"]) fill(column, []);
  for (const note of [byId("problem"), byId("click-taken"), byId("click-problem"), ...byId("columns").querySelectorAll(".aside")]) show(note);
  [isNewQuestion, searchedAt] = [true, -Infinity];
  showColumns(question());
  refresh();
});
showColumns(question());
