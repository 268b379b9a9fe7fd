//! The way out of a solid mesh whose parts abut or overlap, so that some faces are buried in it.
//!
//! The nearest point of the outside lies on one face, on the crease where a second face cuts that one,
//! or at the corner where a third cuts the crease. Each such point is tried, and counts if a small step
//! from it, to the front of all its faces, leaves the solid. A gap thinner than that step counts as closed.

use super::{Nearest, PointProbe, measure};
use crate::budget::{Halt, Searched, Work};
use crate::bvh::{MISS, overlap_cost};
use crate::math::{Vec3, max, min};
use crate::shape::{Mesh, Pieces};
use crate::volume::{Aabb, Segment, Triangle};

/// The nearest point of the outside from a `point` within the solid, if that is not the `nearest` of any
/// triangle.
#[inline(never)]
pub(in crate::separation) fn way_outside(
    mesh: &Mesh,
    point: Vec3,
    nearest: &Nearest,
) -> Result<Option<Nearest>, Halt> {
    let step = Mesh::OFF_FACE * Pieces::Triangles(mesh).bounds().extent().max_element();
    let mut search = Search { mesh, probe: PointProbe::new(mesh, point), step, best: None };
    if let Some(face) = search.face(nearest.triangle)
        && search.is_exposed(nearest.point, face.triangle.middle(), face.normal)?
    {
        return Ok(None);
    }
    // Whole faces come first, as they are quick and leave few creases in reach.
    search.each_near_face(Search::try_face)?;
    search.each_near_face(Search::try_creases)?;
    Ok(search.best)
}

#[derive(Clone, Copy)]
struct Face {
    index: u32,
    triangle: Triangle,
    /// Out of the material.
    normal: Vec3,
}

impl Face {
    fn height(&self, point: Vec3) -> f32 {
        (point - self.triangle.corners[0]).dot(self.normal)
    }

    /// The part of a segment in the face's plane that is at least `inset` within its rim.
    fn clip(&self, segment: Segment, inset: f32) -> Option<Segment> {
        let ([a, b, c], front) = (self.triangle.corners, self.triangle.normal()?);
        let (mut first, mut last) = (0.0, 1.0);
        for (from, to) in [(a, b), (b, c), (c, a)] {
            let inward = front.cross(to - from).try_normalize()?;
            let [start, end] =
                [segment.start, segment.end].map(|at| (at - from).dot(inward) - inset);
            match (start < 0.0, end < 0.0) {
                (true, true) => return None,
                (true, false) => first = max(first, start / (start - end)),
                (false, true) => last = min(last, start / (start - end)),
                (false, false) => {}
            }
        }
        (first <= last).then(|| Segment { start: segment.at(first), end: segment.at(last) })
    }

    /// Where `other` passes through this face's plane, or stands on it.
    fn trace_of(&self, other: &Self, rounding: f32) -> Option<Segment> {
        let [a, b, c] = other.triangle.corners.map(|corner| (corner, self.height(corner)));
        let on_plane = |((from, low), (to, high)): ((Vec3, f32), (Vec3, f32))| {
            if low.abs() <= rounding {
                return Some(from);
            }
            let crosses = high.abs() > rounding && (low < 0.0) != (high < 0.0);
            crosses.then(|| from + (to - from) * (low / (low - high)))
        };
        let mut points = [(a, b), (b, c), (c, a)].into_iter().filter_map(on_plane);
        let trace = Segment { start: points.next()?, end: points.next()? };
        points.next().is_none().then_some(trace)
    }
}

struct Search<'s> {
    mesh: &'s Mesh<'s>,
    probe: PointProbe,
    step: f32,
    best: Option<Nearest>,
}

