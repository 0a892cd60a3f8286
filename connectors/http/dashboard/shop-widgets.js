// A widget shows one scenario's list as cards, and tells Freshet which of them the visitor sees and clicks.

import { element } from "./page.js";
import { Refused } from "./shop-client.js";
import { redraw } from "./shop-navigation.js";
import { addToCart, freshet, listsFor, who } from "./shop-visitor.js";

export const DEPARTMENTS = ["Coffee", "Kitchen", "Pets", "Garden", "Desk", "Bath"];

export const money = (amount) => amount?.toLocaleString("en", { style: "currency", currency: "EUR" }) ?? "";
export const link = (fragment, ...children) => Object.assign(element("a", "", ...children), { href: `#${fragment}` });
export const productLink = (id, ...children) => link(`product/${encodeURIComponent(id)}`, ...children);
export const button = (className, text, onclick) => Object.assign(element("button", className, text), { onclick });
export const announceCartChange = (source, addedLine) =>
  source.dispatchEvent(new CustomEvent("cartchange", { bubbles: true, detail: addedLine }));

// The customer gets plain words. The cause is for a developer, so it goes to the browser's log.
export function apology(what, error, tryAgain = redraw) {
  if (error) console.warn(error);
  const text = error?.status === 401 ? "Enter the token in the console first, and come back in this tab." : `${what} cannot be shown just now.`;
  return element("p", "apology", text, button("", "Try again", tryAgain));
}

export function picture(product) {
  const tile = element("span", "picture", product.family ?? "");
  tile.style.setProperty("--hue", 25 + 60 * DEPARTMENTS.indexOf(product.department));
  return tile;
}

export function addButton(product, scenario) {
  if (product.stock === 0 || product.available === false) return element("span", "quiet", "Sold out");
  return button("add", "Add to cart", (event) => announceCartChange(event.target, addToCart(product, scenario)));
}

export function card(product, scenario) {
  const opener = productLink(product.id, picture(product), element("bdi", "title", product.title || product.id));
  return element("li", "", opener, element("span", "price", money(product.price)), addButton(product, scenario));
}

// An entry counts as shown once half of its card has been on the screen.
const entries = new WeakMap();
const watcher = new IntersectionObserver((changes) => {
  const seen = changes.filter(({ intersectionRatio, target }) => intersectionRatio >= 0.5 && target.isConnected);
  for (const { target } of seen) watcher.unobserve(target);
  freshet.shown(who(), seen.map(({ target }) => entries.get(target)));
}, { threshold: 0.5 });

// The entry names its position and its scenario. In an experiment, that is the visitor's arm.
function trackedCard(entry) {
  const made = card({ ...entry.fields, id: entry.id }, entry.scenario);
  made.querySelector("a").addEventListener("click", () => freshet.clicked(who(), entry));
  entries.set(made, entry);
  watcher.observe(made);
  return made;
}

function section(heading, request, answer, cards) {
  const title = element("h2", "", heading, element("small", "", `scenario ${answer.scenario}`));
  const made = element("section", "", title, cards);
  made.dataset.scenario = request.scenario;
  return made;
}

// If the service is away, the client gives empty lists. If one request is wrong, the service refuses the whole page,
// so the widgets are then asked for one by one, and only the wrong one is lost.
async function answersTo(requests) {
  try {
    return await listsFor(requests);
  } catch (error) {
    if (requests.length > 1 && error instanceof Refused && error.status === 400)
      return (await Promise.all(requests.map((request) => answersTo([request])))).flat();
    return requests.map(() => ({ list: [], fallback: "unavailable", error }));
  }
}

// `widgets` has a request for each heading, the most important first. The rest of the page never waits for them.
export async function showWidgets(holder, widgets) {
  const [headings, requests] = [Object.keys(widgets), Object.values(widgets)];
  const asked = (holder.asked = answersTo(requests));
  const answers = await asked;
  if (holder.asked !== asked) return;
  const sections = answers.flatMap((answer, at) => (answer.list.length === 0 ? [] :
    section(headings[at], requests[at], answer, element("ul", "cards", ...answer.list.map(trackedCard)))));
  const failed = answers.find((answer) => answer.fallback === "unavailable");
  holder.replaceChildren(...sections);
  if (failed) holder.append(apology(sections.length > 0 ? "Some suggestions" : "Our suggestions", failed.error, () => showWidgets(holder, widgets)));
}

// A long list, some cards at a time. The ranking changes between two requests, so an `offset` would repeat some products
// and skip others. Each request excludes those that are shown instead, and asks for one extra to learn whether more follow.
export function showLongList(holder, heading, request, cardsAtATime) {
  const [shown, cards, footer] = [[], element("ul", "cards"), element("div", "more")];
  const more = button("", "Show more", showMore);
  async function showMore() {
    footer.inert = true;
    const [answer] = await answersTo([{ ...request, exclude: shown, k: cardsAtATime + 1 }]);
    footer.inert = false;
    if (answer.fallback === "unavailable") return footer.replaceChildren(apology("The products", answer.error, showMore));
    if (!cards.parentNode) footer.before(section(heading, request, answer, cards));
    const before = shown.length;
    for (const entry of answer.list.slice(0, cardsAtATime)) {
      shown.push(entry.id);
      cards.append(trackedCard({ ...entry, position: shown.length }));
    }
    footer.replaceChildren(answer.list.length > cardsAtATime ? more : "");
    // The keyboard goes on from the first new card.
    if (before > 0) cards.children[before]?.querySelector("a").focus({ preventScroll: true });
  }
  holder.append(footer);
  showMore();
}
