//! An ellipsoid as a smaller convex shape with a ball rolled over it.
//!
//! An ellipsoid with greatest and least radii a and c is nowhere more curved than a ball of radius
//! c² / a. By Blaschke's rolling theorem, it is then the sum of that ball and another convex shape.
//! Taking the ball away widens the gap along every normal by its radius, so the best normal stays the
//! same. What is left of a nearly round ellipsoid is small, and few vertices describe it well.

use crate::math::{Vec3, max};
use crate::shape::{Convex, Core, Support};

/// A core without the largest ball that rolls freely inside it.
pub(super) struct Shrunk<'s> {
    whole: &'s Convex<'s>,
    /// The ball's radius, which is zero for anything but an ellipsoid.
    pub radius: f32,
}

impl<'s> Shrunk<'s> {
    pub fn new(whole: &'s Convex<'s>) -> Self {
        let (least, greatest) = (whole.extent.min_element(), whole.extent.max_element());
        let is_ellipsoid = matches!(whole.core, Core::Ellipsoid);
        Self { whole, radius: if is_ellipsoid { max(least / greatest * least, 0.0) } else { 0.0 } }
    }

    pub fn convex(&self) -> Convex<'_> {
        if self.radius > 0.0 {
            Convex { core: Core::Custom(self), ..*self.whole }
        } else {
            *self.whole
        }
    }
}

impl Support for Shrunk<'_> {
    fn support(&self, direction: Vec3) -> Vec3 {
        self.whole.outer_support(direction) - direction * self.radius
    }
}
