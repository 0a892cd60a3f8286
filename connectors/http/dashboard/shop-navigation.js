// The address's fragment names the page. Back returns to a page as it was left, with the same lists and at the same place.

import { element } from "./page.js";
import { visitor } from "./shop-visitor.js";

const KEPT_PAGES = 30;
const DOUBLE_CLICK = { milliseconds: 500, pixels: 24 };

const main = document.querySelector("main");
const visits = new Map();
let current;
let fillPage;

// Draws the page of the present address anew. What is still loading for the old one goes into an element that is not shown.
export function redraw() {
  current = { page: element("div"), scrollY: 0 };
  const visit = Math.random();
  history.replaceState({ visit, alias: visitor.alias }, "");
  visits.set(visit, current);
  if (visits.size > KEPT_PAGES) visits.delete(visits.keys().next().value);
  main.replaceChildren(current.page);
  fillPage(current.page, location.hash.slice(1));
}

// After a login or a logout, the pages that were kept hold somebody else's lists.
export const forgetPages = () => visits.clear();

export function arrive() {
  if (current) current.scrollY = scrollY;
  // Back must not show the next visitor what the last one looked at, nor count it as their view.
  if (history.state && history.state.alias !== visitor.alias) history.replaceState(null, "", "#");
  const kept = visits.get(history.state?.visit);
  if (kept) {
    current = kept;
    main.replaceChildren(kept.page);
  } else {
    redraw();
  }
  current.page.dispatchEvent(new CustomEvent("arrive", { bubbles: true, detail: { isReturn: kept !== undefined } }));
  scrollTo(0, current.scrollY);
}

export function go(fragment) {
  history[fragment === location.hash.slice(1) ? "replaceState" : "pushState"](null, "", `#${fragment}`);
  arrive();
  main.focus({ preventScroll: true });
}

// The first half of a double click may put something else under the pointer, such as the next line's Remove.
let lastClick;
function isStrayClick(event, control) {
  const last = lastClick;
  if (event.detail === 0) return false;  // It came from the keyboard.
  const isStray = last !== undefined && control !== last.control &&
    (event.detail > 1 || event.timeStamp - last.event.timeStamp < DOUBLE_CLICK.milliseconds) &&
    Math.hypot(event.clientX - last.event.clientX, event.clientY - last.event.clientY) < DOUBLE_CLICK.pixels;
  if (!isStray) lastClick = { event, control };
  return isStray;
}

function onClick(event) {
  const control = event.target.closest("a, button");
  if (!control) return;
  if (isStrayClick(event, control)) {
    event.stopPropagation();
    return event.preventDefault();
  }
  const address = control.getAttribute("href");
  if (!address?.startsWith("#") || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  go(address.slice(1));
}

// `fill` is given an empty page and the fragment.
export function startNavigation(fill) {
  fillPage = fill;
  history.scrollRestoration = "manual";
  addEventListener("click", onClick, { capture: true });
  addEventListener("popstate", () => {
    lastClick = undefined;
    arrive();
  });
  arrive();
}
