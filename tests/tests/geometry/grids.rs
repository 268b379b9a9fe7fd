//! Voxel maps and height fields against the same solids as compounds, and against f64 brute force.

use standoff_core::bulk::{RayCaster, ScalarCaster, SurfaceQuery};
use standoff_core::internal::baking::seal;
use standoff_core::model::Model;
use standoff_core::{
    Aabb, Body, Budget, Compound, Error, HeightField, Mask, Part, Pose, Ray, Sensor, Shape, Solid,
    Solver, Space, Vec3, VoxelMap,
};
use standoff_import::{SceneFile, SceneReader};
use standoff_simd::SimdCaster;
use standoff_tests::reference::{closest_on_triangle, wide};
use standoff_tests::{Rng, maps, shapes};

use crate::{assert_mixed, assert_near};

/// A small shape of any kind, with a pose near the grid's cells.
fn visitor(kind: usize, grid: &Shape, at: Pose, rng: &mut Rng) -> (Shape<'static>, Pose) {
    let half = rng.vector(0.04, 0.2);
    let shape = match kind % 12 {
        9 => shapes::blob(4, half, 0.1).into_solid().unwrap().into(),
        10 => shapes::soup(12, 0.1, rng).into(),
        11 => {
            let parts =
                [0, 2].map(|kind| Part::new(shapes::convex(kind, half, rng), rng.pose(0.1)));
            Compound::new(parts.into()).unwrap().into()
        }
        kind => shapes::convex(kind, half, rng),
    };
    (shape, at * Pose::new(point_near(grid, rng), rng.rotation()).unwrap())
}

fn point_near(grid: &Shape, rng: &mut Rng) -> Vec3 {
    match grid {
        Shape::HeightField(_) => {
            rng.vector(-1.3, 1.3) * Vec3::new(1.0, 1.0, 0.7) + Vec3::new(1.0, 1.0, 0.0)
        }
        _ => rng.vector(-1.3, 1.3),
    }
}

#[test]
fn separations_are_those_of_the_same_solid_as_a_compound() {
    let (rng, mut apart) = (&mut Rng(1), 0);
    for kind in 0..9 {
        let ([grid, compound], pose) = (maps::grid_and_compound(kind, rng), rng.pose(3.0));
        for case in 0..96 {
            let (shape, at) = visitor(case, &grid, pose, rng);
            let (own, grid, compound) = (shape.at(at), grid.at(pose), compound.at(pose));
            let (found, expected) = (own.separation(&grid), own.separation(&compound));
            assert!(found.lower <= found.value && found.value <= found.upper, "{found:?}");
            assert!(found.lower <= expected.upper, "{found:?} against {expected:?}");
            if expected.lower > 0.0 {
                apart += 1;
                assert_near(found.value, expected.value, 1e-4);
                assert_near(grid.separation(&own).value, expected.value, 1e-4);
                assert_near((found.point_b - found.point_a).dot(found.normal), found.value, 1e-4);
                assert!(
                    expected.lower <= found.upper && found.upper - found.lower < 2e-4,
                    "{found:?}"
                );
            } else {
                assert!(found.value < 1e-4, "{found:?} against {expected:?}");
            }
            for margin in
                [0.0, 0.05].into_iter().filter(|margin| (expected.value - margin).abs() > 2e-4)
            {
                assert_eq!(own.is_within(&grid, margin), expected.value < margin);
            }
            for units in [0, 6_000, 20_000, 100_000] {
                let short = Solver::new().with_budget(Budget::new(units)).separation(&own, &grid);
                assert!(
                    short.lower <= expected.upper.max(0.0),
                    "{units}: {short:?} against {expected:?}"
                );
            }
        }
    }
    assert_mixed(apart, 9 * 96);
}

#[test]
fn two_grids_are_as_far_apart_as_their_compounds() {
    let rng = &mut Rng(2);
    for case in 0..9 {
        let ([a, of_a], [b, of_b]) =
            (maps::grid_and_compound(case, rng), maps::grid_and_compound(case / 3, rng));
        let pose = Pose::new([0.0, 0.0, rng.range(4.5, 5.0)], rng.rotation()).unwrap();
        let found = a.at(Pose::IDENTITY).separation(&b.at(pose)).value;
        assert_near(
            found.max(0.0),
            of_a.at(Pose::IDENTITY).separation(&of_b.at(pose)).value.max(0.0),
            2e-4,
        );
    }
}

