//! The server's edits, held to the ledger.
//!
//! A server stops at a re-export and keeps the old name there, as in `export { b as a }`. So it is asked
//! again at each use that it has left, until none is.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::PathBuf;

use lsp_types::WorkspaceEdit;
use messages::edit::TextEdit;
use messages::ledger::{Form, Site};
use protocol::position::utf16_len;
use protocol::{Code, Error, Position, Result};
use serde_json::json;

use super::uses::Uses;
use crate::Spot;
use crate::adapters::Strays;
use crate::gaps::some_of;
use crate::refactor::server_edits::flatten;
use crate::server::{Server, at};
use crate::spot::Span;

/// The most questions in one request.
const MAX_BATCH: usize = 256;

/// The text for each span, by its start.
#[derive(Default)]
pub struct Edits(BTreeMap<Spot, (Position, String)>);

struct Inquiry<'a> {
    server: &'a Server<'a>,
    uses: &'a Uses,
    new_name: &'a str,
    /// The matches that the server may change.
    known: BTreeSet<Spot>,
    edits: Edits,
    /// Where it would change something else.
    strays: BTreeSet<Spot>,
}

impl Inquiry<'_> {
    async fn run(&mut self) -> Result<()> {
        let Self { uses, server, new_name, .. } = *self;
        // There the definition is the property, but an editor's user means the variable.
        if uses.is_asked_at_binding {
            self.ask(std::slice::from_ref(&uses.asked)).await?;
            if self.edits.spell_out(&uses.asked, new_name) {
                return Ok(());
            }
        }
        uses.check_own(server, &uses.origin)?;
        self.ask_first(&uses.origin).await?;
        // `{ a }` declares a variable and a property at once, and only the one that was meant is renamed.
        if self.edits.spell_out(&uses.origin, new_name)
            && !uses.exports.contains(&uses.origin)
            && !uses.unpacks
        {
            (self.edits, self.strays) = Default::default();
            return self.ask_first(&uses.asked).await;
        }
        uses.wanted.iter().try_for_each(|spot| uses.check_own(server, spot))?;
        self.spell_out_keys().await?;
        // One answer may settle all the others, or none. Doubling suits both.
        for size in std::iter::successors(Some(1), |size| Some(MAX_BATCH.min(size * 2))) {
            let left = uses.wanted.iter().filter(|spot| !self.edits.touch(spot, &uses.name));
            let mut questions: Vec<_> = left.cloned().collect();
            questions.dedup_by_key(|spot| spot.file.clone());
            questions.truncate(size);
            if questions.is_empty() {
                break;
            }
            self.ask(&questions).await?;
        }
        let aliases = [format!("{new_name} as {}", uses.name), format!("{} as {new_name}", uses.name)];
        for (spot, (_, text)) in &mut self.edits.0 {
            if aliases.contains(text) || uses.exports.contains(spot) || uses.imports.contains(spot) {
                *text = new_name.into();
            }
        }
        Ok(())
    }

    /// Renames the member in each `{ a }` that is left, where the server would take a question for the variable's.
    async fn spell_out_keys(&mut self) -> Result<()> {
        let Self { uses, server, new_name, .. } = *self;
        let is_left = |spot: &&Spot| {
            uses.is_member
                && !self.edits.touch(spot, &uses.name)
                && server.cx.stand_in_for(&spot.file).is_none()
        };
        let left = Vec::from_iter(uses.wanted.iter().filter(is_left).cloned());
        let (sites, profiles) = tokio::try_join!(server.cx.sites(&left), server.cx.profiles(&left, false))?;
        let is_shorthand = |site: &Site| site.form == Form::Shorthand;
        let shorthands = left.iter().zip(&sites).filter(|(_, site)| is_shorthand(site));
        let shorthands = Vec::from_iter(shorthands.map(|(spot, _)| spot.clone()));
        let mut variables = server.definitions(&shorthands).await?.into_iter();
        for ((spot, site), profile) in left.into_iter().zip(sites).zip(profiles) {
            let variable = is_shorthand(&site).then(|| variables.next()?.into_iter().next()).flatten();
            // A parameter that declares a field is its own variable.
            let is_key = profile.unpacks.is_some() || variable.is_some_and(|it| it.start != uses.origin);
            if is_key {
                let span = Span { end: end_of(&spot, &uses.name), start: spot };
                self.edits.add(span, format!("{new_name}: {}", uses.name), &uses.name, new_name);
            }
        }
        Ok(())
    }

    /// Some servers check the name and look for conflicts themselves.
    async fn ask_first(&mut self, spot: &Spot) -> Result<()> {
        let refusal = self.ask(std::slice::from_ref(spot)).await?;
        // It cannot judge a symbol that it does not know.
        let refusal = refusal.filter(|_| self.uses.is_known_to_server);
        refusal.map_or(Ok(()), |refusal| Err(Code::RefactoringRefused.because(refusal.message)))
    }

    /// The shorthand that an insertion spells out from some way before it, as in `P { ref mut a }`.
    fn name_behind_keywords(&self, span: &Span, text: &str) -> Option<Spot> {
        let reach = span.start.moved_to(end_of(&span.start, "ref mut "));
        let name = self.known.range(span.start.clone()..=reach).next().filter(|it| **it != span.start)?;
        (span.start.position == span.end && text.ends_with(": ")).then(|| name.clone())
    }

    /// Returns the server's last refusal, if it made any.
    async fn ask(&mut self, questions: &[Spot]) -> Result<Option<Error>> {
        let Self { uses, server, new_name, .. } = *self;
        let question = |spot| {
            let (file, mut params) = at(spot);
            params["newName"] = json!(new_name);
            (file, params)
        };
        let calls = questions.iter().map(question).collect();
        let answers = server.batch::<Option<WorkspaceEdit>>("textDocument/rename", calls, Vec::new()).await?;
        server.cx.note().drop_locations(answers.dropped);
        let mut refusal = None;
        for answer in answers.results {
            let answer = answer.map_err(|error| refusal = Some(error)).ok().flatten();
            for (span, text) in flatten(answer.unwrap_or_default())? {
                let near =
                    self.known.range(span.start.line_start()..=span.start.moved_to(span.end)).next_back();
                if let Some(name) = self.name_behind_keywords(&span, &text) {
                    // The name itself stays the variable's, unless another edit says otherwise.
                    if text.starts_with(&format!("{new_name}:")) {
                        let whole = Span { end: end_of(&name, &uses.name), start: name };
                        self.edits.add(whole, uses.name.clone(), &uses.name, new_name);
                    }
                    self.edits.add(span, text, &uses.name, new_name);
                    continue;
                }
                let (span, text) = over_name(span, text, near, &uses.name);
                // The ledger is the member's, and so lacks the uses of the variable that takes it.
                let is_variables = uses.is_asked_at_binding && span.start.file == uses.asked.file;
                let is_kin = (is_variables || server.adapter().strays() == Strays::Kin)
                    && span.fits(&uses.name)
                    && uses.check_own(server, &span.start).is_ok();
                match is_kin || near.is_some_and(|spot| end_of(spot, &uses.name) >= span.start.position) {
                    true => self.edits.add(span, text, &uses.name, new_name),
                    false => drop(self.strays.insert(span.start)),
                }
            }
        }
        // The ledger has verified these, even where the server will not rename them.
        for spot in questions.iter().filter(|spot| uses.wanted.contains(spot)) {
            if !self.edits.touch(spot, &uses.name) {
                let span = Span { start: spot.clone(), end: end_of(spot, &uses.name) };
                self.edits.add(span, new_name.into(), &uses.name, new_name);
            }
        }
        Ok(refusal)
    }
}

