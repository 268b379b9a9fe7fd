//! Separations, sweeps, pairs and picks beside parry3d.

use parry3d::bounding_volume::Aabb;
use parry3d::math::{Pose as ParryPose, Rotation};
use parry3d::partitioning::{Bvh, BvhBuildStrategy, BvhWorkspace};
use parry3d::shape::SharedShape;
use standoff_benches::{race, wanted};
use standoff_core::bulk::PairFinder;
use standoff_core::internal::counting::boxes_tested;
use standoff_core::{
    Body, Compound, Mask, Pair, Part, Pose, Ray, Shape, Solid, SolidKind, Vec3, World,
};
use standoff_simd::SimdPairFinder;
use standoff_tests::layouts::Layout;
use standoff_tests::{Rng, data, shapes};

use crate::{Unit, check_distances, check_roughly, row};

/// Sphere, capsule, box, cylinder, cone and hull: the kinds that both libraries have.
const SHARED_KINDS: [usize; 6] = [0, 1, 2, 3, 4, 8];

type ParryPosed<'s> = (&'s ParryPose, &'s dyn parry3d::shape::Shape);

pub fn parry_ray(ray: &Ray) -> parry3d::query::Ray {
    parry3d::query::Ray::new(ray.origin().to_array().into(), ray.direction().to_array().into())
}

pub fn parry_body(body: &Body) -> Option<(ParryPose, SharedShape)> {
    let shape = match body.shape() {
        Shape::Hull(hull) => SharedShape::convex_hull(
            &hull.vertices().iter().map(|vertex| vertex.to_array().into()).collect::<Vec<_>>(),
        )?,
        Shape::Solid(solid) => match solid.kind() {
            SolidKind::Sphere { radius } => SharedShape::ball(radius),
            SolidKind::Capsule { radius, half_height } => {
                SharedShape::capsule_y(half_height, radius)
            }
            SolidKind::Cuboid { half_extents: half } => SharedShape::cuboid(half.x, half.y, half.z),
            SolidKind::Cylinder { radius, half_height } => {
                SharedShape::cylinder(half_height, radius)
            }
            SolidKind::Cone { radius, half_height } => SharedShape::cone(half_height, radius),
            _ => return None,
        },
        _ => return None,
    };
    Some((parry_pose(body.pose()), shape))
}

pub fn parry_pose(pose: Pose) -> ParryPose {
    let rotation = Rotation::from_array(pose.rotation().to_array());
    ParryPose::from_parts(pose.position().to_array().into(), rotation)
}

/// How far the first shape moves before it meets the second; infinite if it does not.
pub fn parry_sweep(moving: ParryPosed, motion: Vec3, fixed: ParryPosed) -> f32 {
    let (velocity, still) = (motion.to_array().into(), Default::default());
    let options = parry3d::query::ShapeCastOptions::with_max_time_of_impact(1.0);
    let hit =
        parry3d::query::cast_shapes(moving.0, velocity, moving.1, fixed.0, still, fixed.1, options);
    hit.unwrap().map_or(f32::INFINITY, |hit| hit.time_of_impact * motion.length())
}

fn random_body(spread: f32, rng: &mut Rng) -> Body<'static> {
    Body::new(
        shapes::convex(SHARED_KINDS[rng.below(SHARED_KINDS.len())], rng.vector(0.2, 1.5), rng),
        rng.pose(spread),
    )
}

/// Thousands of pairs, so that neither library's branches are learnt by heart, and then the reference
/// data's `random` and `deep` cases if they are at hand.
pub fn separation_rows() {
    let rng = &mut Rng(1);
    let generated = (0..6000)
        .map(|index| [(); 2].map(|()| random_body(if index % 4 == 0 { 0.1 } else { 2.0 }, rng)));
    separation_rows_of("random pairs", generated.collect());
    if std::env::var_os("STANDOFF_DATA").is_some() {
        let cases = data::json_cases("separation.jsonl")
            .into_iter()
            .filter(|case| case["family"] == "random" || case["family"] == "deep");
        separation_rows_of(
            "reference cases",
            cases.map(|case| [data::body(&case["a"]), data::body(&case["b"])]).collect(),
        );
    }
}

fn separation_rows_of(name: &str, pairs: Vec<[Body; 2]>) {
    let (apart, overlapping) = pairs.into_iter().partition(is_apart);
    separation_row(&format!("{name}, separation, apart"), apart);
    separation_row(&format!("{name}, separation, overlapping"), overlapping);
}

fn is_apart([a, b]: &[Body; 2]) -> bool {
    a.posed().separation(&b.posed()).value >= 0.0
}