#[test]
fn cells_inside_a_solid_mesh_overlap_it() {
    let map = maps::voxel_map(0.2, &mut Rng(3));
    let (specks, walls) = (Shape::from(map.shape(Space::Free)), shapes::box_mesh(Vec3::splat(3.0)));
    for (mesh, overlaps) in [(walls.clone(), false), (walls.into_solid().unwrap(), true)] {
        let (mesh, specks) = (Shape::from(mesh), specks.at(Pose::IDENTITY));
        assert_eq!(mesh.at(Pose::IDENTITY).is_within(&specks, 0.0), overlaps);
        assert_eq!(specks.separation(&mesh.at(Pose::IDENTITY)).value < 0.0, overlaps);
    }
}

#[test]
fn sweeps_stop_where_they_do_on_the_compound() {
    let (rng, mut hits, mut cases) = (&mut Rng(4), 0, 0);
    for kind in 0..6 {
        let ([grid, compound], pose) = (maps::grid_and_compound(kind, rng), rng.pose(3.0));
        for case in 0..72 {
            let ((shape, at), motion) = (visitor(case, &grid, pose, rng), rng.direction() * 1.5);
            if shape.at(at).is_within(&compound.at(pose), 1e-3) {
                continue;
            }
            let travel = |fixed: &Shape| {
                shape.at(at).sweep(motion, &fixed.at(pose)).unwrap().map_or(1.5, |it| it.distance)
            };
            assert_near(travel(&grid), travel(&compound), 2e-3);
            let back = grid.at(pose).sweep(-motion, &shape.at(at)).unwrap();
            assert_near(back.map_or(1.5, |it| it.distance), travel(&compound), 2e-3);
            (hits, cases) = (hits + usize::from(back.is_some()), cases + 1);
        }
    }
    assert_mixed(hits, cases);
}

#[test]
fn a_foot_slides_on_level_ground_and_its_depth_is_measured_upwards() {
    let ground = Shape::from(HeightField::new(vec![0.0; 101 * 101], 101, [0.05; 2]).unwrap());
    let ground = ground.at(Pose::IDENTITY);
    for foot in
        [Solid::sphere(0.03), Solid::cuboid([0.1, 0.05, 0.03])].map(|it| Shape::from(it.unwrap()))
    {
        for z in [0.2, 0.03, 0.02, 0.001, -0.01, -0.7] {
            let foot = foot.at(Pose::at([2.51, 2.43, z]).unwrap());
            let found = ground.separation(&foot);
            assert_near(found.value, z - 0.03, 2e-5);
            assert!(found.normal.z > 0.999, "{found:?}");
            assert!(foot.sweep([0.0, 0.0, 1.0], &ground).unwrap().is_none());
            let down = foot.sweep([0.0, 0.0, -1.0], &ground).unwrap().unwrap();
            assert_near(down.distance, (z - 0.03).max(0.0), 1e-4);
        }
        assert_eq!(
            foot.at(Pose::at([1.0, 1.0, 0.03]).unwrap()).sweep([1.0, 0.7, 0.0], &ground),
            Ok(None)
        );
    }
}

