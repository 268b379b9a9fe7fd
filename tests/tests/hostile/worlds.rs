//! Worlds, broad phases and bulk work.

use standoff_core::bulk::{PairFinder, RayCaster, ScalarCaster, ScalarPairFinder};
use standoff_core::{
    Body, BodyHandle, Error, Filter, FixedWorld, Mask, Node, Pose, Scene, Sensor, Solid, Vec3,
    World, find_pairs, find_pairs_between,
};
use standoff_simd::{SimdCaster, SimdPairFinder};

use standoff_tests::shapes::blob;

use crate::numbers::{Hostile, cases, no_nan};
use crate::probe::Probe;

const CAPACITY: usize = 12;

fn body(probe: &Probe) -> Body<'static> {
    Body::new(probe.shape.clone(), probe.pose)
}

/// From none to [`CAPACITY`] bodies, in twos that share a position.
fn twins(it: &mut Hostile) -> Vec<Probe> {
    let twins = |it: &mut Hostile| {
        let first = it.probe();
        [it.probe_at(first.pose.position()), first]
    };
    (0..it.rng.below(CAPACITY / 2 + 1)).flat_map(|_| twins(it)).collect()
}

fn world(probes: &[Probe]) -> (World<'static>, Vec<BodyHandle>) {
    let mut world = World::new();
    let handles = probes.iter().map(|probe| world.add(body(probe)).unwrap()).collect();
    (world, handles)
}

fn assert_twins_are_found(scene: &Scene, handles: &[BodyHandle], it: &mut Hostile) {
    let margin = [0.0, it.size()][it.rng.below(2)];
    let (mut pairs, mut between, mut contacts) = (Vec::new(), Vec::new(), Vec::new());
    scene.pairs(margin, |a, b| pairs.extend([[a, b], [b, a]])).unwrap();
    scene.pairs_between(scene, margin, |a, b| between.push([a, b])).unwrap();
    scene.contacts(margin, |contact| contacts.push(no_nan(contact, scene))).unwrap();
    let in_bulk = standoff_simd::contacts(scene, &mut SimdPairFinder::new(), margin).unwrap();
    // A wider margin can overflow a proxy, which then pairs with more.
    assert!(in_bulk.len() == contacts.len() || (margin > 1e30 && in_bulk.len() > contacts.len()));
    for &twins @ [a, b] in handles.as_chunks().0 {
        let (posed, other) = (scene.body(a).unwrap().posed(), scene.body(b).unwrap());
        let mut overlaps = Vec::new();
        scene.overlaps(&posed, Mask::ALL, |body, _| overlaps.push(body));
        let nearest = scene.nearest(&posed, Filter::new(Mask::ALL).ignoring(a));
        let found = [
            pairs.contains(&twins),
            between.contains(&twins),
            overlaps.contains(&b),
            scene.contact(a, b, margin).unwrap().is_some(),
            no_nan(nearest, scene).is_some_and(|nearest| nearest.result.lower <= 0.0),
        ];
        assert_eq!(found, [true; 5], "{margin:e} {nearest:?}\n{posed:?}\n{other:?}");
        no_nan(scene.sweep(&posed, it.vector(), Mask::ALL).ok(), scene);
    }
}

#[test]
fn bodies_in_one_place_are_paired_in_both_worlds() {
    cases(1000, |it| {
        let probes = twins(it);
        let (growing, handles) = world(&probes);
        assert_twins_are_found(&growing, &handles, it);

        let mut fixed = FixedWorld::<CAPACITY>::new();
        let handles: Vec<_> = probes.iter().map(|probe| fixed.add(body(probe)).unwrap()).collect();
        let extra = fixed.add(body(&it.probe()));
        assert_eq!(extra == Err(Error::Full), probes.len() == CAPACITY);
        for twins in handles.chunks(2) {
            let position = it.point();
            twins.iter().for_each(|&body| fixed.set_pose(body, it.pose_at(position)).unwrap());
        }
        if let Ok(extra) = extra {
            fixed.remove(extra).unwrap();
            assert_eq!(fixed.set_pose(extra, it.pose()), Err(Error::StaleHandle));
        }
        assert_twins_are_found(&fixed, &handles, it);
    });
    assert_eq!(
        FixedWorld::<0>::new()
            .add(body(&Probe::new(0, [1.0; 3].into(), Default::default()).unwrap())),
        Err(Error::Full)
    );
}

