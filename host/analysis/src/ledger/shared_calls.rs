//! Keywords that are passed to a variable, as in `on_error(code=1)` and `cls(name=name)`. A server follows such a
//! call to one of the functions that the variable may hold, and every other must take the same keyword.

use messages::ledger::{Form, Sort};
use protocol::Result;

use super::inquiry::Inquiry;
use super::{Doubt, Verdict};
use crate::Spot;

impl Inquiry<'_> {
    pub(super) async fn settle_shared_calls(&mut self) -> Result<()> {
        if self.symbol.sort != Sort::Parameter {
            return Ok(());
        }
        let unexamined = self.matches.iter().filter(|(_, found)| found.site.is_none());
        self.examine_at(&Vec::from_iter(unexamined.map(|(spot, _)| spot.clone()))).await?;
        let form = |spot: &Spot| self.site(spot).map(|site| &site.form);
        let may_vary = |spot: &Spot| matches!(form(spot), Some(Form::Keyword { may_vary: true, .. }));
        let is_shared = self.matches.keys().any(|it| may_vary(it) && self.verdict(it) == Some(Verdict::Use));
        let callers = &self.callers;
        let is_of_ancestor = |landing: &Spot| match form(landing) {
            Some(Form::Parameter { function }) => callers.ancestors.contains(&landing.moved_to(*function)),
            _ => false,
        };
        let mut doubts = Vec::new();
        for (spot, found) in &self.matches {
            let doubt = match form(spot) {
                // Only a class's heirs stand in for it.
                Some(Form::Parameter { function })
                    if is_shared && (!callers.is_of_class || callers.knows(&spot.moved_to(*function))) =>
                {
                    Doubt::SharedCall
                }
                _ if !may_vary(spot) => continue,
                _ if self.landings(spot).any(is_of_ancestor) => Doubt::Keyword,
                _ if !callers.is_of_class
                    && self.symbol.escapes
                    && self.facts(spot, found).suits_function =>
                {
                    Doubt::Keyword
                }
                _ => continue,
            };
            if matches!(self.verdict(spot), Some(Verdict::Not(_))) {
                doubts.push((spot.clone(), doubt));
            }
        }
        self.relatives.extend(doubts);
        Ok(())
    }
}