impl Search<'_> {
    /// `None` for a triangle that has no area, bounds nothing, or is wholly buried.
    fn face(&self, index: u32) -> Option<Face> {
        self.mesh.interior.as_ref().filter(|interior| interior.may_be_exposed(index))?;
        let (triangle, normal) = (self.mesh.triangle(index)?, self.mesh.outward_normal(index)?);
        Some(Face { index, triangle, normal })
    }

    fn least(&self) -> f32 {
        self.best.as_ref().map_or(f32::MAX, |best| best.distance)
    }

    /// Visits the faces that are nearer than the best so far, each with its nearest point.
    fn each_near_face(&mut self, visit: fn(&mut Self, &Face, Nearest) -> Searched) -> Searched {
        let (mesh, probe) = (self.mesh, self.probe);
        let cost = |aabb: &Aabb| probe.squared_to_box(aabb);
        mesh.tree().search(probe.squared(self.least()), Work::UNLIMITED, cost, |index, _| {
            if let Some(face) = self.face(index) {
                let nearest = measure(mesh, &probe, index)?;
                if nearest.distance < self.least() {
                    visit(self, &face, nearest)?;
                }
            }
            Ok(probe.squared(self.least()))
        })
    }

    /// Visits the faces whose boxes touch `region`.
    fn each_face_in(
        &mut self,
        region: Aabb,
        visit: &mut dyn FnMut(&mut Self, &Face) -> Searched,
    ) -> Searched {
        let (mesh, region) = (self.mesh, region.padded(Vec3::splat(self.step)));
        let cost = |stored: &Aabb| overlap_cost(&region, &Pieces::Triangles(mesh).scaled(stored));
        mesh.tree().search(MISS, Work::UNLIMITED, cost, |index, limit| {
            self.face(index).map_or(Ok(()), |face| visit(self, &face)).map(|()| limit)
        })
    }

    /// Whether a step `outward` from `point`, and a few towards `middle`, leave the solid.
    fn is_exposed(&self, point: Vec3, middle: Vec3, outward: Vec3) -> Result<bool, Halt> {
        let share = min(Mesh::STEPS_IN * self.step / (middle - point).length(), 1.0);
        let beside = point + (middle - point) * share + outward * self.step;
        Ok(beside.is_finite() && !self.mesh.contains(beside, Work::UNLIMITED)?)
    }

    fn try_face(&mut self, face: &Face, nearest: Nearest) -> Searched {
        if self.is_exposed(nearest.point, face.triangle.middle(), face.normal)? {
            self.best = Some(nearest);
        }
        Ok(())
    }

    fn try_creases(&mut self, face: &Face, nearest: Nearest) -> Searched {
        self.each_face_in(face.triangle.aabb(), &mut |search, second| {
            // A crease along the face's rim has been tried with the face.
            let trace = face.trace_of(second, search.step);
            let Some(crease) = trace.and_then(|trace| face.clip(trace, search.step)) else {
                return Ok(());
            };
            let ([a, b], point) = ([face.normal, second.normal], search.probe.point);
            let (closest, outward) = (crease.closest_point(point), (a + b) / (1.0 + a.dot(b)));
            if !((closest - point).length() < search.least()) {
                return Ok(());
            }
            if search.is_exposed(closest, crease.at(0.5), outward)? {
                search.keep(closest, face, &nearest);
                return Ok(());
            }
            search.try_corners(crease, [face, second], &nearest)
        })
    }

    fn try_corners(&mut self, crease: Segment, faces: [&Face; 2], nearest: &Nearest) -> Searched {
        let region = Aabb::point(crease.start).union(&Aabb::point(crease.end));
        self.each_face_in(region, &mut |search, third| {
            let [start, end] = [crease.start, crease.end].map(|at| third.height(at));
            if min(start, end) > -search.step || max(start, end) < search.step {
                return Ok(());
            }
            let corner = crease.at(start / (start - end));
            let [a, b, c] = [faces[0].normal, faces[1].normal, third.normal];
            // This is one unit in front of each of the three planes.
            let outward = (b.cross(c) + c.cross(a) + a.cross(b)) / a.dot(b.cross(c));
            if (corner - search.probe.point).length() < search.least()
                && third.clip(Segment { start: corner, end: corner }, -search.step).is_some()
                && search.is_exposed(corner, corner, outward)?
            {
                search.keep(corner, faces[0], nearest);
            }
            Ok(())
        })
    }

    /// `nearest` is that of the whole face, which has the same rounding.
    fn keep(&mut self, point: Vec3, face: &Face, nearest: &Nearest) {
        let (away, rounding) = (self.probe.point - point, nearest.rounding);
        self.best =
            Some(Nearest { distance: away.length(), point, triangle: face.index, rounding, away });
    }
}
