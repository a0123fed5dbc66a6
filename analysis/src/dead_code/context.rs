//! Reasons beyond the code to keep a symbol: what its file is for, and its name used as data.

use std::collections::BTreeSet;
use std::path::Path;

use protocol::Result;
use protocol::inspect::Scope;
use protocol::search::{Pattern, Slice};

use super::{Doubt, Unused};
use crate::{Context, Files, Wanted};

/// This many bytes of names stay within the width that a search allows.
const BYTES_PER_SEARCH: usize = 1500;
const MAX_MENTIONS: usize = 2000;
/// A name in these is a use that the audit judges, or no use at all.
const CODE_AND_PROSE: [&str; 4] =
    ["*.{ts,tsx,mts,cts,js,jsx,mjs,cjs,py,pyi}", "*.{md,rst,txt}", "*.{map,po,snap,lock}", "CHANGELOG*"];

pub async fn add_doubts(cx: &Context, scope: &Scope, unused: &mut [Unused]) -> Result<()> {
    let mut certain: Vec<_> = unused.iter_mut().filter(|unused| unused.doubt.is_none()).collect();
    let purposes = cx.purposes(certain.iter().map(|unused| &*unused.symbol.spot.file)).await?;
    let mut unseen: BTreeSet<_> = certain.iter().map(|unused| unused.symbol.name.clone()).collect();
    for project in &scope.projects {
        strike_mentioned(cx, &project.dir, &mut unseen).await?;
    }
    for Unused { symbol, doubt } in &mut certain {
        let purpose = purposes[&*symbol.spot.file];
        *doubt = match () {
            () if purpose.generated => Some(Doubt::Generated),
            () if purpose.fixture || !unseen.contains(&symbol.name) => Some(Doubt::Dynamic),
            () => None,
        };
    }
    Ok(())
}

/// Takes out the names that may end a string in code, or stand in a template, manifest or other data file.
async fn strike_mentioned(cx: &Context, dir: &Path, names: &mut BTreeSet<String>) -> Result<()> {
    let outside_code = CODE_AND_PROSE.map(|glob| format!("!{glob}")).into();
    for (before, after, globs) in [(r#"["'.:]"#, r#"["']"#, Vec::new()), (r"(^|\W)", r"(\W|$)", outside_code)]
    {
        let files = Files { path: Some(dir.into()), globs, include_ignored: false };
        names.retain(|name| name.len() <= BYTES_PER_SEARCH);
        let longest = names.iter().map(String::len).max().unwrap_or_default();
        for chunk in Vec::from_iter(std::mem::take(names)).chunks(BYTES_PER_SEARCH / longest.max(1)) {
            let mut unseen = chunk.to_vec();
            // A page shows only some mentions, so the search is repeated without those.
            while !unseen.is_empty() {
                let choices: Vec<_> = unseen.iter().map(|name| regex_syntax::escape(name)).collect();
                let text = format!("{before}({}){after}", choices.join("|"));
                let pattern = Pattern { text, is_regex: true, ..Pattern::default() };
                let wanted = Wanted { slice: Slice { skip: 0, take: MAX_MENTIONS }, context: 0 };
                let found = crate::search_text(cx, &files, pattern, true, wanted).await?.found;
                if found.hits.total == 0 && found.skipped.is_empty() {
                    names.append(&mut unseen.drain(..).collect());
                }
                // Without a hit to show which it is, any name may be the one in a skipped file or a long line.
                let is_shown = |name: &String| found.hits.items.iter().any(|hit| hit.text.contains(name));
                let shows_some = unseen.iter().any(is_shown);
                unseen.retain(|name| shows_some && !is_shown(name));
            }
        }
    }
    Ok(())
}
