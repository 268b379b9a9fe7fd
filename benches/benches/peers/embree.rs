//! Embree 4 on one thread. It may use AVX-512 only if standoff is built for that too. The layouts and
//! constants are those of its headers.

use std::ffi::{c_char, c_void};
use std::ptr::null;
use std::sync::{Arc, OnceLock};

use standoff_core::{Mesh, Pose, Ray, Vec3};

use crate::rays::{Answer, MISS, Peer};

type Handle = *mut c_void;

/// `RTCRayHit` with `N` lanes: `RTCRayHit8` and `RTCRayHit16` have the same fields as arrays.
#[derive(Clone, Copy, bytemuck::Zeroable)]
#[repr(C, align(64))]
struct RayHit<const N: usize> {
    origin: [[f32; N]; 3],
    near: [f32; N],
    direction: [[f32; N]; 3],
    time: [f32; N],
    far: [f32; N],
    mask: [u32; N],
    id_and_flags: [[u32; N]; 2],
    normal: [[f32; N]; 3],
    uv: [[f32; N]; 2],
    triangle: [u32; N],
    geometry: [u32; N],
    instance: [[u32; N]; 2],
}

/// `RTCIntersectArguments`, with room for the field that some builds add.
#[repr(C)]
struct Arguments {
    flags: u32,
    features: u32,
    unused: [usize; 4],
}

#[repr(C, align(64))]
struct Valid([i32; 16]);

const COHERENT: Arguments = Arguments { flags: 1 << 16, features: u32::MAX, unused: [0; 4] };
const ROBUST: u32 = 1 << 2;
const INSTANCE: u32 = 121;
const COLUMNS_3_BY_4: u32 = 0x9234;
const INDEX_BUFFER: (u32, u32) = (0, 0x5003);
const VERTEX_BUFFER: (u32, u32) = (1, 0x9003);

#[link(name = "embree4")]
unsafe extern "C" {
    fn rtcNewDevice(config: *const c_char) -> Handle;
    fn rtcNewScene(device: Handle) -> Handle;
    fn rtcSetSceneFlags(scene: Handle, flags: u32);
    fn rtcNewGeometry(device: Handle, kind: u32) -> Handle;
    fn rtcSetNewGeometryBuffer(
        geometry: Handle,
        kind: u32,
        slot: u32,
        format: u32,
        stride: usize,
        count: usize,
    ) -> *mut u8;
    fn rtcSetGeometryInstancedScene(geometry: Handle, scene: Handle);
    fn rtcSetGeometryTransform(geometry: Handle, step: u32, format: u32, matrix: *const f32);
    fn rtcCommitGeometry(geometry: Handle);
    fn rtcAttachGeometry(scene: Handle, geometry: Handle) -> u32;
    fn rtcReleaseGeometry(geometry: Handle);
    fn rtcCommitScene(scene: Handle);
    fn rtcReleaseScene(scene: Handle);
    fn rtcIntersect1(scene: Handle, ray: *mut RayHit<1>, arguments: *const Arguments);
    fn rtcOccluded1(scene: Handle, ray: *mut RayHit<1>, arguments: *const Arguments);
    fn rtcIntersect8(
        valid: &Valid,
        scene: Handle,
        rays: *mut RayHit<8>,
        arguments: *const Arguments,
    );
    fn rtcIntersect16(
        valid: &Valid,
        scene: Handle,
        rays: *mut RayHit<16>,
        arguments: *const Arguments,
    );
}

/// A committed scene's address. Embree lets any thread trace it.
struct Scene(usize);

impl Drop for Scene {
    fn drop(&mut self) {
        // SAFETY: this is the only reference to the scene.
        unsafe { rtcReleaseScene(self.0 as Handle) }
    }
}

