//! Solids and hulls, also as parts of compounds and as custom shapes.
//!
//! A point of the second shape is put at a point of the first, or near it. Once the poses are rounded,
//! the two points are found again in f64, and the shapes can be no farther apart than they are.

use glam::DVec3;
use standoff_core::{
    Body, Compound, FixedWorld, Part, Pose, Posed, Ray, SWEEP_SLOP, Shape, Support, Vec3,
};
use standoff_tests::Rng;
use standoff_tests::reference::{self, wide};

use crate::random::{self, between, magnitude, narrow, pick};
use crate::{STEP, Tally, hunt, rounded_up};

const BATCH: usize = 200;

/// A shape that the library knows only by its support points.
struct Hidden(Shape<'static>);

impl Support for Hidden {
    fn support(&self, direction: Vec3) -> Vec3 {
        self.0.at(Pose::IDENTITY).support(direction).unwrap()
    }
}

/// The shape itself, a custom shape, or a compound in which it is one part.
fn disguised<'a>(hidden: &'a Hidden, size: f64, rng: &mut Rng) -> Shape<'a> {
    match rng.below(6) {
        0 => Shape::Custom(hidden),
        1 => {
            let decoy = Part::new(random::convex(rng, 0.1 * size), rng.pose(3.0 * size as f32));
            Compound::new(vec![decoy, Part::new(hidden.0.clone(), Pose::IDENTITY)]).unwrap().into()
        }
        _ => hidden.0.clone(),
    }
}

/// A point of the shape that is about farthest along `normal`. On a flat face it can be anywhere.
pub fn facing_point(posed: &Posed, normal: DVec3, rng: &mut Rng) -> DVec3 {
    let mut corner =
        || reference::support(posed, (normal + wide(rng.direction()) * 1e-6).normalize());
    corner().lerp(corner(), random::share(rng))
}

/// `shape`, turned at random, with a point that faces against `normal` put at `target`. Also returns
/// where that point is after rounding.
pub fn put_at(shape: &Shape, target: DVec3, normal: DVec3, rng: &mut Rng) -> (Pose, DVec3) {
    let turn = random::rotation(rng);
    let offset = facing_point(&shape.at(turn.into()), -normal, rng);
    let pose = Pose::new(narrow(target - offset), turn).unwrap();
    (pose, wide(pose.position()) + offset)
}

fn pairs(rng: &mut Rng, tally: &mut Tally) {
    let size = random::scale(rng);
    let other_size = size * if rng.below(2) == 0 { 1.0 } else { magnitude(rng, -5.0, 5.0) };
    let (first, second) = (Hidden(random::convex(rng, size)), random::convex(rng, other_size));
    let seen = disguised(&first, size, rng);
    for _ in 0..BATCH {
        let (pose_a, normal) = (random::pose(rng, size), random::direction(rng));
        let (plain, a) = (first.0.at(pose_a), seen.at(pose_a));
        let on_a = facing_point(&plain, normal, rng);
        let gap = size.min(other_size) * magnitude(rng, -7.0, 0.0) * pick(rng, [-1.0, 0.0, 1.0]);
        let (pose_b, on_b) = put_at(&second, on_a + normal * gap, normal, rng);
        let b = second.at(pose_b);
        // A point inside the first shape must be moved at least its depth to get out.
        let outside = if gap < 0.0 { reference::outside_convex(&plain, on_b) } else { 0.0 };
        let most = if outside < 0.0 { outside } else { on_a.distance(on_b) };
        let describe = |what: &str| format!("{what}, at most {most} apart: {plain:?} {b:?}");

        let (margin, (one, other)) = (rounded_up(most.max(0.0)), pick(rng, [(&a, &b), (&b, &a)]));
        tally.require(one.is_within(other, margin), || describe("is_within"));
        tally.count(!one.is_within(other, 0.0));
        match rng.below(12) {
            0 | 1 => {
                let found = one.separation(other);
                // A compound's other part may be nearer still.
                let least = match seen {
                    Shape::Compound(_) => f64::MIN,
                    _ => reference::gap(&plain, &b, normal),
                };
                let holds = f64::from(found.lower) <= most && f64::from(found.upper) >= least;
                tally.require(holds, || describe(&format!("{found:?}")));
            }
            2 => {
                let (mut world, mut contacts) = (FixedWorld::<2>::new(), 0);
                world.add(Body::new(seen.clone(), pose_a)).unwrap();
                world.add(Body::new(second.clone(), pose_b)).unwrap();
                world.contacts(margin, |_| contacts += 1).unwrap();
                tally.require(contacts == 1, || describe("no contact"));
            }
            3..=6 if most < 0.0 => {
                let back = (normal + wide(rng.direction()) * 0.9) * (size + other_size);
                let start = Pose::new(narrow(wide(pose_b.position()) + back), pose_b.rotation());
                let moving = second.at(start.unwrap());
                // It must start clear, or it may pass as a shape that slides does.
                if !moving.is_within(&a, 4.0 * SWEEP_SLOP * size.max(other_size) as f32) {
                    let to_overlap = wide(pose_b.position()) - wide(moving.pose().position());
                    let impact = moving.sweep(narrow(to_overlap * 2.0), &a).unwrap();
                    // An overlap within rounding must be hit too, but a grazing path may first run on.
                    let is_deep = -most > 16.0 * STEP * (size + other_size);
                    let latest = to_overlap.length() * if is_deep { 1.0 } else { 2.0 };
                    let stops = impact.is_some_and(|impact| f64::from(impact.distance) <= latest);
                    tally.require(stops, || describe(&format!("{impact:?} from {moving:?}")));
                }
            }
            _ => {}
        }
    }
}

/// A ray through a point that is well inside must hit by then.
fn rays(rng: &mut Rng, tally: &mut Tally) {
    let size = random::scale(rng);
    let hidden = Hidden(random::convex(rng, size));
    let (seen, pose) = (disguised(&hidden, size, rng), random::pose(rng, size));
    let (plain, posed) = (hidden.0.at(pose), seen.at(pose));
    for _ in 0..BATCH {
        let normal = random::direction(rng);
        let height = size * magnitude(rng, -6.0, 0.0) * pick(rng, [-1.0, -1.0, 1.0]);
        let target = facing_point(&plain, normal, rng) + normal * height;
        let any = random::direction(rng);
        let along = pick(rng, [any, any.cross(normal).try_normalize().unwrap_or(any)]);
        let length = size * magnitude(rng, -1.0, 2.0);
        let reach = length * between(rng, 1.0, 2.0);
        let ray = Ray::new(narrow(target - along * length), narrow(along), reach as f32).unwrap();
        let reached = wide(ray.origin()) + wide(ray.direction()) * length;
        let depth = -reference::implicit(&hidden.0, reference::local(pose, reached));
        let hit = posed.cast(&ray);
        tally.count(hit.is_none());
        if depth > 16.0 * STEP * (size + length) {
            let stops = hit.is_some_and(|hit| f64::from(hit.distance) <= length);
            tally.require(stops && posed.any_hit(&ray), || {
                format!("{hit:?}, though {depth} deep at {length}: {posed:?} {plain:?} {ray:?}")
            });
        }
    }
}

#[test]
fn convex_pairs_that_touch_are_never_clear() {
    hunt(40.0, pairs);
}

#[test]
fn rays_through_convex_shapes_hit() {
    hunt(15.0, rays);
}
