//! Four rays, boxes or spheres at once.
//!
//! Each kernel works lane for lane, and repeats its `standoff-core` twin operation for operation. To
//! test one thing against four, `splat` it.

mod ray;
mod volumes;

pub use ray::{Ray4, RaySpan4};
pub use volumes::{Aabb4, Sphere4};

use standoff_core::Vec3;
use wide::f32x4;

type Vec3x4 = crate::lanes::Vectors<f32x4>;

/// A yes or a no for each of four lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bool4(u8);

impl Bool4 {
    /// The answers as the low four bits, the first lane lowest.
    #[inline]
    pub const fn bits(self) -> u8 {
        self.0
    }

    /// Whether any lane says yes.
    #[inline]
    pub const fn any(self) -> bool {
        self.0 != 0
    }

    /// The answers in lane order.
    #[inline]
    pub fn to_array(self) -> [bool; 4] {
        [1, 2, 4, 8].map(|bit| self.0 & bit != 0)
    }

    #[inline(always)]
    fn of(mask: f32x4) -> Self {
        Self(mask.to_bitmask() as u8)
    }
}

#[inline(always)]
fn numbers<T>([a, b, c, d]: &[T; 4], get: impl Fn(&T) -> f32) -> f32x4 {
    f32x4::from_array([get(a), get(b), get(c), get(d)])
}

#[inline(always)]
fn vectors<T>(items: &[T; 4], get: impl Fn(&T) -> Vec3) -> Vec3x4 {
    Vec3x4 {
        x: numbers(items, |item| get(item).x),
        y: numbers(items, |item| get(item).y),
        z: numbers(items, |item| get(item).z),
    }
}
