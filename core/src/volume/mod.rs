//! Bounding volumes, rays and triangles, and the closed-form tests between them.

mod aabb;
mod capsule;
mod interval;
mod obb;
mod ray;
mod segment;
mod shear;
mod sphere;
mod triangle;

pub use aabb::{Aabb, AxisGap};
pub use capsule::Capsule;
pub use interval::Interval;
pub use obb::{Obb, ObbGap};
pub use ray::{Ray, RaySpan};
pub use segment::Segment;
pub use shear::Shear;
pub use sphere::Sphere;
pub use triangle::Triangle;
pub(crate) use triangle::sliver_normal;

/// How far rounding can move a computed gap, as a share of the lengths that went into it.
///
/// The longest chain (two quaternions to matrices, their product, a support point, a dot product)
/// rounds about 20 times by at most half an epsilon each; this allows for 32.
pub const ROUNDING: f32 = 16.0 * f32::EPSILON;

/// Whether a distance, given by its square, may be `reach` or less. Squares that overflow or vanish
/// prove no gap.
#[inline(always)]
pub(crate) fn within(distance_squared: f32, reach: f32) -> bool {
    !(distance_squared > reach * reach * (1.0 + ROUNDING) + f32::MIN_POSITIVE)
}
