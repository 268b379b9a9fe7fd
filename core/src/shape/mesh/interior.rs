//! The inside of a closed mesh.
//!
//! Each triangle has a *sense*: 1 if it is wound anticlockwise as seen from outside the material, -1
//! if it is wound the other way, and 0 if it repeats another triangle. Along a ray from a point, the
//! exits less the entries, each times its triangle's sense, count the shells that hold the point. This
//! is its *winding number*, and the point is inside unless that is zero.

use super::Mesh;
use crate::Error;
use crate::budget::{Halt, Searched, Work, failed, price};
use crate::bvh::{MISS, RayProbe, overlap_cost};
use crate::math::Vec3;
use crate::shape::Slice;
use crate::volume::{Aabb, ROUNDING, Ray, Shear, Triangle};

/// Directions for the inside test, chosen to line up with nothing that people model.
pub const PROBE_DIRECTIONS: [Vec3; 3] = [
    Vec3::new(0.771_516_7, 0.527_391_3, 0.355_837_6),
    Vec3::new(-0.412_734_9, 0.803_271_1, -0.429_426_3),
    Vec3::new(0.293_718_2, -0.461_903_7, -0.836_884_1),
];

/// Two faces count as parallel if the cosine of their angle is above this: about a quarter of a degree.
pub(super) const PARALLEL: f32 = 0.99999;

/// What the sense of a face is multiplied by if it is known to lie wholly within the material, and the
/// common sense of a mesh that may have such faces.
pub(crate) const BURIED: i8 = 2;

/// A step off a face that is sure to leave it, as a share of the mesh's coordinates.
pub(crate) const OFF_FACE: f32 = 4.0 * ROUNDING;

/// A point at the rim of a face is looked at this many such steps in, where its neighbour is out of the way.
pub(crate) const STEPS_IN: f32 = 8.0;

/// What is wanted of a solid's inside.
#[derive(Clone, Copy, PartialEq)]
#[cfg(feature = "alloc")]
pub(crate) enum Depths {
    /// Where parts abut or overlap, a depth is to the outside of them all.
    ToOutside,
    /// A depth is to the nearest face, which is quicker to prepare and to find.
    ToAnyFace,
}

#[derive(Clone, Debug)]
pub(crate) struct Interior<'a> {
    /// Each triangle's sense; empty if they all have `common_sense`. Either may be times [`BURIED`].
    pub senses: Slice<'a, i8>,
    pub common_sense: i8,
    /// False if the winding was too muddled to be sure of the volume. The inside test then errs
    /// towards "inside".
    pub has_volume: bool,
}

