// The shop's pages. Each draws its own content first, and then asks for all its widgets in one request.
// The demo has no database, so it reads its products from Freshet's /v1/items.

import { ask, element, isolated } from "./page.js";
import { go } from "./shop-navigation.js";
import { placeOrder, removeFromCart, track, visitor } from "./shop-visitor.js";
import {
  DEPARTMENTS, addButton, announceCartChange, apology, button, card, link, money, picture, productLink, showLongList, showWidgets,
} from "./shop-widgets.js";

// Both are limits of the service.
const MOST_ITEMS_IN_A_REQUEST = 200;
const MOST_SEARCH_RESULTS = 100;

const productOf = ({ attributes, id, title, available }) => ({ ...attributes, id, title, available });
const heading = (...children) => element("h1", "", ...children);
const holderIn = (page) => page.appendChild(element("div"));
const isNotThere = (error) => error.status === 400 || error.status === 404;

function notFound(page, what = "page") {
  page.append(heading(`We cannot find that ${what}`), element("p", "way-on", link("", "Go to the front page")));
}

function home(page) {
  showWidgets(holderIn(page), {
    "Picked for you": { scenario: "home" },
    "Buy it again": { scenario: "again" },
    "Recently viewed": { scenario: "recent" },
    "Best sellers": { scenario: "best_sellers" },
  });
}

function thanks(page) {
  page.append(heading("Thank you for your order"));
  home(page);
}

function department(page, name) {
  if (!DEPARTMENTS.includes(name)) return notFound(page, "department");
  showLongList(page, name, { scenario: "category", params: { department: name } }, 24);
}

async function product(page, id) {
  let shown;
  try {
    shown = productOf(await ask(`v1/items/${encodeURIComponent(id)}`));
  } catch (error) {
    return isNotThere(error) ? notFound(page, "product") : page.append(apology("This product", error));
  }
  // If the page has been left meanwhile, nobody saw it, and somebody else may be in the shop by now.
  if (page.isConnected) track({ type: "view", item: id });
  const facts = element("div", "", heading(isolated(shown.title || id)), element("p", "price", money(shown.price)), addButton(shown));
  page.append(element("article", "", picture(shown), facts));
  showWidgets(holderIn(page), {
    "Similar products": { scenario: "product_page", items: [id] },
    "Often bought with it": { scenario: "cart", items: [id] },
  });
}

function cartLine({ id, title, price, quantity }) {
  const remove = button("", "Remove", () => {
    removeFromCart(id);
    announceCartChange(remove);
  });
  return element("li", "", productLink(id, `${quantity} × `, isolated(title || id)), element("span", "price", money(price * quantity)), remove);
}

function orderButton() {
  const total = visitor.cart.reduce((sum, line) => sum + line.price * line.quantity, 0);
  return button("pay", `Order for ${money(total)}`, () => {
    placeOrder();
    go("thanks");
  });
}

function cart(page) {
  const [own, widgets] = [holderIn(page), holderIn(page)];
  function draw() {
    const items = visitor.cart.map((line) => line.id).slice(-MOST_ITEMS_IN_A_REQUEST);
    if (items.length === 0) {
      own.replaceChildren(heading("Your cart is empty"));
      return showWidgets(widgets, { "Buy it again": { scenario: "again" } });
    }
    own.replaceChildren(heading("Your cart"), element("ul", "lines", ...visitor.cart.map(cartLine)), orderButton());
    showWidgets(widgets, { "Goes with your cart": { scenario: "cart", items } });
  }
  page.addEventListener("cartchange", draw);
  page.addEventListener("arrive", (event) => event.detail.isReturn && draw());
  draw();
}

async function search(page, words) {
  if (words.trim() === "") return page.append(heading("What are you looking for?"), "Type a word or two into the search box.");
  let found = { items: [] };
  try {
    found = await ask(`v1/items?${new URLSearchParams({ q: words, k: MOST_SEARCH_RESULTS })}`);
  } catch (error) {
    if (!isNotThere(error)) return page.append(apology("The results", error));
  }
  page.append(heading(found.items.length > 0 ? "Results for " : "Nothing found for ", isolated(words)));
  if (found.more && found.items.length > 0)
    page.append(element("p", "way-on", `These are the first ${found.items.length}. Add a word to narrow the search.`));
  page.append(element("ul", "cards", ...found.items.map((item) => card(productOf(item)))));
}

const PAGES = new Map(Object.entries({ "": home, thanks, department, product, cart, search }));

export function fillPage(page, fragment) {
  const [name, ...rest] = fragment.split("/");
  let argument;
  try {
    argument = decodeURIComponent(rest.join("/"));
  } catch {
    return notFound(page);
  }
  if (!PAGES.has(name)) return notFound(page);
  PAGES.get(name)(page, argument);
}
