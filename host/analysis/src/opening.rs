//! The first round trip of a call. It also asks what nearly every call about a file asks next.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use futures_util::future::try_join_all;
use lsp::Layout;
use lsp::read::Excerpts;
use protocol::ipc::{Begin, Begun, InOrder, Locate, Request, SetToolchain};
use protocol::{Position, Result};
use serde_json::value::RawValue;

use crate::context::parse;
use crate::{Backend, Memo, Place};

pub(crate) type Answer = Result<Box<RawValue>>;

/// Answers that came before their requests were made. A wrong guess is never taken.
#[derive(Default)]
pub(crate) struct Foreseen(HashMap<String, Answer>);

impl Foreseen {
    pub fn take(&mut self, request: &Request) -> Option<Answer> {
        let may_be_here = !self.0.is_empty() && matches!(request, Request::Locate(_) | Request::Read(_));
        may_be_here.then(|| self.0.remove(&key(request)))?
    }
}

fn key(request: &Request) -> String {
    serde_json::to_string(request).unwrap_or_default()
}

/// A toolchain is looked for only once the roots turn out to hold its language.
pub(crate) async fn open(
    backend: &dyn Backend,
    memo: &Memo,
    place: &Place,
) -> Result<(Arc<Layout>, Begun, Foreseen)> {
    let (next, mut sought) = (likely_requests(place, memo.last_layout().as_deref()), BTreeSet::new());
    loop {
        let requests = [Begin.into()].into_iter().chain(next.iter().cloned()).collect();
        let (begun, others) = in_order(backend, requests).await?;
        let begun: Begun = parse(&begun?)?;
        let layout = memo.layout(&begun.layout)?;
        let mut awaited: Vec<_> = layout.languages.iter().filter(|known| known.awaits_toolchain).collect();
        awaited.retain(|known| sought.insert(known.name.clone()));
        if awaited.is_empty() {
            return Ok((layout, begun, Foreseen(next.iter().map(key).zip(others).collect())));
        }
        try_join_all(awaited.into_iter().map(|known| async {
            let toolchain = backend.find_toolchain(&known.name).await;
            backend.send(SetToolchain { language: known.name.clone(), toolchain }.into()).await?.answer
        }))
        .await?;
    }
}

/// The first request's answer, and those of the others.
pub(crate) async fn in_order(backend: &dyn Backend, requests: Vec<Request>) -> Result<(Answer, Vec<Answer>)> {
    let mut answers: Vec<Answer> = parse(&backend.send(InOrder(requests).into()).await?.answer?)?;
    Ok((answers.remove(0), answers))
}

/// Those that [`Context::target`](crate::Context::target) begins with.
fn likely_requests(place: &Place, layout: Option<&Layout>) -> Vec<Request> {
    let Some(file) = &place.file else { return Vec::new() };
    let only_root = layout.filter(|it| it.roots.len() == 1).and_then(|it| it.roots.first());
    let is_narrowed = place.line.is_some() || place.symbol.is_some();
    let line = only_root.filter(|_| is_narrowed && !protocol::is_notebook(file)).map(|root| {
        let [line, character] = [place.line, place.column].map(|it| it.unwrap_or(1).saturating_sub(1));
        Excerpts { files: vec![(root.join(file), vec![Position { line, character }])] }.into()
    });
    [Locate { path: file.clone(), may_be_new: false }.into()].into_iter().chain(line).collect()
}