/// Traces `N` rays at a time.
struct Embree<const N: usize>(Arc<Scene>, &'static str);

/// The mode that most people run. Rays can slip between its triangles.
pub fn default_mode(mesh: &Mesh) -> Vec<Box<dyn Peer>> {
    vec![Box::new(Embree::<1>(build(mesh, 0), "Embree"))]
}

/// The mode that is watertight, as standoff is.
pub fn robust_mode(mesh: &Mesh) -> Vec<Box<dyn Peer>> {
    let scene = build(mesh, ROBUST);
    vec![
        Box::new(Embree::<1>(scene.clone(), "Embree, robust")),
        Box::new(Embree::<8>(scene.clone(), "packets of 8")),
        Box::new(Embree::<16>(scene, "packets of 16")),
    ]
}

fn device() -> Handle {
    static DEVICE: OnceLock<usize> = OnceLock::new();
    let has_avx512 = cfg!(target_feature = "avx512f");
    let config = if has_avx512 { c"threads=1" } else { c"threads=1,max_isa=avx2" };
    // SAFETY: the configuration is a C string.
    *DEVICE.get_or_init(|| unsafe { rtcNewDevice(config.as_ptr()) } as usize) as Handle
}

fn build(mesh: &Mesh, flags: u32) -> Arc<Scene> {
    // SAFETY: the calls follow Embree's manual, and each buffer is as long as what is copied to it.
    unsafe {
        let device = device();
        let (scene, geometry) = (rtcNewScene(device), rtcNewGeometry(device, 0));
        rtcSetSceneFlags(scene, flags);
        let buffers: [(_, &[u8]); 2] = [
            (VERTEX_BUFFER, bytemuck::cast_slice(mesh.vertices())),
            (INDEX_BUFFER, bytemuck::cast_slice(mesh.triangles())),
        ];
        for ((kind, format), bytes) in buffers {
            rtcSetNewGeometryBuffer(geometry, kind, 0, format, 12, bytes.len() / 12)
                .copy_from(bytes.as_ptr(), bytes.len());
        }
        rtcCommitGeometry(geometry);
        rtcAttachGeometry(scene, geometry);
        rtcReleaseGeometry(geometry);
        rtcCommitScene(scene);
        Arc::new(Scene(scene as usize))
    }
}

impl<const N: usize> RayHit<N> {
    #[inline(always)]
    fn new(ray: impl Fn(usize) -> Ray) -> Self {
        let mut packet =
            Self { mask: [u32::MAX; N], geometry: [u32::MAX; N], ..bytemuck::Zeroable::zeroed() };
        for lane in 0..N {
            let ray = ray(lane);
            for axis in 0..3 {
                packet.origin[axis][lane] = ray.origin().to_array()[axis];
                packet.direction[axis][lane] = ray.direction().to_array()[axis];
            }
            packet.far[lane] = ray.reach();
        }
        packet
    }
}

impl<const N: usize> Peer for Embree<N> {
    fn name(&self) -> &'static str {
        self.1
    }

    fn closest(&self, rays: &[Ray], width: Option<usize>, answers: &mut [Answer]) {
        trace::<N>(&[&self.0], rays, width.unwrap_or(rays.len()), answers);
    }

    fn any(&self, rays: &[Ray], blocked: &mut [bool]) -> bool {
        for (ray, blocked) in rays.iter().zip(blocked) {
            let mut packet = RayHit::<1>::new(|_| *ray);
            // SAFETY: the scene is alive, and a ray is the start of a `RayHit`.
            unsafe { rtcOccluded1(self.0.0 as Handle, &raw mut packet, null()) };
            *blocked = packet.far[0] < 0.0;
        }
        N == 1
    }

    fn takes_scattered(&self) -> bool {
        N == 1
    }
}

