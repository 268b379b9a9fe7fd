//! A scene flattened for bulk rays. Every path starts from it.

use alloc::vec::Vec;

use super::BulkError;
use crate::budget::{Halt, Work, failed};
use crate::bvh::{self, Node, RayProbe, Tree};
use crate::cast::{Surface, Want, cast_part, is_closer};
use crate::math::Transform;
use crate::world::Found;
use crate::{
    Aabb, BodyHandle, Hit, Layers, Mask, Mesh, Part, PartId, Pose, Ray, Scene, Shape, Solid, Vec3,
};

/// A pickable body, or one part of it if it is a compound.
#[derive(Clone, Debug)]
pub struct Instance<'a> {
    /// Never a compound, and never a scaled mesh.
    pub shape: Shape<'a>,
    /// Takes the world's points and directions into the shape's frame, and its normals out. A mesh's
    /// axes are divided by its scale, which keeps every distance along a ray.
    pub frame: Transform,
    /// The body's layers.
    pub layers: Layers,
    /// The body.
    pub body: BodyHandle,
    id: u64,
    part: Option<PartId>,
    /// Whether the axes are not of unit length.
    scaled: bool,
}

impl Instance<'_> {
    /// `ray` in the shape's frame, ending at `reach`.
    #[inline]
    pub fn local_ray(&self, ray: &Ray, reach: f32) -> Ray {
        Ray { reach, ..ray.local(&self.frame) }
    }

    /// The hit of the world's `ray` on a surface whose normal is in the world's frame.
    #[inline]
    pub fn hit(&self, ray: &Ray, surface: &Surface) -> Hit {
        Hit::new(ray, Surface { part: self.part, ..*surface }.finish(ray), self.body, self.id)
    }

    /// The hit of the world's `ray` on a triangle whose unit `normal` is in the mesh's frame.
    #[inline(always)]
    pub fn triangle_hit(&self, ray: &Ray, distance: f32, triangle: u32, normal: Vec3) -> Hit {
        let mut normal = self.frame.vector(normal);
        if self.scaled {
            normal = normal.try_normalize().unwrap_or(ray.direction);
        }
        let surface =
            Surface { triangle: Some(triangle), part: self.part, ..Surface::new(distance, normal) };
        Hit::new(ray, surface.finish_with(normal, ray), self.body, self.id)
    }
}

/// The instances of a scene, and a tree over them. Of hits at one distance, the first instance's wins.
#[derive(Clone, Debug)]
pub struct Instances<'a> {
    /// In the order of the bodies, then of the parts.
    pub instances: Vec<Instance<'a>>,
    /// Its items are places in `instances`.
    pub nodes: Vec<Node>,
}

impl<'a> Instances<'a> {
    /// Flattens `scene`.
    pub fn new(scene: &Scene<'a>) -> Result<Self, BulkError> {
        Self::with_boxes(scene.all().filter(|found| found.body.is_pickable()).flat_map(flatten))
    }

    /// Flattens `scene` further, for a path that knows no clouds: each of their balls is an instance.
    pub fn with_no_clouds(scene: &Scene<'a>) -> Result<Self, BulkError> {
        let whole = scene.all().filter(|found| found.body.is_pickable()).flat_map(flatten);
        Self::with_boxes(whole.flat_map(|(instance, aabb)| {
            let balls = balls(&instance);
            let kept = balls.is_none().then_some((instance, aabb));
            balls.into_iter().flatten().chain(kept)
        }))
    }

    fn with_boxes(all: impl Iterator<Item = (Instance<'a>, Aabb)>) -> Result<Self, BulkError> {
        let (instances, boxes): (Vec<_>, Vec<_>) = all.unzip();
        Ok(Self { instances, nodes: bvh::build_owned(boxes.into_iter())? })
    }

    pub(super) fn trace(&self, ray: &Ray, mask: Mask, want: Want) -> Option<Hit> {
        let probe = RayProbe::new(ray);
        let cost = |aabb: &Aabb| probe.entry(aabb);
        let mut closest = None::<(u32, Surface)>;
        let tree = Tree::new(&self.nodes, self.instances.len());
        let searched = tree.search(ray.reach, Work::UNLIMITED, cost, |index, reach| {
            let instance = self.instances.get(index as usize).ok_or(Halt::Corrupt)?;
            let seen = mask
                .admits(instance.layers)
                .then(|| cast_part(&instance.shape, &instance.local_ray(ray, reach), want));
            let Some(surface) = seen.flatten() else { return Ok(reach) };
            let new = (surface.distance, index);
            if closest.is_none_or(|(other, old)| is_closer(new, (old.distance, other))) {
                closest = Some((index, surface));
            }
            if want == Want::Closest { Ok(surface.distance) } else { Err(Halt::Stopped) }
        });
        if failed(searched) {
            return Some(Hit::blocked(ray));
        }
        let (index, surface) = closest?;
        let instance = self.instances.get(index as usize)?;
        Some(instance.hit(ray, &surface.outside(&instance.frame)))
    }
}

/// The instances of one body, each with its box.
fn flatten<'a>(found: Found<'_, 'a>) -> impl Iterator<Item = (Instance<'a>, Aabb)> {
    let (body, whole) = (found.body, found.body.posed().placed(Vec3::ZERO));
    let instance = move |shape: &Shape<'a>, mut frame: Transform, part| {
        let (shape, scale) = match shape {
            Shape::Mesh(mesh) => (mesh.unscaled().into(), mesh.scale),
            shape => (shape.clone(), Mesh::UNSCALED),
        };
        let [x, y, z] = frame.axes;
        frame.axes = [x / scale.x, y / scale.y, z / scale.z];
        let (layers, id, scaled) = (body.layers(), body.id(), scale != Mesh::UNSCALED);
        Instance { shape, frame, layers, body: found.handle, id, part, scaled }
    };
    let parts = body.shape().cloned_parts();
    let itself = parts.is_none().then(|| (instance(body.shape(), whole.frame, None), *found.aabb));
    let of_parts = (0..).zip(parts.into_iter().flatten()).map(move |(index, part): (u32, Part)| {
        let placed = whole.child(&part.shape, &part.pose);
        let aabb = placed.part_aabb(placed.travel - whole.travel);
        (instance(&part.shape, placed.frame, Some(PartId::new(index))), aabb)
    });
    of_parts.chain(itself)
}

/// An instance for each ball, if `whole` is a cloud. Rays miss a cloud with no radius.
fn balls<'a>(whole: &Instance<'a>) -> Option<Vec<(Instance<'a>, Aabb)>> {
    let Shape::Cloud(cloud) = &whole.shape else { return None };
    let Ok(ball) = Solid::sphere(cloud.radius()).map(Shape::from) else { return Some(Vec::new()) };
    let at = |&point: &Vec3| {
        let origin = whole.frame.point(point);
        let aabb = ball.at(Pose::at(origin).ok()?).aabb();
        let frame = Transform { origin, ..whole.frame };
        Some((Instance { shape: ball.clone(), frame, ..*whole }, aabb))
    };
    Some(cloud.points().iter().filter_map(at).collect())
}

/// Refuses an output that does not have one place for each ray.
pub fn check_output<T>(rays: usize, output: &[T]) -> Result<(), BulkError> {
    if output.len() == rays {
        Ok(())
    } else {
        Err(BulkError::OutputLength { rays, output: output.len() })
    }
}
