//! Choosing where to look at a scene from.

use standoff_core::{Error, Hit, Mask, Pose, Quat, Ray, Scene, Sensor, Shape, Vec3};

/// Which way is up in a scene.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Up {
    /// As in most graphics programs.
    Y,
    /// As in ROS.
    Z,
}

impl Up {
    /// The unit vector.
    pub fn vector(self) -> Vec3 {
        match self {
            Self::Y => Vec3::Y,
            Self::Z => Vec3::Z,
        }
    }

    /// The rotation of an upright sensor that looks along `forward`.
    pub fn looking(self, forward: Vec3) -> Result<Quat, Error> {
        Quat::looking(forward, self.vector())
    }
}

/// The share of the picture's width or height that an overview fills.
const FILL: f32 = 0.92;

/// A camera above and in front of the scene that just takes all of it in. The `slopes` are the
/// tangents of half its horizontal and vertical fields of view.
pub fn overview(scene: &Scene, up: Up, slopes: [f32; 2]) -> Result<Pose, Error> {
    let (right, top) = (Vec3::X, up.vector());
    let rotation = up.looking(top.cross(right) - 0.5 * right - 0.6 * top)?;
    let Some(center) = scene.aabb().map(|aabb| aabb.center()) else { return Ok(rotation.into()) };
    let extent = |direction: Vec3| {
        let points = scene.bodies().filter_map(|(_, body)| body.posed().support(direction));
        points.map(|point| (point - center).dot(direction)).reduce(f32::max).unwrap_or(0.0)
    };
    // Two opposite sides of the view, each moved in until it touches the scene, meet in a line.
    let [forward, left, upward] = rotation.axes();
    let apex = |across: Vec3, slope: f32| {
        let slope = FILL * slope;
        let [one, other] = [across, -across].map(|side| extent(side - forward * slope));
        (across * (0.5 * (one - other)), 0.5 * (one + other) / slope)
    };
    let ((sideways, back), (vertical, farther)) = (apex(left, slopes[0]), apex(upward, slopes[1]));
    Pose::new(center + sideways + vertical - forward * back.max(farther), rotation)
}

/// Spots are tried on a grid with this many along each level axis, at this share of the height.
const GRID: u32 = 7;
const HEIGHT: f32 = 0.2;

/// A spot is in a room if this share of its level and downward rays meets the front of a surface.
const ENCLOSED: f32 = 0.9;

/// The roomiest spot in a scene that is a room, whose walls would hide it from outside.
///
/// A closed object is no room: from within, its triangles show their backs.
pub fn free_spot(scene: &Scene, up: Up) -> Option<Vec3> {
    let aabb = scene.aabb()?;
    let probe = Sensor::lidar(32, 4, -0.5, 0.1).ok()?;
    let rotation = up.looking(Vec3::X).ok()?;
    let [forward, left, upward] = rotation.axes().map(Vec3::abs);
    let spots = (0..GRID * GRID).map(|cell| {
        let [x, y] = [cell % GRID, cell / GRID].map(|step| (step + 1) as f32 / (GRID + 1) as f32);
        aabb.min() + (aabb.max() - aabb.min()) * (forward * x + left * y + upward * HEIGHT)
    });
    let room = |spot: Vec3| {
        let rays = probe.rays(Pose::new(spot, rotation).ok()?);
        let front = |ray: Ray| scene.cast(&ray, Mask::ALL).filter(|hit| is_front(scene, hit));
        let distances: Vec<f32> = rays.filter_map(front).map(|hit| hit.distance).collect();
        // The mean logarithm shuns a spot that is right beside something.
        let room =
            distances.iter().map(|distance| distance.ln()).sum::<f32>() / distances.len() as f32;
        (distances.len() as f32 >= ENCLOSED * probe.ray_count() as f32).then_some((room, spot))
    };
    let rooms: Vec<_> = spots.filter_map(room).collect();
    // A pocket in something that is mostly open is not worth standing in.
    let is_room = rooms.len() as u32 * 2 > GRID * GRID;
    rooms.into_iter().max_by(|a, b| a.0.total_cmp(&b.0)).filter(|_| is_room).map(|best| best.1)
}

fn is_front(scene: &Scene, hit: &Hit) -> bool {
    let outward = || {
        let body = scene.body(hit.body).ok()?;
        let Shape::Mesh(mesh) = body.shape() else { return None };
        Some(body.pose().rotation().rotate(mesh.triangle(hit.triangle?)?.normal()?))
    };
    !hit.inside && outward().is_none_or(|outward| outward.dot(hit.normal) > 0.0)
}
