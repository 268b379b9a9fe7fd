//! Worlds against brute force.

use standoff_core::internal::counting::boxes_tested;
use standoff_core::{
    Body, BodyHandle, Error, Filter, FixedWorld, Layers, Mask, Pose, Quat, Ray, Scene, Sensor,
    Solid, Storage, Vec3, World, WorldIn,
};
use standoff_tests::{Rng, layouts, shapes};

use crate::{assert_mixed, assert_near};

const SPREAD: f32 = 5.0;

type Model = Vec<(BodyHandle, Body<'static>)>;

fn edit_and_compare<S: Storage<Bodies = Scene<'static>>>(mut world: WorldIn<S>, capacity: usize) {
    let rng = &mut Rng(capacity as u64);
    let (mut model, mut removed, mut hits) = (Model::new(), Vec::new(), 0);
    for round in 0..1500 {
        let pick = rng.below(model.len().max(1));
        match (rng.below(8), model.get(pick).cloned()) {
            (0..=2, _) | (_, None) => {
                let body = shapes::body(SPREAD, rng);
                match world.add(body.clone()) {
                    Ok(handle) => model.push((handle, body)),
                    Err(error) => assert_eq!((error, model.len()), (Error::Full, capacity)),
                }
            }
            (3 | 4, Some((handle, body))) => {
                assert_eq!(world.remove(handle).unwrap().id(), body.id());
                removed.push(model.swap_remove(pick).0);
            }
            (step, Some((handle, body))) => {
                let pose = if step == 5 {
                    rng.pose(SPREAD)
                } else {
                    Pose::at(rng.vector(-0.03, 0.03)).unwrap() * body.pose()
                };
                let (layers, pickable) = (Layers::from_bits(rng.below(8) as u32), rng.below(8) > 0);
                world
                    .set_pose(handle, pose)
                    .and(world.set_layers(handle, layers))
                    .and(world.set_pickable(handle, pickable))
                    .unwrap();
                model[pick].1 = Body::new(body.shape().clone(), pose)
                    .with_id(body.id())
                    .with_layers(layers)
                    .with_pickable(pickable);
            }
        }
        model.sort_by_key(|entry| entry.0);
        assert_eq!(world.len(), model.len());
        hits += usize::from(compare_rays(&world, &model, rng));
        if round % 25 == 0 {
            compare_shapes(&world, &model, rng);
        }
        if round % 300 == 0 {
            compare_pairs(&world, &model, rng.range(0.0, 0.5));
        }
    }
    assert_mixed(hits, 1500);
    for handle in removed {
        assert_eq!(
            [
                world.set_pose(handle, Pose::IDENTITY),
                world.body(handle).map(drop),
                world.remove(handle).map(drop)
            ],
            [Err(Error::StaleHandle); 3]
        );
    }
}

fn compare_rays(scene: &Scene, model: &Model, rng: &mut Rng) -> bool {
    let (ray, mask) = (shapes::ray(SPREAD, SPREAD, rng), Mask::from_bits(rng.below(4) as u32));
    let even = |_, body: &Body| body.id() % 4 != 0;
    let filter = Filter::new(mask).accepting(&even);
    let seen = model.iter().filter(|(handle, body)| {
        body.is_pickable() && mask.admits(body.layers()) && even(*handle, body)
    });
    let expected: Vec<_> = seen
        .filter_map(|(handle, body)| {
            body.posed().cast(&ray).map(|hit| (*handle, body.id(), hit.distance, hit.normal))
        })
        .collect();
    let mut all = Vec::new();
    scene.all_hits(&ray, filter, |hit| all.push((hit.body, hit.id, hit.distance, hit.normal)));
    all.sort_by_key(|hit| hit.0);
    assert_eq!(all, expected);
    let closest = expected.iter().min_by(|a, b| a.2.total_cmp(&b.2)).copied();
    assert_eq!(
        scene.cast(&ray, filter).map(|hit| (hit.body, hit.id, hit.distance, hit.normal)),
        closest
    );
    assert_eq!(scene.any_hit(&ray, filter), closest.is_some());
    closest.is_some()
}

