//! Fits a mesh's tree to vertices that have moved.

use alloc::vec::Vec;
use core::array::from_fn;

use super::{MAX_DEPTH, Node, Tree};
use crate::math::{max, min};
use crate::volume::ROUNDING;
use crate::{Aabb, Vec3};

/// A box as two corners of four numbers, the last of which is ignored, so that the compiler uses
/// vector instructions.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(16))]
pub struct Corners(pub [[f32; 4]; 2]);

impl Corners {
    /// Holds nothing.
    pub const EMPTY: Self = Self([[f32::MAX; 4], [f32::MIN; 4]]);

    /// The box around both.
    #[inline(always)]
    pub fn union(self, Self([other_low, other_high]): Self) -> Self {
        let [low, high] = self.0;
        Self([from_fn(|i| min(low[i], other_low[i])), from_fn(|i| max(high[i], other_high[i]))])
    }

    /// The plain box.
    #[inline(always)]
    pub fn aabb(self) -> Aabb {
        let [low, high] = self.0;
        Aabb { min: Vec3::new(low[0], low[1], low[2]), max: Vec3::new(high[0], high[1], high[2]) }
    }

    /// No narrower than the box that a build gives each triangle in this one.
    #[inline(always)]
    pub fn padded(self) -> Self {
        let [low, high] = self.0;
        let halves: [f32; 4] = from_fn(|i| 0.5 * high[i] - 0.5 * low[i]);
        let pad = ROUNDING * max(max(halves[0], halves[1]), halves[2]);
        let by = |at: f32| pad + (at.abs() + pad) * f32::EPSILON;
        Self([
            from_fn(|i| max(low[i] - by(low[i]), f32::MIN)),
            from_fn(|i| min(high[i] + by(high[i]), f32::MAX)),
        ])
    }
}

/// A copy of the tree with the same shape, whose boxes fit the triangles. `None` if it is corrupt.
pub(crate) fn refitted(tree: Tree, vertices: &[Vec3], triangles: &[[u32; 3]]) -> Option<Vec<Node>> {
    let mut nodes = tree.nodes.to_vec();
    // Going backwards meets both subtrees of a node just before it, so their boxes are on top.
    let (mut boxes, mut len) = ([Corners::EMPTY; MAX_DEPTH + 2], 0usize);
    for node in nodes.iter_mut().rev() {
        let fitted = if let Some(run) = node.run() {
            let mut tight = Corners::EMPTY;
            for entry in run {
                for &vertex in triangles.get(tree.item(entry) as usize)? {
                    let Vec3 { x, y, z } = *vertices.get(vertex as usize)?;
                    tight = tight.union(Corners([[x, y, z, z]; 2]));
                }
            }
            tight.padded()
        } else {
            len = len.checked_sub(2)?;
            boxes.get(len)?.union(*boxes.get(len + 1)?)
        };
        *boxes.get_mut(len)? = fitted;
        len += 1;
        node.bounds = fitted.aabb();
    }
    Some(nodes)
}
