//! Calls every query on inputs that the compiler cannot see. It is linked, never run.
//!
//! Its panic handler calls a function that does not exist, so the image links only if no path to a
//! panic is left in it. `run` then looks through its symbols for f64 routines and an allocator.

#![no_std]
#![no_main]

use core::hint::black_box;

use standoff_core::bsp::{Affine, FixedBsp, Polygon};
use standoff_core::robot::{Attachment, Checker, Scope, Slot, governor, monitor};
use standoff_core::*;
// Not through the library, whose logger has panics of its own.
mod panda {
    include!("../../panda/model.rs");
}

fn number() -> f32 {
    black_box(0.5)
}

fn vector() -> Vec3 {
    black_box(Vec3::X)
}

fn pose() -> Result<Pose, Error> {
    Pose::new(
        vector(),
        Quat::from_axis_angle(vector(), number())? * Quat::looking(vector(), vector())?,
    )
}

fn volumes(ray: &Ray) -> Result<(), Error> {
    let (ball, aabb) = (Sphere::new(vector(), number())?, Aabb::new(vector(), vector())?);
    let (capsule, obb) =
        (Capsule::new(vector(), vector(), number())?, Obb::from_pose(pose()?, vector())?);
    black_box((
        ball.separation(&black_box(ball)),
        ball.separation_aabb(&aabb),
        ball.touches_capsule(&capsule),
    ));
    black_box((
        capsule.separation(&black_box(capsule)),
        obb.separation(&black_box(obb)),
        obb.touches(&black_box(obb)),
    ));
    black_box((
        ray.aabb_span(&aabb),
        ray.sphere_span(&ball),
        Triangle::new(vector(), vector(), vector())?.cast(ray),
    ));
    let mut nodes = [Node::EMPTY; 8];
    find_pairs(black_box(&[aabb.into()]), black_box(&mut nodes), |pair| _ = black_box(pair))
}

fn shapes(shape: &Shape, ray: &Ray) -> Result<(), Error> {
    let (a, b) = (black_box(shape).at(pose()?), black_box(shape).at_center_of_mass(pose()?)?);
    black_box((
        a.separation(&b),
        a.is_within(&b, number()),
        a.closest_point(vector())?,
        a.cast(ray),
    ));
    black_box((
        a.sweep(vector(), &b)?,
        a.support(vector()),
        a.aabb(),
        shape.mass_properties(number())?,
    ));

    let mut world = FixedWorld::<4>::new();
    let world = black_box(&mut world);
    let body = world.add(Body::new(shape.clone(), pose()?))?;
    world.set_pose(body, pose()?)?;
    world.overlaps(&a, Mask::ALL, |body, _| _ = black_box(body));
    world.all_hits(ray, Mask::ALL, |hit| _ = black_box(hit));
    world.contacts(number(), |contact| _ = black_box(contact))?;
    black_box((
        world.line_pick(vector(), vector(), Mask::ALL)?,
        world.line_of_sight(vector(), vector(), Mask::ALL)?,
    ));
    black_box((
        world.nearest(&a, Mask::ALL),
        world.sweep(&a, vector(), Mask::ALL)?,
        world.forward_pick(body, number(), Mask::ALL)?,
    ));
    black_box(world.camera_pick(
        black_box(&Sensor::camera(4, 4, number())?),
        pose()?,
        black_box([1, 1]),
        Mask::ALL,
    )?);

    let (mut storage, joints) = ([Slot::EMPTY; panda::SLOTS], black_box(&[0.0][..]));
    let mut checker = Checker::new(black_box(&panda::ROBOT), black_box(&mut storage))?;
    let tools = [Attachment::new(panda::link::PANDA_HAND, shape.clone(), pose()?)];
    let scope = black_box(Scope::itself().and_obstacles(world).with_attachments(&tools));
    black_box((
        checker.first_within(joints, number(), &scope)?,
        checker.clearance(joints, &scope)?,
    ));
    black_box(checker.check_motion(joints, black_box(joints), number(), &scope, black_box(9))?);
    black_box(checker.link_pose(joints, black_box(panda::link::PANDA_HAND), &scope)?);
    checker.near_pairs(joints, number(), &scope, |near| {
        _ = black_box(near.gradient(black_box(&mut [0.0])))
    })?;
    let other = checker.posed(joints, &scope)?;
    let mut words = [monitor::Word::EMPTY; 4];
    let settings = black_box(monitor::Settings::new(number(), number(), joints));
    let mut monitor =
        monitor::Monitor::new(black_box(&panda::ROBOT), &settings, black_box(&mut words))?;
    black_box(black_box(&mut monitor).tick(joints, joints, &black_box(scope.and_robot(&other)))?);
    let (mut words, limits) = ([governor::Word::EMPTY; 4], [governor::Limits::new()]);
    let settings = black_box(governor::Settings::new(number(), number(), Budget::new(9), &limits));
    let mut governor = governor::Governor::new(
        black_box(&panda::ROBOT),
        &settings,
        joints,
        black_box(&mut words),
    )?;
    black_box(black_box(&mut governor).tick(joints, joints, number(), &black_box(scope)));
    world.remove(black_box(body)).map(drop)
}

fn model(ray: &Ray) -> Result<(), Error> {
    let model = model::Model::open(black_box(&[]))?;
    let (scene, ball) =
        (model.scene().ok_or(Error::NotAModel)?, Shape::from(Solid::sphere(number())?));
    black_box((model.robot(), scene.find(black_box("")), scene.cast(ray, Mask::ALL)));
    black_box((
        scene.nearest(&ball.at(pose()?), Mask::ALL),
        scene.sweep(&ball.at(pose()?), vector(), Mask::ALL)?,
    ));
    Ok(())
}

fn everything() -> Result<(), Error> {
    let ray = Ray::from_vector(vector(), vector())?;
    let (vertices, triangles) = black_box((&[Vec3::X][..], &[[0; 3]][..]));
    let mut nodes = [Node::EMPTY; 8];
    let mesh = Mesh::borrowed(vertices, triangles, black_box(&mut nodes))?.into_solid()?;
    let parts =
        [Part::new(mesh, pose()?), Part::new(Hull::borrowed(vertices, triangles)?, pose()?)];
    let mut nodes = [Node::EMPTY; 8];
    shapes(&Compound::borrowed_with_tree(black_box(&parts), black_box(&mut nodes))?.into(), &ray)?;
    volumes(&ray)?;
    model(&ray)?;
    let (mut points, mut nodes) = ([vector()], [Node::EMPTY; 8]);
    shapes(
        &Cloud::borrowed(black_box(&mut points), number(), black_box(&mut nodes))?.into(),
        &ray,
    )?;

    let (mut words, camera) = ([0; 8], Sensor::camera(2, 2, number())?);
    let mut map = VoxelMap::borrowed(vector(), vector(), number(), black_box(&mut words))?;
    map.add_depth(black_box(&[0u16; 4]), &camera, pose()?, &Sensing::new(number())?)?;
    shapes(&map.shape(Space::Occupied).into(), &ray)?;

    let mut tree = FixedBsp::<4>::new();
    tree.build(black_box(
        [Polygon::new(0, [vector(), vector(), vector()], &Affine::IDENTITY)?; 2],
    ))?;
    black_box(&tree).back_to_front(vector()).flatten().for_each(|polygon| _ = black_box(polygon));
    Ok(())
}

#[cortex_m_rt::entry]
fn main() -> ! {
    loop {
        black_box(everything().is_ok());
    }
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    unsafe extern "C" {
        safe fn a_query_can_panic() -> !;
    }
    a_query_can_panic()
}
