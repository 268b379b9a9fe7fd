//! Seeded shapes, meshes and worlds.

use std::f32::consts::{PI, TAU};

use standoff_core::{
    Body, Cloud, Compound, Hull, Layers, Mesh, Part, Pose, Ray, Shape, Solid, Vec3, World,
};

use crate::Rng;

/// How many kinds of shape [`convex`] makes.
pub const CONVEX_KINDS: usize = 9;
/// How many kinds of shape [`any`] makes.
pub const KINDS: usize = 13;

/// One of the eight solids or a hull, with the given half sizes.
pub fn convex(kind: usize, half: Vec3, rng: &mut Rng) -> Shape<'static> {
    let Vec3 { x, y, z } = half;
    let solid = match kind % CONVEX_KINDS {
        0 => Solid::sphere(x),
        1 => Solid::capsule(x, y),
        2 => Solid::cuboid([x, y, z]),
        3 => Solid::cylinder(x, y),
        4 => Solid::cone(x, y),
        5 => Solid::ellipsoid([x, y, z]),
        6 => Solid::wedge(2.0 * x, 2.0 * y, 2.0 * z),
        7 => Solid::torus(x, 0.6 * x.min(y)),
        _ => {
            let points: Vec<_> =
                (0..[12, 60][rng.below(2)]).map(|_| rng.direction() * half).collect();
            return Hull::new(&points).unwrap().into();
        }
    };
    solid.unwrap().into()
}

/// A convex shape, a compound, or an open, closed or solid mesh, of about unit size.
pub fn any(kind: usize, rng: &mut Rng) -> Shape<'static> {
    let half = rng.vector(0.3, 1.2);
    match kind % KINDS {
        9 => {
            let kinds = [rng.below(CONVEX_KINDS), rng.below(CONVEX_KINDS), 11];
            Compound::new(kinds.map(|kind| Part::new(any(kind, rng), rng.pose(0.8))).to_vec())
                .unwrap()
                .into()
        }
        10 => soup(12, 0.8, rng).into(),
        11 => blob(5, half, 0.2).into(),
        12 => blob(5, half, 0.2).into_solid().unwrap().into(),
        kind => convex(kind, half, rng),
    }
}

/// Loose triangles of about `size`, near the unit cube.
pub fn soup(triangles: u32, size: f32, rng: &mut Rng) -> Mesh<'static> {
    let mut triangle = |_| {
        let at = rng.vector(-1.0, 1.0);
        [(); 3].map(|()| at + rng.vector(-size, size))
    };
    let vertices = (0..triangles).flat_map(&mut triangle).collect();
    Mesh::new(vertices, (0..triangles).map(|i| [3 * i, 3 * i + 1, 3 * i + 2]).collect()).unwrap()
}

/// The vertices and about `4 * rings²` triangles of a closed, bumpy ellipsoid around the origin.
pub fn blob_data(rings: u32, radii: Vec3, bumps: f32) -> (Vec<Vec3>, Vec<[u32; 3]>) {
    let columns = 2 * rings;
    let vertex = |index: u32| {
        let (down, around) = (
            PI * (index / columns) as f32 / rings as f32,
            TAU * (index % columns) as f32 / columns as f32,
        );
        // The poles are exact, so that their copies weld.
        let across = if (index / columns).is_multiple_of(rings) { 0.0 } else { down.sin() };
        let unit = Vec3::new(across * around.cos(), across * around.sin(), down.cos());
        unit * radii * (1.0 + bumps * (9.0 * unit.x).sin() * (7.0 * unit.y + 5.0 * unit.z).cos())
    };
    let quad = |index: u32| {
        let next = index - index % columns + (index + 1) % columns;
        [[index, index + columns, next + columns], [index, next + columns, next]]
    };
    (
        (0..columns * (rings + 1)).map(vertex).collect(),
        (0..columns * rings).flat_map(quad).collect(),
    )
}

/// The mesh of [`blob_data`].
pub fn blob(rings: u32, radii: Vec3, bumps: f32) -> Mesh<'static> {
    let (vertices, triangles) = blob_data(rings, radii, bumps);
    Mesh::new(vertices, triangles).unwrap()
}

