//! Casters and worlds that are edited agree with ones that are built afresh.

use standoff_core::bulk::RayCaster;
use standoff_core::internal::{self, Snapshot};
use standoff_core::{
    Body, BodyHandle, Environment, Error, Layers, Mask, Mesh, Pose, Ray, Sensor, Shape, Solid,
    Vec3, View, World,
};
use standoff_tests::{Rng, layouts, shapes};

use crate::{Path, assert_agrees, check_views, on_every_path};

on_every_path!(
    any_run_of_edits_agrees,
    a_caster_follows_clones_and_other_worlds,
    moved_vertices_agree
);

/// Casts rays of no environment, among them one at each body, and returns how many hit.
#[track_caller]
fn check_rays(caster: &mut dyn RayCaster<'static>, world: &World<'static>, rng: &mut Rng) -> usize {
    caster.update(world).unwrap();
    let mut rays: Vec<_> = (0..40).map(|_| shapes::ray(12.0, 8.0, rng)).collect();
    rays.extend(world.bodies().map(|(_, body)| {
        let direction = rng.direction();
        Ray::new(body.pose().position() - direction * 2.0, direction, 5.0).unwrap()
    }));
    let (mut hits, mut distances) = (vec![None; rays.len()], vec![0.0; rays.len()]);
    caster
        .cast(&rays, Mask::ALL, &mut hits)
        .and(caster.distances(&rays, Mask::ALL, &mut distances))
        .unwrap();
    assert!(hits.iter().map(|hit| hit.map_or(f32::INFINITY, |hit| hit.distance)).eq(distances));
    rays.iter().zip(&hits).for_each(|(ray, &hit)| assert_agrees(world, ray, Mask::ALL.into(), hit));
    hits.iter().flatten().count()
}

fn body(rng: &mut Rng) -> Body<'static> {
    let body = shapes::body(9.0, rng);
    if rng.below(4) == 0 {
        body.with_environment(Environment::new(rng.below(3)).unwrap())
    } else {
        body
    }
}

fn edit(world: &mut World<'static>, rng: &mut Rng) {
    let handles: Vec<_> = world.bodies().map(|(handle, _)| handle).collect();
    let Some(&one) = handles.get(rng.below(handles.len() + 1)) else {
        world.add(body(rng)).unwrap();
        return;
    };
    let pose = world.body(one).unwrap().pose();
    match rng.below(8) {
        0 => world.add(body(rng)).map(drop),
        1 => world.remove(one).map(drop),
        2 | 3 => world.set_pose(one, rng.pose(9.0)),
        4 => world.set_pose(one, Pose::at(rng.vector(-0.1, 0.1)).unwrap() * pose),
        5 => world.set_pickable(one, rng.below(3) > 0),
        6 => world.set_layers(one, Layers::from_bits(rng.below(8) as u32)),
        _ => world.set_shape(one, shapes::any(rng.below(shapes::KINDS), rng)),
    }
    .unwrap();
}

fn any_run_of_edits_agrees(path: Path) {
    let (rng, camera) = (&mut Rng(1), Sensor::camera(8, 8, 0.6).unwrap());
    for count in [0, 5, 200] {
        let mut world = World::new();
        world.add_all((0..count).map(|_| body(rng))).unwrap();
        let (mut caster, mut hits) = (path(&world), 0);
        for step in 0..60 {
            (0..[1, 3, 12][step % 3]).for_each(|_| edit(&mut world, rng));
            hits += check_rays(&mut *caster, &world, rng);
            let view = View::new(rng.pose(5.0)).in_environment(Environment::new(step % 3).unwrap());
            check_views(&mut *caster, &world, &camera, &[view], Mask::from_bits(3));
        }
        assert!(hits > 30 * count);
    }
}

fn a_caster_follows_clones_and_other_worlds(path: Path) {
    let rng = &mut Rng(2);
    let mut worlds = [150, 70, 0].map(|count| {
        let mut world = World::new();
        world.add_all((0..count).map(|_| body(rng))).unwrap();
        world
    });
    let mut caster = path(&worlds[0]);
    for _ in 0..25 {
        let (from, to) = (rng.below(3), rng.below(3));
        if rng.below(4) == 0 && worlds[from].len() > 10 {
            worlds[to] = worlds[from].clone();
        }
        edit(&mut worlds[to], rng);
        check_rays(&mut *caster, &worlds[from], rng);
        check_rays(&mut *caster, &worlds[to], rng);
    }
}

fn moved_vertices_agree(path: Path) {
    let rng = &mut Rng(3);
    for solid in [false, true] {
        let built = |mesh: Mesh<'static>| if solid { mesh.into_solid().unwrap() } else { mesh };
        let rest = built(shapes::blob(10, Vec3::splat(3.0), 0.1));
        let (mut world, mut afresh) = (World::new(), World::new());
        let bodies = [Pose::IDENTITY, rng.pose(4.0)].map(|pose| Body::new(rest.clone(), pose));
        let moving = world.add_all(bodies.clone()).unwrap()[0];
        afresh.add_all(bodies).unwrap();
        let mut caster = path(&world);
        // The last step mirrors the mesh, which turns it inside out.
        for stretch in [1.1, 2.5, 0.3, -1.0] {
            let bend = |at: &Vec3| Vec3::new(at.x * stretch, at.y + (at.z * stretch).sin(), at.z);
            let vertices: Vec<_> = rest.vertices().iter().map(bend).collect();
            world.set_shape(moving, rest.with_vertices(vertices.clone()).unwrap()).unwrap();
            afresh
                .set_shape(moving, built(Mesh::new(vertices, rest.triangles().into()).unwrap()))
                .unwrap();
            assert!(check_rays(&mut *caster, &world, rng) > 2);
            let views = [(); 4].map(|()| View::new(rng.pose(2.0)));
            assert!(
                check_views(
                    &mut *caster,
                    &afresh,
                    &Sensor::camera(24, 24, 1.0).unwrap(),
                    &views,
                    Mask::ALL
                ) > 0.1
            );
            if solid {
                let mass = |world: &World| world.body(moving).unwrap().shape().mass_properties(1.0);
                assert_eq!(mass(&world), mass(&afresh));
            }
        }
    }
}