impl Edits {
    pub async fn ask(server: &Server<'_>, uses: &Uses, new_name: &str) -> Result<Self> {
        if !server.adapter().respells() {
            uses.wanted.iter().try_for_each(|spot| uses.check_own(server, spot))?;
            let plain = |spot: &Spot| (spot.clone(), (end_of(spot, &uses.name), new_name.to_owned()));
            return Ok(Self(uses.wanted.iter().map(plain).collect()));
        }
        let known = uses.wanted.iter().chain(uses.left.keys()).chain(&uses.mentions).cloned().collect();
        let (edits, strays) = Default::default();
        let mut inquiry = Inquiry { server, uses, new_name, known, edits, strays };
        inquiry.run().await?;
        let kin = match uses.is_method {
            true => server.adapter().kin(server, &uses.origin, &uses.name).await?,
            false => Vec::new(),
        };
        let parted = Vec::from_iter(kin.iter().filter(|spot| !inquiry.edits.touch(spot, &uses.name)));
        if !parted.is_empty() {
            server.cx.add_gap(format!(
                "An interface and its implementations share the name `{}`, but the language server leaves it at {}.",
                uses.name,
                some_of(parted.iter().map(|spot| server.cx.describe(spot)))
            ));
        }
        let strays = &(&inquiry.strays - &uses.verified) - &uses.mistakable;
        if !strays.is_empty() && server.adapter().strays() != Strays::Mistaken {
            server.cx.add_gap(format!(
                "The language server would also change {}, where the ledger has no use of `{}`.",
                some_of(strays.iter().map(|spot| server.cx.describe(spot))),
                uses.name
            ));
        }
        Ok(inquiry.edits)
    }