#[test]
fn every_broad_phase_equals_brute_force() {
    cases(1000, |it| {
        let probes: Vec<_> = (0..it.rng.below(8)).flat_map(|_| twins(it)).collect();
        let (world, margin) = (world(&probes).0, it.number());
        let Ok(proxies) = world.proxies(margin) else {
            return assert!(!(0.0..=f32::MAX).contains(&margin));
        };
        let proxies: Vec<_> = proxies.map(|(_, proxy)| proxy).collect();
        let expected = standoff_tests::layouts::brute_force(&proxies);
        let nodes = &mut vec![Node::EMPTY; Node::needed(proxies.len())];
        let (mut found, mut between) = ([(); 4].map(|()| Vec::new()), 0);
        find_pairs(&proxies, nodes, |pair| found[0].push(pair)).unwrap();
        find_pairs_between(&proxies, &proxies, nodes, |_| between += 1).unwrap();
        assert_eq!(between, 2 * expected.len() + proxies.len());
        ScalarPairFinder::new().pairs(&proxies, &mut found[1]).unwrap();
        SimdPairFinder::new().pairs(&proxies, &mut found[2]).unwrap();
        SimdPairFinder::four_wide().pairs(&proxies, &mut found[3]).unwrap();
        for mut pairs in found {
            pairs.sort_unstable();
            assert_eq!(pairs, expected);
        }
    });
}

#[test]
fn no_pick_or_scan_is_nan() {
    let sensor = Sensor::lidar(12, 5, -1.0, 1.0).unwrap();
    cases(1500, |it| {
        let (world, handles) = world(&twins(it));
        let rays: Vec<_> = (0..sensor.ray_count()).map(|_| it.ray()).collect();
        no_nan(world.line_pick(it.vector(), it.vector(), Mask::ALL).ok(), &world);
        no_nan(world.line_of_sight(it.vector(), it.vector(), Mask::ALL).ok(), world.aabb());
        for (&body, ray) in handles.iter().zip(&rays) {
            no_nan(world.forward_pick(body, it.number(), Mask::ALL).ok(), &world);
            world.all_hits(ray, Mask::ALL, |hit| assert!(no_nan(hit, &world).distance >= 0.0));
        }
        let casters: [Box<dyn RayCaster>; 3] = [
            Box::new(ScalarCaster::new(&world).unwrap()),
            Box::new(SimdCaster::new(&world).unwrap()),
            Box::new(SimdCaster::four_wide(&world).unwrap()),
        ];
        for mut caster in casters {
            let (mut hits, mut blocked) = (vec![None; rays.len()], vec![false; rays.len()]);
            caster.cast(&rays, Mask::ALL, &mut hits).unwrap();
            caster.any_hit(&rays, Mask::ALL, &mut blocked).unwrap();
            assert!(no_nan(&hits, &world).iter().map(Option::is_some).eq(blocked));
            caster.scan_hits(&sensor, it.pose(), Mask::ALL, &mut hits).unwrap();
            no_nan(hits, &world);
        }
    });
}

#[test]
fn a_mesh_too_far_away_to_subtract_hides_nothing() {
    let (mut world, eye) = (World::new(), Pose::at([f32::MIN, 0.0, 0.0]).unwrap());
    let far = Pose::at([f32::MAX, 0.0, 0.0]).unwrap();
    world.add(Body::new(blob(5, Vec3::splat(1.0), 0.2), far)).unwrap();
    let sensor = Sensor::camera(16, 16, 0.1).unwrap();
    for expected in [f32::INFINITY, 0.0] {
        for mut caster in
            [SimdCaster::new(&world), SimdCaster::four_wide(&world)].map(Result::unwrap)
        {
            let mut ranges = [1.0; 256];
            caster.scan(&sensor, eye, Mask::ALL, &mut ranges).unwrap();
            assert_eq!(ranges, [expected; 256]);
        }
        world.add(Body::new(Solid::sphere(1.0).unwrap(), eye)).unwrap();
    }
}
