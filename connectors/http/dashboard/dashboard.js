import { chartGap, chartStatus } from "./charts.js";
import { refreshEarnings } from "./earnings.js";
import { followExplorer, setDemo } from "./explorer.js";
import { ask, byId, element, formatNumber, show } from "./page.js";

const POLL_MILLISECONDS = 1000;
// The status needs no engine, so only a frozen process is slower; and a loop turns ten times a second.
const PATIENCE_MILLISECONDS = 2500;
const DETAILS = {
  starting: "The state is being opened.",
  stopping: "The service is stopping.",
  catching_up: "It is still reading the input that was there at its start, so lists are not up to date.",
};

function showState(state, detail = DETAILS[state] ?? "") {
  show(byId("state"), state === "ok" ? "live" : state.replace("_", " "));
  byId("state").classList.toggle("ok", state === "ok");
  byId("detail").hidden = !detail;
  show(byId("detail"), state === "waiting" ? `Waiting for ${detail}` : detail);
}

function showStale(state, detail) {
  showState(state, detail);
  document.body.classList.add("stale");
  chartGap();
}

function fillTable(id, rows) {
  const rowOf = (cells) => element("tr", "", ...cells.map((text) => element("td", "", text)));
  show(byId(id).querySelector("tbody"), ...rows.map(rowOf));
}

function showStatus(status) {
  const { state, detail, age, rejected, rejects, shards = [] } = status;
  if (state === "starting" || state === "stopping") return showStale(state);
  if (state === "stalled" || 1000 * age > PATIENCE_MILLISECONDS) {
    showStale("stalled", `The engine has stood still for ${Math.round(age)} s. These figures are from before.`);
  } else {
    showState(state, detail || undefined);
    document.body.classList.remove("stale");
    chartStatus(status);
  }
  for (const name of ["users", "items", "records", "lists"]) show(byId(name), formatNumber(status[name]));
  show(byId("memory"), formatNumber(status.memory / 2 ** 20));
  byId("shards").hidden = shards.length === 0;
  fillTable("shards", shards.map(({ owner, here }, shard) => [`shard ${shard}`, owner || "no owner", here ? "this instance" : ""]));
  show(byId("rejected"), rejected ? `${formatNumber(rejected)} in all` : "none");
  fillTable("rejects", rejects.reverse().map(({ time, origin, reason, message }) => [new Date(time).toLocaleTimeString(), origin, reason, message]));
}

function askForToken(needed) {
  byId("sign-in").hidden = !needed;
  document.querySelector("main").hidden = needed;
  if (!needed) return;
  showStale("locked");
  byId("token-problem").textContent = sessionStorage.getItem("token") ? "That is not the token." : "";
  sessionStorage.removeItem("token");
  byId("token").focus();
}

async function poll() {
  try {
    const status = await ask("dashboard/status", undefined, PATIENCE_MILLISECONDS);
    askForToken(false);
    showStatus(status);
    setDemo(status.demo);
    // These need the engine, and must not hold up the news that it is stuck.
    followExplorer();
    refreshEarnings();
  } catch (error) {
    if (error.status === 401) return askForToken(true);
    showStale("unreachable", error.status ? error.message : "The service does not answer. This page keeps trying.");
  }
  setTimeout(poll, POLL_MILLISECONDS);
}

byId("sign-in").onsubmit = (event) => {
  event.preventDefault();
  // No token has other characters, and a header could not carry them.
  sessionStorage.setItem("token", byId("token").value.trim().replace(/[^!-~]/g, "?"));
  byId("token").value = "";
  byId("sign-in").hidden = true;
  poll();
};
poll();
