//! Which classes descend from which, by the definitions of their bases' names.

use std::collections::{BTreeMap, BTreeSet};

use messages::ledger::Sort;
use protocol::{Position, Result};

use crate::Spot;
use crate::server::Server;

#[derive(Default)]
pub struct Lineages(BTreeMap<Spot, Bases>);

#[derive(Default)]
struct Bases {
    own: Vec<Spot>,
    /// Where the class names those that have no source here.
    foreign: Vec<Spot>,
}

impl Lineages {
    /// Takes classes, each with where its file names its bases, and learns all their ancestors.
    pub async fn add(
        &mut self,
        server: &Server<'_>,
        mut classes: BTreeMap<Spot, Vec<Position>>,
    ) -> Result<()> {
        loop {
            classes.retain(|class, _| !self.0.contains_key(class));
            if classes.is_empty() {
                return Ok(());
            }
            let (mut heirs, mut names) = (Vec::new(), Vec::new());
            for (class, bases) in std::mem::take(&mut classes) {
                names.extend(bases.iter().map(|base| class.moved_to(*base)));
                heirs.extend(bases.iter().map(|_| class.clone()));
                self.0.insert(class, Bases::default());
            }
            let landings = server
                .definitions(&names)
                .await?
                .into_iter()
                .map(|spans| Some(spans.into_iter().next()?.start));
            let landings = Vec::from_iter(landings);
            let found = classes_at(server, landings.iter().flatten().cloned().collect()).await?;
            for ((heir, name), landing) in heirs.into_iter().zip(names).zip(landings) {
                let bases = self.0.entry(heir).or_default();
                match landing.and_then(|landing| found.get(&landing)) {
                    Some((class, its_bases)) => {
                        bases.own.push(class.clone());
                        classes.insert(class.clone(), its_bases.clone());
                    }
                    None => bases.foreign.push(name),
                }
            }
        }
    }

    /// A class and all its ancestors.
    pub fn of<'a>(&'a self, class: &'a Spot) -> BTreeSet<&'a Spot> {
        let (mut found, mut pending) = (BTreeSet::from([class]), vec![class]);
        while let Some(class) = pending.pop() {
            pending.extend(
                self.0.get(class).into_iter().flat_map(|it| &it.own).filter(|base| found.insert(*base)),
            );
        }
        found
    }

    pub fn foreign_bases(&self, class: &Spot) -> Vec<Spot> {
        let ancestors = self.of(class).into_iter().filter_map(|ancestor| self.0.get(ancestor));
        ancestors.flat_map(|bases| bases.foreign.clone()).collect()
    }
}

/// The class that is declared at each spot, with its bases. The base of an anonymous class leads to a constructor.
pub async fn classes_at(
    server: &Server<'_>,
    spots: BTreeSet<Spot>,
) -> Result<BTreeMap<Spot, (Spot, Vec<Position>)>> {
    let spots = Vec::from_iter(spots);
    let described = spots.iter().zip(server.cx.profiles(&spots, false).await?);
    let classes = described.filter_map(|(spot, profile)| {
        let class = match profile.constructs {
            Some(class) => (spot.moved_to(class), profile.owner?.bases),
            None => (profile.sort == Sort::Class).then(|| (spot.clone(), profile.bases))?,
        };
        Some((spot.clone(), class))
    });
    Ok(classes.collect())
}
