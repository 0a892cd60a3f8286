import { byId, element, formatNumber } from "./page.js";

const LONGEST_SECONDS = 120;
const SHORTEST_SECONDS = 20;
const HIT_RATE_SECONDS = 30;

function shape(tag, attributes) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

class Chart {
  points = [];
  value = element("output", "", "–");
  since = element("span");
  peak = element("span");
  area = shape("polygon", { class: "area" });
  line = shape("polyline", { class: "line" });

  constructor(id, unit) {
    const plot = shape("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": "true" });
    const footer = element("footer");
    this.value.ariaLive = "off";
    plot.append(this.area, this.line);
    footer.append(this.since, this.peak);
    byId(id).append(this.value, element("small", "", unit), plot, footer);
  }

  // A ratio of nothing to nothing is not a number, and gives no point.
  add(now, value) {
    const known = Number.isFinite(value);
    this.value.textContent = known ? formatNumber(value) : "–";
    this.points = this.points.filter((point) => now - point.time <= LONGEST_SECONDS);
    if (known) this.points.push({ time: now, value });

    const span = Math.max(SHORTEST_SECONDS, now - (this.points[0]?.time ?? now));
    const peak = Math.max(0, ...this.points.map((point) => point.value));
    const corners = this.points.map((point) => [100 - (100 * (now - point.time)) / span, 100 - (90 * point.value) / (peak || 1)]);
    this.line.setAttribute("points", corners.join(" "));
    this.area.setAttribute("points", corners.length ? [[corners[0][0], 100], ...corners, [corners.at(-1)[0], 100]].join(" ") : "");
    this.since.textContent = `last ${Math.round(span)} s`;
    this.peak.textContent = `peak ${formatNumber(peak)}`;
  }
}

const rate = new Chart("rate", "events/s");
const lag = new Chart("lag", "records behind");
const delay = new Chart("delay", "ms, mean");
const hitRate = new Chart("hit-rate", "% of new choices");
let samples = [];

export function chartStatus(status) {
  const now = performance.now() / 1000;
  if (status.records < samples.at(-1)?.records) samples = []; // The service has restarted.
  const last = samples.at(-1);
  samples = [...samples.filter((sample) => now - sample.time <= HIT_RATE_SECONDS), { ...status, time: now }];
  const first = samples[0];
  lag.add(now, status.lag);
  if (!last) return;
  rate.add(now, (status.records - last.records) / (now - last.time));
  delay.add(now, (1000 * (status.delay_sum - last.delay_sum)) / (status.delays - last.delays));
  hitRate.add(now, (100 * (status.hits - first.hits)) / (status.choices - first.choices));
}
