import { chartStatus } from "./charts.js";
import { refreshExplorer, setDemo } from "./explorer.js";
import { ask, byId, element, formatNumber } from "./page.js";

const POLL_MILLISECONDS = 1000;
let shownRejects;

function showState(state, detail = "") {
  byId("state").textContent = state === "ok" ? "live" : state.replace("_", " ");
  byId("state").classList.toggle("ok", state === "ok");
  byId("detail").hidden = !detail;
  byId("detail").textContent = state === "waiting" ? `Waiting for ${detail}` : detail;
}

function fillTable(id, rows) {
  const rowOf = (cells) => {
    const row = element("tr");
    row.append(...cells.map((text) => element("td", "", text)));
    return row;
  };
  byId(id).querySelector("tbody").replaceChildren(...rows.map(rowOf));
}

function showRejects({ rejected, rejects }) {
  if (rejected === shownRejects) return; // Leaves selected text alone.
  shownRejects = rejected;
  byId("rejected").textContent = rejected ? `${formatNumber(rejected)} in all` : "none";
  fillTable("rejects", rejects.reverse().map(({ time, origin, reason, message }) => [new Date(time).toLocaleTimeString(), origin, reason, message]));
}

function showShards({ shards = [] }) {
  byId("shards").hidden = shards.length === 0;
  fillTable("shards", shards.map(({ owner, here }, shard) => [`shard ${shard}`, owner || "no owner", here ? "this instance" : ""]));
}

function askForToken(needed) {
  byId("sign-in").hidden = !needed;
  document.querySelector("main").hidden = needed;
  if (!needed) return;
  showState("locked");
  byId("token-problem").textContent = sessionStorage.getItem("token") ? "That is not the token." : "";
  sessionStorage.removeItem("token");
  byId("token").focus();
}

async function poll() {
  try {
    const status = await ask("dashboard/status");
    askForToken(false);
    showState(status.state, status.detail);
    for (const name of ["users", "items", "records", "lists"]) byId(name).textContent = formatNumber(status[name]);
    byId("memory").textContent = formatNumber(status.memory / 2 ** 20);
    chartStatus(status);
    showShards(status);
    showRejects(status);
    setDemo(status.demo);
    await refreshExplorer();
  } catch (error) {
    if (error.status === 401) return askForToken(true);
    showState("unreachable", error.status ? error.message : "The service does not answer. This page keeps trying.");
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
