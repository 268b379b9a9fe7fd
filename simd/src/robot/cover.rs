//! A tree of balls that holds a link or an attachment, in its frame.
//!
//! Each ball holds what lies in one box, and the boxes of its two children divide that box. What lies in
//! a box is within the hull of the surface clipped to it, and of its corners that are inside the shape.

use alloc::collections::BinaryHeap;
use alloc::{vec, vec::Vec};

use standoff_core::internal::{Transform, aabb, hull_trees};
use standoff_core::{Aabb, Axis, Hull, Pose, Shape, Solid, SolidKind, Vec3, sin_cos};

/// A ball is not divided once it stands out of the shape by under this share of the robot's radius.
const CLOSE_ENOUGH: f32 = 0.005;

/// Every ball is larger by this share of the shape's size, for the rounding of clipping and of its hulls.
const PADDING: f32 = 2e-4;

/// A round solid is held by a prism of this many sides.
const SIDES: u32 = 12;

/// The steps in which a ball's centre moves towards its farthest point (Bădoiu and Clarkson, "Smaller
/// Core-Sets for Balls", 2003).
const CENTRING_STEPS: u32 = 10;

/// More probes of a part find few more collisions than they cost.
const PROBES: usize = 4;

#[derive(Clone, Copy, Debug)]
pub(super) struct Ball {
    pub centre: Vec3,
    pub radius: f32,
    /// The shape has a point within minus this of the centre, or holds the ball of this radius about it.
    pub inner: f32,
    /// The place of the first of its two children; zero if it has none.
    pub children: u32,
    /// What it holds is also within `rounding` of this box.
    pub bounds: Aabb,
    pub rounding: f32,
    /// One point of what it holds.
    pub sample: Vec3,
}

/// A part of a surface, and how far the shape stands out of it.
#[derive(Clone)]
struct Patch {
    corners: Vec<Vec3>,
    radius: f32,
}

/// Something with an inside, where it is, and its box.
struct Filling<'s> {
    shape: Shape<'s>,
    place: Transform,
    bounds: Aabb,
    radius: f32,
}

#[derive(Default)]
struct Outline<'s> {
    patches: Vec<Patch>,
    fillings: Vec<Filling<'s>>,
}

impl<'s> Outline<'s> {
    fn add(&mut self, shape: &Shape<'s>, place: &Transform) {
        let of_box = |this: &mut Self| {
            let bounds = shape.at(Pose::IDENTITY).aabb();
            this.add_points(&corners(&bounds), 0.0, place);
        };
        match shape {
            Shape::Solid(solid) => match solid.kind() {
                SolidKind::Sphere { radius } => self.add_points(&[Vec3::ZERO], radius, place),
                SolidKind::Capsule { radius, half_height } => {
                    self.add_points(&[Vec3::Y * half_height, Vec3::Y * -half_height], radius, place)
                }
                SolidKind::Cylinder { radius, half_height } => {
                    let step = core::f32::consts::TAU / SIDES as f32;
                    let corner = |index: u32| {
                        let ((sin, cos), out) =
                            (sin_cos(step * (index / 2) as f32), radius / sin_cos(0.5 * step).1);
                        Vec3::new(
                            out * cos,
                            if index.is_multiple_of(2) { half_height } else { -half_height },
                            out * sin,
                        )
                    };
                    self.add_points(&(0..2 * SIDES).map(corner).collect::<Vec<_>>(), 0.0, place)
                }
                _ => of_box(self),
            },
            Shape::Hull(hull) if !hull.triangles().is_empty() => {
                self.add_hull(hull.clone(), 0.0, place)
            }
            Shape::Hull(hull) => self.add_points(hull.vertices(), 0.0, place),
            Shape::HullTree(tree) => hull_trees::pieces(tree)
                .iter()
                .for_each(|(points, radius)| self.add_points(points, *radius, place)),
            Shape::Mesh(mesh) => {
                let (first, count) = (self.patches.len(), mesh.triangles().len() as u32);
                let triangles = (0..count).filter_map(|index| mesh.triangle(index));
                triangles.for_each(|triangle| self.add_patch(&triangle.corners(), 0.0, place));
                if mesh.is_solid() {
                    self.add_filling(shape.clone(), first, 0.0, place);
                }
            }
            _ => of_box(self),
        }
    }