impl Interior<'_> {
    /// Works out the inside of a mesh from its stored triangles.
    #[cfg(feature = "alloc")]
    pub fn of(mesh: &Mesh) -> Result<Self, Error> {
        Self::with_depths(mesh, Depths::ToAnyFace)
    }

    #[cfg(feature = "alloc")]
    pub fn with_depths(mesh: &Mesh, depths: Depths) -> Result<Self, Error> {
        let closed = super::Closure::of(mesh.stored_triangles().map(|(_, triangle)| triangle));
        let whole = closed.winding().and_then(|_| {
            super::nesting::interior(
                mesh,
                super::shells::find(mesh, &super::shells::welded(mesh))?,
                depths,
            )
        });
        whole.or_else(|error| super::strays::interior(mesh, false, depths).map_err(|_| error))
    }

    /// Accepts a mesh that can be taken as it is wound. Telling shells apart would take memory.
    #[cfg(not(feature = "alloc"))]
    pub fn of(mesh: &Mesh) -> Result<Self, Error> {
        let triangles = mesh.stored_triangles().map(|(_, triangle)| triangle);
        if super::Closure::of(triangles.clone()).winding()? == super::Winding::Mixed {
            return Err(Error::MixedWinding);
        }
        let (volume, _) =
            crate::shape::mass::signed_volume(triangles.map(|triangle| (triangle, 1)));
        let common_sense = if volume < 0.0 { -1 } else { 1 };
        let interior = Self { senses: Slice::Borrowed(&[]), common_sense, has_volume: true };
        interior.confirm(mesh, 0..mesh.tree().count)?;
        Ok(interior)
    }

    #[inline]
    pub fn sense(&self, triangle: u32) -> i8 {
        self.senses.get(triangle as usize).copied().unwrap_or(self.common_sense).signum()
    }

    /// Whether some of a triangle may be on the outside of the material.
    pub fn may_be_exposed(&self, triangle: u32) -> bool {
        self.senses.get(triangle as usize).is_none_or(|sense| sense.unsigned_abs() == 1)
    }

    /// Looks to both sides of the middle of each triangle for signs that the senses are wrong: a
    /// negative winding number, where a shell is inside out, or a twin that cancels the triangle.
    pub(super) fn confirm(
        &self,
        mesh: &Mesh,
        triangles: impl Iterator<Item = u32>,
    ) -> Result<(), Error> {
        for index in triangles {
            let triangle = mesh.stored_triangle(index).ok_or(Error::Corrupt)?;
            let Some(normal) = triangle.normal() else { continue };
            let (middle, skin) = (triangle.middle(), skin(&triangle));
            let direction = steepest_probe(normal);
            let [ahead, behind] = [direction, -direction].map(|direction| {
                let origin = middle + direction * (skin / direction.dot(normal).abs());
                self.winding_number(mesh, origin, direction, Work::UNLIMITED).ok().flatten()
            });
            if ahead.is_some_and(|number| number < 0) || behind.is_some_and(|number| number < 0) {
                return Err(Error::MixedWinding);
            }
            // A knife edge is outside on both sides too, but its faces are not parallel.
            if ahead == Some(0) && behind == Some(0) && has_twin(mesh, index, &triangle, normal) {
                return Err(Error::MixedWinding);
            }
        }
        Ok(())
    }

    /// The winding number of a point in the stored mesh; `None` if the ray from it grazes an edge.
    #[inline(never)]
    fn winding_number(
        &self,
        mesh: &Mesh,
        origin: Vec3,
        direction: Vec3,
        work: Work,
    ) -> Result<Option<i32>, Halt> {
        // A count that was cut short can go on only if the point has not moved since.
        let words = origin.to_array().map(f32::to_bits);
        let resumed =
            words.iter().all(|&word| work.restore() == Some(word)).then(|| work.restore());
        let mut number = resumed.flatten().unwrap_or_else(|| {
            work.forget();
            0
        }) as i32;
        let searched = for_each_crossing(mesh, origin, direction, work, |index, leaves| {
            let step = i32::from(leaves.ok_or(Halt::Stopped)?) * i32::from(self.sense(index));
            number = number.wrapping_add(step);
            Ok(())
        });
        match searched {
            Ok(()) => Ok(Some(number)),
            Err(Halt::Stopped) => Ok(None),
            Err(halt) => {
                [number as u32, words[2], words[1], words[0]]
                    .into_iter()
                    .for_each(|word| work.save(word));
                Err(halt)
            }
        }
    }
}