#[test]
fn bad_vertices_are_refused() {
    let cube = shapes::box_mesh(Vec3::splat(1.0));
    let corners = (0..12).flat_map(|index| cube.triangle(index).unwrap().corners()).collect();
    let triangles = (0..12).map(|index| [0, 1, 2].map(|corner| 3 * index + corner)).collect();
    let solid = Mesh::new(corners, triangles).unwrap().into_solid().unwrap();
    let with_first = |first| solid.with_vertices([&[first], &solid.vertices()[1..]].concat()).err();
    assert_eq!(with_first(Vec3::splat(f32::NAN)), Some(Error::NotFinite));
    // No triangles share a vertex by its index, so moving one tears the mesh.
    assert_eq!(with_first(Vec3::splat(2.0)), Some(Error::OpenMesh));
    assert_eq!(solid.with_vertices(vec![]).err(), Some(Error::VertexCount { expected: 36 }));
}

#[test]
fn an_update_reads_only_what_changed_and_keeps_a_hidden_mesh() {
    let (rng, mut world) = (&mut Rng(4), World::new());
    let ball = Shape::from(Solid::sphere(0.1).unwrap());
    let handles = world.add_all((0..5000).map(|_| Body::new(ball.clone(), rng.pose(9.0)))).unwrap();
    let mesh = world.add(Body::new(shapes::box_mesh(Vec3::splat(1.0)), Pose::IDENTITY)).unwrap();
    let mut snapshot = Snapshot::<8>::new(internal::Path::Simd);
    let mut update = |world: &World<'static>| {
        snapshot.update(world).unwrap();
        assert!(snapshot.changed.len() > 1 || snapshot.forest.changed_nodes.len() < 30);
        (snapshot.changed.len(), snapshot.meshes.arrivals.len(), snapshot.meshes.departures.len())
    };
    assert_eq!([update(&world), update(&world)], [(5001, 1, 0), (0, 0, 0)]);
    world.set_pose(handles[4321], rng.pose(9.0)).unwrap();
    assert_eq!(update(&world), (1, 0, 0));
    for pickable in [false, true] {
        world.set_pickable(mesh, pickable).unwrap();
        assert_eq!(update(&world), (1, 0, 0));
    }
    world.remove(mesh).unwrap();
    assert_eq!(update(&world), (1, 0, 1));
}

#[test]
fn a_world_edited_in_bulk_finds_the_pairs_that_brute_force_does() {
    let (rng, mut world) = (&mut Rng(5), World::new());
    let mut handles = Vec::<BodyHandle>::new();
    for (added, moved, step) in
        [(0, 0, 0.0), (1, 1, 1.0), (400, 400, 0.1), (3, 300, 20.0), (300, 5, 3.0), (0, 600, 0.5)]
    {
        let bodies = (0..added)
            .map(|_| Body::new(Solid::sphere(rng.range(0.1, 1.0)).unwrap(), rng.pose(9.0)));
        handles.extend(world.add_all(bodies).unwrap());
        let pose = |&handle: &BodyHandle| {
            let at = world.body(handle).unwrap().pose().position() + rng.vector(-step, step);
            (handle, Pose::at(at.max(Vec3::splat(-9.0)).min(Vec3::splat(9.0))).unwrap())
        };
        let poses: Vec<_> = handles[..moved].iter().map(pose).collect();
        world.set_poses(&poses).unwrap();
        assert!(poses.iter().all(|&(handle, pose)| world.body(handle).unwrap().pose() == pose));
        // Single edits must still find the tree sound.
        for _ in 0..handles.len() / 20 {
            world.remove(handles.swap_remove(rng.below(handles.len()))).unwrap();
            world.set_pose(handles[0], rng.pose(9.0)).unwrap();
        }
        let (owners, proxies): (Vec<_>, Vec<_>) = world.proxies(0.0).unwrap().unzip();
        let mut pairs = Vec::new();
        world.pairs(0.0, |a, b| pairs.push((a, b))).unwrap();
        pairs.sort();
        let expected = layouts::brute_force(&proxies);
        assert!(
            expected
                .iter()
                .map(|pair| (owners[pair.a as usize], owners[pair.b as usize]))
                .eq(pairs)
        );
        assert!(world.len() < 100 || expected.len() > 50);
    }
    let (kept, stale) = (handles[0], handles[1]);
    world.remove(stale).unwrap();
    let before = world.body(kept).unwrap().pose();
    assert_eq!(
        world.set_poses(&[(kept, Pose::IDENTITY), (stale, Pose::IDENTITY)]),
        Err(Error::StaleHandle)
    );
    assert_eq!(world.body(kept).unwrap().pose(), before);
}
