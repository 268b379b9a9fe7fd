//! Points in bulk and crossings, against f64 references.

use glam::DVec3;
use standoff_core::bulk::{BulkError, Inside, ScalarCaster, SurfaceQuery};
use standoff_core::{Body, Cloud, Error, Mask, Mesh, Ray, Scene, Shape, Solid, Vec3, World};
use standoff_simd::SimdCaster;
use standoff_tests::reference::{self, wide};
use standoff_tests::{Rng, shapes};

fn paths(scene: &Scene<'static>) -> [Box<dyn SurfaceQuery>; 3] {
    [
        Box::new(ScalarCaster::new(scene).unwrap()),
        Box::new(SimdCaster::new(scene).unwrap()),
        Box::new(SimdCaster::four_wide(scene).unwrap()),
    ]
}

fn triangles(mesh: &Mesh) -> Vec<[DVec3; 3]> {
    (0..mesh.triangles().len() as u32)
        .map(|index| mesh.triangle(index).unwrap().corners().map(wide))
        .collect()
}

#[test]
fn the_closest_body_is_the_least_of_all() {
    let (rng, mut world) = (&mut Rng(1), World::new());
    world.add_all((0..60).map(|_| shapes::body(3.0, rng))).unwrap();
    let stretched = shapes::blob(8, Vec3::splat(1.0), 0.2)
        .into_solid()
        .unwrap()
        .scaled([2.0, -0.5, 1.0])
        .unwrap();
    let cloud = Cloud::new((0..40).map(|_| rng.vector(-2.0, 2.0)).collect(), 0.2).unwrap();
    world
        .add_all(
            [Shape::from(stretched), cloud.into()].map(|shape| Body::new(shape, rng.pose(3.0))),
        )
        .unwrap();
    let points: Vec<_> = (0..1200).map(|_| rng.vector(-4.0, 4.0)).collect();
    for mask in [Mask::ALL, Mask::from_bits(5)] {
        let seen: Vec<_> = world.bodies().filter(|(_, body)| mask.admits(body.layers())).collect();
        let least = |&point: &Vec3| {
            let each = seen
                .iter()
                .map(|(handle, body)| (*handle, body.posed().closest_point(point).unwrap()));
            each.min_by(|a, b| a.1.distance.total_cmp(&b.1.distance)).unwrap()
        };
        let expected: Vec<_> = points.iter().map(least).collect();
        for path in paths(&world) {
            let (mut closest, mut distances, mut contained) =
                (vec![None; 1200], vec![0.0; 1200], vec![false; 1200]);
            path.closest_points(&points, mask, Inside::Solids, &mut closest).unwrap();
            path.signed_distances(&points, mask, Inside::Solids, &mut distances).unwrap();
            path.contains(&points, mask, Inside::Solids, &mut contained).unwrap();
            for (index, (body, own)) in expected.iter().enumerate() {
                let found = closest[index].unwrap();
                assert_eq!((found.body, found.result.part), (*body, own.part));
                assert!((found.result.distance - own.distance).abs() < 1e-4, "{found:?} {own:?}");
                assert!(
                    ((found.result.point - points[index]).length() - own.distance.abs()).abs()
                        < 2e-4
                );
                assert_eq!(
                    (distances[index], contained[index]),
                    (found.result.distance, own.distance < 0.0)
                );
            }
            assert!((30..600).contains(&contained.iter().filter(|&&inside| inside).count()));
        }
    }
}

#[test]
fn an_open_mesh_is_signed_by_its_winding_number() {
    let rng = &mut Rng(2);
    for scale in [1.0, 1e-18, 1e18] {
        let (vertices, mut faces) = shapes::blob_data(20, Vec3::new(1.0, 0.7, 1.2) * scale, 0.15);
        faces.truncate(faces.len() * 4 / 5);
        faces.retain(|_| rng.below(50) > 0);
        let mesh = Mesh::new(vertices, faces).unwrap();
        let (corners, world) = (triangles(&mesh), shapes::world_of(mesh));
        let points: Vec<_> = (0..300).map(|_| rng.vector(-1.0, 1.0) * scale).collect();
        let exact = |&point: &Vec3| {
            let angle = |corners: &[DVec3; 3]| {
                let [a, b, c] = corners.map(|corner| (corner - wide(point)).normalize());
                2.0 * a.dot(b.cross(c)).atan2(1.0 + a.dot(b) + b.dot(c) + c.dot(a))
            };
            let gap = |&corners: &[DVec3; 3]| {
                reference::closest_on_triangle(corners, wide(point)).distance(wide(point))
            };
            let number = corners.iter().map(angle).sum::<f64>() / (4.0 * std::f64::consts::PI);
            (number, corners.iter().map(gap).fold(f64::MAX, f64::min))
        };
        let expected: Vec<_> = points.iter().map(exact).collect();
        for path in paths(&world) {
            let (mut signed, mut plain) = (vec![0.0; 300], vec![0.0; 300]);
            path.signed_distances(&points, Mask::ALL, Inside::Winding, &mut signed).unwrap();
            path.signed_distances(&points, Mask::ALL, Inside::Solids, &mut plain).unwrap();
            for ((&signed, plain), &(number, distance)) in signed.iter().zip(plain).zip(&expected) {
                assert!(
                    signed.abs() == plain
                        && (f64::from(plain) - distance).abs() < 1e-6 * f64::from(scale)
                );
                assert!(
                    (number - 0.5).abs() < 0.05 || (signed < 0.0) == (number > 0.5),
                    "{number}"
                );
            }
            assert!((60..240).contains(&signed.iter().filter(|&&distance| distance < 0.0).count()));
        }
    }
}

