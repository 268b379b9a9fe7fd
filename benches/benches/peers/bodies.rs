//! Separations, pairs and picks beside parry3d.

use parry3d::bounding_volume::Aabb;
use parry3d::math::{Pose as ParryPose, Rotation};
use parry3d::partitioning::{Bvh, BvhBuildStrategy, BvhWorkspace};
use parry3d::shape::SharedShape;
use standoff_benches::{race, wanted};
use standoff_core::bulk::PairFinder;
use standoff_core::internal::counting::boxes_tested;
use standoff_core::{Body, Mask, Pair, Ray, Shape, SolidKind, World};
use standoff_simd::SimdPairFinder;
use standoff_tests::layouts::Layout;
use standoff_tests::{Rng, data, shapes};

use crate::{Unit, check_distances, row};

/// Sphere, capsule, box, cylinder, cone and hull: the kinds that both libraries have.
const SHARED_KINDS: [usize; 6] = [0, 1, 2, 3, 4, 8];

pub fn parry_ray(ray: &Ray) -> parry3d::query::Ray {
    parry3d::query::Ray::new(ray.origin().to_array().into(), ray.direction().to_array().into())
}

fn parry_body(body: &Body) -> Option<(ParryPose, SharedShape)> {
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
    let pose = body.pose();
    Some((
        ParryPose::from_parts(
            pose.position().to_array().into(),
            Rotation::from_array(pose.rotation().to_array()),
        ),
        shape,
    ))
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
    separation_rows_of("separation", generated.collect());
    if std::env::var_os("STANDOFF_DATA").is_some() {
        let cases = data::json_cases("separation.jsonl")
            .into_iter()
            .filter(|case| case["family"] == "random" || case["family"] == "deep");
        separation_rows_of(
            "separation, reference cases",
            cases.map(|case| [data::body(&case["a"]), data::body(&case["b"])]).collect(),
        );
    }
}

fn separation_rows_of(name: &str, pairs: Vec<[Body; 2]>) {
    for (kind, overlapping) in [("apart", false), ("overlapping", true)] {
        let Some(work) = Some(format!("{name}, {kind}")).filter(|work| wanted(work)) else {
            continue;
        };
        let chosen = pairs
            .iter()
            .filter(|[a, b]| (a.posed().separation(&b.posed()).value < 0.0) == overlapping);
        let (ours, theirs): (Vec<_>, Vec<_>) = chosen
            .filter_map(|pair @ [a, b]| Some((pair.clone(), [parry_body(a)?, parry_body(b)?])))
            .unzip();
        let (mut found, mut contacts) = (Vec::new(), Vec::new());
        let times = race(&mut [
            &mut || {
                contacts.clear();
                contacts.extend(theirs.iter().map(|[a, b]| {
                    parry3d::query::contact(&a.0, &*a.1, &b.0, &*b.1, 100.0).unwrap()
                }));
            },
            &mut || {
                found.clear();
                found.extend(ours.iter().map(|[a, b]| a.posed().separation(&b.posed())));
            },
        ]);
        // parry3d is the less accurate, and now and then fails, so this only shows that it did the same work.
        let close = found.iter().zip(&contacts).filter(|(ours, theirs)| {
            theirs.is_some_and(|contact| (contact.dist - ours.value).abs() < 1e-2)
        });
        assert!(close.count() * 100 >= 95 * found.len(), "{work}: parry3d disagrees");
        row(&work, "parry3d", Unit::Each(found.len()), times[0], times[1]);
    }
}

pub fn pair_rows() {
    for (count, name) in [(100_000, "100,000"), (1_000_000, "1,000,000")] {
        let Some(work) = Some(format!("pairs of {name} boxes")).filter(|work| wanted(work)) else {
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
    let work = "picks among 10,000 bodies";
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
