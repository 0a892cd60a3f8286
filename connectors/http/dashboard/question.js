// What the explorer asks. The address's fragment holds it, as in #user=ann&scenario=home, and the form edits it.

import { byId, element, isolated, show } from "./page.js";

const GROUPS = { user: "For a user", item: "For an item", all: "For everyone" };
let scenarios = [];
let usualUser = "";

export function question() {
  const rest = new URLSearchParams(location.hash.slice(1));
  const kind = rest.has("item") ? "item" : "user";
  const id = rest.get(kind) ?? usualUser;
  for (const name of [...rest.keys()]) if (!/^(scenario$|filter$|params\.)/.test(name)) rest.delete(name);
  return { kind, id, rest };
}

export const fragmentOf = ({ kind, id, rest }) => `#${new URLSearchParams([[kind, id], ...rest])}`;

// The place on the page is kept with the question that is left, for Back.
function askNext(next) {
  history.replaceState({ scrollY }, "");
  location.hash = fragmentOf(next);
}

// A scenario that is not for items would make no sense of one.
export function lookUpItem(id) {
  const { rest } = question();
  if (scenarios.find(({ name }) => name === rest.get("scenario"))?.for !== "item") rest.delete("scenario");
  askNext({ kind: "item", id, rest });
}

// One field for each $name of the scenario and the filter.
function showParams() {
  const inFilter = byId("filter").value.replace(/'[^']*'/g, "").match(/(?<=\$)[\p{L}\p{N}_.]+/gu) ?? [];
  const names = new Set([...(scenarios.find(({ name }) => name === byId("scenario").value)?.params ?? []), ...inFilter]);
  const fields = new Map([...byId("params").children].map((label) => [label.title, label]));
  for (const [name, label] of fields) if (!names.has(name)) label.remove();
  for (const name of names) {
    if (fields.has(name)) continue;
    const value = question().rest.getAll(`params.${name}`).join("|");
    const input = Object.assign(element("input"), { name: `params.${name}`, value, placeholder: "value, or a|b" });
    byId("params").append(Object.assign(element("label", "", isolated(`$${name}`), input), { title: name }));
  }
}

function showKind() {
  const isItem = byId("kind").value === "item";
  byId("subject").placeholder = isItem ? "Id, or words of the title" : "Id";
  byId("scenario").options[0].text = isItem ? "neighbours" : "default";
}

function showQuestion() {
  const { kind, id, rest } = question();
  byId("kind").value = kind;
  byId("subject").value = id;
  byId("scenario").value = rest.get("scenario") ?? "";
  byId("filter").value = rest.get("filter") ?? "";
  showKind();
  showParams();
  for (const input of byId("params").querySelectorAll("input")) input.value = rest.getAll(input.name).join("|");
}

export function setScenarios(next) {
  if (JSON.stringify(next) === JSON.stringify(scenarios)) return;
  scenarios = next;
  const groups = Object.entries(GROUPS).map(([subject, label]) => {
    const options = scenarios.filter((each) => each.for === subject).map(({ name }) => new Option(name, name));
    return Object.assign(element("optgroup", "", ...options), { label });
  });
  show(byId("scenario"), new Option("", ""), ...groups);
  byId("scenario").value = question().rest.get("scenario") ?? "";
  showKind();
  showParams();
}

export function setUsualUser(id) {
  usualUser = id;
  showQuestion();
}

byId("look-up").onsubmit = (event) => {
  event.preventDefault();
  const rest = new URLSearchParams();
  for (const [name, text] of new FormData(event.target)) {
    for (const value of name.startsWith("params.") ? text.split("|") : [text]) if (value.trim()) rest.append(name, value.trim());
  }
  askNext({ kind: byId("kind").value, id: byId("subject").value, rest });
};
byId("kind").onchange = showKind;
byId("filter").oninput = showParams;
byId("scenario").onchange = () => {
  showParams();
  byId("look-up").requestSubmit();
};
addEventListener("hashchange", showQuestion);
showQuestion();