#[test]
fn bad_points_are_refused_and_an_empty_scene_is_far() {
    for path in paths(&World::new()) {
        let mut distances = [0.0];
        let mut ask = |points: &[Vec3]| {
            path.signed_distances(points, Mask::ALL, Inside::Solids, &mut distances)
        };
        assert_eq!(ask(&[Vec3::splat(f32::NAN)]), Err(Error::NotFinite.into()));
        assert_eq!(ask(&[]), Err(BulkError::OutputLength { rays: 0, output: 1 }));
        assert_eq!((ask(&[Vec3::ZERO]), distances), (Ok(()), [f32::INFINITY]));
    }
}

#[test]
fn crossings_of_solids_are_where_their_implicit_functions_change_sign() {
    let (rng, mut crossings, mut counts) = (&mut Rng(3), Vec::new(), [0; 5]);
    for kind in 0..5 * shapes::CONVEX_KINDS {
        let ring = Solid::torus(1.0, 0.4).unwrap().into();
        let shape =
            if kind % 5 == 0 { ring } else { shapes::convex(kind, rng.vector(0.5, 1.2), rng) };
        let (pose, mut world) = (rng.pose(0.3), World::new());
        world.add(Body::new(shape.clone(), pose)).unwrap();
        let rays: Vec<_> = (0..60).map(|_| shapes::ray(2.0, 0.7, rng)).collect();
        for path in paths(&world) {
            path.crossings(&rays, Mask::ALL, &mut crossings).unwrap();
            for (index, ray) in rays.iter().enumerate() {
                let height = |distance: f32| {
                    reference::implicit(&shape, reference::local(pose, wide(ray.at(distance))))
                };
                let own: Vec<_> =
                    crossings.iter().filter(|crossing| crossing.ray == index).collect();
                let starts_inside = height(ray.near()) < 0.0;
                for (nth, crossing) in own.iter().enumerate() {
                    assert!(height(crossing.hit.distance).abs() < 1e-4, "{shape:?} {crossing:?}");
                    assert_eq!(
                        crossing.enters,
                        (nth % 2 == 1) == starts_inside,
                        "{shape:?} {own:?}"
                    );
                }
                for step in 0..=40 {
                    let distance = ray.near() + (ray.reach() - ray.near()) * step as f32 / 40.0;
                    let passed =
                        own.iter().filter(|crossing| crossing.hit.distance < distance).count();
                    let is_inside = starts_inside != (passed % 2 == 1);
                    assert!(
                        height(distance).abs() < 1e-4 || is_inside == (height(distance) < 0.0),
                        "{shape:?} {ray:?}"
                    );
                }
                counts[own.len()] += 1;
            }
        }
    }
    assert!(counts.iter().all(|&count| count > 0), "{counts:?}");
}

