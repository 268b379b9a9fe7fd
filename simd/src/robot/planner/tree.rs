//! Poses that are joined to a root by proven moves, and the nearest of them to any other.

use alloc::vec::Vec;
use core::f32::consts::TAU;

use super::Path;
use super::space::{ROUNDER, Space};
use crate::lanes::{ByWidth, Lanes, choose_width, least};

/// The nodes of one block. Every width of lanes divides it.
const BLOCK: usize = 8;

pub(super) struct Tree<'t> {
    space: &'t Space,
    /// For each block of nodes, each joint's positions. Those of the nodes yet to come are NaN.
    positions: Vec<[f32; BLOCK]>,
    /// A root is its own parent.
    parents: Vec<usize>,
    /// Whether a step from each node was blocked.
    pub is_hemmed_in: Vec<bool>,
}

impl<'t> Tree<'t> {
    pub fn new(space: &'t Space, roots: &[&[f32]]) -> Self {
        let mut tree =
            Self { space, positions: Vec::new(), parents: Vec::new(), is_hemmed_in: Vec::new() };
        roots.iter().enumerate().for_each(|(place, root)| _ = tree.add(root, place));
        tree
    }

    pub fn len(&self) -> usize {
        self.parents.len()
    }

    pub fn add(&mut self, pose: &[f32], parent: usize) -> usize {
        let (node, first) = (self.len(), self.len() / BLOCK * pose.len());
        self.positions.resize(first + pose.len(), [f32::NAN; BLOCK]);
        self.positions[first..].iter_mut().zip(pose).for_each(|(row, &at)| row[node % BLOCK] = at);
        self.parents.push(parent);
        self.is_hemmed_in.push(false);
        node
    }

    fn pose(&self, node: usize) -> impl Iterator<Item = f32> {
        let joints = self.space.joints.len();
        self.positions[node / BLOCK * joints..][..joints].iter().map(move |row| row[node % BLOCK])
    }

    pub fn read(&self, node: usize, pose: &mut [f32]) {
        pose.iter_mut().zip(self.pose(node)).for_each(|(position, own)| *position = own);
    }

    /// From a node to its root.
    pub fn branch(&self, node: usize) -> Path {
        let parent = |&node: &usize| Some(self.parents[node]).filter(|&it| it != node);
        core::iter::successors(Some(node), parent).map(|node| self.pose(node).collect()).collect()
    }

    pub fn nearest(&self, pose: &[f32], portable: bool) -> usize {
        choose_width(portable, Nearest { tree: self, pose })
    }
}

struct Nearest<'n> {
    tree: &'n Tree<'n>,
    pose: &'n [f32],
}

impl ByWidth for Nearest<'_> {
    type Output = usize;

    fn with<L: Lanes<N> + 'static, const N: usize>(self) -> usize {
        let Self { tree: Tree { space, positions, .. }, pose } = self;
        L::run(
            #[inline(always)]
            || {
                // The numbers of nodes are only chosen between, so their bits can stand in for floats.
                let (mut nearest, mut firsts) = (L::splat(f32::MAX), L::splat(0.0));
                for (block, rows) in positions.chunks_exact(pose.len()).enumerate() {
                    for part in 0..BLOCK / N {
                        let mut squares = L::splat(0.0);
                        for ((row, &target), joint) in rows.iter().zip(pose).zip(&space.joints) {
                            let mut apart = L::load(&row.as_chunks().0[part]) - L::splat(target);
                            if joint.wraps {
                                let turns = apart * L::splat(1.0 / TAU) + L::splat(ROUNDER);
                                apart = apart - L::splat(TAU) * (turns - L::splat(ROUNDER));
                            }
                            apart = apart * L::splat(joint.weight);
                            squares = squares + apart * apart;
                        }
                        let first = L::splat(f32::from_bits((block * BLOCK + part * N) as u32));
                        firsts = squares.below(nearest).choose(first, firsts);
                        nearest = squares.lesser(nearest);
                    }
                }
                let lane =
                    nearest.at_most(L::splat(least(nearest))).bits().trailing_zeros() as usize;
                firsts.store()[lane].to_bits() as usize + lane
            },
        )
    }
}
