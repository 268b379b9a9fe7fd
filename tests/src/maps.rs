//! Voxel maps and height fields to test on, and the same solids built from plain shapes.

use standoff_core::bulk::RayCaster;
use standoff_core::internal::baking::write_robot;
use standoff_core::robot::{Checker, Robot, Scope, Slot};
use standoff_core::{
    Body, Compound, HeightField, Hull, Mask, Mesh, Occupancy, Part, Pose, Quat, Scene, Sensing,
    Sensor, Shape, Solid, Space, Triangle, Vec3, VoxelMap, World,
};
use standoff_import::ModelFile;
use standoff_simd::SimdCaster;

use crate::Rng;

/// A map about two units across, with hollows that are free and specks that are occupied.
pub fn voxel_map(cell: f32, rng: &mut Rng) -> VoxelMap<'static> {
    let mut map = VoxelMap::new(rng.vector(-1.2, -0.7), rng.vector(0.7, 1.2), cell).unwrap();
    for _ in 0..6 {
        let ball = Shape::from(Solid::sphere(rng.range(0.4, 0.8)).unwrap());
        map.declare_free(&ball.at(rng.pose(0.8)), 2.0 * cell).unwrap();
    }
    let specks: Vec<_> = (0..40).map(|_| rng.vector(-1.0, 1.0)).collect();
    map.add_cloud(&specks, Vec3::splat(9.0), 0.0, &Sensing::new(0.0).unwrap()).unwrap();
    map
}

/// The centre of each of a map's cells.
pub fn cell_centers(map: &VoxelMap) -> impl Iterator<Item = Vec3> + use<> {
    let ([columns, rows, layers], corner, cell) =
        (map.cell_counts(), map.bounds().min(), map.cell_size());
    (0..columns * rows * layers).map(move |at| {
        let place = [at % columns, at / columns % rows, at / columns / rows];
        corner + Vec3::from(place.map(|at| at as f32 + 0.5)) * cell
    })
}

/// Whether the cell at a point is an obstacle.
pub fn is_obstacle(map: &VoxelMap, unknown: Space, point: Vec3) -> bool {
    match map.occupancy(point) {
        Occupancy::Unknown => unknown == Space::Occupied,
        known => known == Occupancy::Occupied,
    }
}

/// A cube for each cell that is an obstacle.
pub fn cubes(map: &VoxelMap, unknown: Space) -> Shape<'static> {
    let cube = Solid::cuboid([0.5 * map.cell_size(); 3]).unwrap();
    let centers = cell_centers(map).filter(|&center| is_obstacle(map, unknown, center));
    Compound::new(centers.map(|at| Part::new(cube, Pose::at(at).unwrap())).collect())
        .unwrap()
        .into()
}

/// Rolling ground with a little roughness, `side` heights each way.
pub fn terrain(side: usize, spacing: f32) -> HeightField<'static> {
    let rng = &mut Rng(5);
    let mut height = |at: usize| {
        let (x, y) = ((at % side) as f32 * spacing, (at / side) as f32 * spacing);
        (0.21 * x).sin() * (0.17 * y).cos()
            + 0.2 * (1.1 * x + 0.7 * y).sin()
            + rng.range(-0.02, 0.02)
    };
    HeightField::new((0..side * side).map(&mut height).collect(), side, [spacing; 2]).unwrap()
}

/// Rough ground about two units across, with a level terrace and some holes.
pub fn rough_ground(rng: &mut Rng) -> HeightField<'static> {
    let (columns, rows) = (9 + rng.below(30), 9 + rng.below(30));
    let spacing = [columns, rows].map(|count| rng.range(1.5, 2.5) / count as f32);
    let heights = (0..columns * rows)
        .map(|at| 0.3 * (0.4 * (at % columns) as f32).sin() + rng.range(-0.1, 0.1));
    let mut field = HeightField::new(heights.collect(), columns, spacing).unwrap();
    field.set_heights([rng.below(4), rng.below(4)], 5, &[0.5; 25]).unwrap();
    let holes: Vec<_> = (0..36).map(|_| rng.below(2) == 0).collect();
    field.set_holes([columns - 7, rng.below(rows - 7)], 6, &holes).unwrap();
    field
}

/// The triangles of a field's surface.
pub fn triangles(field: &HeightField) -> Vec<Triangle> {
    let cells =
        (0..field.rows()).flat_map(|row| (0..field.columns()).map(move |column| (column, row)));
    cells.filter_map(|(column, row)| field.triangles(column, row)).flatten().collect()
}

/// The surface of a field with no holes, as a mesh.
pub fn surface(field: &HeightField) -> Mesh<'static> {
    let (columns, [across, along]) = (field.columns(), field.spacing());
    let vertex = |(at, &z): (usize, &f32)| {
        Vec3::new((at % columns) as f32 * across, (at / columns) as f32 * along, z)
    };
    let cells = (0..columns * (field.rows() - 1)).filter(|at| at % columns < columns - 1);
    let corners =
        cells.flat_map(|at| [[at, at + 1, at + columns + 1], [at, at + columns + 1, at + columns]]);
    let triangles = corners.map(|corners| corners.map(|at| at as u32)).collect();
    Mesh::new(field.heights().iter().enumerate().map(vertex).collect(), triangles).unwrap()
}

/// A hull for the ground below each triangle.
pub fn prisms(field: &HeightField) -> Shape<'static> {
    let prism = |triangle: Triangle| {
        let corners = triangle.corners().map(|top| [top, Vec3::new(top.x, top.y, field.floor())]);
        Part::new(Hull::new(corners.as_flattened()).unwrap(), Pose::IDENTITY)
    };
    Compound::new(triangles(field).into_iter().map(prism).collect()).unwrap().into()
}

