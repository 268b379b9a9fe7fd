//! Something that takes up space in a map but is no obstacle: usually the robot itself.

use crate::budget::{Work, failed};
use crate::math::{max, min};
use crate::separation::{Goal, POINT, box_gap};
use crate::world::Bodies;
use crate::{Aabb, BakedScene, Filter, Pose, Posed, Scene, Storage, Vec3, WorldIn};

/// Something whose place is known, such as a robot at one pose: a world, a baked scene or a posed shape.
pub trait Occupant {
    /// The distance from a point, or zero inside. Where that is over `limit`, any such number will do.
    fn distance(&self, point: Vec3, limit: f32) -> f32;
}

impl Occupant for Posed<'_> {
    fn distance(&self, point: Vec3, limit: f32) -> f32 {
        let Ok(pose) = Pose::at(point) else { return f32::MAX };
        max(
            self.solve(&POINT.at(pose), &Goal { above: limit, holes: true, ..Goal::GAP }).value,
            0.0,
        )
    }
}

impl Occupant for &Scene<'_> {
    fn distance(&self, point: Vec3, limit: f32) -> f32 {
        least_distance(*self, point, limit)
    }
}

impl<'a, S: Storage<Bodies = Scene<'a>>> Occupant for WorldIn<S> {
    fn distance(&self, point: Vec3, limit: f32) -> f32 {
        least_distance(&**self, point, limit)
    }
}

impl Occupant for BakedScene<'_> {
    fn distance(&self, point: Vec3, limit: f32) -> f32 {
        least_distance(self, point, limit)
    }
}

fn least_distance(bodies: &(impl Bodies + ?Sized), point: Vec3, limit: f32) -> f32 {
    let (cost, mut least) = (|aabb: &Aabb| box_gap(&Aabb::point(point), aabb), f32::MAX);
    let searched =
        bodies.search(&Filter::default(), limit, Work::UNLIMITED, cost, |found, limit| {
            least = min(found.body.posed().distance(point, limit), least);
            Ok(min(least, limit))
        });
    // Being far away is the safe side here: it frees no cell, and hides no reading.
    if failed(searched) { f32::MAX } else { least }
}
