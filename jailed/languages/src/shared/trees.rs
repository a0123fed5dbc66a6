//! The syntax trees that were used last. A tree is many times its text's size, so only so many are kept.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use tree_sitter::Tree;

/// About 150 MB. A large project's busiest files must fit, or each question parses them anew.
const MAX_NODES: usize = 2_000_000;

static KEPT: LazyLock<Mutex<Kept>> = LazyLock::new(Mutex::default);
static CLOCK: AtomicU64 = AtomicU64::new(0);

#[derive(Default)]
struct Kept {
    /// Each with the time of its last use.
    trees: HashMap<u64, (Tree, u64)>,
    nodes: usize,
}

/// A place for one text's tree, which is emptied when others need the room.
pub struct Slot(u64);

impl Slot {
    pub fn new() -> Self {
        Self(tick())
    }

    pub fn get(&self) -> Option<Tree> {
        kept().trees.get_mut(&self.0).map(|(tree, used)| {
            *used = tick();
            tree.clone()
        })
    }

    pub fn put(&self, tree: Tree) {
        let mut kept = kept();
        kept.remove(self.0);
        if kept.nodes > MAX_NODES {
            // Dropping the older half at once keeps the cost of a put constant.
            let mut by_age: Vec<_> = kept.trees.iter().map(|(slot, (_, used))| (*used, *slot)).collect();
            by_age.sort_unstable();
            by_age[..by_age.len().div_ceil(2)].iter().for_each(|(_, slot)| kept.remove(*slot));
        }
        kept.nodes += tree.root_node().descendant_count();
        kept.trees.insert(self.0, (tree, tick()));
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        kept().remove(self.0);
    }
}

impl Kept {
    fn remove(&mut self, slot: u64) {
        self.nodes -= self.trees.remove(&slot).map_or(0, |(tree, _)| tree.root_node().descendant_count());
    }
}

fn kept() -> MutexGuard<'static, Kept> {
    KEPT.lock().unwrap_or_else(PoisonError::into_inner)
}

fn tick() -> u64 {
    CLOCK.fetch_add(1, Ordering::Relaxed)
}
