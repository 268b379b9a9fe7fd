//! Moves one shape along a straight line until it meets another.
//!
//! Along a fixed normal the gap shrinks at a constant rate, so the shape can safely advance until
//! that gap is used up. Repeating this is Newton's method on a convex function: it closes in from
//! the safe side.

use crate::Error;
use crate::budget::Work;
use crate::bvh::RayProbe;
use crate::math::{Transform, Vec3, max, min};
use crate::separation::grid::is_buried;
use crate::separation::{self, Goal, PairSearch, Separation, convex_pair, is_enclosed};
use crate::shape::{Core, Piece, Placed, Posed};
use crate::volume::{Aabb, Ray};

/// How much deeper than it began a swept shape may get, as a share of the smaller shape's size.
/// It is above the solvers' tolerance, so that a shape can slide on a surface.
pub const SWEEP_SLOP: f32 = 1e-4;

/// Contact is reached when the gap is below this share of the smaller piece's size.
const ARRIVAL: f32 = 2e-6;

/// A normal whose cosine with the motion is below this only grazes it.
const GRAZING: f32 = 1e-3;

/// A grazing approach halves its distance at each step, so this many exhaust the digits of `f32`.
const MAX_STEPS: u32 = 32;

/// Where a swept shape first makes contact.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Impact {
    /// How far the shape can move.
    pub distance: f32,
    /// That distance as a share of the whole motion.
    pub fraction: f32,
    /// The point of contact, in world space.
    pub point: Vec3,
    /// The unit normal there, from the moving shape to the other.
    pub normal: Vec3,
}

impl Posed<'_> {
    /// Moves this shape by the finite `motion`, without turning, and finds its first contact.
    ///
    /// A shape that starts in contact passes while it gets no deeper than it began, within
    /// [`SWEEP_SLOP`]. A zero motion meets nothing.
    pub fn sweep(&self, motion: impl Into<Vec3>, other: &Posed) -> Result<Option<Impact>, Error> {
        Ok(path(motion.into())?.and_then(|path| self.sweep_along(&path, other)))
    }

    pub(crate) fn sweep_along(&self, path: &Ray, other: &Posed) -> Option<Impact> {
        let origin = self.pose.position;
        let (distance, contact) = first_contact(&self.placed(origin), &other.placed(origin), path)?;
        Some(Impact {
            distance,
            fraction: distance / path.reach,
            point: contact.point_b + origin,
            normal: contact.normal,
        })
    }
}

/// The motion as a ray from the origin, or `None` if it is zero.
pub(crate) fn path(motion: Vec3) -> Result<Option<Ray>, Error> {
    if motion == Vec3::ZERO { Ok(None) } else { Ray::from_vector(Vec3::ZERO, motion).map(Some) }
}

/// A distance not beyond the one at which `moving`, carried along `path`, touches `fixed`.
pub(crate) fn box_contact(path: &RayProbe, moving: &Aabb, fixed: &Aabb) -> f32 {
    path.entry(
        &Aabb { min: fixed.min - moving.max, max: fixed.max - moving.min }.padded(Vec3::ZERO),
    )
}

fn first_contact(moving: &Placed, fixed: &Placed, path: &Ray) -> Option<(f32, Separation)> {
    let slop = SWEEP_SLOP * min(moving.shape.form().size(), fixed.shape.form().size());
    let start = separation::solve(moving, fixed, &Goal::up_to(slop));
    // Inside a solid mesh or a grid there is no piece to get deeper into; only the way out is free.
    let is_inside = || is_enclosed(moving, fixed) || is_buried(moving, fixed);
    if start.lower <= 0.0 && start.normal.dot(path.direction) > 0.0 && is_inside() {
        return Some((0.0, start));
    }
    // One level serves every piece, so that a sliding shape does not catch on the next triangle.
    let level = (start.lower <= slop)
        .then(|| Level { began: min(start.value, 0.0), slop: slop + (start.value - start.lower) });
    let cost = |frame: &Transform, moving: &Aabb, fixed: &Aabb| {
        let local = Ray { direction: frame.local_vector(path.direction), ..*path };
        box_contact(&RayProbe::new(&local), moving, fixed)
    };
    let mut first = None::<First>;
    let search = PairSearch { cost: &cost, of_covers: None, shortcut: None, work: Work::UNLIMITED };
    let searched = search.pieces(moving, fixed, path.reach, &mut |moving, fixed, limit| {
        let Some((distance, contact)) = advance(moving, fixed, path.direction, limit, level) else {
            return Ok(limit);
        };
        let meeting = Meeting { moving, fixed, direction: path.direction, distance, contact };
        let found = first.insert(meeting.combined_with(first));
        Ok(min(found.distance + found.tie, path.reach))
    });
    match searched {
        Ok(_) => first.map(|first| (first.distance, first.contact)),
        Err(_) => Some((0.0, start)),
    }
}

/// The earliest contact so far.
#[derive(Clone, Copy)]
struct First {
    distance: f32,
    contact: Separation,
    /// Other pieces that are met up to this much farther on are met at once, to within rounding.
    tie: f32,
    /// Whether the normal is a triangle's own.
    is_face: bool,
}