#[test]
fn leaving_a_map_is_an_obstacle_unless_it_is_said_to_be_free() {
    let mut map = VoxelMap::new([0.0; 3], [1.0; 3], 0.1).unwrap();
    let ball = Shape::from(Solid::sphere(0.1).unwrap());
    map.declare_free(&ball.at(Pose::IDENTITY), 9.0).unwrap();
    let walled = Shape::from(map.shape(Space::Occupied));
    let world = shapes::world_of(walled.clone());
    for outward in [Vec3::X, Vec3::Y, Vec3::Z, -Vec3::X, -Vec3::Y, -Vec3::Z] {
        let ball = |by: f32| ball.at(Pose::at(Vec3::splat(0.5) + outward * by).unwrap());
        assert_near(world.nearest(&ball(0.3), Mask::ALL).unwrap().result.value, 0.1, 1e-5);
        assert_near(
            world.sweep(&ball(0.0), outward, Mask::ALL).unwrap().unwrap().result.distance,
            0.4,
            1e-4,
        );
        for by in [0.45, 1.5, 20.0, 500.0] {
            assert!(world.nearest(&ball(by), Mask::ALL).unwrap().result.value < 0.0);
            for open in
                [map.shape(Space::Free), map.shape(Space::Occupied).with_outside(Space::Free)]
            {
                assert!(!ball(by).is_within(&Shape::from(open).at(Pose::IDENTITY), 1.0));
            }
        }
        assert_eq!(world.cast(&Ray::new(outward * 3.0, -outward, 9.0).unwrap(), Mask::ALL), None);
    }
}

#[test]
fn a_point_is_as_far_from_a_map_as_from_the_nearest_cell_of_the_other_kind() {
    let (rng, mut inside) = (&mut Rng(5), 0);
    for unknown in [Space::Occupied, Space::Free, Space::Occupied, Space::Occupied] {
        let map = maps::voxel_map(0.11, rng);
        let (shape, bounds) = (Shape::from(map.shape(unknown)), map.bounds());
        let cells: Vec<_> = maps::cell_centers(&map)
            .map(|at| (wide(at), maps::is_obstacle(&map, unknown, at)))
            .collect();
        for _ in 0..100 {
            let point = rng.vector(-0.95, 0.95);
            let is_inside =
                bounds.closest_point(point) == point && maps::is_obstacle(&map, unknown, point);
            let to_cell = |at: glam::DVec3| {
                ((wide(point) - at).abs() - 0.055).max(glam::DVec3::ZERO).length()
            };
            let nearest = cells
                .iter()
                .filter(|cell| cell.1 != is_inside)
                .map(|cell| to_cell(cell.0))
                .fold(f64::MAX, f64::min);
            let to_side = wide((point - bounds.min()).min(bounds.max() - point)).min_element();
            let found = shape.at(Pose::IDENTITY).closest_point(point).unwrap();
            assert_near(
                found.distance,
                if is_inside { -nearest.min(to_side) } else { nearest },
                1e-5,
            );
            assert_near((found.point + found.normal * found.distance - point).length(), 0.0, 1e-5);
            inside += usize::from(is_inside);
        }
    }
    assert_mixed(inside, 400);
}

#[test]
fn a_buried_point_is_as_deep_as_the_nearest_triangle_side_or_hole() {
    let (rng, mut buried) = (&mut Rng(6), 0);
    for _ in 0..4 {
        let field = maps::rough_ground(rng);
        let (shape, prisms, tops) =
            (Shape::from(field.clone()), maps::prisms(&field), maps::triangles(&field));
        let [across, along] = field.spacing().map(f64::from);
        for _ in 0..150 {
            let point = point_near(&shape, rng);
            let found = shape.at(Pose::IDENTITY).closest_point(point).unwrap();
            assert_near((found.point + found.normal * found.distance - point).length(), 0.0, 1e-4);
            let outside = prisms.at(Pose::IDENTITY).closest_point(point).unwrap().distance;
            if outside > 0.0 {
                assert_near(found.distance, outside, 1e-4);
                continue;
            }
            let (at, mut depth) = (wide(point), f64::from(point.z - field.floor()));
            for top in &tops {
                depth = depth.min(closest_on_triangle(top.corners().map(wide), at).distance(at));
            }
            // The ring of cells around the field counts as holes.
            for (column, row) in (-1..field.columns() as i32)
                .flat_map(|x| (-1..field.rows() as i32).map(move |y| (x, y)))
            {
                if field.triangles(column as usize, row as usize).is_none() {
                    let off = |at: f64, cell: i32, size: f64| {
                        ((at / size - f64::from(cell) - 0.5).abs() - 0.5).max(0.0) * size
                    };
                    depth = depth.min(off(at.x, column, across).hypot(off(at.y, row, along)));
                }
            }
            assert_near(found.distance, -depth, 1e-5);
            buried += 1;
        }
    }
    assert_mixed(buried, 600);
}

