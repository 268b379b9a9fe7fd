//! What the benchmarks share: a timer that takes turns, and the scenes.

pub mod meshes;

use std::time::{Duration, Instant};

use standoff_core::{Aabb, Mesh, Pose, Quat, Ray, Sensor, Vec3, View};
use standoff_tests::{Rng, data};

/// The best time, in seconds, of each contender.
pub fn race(contenders: &mut [&mut (dyn FnMut() + Send)]) -> Vec<f64> {
    let rounds = rounds(contenders, 3);
    (0..contenders.len())
        .map(|contender| rounds.iter().map(|round| round[contender]).fold(f64::MAX, f64::min))
        .collect()
}

/// Each contender's time in each of at least `fewest` rounds. They take turns, so that a machine whose
/// speed drifts treats all alike.
pub fn rounds(contenders: &mut [&mut (dyn FnMut() + Send)], fewest: usize) -> Vec<Vec<f64>> {
    const TIME_EACH: Duration = Duration::from_millis(750);
    let (start, mut rounds) = (Instant::now(), Vec::new());
    while rounds.len() < fewest || start.elapsed() < TIME_EACH * contenders.len() as u32 {
        let time = |run: &mut &mut (dyn FnMut() + Send)| {
            let start = Instant::now();
            run();
            start.elapsed().as_secs_f64()
        };
        rounds.push(contenders.iter_mut().map(time).collect());
    }
    rounds
}

/// A pool for the SIMD path to run in.
pub fn threads(count: usize) -> rayon::ThreadPool {
    rayon::ThreadPoolBuilder::new().num_threads(count).build().unwrap()
}

/// Whether the command line asks for this work: it names none, or a part of this one's name.
pub fn wanted(work: &str) -> bool {
    let words: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    words.is_empty() || words.iter().any(|word| work.contains(word.as_str()))
}

/// A mesh, and the rays that are cast at it.
#[derive(Debug)]
pub struct Stage {
    /// What the tables call it.
    pub name: String,
    /// The mesh.
    pub mesh: Mesh<'static>,
    /// A camera of 1024 × 768 pixels and a lidar of 2048 × 128, with their names and poses.
    pub sensors: [(&'static str, Sensor<'static>, Pose); 2],
    /// Rays from random points in and around the mesh's box towards others in it.
    pub scattered: Vec<Ray>,
}

impl Stage {
    /// The reference meshes if `STANDOFF_DATA` is set, the generated ones, and the files that
    /// `STANDOFF_MESHES` lists as `PATH` does.
    pub fn all() -> impl Iterator<Item = Self> {
        Self::named(|_| true)
    }

    /// Those of them whose names are `wanted`.
    pub fn named(wanted: impl Fn(&str) -> bool) -> impl Iterator<Item = Self> {
        type Source = (String, Box<dyn Fn() -> Mesh<'static>>, Option<[f32; 3]>);
        let reference = [
            ("warehouse", "warehouse.stl", Some([0.0, 0.0, 1.2])),
            ("bunny", "stanford-bunny.obj", None),
            ("fandisk", "fandisk.obj", None),
            ("spot", "spot.obj", None),
        ];
        let reference = (reference.into_iter())
            .filter(|_| std::env::var_os("STANDOFF_DATA").is_some())
            .map(|(name, file, inside)| -> Source {
                (name.into(), Box::new(|| data::mesh(file)), inside)
            });
        let generated: [Source; 3] = [
            ("pulley".into(), Box::new(meshes::pulley), None),
            ("cave".into(), Box::new(meshes::cave), Some([1.0, 0.5, 0.0])),
            ("boulders".into(), Box::new(meshes::boulders), Some([0.0, 0.0, 3.0])),
        ];
        let listed = std::env::var_os("STANDOFF_MESHES");
        let own = listed.iter().flat_map(std::env::split_paths).map(|path| -> Source {
            let name = path.file_stem().unwrap().to_string_lossy().into_owned();
            let read = move || standoff_import::read_mesh(&path).unwrap().into_mesh().unwrap();
            (name, Box::new(read), None)
        });
        (reference.chain(generated).chain(own.collect::<Vec<_>>()))
            .filter(move |(name, ..)| wanted(name))
            .map(|(name, mesh, inside)| Self::new(name, mesh(), inside))
    }

    /// Those on which any of these works is [`wanted`].
    pub fn for_works(works: &[&str]) -> impl Iterator<Item = Self> {
        Self::named(|name| works.iter().any(|work| wanted(&format!("{name}, {work}"))))
    }

    /// The name of a row, if it is [`wanted`].
    pub fn row(&self, work: &str) -> Option<String> {
        Some(format!("{}, {work}", self.name)).filter(|name| wanted(name))
    }

    /// Views that look every way from around where the sensors stand, if that is within the mesh's
    /// box. Otherwise they look at the mesh from all sides.
    pub fn views(&self, count: usize) -> Vec<View> {
        let (rng, eye) = (&mut Rng(3), self.sensors[0].2.position());
        let aabb = Aabb::around(self.mesh.vertices().iter().copied()).unwrap();
        let (center, half, level) = (aabb.center(), aabb.half_extents(), Vec3::new(1.0, 1.0, 0.0));
        let view = |_| {
            let forward = rng.direction();
            let (at, forward) = match aabb.closest_point(eye) == eye {
                true => {
                    (eye + half * level * rng.vector(-0.8, 0.8), forward * Vec3::new(1.0, 1.0, 0.2))
                }
                false => (center - forward * (1.4 * half.length()), forward),
            };
            View::new(Pose::new(at, Quat::looking(forward, Vec3::Z).unwrap()).unwrap())
        };
        (0..count).map(view).collect()
    }

    /// Sensors stand at `inside`, or else look at the mesh from outside its box.
    fn new(name: String, mesh: Mesh<'static>, inside: Option<[f32; 3]>) -> Self {
        const SCATTERED: usize = 300_000;
        let aabb = Aabb::around(mesh.vertices().iter().copied()).unwrap();
        let (center, half) = (aabb.center(), aabb.half_extents());
        let (eye, forward, sweep) = match inside {
            Some(eye) => (eye.into(), Vec3::new(1.0, 0.6, -0.1), std::f32::consts::TAU),
            None => {
                (center + Vec3::new(0.5, 0.4, 1.3) * half.length(), -Vec3::new(0.5, 0.4, 1.3), 1.6)
            }
        };
        let pose = Pose::new(eye, Quat::looking(forward, Vec3::Z).unwrap()).unwrap();
        let lidar = Sensor::lidar(2048, 128, -0.4, 0.4)
            .and_then(|lidar| lidar.with_field_of_view(sweep))
            .unwrap();
        let (rng, spread) = (&mut Rng(1), if inside.is_some() { 1.0 } else { 1.5 });
        let ray = |_| {
            let origin = center + half * rng.vector(-spread, spread);
            Ray::new(origin, center + half * rng.vector(-1.0, 1.0) - origin, f32::INFINITY).unwrap()
        };
        let sensors =
            [("camera", Sensor::camera(1024, 768, 1.2).unwrap(), pose), ("lidar", lidar, pose)];
        Self { name, mesh, sensors, scattered: (0..SCATTERED).map(ray).collect() }
    }
}