/// Two pieces, at the distance along the path at which they meet.
///
/// Where a shape lands on an edge between pieces, each piece alone allows a whole fan of normals, and
/// most of those lean into its neighbour. The normal that is reported should part every piece that is
/// met at that distance.
struct Meeting<'m> {
    moving: &'m Piece<'m>,
    fixed: &'m Piece<'m>,
    direction: Vec3,
    distance: f32,
    contact: Separation,
}

impl Meeting<'_> {
    fn combined_with(&self, earlier: Option<First>) -> First {
        let of_face = self.face_normal();
        let contact = Separation { normal: of_face.unwrap_or(self.contact.normal), ..self.contact };
        let tie = self.tolerance() / max(contact.normal.dot(self.direction), GRAZING);
        let own = First { distance: self.distance, contact, tie, is_face: of_face.is_some() };
        match earlier {
            Some(earlier) if earlier.distance <= self.distance + tie => {
                let nearer = if earlier.distance <= self.distance { earlier } else { own };
                // A face's own normal beats one from the fan at an edge or a corner.
                let keeps_earlier = match (earlier.is_face, own.is_face) {
                    (true, false) => true,
                    (false, true) => false,
                    _ => self.is_parted_by(earlier.contact.normal),
                };
                let kept = if keeps_earlier { earlier } else { own };
                First { contact: kept.contact, is_face: kept.is_face, ..nearer }
            }
            _ => own,
        }
    }

    /// A triangle's own normal, if that parts the pieces as well as the solver's does.
    fn face_normal(&self) -> Option<Vec3> {
        let of_face = |piece: &Piece| {
            let Core::Triangle(triangle) = piece.convex.core else { return None };
            let normal = piece.frame.vector(triangle.normal()?);
            let facing = normal * 1f32.copysign(normal.dot(self.direction));
            (facing.dot(self.direction) > GRAZING && self.is_parted_by(facing)).then_some(facing)
        };
        of_face(self.fixed).or_else(|| of_face(self.moving))
    }

    /// Whether the gap along `normal` is the pieces' separation, to within rounding.
    fn is_parted_by(&self, normal: Vec3) -> bool {
        self.gap_along(normal) >= self.gap_along(self.contact.normal) - self.tolerance()
    }

    fn gap_along(&self, normal: Vec3) -> f32 {
        let front = self.moving.support(normal) + self.direction * self.distance;
        (self.fixed.support(-normal) - front).dot(normal)
    }

    fn tolerance(&self) -> f32 {
        let arrival = ARRIVAL * min(self.moving.convex.size(), self.fixed.convex.size());
        let rounding = self.contact.value - self.contact.lower;
        if rounding.is_finite() { arrival + rounding } else { 0.0 }
    }
}

/// The separation that a shape in contact began with, and how far below it it may get.
#[derive(Clone, Copy)]
pub(crate) struct Level {
    began: f32,
    slop: f32,
}

/// How far `moving` gets along the unit `direction` before it meets `fixed`, if within `limit`.
pub(crate) fn advance(
    moving: &Piece,
    fixed: &Piece,
    direction: Vec3,
    limit: f32,
    level: Option<Level>,
) -> Option<(f32, Separation)> {
    let arrival = ARRIVAL * min(moving.convex.size(), fixed.convex.size());
    let (floor, slop) = level.map_or((0.0, 0.0), |level| (level.began - level.slop, level.slop));
    let (mut distance, mut goal) = (0.0, Goal::EXACT);
    let mut contact = Separation::UNKNOWN;
    // The first distance at which no gap could be proven. The next step may jump right over a shape
    // that is thinner than rounding, so if the path is then found clear, the contact is put here.
    let mut doubt = None;
    for step in 1..=MAX_STEPS {
        let frame =
            Transform { origin: moving.frame.origin + direction * distance, ..moving.frame };
        contact = convex_pair(
            &Piece { frame, magnitude: moving.magnitude + distance, ..*moving },
            fixed,
            &goal,
        );
        let closing = max(direction.dot(contact.normal), 0.0);
        // Rounding can carry a shape with no thickness through the other, which turns the normal round.
        if closing == 0.0 && step > 1 {
            contact.normal = goal.hint;
        }
        goal.hint = contact.normal;
        // The slop already allows for rounding; with none, only a proven gap lets the shape pass.
        let sure = if level.is_some() && contact.lower.is_finite() {
            contact.value
        } else {
            contact.lower
        };
        if sure - closing * (limit - distance) > floor {
            return doubt.map(|distance| (distance, contact));
        }
        if sure <= floor {
            doubt = doubt.or(Some(distance));
        }
        let room = contact.value - floor;
        let next = min(distance + room / closing, limit);
        // Out of steps or out of digits, the shape stops where it is known to be safe.
        if room <= arrival || closing == 0.0 || next <= distance || step == MAX_STEPS {
            // Back to the level it began at, so that many sweeps do not add up their slop.
            let back = if slop > 0.0 { slop / closing } else { 0.0 };
            distance = max(distance - back, 0.0);
            break;
        }
        distance = next;
    }
    Some((distance, contact))
}