/// The pairs that parry3d has the shapes for, in our types and in its own.
#[allow(clippy::type_complexity)]
fn for_both(pairs: Vec<[Body; 2]>) -> (Vec<[Body; 2]>, Vec<[(ParryPose, SharedShape); 2]>) {
    let theirs = |[a, b]: &[Body; 2]| Some([parry_body(a)?, parry_body(b)?]);
    pairs.into_iter().filter_map(|pair| theirs(&pair).map(|theirs| (pair, theirs))).unzip()
}

fn separation_row(work: &str, pairs: Vec<[Body; 2]>) {
    if !wanted(work) {
        return;
    }
    let (ours, theirs) = for_both(pairs);
    let (mut found, mut contacts) = (Vec::new(), Vec::new());
    let contact = |[a, b]: &[(ParryPose, SharedShape); 2]| {
        parry3d::query::contact(&a.0, &*a.1, &b.0, &*b.1, 100.0).unwrap()
    };
    let times = race(&mut [
        &mut || {
            contacts.clear();
            contacts.extend(theirs.iter().map(contact));
        },
        &mut || {
            found.clear();
            found.extend(ours.iter().map(|[a, b]| a.posed().separation(&b.posed())));
        },
    ]);
    let theirs: Vec<_> =
        contacts.iter().map(|contact| contact.map_or(f32::NAN, |contact| contact.dist)).collect();
    check_roughly(work, &theirs, &found.iter().map(|found| found.value).collect::<Vec<_>>(), 0.01);
    row(work, "parry3d", Unit::Each(found.len()), times[0], times[1]);
}

pub fn sphere_rows() {
    let rng = &mut Rng(3);
    for (kind, name) in ["sphere", "capsule", "box", "cylinder", "cone"].into_iter().enumerate() {
        let mut body =
            |kind| Body::new(shapes::convex(kind, rng.vector(0.2, 1.5), rng), rng.pose(2.0));
        let pairs = (0..3000).map(|_| [body(0), body(kind)]);
        separation_row(&format!("a {name}, separation from a sphere"), pairs.collect());
    }
}

/// Each shape moves to about where the other is.
pub fn sweep_rows() {
    let (work, rng) = ("random pairs, sweep", &mut Rng(4));
    if !wanted(work) {
        return;
    }
    let pairs = (0..4000).map(|_| [(); 2].map(|()| random_body(3.0, rng)));
    let (ours, theirs) = for_both(pairs.filter(is_apart).collect());
    let motion = |[a, b]: &[Body; 2]| b.pose().position() - a.pose().position();
    let motions: Vec<_> = ours.iter().map(|pair| motion(pair) + rng.vector(-1.5, 1.5)).collect();
    let (mut expected, mut found) = (Vec::new(), Vec::new());
    let times = race(&mut [
        &mut || {
            expected = (theirs.iter().zip(&motions))
                .map(|([a, b], &motion)| parry_sweep((&a.0, &*a.1), motion, (&b.0, &*b.1)))
                .collect()
        },
        &mut || {
            found = (ours.iter().zip(&motions))
                .map(|([a, b], &motion)| a.posed().sweep(motion, &b.posed()).unwrap())
                .map(|impact| impact.map_or(f32::INFINITY, |impact| impact.distance))
                .collect()
        },
    ]);
    check_roughly(work, &expected, &found, 0.01);
    row(work, "parry3d", Unit::Each(found.len()), times[0], times[1]);
}

/// From lists of parts that interleave to the distance between them.
pub fn compound_row() {
    let (work, rng) = ("10,000 parts each, two compounds", &mut Rng(5));
    if !wanted(work) {
        return;
    }
    const HALF: f32 = 0.0005;
    let lists = [(); 2].map(|()| (0..10_000).map(|_| rng.pose(1.0)).collect::<Vec<_>>());
    let (mut expected, mut found) = (0.0, 0.0);
    let times = race(&mut [
        &mut || {
            let part = |&pose| (parry_pose(pose), SharedShape::cuboid(HALF, HALF, HALF));
            let [a, b] = lists
                .each_ref()
                .map(|poses| SharedShape::compound(poses.iter().map(part).collect()));
            let still = ParryPose::default();
            expected = parry3d::query::distance(&still, &*a, &still, &*b).unwrap().distance;
        },
        &mut || {
            let part = |&pose: &Pose| Part::new(Solid::cuboid([HALF; 3]).unwrap(), pose);
            let compound =
                |poses: &Vec<Pose>| Compound::new(poses.iter().map(part).collect()).unwrap();
            let [a, b] = lists.each_ref().map(compound).map(Shape::from);
            found = a.at(Pose::IDENTITY).separation(&b.at(Pose::IDENTITY)).value.max(0.0);
        },
    ]);
    check_roughly(work, &[expected], &[found], 0.1 * HALF);
    row(work, "parry3d", Unit::Milliseconds, times[0], times[1]);
}

