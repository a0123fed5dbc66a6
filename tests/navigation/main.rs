//! The `lsp` toolset and the commands around it, against the real language servers.

mod bad_input;
mod calls;
mod clients;
mod diagnostics;
mod guidance;
mod install;
mod names;
mod new_diagnostics;
mod paging;
mod positions;
mod projects;
mod readme;
mod references;
mod status;
mod symbols;

const SHOP: &str = r#"
    --- cart.ts
    export interface Store { save(item: string): void }
    export class Cart implements Store {
      save(item: string): void { log(item); }
    }
    export function log(text: string): void {}
    --- app.ts
    import { Cart } from "./cart";
    export function main() {
      const cart = new Cart();
      cart.save("pen");
    }
    --- prices.py
    class Tax:
        def rate(self) -> int:
            return 20

    class LowTax(Tax):
        def rate(self) -> int:
            return 5

    def gross(cents: int) -> int:
        """Adds the tax."""
        tax = Tax()
        return cents + tax.rate()
    --- orders.py
    from prices import gross

    def total() -> int:
        return gross(1)
"#;