    pub fn any_spell_out(&self, new_name: &str) -> bool {
        self.0.values().any(|(_, text)| text != new_name)
    }

    /// Two spellings for one name, such as `b as a` and `a as b`, mean that both its sides are renamed.
    fn add(&mut self, span: Span, text: String, old_name: &str, new_name: &str) {
        // In Svelte and Astro, the edit of `{a}` takes in the braces.
        let is_braced = text.ends_with('}') && !span.fits(old_name);
        let is_insertion = span.start.position == span.end;
        let known = self.0.entry(span.start).or_insert((span.end, text.clone()));
        if known.0 == span.end && known.1 != text {
            known.1 = match () {
                () if is_insertion => String::new(),
                () if is_braced => format!("{{{new_name}}}"),
                () => new_name.into(),
            };
        }
    }

    /// Whether an edit changes a word, or adds to it.
    pub fn touch(&self, spot: &Spot, word: &str) -> bool {
        let near = self.0.range(spot.line_start()..=spot.moved_to(end_of(spot, word))).next_back();
        near.is_some_and(|(_, (end, _))| *end >= spot.position)
    }

    /// Whether a name that stood for two things becomes two names.
    pub fn spell_out(&self, spot: &Spot, new_name: &str) -> bool {
        self.0.get(spot).is_some_and(|(_, text)| text != new_name)
    }

    /// Where the new name takes the place of the old, and nothing more.
    pub fn plain<'a>(&'a self, new_name: &'a str) -> impl Iterator<Item = &'a Spot> {
        let follows_key = |spot: &Spot| {
            let before = self.0.range(spot.line_start()..spot.clone()).next_back();
            before.is_some_and(|(_, (_, text))| text.ends_with(": "))
        };
        self.0
            .iter()
            .filter(move |(spot, (_, text))| text == new_name && !follows_key(spot))
            .map(|(spot, _)| spot)
    }

    /// Where a spot is after the edits, none of which adds a line.
    pub fn follow(&self, spot: &Spot) -> Spot {
        let mut position = spot.position;
        for (start, (end, text)) in self.0.range(spot.line_start()..spot.clone()) {
            position.character = (position.character + utf16_len(text) + start.position.character)
                .saturating_sub(end.character);
        }
        spot.moved_to(position)
    }

    /// The spans that are replaced, and those of what replaces them.
    pub fn spans(&self) -> [BTreeMap<Spot, Position>; 2] {
        let after = |(start, (_, text)): (&Spot, &(Position, String))| {
            let start = self.follow(start);
            let end = end_of(&start, text);
            (start, end)
        };
        [
            self.0.iter().map(|(start, (end, _))| (start.clone(), *end)).collect(),
            self.0.iter().map(after).collect(),
        ]
    }

    pub fn by_file(&self) -> Vec<(PathBuf, Vec<TextEdit>)> {
        let mut files: BTreeMap<PathBuf, Vec<_>> = BTreeMap::new();
        for (start, (end, text)) in &self.0 {
            let range: Range<Position> = start.position..*end;
            files.entry(start.file.to_path_buf()).or_default().push(TextEdit { range, text: text.clone() });
        }
        files.into_iter().collect()
    }
}

/// A server may spell a shorthand out by inserting `b: ` before it or `: b` after it. As an edit of the whole name,
/// that meets the edit of the name's other side.
fn over_name(span: Span, text: String, near: Option<&Spot>, name: &str) -> (Span, String) {
    let Some(start) = near.filter(|_| span.start.position == span.end) else { return (span, text) };
    let whole = Span { start: start.clone(), end: end_of(start, name) };
    match span.end {
        at if at == start.position => (whole, text + name),
        at if at == whole.end => (whole, format!("{name}{text}")),
        _ => (span, text),
    }
}

fn end_of(spot: &Spot, word: &str) -> Position {
    Position { character: spot.position.character.saturating_add(utf16_len(word)), ..spot.position }
}
