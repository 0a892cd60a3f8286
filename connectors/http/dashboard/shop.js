// The demo's shop: a page is a few widgets, and a widget is one request for a scenario.

import { ask, byId, causeOf, element, isolated } from "./page.js";
import { addToCart, checkOut, logIn, logOut, recommend, record, removeFromCart, visitor } from "./shop-visitor.js";

const departments = ["Coffee", "Kitchen", "Pets", "Garden", "Desk", "Bath"];
const main = document.querySelector("main");
const money = (amount) => amount?.toLocaleString("en", { style: "currency", currency: "EUR" }) ?? "";
const productOf = (item) => ({ ...item.attributes, id: item.id, title: item.title });
// An event is in the topic when its POST returns, and in the lists a moment later.
const aMoment = () => new Promise((resolve) => setTimeout(resolve, 300));

const link = (hash, ...children) => Object.assign(element("a", "", ...children), { href: `#${hash}` });
const productLink = (id, ...children) => link(`product/${encodeURIComponent(id)}`, ...children);

function complain(error) {
  byId("problem").hidden = false;
  byId("problem").textContent = error.status === 401
    ? "Enter the token in the console first, and come back in this tab."
    : `That did not work: ${causeOf(error)}`;
}

// A failure stays on show until the visitor tries something else.
async function attempt(action) {
  byId("problem").hidden = true;
  await action().catch(complain);
}

function button(className, text, action) {
  const made = element("button", className, text);
  let busy = false;
  made.addEventListener("click", async () => {
    if (busy) return;
    busy = true;
    await attempt(action);
    busy = false;
  });
  return made;
}

// An entry counts as shown once half of it has been on the screen.
const impressions = new WeakMap();
const watcher = new IntersectionObserver((changes) => {
  const cards = changes.filter((change) => change.intersectionRatio >= 0.5).map((change) => change.target);
  for (const each of cards) watcher.unobserve(each);
  if (cards.length > 0) record(...cards.map((each) => impressions.get(each))).catch(complain);
}, { threshold: 0.5 });

function picture(product) {
  const tile = element("span", "picture", product.family ?? "");
  tile.style.setProperty("--hue", 25 + 60 * departments.indexOf(product.department));
  return tile;
}

function addButton(product, scenario) {
  if (product.stock === 0) return element("span", "quiet", "Sold out");
  return button("add", "Add to cart", async () => {
    await addToCart(product, scenario);
    showVisitor();
    if (location.hash === "#cart") await showPage();
  });
}

function card(product, scenario, position) {
  const opener = productLink(product.id, picture(product), element("bdi", "title", product.title || product.id));
  const made = element("li", "", opener, element("span", "price", money(product.price)), addButton(product, scenario));
  if (scenario) {
    opener.addEventListener("click", () => record({ type: "click", item: product.id, scenario }).catch(complain));
    impressions.set(made, { type: "impression", item: product.id, scenario, position });
    watcher.observe(made);
  }
  return made;
}

async function widget(heading, request) {
  const answer = await recommend(request);
  if (answer.list.length === 0) return "";
  // The answer names the visitor's arm, which need not be the scenario that was asked for.
  const cards = answer.list.map((entry, at) => card({ ...entry.fields, id: entry.id }, answer.scenario, at + 1));
  const title = element("h2", "", heading, element("small", "", `scenario ${answer.scenario}`));
  const section = element("section", "", title, element("ul", "cards", ...cards));
  section.dataset.scenario = request.scenario;
  return section;
}

function cartTable() {
  const rows = visitor.cart.map((line) => element("li", "",
    productLink(line.id, `${line.quantity} × `, isolated(line.title || line.id)),
    element("span", "price", money(line.price * line.quantity)),
    button("", "Remove", () => (removeFromCart(line.id), showPage()))));
  const total = visitor.cart.reduce((sum, line) => sum + line.price * line.quantity, 0);
  const pay = button("pay", `Order for ${money(total)}`, async () => {
    await checkOut();
    await aMoment();
    location.hash = "thanks";
  });
  return element("section", "", element("h1", "", "Your cart"), element("ul", "lines", ...rows), pay);
}

const homeWidgets = () => [
  widget("Picked for you", { scenario: "home" }),
  widget("Buy it again", { scenario: "again" }),
  widget("Recently viewed", { scenario: "recent" }),
  widget("Best sellers", { scenario: "best_sellers" }),
];

const pages = new Map(Object.entries({
  thanks: () => [element("h1", "", "Thank you for your order"), ...homeWidgets()],
  department: (department) => [widget(department, { scenario: "category", params: { department } })],

  async product(id) {
    const product = productOf(await ask(`v1/items/${encodeURIComponent(id)}`));
    await record({ type: "view", item: id });
    const facts = element("div", "", element("h1", "", isolated(product.title || id)),
      element("p", "price", money(product.price)), addButton(product));
    return [
      element("article", "", picture(product), facts),
      widget("Similar products", { scenario: "product_page", items: [id] }),
      widget("Often bought with it", { scenario: "cart", items: [id] }),
    ];
  },

  cart: () => (visitor.cart.length === 0
    ? [element("h1", "", "Your cart is empty"), widget("Buy it again", { scenario: "again" })]
    : [cartTable(), widget("Goes with your cart", { scenario: "cart", items: visitor.cart.map((line) => line.id) })]),

  async search(words) {
    const { items } = await ask(`v1/items?${new URLSearchParams({ q: words, k: 24 })}`);
    const heading = element("h1", "", items.length > 0 ? "Results for " : "Nothing found for ", isolated(words));
    return [heading, element("ul", "cards", ...items.map((item) => card(productOf(item))))];
  },
}));

function showVisitor() {
  byId("login").hidden = visitor.user !== null;
  byId("logout").hidden = visitor.user === null;
  byId("customer").textContent = visitor.user;
  byId("cart").textContent = `Cart (${visitor.cart.reduce((sum, line) => sum + line.quantity, 0)})`;
}

// A page is drawn once, so nothing moves under the pointer. The answers for one that has been left are dropped.
let turn = 0;
async function showPage() {
  const own = ++turn;
  showVisitor();
  const [name, argument = ""] = location.hash.slice(1).split("/");
  let parts = [];
  try {
    parts = await Promise.all(await (pages.get(name) ?? homeWidgets)(decodeURIComponent(argument)));
  } finally {
    if (own === turn) main.replaceChildren(...parts);
  }
}

function onSubmit(id, action) {
  byId(id).addEventListener("submit", (event) => {
    event.preventDefault();
    attempt(action);
  });
}

onSubmit("search", async () => { location.hash = `search/${encodeURIComponent(byId("words").value.trim())}`; });
onSubmit("logout", () => (logOut(), showPage()));
onSubmit("login", async () => {
  await logIn(byId("name").value.trim());
  byId("login").reset();
  await aMoment();
  await showPage();
});
addEventListener("hashchange", () => attempt(async () => {
  await showPage();
  main.focus({ preventScroll: true });
  scrollTo(0, 0);
}));
byId("departments").append(...departments.map((name) => link(`department/${name}`, name)));
attempt(showPage);