#[test]
fn rays_hit_and_cross_what_they_do_in_the_compound() {
    let (rng, mut hits) = (&mut Rng(7), 0);
    for kind in 0..9 {
        let ([grid, compound], pose) = (maps::grid_and_compound(kind, rng), rng.pose(3.0));
        let ray = |case: usize| {
            let along = [Vec3::X, -Vec3::Y, -Vec3::Z, Vec3::Z]
                .get(case % 16)
                .copied()
                .unwrap_or(rng.direction());
            let pose =
                pose * Pose::at(point_near(&grid, rng) - along * rng.range(0.0, 1.0)).unwrap();
            let ray =
                Ray::new(pose.position(), pose.rotation().rotate(along), [0.8, 9.0][case % 2])
                    .unwrap();
            ray.with_near([0.0, 0.0, 0.3][case % 3]).unwrap()
        };
        let rays: Vec<_> = (0..400).map(ray).collect();
        let mut world = standoff_core::World::new();
        world.add(Body::new(grid.clone(), pose)).unwrap();
        let (mut by_lanes, mut crossings) = (vec![None; rays.len()], vec![]);
        SimdCaster::new(&world).unwrap().cast(&rays, Mask::ALL, &mut by_lanes).unwrap();
        ScalarCaster::new(&world).unwrap().crossings(&rays, Mask::ALL, &mut crossings).unwrap();
        for (index, (ray, by_lanes)) in rays.iter().zip(by_lanes).enumerate() {
            let (found, expected) = (grid.at(pose).cast(ray), compound.at(pose).cast(ray));
            assert_eq!(
                (found.is_some(), by_lanes.is_some()),
                (expected.is_some(), expected.is_some()),
                "{ray:?}"
            );
            let (Some(found), Some(expected)) = (found, expected) else { continue };
            hits += 1;
            assert_near(found.distance, expected.distance, 2e-4);
            assert_near(by_lanes.unwrap().distance, found.distance, 1e-4);
            assert!(
                found.inside == expected.inside && found.normal.dot(expected.normal) > 0.999,
                "{found:?} {expected:?}"
            );
            // Between one crossing and the next, the ray is wholly inside or wholly outside.
            let own = crossings
                .iter()
                .filter(|it| it.ray == index)
                .map(|it| (it.hit.distance, it.enters));
            let (mut from, mut is_inside) = (ray.near(), found.inside);
            for (to, enters) in
                own.map(|(to, enters)| (to, Some(enters))).chain([(ray.reach(), None)])
            {
                assert_ne!(enters, Some(is_inside));
                for share in [0.1, 0.5, 0.9].into_iter().filter(|_| to - from > 1e-2) {
                    let away = compound
                        .at(pose)
                        .closest_point(ray.at(from + share * (to - from)))
                        .unwrap()
                        .distance;
                    assert!(
                        away.abs() < 1e-4 || (away < 0.0) == is_inside,
                        "{kind}: {ray:?} from {from} to {to}, {away}"
                    );
                }
                (from, is_inside) = (to, !is_inside);
            }
        }
    }
    assert_mixed(hits, 9 * 400);
}