    fn add_points(&mut self, points: &[Vec3], radius: f32, place: &Transform) {
        match (Hull::new(points), Aabb::around(points.iter().copied())) {
            _ if points.len() <= 3 => self.add_patch(points, radius, place),
            (Ok(hull), _) if !hull.triangles().is_empty() => self.add_hull(hull, radius, place),
            // Points that are all but flat have no hull with faces, but their box has.
            (_, Ok(bounds)) => {
                let (first, all) = (self.patches.len(), corners(&bounds));
                for face in [
                    [0, 1, 3, 2],
                    [4, 5, 7, 6],
                    [0, 1, 5, 4],
                    [2, 3, 7, 6],
                    [0, 2, 6, 4],
                    [1, 3, 7, 5],
                ] {
                    self.add_patch(&face.map(|corner| all[corner]), radius, place);
                }
                if let Ok(solid) = Solid::cuboid(bounds.half_extents().to_array()) {
                    let middle = Transform { origin: place.point(bounds.center()), ..*place };
                    self.add_filling(solid.into(), first, radius, &middle);
                }
            }
            (_, Err(_)) => {}
        }
    }

    fn add_hull(&mut self, hull: Hull<'s>, radius: f32, place: &Transform) {
        let first = self.patches.len();
        for triangle in hull.triangles() {
            self.add_patch(&triangle.map(|corner| hull.vertices()[corner as usize]), radius, place);
        }
        self.add_filling(hull.into(), first, radius, place);
    }

    fn add_patch(&mut self, corners: &[Vec3], radius: f32, place: &Transform) {
        self.patches.push(Patch {
            corners: corners.iter().map(|&corner| place.point(corner)).collect(),
            radius,
        });
    }

    /// The patches from `first` on are its surface.
    fn add_filling(&mut self, shape: Shape<'s>, first: usize, radius: f32, place: &Transform) {
        let surface = self.patches[first..].iter().flat_map(|patch| patch.corners.iter().copied());
        if let Ok(bounds) = Aabb::around(surface) {
            self.fillings.push(Filling { shape, place: *place, bounds, radius });
        }
    }

    /// The corners of a box that may be inside the shape, with how far the shape may stand out of each.
    fn inner_corners(&self, cell: &Aabb, padding: f32) -> impl Iterator<Item = (Vec3, f32)> {
        corners(cell).into_iter().filter_map(move |corner| {
            let holds = |filling: &&Filling| {
                let (shape, point) =
                    (filling.shape.at(Pose::IDENTITY), filling.place.local_point(corner));
                (filling.bounds.closest_point(corner) - corner).length() <= padding
                    && !shape.closest_point(point).is_ok_and(|found| found.distance > padding)
            };
            self.fillings
                .iter()
                .filter(holds)
                .map(|filling| filling.radius)
                .reduce(f32::max)
                .map(|radius| (corner, radius))
        })
    }
}

pub(super) fn longest_axis(aabb: &Aabb) -> Axis {
    let half = aabb.half_extents();
    Axis::ALL
        .into_iter()
        .fold(Axis::X, |most, axis| if half[axis] > half[most] { axis } else { most })
}

pub(super) fn corners(aabb: &Aabb) -> [Vec3; 8] {
    let pick = |corner: usize, axis: Axis| {
        if corner >> axis as usize & 1 == 0 { aabb.min()[axis] } else { aabb.max()[axis] }
    };
    core::array::from_fn(|corner| Vec3::from(Axis::ALL.map(|axis| pick(corner, axis))))
}

/// The parts of a patch on each side of a plane across `axis`.
fn split(patch: Patch, axis: Axis, at: f32, sides: &mut [Vec<Patch>; 2]) {
    let is_above = |corner: &Vec3| corner[axis] > at;
    let above = patch.corners.iter().filter(|corner| is_above(corner)).count();
    if above == 0 || above == patch.corners.len() {
        return sides[usize::from(above > 0)].push(patch);
    }
    let mut parts = [Vec::new(), Vec::new()];
    for (from, to) in patch.corners.iter().zip(patch.corners.iter().cycle().skip(1)) {
        parts[usize::from(is_above(from))].push(*from);
        if is_above(from) != is_above(to) {
            let cut = *from + (*to - *from) * ((at - from[axis]) / (to[axis] - from[axis]));
            parts.iter_mut().for_each(|part| part.push(cut));
        }
    }
    sides.iter_mut().zip(parts).for_each(|(side, corners)| side.push(Patch { corners, ..patch }));
}

/// A ball that may be divided.
struct Leaf {
    place: usize,
    /// The box around what it holds, and the surface in that.
    cell: Aabb,
    patches: Vec<Patch>,
}

/// The ball round what lies in `cell`, with nothing known of its inside. `None` if nothing does.
fn ball_in(
    outline: &Outline,
    patches: &[Patch],
    cell: Option<&Aabb>,
    padding: f32,
) -> Option<Ball> {
    let surface =
        patches.iter().flat_map(|patch| patch.corners.iter().map(|&corner| (corner, patch.radius)));
    let points: Vec<_> = surface
        .chain(cell.into_iter().flat_map(|cell| outline.inner_corners(cell, padding)))
        .collect();
    let bounds = Aabb::around(points.iter().map(|point| point.0)).ok()?;
    let (mut centre, mut best) = (bounds.center(), (Vec3::ZERO, f32::INFINITY));
    for step in 0..CENTRING_STEPS {
        let reaches =
            points.iter().map(|&(point, radius)| ((point - centre).length() + radius, point));
        let (radius, farthest) = reaches.max_by(|a, b| a.0.total_cmp(&b.0))?;
        if radius < best.1 {
            best = (centre, radius);
        }
        centre += (farthest - centre) / (6 + 3 * step) as f32;
    }
    let rounding = points.iter().fold(0.0, |most, point| point.1.max(most)) + 2.0 * padding;
    let (centre, radius, sample) = (best.0, best.1 + 2.0 * padding, points[0].0);
    Some(Ball { centre, radius, inner: f32::MIN, children: 0, bounds, rounding, sample })
}

