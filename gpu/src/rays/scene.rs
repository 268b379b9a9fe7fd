//! A scene on the device: its meshes, and a top level of instances that each update replaces.

use standoff_core::bulk::BulkError;
use standoff_core::internal::{Instance, Instances, Surface};
use standoff_core::{Hit, Node, Ray, Shape, SolidKind, Vec3};

use super::meshes::Meshes;
use super::nodes::{NONE, Word, pack};
use crate::Gpu;
use crate::device::device_error;
use crate::interop::DeviceHit;
use crate::job::Job;

/// Marks a link to an instance.
const INSTANCE: u32 = 1 << 30;
/// The kind, layers, body and root; three axes, each ending with a coordinate of the origin; and
/// a solid's size, or the high and low corners of a mesh.
const INSTANCE_WORDS: usize = 6;
/// Within this, no difference or sum of coordinates in the shaders can overflow.
const MAX_COORDINATE: f32 = 1e37;

/// Numbered as in the shaders.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Ellipsoid,
    Cuboid,
    Cylinder,
    Capsule,
    Cone,
    Wedge,
    Torus,
    HollowMesh,
    SolidMesh,
    Hull,
}

pub(super) struct DeviceScene<'a> {
    pub(super) meshes: Meshes<'a>,
    pub(super) root: u32,
    /// Whether anything in it has an inside.
    pub(super) filled: bool,
    instances: Vec<Instance<'a>>,
    job: Job,
}

impl<'a> DeviceScene<'a> {
    /// Uploads `flat`, keeping what it shares with `last`.
    pub(super) async fn new(
        gpu: &Gpu,
        flat: Instances<'a>,
        last: Option<Self>,
    ) -> Result<Self, BulkError> {
        let mut scene = match last {
            Some(last) => last,
            None => gpu.checked(|| Ok(Self::empty(gpu))).await?,
        };
        match scene.upload(gpu, &flat).await {
            Err(BulkError::TooLarge { .. }) if scene.meshes.has_waste() => {
                scene = gpu.checked(|| Ok(Self::empty(gpu))).await?;
                scene.upload(gpu, &flat).await?;
            }
            outcome => outcome?,
        }
        Ok(Self { instances: flat.instances, ..scene })
    }

    /// What the device found for `ray`, in the form that every path gives.
    pub(super) fn hit(&self, ray: &Ray, found: &DeviceHit) -> Option<Hit> {
        if found.body == NONE {
            return None;
        }
        let instance =
            &self.instances[(found.body as usize - self.meshes.word_count) / INSTANCE_WORDS];
        let surface = Surface {
            distance: found.distance,
            normal: found.normal.into(),
            triangle: (found.triangle < DeviceHit::INSIDE).then_some(found.triangle),
            part: None,
            inside: found.triangle == DeviceHit::INSIDE,
        };
        Some(instance.hit(ray, &surface))
    }

    fn empty(gpu: &Gpu) -> Self {
        Self {
            meshes: Meshes::new(gpu),
            root: NONE,
            filled: false,
            instances: Vec::new(),
            job: Job::new(gpu),
        }
    }

    async fn upload(&mut self, gpu: &Gpu, flat: &Instances<'a>) -> Result<(), BulkError> {
        gpu.check_size::<[Word; INSTANCE_WORDS]>(flat.instances.len())?;
        flat.nodes.first().map_or(Ok(()), |root| check_range(root.bounds()))?;
        self.meshes.update(gpu, &flat.instances).await?;

        let base = self.meshes.word_count;
        let mut words = Vec::new();
        self.filled = false;
        for instance in &flat.instances {
            let record = self.record(instance)?;
            self.filled |= record[0][0] != Kind::HollowMesh as u32;
            words.extend(record);
        }
        let mut link = |leaf: &[Node]| {
            leaf[0]
                .item()
                .map_or(NONE, |it| INSTANCE | (base + it as usize * INSTANCE_WORDS) as u32)
        };
        self.root = pack(&flat.nodes, 1, (&mut words, base), &mut link);
        gpu.checked(|| self.meshes.words.append(gpu, base, &words, |&word| word)).await?;
        self.job.deliver(gpu, None, |_| ()).await
    }

    fn record(&self, instance: &Instance) -> Result<[Word; INSTANCE_WORDS], BulkError> {
        let (kind, root, size, low) = match (&instance.shape, self.meshes.get(&instance.shape)) {
            (Shape::Solid(solid), _) => {
                let (kind, size) = describe(solid.kind())?;
                (kind, NONE, size, Vec3::ZERO)
            }
            (shape, Some(mesh)) => {
                check_range(&mesh.bounds)?;
                (mesh_kind(shape), mesh.root, mesh.bounds.max(), mesh.bounds.min())
            }
            _ => return Err(BulkError::CustomShape),
        };
        let word = |v: Vec3, last: f32| [v.x, v.y, v.z, last].map(f32::to_bits);
        let ([x, y, z], origin) = (instance.frame.axes, instance.frame.origin);
        Ok([
            [kind as u32, instance.layers.bits(), instance.body.index() as u32, root],
            word(x, origin.x),
            word(y, origin.y),
            word(z, origin.z),
            word(size, 0.0),
            word(low, 0.0),
        ])
    }
}

fn check_range(bounds: &standoff_core::Aabb) -> Result<(), BulkError> {
    if bounds.max().max(-bounds.min()).max_element() <= MAX_COORDINATE {
        Ok(())
    } else {
        Err(device_error(format_args!("the scene has a coordinate beyond {MAX_COORDINATE:e}")))
    }
}

fn mesh_kind(shape: &Shape) -> Kind {
    let Shape::Mesh(mesh) = shape else { return Kind::Hull };
    if mesh.is_solid() { Kind::SolidMesh } else { Kind::HollowMesh }
}

fn describe(solid: SolidKind) -> Result<(Kind, Vec3), BulkError> {
    let round = |radius, half_height| Vec3::new(radius, half_height, radius);
    Ok(match solid {
        SolidKind::Sphere { radius } => (Kind::Ellipsoid, Vec3::splat(radius)),
        SolidKind::Ellipsoid { radii } => (Kind::Ellipsoid, radii),
        SolidKind::Cuboid { half_extents } => (Kind::Cuboid, half_extents),
        SolidKind::Cylinder { radius, half_height } => (Kind::Cylinder, round(radius, half_height)),
        SolidKind::Capsule { radius, half_height } => (Kind::Capsule, round(radius, half_height)),
        SolidKind::Cone { radius, half_height } => (Kind::Cone, round(radius, half_height)),
        SolidKind::Wedge { width, height, depth } => {
            (Kind::Wedge, Vec3::new(width, height, depth) * 0.5)
        }
        SolidKind::Torus { major_radius, minor_radius } => {
            (Kind::Torus, round(major_radius, minor_radius))
        }
        _ => return Err(BulkError::CustomShape),
    })
}
