//! A scene flattened for bulk rays. Every path starts from it.

use alloc::vec::Vec;

use super::BulkError;
use crate::bvh::{self, Node, RayProbe};
use crate::cast::{Surface, Want, cast_part};
use crate::math::Transform;
use crate::shape::Placed;
use crate::{BodyHandle, Hit, Layers, Mask, Ray, Scene, Shape, Vec3};

/// A pickable body, or one part of it if it is a compound.
#[derive(Clone, Debug)]
pub struct Instance<'a> {
    /// Never a compound.
    pub shape: Shape<'a>,
    /// From the shape's frame to the world's.
    pub frame: Transform,
    /// The body's layers.
    pub layers: Layers,
    /// The body.
    pub body: BodyHandle,
    id: u64,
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
        Hit::new(ray, surface.finish(ray), self.body, self.id)
    }

    /// The hit of the world's `ray` on a triangle whose unit `normal` is in the mesh's frame.
    #[inline(always)]
    pub fn triangle_hit(&self, ray: &Ray, distance: f32, triangle: u32, normal: Vec3) -> Hit {
        let surface = Surface {
            distance,
            normal: self.frame.vector(normal),
            triangle: Some(triangle),
            inside: false,
        };
        Hit::new(ray, surface.finish_with(surface.normal, ray), self.body, self.id)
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
        let (mut instances, mut boxes) = (Vec::new(), Vec::new());
        for found in scene.all().filter(|found| found.body.is_pickable()) {
            let (body, whole) = (found.body, found.body.posed().placed(Vec3::ZERO));
            let mut add = |shape: &Shape<'a>, Placed { frame, .. }, aabb| {
                instances.push(Instance {
                    shape: shape.clone(),
                    frame,
                    layers: body.layers(),
                    body: found.handle,
                    id: body.id(),
                });
                boxes.push(aabb);
            };
            match body.shape() {
                Shape::Compound(compound) => {
                    compound
                        .parts()
                        .iter()
                        .zip(whole.parts())
                        .for_each(|(part, placed)| add(part.shape(), placed, placed.aabb()));
                }
                shape => add(shape, whole, *found.aabb),
            }
        }
        Ok(Self { instances, nodes: bvh::build_owned(boxes.into_iter())? })
    }

    pub(super) fn trace(&self, ray: &Ray, mask: Mask, want: Want) -> Option<Hit> {
        let probe = RayProbe::new(ray);
        let mut closest = None::<(u32, Surface)>;
        bvh::search_items(
            &self.nodes,
            ray.reach,
            |aabb| probe.entry(aabb),
            |index, reach| {
                let instance = self.instances.get(index as usize)?;
                let seen = mask
                    .admits(instance.layers)
                    .then(|| cast_part(&instance.shape, &instance.local_ray(ray, reach), want));
                let Some(surface) = seen.flatten() else { return Some(reach) };
                if closest.is_none_or(|(other, _)| surface.distance < reach || index < other) {
                    closest = Some((index, surface));
                }
                (want == Want::Closest).then_some(surface.distance)
            },
        );
        let (index, surface) = closest?;
        let instance = self.instances.get(index as usize)?;
        Some(instance.hit(ray, &surface.outside(&instance.frame)))
    }
}

/// Refuses an output that does not have one place for each ray.
pub fn check_output<T>(rays: usize, output: &[T]) -> Result<(), BulkError> {
    if output.len() == rays {
        Ok(())
    } else {
        Err(BulkError::OutputLength { rays, output: output.len() })
    }
}