impl Mesh<'_> {
    /// Whether the mesh is solid and the local `point` is in it. When in doubt, it is.
    #[inline]
    pub(crate) fn contains(&self, point: Vec3, work: Work) -> Result<bool, Halt> {
        if self.is_solid() { self.stored_contains(point / self.scale, work) } else { Ok(false) }
    }

    /// The same for a point that has been divided by the scale.
    #[inline]
    pub(crate) fn stored_contains(&self, point: Vec3, work: Work) -> Result<bool, Halt> {
        let (Some(interior), Some(root)) = (&self.interior, self.nodes.first()) else {
            return Ok(false);
        };
        if !root.bounds().touches(&Aabb::point(point)) {
            return Ok(false);
        }
        let mut inside = true;
        let searched = work.each(0..PROBE_DIRECTIONS.len() as u32, |probe| {
            let direction = *PROBE_DIRECTIONS.get(probe as usize).ok_or(Halt::Corrupt)?;
            work.pay(price::SOLVE)?;
            let Some(number) = interior.winding_number(self, point, direction, work)? else {
                return Ok(());
            };
            inside = number != 0;
            Err(Halt::Stopped)
        });
        if failed(searched) { searched.map(|()| true) } else { Ok(inside) }
    }

    /// The unit normal of a scaled triangle: out of the material if the mesh is solid, else as wound.
    pub(crate) fn outward_normal(&self, index: u32) -> Option<Vec3> {
        let normal = self.triangle(index)?.normal()?;
        let reversed = self.interior.as_ref().is_some_and(|interior| interior.sense(index) < 0);
        Some(if reversed { -normal } else { normal })
    }
}

/// Visits each stored triangle that a ray crosses, with 1 if the ray leaves through the side on which
/// the corners run anticlockwise, -1 if it enters there, and `None` if the crossing is in doubt.
#[inline]
pub(super) fn for_each_crossing(
    mesh: &Mesh,
    origin: Vec3,
    direction: Vec3,
    work: Work,
    mut visit: impl FnMut(u32, Option<i8>) -> Searched,
) -> Searched {
    let ray = Ray { origin, direction, near: 0.0, reach: f32::MAX };
    let (boxes, shear) = (RayProbe::new(&ray), Shear::new(&ray));
    let cost = |aabb: &Aabb| boxes.entry(aabb);
    mesh.tree().search(MISS, work, cost, |index, limit| {
        match crossing_step(&shear, &mesh.stored_triangle(index).ok_or(Halt::Corrupt)?) {
            Some(0) => {}
            step => visit(index, step)?,
        }
        Ok(limit)
    })
}

/// What one triangle adds to such a count: 0 if the ray does not cross it, and `None` if in doubt.
#[inline]
pub(crate) fn crossing_step(shear: &Shear, triangle: &Triangle) -> Option<i8> {
    match shear.crossing(triangle) {
        Some(crossing) if crossing.distance < 0.0 => Some(0),
        Some(crossing) if crossing.on_edge || crossing.distance == 0.0 => None,
        Some(crossing) => Some(if shear.leaves_front(&crossing) { 1 } else { -1 }),
        None => Some(0),
    }
}

/// A distance from a triangle at which a point is surely to one side of it, rounding included.
pub(super) fn skin(triangle: &Triangle) -> f32 {
    2.0 * ROUNDING * triangle.aabb().extent().max_element()
}

/// The probe direction that crosses a face most squarely.
fn steepest_probe(normal: Vec3) -> Vec3 {
    let [first, others @ ..] = PROBE_DIRECTIONS;
    others.into_iter().fold(first, |best, other| {
        if other.dot(normal).abs() > best.dot(normal).abs() { other } else { best }
    })
}

/// Whether another, parallel triangle passes through the middle of this one.
fn has_twin(mesh: &Mesh, index: u32, triangle: &Triangle, normal: Vec3) -> bool {
    let (middle, skin) = (triangle.middle(), skin(triangle));
    let ray =
        Ray { origin: middle - normal * skin, direction: normal, near: 0.0, reach: 2.0 * skin };
    let region = Aabb::point(middle).padded(Vec3::splat(skin));
    let cost = |aabb: &Aabb| overlap_cost(&region, aabb);
    let searched = mesh.tree().search(MISS, Work::UNLIMITED, cost, |other, limit| {
        let twin = mesh.stored_triangle(other).ok_or(Halt::Corrupt)?;
        let parallel = twin.normal().is_some_and(|own| own.dot(normal).abs() > PARALLEL);
        if other != index && parallel && twin.cast(&ray).is_some() {
            Err(Halt::Stopped)
        } else {
            Ok(limit)
        }
    });
    searched.is_err()
}