#[test]
fn crossings_of_meshes_are_every_triangle_once() {
    let (rng, mut crossings) = (&mut Rng(4), Vec::new());
    let soup = shapes::soup(200, 0.5, rng).scaled([1.0, -2.0, 0.5]).unwrap();
    let (corners, rays) =
        (triangles(&soup), (0..1100).map(|_| shapes::ray(2.0, 0.7, rng)).collect::<Vec<_>>());
    let crossed = |(index, ray): (usize, &Ray)| {
        let mut hits: Vec<_> = (0..)
            .zip(&corners)
            .filter_map(|(triangle, &[a, b, c])| {
                let enters = (b - a).cross(c - a).dot(wide(ray.direction())) < 0.0;
                Some((reference::ray_triangle(ray, [a, b, c])?, (index, Some(triangle), enters)))
            })
            .collect();
        hits.sort_by(|a, b| a.0.total_cmp(&b.0));
        hits.into_iter().map(|(_, hit)| hit)
    };
    let expected: Vec<_> = rays.iter().enumerate().flat_map(crossed).collect();
    assert!(expected.len() > 2000);
    for path in paths(&shapes::world_of(soup)) {
        path.crossings(&rays, Mask::ALL, &mut crossings).unwrap();
        assert!(
            crossings
                .iter()
                .map(|it| (it.ray, it.hit.triangle, it.enters))
                .eq(expected.iter().copied())
        );
    }

    // From inside a box, a ray through an edge or a corner leaves once.
    let cube = shapes::box_mesh(Vec3::splat(1.0)).into_solid().unwrap();
    let rays = shapes::rays_at_seams(&cube, Vec3::ZERO);
    for path in paths(&shapes::world_of(cube)) {
        path.crossings(&rays, Mask::ALL, &mut crossings).unwrap();
        assert!(
            crossings
                .iter()
                .map(|it| (it.ray, it.enters))
                .eq((0..rays.len()).map(|ray| (ray, false)))
        );
    }
}

#[test]
fn on_the_surface_the_normal_points_out_however_the_mesh_is_wound() {
    let half = Vec3::new(1.0, 0.5, 2.0);
    let (outward, rng) = (shapes::box_mesh(half), &mut Rng(8));
    let inward = outward.triangles().iter().map(|&[a, b, c]| [a, c, b]).collect();
    for mesh in [Mesh::new(outward.vertices().into(), inward).unwrap(), outward] {
        let world = shapes::world_of(mesh);
        let normals: Vec<_> =
            (0..60).map(|at| [Vec3::X, Vec3::Y, Vec3::Z][at % 3] * [1.0, -1.0][at % 2]).collect();
        let on_face = |&normal: &Vec3| {
            (normal + rng.vector(-0.9, 0.9) * (Vec3::splat(1.0) - normal.abs())) * half
        };
        let points: Vec<_> = normals.iter().map(on_face).collect();
        for path in paths(&world) {
            let mut found = vec![None; points.len()];
            path.closest_points(&points, Mask::ALL, Inside::Winding, &mut found).unwrap();
            for (found, &normal) in found.iter().zip(&normals) {
                assert!(found.unwrap().result.normal.dot(normal) > 0.999, "{found:?}");
            }
        }
    }
}

#[test]
fn a_ray_of_no_length_hits_the_compound_that_it_is_in() {
    use standoff_core::bulk::{RayCaster, ScalarCaster};
    use standoff_core::{Body, Compound, Part, Ray, World};
    let (rng, mut inside) = (&mut Rng(9), 0);
    for round in 0..300 {
        let shape = |at: usize| shapes::any((round + at) % shapes::KINDS, rng);
        let shapes: Vec<_> = (0..3)
            .map(shape)
            .filter(|it| !matches!(it, standoff_core::Shape::Compound(_)))
            .collect();
        let parts = shapes.into_iter().map(|shape| Part::new(shape, rng.pose(0.7))).collect();
        let mut world = World::new();
        let body = world.add(Body::new(Compound::new(parts).unwrap(), rng.pose(0.5))).unwrap();
        let mut rays = Vec::new();
        for at in 0..60 {
            let direction = [rng.direction(), Vec3::X, -Vec3::Z][at % 3];
            let (point, near) = (rng.vector(-1.0, 1.0), [0.0, 0.7][at % 2]);
            if world.body(body).unwrap().posed().closest_point(point).unwrap().distance < -1e-4 {
                rays.push(
                    Ray::new(point - direction * near, direction, near)
                        .unwrap()
                        .with_near(near)
                        .unwrap(),
                );
            }
        }
        let mut found =
            vec![rays.iter().map(|ray| world.cast(ray, Mask::ALL)).collect::<Vec<_>>(); 3];
        ScalarCaster::new(&world).unwrap().cast(&rays, Mask::ALL, &mut found[1]).unwrap();
        standoff_simd::SimdCaster::new(&world)
            .unwrap()
            .cast(&rays, Mask::ALL, &mut found[2])
            .unwrap();
        for (path, hits) in found.iter().enumerate() {
            for (hit, ray) in hits.iter().zip(&rays) {
                assert!(hit.is_some_and(|hit| hit.inside), "{round}, path {path}: {ray:?} {hit:?}");
            }
        }
        inside += rays.len();
    }
    assert!(inside > 2000, "{inside}");
}
