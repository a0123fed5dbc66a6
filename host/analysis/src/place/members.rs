//! Members that their owner does not declare: inherited ones, and those of a plain object.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use messages::inspect::Declaration;
use messages::names::{FindMembers, ListBases};
use protocol::Result;

use super::Name;
use crate::{Context, Relation, Spot, Target, definitions};

/// No real class has more ancestors, and each costs several requests.
const MAX_CLASSES: usize = 100;

impl Context {
    /// The members that some files give to the object which the name's qualifiers describe.
    pub(super) async fn object_members(
        &self,
        files: Vec<PathBuf>,
        name: &Name<'_>,
    ) -> Result<Vec<Declaration>> {
        name.best(self, self.inspect(&FindMembers { files, name: name.last.into() }).await?).await
    }

    /// The declarations of the member that a class has from its nearest base.
    pub(super) async fn inherited(&self, class: &Target, member: &str) -> Result<Vec<Declaration>> {
        let (mut bases, mut members) = (BTreeMap::new(), BTreeMap::new());
        let mut pending = vec![class.spot.clone()];
        while let Some(spot) = pending.pop().filter(|_| bases.len() < MAX_CLASSES) {
            if bases.contains_key(&spot) {
                continue;
            }
            let own = self.declared_by(&class.language, &spot, member).await?;
            let direct = self.bases_of(&class.language, &spot).await?;
            pending.extend(direct.iter().cloned());
            members.insert(spot.clone(), own);
            bases.insert(spot, direct);
        }
        let declaring = |class| members.remove(class).filter(|own| !own.is_empty());
        Ok(lookup_order(&bases, &class.spot).into_iter().find_map(declaring).unwrap_or_default())
    }

    async fn declared_by(&self, language: &str, class: &Spot, member: &str) -> Result<Vec<Declaration>> {
        let mut declared = self.declarations_of(&self.server(language, &class.file), &class.file).await?;
        let Some(own) = declared.iter().find(|found| found.position == class.position).cloned() else {
            return Ok(Vec::new());
        };
        let path = [own.containers, vec![own.name]].concat();
        declared.retain(|found| found.name == member && found.containers == path);
        Ok(declared)
    }

    async fn bases_of(&self, language: &str, class: &Spot) -> Result<Vec<Spot>> {
        let named =
            self.inspect(&ListBases { file: class.file.to_path_buf(), position: class.position }).await?;
        let named = Vec::from_iter(named.into_iter().map(|position| class.moved_to(position)));
        let mut bases = Vec::new();
        for (spot, name) in named.iter().zip(self.words_at(&named).await?) {
            if name.is_some() {
                let base = Target { language: language.into(), spot: spot.clone(), name };
                bases.extend(definitions(self, &base, Relation::Definition).await?);
            }
        }
        Ok(bases)
    }
}

/// Each class comes before its bases, and an earlier base before a later one.
fn lookup_order<'a, T: Ord>(bases: &'a BTreeMap<T, Vec<T>>, class: &'a T) -> Vec<&'a T> {
    let (mut order, mut seen, mut pending) = (Vec::new(), BTreeSet::new(), vec![(class, false)]);
    while let Some((class, has_bases_done)) = pending.pop() {
        if has_bases_done {
            order.push(class);
        } else if seen.insert(class) {
            pending.push((class, true));
            pending.extend(bases.get(class).into_iter().flatten().map(|base| (base, false)));
        }
    }
    order.reverse();
    order
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shared_base_comes_after_all_that_derive_from_it() {
        for (classes, expected) in [
            (&[('X', "AB"), ('A', "C"), ('B', "D")][..], "XACBD"),
            (&[('X', "AB"), ('A', "C"), ('B', "C")], "XABC"),
            (&[('X', "A"), ('A', "X")], "XA"),
        ] {
            let bases = classes.iter().map(|(class, bases)| (*class, bases.chars().collect())).collect();
            assert_eq!(String::from_iter(lookup_order(&bases, &'X')), expected);
        }
    }
}
