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
    use crate::robot::model::{Colliders, Rules};
    use crate::robot::{LinkId, Robot};
    use crate::{Aabb, Hull, Shape, Solid, SolidKind, Vec3};

    /// A whole model. `frames` are numbered from 1, parents first, and frame 0 is the base.
    pub const fn robot<'a>(
        names: &'a str,
        joints: &'a [Joint],
        frames: &'a [Frame],
        links: &'a [Link],
        colliders: &'a [Collider<'a>],
        pairs: &'a [[u16; 2]],
    ) -> Robot<'a> {
        Robot {
            names,
            joints,
            frames,
            links,
            colliders: Colliders::Listed(colliders),
            pairs,
            tight_pairs: &[],
            rules: Rules::NONE,
        }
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
        Frame { rest: transform(rest), multiplier, offset, parent, joint, sliding: slides as u32 }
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
        Link {
            axis: [vector(start), vector(end)],
            radius,
            frame: frame as u32,
            colliders,
            place: transform(place),
            name,
        }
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

/// The second version: the words of a model file, which are checked as the program compiles.
pub mod v2 {
    pub use super::v1::link_id;

    use crate::model::Model;
    use crate::robot::Robot;
    use crate::{BakedScene, BodyHandle};

    /// The model in these words. The checksum shows that they are what baking wrote and checked.
    ///
    /// # Panics
    ///
    /// If they have been edited, or are newer than this release. In a `static`, that fails the build.
    pub const fn model(words: &[u32]) -> Model<'_> {
        assert!(u32::from_le(1) == 1, "a baked model needs a little-endian CPU");
        match Model::intact(words) {
            Ok(model) => model,
            Err(crate::Error::NewerModel { .. }) => {
                panic!("this model needs a newer standoff-core")
            }
            Err(_) => panic!("this baked model has been edited: bake it again"),
        }
    }

    /// The robot of a model that holds one.
    pub const fn robot<'a>(model: &Model<'a>) -> Robot<'a> {
        model.robot().expect("this baked model holds no robot")
    }

    /// The scene of a model that holds one.
    pub const fn scene<'a>(model: &Model<'a>) -> BakedScene<'a> {
        model.scene().expect("this baked model holds no scene")
    }

    /// The body at this place in the scene.
    pub const fn body(index: u32) -> BodyHandle {
        BodyHandle::baked(index)
    }
}