/// A closed box of twelve triangles.
pub fn box_mesh(half: Vec3) -> Mesh<'static> {
    let corners: Vec<_> = (0..8)
        .map(|i| half * Vec3::from([1, 2, 4].map(|bit| if i & bit == 0 { -1.0 } else { 1.0 })))
        .collect();
    let hull = Hull::new(&corners).unwrap();
    Mesh::new(hull.vertices().to_vec(), hull.triangles().to_vec()).unwrap()
}

/// A body of any kind within `spread` of the origin, on random layers, and now and then not pickable.
pub fn body(spread: f32, rng: &mut Rng) -> Body<'static> {
    let body = Body::new(any(rng.below(KINDS), rng), rng.pose(spread)).with_id(rng.bits());
    body.with_layers(Layers::from_bits(rng.below(8) as u32)).with_pickable(rng.below(8) > 0)
}

/// A world of one shape at the origin.
pub fn world_of<'a>(shape: impl Into<Shape<'a>>) -> World<'a> {
    let mut world = World::new();
    world.add(Body::new(shape, Pose::IDENTITY)).unwrap();
    world
}

/// A ray that starts within `spread` of the origin, heads for within `aim` of it, and has now and
/// then a near limit.
pub fn ray(spread: f32, aim: f32, rng: &mut Rng) -> Ray {
    let origin = rng.vector(-spread, spread);
    let ray =
        Ray::new(origin, rng.vector(-aim, aim) - origin, rng.range(0.5, 4.0) * spread).unwrap();
    ray.with_near(if rng.below(4) == 0 { rng.range(0.0, 0.5 * spread) } else { 0.0 }).unwrap()
}

/// Rays from `origin` through every vertex and the middle of every edge.
pub fn rays_at_seams(mesh: &Mesh, origin: Vec3) -> Vec<Ray> {
    let targets = (0..mesh.triangles().len() as u32).flat_map(|index| {
        let [a, b, c] = mesh.triangle(index).unwrap().corners();
        [a, b, c, (a + b) * 0.5, (b + c) * 0.5, (c + a) * 0.5]
    });
    targets.map(|target| Ray::new(origin, target - origin, f32::INFINITY).unwrap()).collect()
}

/// A cloud of up to 80 points in about the unit cube.
pub fn cloud(rng: &mut Rng) -> Cloud<'static> {
    let points = (0..1 + rng.below(80)).map(|_| rng.vector(-1.0, 1.0)).collect();
    Cloud::new(points, rng.range(0.05, 0.3)).unwrap()
}

/// Factors for [`Mesh::scaled`], some of them negative.
pub fn scale(rng: &mut Rng) -> Vec3 {
    let signs = [(); 3].map(|()| if rng.below(3) == 0 { -1.0 } else { 1.0 });
    rng.vector(0.2, 2.0) * Vec3::from(signs)
}

/// A world with a body of every kind of [`any`], and with clouds and scaled meshes.
pub fn every_kind(spread: f32, rng: &mut Rng) -> World<'static> {
    let shared = blob(6, Vec3::splat(0.8), 0.2);
    let mut shapes: Vec<Shape> = (0..KINDS).map(|kind| any(kind, rng)).collect();
    for mesh in [shared.clone(), shared.into_solid().unwrap()] {
        let [first, second] = [(); 2].map(|()| mesh.clone().scaled(scale(rng)).unwrap());
        let parts = vec![Part::new(first, rng.pose(1.0)), Part::new(cloud(rng), rng.pose(1.0))];
        shapes.extend([second.into(), cloud(rng).into(), Compound::new(parts).unwrap().into()]);
    }
    let mut world = World::new();
    for (id, shape) in (0..).zip(shapes) {
        let body = Body::new(shape, rng.pose(spread)).with_id(id);
        world.add(body.with_layers(Layers::from_bits(1 + rng.below(7) as u32))).unwrap();
    }
    world
}
