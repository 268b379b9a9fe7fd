//! Points that share one radius, such as a frame from a depth sensor.

use super::Slice;
use crate::bvh::{self, Node, Tree};
use crate::digest::Digest;
use crate::separation::Piecewise;
use crate::volume::Aabb;
use crate::{Error, Vec3};

/// Balls of one radius around finite points, with their own tree. There may be no points, and the
/// radius may be zero, although rays then miss them.
///
/// ```
/// use standoff_core::{Cloud, Node, Pose, Shape, Vec3};
///
/// let mut frame = [Vec3::new(1.0, 0.0, 0.0), Vec3::new(0.0, 3.0, 0.0)];
/// let mut storage = [Node::EMPTY; Cloud::nodes_needed(2)];
/// let cloud = Shape::from(Cloud::borrowed(&mut frame, 0.25, &mut storage)?);
/// assert_eq!(cloud.at(Pose::IDENTITY).closest_point(Vec3::ZERO)?.distance, 0.75);
/// # Ok::<(), standoff_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Cloud<'a> {
    pub(crate) points: Slice<'a, Vec3>,
    pub(crate) nodes: Slice<'a, Node>,
    pub(crate) radius: f32,
    /// Of the points and the radius.
    pub(crate) digest: [u32; 2],
    pub(crate) piecewise: Piecewise,
}

impl<'a> Cloud<'a> {
    /// A cloud that owns its points, which it reorders, and builds their tree on the heap.
    #[cfg(feature = "alloc")]
    pub fn new(mut points: alloc::vec::Vec<Vec3>, radius: f32) -> Result<Self, Error> {
        let mut nodes = alloc::vec![Node::EMPTY; Self::nodes_needed(points.len())];
        let (used, digest) = Cloud::borrowed(&mut points, radius, &mut nodes)
            .map(|cloud| (cloud.nodes.len(), cloud.digest))?;
        nodes.truncate(used);
        let piecewise = Piecewise::SOLVER;
        Ok(Self { points: points.into(), nodes: nodes.into(), radius, digest, piecewise })
    }

    /// A cloud that borrows its points, which it reorders, and builds their tree in `storage`,
    /// [`Self::nodes_needed`] long. Leave out the points that a sensor marks as NaN.
    pub fn borrowed(
        points: &'a mut [Vec3],
        radius: f32,
        storage: &'a mut [Node],
    ) -> Result<Self, Error> {
        let radius = crate::error::size(radius)?;
        // Zero times anything but a finite number is NaN. This is quicker than testing each.
        if points.iter().fold(0.0, |sum, point| sum + point.dot(Vec3::ZERO)) != 0.0 {
            return Err(Error::NotFinite);
        }
        let nodes = bvh::cluster(points, radius, storage)?;
        let mut digest = Digest::EMPTY;
        digest.words(points);
        digest.words(&[radius]);
        Ok(Self {
            points: Slice::Borrowed(points),
            nodes: Slice::Borrowed(nodes),
            radius,
            digest: digest.summary(),
            piecewise: Piecewise::SOLVER,
        })
    }

    /// How many nodes the tree of this many points can take: about one for every two.
    pub const fn nodes_needed(points: usize) -> usize {
        bvh::cluster_nodes_needed(points)
    }

    /// The points, in the order of their tree.
    #[inline]
    pub fn points(&self) -> &[Vec3] {
        &self.points
    }

    /// The radius of the ball around each point.
    #[inline]
    pub const fn radius(&self) -> f32 {
        self.radius
    }

    #[inline]
    pub(crate) fn tree(&self) -> Tree<'_> {
        Tree::new(&self.nodes, self.points.len())
    }

    pub(crate) fn ball_bounds(&self, item: u32) -> Option<Aabb> {
        Some(Aabb::point(*self.points.get(item as usize)?).padded(Vec3::splat(self.radius)))
    }
}
