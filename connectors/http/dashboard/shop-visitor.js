// Who is in the shop, what is in their cart, and how their deeds reach Freshet. It all lasts as long as the tab.
// A real shop makes these calls from its server, which knows who is logged in.

import { ask } from "./page.js";

const randomId = () => Array.from(crypto.getRandomValues(new Uint32Array(2)), (part) => part.toString(36)).join("");

export const visitor = JSON.parse(sessionStorage.getItem("visitor")) ?? { alias: randomId(), user: null, cart: [] };

function change(fields) {
  sessionStorage.setItem("visitor", JSON.stringify(Object.assign(visitor, fields)));
}
change({});

const context = { device: matchMedia("(pointer: coarse)").matches ? "phone" : "desktop" };

export function record(...events) {
  const who = visitor.user === null ? { alias: visitor.alias } : { user: visitor.user };
  return ask("v1/events", events.map((event) => ({ ...who, context, ...event })));
}

export const recommend = (request) =>
  ask("v1/recommendations", { user: visitor.user ?? `alias:${visitor.alias}`, context, ...request });

export async function logIn(user) {
  await record({ type: "identify", user, alias: visitor.alias });
  change({ user });
}

export const logOut = () => change({ alias: randomId(), user: null, cart: [] });

// With a scenario, it counts as a click on that list.
export async function addToCart({ id, title, price = 0 }, scenario) {
  await record({ type: "cart", item: id, scenario });
  const line = visitor.cart.find((each) => each.id === id);
  if (line) line.quantity += 1;
  change({ cart: line ? visitor.cart : [...visitor.cart, { id, title, price, quantity: 1 }] });
}

export const removeFromCart = (id) => change({ cart: visitor.cart.filter((line) => line.id !== id) });

export async function checkOut() {
  const order = randomId();
  await record(...visitor.cart.map(({ id, price, quantity }) => (
    { type: "purchase", item: id, order, quantity, value: price * quantity })));
  change({ cart: [] });
}
