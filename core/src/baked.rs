//! What baked Rust calls. Do not call it by hand: `standoff robot bake` writes the calls.
//!
//! Each version keeps its signatures and meaning for good, so a model baked by one release compiles
//! in every later one, whatever the layout behind these functions has become.
//!
//! ```
//! mod arm {
//!     include!("../tests/data/pendulum_v1.rs");
//! }
//! assert_eq!(arm::ROBOT.joints().map(|joint| joint.0).next(), Some("swing"));
//! ```

/// The first version. A transform is its X, Y and Z axes and then its origin; a name is a range of
/// bytes in the robot's `names`.
pub mod v1 {
    pub use crate::robot::model::{Collider, Frame, Joint, Link};

    use crate::math::Transform;
    use crate::robot::{LinkId, Robot};
    use crate::{Aabb, Capsule, Hull, Segment, Shape, Solid, SolidKind, Vec3};

    /// A whole model. `frames` are numbered from 1, parents first, and frame 0 is the base.
    pub const fn robot<'a>(
        names: &'a str,
        joints: &'a [Joint],
        frames: &'a [Frame],
        links: &'a [Link],
        colliders: &'a [Collider<'a>],
        pairs: &'a [[u16; 2]],
    ) -> Robot<'a> {
        Robot { names, joints, frames, links, colliders, pairs }
    }

    /// A joint that takes a position between two limits.
    pub const fn joint(name: [u32; 2], limits: [f32; 2]) -> Joint {
        Joint { name, limits }
    }

    /// A frame that turns about its Z axis, or `slides` along it, by `multiplier * joint + offset`.
    pub const fn frame(
        parent: u16,
        rest: [[f32; 3]; 4],
        slides: bool,
        joint: u16,
        [multiplier, offset]: [f32; 2],
    ) -> Frame {
        Frame { rest: transform(rest), multiplier, offset, parent, joint, slides }
    }

    /// A link at `place` in a frame, with a range of colliders and a capsule in the frame that holds them.
    pub const fn link(
        name: [u32; 2],
        frame: u16,
        place: [[f32; 3]; 4],
        colliders: [u16; 2],
        [start, end]: [[f32; 3]; 2],
        radius: f32,
    ) -> Link {
        let capsule =
            Capsule { segment: Segment { start: vector(start), end: vector(end) }, radius };
        Link { capsule, frame, colliders, place: transform(place), name }
    }

    /// The link at this place in `links`.
    pub const fn link_id(index: u16) -> LinkId {
        LinkId(index)
    }

    /// A ball at `place` in its link's frame.
    pub const fn sphere(place: [[f32; 3]; 4], radius: f32) -> Collider<'static> {
        solid(place, SolidKind::Sphere { radius })
    }

    /// A box.
    pub const fn cuboid(place: [[f32; 3]; 4], half_extents: [f32; 3]) -> Collider<'static> {
        solid(place, SolidKind::Cuboid { half_extents: vector(half_extents) })
    }

    /// A cylinder along Y.
    pub const fn cylinder(
        place: [[f32; 3]; 4],
        radius: f32,
        half_height: f32,
    ) -> Collider<'static> {
        solid(place, SolidKind::Cylinder { radius, half_height })
    }

    /// A capsule along Y.
    pub const fn capsule(place: [[f32; 3]; 4], radius: f32, half_height: f32) -> Collider<'static> {
        solid(place, SolidKind::Capsule { radius, half_height })
    }

    /// A hull, with its table of support points (which may be empty) and the corners of its box.
    pub const fn hull<'a>(
        place: [[f32; 3]; 4],
        vertices: &'a [[f32; 3]],
        table: &'a [u16],
        [min, max]: [[f32; 3]; 2],
    ) -> Collider<'a> {
        let hull = Hull::baked(
            bytemuck::must_cast_slice(vertices),
            table,
            Aabb { min: vector(min), max: vector(max) },
        );
        Collider { shape: Shape::Hull(hull), place: transform(place) }
    }

    const fn solid(place: [[f32; 3]; 4], kind: SolidKind) -> Collider<'static> {
        Collider { shape: Shape::Solid(Solid(kind)), place: transform(place) }
    }

    const fn vector([x, y, z]: [f32; 3]) -> Vec3 {
        Vec3::new(x, y, z)
    }

    const fn transform([x, y, z, origin]: [[f32; 3]; 4]) -> Transform {
        Transform { axes: [vector(x), vector(y), vector(z)], origin: vector(origin) }
    }
}
