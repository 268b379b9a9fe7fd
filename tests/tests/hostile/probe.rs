//! Shapes of any size with points that they are known to hold. The fuzzer shares this file.

use glam::{DQuat, DVec3};
use standoff_core::{
    Compound, Hull, Mesh, Part, Pose, Posed, Separation, Shape, Solid, Solver, Support, Vec3,
};

/// How many kinds of shape [`Probe::new`] makes.
pub const KINDS: usize = 14;

/// The faces of the octahedron whose corners are +X, +Y, +Z, -X, -Y and -Z.
const FACES: [[u32; 3]; 8] =
    [[0, 1, 2], [1, 3, 2], [3, 4, 2], [4, 0, 2], [1, 0, 5], [3, 1, 5], [4, 3, 5], [0, 4, 5]];

/// A custom shape: the cube with this half side.
struct Cube(f32);

impl Support for Cube {
    fn support(&self, direction: Vec3) -> Vec3 {
        direction.to_array().map(|along| self.0.copysign(along)).into()
    }
}

static CUBES: [Cube; 5] = [Cube(1e-42), Cube(1e-30), Cube(1.0), Cube(1e30), Cube(f32::MAX)];

/// A posed shape that holds its local origin.
#[derive(Clone, Debug)]
pub struct Probe {
    pub shape: Shape<'static>,
    pub pose: Pose,
    /// Local points in or on the shape.
    held: [Vec3; 3],
}

impl Probe {
    /// `None` if a constructor refuses the numbers.
    pub fn new(kind: usize, half: Vec3, pose: Pose) -> Option<Self> {
        let Vec3 { x, y, z } = half;
        let (along_x, along_y) = (Vec3::new(x, 0.0, 0.0), Vec3::new(0.0, y, 0.0));
        let axes = [along_x, along_y, Vec3::new(0.0, 0.0, z)];
        let corners = [axes, axes.map(|axis| -axis)].concat();
        let (shape, tip): (Shape, _) = match kind % KINDS {
            0 => (Solid::sphere(x).ok()?.into(), along_x),
            1 => (Solid::capsule(x, y).ok()?.into(), along_x + along_y),
            2 => (Solid::cuboid([x, y, z]).ok()?.into(), half),
            3 => (Solid::cylinder(x, y).ok()?.into(), along_x + along_y),
            4 => (Solid::cone(x, y).ok()?.into(), along_y),
            5 => (Solid::ellipsoid([x, y, z]).ok()?.into(), along_y),
            6 => (Solid::wedge(x, 2.0 * y, z).ok()?.into(), along_y),
            7 => (Solid::torus(x, y).ok()?.into(), along_x + along_y),
            8 => (Hull::new(&corners).ok()?.into(), along_x),
            9 => (Mesh::new(corners, FACES.to_vec()).ok()?.into_solid().ok()?.into(), along_y),
            10 => (Mesh::new(corners, vec![[0, 3, 1], [0, 3, 2]]).ok()?.into(), along_x),
            // A triangle that is only a line, and one that is only a point.
            11 => (Mesh::new(vec![-half, half], vec![[0, 1, 1], [0, 0, 0]]).ok()?.into(), half),
            12 => {
                let part = |at| Some(Part::new(Solid::cone(y, z).ok()?, Pose::at(at).ok()?));
                let parts = vec![part(half)?, part(Vec3::ZERO)?, part(-half)?];
                (Compound::new(parts).ok()?.into(), half)
            }
            _ => {
                let cube = CUBES.iter().find(|cube| cube.0 >= x)?;
                (Shape::Custom(cube), Vec3::splat(cube.0))
            }
        };
        Some(Self { shape, pose, held: [Vec3::ZERO, tip, -tip] })
    }

    pub fn posed(&self) -> Posed<'_> {
        self.shape.at(self.pose)
    }

    /// The held points along the world's axes, measured from `origin`.
    pub fn held(&self, origin: Vec3) -> [DVec3; 3] {
        let turn = DQuat::from_array(self.pose.rotation().to_array().map(f64::from)).normalize();
        self.held.map(|point| wide(self.pose.position()) - wide(origin) + turn * wide(point))
    }

    /// A distance that the true separation is not above.
    pub fn at_most(&self, other: &Self) -> f64 {
        let origin = self.pose.position();
        let (own, others) = (self.held(origin), other.held(origin));
        // A rounding of f64 can hide a small distance between far points.
        let between = |a: DVec3| others.map(|b| a.distance(b) + 1e-12 * a.length());
        own.into_iter().flat_map(between).fold(f64::INFINITY, f64::min)
    }

    /// The bounds are in order, agree whichever way they are found, and prove no gap that is not there.
    pub fn check_separation(&self, other: &Self) {
        let (a, b, at_most) = (self.posed(), other.posed(), self.at_most(other));
        let mut hasty = Solver::new().with_iteration_limit(2);
        let all = [
            a.separation(&b),
            b.separation(&a),
            hasty.separation(&a, &b),
            hasty.separation(&a, &b),
        ];
        let context = || format!("at most {at_most:e}: {all:?}\n{self:?}\n{other:?}");
        for found in all {
            let Separation { lower, value, upper, normal, point_a, point_b, .. } = found;
            assert!(lower <= value && value <= upper, "out of order, {}", context());
            assert!(f64::from(lower) <= at_most, "false clear, {}", context());
            assert!(all.iter().all(|other| other.lower <= upper), "at odds, {}", context());
            assert!((normal.length() - 1.0).abs() < 1e-3, "no normal, {}", context());
            assert!(!wide(point_a).is_nan() && !wide(point_b).is_nan(), "NaN, {}", context());
        }
        let margin = (at_most as f32).next_up();
        assert!(a.is_within(&b, margin) && hasty.is_within(&a, &b, margin), "{}", context());
    }
}

pub fn wide(vector: Vec3) -> DVec3 {
    vector.to_array().map(f64::from).into()
}
