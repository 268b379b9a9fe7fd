//! The gap between a convex shape that moves a little and one that is held still.
//!
//! Along any direction, the gap between their shadows is a lower bound. The moving shape's shadow takes in
//! the first-order motion of each of its points, either way, so only the bend is left to allow for; core's
//! `speed` has the proof. Here the lanes hold vertices.

use standoff_core::internal::Transform;
use standoff_core::internal::robots::{Obstacle, Steering};
use standoff_core::{Aabb, Vec3};

use crate::lanes::{Lanes, Vectors};

/// The vertices of one row. Every width of lanes divides it.
pub(super) const ROW: usize = 8;

/// A search that has not ended after this many steps is going in circles.
const MOST_STEPS: u32 = 24;

/// For each axis, the coordinates of some vertices.
#[derive(Clone, Copy, Debug)]
#[repr(align(32))]
pub(super) struct Row([[f32; ROW]; 3]);

impl Row {
    /// The last point fills the places that are left.
    pub fn new(points: &[Vec3]) -> Self {
        let point = |place: usize| points[place.min(points.len() - 1)].to_array();
        Self(core::array::from_fn(|axis| core::array::from_fn(|place| point(place)[axis])))
    }

    #[inline(always)]
    pub fn point(&self, place: usize) -> Vec3 {
        Vec3::new(self.0[0][place], self.0[1][place], self.0[2][place])
    }

    pub fn points(&self) -> impl Iterator<Item = Vec3> {
        (0..ROW).map(|place| self.point(place))
    }
}

/// A cylinder along the second of its axes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cylinder {
    pub centre: Vec3,
    pub axes: [Vec3; 3],
    pub radius: f32,
    pub half_height: f32,
}

#[derive(Clone, Copy)]
pub(super) enum Core<'s> {
    Points(&'s [Row]),
    Cylinder(Cylinder),
    /// All of the shape's box.
    Cuboid,
    Triangle([Vec3; 3]),
    /// A piece of an obstacle, whose farthest points core finds.
    Piece(&'s Obstacle<'s>, u32),
}

/// Everything within `radius` of a core.
#[derive(Clone, Copy)]
pub(super) struct Convex<'s> {
    core: Core<'s>,
    radius: f32,
    /// Of a box around the core.
    pub centre: Vec3,
    pub half: Vec3,
    /// Whether it is a part of the real shape, and not just something that holds some.
    pub is_piece: bool,
}

/// The point at p moves by `linear + angular × p`.
#[derive(Clone, Copy)]
pub(super) struct Twist {
    pub linear: Vec3,
    pub angular: Vec3,
}

impl Twist {
    #[inline(always)]
    pub fn at(&self, point: Vec3) -> Vec3 {
        self.linear + self.angular.cross(point)
    }
}

/// What a search found out about a gap.
#[derive(Clone, Copy)]
pub(super) struct Bounds {
    pub lower: f32,
    pub upper: f32,
}

impl<'s> Convex<'s> {
    #[inline(always)]
    pub fn new(core: Core<'s>, radius: f32, bounds: &Aabb, is_piece: bool) -> Self {
        Self { core, radius, centre: bounds.center(), half: bounds.half_extents(), is_piece }
    }

    /// The gap from `still`, which has its own frame in this shape's, while this one moves by each of
    /// the twists or by any share of them from -1 to 1.
    ///
    /// The search starts along the unit `direction` and leaves its best there. It ends once the gap is
    /// known to be above `enough`, or no more than `hopeless`. `shrink` scales lengths to about 1.
    #[inline(always)]
    pub fn gap<L: Lanes<N>, const N: usize, const TWISTS: usize>(
        &self,
        twists: &[Twist; TWISTS],
        (still, frame): (&Convex, &Transform),
        direction: &mut Vec3,
        [hopeless, enough]: [f32; 2],
        shrink: f32,
    ) -> Bounds {
        let (radii, mut steering, mut normal) =
            (self.radius + still.radius, Steering::START, *direction);
        let mut found = Bounds { lower: f32::MIN, upper: f32::MAX };
        for _ in 0..MOST_STEPS {
            let other = still.farthest::<L, N, 0>(frame.local_vector(-normal), &[]);
            let between = frame.point(other) - self.farthest::<L, N, TWISTS>(normal, twists);
            let gap = between.dot(normal) - radii;
            if gap > found.lower {
                (found.lower, *direction) = (gap, normal);
            }
            if gap > enough || gap.is_nan() || steering.holds(between * shrink) {
                break;
            }
            let Some((nearest, next)) = steering.add(between * shrink) else {
                found.upper = found.lower.max(-radii);
                break;
            };
            found.upper = nearest.length() / shrink - radii;
            match next.try_normalize() {
                Some(next) if found.upper > hopeless => normal = next,
                _ => break,
            }
        }
        found
    }

