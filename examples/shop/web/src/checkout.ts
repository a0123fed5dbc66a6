import { Cart as Basket, type Item } from "./cart.js";

export function checkout(items: Item[]): number {
  const basket = new Basket();
  const seen = new Set<string>();
  for (const item of items) {
    // We add each name only once.
    if (!seen.has(item.name)) basket.add(item);
    seen.add(item.name);
  }
  return basket.total();
}
