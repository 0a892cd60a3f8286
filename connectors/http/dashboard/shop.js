// The demo's shop: its header, and the note that confirms an addition to the cart.
// To see how a site uses Freshet, read shop-visitor.js and shop-widgets.js.

import { byId, flash, isolated } from "./page.js";
import { arrive, forgetPages, go, redraw, startNavigation } from "./shop-navigation.js";
import { fillPage } from "./shop-pages.js";
import { logIn, logOut, problemWithName, visitor } from "./shop-visitor.js";
import { DEPARTMENTS, link } from "./shop-widgets.js";

function showVisitor() {
  byId("login").hidden = Boolean(visitor.user);
  byId("logout").hidden = !visitor.user;
  byId("customer").textContent = visitor.user ?? "";
  byId("cart").textContent = `Cart (${visitor.cart.reduce((sum, line) => sum + line.quantity, 0)})`;
}

function onSubmit(id, action) {
  byId(id).addEventListener("submit", (event) => {
    event.preventDefault();
    action();
  });
}

onSubmit("search", () => go(`search/${encodeURIComponent(byId("words").value.trim())}`));

byId("name").addEventListener("input", () => byId("name").setCustomValidity(""));
onSubmit("login", () => {
  const name = byId("name").value.trim();
  byId("name").setCustomValidity(problemWithName(name));
  if (!byId("name").reportValidity()) return;
  logIn(name);
  byId("login").reset();
  forgetPages();
  showVisitor();
  redraw();
});

// The present page belongs to the visitor who leaves, so `arrive` puts the front page in its place.
onSubmit("logout", () => {
  logOut();
  byId("search").reset();
  forgetPages();
  arrive();
});

addEventListener("arrive", () => {
  showVisitor();
  flash(byId("added"));
});
// The header may be far out of view, above all on a phone.
addEventListener("cartchange", ({ detail: line }) => {
  showVisitor();
  flash(byId("added"), ...(line ? [`In your cart: ${line.quantity} × `, isolated(line.title || line.id), " ", link("cart", "View cart")] : []));
});

byId("departments").append(...DEPARTMENTS.map((name) => link(`department/${name}`, name)));
startNavigation(fillPage);
