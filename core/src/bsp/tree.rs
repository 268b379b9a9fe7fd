//! The tree, and its printed form.

use core::fmt;

use super::build::Builder;
use super::storage::{Link, NONE};
use super::walk::{Step, Walk};
use super::{Fixed, Group, Groups, Polygon, Storage, Thickness};
use crate::Error;
use crate::math::Vec3;

/// A tree with no allocator and room for `CAPACITY` polygons, pieces and extra planes included.
pub type FixedBsp<const CAPACITY: usize, const CORNERS: usize = 8> =
    BspIn<Fixed<CAPACITY, CORNERS>, CORNERS>;

/// A tree that grows, up to [`MAX_POLYGONS`](super::MAX_POLYGONS).
#[cfg(feature = "alloc")]
pub type Bsp<const CORNERS: usize = 8> = BspIn<super::Growable<CORNERS>, CORNERS>;

/// A binary space partition in either storage; name it as [`FixedBsp`] or `Bsp`.
#[derive(Clone, Debug)]
pub struct BspIn<S, const CORNERS: usize = 8> {
    storage: S,
    root: Link,
    thickness: Thickness,
}

/// The size of a tree, finished or still being built.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Counts {
    /// The polygons given.
    pub input: usize,
    /// The polygons now: each split adds one.
    pub polygons: usize,
    /// The polygons that have reached their node; all of them at the end.
    pub placed: usize,
    /// The nodes.
    pub nodes: usize,
    /// The nodes on the longest path from the root.
    pub depth: usize,
}

impl<S: Storage<CORNERS>, const CORNERS: usize> BspIn<S, CORNERS> {
    /// An empty tree with the default thickness.
    pub const fn new() -> Self {
        Self::with_thickness(Thickness::DEFAULT)
    }

    /// An empty tree whose planes are this thick.
    pub const fn with_thickness(thickness: Thickness) -> Self {
        Self { storage: S::EMPTY, root: NONE, thickness }
    }

    /// Replaces the tree with one of `polygons`. If they or their pieces do not fit, it is empty.
    pub fn build(
        &mut self,
        polygons: impl IntoIterator<Item = Polygon<CORNERS>>,
    ) -> Result<Counts, Error> {
        self.build_with_progress(polygons, |_| {})
    }

    /// As [`build`](Self::build), calling `progress` after each node.
    pub fn build_with_progress(
        &mut self,
        polygons: impl IntoIterator<Item = Polygon<CORNERS>>,
        progress: impl FnMut(&Counts),
    ) -> Result<Counts, Error> {
        self.root = NONE;
        self.storage.remove_all();
        let mut builder = Builder::new(&mut self.storage, self.thickness);
        self.root = builder.build(polygons, progress)?;
        Ok(builder.counts)
    }

    /// The groups of coplanar polygons, each before any that could hide it from `eye`.
    pub fn back_to_front(&self, eye: impl Into<Vec3>) -> Groups<'_, CORNERS> {
        Groups::new(Walk::new(self.storage.slots(), self.root), eye.into(), false)
    }

    /// The groups of coplanar polygons, each after any that could hide it from `eye`.
    pub fn front_to_back(&self, eye: impl Into<Vec3>) -> Groups<'_, CORNERS> {
        Groups::new(Walk::new(self.storage.slots(), self.root), eye.into(), true)
    }
}

impl<S: Storage<CORNERS>, const CORNERS: usize> Default for BspIn<S, CORNERS> {
    fn default() -> Self {
        Self::new()
    }
}

/// One line a node: its depth, its side of its parent, and its polygons' ids, `'` marking a piece.
impl<S: Storage<CORNERS>, const CORNERS: usize> fmt::Display for BspIn<S, CORNERS> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        /// Deeper lines are not indented further, or a chain would print in quadratic size.
        const MAX_INDENT: usize = 32;
        let mut walk = Walk::new(self.storage.slots(), self.root);
        let mut depth = 0;
        while let Some((step, link, node)) = walk.step(|_| true) {
            match step {
                Step::Enter => {
                    let side = match self.storage.slots().get(node.parent as usize) {
                        None => "root",
                        Some(parent) if parent.before == link => "before",
                        Some(_) => "behind",
                    };
                    write!(f, "{:1$}{depth} {side}:", "", 2 * depth.min(MAX_INDENT))?;
                    for polygon in Group::new(self.storage.slots(), node.group) {
                        write!(
                            f,
                            " {}{}",
                            polygon.id(),
                            if polygon.is_piece() { "'" } else { "" }
                        )?;
                    }
                    writeln!(f)?;
                    depth += 1;
                }
                Step::Between => {}
                Step::Leave => depth -= 1,
            }
        }
        Ok(())
    }
}
