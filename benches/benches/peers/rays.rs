//! Rays at one mesh, and building its tree. Every contender finds the distance, the triangle and
//! its normal.

use std::hint::black_box;
use std::time::Duration;

use obvhs::cwbvh::{CwBvh, builder::build_cwbvh_from_tris};
use obvhs::rt_triangle::RtTriangle;
use parry3d::query::RayCast;
use standoff_benches::{Stage, race, threads};
use standoff_core::bulk::RayCaster;
use standoff_core::{Hit, Mask, Mesh, Ray};
use standoff_simd::SimdCaster;
use standoff_tests::shapes::world_of;

use crate::{Unit, check_distances, row};

/// A distance, infinite for a miss, then the triangle and its normal.
pub type Answer = (f32, u32, [f32; 3]);
pub const MISS: Answer = (f32::INFINITY, 0, [0.0; 3]);

pub trait Peer: Sync {
    fn name(&self) -> &'static str;
    /// `width` is the length of a row, if the rays are a sensor's.
    fn closest(&self, rays: &[Ray], width: Option<usize>, answers: &mut [Answer]);
    /// Whether this peer has a query for any hit, whose answers are then in `blocked`.
    fn any(&self, _rays: &[Ray], _blocked: &mut [bool]) -> bool {
        false
    }
    /// Whether it is worth running on scattered rays.
    fn takes_scattered(&self) -> bool {
        true
    }
}

pub type Builder = fn(&Mesh) -> Vec<Box<dyn Peer>>;

pub const BUILDERS: &[(&str, Builder)] = &[
    ("parry3d", parry),
    ("obvhs", obvhs),
    #[cfg(feature = "embree")]
    ("Embree", crate::embree::default_mode),
    #[cfg(feature = "embree")]
    ("Embree, robust", crate::embree::robust_mode),
];

pub fn rows() {
    for stage in Stage::for_works(&["scattered", "any hit", "camera", "lidar", "build"]) {
        let named = |work: &str| stage.row(work);
        let peers: Vec<_> = BUILDERS.iter().flat_map(|(_, build)| build(&stage.mesh)).collect();
        let world = world_of(stage.mesh.clone());
        let (mut ours, tolerance) = (
            SimdCaster::new(&world).unwrap(),
            2e-4 * world.aabb().unwrap().half_extents().length(),
        );
        if let Some(work) = named("scattered") {
            let single: Vec<_> = peers.iter().filter(|peer| peer.takes_scattered()).collect();
            closest_rows(&work, &single, &stage.scattered, None, tolerance, |hits| {
                ours.cast(&stage.scattered, Mask::ALL, hits).unwrap()
            });
        }
        if let Some(work) = named("any hit") {
            any_rows(&work, &peers, &stage.scattered, &mut ours);
        }
        for (name, sensor, pose) in &stage.sensors {
            let Some(work) = named(name) else { continue };
            let (rays, all): (Vec<_>, Vec<_>) =
                (sensor.rays(*pose).collect(), peers.iter().collect());
            closest_rows(&work, &all, &rays, Some(sensor.width() as usize), tolerance, |hits| {
                ours.scan_hits(sensor, *pose, Mask::ALL, hits).unwrap()
            });
        }
        if let Some(work) = named("build") {
            build_rows(&work, &stage.mesh);
        }
    }
}

#[allow(clippy::borrowed_box)]
fn closest_rows(
    work: &str,
    peers: &[&Box<dyn Peer>],
    rays: &[Ray],
    width: Option<usize>,
    tolerance: f32,
    mut ours: impl FnMut(&mut [Option<Hit>]) + Send,
) {
    let (mut hits, mut answers) = (vec![None; rays.len()], vec![MISS; rays.len()]);
    for peer in peers {
        let times =
            race(&mut [&mut || peer.closest(rays, width, &mut answers), &mut || ours(&mut hits)]);
        let theirs: Vec<_> = answers.iter().map(|answer| answer.0).collect();
        let ours: Vec<_> =
            hits.iter().map(|hit| hit.map_or(f32::INFINITY, |hit| hit.distance)).collect();
        check_distances(work, peer.name(), &theirs, &ours, tolerance);
        row(work, peer.name(), Unit::Rays(rays.len()), times[0], times[1]);
    }
}

