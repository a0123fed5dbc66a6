//! The syntax trees that were used last. A tree is many times its text's size, so only so many are kept.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use tree_sitter::Tree;

/// Of the texts whose trees are kept.
const MAX_TEXT_BYTES: usize = 2 << 20;

static KEPT: LazyLock<Mutex<Kept>> = LazyLock::new(Mutex::default);
static CLOCK: AtomicU64 = AtomicU64::new(0);

#[derive(Default)]
struct Kept {
    /// Each with the time of its last use.
    trees: HashMap<u64, (Tree, u64)>,
    text_bytes: usize,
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
        if kept.text_bytes > MAX_TEXT_BYTES {
            // Dropping the older half at once keeps the cost of a put constant.
            let mut by_age: Vec<_> = kept.trees.iter().map(|(slot, (_, used))| (*used, *slot)).collect();
            by_age.sort_unstable();
            by_age[..by_age.len().div_ceil(2)].iter().for_each(|(_, slot)| kept.remove(*slot));
        }
        kept.text_bytes += tree.root_node().end_byte();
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
        self.text_bytes -= self.trees.remove(&slot).map_or(0, |(tree, _)| tree.root_node().end_byte());
    }
}

fn kept() -> MutexGuard<'static, Kept> {
    KEPT.lock().unwrap_or_else(PoisonError::into_inner)
}

fn tick() -> u64 {
    CLOCK.fetch_add(1, Ordering::Relaxed)
}