    /// The point that is farthest along a unit direction, of all that the core's points move to.
    #[inline(always)]
    fn farthest<L: Lanes<N>, const N: usize, const TWISTS: usize>(
        &self,
        direction: Vec3,
        twists: &[Twist; TWISTS],
    ) -> Vec3 {
        // A twist takes the point p along the direction by `ahead + p·turning`.
        let effects =
            twists.map(|twist| (twist.linear.dot(direction), direction.cross(twist.angular)));
        let point = match self.core {
            Core::Points(rows) => farthest_vertex::<L, N, TWISTS>(rows, direction, &effects),
            _ => {
                let mut best = (f32::MIN, Vec3::splat(f32::NAN));
                for signs in 0..1 << TWISTS {
                    let (mut tilted, mut ahead) = (direction, 0.0);
                    for (place, effect) in effects.iter().enumerate() {
                        let sign = if signs >> place & 1 == 0 { 1.0 } else { -1.0 };
                        (tilted, ahead) = (tilted + effect.1 * sign, ahead + effect.0 * sign);
                    }
                    let point = self.farthest_at_rest(tilted);
                    if TWISTS == 0 || point.dot(tilted) + ahead > best.0 {
                        best = (point.dot(tilted) + ahead, point);
                    }
                }
                best.1
            }
        };
        twists.iter().zip(effects).fold(point, |moved, (twist, (ahead, turning))| {
            moved + twist.at(point) * 1f32.copysign(ahead + point.dot(turning))
        })
    }

    #[inline(always)]
    fn farthest_at_rest(&self, direction: Vec3) -> Vec3 {
        match self.core {
            Core::Cylinder(Cylinder { centre, axes: [x, y, z], radius, half_height }) => {
                let across = Vec3::new(x.dot(direction), 0.0, z.dot(direction));
                let rim = across.try_normalize().unwrap_or(Vec3::ZERO) * radius;
                centre + x * rim.x + y * half_height.copysign(y.dot(direction)) + z * rim.z
            }
            Core::Triangle([a, b, c]) => {
                let ahead =
                    |a: Vec3, b: Vec3| if b.dot(direction) > a.dot(direction) { b } else { a };
                ahead(ahead(a, b), c)
            }
            Core::Piece(obstacle, piece) => obstacle.farthest(piece, direction),
            Core::Cuboid | Core::Points(_) => {
                let (Vec3 { x, y, z }, along) = (self.half, direction);
                self.centre
                    + Vec3::new(x.copysign(along.x), y.copysign(along.y), z.copysign(along.z))
            }
        }
    }
}

#[inline(always)]
fn farthest_vertex<L: Lanes<N>, const N: usize, const TWISTS: usize>(
    rows: &[Row],
    direction: Vec3,
    effects: &[(f32, Vec3); TWISTS],
) -> Vec3 {
    let (mut most, mut firsts, mut first) = (L::splat(f32::MIN), L::splat(0.0), L::splat(0.0));
    for Row([x, y, z]) in rows {
        for part in 0..ROW / N {
            let vertices = Vectors {
                x: L::load(&x.as_chunks().0[part]),
                y: L::load(&y.as_chunks().0[part]),
                z: L::load(&z.as_chunks().0[part]),
            };
            let mut along = vertices.dot(Vectors::splat(direction));
            for &(ahead, turning) in effects {
                along =
                    along + (vertices.dot(Vectors::splat(turning)) + L::splat(ahead)).magnitude();
            }
            firsts = most.below(along).choose(first, firsts);
            (most, first) = (along.greater(most), first + L::splat(N as f32));
        }
    }
    let behind = L::splat(0.0) - most;
    let lane = behind.at_most(behind.least()).bits().trailing_zeros() as usize % N;
    let place = firsts.store()[lane] as u16 as usize + lane;
    rows[place / ROW].point(place % ROW)
}
