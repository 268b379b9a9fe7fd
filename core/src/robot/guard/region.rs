//! A set of poses that the robot may pass through before it stands. It has no geometry in it.
//!
//! A region is a thick line in joint space: every `centre + s·half + e`, with one s from -1 to 1 for all
//! joints, and each joint's e no larger than its `width`. A box is a region with no line.

use bytemuck::{Pod, Zeroable};

/// One joint's part of a region.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(in crate::robot) struct Span {
    pub centre: f32,
    pub half: f32,
    pub width: f32,
    /// The way that the robot is asked to go, at any scale. It only decides whether a pair is closing.
    pub heading: f32,
    /// Not zero if the joint moves. A pair that no moving joint can close limits nothing.
    pub moves: u32,
}

impl Span {
    /// The farthest that the joint gets from `position`.
    #[inline(always)]
    pub fn reach_from(&self, position: f32) -> f32 {
        (self.centre - position).abs() + self.half.abs() + self.width
    }
}

#[derive(Clone, Copy)]
pub(in crate::robot) struct Region<'r> {
    /// One for each joint, and then [`BASE_COORDINATES`] for a base that moves.
    pub spans: &'r [Span],
    /// How long the robot may take to stand.
    pub duration: f32,
}

/// A base that moves is at x, y and z, and is turned about the world's Z.
pub(in crate::robot) const BASE_COORDINATES: usize = 4;
