//! Normals on meshes. One that points the wrong way sends its user into the shape.

use glam::DVec3;
use standoff_core::{Mesh, Pose, Shape, Solid};
use standoff_tests::Rng;
use standoff_tests::reference::{self, wide};

use crate::cad::{Layout, Model, placed};
use crate::random::{self, between, narrow, pick};
use crate::{STEP, Tally, hunt};

const BATCH: usize = 50;

/// On or near a convex shell, an outward normal leads away from the centre.
fn closest_points(rng: &mut Rng, tally: &mut Tally) {
    let model = Model::new(pick(rng, [Layout::Single, Layout::Mirrored]), random::scale(rng), rng);
    let solid = Shape::from(model.mesh.clone().into_solid().unwrap());
    let pose = Pose::from(random::rotation(rng));
    // In a shell as thin as rounding, the far wall is as near as the near one.
    let is_thick = model.shell().inradius > 1e4 * STEP * model.size;
    for _ in 0..BATCH {
        let local = match rng.below(4) {
            0 => model.inside(rng).point,
            1 => model.outside(rng).point,
            _ => model.surface_point(rng),
        };
        let found = solid.at(pose).closest_point(narrow(placed(pose, local))).unwrap();
        tally.count(found.distance > 0.0);
        // Off the surface the normal may run to an edge, and a step of rounding then tilts it.
        let steps = f64::from(found.distance).abs() / (STEP * model.size);
        let tilt = if steps > 16.0 { 2.0 / steps } else { 0.0 };
        tally.require(
            !is_thick || wide(found.normal).dot(wide(found.point)) > -tilt * model.size,
            || format!("{found:?} faces inwards, for {local} and {pose:?}: {model:?}"),
        );
    }
}

/// A shape that lands on a flat floor meets the floor's normal, also on an edge between its tiles.
fn landings(rng: &mut Rng, tally: &mut Tally) {
    const TILES: u32 = 6;
    const TILE: f64 = 2.0;
    let scale = random::scale(rng);
    let coordinate = |line: u32| (f64::from(line) - f64::from(TILES / 2)) * TILE * scale;
    let vertex =
        |index| DVec3::new(coordinate(index % (TILES + 1)), 0.0, coordinate(index / (TILES + 1)));
    let tile = |index: u32| {
        let (near, far) = (index + index / TILES, index + index / TILES + TILES + 1);
        [[near, far, far + 1], [near, far + 1, near + 1]]
    };
    let vertices = (0..(TILES + 1).pow(2)).map(vertex).map(narrow).collect();
    let floor = Mesh::new(vertices, (0..TILES * TILES).flat_map(tile).collect()).unwrap();
    let (floor, pose) = (Shape::from(floor), Pose::from(random::rotation(rng)));
    let cube = Solid::cuboid([0.5 * scale as f32; 3]).unwrap().into();
    let shape = if rng.below(2) == 0 { cube } else { random::convex(rng, scale) };
    let up = placed(pose, DVec3::Y);
    for _ in 0..BATCH {
        // It lands with a corner, an edge or its lowest point on the lines between tiles, or anywhere.
        let turn = pose * Pose::from(random::rotation(rng));
        let tilted = (-up + wide(rng.direction()) * 1e-6).normalize();
        let lowest = reference::support(&shape.at(turn), tilted);
        let [x, z] = [(); 2].map(|()| between(rng, -1.0, 1.0) * pick(rng, [0.0, 0.0, 1.0]));
        let landed = placed(pose, DVec3::new(x, 0.0, z) * scale) - lowest;
        let [x, z] = [(); 2].map(|()| pick(rng, [-1.0, 0.0, 0.3, 1.0]));
        let back = placed(pose, DVec3::new(x, 1.0, z) * scale);
        let moving = shape.at(Pose::new(narrow(landed + back), turn.rotation()).unwrap());
        let share = pick(rng, [0.9, 1.1, 2.0]);
        let impact = moving.sweep(narrow(-back * share), &floor.at(pose)).unwrap();
        tally.count(impact.is_none());
        let right = impact.map_or(share < 1.0, |impact| {
            (f64::from(impact.fraction) * share - 1.0).abs() < 1e-3
                && wide(impact.normal).distance(-up) < 0.02
        });
        tally
            .require(right, || format!("{impact:?} by {} with {up} up: {moving:?}", -back * share));
    }
}

#[test]
fn a_solid_meshs_normals_point_outwards() {
    hunt(0.4, closest_points);
}

#[test]
fn a_flat_floor_has_one_normal() {
    hunt(0.1, landings);
}