/// The tree of up to `most_leaves` leaves for these shapes, on a robot of this radius. The first is its root.
pub(super) fn cover(
    shapes: &[(Shape, Transform)],
    robot_radius: f32,
    most_leaves: usize,
) -> Vec<Ball> {
    let mut outline = Outline::default();
    shapes.iter().for_each(|(shape, place)| outline.add(shape, place));
    let patches = core::mem::take(&mut outline.patches);
    let farthest = patches.iter().flat_map(|patch| &patch.corners).map(|corner| corner.length());
    let padding = PADDING * farthest.fold(f32::MIN_POSITIVE, f32::max);
    let inner = |centre: Vec3| {
        let depth = |(shape, place): &(Shape, Transform)| {
            let found = shape.at(Pose::IDENTITY).closest_point(place.local_point(centre));
            found.map_or(f32::MIN, |found| -found.distance - padding)
        };
        shapes.iter().map(depth).fold(f32::MIN, f32::max)
    };

    // The ball that stands out farthest is divided first. Sizes are in the order of their bits.
    let (mut balls, mut leaves, mut queue) = (Vec::new(), Vec::new(), BinaryHeap::new());
    let add = |balls: &mut Vec<Ball>,
               queue: &mut BinaryHeap<_>,
               leaves: &mut Vec<_>,
               ball: Ball,
               patches| {
        let ball = Ball { inner: inner(ball.centre), ..ball };
        let excess = ball.radius - ball.inner.max(0.0);
        if excess > CLOSE_ENOUGH * robot_radius {
            queue.push((excess.to_bits(), leaves.len()));
            leaves.push(Some(Leaf { place: balls.len(), cell: ball.bounds, patches }));
        }
        balls.push(ball);
    };
    let Some(root) = ball_in(&outline, &patches, None, padding) else {
        let (centre, bounds) = (Vec3::ZERO, aabb(Vec3::ZERO, Vec3::ZERO));
        return vec![Ball {
            centre,
            radius: 0.0,
            inner: f32::MIN,
            children: 0,
            bounds,
            rounding: 0.0,
            sample: centre,
        }];
    };
    add(&mut balls, &mut queue, &mut leaves, root, patches);
    while balls.len() < 2 * most_leaves - 1
        && let Some(Leaf { place, cell, patches }) =
            queue.pop().and_then(|(_, leaf)| leaves[leaf].take())
    {
        let axis = longest_axis(&cell);
        let (at, mut sides) = (cell.center()[axis], [Vec::new(), Vec::new()]);
        patches.into_iter().for_each(|patch| split(patch, axis, at, &mut sides));
        let with = |corner: Vec3| {
            Vec3::from(Axis::ALL.map(|own| if own == axis { at } else { corner[own] }))
        };
        let cells =
            [Aabb::new(cell.min(), with(cell.max())), Aabb::new(with(cell.min()), cell.max())];
        let found =
            [0, 1].map(|side| ball_in(&outline, &sides[side], cells[side].as_ref().ok(), padding));
        if let [Some(low), Some(high)] = found {
            balls[place].children = balls.len() as u32;
            for (found, patches) in [low, high].into_iter().zip(sides) {
                add(&mut balls, &mut queue, &mut leaves, found, patches);
            }
        }
    }
    balls
}

/// The places of a few balls of a tree that lie well inside its shape. The first is the deepest, and each of
/// the rest reaches farthest beyond those before it.
pub(super) fn probes(balls: &[Ball]) -> Vec<u32> {
    let mut chosen = Vec::<u32>::new();
    for _ in 0..PROBES {
        let beyond = |ball: &Ball| {
            let earlier = chosen.iter().map(|&place| &balls[place as usize]);
            let gaps = earlier.map(|it: &Ball| (ball.centre - it.centre).length() - it.inner);
            2.0 * ball.inner + gaps.reduce(f32::min).unwrap_or(0.0)
        };
        let inside =
            (0..).zip(balls).filter(|(place, ball)| ball.inner > 0.0 && !chosen.contains(place));
        let best = inside.max_by(|a, b| beyond(a.1).total_cmp(&beyond(b.1)));
        chosen.extend(best.map(|(place, _)| place));
    }
    chosen
}
