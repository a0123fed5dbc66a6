//! TypeScript's servers, the native one and tsserver alike.

use futures_util::future::BoxFuture;
use messages::ledger::Sort;
use protocol::Result;

use super::Adapter;
use crate::Spot;
use crate::server::Server;
use crate::spot::Span;

pub struct TypeScript;

impl Adapter for TypeScript {
    /// At a call, it adds the called signature after the name's own declaration. A member of a union has
    /// several declarations, and which of them is a signature cannot be told.
    fn sure_definitions<'a>(
        &'a self,
        server: &'a Server,
        spots: &'a [Spot],
        sort: Sort,
    ) -> BoxFuture<'a, Result<Vec<Vec<Span>>>> {
        Box::pin(async move {
            let mut definitions = server.definitions(spots).await?;
            definitions
                .iter_mut()
                .filter(|_| !sort.is_member())
                .for_each(|definition| definition.truncate(1));
            Ok(definitions)
        })
    }

    fn adds_called_signature(&self) -> bool {
        true
    }

    fn joins_scripts(&self) -> bool {
        true
    }

    fn hides_union_methods(&self) -> bool {
        true
    }

    /// A default export without a name is defined at this keyword.
    fn is_name(&self, word: &str) -> bool {
        word != "default"
    }
}