/// A map or a field, and the same solid as a compound.
pub fn grid_and_compound(kind: usize, rng: &mut Rng) -> [Shape<'static>; 2] {
    if let Some(&unknown) = [Space::Occupied, Space::Free].get(kind % 3) {
        let map = voxel_map(rng.range(0.09, 0.2), rng);
        return [map.shared_shape(unknown).with_outside(Space::Free).into(), cubes(&map, unknown)];
    }
    let field = rough_ground(rng);
    [field.clone().into(), prisms(&field)]
}

/// A table and a shelf that suit a Panda at the origin.
pub fn shelf() -> World<'static> {
    let boxes = [
        ([1.0, 1.0, 0.02], [0.0, 0.0, -0.08]),
        ([0.15, 0.45, 0.01], [0.65, 0.0, 0.25]),
        ([0.15, 0.45, 0.01], [0.65, 0.0, 0.55]),
        ([0.15, 0.45, 0.01], [0.65, 0.0, 0.85]),
        ([0.15, 0.01, 0.43], [0.65, -0.45, 0.43]),
        ([0.15, 0.01, 0.43], [0.65, 0.45, 0.43]),
        ([0.01, 0.45, 0.43], [0.8, 0.0, 0.43]),
    ];
    let mut world = World::new();
    for (half, at) in boxes {
        world.add(Body::new(Solid::cuboid(half).unwrap(), Pose::at(at).unwrap())).unwrap();
    }
    world
}

/// The Panda of the firmware example.
pub fn panda() -> &'static Robot<'static> {
    mod baked {
        include!("../../firmware-example/panda/model.rs");
    }
    &baked::ROBOT
}

/// The pose of a sensor at `eye` that looks at `target`.
pub fn looking(eye: impl Into<Vec3>, target: impl Into<Vec3>) -> Pose {
    let eye = eye.into();
    Pose::new(eye, Quat::looking(target.into() - eye, Vec3::Z).unwrap()).unwrap()
}

/// What a sensor reads in a scene.
pub fn scan(scene: &Scene, sensor: &Sensor, pose: Pose) -> Vec<f32> {
    let mut readings = vec![0.0; sensor.ray_count()];
    SimdCaster::new(scene).unwrap().scan(sensor, pose, Mask::ALL, &mut readings).unwrap();
    readings
}

/// A Panda at its ready pose by the shelf, and three depth pictures of both.
#[derive(Debug)]
pub struct ShelfFrames {
    /// The robot's links.
    pub robot: World<'static>,
    /// A camera of 640 × 480 that measures depth.
    pub camera: Sensor<'static>,
    /// Each picture, with its pose.
    pub frames: [(Vec<f32>, Pose); 3],
}

impl ShelfFrames {
    /// The pose that the Panda is in.
    pub const READY: [f32; 8] = [0.0, -0.785, 0.0, -2.356, 0.0, 1.571, 0.785, 0.02];

    /// Takes the pictures.
    pub fn take() -> Self {
        let (mut all, mut robot) = (shelf(), World::new());
        let words = write_robot(panda(), "panda").unwrap();
        let bytes: Vec<_> = words.into_iter().flat_map(u32::to_le_bytes).collect();
        let posed = ModelFile::from_bytes(&bytes).unwrap().posed_robot(&Self::READY).unwrap();
        for (_, body) in posed.world().bodies() {
            all.add(body.clone()).unwrap();
            robot.add(body.clone()).unwrap();
        }
        let camera = Sensor::camera_with_intrinsics(640, 480, [525.0; 2], [319.5, 239.5]).unwrap();
        let camera = camera.with_depth().unwrap();
        let frames = [[-2.2, 0.0, 1.6], [0.1, 2.3, 1.5], [0.1, -2.3, 1.5]].map(|eye| {
            let pose = looking(eye, [0.0, 0.0, 0.5]);
            (scan(&all, &camera, pose), pose)
        });
        Self { robot, camera, frames }
    }

    /// A map of 1 cm cells that knows only that the space around the robot is free.
    pub fn first_map(&self) -> VoxelMap<'static> {
        let mut map = VoxelMap::new([-1.2, -1.2, -0.2], [1.2, 1.2, 1.4], 0.01).unwrap();
        map.declare_free(&self.robot, 0.05).unwrap();
        map
    }

    /// Adds the pictures to a map.
    pub fn add_to(&self, map: &mut VoxelMap) {
        let sensing = Sensing::new(0.002).unwrap().without(&self.robot, 0.005).unwrap();
        for (depths, pose) in &self.frames {
            map.add_depth(depths, &self.camera, *pose, &sensing).unwrap();
        }
    }
}

/// Poses of the Panda within its limits in which it does not touch itself.
pub fn panda_poses(count: usize) -> Vec<Vec<f32>> {
    let (rng, mut slots) = (&mut Rng(4), vec![Slot::EMPTY; panda().slots_needed()]);
    let mut checker = Checker::new(panda(), &mut slots).unwrap();
    let pose = || -> Vec<_> {
        panda().joints().map(|(_, limits)| rng.range(*limits.start(), *limits.end())).collect()
    };
    let is_free =
        |pose: &Vec<f32>| checker.first_within(pose, 0.0, &Scope::itself()).unwrap().is_none();
    std::iter::repeat_with(pose).filter(is_free).take(count).collect()
}
