//! Something that takes up space in a map but is no obstacle: usually the robot itself.

use crate::budget::{Halt, Work, failed};
use crate::math::{max, min};
use crate::separation::{Goal, POINT, box_gap};
use crate::world::Bodies;
use crate::{Aabb, BakedScene, Filter, Pose, Posed, Scene, Storage, Vec3, WorldIn};

/// Most readings of a robot are right on its surface, where an exact distance takes longest to find.
const NEAR_ENOUGH: f32 = 0.125;

/// Something whose place is known, such as a robot at one pose: a world, a baked scene or a posed shape.
pub trait Occupant {
    /// The distance from a point, which is zero inside. Where that is over `limit`, any such number will do.
    /// Where it is under an eighth of `limit`, so will that eighth.
    fn distance(&self, point: Vec3, limit: f32) -> f32;
}

impl Occupant for Posed<'_> {
    fn distance(&self, point: Vec3, limit: f32) -> f32 {
        let Ok(pose) = Pose::at(point) else { return f32::MAX };
        let goal = Goal { above: limit, below: NEAR_ENOUGH * limit, holes: true, ..Goal::GAP };
        max(self.solve(&POINT.at(pose), &goal).value, goal.below)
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
    let searched = bodies.search(&Filter::default(), limit, Work::UNLIMITED, cost, |found, _| {
        least = min(found.body.posed().distance(point, limit), least);
        if least > NEAR_ENOUGH * limit { Ok(min(least, limit)) } else { Err(Halt::Stopped) }
    });
    // Being far away is the safe side here: it frees no cell, and hides no reading.
    if failed(searched) { f32::MAX } else { least }
}
