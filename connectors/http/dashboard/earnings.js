// What each scenario earns by day and by place, and how each experiment stands.

import { ask, byId, causeOf, element, formatNumber, isolated, shape, show } from "./page.js";

const DAYS = 30;
const MEASURES = ["impressions", "clicks", "purchases", "revenue"];
const DAY_MILLISECONDS = 86400000;
const REFRESH_MILLISECONDS = 5000;

let report;
let nextRefresh = 0;

const percent = (share) => share.toLocaleString("en", { style: "percent", minimumFractionDigits: 1, signDisplay: "exceptZero" });
const rate = (share) => share.toLocaleString("en", { style: "percent", minimumFractionDigits: 1 });
const money = (sum) => sum.toLocaleString("en", { minimumFractionDigits: 2, maximumFractionDigits: 2, signDisplay: "negative" });
const formatMeasure = (measure, value) => (measure === "revenue" ? money : formatNumber)(value);
const precise = (value) => value.toLocaleString("en", { maximumSignificantDigits: 3 });
const withBounds = ({ value, low, high }, format) => (low === null ? format(value) : `${format(value)} (${format(low)} to ${format(high)})`);

function totals({ users, impressions, clicks, purchases, revenue }) {
  const all = { users, impressions, clicks, purchases, revenue };
  const given = Object.entries(all).filter(([, value]) => value !== undefined);
  const total = ([name, value]) => element("div", "", element("dd", "", formatMeasure(name, value)), element("dt", "", name));
  return element("dl", "totals", ...given.map(total));
}

// The days that the tiles cover. They end with the newest that has a count, which in an old log is not today.
function reportedDays() {
  const counted = Object.values(report.scenarios).flatMap(({ by_day }) => Object.keys(by_day).map(Date.parse));
  if (counted.length === 0) return [];
  const newest = Math.max(...counted);
  return Array.from({ length: DAYS }, (_, at) => new Date(newest - (DAYS - 1 - at) * DAY_MILLISECONDS).toISOString().slice(0, 10));
}

const sumOfDays = ({ by_day }, measure) => Object.values(by_day).reduce((sum, outcome) => sum + outcome[measure], 0);
const experimentWithArm = (name) => Object.entries(report.experiments).find(([, { arms }]) => Object.hasOwn(arms, name));

// The best come first, and the arms of an experiment stand together, at the place of their sum.
function rankedScenarios(measure) {
  const groups = new Map();
  for (const [name, scenario] of Object.entries(report.scenarios)) {
    const widget = experimentWithArm(name)?.[1].scenario ?? name;
    groups.set(widget, [...(groups.get(widget) ?? []), [name, scenario]]);
  }
  const sumOf = (group) => group.reduce((sum, [, scenario]) => sum + sumOfDays(scenario, measure), 0);
  return [...groups.values()].sort((one, other) => sumOf(other) - sumOf(one)).flat();
}

// Events name the arm that the visitor was shown, so an arm's tile has only a part of what its widget earns.
function armNote(name, measure) {
  const [experiment, { scenario, arms } = {}] = experimentWithArm(name) ?? [];
  if (!experiment) return "";
  const names = Object.keys(arms);
  const together = names.reduce((sum, arm) => sum + (Object.hasOwn(report.scenarios, arm) ? sumOfDays(report.scenarios[arm], measure) : 0), 0);
  return element("p", "aside", `The experiment ${experiment} splits ${scenario} into ${new Intl.ListFormat("en").format(names)}. `,
    `Together: ${formatMeasure(measure, together)} ${measure}.`);
}

// All scenarios share their days and their scale, so that they can be compared.
function scenarioTiles(scenarios, measure, days) {
  const peak = Math.max(0, ...scenarios.flatMap(([, { by_day }]) => Object.values(by_day).map((outcome) => outcome[measure])));
  return scenarios.map(([name, scenario]) => {
    const values = days.map((day) => scenario.by_day[day]?.[measure] ?? 0);
    const bar = (value, at) => {
      const height = (100 * Math.max(0, value)) / (peak || 1);
      return shape("rect", { x: at + 0.1, width: 0.8, y: 100 - height, height }, shape("title", {}, `${days[at]}: ${formatNumber(value)}`));
    };
    const label = `${measure} of ${name} by day: ${values.map(formatNumber).join("; ")}`;
    const plot = shape("svg", { viewBox: `0 0 ${DAYS} 100`, preserveAspectRatio: "none", role: "img", "aria-label": label }, ...values.map(bar));
    const axis = [days[0], `peak ${formatNumber(Math.max(...values))}`, days.at(-1)].map((text) => element("span", "", text));
    const sums = totals(Object.fromEntries(MEASURES.map((each) => [each, sumOfDays(scenario, each)])));
    return element("figure", "", element("h3", "", isolated(name)), sums, plot, element("footer", "", ...axis), armNote(name, measure));
  });
}

