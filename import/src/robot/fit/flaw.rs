//! Places where a piece takes up space that its mesh leaves free.

use glam::DVec3;

use super::grid::{Grid, Nearest};
use super::polytope::{Polytope, distance_from_triangle};
use super::region::Region;

/// About how many points of a piece's surface are compared with the mesh.
const PROBES: f64 = 48.0;

/// About how many faces of the mesh are looked at for hollows.
const WALL_PROBES: f64 = 24.0;

/// What a hollow that can hardly be seen from outside is worth, beside one that is open.
const SHUT_IN: f64 = 0.02;

/// A piece that stands off by no more than this many steps is as close as the grid allows.
pub(super) const NEGLIGIBLE: f64 = 6.0;

/// A point of a piece that is not in the mesh.
#[derive(Clone, Copy, Debug)]
pub(super) struct Flaw {
    pub point: DVec3,
    pub nearest: Nearest,
    /// What freeing this point is worth.
    pub weight: f64,
}

impl Flaw {
    pub fn excess(&self) -> f64 {
        self.nearest.distance.max(NEGLIGIBLE)
    }
}

/// Flaws spread over the surface of a piece. Each weighs the volume between the piece and the mesh
/// around it, counting no more than `depth` of the distance.
pub(super) fn spread_over(piece: &Polytope, depth: f64, grid: &Grid) -> Vec<Flaw> {
    let each = piece.area() / PROBES;
    let (mut flaws, mut owed, mut random) = (Vec::new(), 0.5 * each, fastrand::Rng::with_seed(0));
    for face in &piece.faces {
        owed += face.area();
        while owed >= each {
            owed -= each;
            // Folding the square onto the triangle spreads the points evenly.
            let ([a, b, c], u, v) = (face.corners, random.f64(), random.f64());
            let (u, v) = if u + v > 1.0 { (1.0 - u, 1.0 - v) } else { (u, v) };
            let point = a + (b - a) * u + (c - a) * v + face.normal.normalize() * piece.radius;
            let nearest = grid.nearest(point);
            if nearest.distance > NEGLIGIBLE {
                flaws.push(Flaw { point, nearest, weight: each * nearest.distance.min(depth) });
            }
        }
    }
    flaws
}

/// Flaws in front of the mesh's faces that lie within a piece, weighed as in [`spread_over`]. They show
/// the holes and slots whose mouths are too small to be found from the piece's surface.
pub(super) fn in_hollows(piece: &Polytope, region: &Region, depth: f64, grid: &Grid) -> Vec<Flaw> {
    let normal = |&[a, b, c]: &[DVec3; 3]| 0.5 * (b - a).cross(c - a);
    let each = region.triangles.iter().map(|face| normal(face).length()).sum::<f64>() / WALL_PROBES;
    let (mut flaws, mut owed) = (Vec::new(), 0.5 * each);
    for face in &region.triangles {
        owed += normal(face).length();
        let area = (owed / each).floor() * each;
        if !(area > 0.0) {
            continue;
        }
        owed -= area;
        let middle = face.iter().sum::<DVec3>() / 3.0;
        let sunk = -piece.signed_distance(middle) - piece.radius - piece.coarseness;
        // A hollow is seldom much narrower than its walls are sunk.
        let out = normal(face).normalize_or_zero() * (0.25 * sunk);
        for point in [middle + out, middle - out].into_iter().filter(|_| 0.25 * sunk > NEGLIGIBLE) {
            let nearest = grid.nearest(point);
            if nearest.distance > NEGLIGIBLE {
                let share = if grid.source.shuts_in(grid.local(point)) { SHUT_IN } else { 1.0 };
                flaws.push(Flaw {
                    point,
                    nearest,
                    weight: share * area * nearest.distance.min(depth),
                });
            }
        }
    }
    flaws
}

/// A point of the piece that may be farther than `tolerance` from the mesh, if there is one.
pub(super) fn beyond(
    tolerance: f64,
    piece: &Polytope,
    region: &Region,
    grid: &Grid,
) -> Option<Flaw> {
    let flaw = |point: DVec3, nearest: Nearest| Some(Flaw { point, nearest, weight: 1.0 });
    // The inside of an open mesh has no sharp end. A piece that holds some of it could never be cut
    // exactly there, so it may hold the sheltered space around that too.
    let nearest_to = |point: DVec3| {
        let found = grid.nearest(point);
        let is_excused = !region.corners.is_empty()
            && found.distance > 0.0
            && grid.source.shelters(grid.local(point));
        Nearest { distance: if is_excused { -found.distance } else { found.distance }, ..found }
    };
    // The skin stands off by its thickness more than the core does, and in a scene file by a little more.
    let allowed = tolerance - piece.radius * f64::from(crate::hull::BALL_CORNERS);
    let mut patches: Vec<_> = piece.faces.iter().map(|face| face.corners).collect();
    while let Some(corners) = patches.pop() {
        let middle = corners.iter().sum::<DVec3>() / 3.0;
        let nearest = nearest_to(middle);
        // A distance changes no faster than the point moves. And the distance from one triangle is
        // convex, so over a patch it is greatest at a corner.
        let greatest =
            |measure: &dyn Fn(DVec3) -> f64| corners.map(measure).into_iter().fold(0.0, f64::max);
        let size = greatest(&|corner| corner.distance(middle));
        let from_triangle = greatest(&|corner| distance_from_triangle(corner, nearest.triangle));
        if from_triangle.min(nearest.distance + size) <= allowed {
            continue;
        }
        // Proving a patch that only just passes would take ever smaller ones.
        if nearest.distance > 0.9 * allowed || allowed < NEGLIGIBLE {
            return flaw(middle, nearest);
        }
        let length = |i: &usize| corners[*i].distance_squared(corners[(i + 1) % 3]);
        let longest = (0..3).max_by(|i, j| length(i).total_cmp(&length(j))).unwrap_or_default();
        let [a, b, c] = [0, 1, 2].map(|turn| corners[(longest + turn) % 3]);
        patches.extend([[a, a.midpoint(b), c], [a.midpoint(b), b, c]]);
    }
    // A hollow within the piece has walls, so it is looked for just beyond the tolerance from each.
    let beside = region.triangles.iter().flat_map(|&[a, b, c]| {
        let offset = (b - a).cross(c - a).normalize_or_zero() * (1.1 * tolerance);
        [offset, -offset].map(|offset| (a + b + c) / 3.0 + offset)
    });
    let mut within = beside.filter(|&point| piece.distance_from_core(point).is_none());
    within.find_map(|point| {
        Some(nearest_to(point))
            .filter(|nearest| nearest.distance > tolerance)
            .and_then(|n| flaw(point, n))
    })
}