#[test]
fn scans_of_the_ground_in_lanes_are_those_of_core() {
    let (rng, mut hits, mut rays) = (&mut Rng(12), 0, 0);
    let sensors = [
        Sensor::grid(17, 11, [0.13; 2]),
        Sensor::lidar(90, 16, -0.6, 0.2),
        Sensor::camera(40, 24, 1.0),
    ];
    for case in 0..90 {
        let field = match case % 5 {
            0 => maps::terrain(300, 0.02),
            1 => HeightField::new(vec![0.1; 900], 30, [0.07; 2]).unwrap(),
            _ => maps::rough_ground(rng),
        };
        let (ground, mut world) = (Shape::from(field), standoff_core::World::new());
        let pose = if case % 2 == 0 { Pose::IDENTITY } else { rng.pose(3.0) };
        world.add(Body::new(ground.clone(), pose)).unwrap();
        let sensor = sensors[case % 3].unwrap().with_range([0.0, 0.2][case / 45], 4.0).unwrap();
        let turn = if case % 4 < 2 { Default::default() } else { rng.rotation() };
        let view = pose * Pose::new(point_near(&ground, rng) + Vec3::Z * 0.4, turn).unwrap();
        let mut found = vec![None; sensor.ray_count()];
        SimdCaster::new(&world).unwrap().scan_hits(&sensor, view, Mask::ALL, &mut found).unwrap();
        let differs = |(ray, found): &(Ray, Option<standoff_core::Hit>)| match (
            found,
            world.cast(ray, Mask::ALL),
        ) {
            (Some(a), Some(b)) => {
                (a.distance - b.distance).abs() > 1e-4
                    || a.normal.dot(b.normal) < 0.999
                    || a.inside != b.inside
            }
            (a, b) => a.is_some() != b.is_some(),
        };
        (hits, rays) = (hits + found.iter().flatten().count(), rays + found.len());
        // A ray that grazes an edge may go either way.
        let different: Vec<_> = sensor.rays(view).zip(found).filter(differs).collect();
        assert!(different.len() <= 1, "{case}: {different:?}");
    }
    assert_mixed(hits, rays);
}

#[test]
fn no_ray_slips_through_a_corner_or_an_edge_of_the_ground() {
    let (rng, field) = (&mut Rng(8), maps::terrain(70, 0.37));
    let (mesh, ground) = (maps::surface(&field), Shape::from(field));
    let is_well_inside = |at: &Vec3| at.x.min(at.y) > 0.1 && at.x.max(at.y) < 25.4;
    let (mut rays, mut targets) = (vec![], vec![]);
    for &[a, b, c] in mesh.triangles() {
        let [a, b, c] = [a, b, c].map(|at| mesh.vertices()[at as usize]);
        for target in [a, (a + b) * 0.5, (a + c) * 0.5].into_iter().filter(is_well_inside) {
            // These are steeper than any slope, so each meets the ground at its target.
            for along in [-Vec3::Z, Vec3::new(0.5, 0.5, -1.0), rng.vector(-0.4, 0.4) - Vec3::Z] {
                let ray = Ray::new(target - along * 7.0, along, f32::INFINITY).unwrap();
                let hit = ground.at(Pose::IDENTITY).cast(&ray).unwrap();
                assert!(
                    (hit.point - target).length() < 2e-5 && hit.normal.z > 0.8,
                    "{hit:?} for {target:?}"
                );
                rays.push(ray);
                targets.push(target);
            }
        }
    }
    let world = shapes::world_of(ground);
    for caster in [SimdCaster::new, SimdCaster::four_wide] {
        let mut hits = vec![None; rays.len()];
        caster(&world).unwrap().cast(&rays, Mask::ALL, &mut hits).unwrap();
        for (hit, &target) in hits.into_iter().map(Option::unwrap).zip(&targets) {
            assert!(
                (hit.point - target).length() < 2e-5 && hit.normal.z > 0.8,
                "{hit:?} for {target:?}"
            );
        }
    }
}

