export interface Item {
  name: string;
  cents: number;
}

export class Cart {
  private readonly items: Item[] = [];

  /** Puts an item in the cart. */
  add(item: Item): void {
    this.items.push(item);
  }

  total(): number {
    return this.items.map((item) => item.cents).reduce((sum, cents) => sum + cents, 0);
  }
}