/// A packet is a tile four pixels wide. It meets each scene in turn, and keeps its nearest hits.
fn trace<const N: usize>(scenes: &[&Scene], rays: &[Ray], width: usize, answers: &mut [Answer]) {
    let valid = &Valid([-1; 16]);
    for (rays, answers) in
        rays.chunks(width * N.div_ceil(4)).zip(answers.chunks_mut(width * N.div_ceil(4)))
    {
        for left in (0..width).step_by(N.min(4)) {
            let pixel = |lane: usize| left + lane % 4 + lane / 4 * width;
            let mut packet = RayHit::<N>::new(|lane| rays[pixel(lane)]);
            for scene in scenes.iter().map(|scene| scene.0 as Handle) {
                // SAFETY: the scene is alive, and the packet has the layout of the width that is called.
                unsafe {
                    match N {
                        1 => rtcIntersect1(scene, (&raw mut packet).cast(), null()),
                        8 => rtcIntersect8(valid, scene, (&raw mut packet).cast(), &COHERENT),
                        _ => rtcIntersect16(valid, scene, (&raw mut packet).cast(), &COHERENT),
                    }
                }
            }
            for lane in 0..N {
                let hit = (
                    packet.far[lane],
                    packet.triangle[lane],
                    [0, 1, 2].map(|axis| packet.normal[axis][lane]),
                );
                answers[pixel(lane)] = if packet.geometry[lane] == u32::MAX { MISS } else { hit };
            }
        }
    }
}

/// The ground, and for each robot a scene with an instance of each link. All are robust.
pub struct Fleet {
    ground: Arc<Scene>,
    robots: Vec<Scene>,
    /// The addresses of the instances, robot after robot. Their scenes keep them alive.
    links: Vec<usize>,
}

/// Traces a picture of this width against the ground, and against a robot if one is given.
type Way = fn(&Fleet, Option<usize>, &[Ray], usize, &mut [Answer]);

impl Fleet {
    pub const WAYS: [(&str, Way); 3] = [
        ("Embree, robust", Self::trace::<1>),
        ("packets of 8", Self::trace::<8>),
        ("packets of 16", Self::trace::<16>),
    ];

    pub fn new(ground: &Mesh, meshes: &[Mesh], robots: usize) -> Self {
        let meshes: Vec<_> = meshes.iter().map(|mesh| build(mesh, ROBUST)).collect();
        let mut links = Vec::new();
        // SAFETY: the calls follow Embree's manual, and an instance keeps its mesh's scene alive.
        let robot = |_| unsafe {
            let scene = rtcNewScene(device());
            rtcSetSceneFlags(scene, ROBUST);
            for mesh in &meshes {
                let link = rtcNewGeometry(device(), INSTANCE);
                rtcSetGeometryInstancedScene(link, mesh.0 as Handle);
                rtcAttachGeometry(scene, link);
                rtcReleaseGeometry(link);
                links.push(link as usize);
            }
            Scene(scene as usize)
        };
        let robots = (0..robots).map(robot).collect();
        Self { ground: build(ground, ROBUST), robots, links }
    }

    pub fn pose(&self, poses: &[Pose]) {
        for (&link, pose) in self.links.iter().zip(poses) {
            let [x, y, z] = [Vec3::X, Vec3::Y, Vec3::Z].map(|axis| pose.rotation().rotate(axis));
            let columns = [x, y, z, pose.position()];
            // SAFETY: the instance is alive, and the matrix has twelve floats.
            unsafe {
                rtcSetGeometryTransform(link as Handle, 0, COLUMNS_3_BY_4, columns.as_ptr().cast());
                rtcCommitGeometry(link as Handle);
            }
        }
        // SAFETY: the scenes are alive.
        self.robots.iter().for_each(|robot| unsafe { rtcCommitScene(robot.0 as Handle) });
    }

    fn trace<const N: usize>(
        &self,
        robot: Option<usize>,
        rays: &[Ray],
        width: usize,
        answers: &mut [Answer],
    ) {
        match robot {
            Some(robot) => trace::<N>(&[&self.robots[robot], &self.ground], rays, width, answers),
            None => trace::<N>(&[&self.ground], rays, width, answers),
        }
    }
}
