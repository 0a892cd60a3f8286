// Who is in the shop, what is in their cart, and how Freshet hears of what they do. It all lasts as long as the tab.
// This is the TypeScript client at work. A real shop runs it on its server, which keeps the token and knows who is logged in.

import { Client } from "./shop-client.js";

export const freshet = new Client(new URL(".", location.href).href, {
  token: sessionStorage.getItem("token") ?? undefined,
  // No page waits for its lists, so the timeout can be long. A tab can close at any time, so events are sent soon.
  timeoutMs: 6000,
  flushIntervalMs: 100,
});

const randomId = () => Array.from(crypto.getRandomValues(new Uint32Array(2)), (part) => part.toString(36)).join("");
const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
const newVisitor = () => ({ alias: randomId(), user: undefined, cart: [] });

export const visitor = { ...newVisitor(), unsentPurchases: [], ...JSON.parse(sessionStorage.getItem("visitor")) };

function change(fields) {
  sessionStorage.setItem("visitor", JSON.stringify(Object.assign(visitor, fields)));
}

const context = { device: matchMedia("(pointer: coarse)").matches ? "phone" : "desktop" };

// What every event says about the visitor.
export const who = () => ({ user: visitor.user, alias: visitor.alias, context });
export const track = (event) => freshet.track({ ...who(), ...event });

// An event is in the topic when `flush` returns, and in the lists a moment later. The lists that follow a login or an
// order should reflect it, so they wait for that moment, but only briefly if the service is away.
let listsAreCurrent = Promise.resolve();
function flushBeforeNextLists() {
  const sent = freshet.flush().then(() => true, () => false);
  listsAreCurrent = Promise.race([sent.then(() => pause(300)), pause(1500)]);
  return sent;
}

// One call gets all the lists of a page, so that no product stands on it twice.
export async function listsFor(requests) {
  const user = visitor.user ?? `alias:${visitor.alias}`;
  await listsAreCurrent;
  return freshet.page(requests.map((request) => ({ user, context, ...request })));
}

// The demo takes a name for the account's id. Freshet reads some ids as "no user", and keeps those that start with
// `alias:` for visitors who have not logged in.
const NO_ACCOUNT = /^(NA|N\/A|NaN|None|undefined|\(not set\)|0{8}(-0{4}){3}-0{12})$|^alias:|[\p{Cc}\p{Cs}]/u;
export function problemWithName(name) {
  if (name === "") return "Please enter a name.";
  return NO_ACCOUNT.test(name) ? "That name cannot be used here. Please choose another." : "";
}

export function logIn(user) {
  change({ user });
  track({ type: "identify" });
  flushBeforeNextLists();
}

// With the old alias, what the next person does would count for the account that has just left.
export const logOut = () => change(newVisitor());

// With the scenario of the list that the product stood in, this also counts as a click on that list.
export function addToCart({ id, title, price }, scenario) {
  track({ type: "cart", item: id, scenario });
  const line = visitor.cart.find((each) => each.id === id) ?? { id, title, price: price ?? 0, quantity: 0 };
  line.quantity += 1;
  change({ cart: visitor.cart.includes(line) ? visitor.cart : [...visitor.cart, line] });
  return line;
}

export const removeFromCart = (id) => change({ cart: visitor.cart.filter((line) => line.id !== id) });

// The client tries again for as long as the page lives. Purchases are also stored until they are sent, so that they
// outlast a reload. Each keeps its order's id, so Freshet counts it once, however often it arrives.
async function sendPurchases(purchases) {
  freshet.track(...purchases);
  if (!(await flushBeforeNextLists())) return;
  change({ unsentPurchases: visitor.unsentPurchases.filter((purchase) => !purchases.includes(purchase)) });
}

// An order is the shop's own business, so it is complete at once, and never waits for Freshet.
export function placeOrder() {
  const order = { ...who(), type: "purchase", order: randomId(), time: new Date().toISOString() };
  const purchases = visitor.cart.map(({ id, price, quantity }) => ({ ...order, item: id, quantity, value: price * quantity }));
  change({ cart: [], unsentPurchases: [...visitor.unsentPurchases, ...purchases] });
  sendPurchases(purchases);
}

change({});
if (visitor.unsentPurchases.length > 0) sendPurchases(visitor.unsentPurchases);
