//! Points, meshes and moving solids against a mesh, beside parry3d.

use parry3d::query::{self, PointQuery};
use parry3d::shape::{Cuboid, TriMesh};
use standoff_benches::{Stage, race};
use standoff_core::bulk::{Inside, SurfaceQuery};
use standoff_core::{Aabb, Mask, Mesh, Pose, Shape, Solid, Vec3};
use standoff_simd::SimdCaster;
use standoff_tests::{Rng, shapes};

use crate::bodies::{parry_pose, parry_sweep};
use crate::rays::parry_mesh;
use crate::{Unit, check_roughly, row};

pub fn rows() {
    let works = ["closest point", "points in bulk", "mesh against mesh", "box swept at a mesh"];
    for stage in Stage::for_works(&works) {
        let rows = Rows::new(&stage.mesh);
        let runs = [Rows::closest_points, Rows::bulk_points, Rows::meshes, Rows::sweeps];
        for (work, run) in works.into_iter().zip(runs) {
            stage.row(work).inspect(|work| run(&rows, work));
        }
    }
}

/// Every mesh is scaled to this half diagonal. parry3d's tolerances are absolute, and its sweeps
/// stop too early on a mesh as small as the bunny.
const HALF_DIAGONAL: f32 = 10.0;

struct Rows {
    ours: Shape<'static>,
    theirs: TriMesh,
    bounds: Aabb,
    /// The half size of what is put near the mesh.
    size: f32,
}

impl Rows {
    fn new(mesh: &Mesh<'static>) -> Self {
        let bounds = |mesh: &Mesh| Aabb::around(mesh.vertices().iter().copied()).unwrap();
        let scale = HALF_DIAGONAL / bounds(mesh).half_extents().length();
        let vertices: Vec<_> = mesh.vertices().iter().map(|&vertex| vertex * scale).collect();
        let mesh = Mesh::new(vertices, mesh.triangles().to_vec()).unwrap();
        Self {
            theirs: parry_mesh(&mesh),
            bounds: bounds(&mesh),
            ours: mesh.into(),
            size: 0.05 * HALF_DIAGONAL,
        }
    }

    /// In and just around the mesh's box.
    fn poses(&self) -> impl Iterator<Item = Pose> {
        let mut rng = Rng(1);
        std::iter::repeat_with(move || {
            let at = self.bounds.center() + self.bounds.half_extents() * rng.vector(-1.2, 1.2);
            Pose::new(at, rng.rotation()).unwrap()
        })
    }

    /// The first `count` of those at which `shape` is clear of the mesh.
    fn clear_poses(&self, shape: &Shape, count: usize) -> Vec<Pose> {
        let mesh = self.ours.at(Pose::IDENTITY);
        let is_clear = |pose: &Pose| !shape.at(*pose).is_within(&mesh, 0.01 * self.size);
        self.poses().filter(is_clear).take(count).collect()
    }

    fn points(&self) -> Vec<Vec3> {
        self.poses().take(10_000).map(|pose| pose.position()).collect()
    }

    fn parry_distance(&self, point: &Vec3) -> f32 {
        let point = point.to_array().into();
        self.theirs.project_local_point(point, false).point.distance(point)
    }

    fn closest_points(&self, work: &str) {
        let mesh = self.ours.at(Pose::IDENTITY);
        let ours = |point: &Vec3| mesh.closest_point(*point).unwrap().distance;
        self.compare(work, &self.points(), |point| self.parry_distance(point), ours);
    }

    /// The same points in one call of the SIMD path.
    fn bulk_points(&self, work: &str) {
        let (world, points) = (shapes::world_of(self.ours.clone()), self.points());
        let caster = SimdCaster::new(&world).unwrap();
        let (mut expected, mut closest) = (Vec::new(), vec![None; points.len()]);
        let times = race(&mut [
            &mut || expected = points.iter().map(|point| self.parry_distance(point)).collect(),
            &mut || {
                caster.closest_points(&points, Mask::ALL, Inside::Solids, &mut closest).unwrap()
            },
        ]);
        let found: Vec<_> =
            closest.iter().map(|closest| closest.unwrap().result.distance).collect();
        check_roughly(work, &expected, &found, 0.01 * self.size);
        row(work, "parry3d", Unit::Each(points.len()), times[0], times[1]);
    }

    /// The distance of a lump of 576 triangles.
    fn meshes(&self, work: &str) {
        let lump = shapes::blob(12, Vec3::new(1.0, 0.7, 0.5) * self.size, 0.15);
        let (parry_lump, lump) = (parry_mesh(&lump), Shape::from(lump));
        let theirs = |pose: &Pose| {
            query::distance(&Default::default(), &self.theirs, &parry_pose(*pose), &parry_lump)
                .unwrap()
                .distance
        };
        let ours = |pose: &Pose| self.ours.at(Pose::IDENTITY).separation(&lump.at(*pose)).value;
        self.compare(work, &self.clear_poses(&lump, 100), theirs, ours);
    }

    /// Each box moves to the middle of the mesh's own box.
    fn sweeps(&self, work: &str) {
        let half = Vec3::new(1.0, 0.7, 0.5) * self.size;
        let (theirs, ours) = (
            Cuboid::new(half.to_array().into()),
            Shape::from(Solid::cuboid(half.to_array()).unwrap()),
        );
        let motion = |pose: &Pose| self.bounds.center() - pose.position();
        let still = Default::default();
        self.compare(
            work,
            &self.clear_poses(&ours, 500),
            |pose| parry_sweep((&parry_pose(*pose), &theirs), motion(pose), (&still, &self.theirs)),
            |pose| {
                let impact = ours.at(*pose).sweep(motion(pose), &self.ours.at(Pose::IDENTITY));
                impact.unwrap().map_or(f32::INFINITY, |impact| impact.distance)
            },
        );
    }

    fn compare<T: Sync>(
        &self,
        work: &str,
        inputs: &[T],
        theirs: impl Fn(&T) -> f32 + Sync,
        ours: impl Fn(&T) -> f32 + Sync,
    ) {
        let (mut expected, mut found) = (Vec::new(), Vec::new());
        let times =
            race(&mut [&mut || expected = inputs.iter().map(&theirs).collect(), &mut || {
                found = inputs.iter().map(&ours).collect()
            }]);
        check_roughly(work, &expected, &found, 0.01 * self.size);
        row(work, "parry3d", Unit::Each(inputs.len()), times[0], times[1]);
    }
}