#[test]
fn rays_in_lanes_find_the_nearest_of_several_fields_and_bodies() {
    let (rng, mut hits, mut count) = (&mut Rng(13), 0, 0);
    for case in 0..12 {
        let mut world = standoff_core::World::new();
        // A long strip, whose tiles are of every size and whose rays run far.
        let strip =
            (0..3 * 6000).map(|at| 0.3 * (0.002 * (at % 6000) as f32).sin() - 0.8).collect();
        let strip = HeightField::new(strip, 6000, [0.001, 1.0]).unwrap();
        world.add(Body::new(strip, Pose::at([-3.0, -1.0, 0.0]).unwrap())).unwrap();
        for _ in 0..3 {
            let place = Pose::at(rng.vector(-2.0, 0.0) * Vec3::new(1.0, 1.0, 0.3)).unwrap();
            world.add(Body::new(maps::rough_ground(rng), place)).unwrap();
            world.add(Body::new(shapes::blob(8, Vec3::splat(0.3), 0.1), rng.pose(1.0))).unwrap();
        }
        let (lidar, pose) = (
            Sensor::lidar(91, 13, -0.9, 0.1).unwrap(),
            maps::looking(rng.vector(0.6, 1.5), Vec3::ZERO),
        );
        let rays: Vec<_> =
            lidar.rays(pose).chain((0..3000).map(|_| shapes::ray(3.0, 1.0, rng))).collect();
        let mut caster = [SimdCaster::new, SimdCaster::four_wide][case % 2](&world).unwrap();
        let (mut found, mut blocked) = (vec![None; rays.len()], vec![false; rays.len()]);
        let mut ranges = vec![0.0; rays.len()];
        caster.cast(&rays, Mask::ALL, &mut found).unwrap();
        caster.any_hit(&rays, Mask::ALL, &mut blocked).unwrap();
        caster.distances(&rays, Mask::ALL, &mut ranges).unwrap();
        caster.scan(&lidar, pose, Mask::ALL, &mut ranges[..lidar.ray_count()]).unwrap();
        let differs = |&index: &usize| match (found[index], world.cast(&rays[index], Mask::ALL)) {
            (Some(a), Some(b)) => {
                let off = (a.distance - b.distance).abs().max((ranges[index] - b.distance).abs());
                off > 1e-4 || a.body != b.body || a.inside != b.inside || !blocked[index]
            }
            (a, b) => a.is_some() || b.is_some() || blocked[index] || ranges[index].is_finite(),
        };
        // A ray that grazes an edge may go either way.
        let different: Vec<_> = (0..rays.len()).filter(differs).map(|index| rays[index]).collect();
        assert!(different.len() <= 1, "{case}: {different:?}");
        (hits, count) = (hits + found.iter().flatten().count(), count + rays.len());
    }
    assert_mixed(hits, count);
}

#[test]
fn a_patched_field_is_one_that_was_made_so_and_a_clone_stays_as_it_was() {
    let (rng, mut field) = (&mut Rng(9), maps::terrain(37, 0.1));
    let (before, address) = (field.clone(), field.heights().as_ptr());
    for _ in 0..20 {
        let heights: Vec<_> = (0..12).map(|_| rng.range(-0.1, 3.0)).collect();
        field.set_heights([rng.below(34), rng.below(35)], 4, &heights).unwrap();
    }
    assert_eq!(
        (before.heights(), before.heights().as_ptr()),
        (maps::terrain(37, 0.1).heights(), address)
    );
    let address = field.heights().as_ptr();
    field.set_heights([36, 36], 1, &[2.0]).unwrap();
    assert_eq!(field.heights().as_ptr(), address);

    let heights = field.heights().to_vec();
    assert_eq!(field.set_heights([35, 0], 3, &[0.0; 3]), Err(Error::BadIndex));
    assert_eq!(field.set_heights([0, 0], 2, &[0.0, f32::NAN]), Err(Error::NotFinite));
    assert_eq!(field.set_heights([0, 0], 2, &[0.0; 3]), Err(Error::ValueCount { expected: 4 }));
    assert_eq!(field.set_holes([36, 0], 1, &[true]), Err(Error::BadIndex));
    assert_eq!(field.heights(), heights);
    let [patched, fresh] =
        [field, HeightField::new(heights, 37, [0.1; 2]).unwrap()].map(Shape::from);
    for _ in 0..2000 {
        let ray = Ray::new(rng.vector(1.0, 3.0), rng.direction(), 2.0).unwrap();
        assert_eq!(patched.at(Pose::IDENTITY).cast(&ray), fresh.at(Pose::IDENTITY).cast(&ray));
    }
}