fn compare_shapes(scene: &Scene, model: &Model, rng: &mut Rng) {
    let (probe, motion) = (shapes::body(SPREAD, rng), rng.vector(-SPREAD, SPREAD));
    let probe = probe.posed();
    let mut found = Vec::new();
    scene.overlaps(&probe, Mask::ALL, |handle, _| found.push(handle));
    found.sort();
    assert!(
        found.iter().eq(model
            .iter()
            .filter(|(_, body)| probe.is_within(&body.posed(), 0.0))
            .map(|(handle, _)| handle))
    );
    let nearest =
        model.iter().map(|(_, body)| probe.separation(&body.posed()).value).reduce(f32::min);
    assert_eq!(scene.nearest(&probe, Mask::ALL).map(|nearest| nearest.result.value), nearest);
    let first = model
        .iter()
        .filter_map(|(_, body)| probe.sweep(motion, &body.posed()).unwrap())
        .map(|impact| impact.distance)
        .reduce(f32::min);
    assert_eq!(
        scene.sweep(&probe, motion, Mask::ALL).unwrap().map(|first| first.result.distance),
        first
    );
}

fn compare_pairs(scene: &Scene, model: &Model, margin: f32) {
    let (handles, proxies): (Vec<_>, Vec<_>) = scene.proxies(margin).unwrap().unzip();
    let mut pairs = Vec::new();
    scene.pairs(margin, |a, b| pairs.push((a, b))).unwrap();
    pairs.sort();
    assert!(
        pairs.into_iter().eq(layouts::brute_force(&proxies)
            .iter()
            .map(|pair| (handles[pair.a as usize], handles[pair.b as usize])))
    );
    let mut contacts = Vec::new();
    scene.contacts(margin, |contact| contacts.push((contact.a, contact.b))).unwrap();
    contacts.sort();
    let all = model.iter().flat_map(|a| model.iter().filter(|b| a.0 < b.0).map(move |b| (a, b)));
    let near = all.filter(|(a, b)| {
        a.1.layers().meets(b.1.layers()) && a.1.posed().is_within(&b.1.posed(), margin)
    });
    assert_eq!(contacts, near.map(|(a, b)| (a.0, b.0)).collect::<Vec<_>>());
}

#[test]
fn a_growable_world_equals_brute_force() {
    edit_and_compare(World::new(), usize::MAX);
}

#[test]
fn a_fixed_world_equals_brute_force_and_says_when_it_is_full() {
    edit_and_compare(FixedWorld::<64>::new(), 64);
}

#[test]
fn picks_keep_to_their_contracts() {
    let mut world = FixedWorld::<2>::new();
    let ball = Solid::sphere(1.0).unwrap();
    let (looker, mass) = world
        .add_with_density(Body::new(ball, Quat::looking(Vec3::Y, Vec3::Z).unwrap().into()), 3.0)
        .unwrap();
    assert_near(mass.mass, 4.0 * std::f64::consts::PI, 1e-5);
    world
        .add(
            Body::new(ball, Pose::at([0.0, 5.0, 0.0]).unwrap())
                .with_id(7)
                .with_layers(Layers::from_bits(2)),
        )
        .unwrap();

    let hit = world.line_pick([0.0, 2.0, 0.0], [0.0, 8.0, 0.0], Mask::ALL).unwrap().unwrap();
    assert_eq!(
        (hit.id, hit.distance, hit.fraction, hit.point, hit.normal),
        (7, 2.0, 0.25, Vec3::Y * 4.0, -Vec3::Y)
    );
    assert_eq!(world.line_pick([0.0, 2.0, 0.0], [0.0, 8.0, 0.0], Mask::from_bits(1)), Ok(None));
    assert_eq!(world.line_pick(Vec3::ZERO, [0.0009, 0.0, 0.0], Mask::ALL), Ok(None));
    assert!(world.line_pick(Vec3::ZERO, [0.0011, 0.0, 0.0], Mask::ALL).unwrap().unwrap().inside);
    assert_eq!(world.line_of_sight(Vec3::ZERO, [0.0009, 0.0, 0.0], Mask::ALL), Ok(false));
    assert_eq!(world.line_of_sight([0.0, 2.0, 0.0], [0.0, 3.9, 0.0], Mask::ALL), Ok(true));
    assert_eq!(world.forward_pick(looker, 9.0, Mask::ALL).unwrap().map(|hit| hit.id), Some(7));
    let (camera, eye) = (Sensor::camera(3, 3, 1.5).unwrap(), world.body(looker).unwrap().pose());
    let pick = |pixel| {
        world
            .camera_pick(&camera, eye, pixel, Filter::default().ignoring(looker))
            .unwrap()
            .map(|hit| hit.id)
    };
    assert_eq!([[1, 1], [0, 1]].map(pick), [Some(7), None]);
}

