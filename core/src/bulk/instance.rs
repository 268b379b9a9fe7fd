//! A body, or one part of it, as a snapshot keeps it.

use super::meshes::MeshId;
use crate::cast::{Surface, Want, cast_part};
use crate::math::Transform;
use crate::world::Found;
use crate::{
    Aabb, BodyHandle, Environment, Hit, Layers, Mask, Mesh, PartId, Pose, Ray, Shape, Solid, Vec3,
    View,
};

/// A body, or one part of it if it is a compound.
#[derive(Clone, Debug)]
#[repr(C)]
pub struct Instance<'a> {
    /// Takes the world's points and directions to the stored shape, and its normals out. A mesh's
    /// axes are divided by its scale, which keeps every distance along a ray.
    pub frame: Transform,
    /// The body's layers.
    pub layers: Layers,
    /// The body.
    pub body: BodyHandle,
    /// The triangles that this path traces in place of `shape`.
    pub mesh: Option<MeshId>,
    /// Which part of a compound it is.
    pub part: Option<PartId>,
    pub(super) id: u64,
    /// Whether rays see it.
    pub pickable: bool,
    /// Whether the axes of `frame` are not of unit length.
    scaled: bool,
    /// Never a compound.
    pub shape: Shape<'a>,
    /// `frame` without the scale.
    pub(super) rigid: Transform,
}

impl<'a> Instance<'a> {
    /// Fills a place that no body uses.
    pub(super) fn vacant() -> Self {
        static NO_POINTS: [Vec3; 0] = [];
        let shape = crate::Hull::baked(&NO_POINTS, &[], Aabb::ORIGIN).into();
        let (frame, body) = (Transform::IDENTITY, BodyHandle::CORRUPT);
        let (layers, mesh, part, id) = (Layers::DEFAULT, None, None, 0);
        Self {
            frame,
            layers,
            body,
            mesh,
            part,
            id,
            pickable: false,
            scaled: false,
            shape,
            rigid: frame,
        }
    }

    fn new(found: &Found, shape: Shape<'a>, rigid: Transform, part: Option<PartId>) -> Self {
        let scale = if let Shape::Mesh(mesh) = &shape { mesh.scale } else { Mesh::UNSCALED };
        let [x, y, z] = rigid.axes;
        Self {
            frame: Transform { axes: [x / scale.x, y / scale.y, z / scale.z], ..rigid },
            layers: found.body.layers(),
            body: found.handle,
            mesh: None,
            part,
            id: found.body.id(),
            pickable: found.body.is_pickable(),
            scaled: scale != Mesh::UNSCALED,
            shape,
            rigid,
        }
    }

    /// Visits the instances of one body, each with its box.
    pub(super) fn of_body(found: &Found<'_, 'a>, mut visit: impl FnMut(Self, Aabb)) {
        // Rays and points do not see the walls around a voxel map, which make its body's box very large.
        let mut visit = |instance: Self, aabb: Aabb| {
            let cells =
                instance.shape.grid().map(|grid| grid.cell_bounds().transformed(&instance.rigid));
            visit(instance, cells.unwrap_or(aabb));
        };
        let whole = found.body.posed().placed(Vec3::ZERO);
        let Some(parts) = found.body.shape().cloned_parts() else {
            return visit(
                Self::new(found, found.body.shape().clone(), whole.frame, None),
                *found.aabb,
            );
        };
        for (index, part) in (0..).zip(parts) {
            let placed = whole.child(&part.shape, &part.pose);
            let (frame, aabb) =
                (placed.frame, placed.part_aabb(placed.magnitude - whole.magnitude));
            visit(Self::new(found, part.shape, frame, Some(PartId::new(index))), aabb);
        }
    }

    /// Visits an instance for each ball of a cloud, or else this one. Rays miss a cloud with no radius.
    pub(super) fn split_cloud(self, aabb: Aabb, mut visit: impl FnMut(Self, Aabb)) {
        let Shape::Cloud(cloud) = &self.shape else { return visit(self, aabb) };
        let Ok(ball) = Solid::sphere(cloud.radius()).map(Shape::from) else { return };
        for &point in cloud.points() {
            let frame = Transform { origin: self.frame.point(point), ..self.frame };
            let aabb = ball.at(Pose::saturating(frame.origin, Default::default())).aabb();
            visit(Self { shape: ball.clone(), frame, rigid: frame, ..self }, aabb);
        }
    }

    /// Its place among instances that are hit at one distance.
    #[inline(always)]
    pub fn rank(&self) -> (u32, Option<PartId>) {
        (self.body.slot, self.part)
    }

    /// `ray` in the stored shape's frame, ending at `reach`.
    #[inline]
    pub fn local_ray(&self, ray: &Ray, reach: f32) -> Ray {
        Ray { reach, ..ray.local(&self.frame) }
    }

    /// Casts the world's `ray` as far as `reach` with core's own code. The normal is in the shape's frame.
    #[inline]
    pub fn cast(&self, ray: &Ray, reach: f32, want: Want) -> Option<Surface> {
        cast_part(&self.shape, &Ray { reach, ..ray.local(&self.rigid) }, want)
    }

    /// The hit of the world's `ray` on a surface whose normal is in the world's frame.
    #[inline]
    pub fn hit(&self, ray: &Ray, surface: &Surface) -> Hit {
        Hit::new(ray, Surface { part: self.part, ..*surface }.finish(ray), self.body, self.id)
    }

    /// The hit of the world's `ray` on a triangle of `mesh`, whose unit `normal` is as stored.
    #[inline(always)]
    pub fn triangle_hit(&self, ray: &Ray, distance: f32, triangle: u32, normal: Vec3) -> Hit {
        let mut normal = self.frame.vector(normal);
        if self.scaled {
            normal = normal.try_normalize().unwrap_or(ray.direction);
        }
        // A hull is traced as triangles too, but its hits name none.
        let triangle = matches!(self.shape, Shape::Mesh(_)).then_some(triangle);
        let surface = Surface { triangle, part: self.part, ..Surface::new(distance, normal) };
        Hit::new(ray, surface.finish_with(normal, ray), self.body, self.id)
    }
}

/// Which bodies a ray sees.
#[derive(Clone, Copy, Debug)]
pub struct Sight {
    /// The layers.
    pub mask: Mask,
    /// The body that is left out.
    pub ignored: Option<BodyHandle>,
    /// The environment that it sees besides the shared bodies.
    pub environment: Option<Environment>,
}

impl Sight {
    /// The shared bodies that `mask` admits.
    #[inline]
    pub const fn new(mask: Mask) -> Self {
        Self { mask, ignored: None, environment: None }
    }

    /// What a view sees.
    #[inline]
    pub const fn of(view: &View, mask: Mask) -> Self {
        Self { mask, ignored: view.ignored(), environment: view.environment() }
    }

    /// Whether an instance of one of its trees is seen.
    #[inline(always)]
    pub fn admits(&self, instance: &Instance) -> bool {
        self.mask.admits(instance.layers) && self.ignored != Some(instance.body)
    }
}