fn any_rows(work: &str, peers: &[Box<dyn Peer>], rays: &[Ray], ours: &mut SimdCaster) {
    let mut blocked = [vec![false; rays.len()], vec![false; rays.len()]];
    for peer in peers.iter().filter(|peer| peer.any(&[], &mut [])) {
        let [theirs, own] = &mut blocked;
        let times = race(&mut [&mut || _ = peer.any(rays, theirs), &mut || {
            ours.any_hit(rays, Mask::ALL, own).unwrap()
        }]);
        let [theirs, own] = blocked
            .each_ref()
            .map(|blocked| blocked.iter().map(|&hit| f32::from(hit)).collect::<Vec<_>>());
        check_distances(work, peer.name(), &theirs, &own, 0.0);
        row(work, peer.name(), Unit::Rays(rays.len()), times[0], times[1]);
    }
}

/// From arrays of vertices and triangles to the first ray. Ours builds core's tree and the wide one.
fn build_rows(work: &str, mesh: &Mesh) {
    let ours = || {
        let mesh = Mesh::new(mesh.vertices().to_vec(), mesh.triangles().to_vec()).unwrap();
        black_box(SimdCaster::new(&world_of(mesh)).unwrap());
    };
    for (peer, build) in BUILDERS {
        let times = race(&mut [&mut || drop(black_box(build(mesh))), &mut || ours()]);
        row(work, peer, Unit::Milliseconds, times[0], times[1]);
    }
    let two = threads(2);
    let times = race(&mut [&mut || ours(), &mut || two.install(ours)]);
    row(&format!("{work} on two threads"), "one thread", Unit::Milliseconds, times[0], times[1]);
}

fn parry(mesh: &Mesh) -> Vec<Box<dyn Peer>> {
    vec![Box::new(parry_mesh(mesh))]
}

pub fn parry_mesh(mesh: &Mesh) -> parry3d::shape::TriMesh {
    let vertices = mesh.vertices().iter().map(|vertex| vertex.to_array().into()).collect();
    parry3d::shape::TriMesh::new(vertices, mesh.triangles().to_vec()).unwrap()
}

impl Peer for parry3d::shape::TriMesh {
    fn name(&self) -> &'static str {
        "parry3d"
    }

    fn closest(&self, rays: &[Ray], _: Option<usize>, answers: &mut [Answer]) {
        for (ray, answer) in rays.iter().zip(answers) {
            let hit = self.cast_local_ray_and_get_normal(
                &crate::bodies::parry_ray(ray),
                ray.reach(),
                false,
            );
            *answer = hit.map_or(MISS, |hit| {
                (hit.time_of_impact, hit.feature.unwrap_face(), hit.normal.into())
            });
        }
    }
}

struct Obvhs {
    tree: CwBvh,
    /// In the tree's order, as its fastest example has them.
    triangles: Vec<RtTriangle>,
}

fn obvhs(mesh: &Mesh) -> Vec<Box<dyn Peer>> {
    let triangle = |corners: &[u32; 3]| {
        let [v0, v1, v2] = corners.map(|corner| mesh.vertices()[corner as usize].to_array().into());
        obvhs::triangle::Triangle { v0, v1, v2 }
    };
    let triangles: Vec<_> = mesh.triangles().iter().map(triangle).collect();
    let tree = build_cwbvh_from_tris(
        &triangles,
        obvhs::BvhBuildParams::medium_build(),
        &mut Duration::default(),
    );
    let triangles =
        tree.primitive_indices.iter().map(|&index| (&triangles[index as usize]).into()).collect();
    vec![Box::new(Obvhs { tree, triangles })]
}

impl Peer for Obvhs {
    fn name(&self) -> &'static str {
        "obvhs"
    }

    fn closest(&self, rays: &[Ray], _: Option<usize>, answers: &mut [Answer]) {
        for (ray, answer) in rays.iter().zip(answers) {
            let ray = obvhs::ray::Ray::new(
                ray.origin().to_array().into(),
                ray.direction().to_array().into(),
                0.0,
                ray.reach(),
            );
            let mut hit = obvhs::ray::RayHit::none();
            *answer = if self
                .tree
                .ray_traverse(ray, &mut hit, |ray, index| self.triangles[index].intersect(ray))
            {
                let index = hit.primitive_id as usize;
                (
                    hit.t,
                    self.tree.primitive_indices[index],
                    self.triangles[index].compute_normal().into(),
                )
            } else {
                MISS
            };
        }
    }
}
