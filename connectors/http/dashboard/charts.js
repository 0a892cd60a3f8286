import { byId, element, formatNumber, shape } from "./page.js";

const LONGEST_SECONDS = 120;
const SHORTEST_SECONDS = 20;
const HIT_RATE_SECONDS = 30;
// Nothing is known of what happened between samples that lie further apart, as in a hidden tab.
const GAP_SECONDS = 4;
// A sample is dated by the last turn of the service's loop. Two that lie closer than this tell of the same turn.
const SAME_TURN_SECONDS = 0.25;

class Chart {
  points = [];
  value = element("output", "", "–");
  since = element("span");
  peak = element("span");
  area = shape("path", { class: "area" });
  line = shape("path", { class: "line" });
  inGap = true;

  constructor(id, unit) {
    this.value.ariaLive = "off";
    const plot = shape("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": "true" }, this.area, this.line);
    byId(id).append(this.value, element("small", "", unit), plot, element("footer", "", this.since, this.peak));
  }

  // A ratio of nothing to nothing is not a number, and gives no point.
  add(now, value) {
    const known = Number.isFinite(value);
    this.value.textContent = known ? formatNumber(value) : "–";
    if (known) this.points.push({ time: now, value, starts: this.inGap });
    this.inGap = !known;
    this.draw(now);
  }

  draw(now) {
    this.points = this.points.filter((point) => now - point.time <= LONGEST_SECONDS);
    const span = Math.max(SHORTEST_SECONDS, now - (this.points[0]?.time ?? now));
    const peak = Math.max(0, ...this.points.map((point) => point.value));
    const runs = [];
    for (const { time, value, starts } of this.points) {
      if (starts || !runs.length) runs.push([]);
      runs.at(-1).push([100 - (100 * (now - time)) / span, 100 - (90 * value) / (peak || 1)]);
    }
    this.line.setAttribute("d", runs.map((run) => `M${run.join(" ")}h0`).join(""));
    this.area.setAttribute("d", runs.map((run) => `M${run[0][0]},100 ${run.join(" ")}V100Z`).join(""));
    this.since.textContent = `last ${Math.round(span)} s`;
    this.peak.textContent = this.points.length ? `peak ${formatNumber(peak)}` : "";
  }
}

const rate = new Chart("rate", "events/s");
const lag = new Chart("lag", "records behind");
const delay = new Chart("delay", "ms, mean");
const hitRate = new Chart("hit-rate", "% of new choices");
let samples = [];

// The last values stay, and the lines end.
export function chartGap() {
  samples = [];
  for (const chart of [rate, lag, delay, hitRate]) {
    chart.inGap = true;
    chart.draw(performance.now() / 1000);
  }
}

export function chartStatus(status) {
  const now = performance.now() / 1000;
  const sample = { ...status, time: now - status.age };
  // Counts fall when the service has restarted.
  if (status.records < samples.at(-1)?.records || sample.time - samples.at(-1)?.time > GAP_SECONDS) chartGap();
  // In a backlog, one turn can outlast a poll. The counts have then not moved, and no rate follows from them.
  if (sample.time - samples.at(-1)?.time < SAME_TURN_SECONDS) return;
  const last = samples.at(-1) ?? sample;
  samples = [...samples.filter(({ time }) => now - time <= HIT_RATE_SECONDS), sample];
  const first = samples[0];
  lag.add(now, status.lag);
  rate.add(now, (sample.records - last.records) / (sample.time - last.time));
  delay.add(now, (1000 * (sample.delay_sum - last.delay_sum)) / (sample.delays - last.delays));
  hitRate.add(now, (100 * (sample.hits - first.hits)) / (sample.choices - first.choices));
}