function explorationLine(counts = {}) {
  const shares = Object.entries(counts).filter(([, { entries }]) => entries > 0).map(([way, { entries, explore }]) => `${rate(explore / entries)} of the entries ${way}`);
  return element("small", "", shares.length > 0 ? `Exploration: ${shares.join(", ")}` : "No exploration");
}

function placeTile([name, { by_place: places }]) {
  const rates = places.map(({ impressions, clicks }) => clicks / (impressions || 1));
  const peak = Math.max(...rates);
  const words = places.map(({ place }, at) => `place ${place}: ${rate(rates[at])}`);
  const bar = (value, at) => {
    const height = (100 * value) / (peak || 1);
    return shape("rect", { x: at + 0.1, width: 0.8, y: 100 - height, height }, shape("title", {}, words[at]));
  };
  const label = `click rate of ${name}: ${words.join("; ")}`;
  const plot = shape("svg", { viewBox: `0 0 ${places.length} 100`, preserveAspectRatio: "none", role: "img", "aria-label": label }, ...rates.map(bar));
  const axis = [words[0], words.at(-1)].map((text) => element("span", "", text));
  const explored = Object.hasOwn(report.exploration ?? {}, name) ? report.exploration[name] : undefined;
  return element("figure", "", element("h3", "", isolated(name)), explorationLine(explored), plot, element("footer", "", ...axis));
}

// The lift and its interval, around a mark for no difference.
function liftPlot(lift, reach) {
  const x = (value) => `${50 + (48 * value) / reach}%`;
  const marks = [shape("line", { class: "zero", x1: "50%", x2: "50%", y1: 0, y2: 18 }), shape("circle", { cx: x(lift.value), cy: 9, r: 5 })];
  if (lift.low !== null) marks.push(shape("line", { x1: x(lift.low), x2: x(lift.high), y1: 9, y2: 9 }));
  marks.push(shape("text", { x: "50%", y: 31 }, "no difference"));
  return element("div", "", element("small", "", `lift ${withBounds(lift, percent)}`), shape("svg", { "aria-hidden": "true" }, ...marks));
}

function experimentArticle([name, { scenario, goal, control, status, verdict, arms }]) {
  const reach = Math.max(0.01, ...Object.values(arms).flatMap(({ lift }) => Object.values(lift ?? {}).map(Math.abs)));
  const armRow = ([arm, own]) => {
    const perUser = element("p", "", element("strong", "", arm), `: ${withBounds(own.per_user[goal], precise)} ${goal} per user`);
    const against = own.lift ? liftPlot(own.lift, reach) : element("small", "", arm === control ? "control" : "no lift to show yet");
    return element("div", "arm", element("div", "", perUser, totals(own)), against);
  };
  return element("article", "", element("h3", "", `${name}, on ${scenario}`), element("p", `verdict ${status}`, verdict), ...Object.entries(arms).map(armRow));
}

function render() {
  if (!report) return;
  const measure = byId("measure").value;
  const [scenarios, days] = [rankedScenarios(measure), reportedDays()];
  const hasAny = days.length > 0;
  show(byId("period"), hasAny ? `in the ${DAYS} days to ${days.at(-1)}` : "");
  show(byId("report-warnings"), ...(report.warnings ?? []).map((warning) => element("p", "problem", `Warning: ${warning}.`)));
  show(byId("scenarios"), ...(hasAny ? scenarioTiles(scenarios, measure, days) : []));
  show(byId("earnings").querySelector(".empty"), hasAny ? "" : "Nothing yet. Impressions and clicks count here when their events name a scenario.");
  const placed = scenarios.filter(([, { by_place }]) => by_place);
  byId("attention").hidden = placed.length === 0;
  show(byId("places"), ...placed.map(placeTile));
  byId("experiments").hidden = Object.keys(report.experiments).length === 0;
  show(byId("trials"), ...Object.entries(report.experiments).map(experimentArticle));
}

export async function refreshEarnings() {
  if (performance.now() < nextRefresh) return;
  nextRefresh = Infinity;
  let problem = "";
  try {
    report = await ask(`v1/report?days=${DAYS}`);
  } catch (error) {
    problem = `Not up to date: ${causeOf(error)}.`;
  }
  nextRefresh = performance.now() + (problem ? 0 : REFRESH_MILLISECONDS);
  show(byId("report-problem"), problem);
  for (const id of ["earnings", "attention", "experiments"]) byId(id).classList.toggle("stale", problem !== "");
  render();
}

byId("measure").onchange = render;