pub fn pair_rows() {
    for (count, name) in [(100_000, "100,000"), (1_000_000, "1,000,000")] {
        let Some(work) = Some(format!("{name} boxes, pairs")).filter(|work| wanted(work)) else {
            continue;
        };
        let proxies = Layout::Uniform.proxies(count, 1);
        let boxes: Vec<_> = proxies
            .iter()
            .map(|proxy| {
                Aabb::new(
                    proxy.aabb().min().to_array().into(),
                    proxy.aabb().max().to_array().into(),
                )
            })
            .collect();
        let (mut ours, mut theirs) = (Vec::new(), [Vec::new(), Vec::new()]);
        let parry = |strategy, pairs: &mut Vec<Pair>| {
            pairs.clear();
            let mut found = |a: u32, b: u32| pairs.push(Pair { a: a.min(b), b: a.max(b) });
            Bvh::from_leaves(strategy, &boxes)
                .traverse_bvtt_single_tree::<false>(&mut BvhWorkspace::default(), &mut found);
        };
        let [binned, ploc] = &mut theirs;
        let times = race(&mut [
            &mut || parry(BvhBuildStrategy::Binned, binned),
            &mut || parry(BvhBuildStrategy::Ploc, ploc),
            &mut || SimdPairFinder::new().pairs(&proxies, &mut ours).unwrap(),
        ]);
        theirs.iter_mut().chain([&mut ours]).for_each(|pairs| pairs.sort_unstable());
        assert!(theirs.iter().all(|pairs| *pairs == ours), "{work}: parry3d disagrees");
        row(&work, "parry3d", Unit::Milliseconds, times[0].min(times[1]), times[2]);
    }
}

/// Bodies at one density, and rays of unlimited reach from among them.
fn crowd(count: usize, rng: &mut Rng) -> (World<'static>, Vec<Ray>) {
    let (mut world, spread) = (World::new(), 2.0 * (count as f32).cbrt());
    for _ in 0..count {
        world.add(random_body(spread, rng)).unwrap();
    }
    (
        world,
        (0..20_000)
            .map(|_| Ray::new(rng.vector(-spread, spread), rng.direction(), f32::INFINITY).unwrap())
            .collect(),
    )
}

pub fn pick_rows() {
    let work = "10,000 bodies, picks";
    if !wanted(work) {
        return;
    }
    let rng = &mut Rng(2);
    let (world, rays) = crowd(10_000, rng);
    let bodies: Vec<_> = world.bodies().filter_map(|(_, body)| parry_body(body)).collect();
    let tree = Bvh::from_iter(
        BvhBuildStrategy::Binned,
        bodies.iter().map(|(pose, shape)| shape.compute_aabb(pose)).enumerate(),
    );
    let (mut theirs, mut ours) = (vec![0.0; rays.len()], vec![0.0; rays.len()]);
    let parry_pick = |ray: &Ray| {
        let ray = parry_ray(ray);
        let hit_body = |index: u32, reach| {
            bodies[index as usize].1.cast_ray_and_get_normal(
                &bodies[index as usize].0,
                &ray,
                reach,
                true,
            )
        };
        tree.cast_ray(&ray, f32::MAX, |index, reach| {
            hit_body(index, reach).map(|hit| hit.time_of_impact)
        })
        .map(|hit| hit.1)
    };
    let times = race(&mut [
        &mut || {
            rays.iter()
                .zip(&mut theirs)
                .for_each(|(ray, distance)| *distance = parry_pick(ray).unwrap_or(f32::INFINITY))
        },
        &mut || {
            rays.iter().zip(&mut ours).for_each(|(ray, distance)| {
                *distance = std::hint::black_box(world.cast(ray, Mask::ALL))
                    .map_or(f32::INFINITY, |hit| hit.distance)
            })
        },
    ]);
    check_distances(work, "parry3d", &theirs, &ours, 0.05);
    row(work, "parry3d", Unit::Each(rays.len()), times[0], times[1]);

    println!();
    let crowds = [(world, rays), crowd(100, rng)];
    for reach in [10.0, f32::INFINITY] {
        let [many, few] = crowds.each_ref().map(|(world, rays)| {
            let boxes = |ray: &Ray| {
                f64::from(boxes_tested(
                    world,
                    &Ray::new(ray.origin(), ray.direction(), reach).unwrap(),
                ))
            };
            rays.iter().map(boxes).sum::<f64>() / rays.len() as f64
        });
        println!(
            "A pick of reach {reach} tests {many:.1} boxes among 10,000 bodies and {few:.1} among 100: {:.2} times as many.",
            many / few
        );
    }
}
