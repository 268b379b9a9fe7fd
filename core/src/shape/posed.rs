//! A shape in its place.

use super::{Convex, Mesh, Part, Shape};
use crate::math::{Pose, Transform, Vec3};
use crate::volume::{Aabb, ROUNDING};

/// A shape in its place, made by [`Shape::at`]. Queries between two shapes are its methods.
#[derive(Clone, Copy, Debug)]
pub struct Posed<'s> {
    pub(crate) shape: &'s Shape<'s>,
    pub(crate) pose: Pose,
}

impl<'s> Posed<'s> {
    /// The shape.
    pub const fn shape(&self) -> &'s Shape<'s> {
        self.shape
    }

    /// Where the shape's local origin is.
    pub const fn pose(&self) -> Pose {
        self.pose
    }

    /// A point that lies farthest along `direction`; `None` for a zero direction, an empty mesh,
    /// or a point beyond the range of `f32`.
    pub fn support(&self, direction: impl Into<Vec3>) -> Option<Vec3> {
        let direction = direction.into().try_normalize()?;
        let mut best: Option<Vec3> = None;
        for part in self.placed(self.pose.position).parts() {
            let local = part.frame.local_vector(direction);
            let point = match part.element() {
                Element::Convex(convex) => convex.outer_support(local),
                Element::Mesh(mesh) => match mesh_support(mesh, local) {
                    Some(point) => point,
                    None => continue,
                },
            };
            let point = part.frame.point(point);
            best = best.filter(|best| best.dot(direction) >= point.dot(direction)).or(Some(point));
        }
        (best? + self.pose.position).finite().ok()
    }

    /// The box along the world's axes, rounded outward. It is tight, except that a turned mesh gives
    /// the box around its local box.
    pub fn aabb(&self) -> Aabb {
        // Padding covers the rounding of the position, which must not hide that of the parts.
        Placed { travel: 0.0, ..self.placed(Vec3::ZERO) }.aabb()
    }

    /// The shape in the world's axes, with positions measured from `origin`.
    #[inline]
    pub(crate) fn placed(&self, origin: Vec3) -> Placed<'s> {
        let frame =
            Transform { axes: self.pose.rotation.axes(), origin: self.pose.position - origin };
        Placed { shape: self.shape, frame, travel: frame.origin.abs_sum() }
    }
}

/// A shape in the frame that a query works in.
#[derive(Clone, Copy)]
pub(crate) struct Placed<'s> {
    pub shape: &'s Shape<'s>,
    pub frame: Transform,
    /// The lengths that were added up to reach this frame, which its rounding scales with.
    pub travel: f32,
}

/// What is left of a shape once compounds are opened.
#[derive(Clone, Copy)]
pub(crate) enum Element<'s> {
    Convex(Convex<'s>),
    Mesh(&'s Mesh<'s>),
}

impl<'s> Placed<'s> {
    /// The parts of a compound, or else the shape itself.
    #[inline]
    pub fn parts(&self) -> impl Iterator<Item = Self> {
        let parts: &[Part] =
            if let Shape::Compound(compound) = self.shape { &compound.parts } else { &[] };
        (0..parts.len().max(1)).map(move |index| {
            parts.get(index).map_or(*self, |part| self.child(&part.shape, &part.pose))
        })
    }

    /// `shape`, at `pose` in this frame.
    #[cfg_attr(not(target_os = "none"), inline)]
    #[cfg_attr(target_os = "none", inline(never))]
    pub fn child<'c>(&self, shape: &'c Shape<'c>, pose: &Pose) -> Placed<'c> {
        Placed {
            shape,
            frame: self.frame.then(&pose.transform()),
            travel: self.travel + 2.0 * pose.position.abs_sum(),
        }
    }

    /// Only for what `parts` gives, which is never a compound.
    #[cfg_attr(not(target_os = "none"), inline)]
    #[cfg_attr(target_os = "none", inline(never))]
    pub fn element(&self) -> Element<'s> {
        match self.shape {
            Shape::Mesh(mesh) => Element::Mesh(mesh),
            shape => Element::Convex(Convex::of(shape)),
        }
    }

    #[inline]
    pub fn is_convex(&self) -> bool {
        !matches!(self.shape, Shape::Mesh(_) | Shape::Compound(_))
    }

    /// Half the longest side of the largest part's own box.
    pub fn size(&self) -> f32 {
        let size = |part: Self| match part.element() {
            Element::Convex(convex) => convex.size(),
            Element::Mesh(mesh) => mesh.bounds().half_extents().max_element(),
        };
        self.parts().map(size).fold(0.0, crate::math::max)
    }

    pub fn aabb(&self) -> Aabb {
        self.parts().fold(Aabb::EMPTY, |bounds, part| {
            let own = match part.element() {
                Element::Convex(convex) => convex.aabb(&part.frame),
                Element::Mesh(mesh) => mesh.bounds().transformed(&part.frame),
            };
            // Below the least normal number, rounding no longer shrinks with the size.
            let rounding = ROUNDING * (part.travel - self.travel) + f32::MIN_POSITIVE;
            bounds.union(&own.padded(Vec3::splat(rounding)))
        })
    }
}

fn mesh_support(mesh: &Mesh, direction: Vec3) -> Option<Vec3> {
    let mut best = None;
    let behind =
        |aabb: &Aabb| -(aabb.min * direction).max(aabb.max * direction).dot(Vec3::splat(1.0));
    crate::bvh::search_items(&mesh.nodes, f32::MAX, behind, |index, limit| {
        let corner = super::convex::farthest(mesh.triangle(index)?.corners.iter(), direction);
        if -corner.dot(direction) < limit {
            best = Some(corner);
            return Some(-corner.dot(direction));
        }
        Some(limit)
    });
    best
}