#[test]
fn what_is_no_grid_is_refused_and_a_field_takes_under_five_bytes_a_point() {
    let field = |heights: &[f32], columns, spacing| {
        HeightField::new(heights.to_vec(), columns, [spacing; 2]).err()
    };
    assert_eq!(field(&[0.0; 4], 0, 1.0), Some(Error::BadGrid));
    assert_eq!(field(&[0.0; 4], 4, 1.0), Some(Error::BadGrid));
    assert_eq!(field(&[0.0; 5], 2, 1.0), Some(Error::ValueCount { expected: 6 }));
    assert_eq!(field(&[0.0; 4], 2, 0.0), Some(Error::BadGrid));
    assert_eq!(field(&[0.0; 4], 2, f32::NAN), Some(Error::NotFinite));
    assert_eq!(field(&[0.0, 0.0, f32::INFINITY, 0.0], 2, 1.0), Some(Error::NotFinite));
    let map = |max: f32, cell| VoxelMap::new([0.0; 3], [max; 3], cell).err();
    assert_eq!([map(1.0, 0.0), map(0.0, 0.1)], [Some(Error::BadGrid); 2]);
    assert_eq!([map(1.0, -0.1), map(-1.0, 0.1)], [Some(Error::NegativeSize); 2]);
    assert_eq!(map(1.0, 1e-3), Some(Error::TooMany { limit: 1 << 28 }));
    assert_eq!(map(1e9, 1e-3), Some(Error::TooMany { limit: 4096 }));
    let needed = VoxelMap::words_needed([10; 3]);
    assert_eq!(
        VoxelMap::borrowed([0.0; 3], [1.0; 3], 0.1, &mut [0; 9]).err(),
        Some(Error::StorageTooSmall { needed })
    );
    assert!(4 * HeightField::words_needed(4096, 4096) < 4096 * 4096);
}

#[test]
fn the_boxes_of_a_map_are_its_obstacle_cells() {
    let map = maps::voxel_map(0.07, &mut Rng(10));
    let (mut boxes, cells) = (Vec::<Aabb>::new(), maps::cell_centers(&map));
    map.shape(Space::Occupied).for_each_box(|aabb| boxes.push(aabb)).unwrap();
    for center in cells.step_by(7) {
        let holders = boxes.iter().filter(|aabb| aabb.closest_point(center) == center).count();
        assert_eq!(holders, usize::from(maps::is_obstacle(&map, Space::Occupied, center)));
    }
}

#[test]
fn grids_in_a_model_file_answer_as_they_did_and_damage_is_refused() {
    let (rng, mut source) = (&mut Rng(11), SceneFile::new());
    let (map, field) = (maps::voxel_map(0.3, rng), maps::rough_ground(rng));
    let compound = Compound::new(vec![Part::new(field.clone(), rng.pose(1.0))]).unwrap();
    let walled = map.shared_shape(Space::Occupied);
    let open = walled.clone().with_outside(Space::Free);
    for shape in [
        walled.into(),
        open.into(),
        map.shared_shape(Space::Free).into(),
        field.into(),
        Shape::from(compound),
    ] {
        source.add(None, Body::new(shape, rng.pose(1.0))).unwrap();
    }
    let file = source.bake().unwrap();
    let (baked, copy) =
        (file.model().scene().unwrap(), SceneReader::new("").copy_model(&file).unwrap());
    let ball = Shape::from(Solid::sphere(0.1).unwrap());
    for (handle, body) in source.world().bodies() {
        for stored in [&baked.body(handle).unwrap(), copy.world().body(handle).unwrap()] {
            for _ in 0..50 {
                let (ball, ray) = (ball.at(rng.pose(2.0)), shapes::ray(3.0, 1.0, rng));
                assert_eq!(stored.posed().separation(&ball), body.posed().separation(&ball));
                assert_eq!(stored.posed().cast(&ray), body.posed().cast(&ray));
            }
        }
    }
    // With any one word changed, a file is refused, or else its summaries still lead to its cells.
    let (words, mut refused) = (bytemuck::cast_slice::<_, u32>(file.bytes()), 0);
    assert_eq!(words[2], 2);
    for at in 4..words.len() {
        let mut words = words.to_vec();
        words[at] ^= 1 << rng.below(32);
        seal(&mut words);
        let Some(scene) =
            Model::open(bytemuck::cast_slice(&words)).ok().and_then(|model| model.scene())
        else {
            refused += 1;
            continue;
        };
        let ray = shapes::ray(3.0, 1.0, rng);
        if let Some(hit) = scene.cast(&ray, Mask::ALL) {
            assert!(
                scene
                    .nearest(&ball.at(Pose::at(hit.point).unwrap()), Mask::ALL)
                    .unwrap()
                    .result
                    .lower
                    < 0.0
            );
        }
    }
    assert_mixed(refused, words.len());
}
