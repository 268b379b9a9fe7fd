//! Rays against boxes and spheres.

use standoff_core::{Ray, RaySpan};
use wide::f32x4;

use super::{Aabb4, Bool4, Sphere4, Vec3x4, numbers, vectors};
use crate::lanes::Lanes;

/// Four rays.
#[derive(Clone, Copy, Debug)]
pub struct Ray4 {
    origin: Vec3x4,
    direction: Vec3x4,
    inverse: Vec3x4,
    near: f32x4,
    reach: f32x4,
}

/// The stretches of four rays that lie in four volumes.
#[derive(Clone, Copy, Debug)]
pub struct RaySpan4 {
    entry: f32x4,
    exit: f32x4,
    hit: f32x4,
    inside: f32x4,
}

impl Ray4 {
    /// One ray in each lane.
    #[inline]
    pub fn new(rays: [Ray; 4]) -> Self {
        let direction = vectors(&rays, Ray::direction);
        let one = f32x4::splat(1.0);
        Self {
            origin: vectors(&rays, Ray::origin),
            direction,
            inverse: Vec3x4 { x: one / direction.x, y: one / direction.y, z: one / direction.z },
            near: numbers(&rays, Ray::near),
            reach: numbers(&rays, Ray::reach),
        }
    }

    /// The same ray in every lane.
    #[inline]
    pub fn splat(ray: &Ray) -> Self {
        Self::new([*ray; 4])
    }

    /// [`Ray::aabb_span`] in each lane.
    #[inline]
    pub fn aabb_spans(&self, boxes: &Aabb4) -> RaySpan4 {
        let (low, high) = (boxes.min.minus(self.origin), boxes.max.minus(self.origin));
        let narrow = |(entry, exit): (f32x4, f32x4), low: f32x4, high: f32x4, inverse: f32x4| {
            let swap = (low ^ high) & inverse.below(f32x4::splat(0.0));
            (((low ^ swap) * inverse).greater(entry), ((high ^ swap) * inverse).lesser(exit))
        };
        let span = (f32x4::splat(f32::NEG_INFINITY), f32x4::splat(f32::INFINITY));
        let span = narrow(span, low.x, high.x, self.inverse.x);
        let span = narrow(span, low.y, high.y, self.inverse.y);
        let (entry, exit) = narrow(span, low.z, high.z, self.inverse.z);
        self.clip(entry, exit)
    }

    /// [`Ray::sphere_span`] in each lane.
    #[inline]
    pub fn sphere_spans(&self, spheres: &Sphere4) -> RaySpan4 {
        let to_center = spheres.center.minus(self.origin);
        let along = to_center.dot(self.direction);
        let miss = to_center.minus(self.direction.times(along));
        let half_chord_squared = spheres.radius * spheres.radius - miss.dot(miss);
        let half_chord = half_chord_squared.root();
        let spans = self.clip(along - half_chord, along + half_chord);
        RaySpan4 { hit: spans.hit & f32x4::splat(0.0).at_most(half_chord_squared), ..spans }
    }

    #[inline(always)]
    fn clip(&self, entry: f32x4, exit: f32x4) -> RaySpan4 {
        let (inside, entry, exit) =
            (entry.below(self.near), entry.greater(self.near), exit.lesser(self.reach));
        RaySpan4 { entry, exit, hit: entry.at_most(exit), inside }
    }
}

impl RaySpan4 {
    /// Which lanes hit.
    #[inline]
    pub fn hits(&self) -> Bool4 {
        Bool4::of(self.hit)
    }

    /// Which lanes hit and started inside.
    #[inline]
    pub fn inside(&self) -> Bool4 {
        Bool4::of(self.hit & self.inside)
    }

    /// Each lane's entry; infinity for a miss.
    #[inline]
    pub fn entries(&self) -> [f32; 4] {
        self.hit.choose(self.entry, f32x4::splat(f32::INFINITY)).to_array()
    }

    /// Each lane's exit; infinity for a miss.
    #[inline]
    pub fn exits(&self) -> [f32; 4] {
        self.hit.choose(self.exit, f32x4::splat(f32::INFINITY)).to_array()
    }

    /// Each lane as `standoff-core` gives it.
    #[inline]
    pub fn to_array(&self) -> [Option<RaySpan>; 4] {
        let (hits, inside) = (self.hits().to_array(), self.inside().to_array());
        let (entry, exit) = (self.entry.to_array(), self.exit.to_array());
        [0, 1, 2, 3].map(|lane| {
            hits[lane].then(|| RaySpan::from_parts(entry[lane], exit[lane], inside[lane]))
        })
    }
}