#[test]
fn picks_stay_cheap_among_many_bodies_and_after_many_moves() {
    let rng = &mut Rng(9);
    let mut cost = |count: usize, moves: usize, reach: f32| {
        let (mut world, spread) = (World::new(), 2.0 * (count as f32).cbrt());
        let handles: Vec<_> = (0..count)
            .map(|_| world.add(Body::new(Solid::sphere(1.0).unwrap(), rng.pose(spread))).unwrap())
            .collect();
        (0..moves)
            .for_each(|step| world.set_pose(handles[step % count], rng.pose(spread)).unwrap());
        (0..2000)
            .map(|_| {
                boxes_tested(
                    &world,
                    &Ray::new(rng.vector(-spread, spread), rng.direction(), reach).unwrap(),
                )
            })
            .sum::<u32>()
    };
    // Both worlds are equally dense, and the small one is 18 wide.
    let (few, many) = (cost(100, 0, 10.0), cost(10_000, 0, 10.0));
    assert!(many <= 3 * few, "{few}, {many}");
    let (fresh, moved) = (cost(10_000, 0, f32::INFINITY), cost(10_000, 100_000, f32::INFINITY));
    assert!(moved <= fresh + fresh / 10, "{fresh}, {moved}");
}

#[test]
fn bodies_of_two_environments_never_meet() {
    let (rng, mut world) = (&mut Rng(7), World::new());
    for index in 0..400 {
        // Environments 0 and 1 are large enough for a finder, and the others are not.
        let own = [None, Some(0), Some(1), Some(2 + index % 7)][rng.below(4)];
        let own = own.map(|index| standoff_core::Environment::new(index).unwrap());
        let ball = Body::new(Solid::sphere(0.5).unwrap(), rng.pose(3.0));
        world.add(own.into_iter().fold(ball, Body::with_environment)).unwrap();
    }
    let meet =
        |a: &Body, b: &Body| a.environment().zip(b.environment()).is_none_or(|(a, b)| a == b);
    let mut right = Vec::new();
    for (a, first) in world.bodies() {
        let later = world.bodies().filter(|(b, second)| a < *b && meet(first, second));
        right.extend(later.filter_map(|(b, _)| world.contact(a, b, 0.0).unwrap()));
    }
    let (finder, mut found) = (&mut standoff_simd::SimdPairFinder::new(), Vec::new());
    world.contacts(0.0, |contact| found.push(contact)).unwrap();
    found.sort_by_key(|contact| (contact.a, contact.b));
    assert!(right.len() > 100 && found == right);
    assert_eq!(standoff_simd::contacts(&world, finder, 0.0).unwrap(), right);

    let everything = standoff_core::Shape::from(Solid::sphere(9.0).unwrap());
    world.overlaps(&everything.at(Pose::IDENTITY), Mask::ALL, |body, _| {
        assert_eq!(world.body(body).unwrap().environment(), None);
    });
}
