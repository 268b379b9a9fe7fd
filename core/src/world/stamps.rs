//! Finds the bodies that have changed, in time proportional to their number.
//!
//! Each edit of a world draws a *stamp*: a number that no other edit in the process has. It is
//! written to the slots that the edit changes. The slots also form a heap with `FAN_OUT` children
//! each, and the stamp is written to every slot on the way to its root. So a reader that remembers
//! the stamps can skip each subtree whose stamp is the same. That holds even if it is shown a clone
//! of the world or another world, since the same stamp can only have come from the same edit.

use alloc::vec::Vec;

use super::Scene;

/// A million bodies are then four levels deep.
const FAN_OUT: usize = 64;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Stamp(u64);

impl Stamp {
    /// Stands for an edit that has no number, and so always counts as a change.
    const UNKNOWN: Self = Self(0);

    #[cfg(target_has_atomic = "64")]
    pub fn draw() -> Self {
        use core::sync::atomic::{AtomicU64, Ordering};
        static NEXT: AtomicU64 = AtomicU64::new(1);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }

    #[cfg(not(target_has_atomic = "64"))]
    pub fn draw() -> Self {
        Self::UNKNOWN
    }

    fn is_news_to(self, seen: Self) -> bool {
        self != seen || self == Self::UNKNOWN
    }
}

/// The last edit of a slot, and the last of it or any slot below it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stamps {
    own: Stamp,
    subtree: Stamp,
}

impl Stamps {
    pub const UNKNOWN: Self = Self { own: Stamp::UNKNOWN, subtree: Stamp::UNKNOWN };
}

impl Scene<'_> {
    /// Marks a slot as changed by the edit that drew `stamp`.
    #[inline]
    pub(super) fn stamp(&mut self, slot: u32, stamp: Stamp) {
        let mut slot = slot as usize;
        if let Some(changed) = self.0.get_mut(slot) {
            changed.value.stamps.own = stamp;
        }
        // A slot that has this stamp already has it on all the slots above it too.
        while let Some(above) = self.0.get_mut(slot)
            && core::mem::replace(&mut above.value.stamps.subtree, stamp) != stamp
        {
            slot = slot.saturating_sub(1) / FAN_OUT;
        }
    }

    /// Brings `seen` up to date, and lists the slots that differed, in order. They include those
    /// that `seen` had and this scene lacks.
    pub(crate) fn catch_up(&self, seen: &mut Vec<Stamps>) -> Vec<u32> {
        let gone = self.0.len()..seen.len();
        seen.resize(self.0.len(), Stamps::UNKNOWN);
        let (mut changed, mut siblings) = (Vec::new(), Vec::new());
        siblings.push(0..self.0.len().min(1));
        for next in 0..=self.0.len() {
            let Some(slots) = siblings.get(next).cloned() else { break };
            for slot in slots {
                let now = self.0[slot].value.stamps;
                let before = core::mem::replace(&mut seen[slot], now);
                if now.own.is_news_to(before.own) {
                    changed.push(slot as u32);
                }
                let first = slot * FAN_OUT + 1;
                if now.subtree.is_news_to(before.subtree) && first < self.0.len() {
                    siblings.push(first..self.0.len().min(first + FAN_OUT));
                }
            }
        }
        changed.extend(gone.map(|slot| slot as u32));
        changed
    }
}
