//! A `<link>` and its shapes.

use glam::{DAffine3, DVec3};

use super::context::Context;
use crate::ImportError;
use crate::xml::Element;

/// Drake wrote capsules under its own prefix before URDF had them, with the same attributes.
const SHAPES: [&str; 6] = ["box", "sphere", "cylinder", "capsule", "drake:capsule", "mesh"];

pub(in crate::robot) struct Link {
    pub name: String,
    pub line: usize,
    pub collisions: Vec<Collision>,
    /// Whether it can be seen, and yet has nothing to be checked by.
    pub has_unused_visuals: bool,
}

pub(in crate::robot) struct Collision {
    pub line: usize,
    pub origin: DAffine3,
    pub geometry: Geometry,
}

/// Sizes are finite and not negative. They may be zero.
pub(in crate::robot) enum Geometry {
    Box { size: [f64; 3] },
    Sphere { radius: f64 },
    Cylinder { radius: f64, length: f64 },
    Capsule { radius: f64, length: f64 },
    Mesh { filename: String, scale: DVec3 },
}

impl Link {
    pub(super) fn parse(
        element: &Element,
        use_visuals: bool,
        context: &mut Context,
    ) -> Result<Self, ImportError> {
        let name = context.enter(element)?;
        let mut shapes = |tag: &str| {
            let parsed = element.all(tag).map(|shape| Collision::parse(shape, context));
            parsed.filter_map(Result::transpose).collect::<Result<Vec<_>, _>>()
        };
        let mut collisions = shapes("collision")?;
        let is_bare = collisions.iter().all(|collision| collision.geometry.is_point());
        if is_bare && use_visuals {
            collisions.extend(shapes("visual")?);
        }
        let mut visuals = element.all("visual").filter_map(|visual| visual.child("geometry"));
        let has_unused_visuals =
            is_bare && !use_visuals && visuals.any(|geometry| !geometry.children.is_empty());
        Ok(Self { name, line: element.line, collisions, has_unused_visuals })
    }

    /// An error about the part of this link that starts on `line`.
    pub fn fault(&self, line: usize, error: ImportError) -> ImportError {
        error.at(format_args!("link {:?}", self.name)).at_line(line)
    }
}

impl Collision {
    /// A `<collision>` or a `<visual>`, or `None` if it is empty.
    fn parse(element: &Element, context: &mut Context) -> Result<Option<Self>, ImportError> {
        let geometry = context.first(element.all("geometry"));
        // Xacro in a visual is usually its colour.
        if element.tag == "collision" || geometry.is_none() {
            context.refuse_xacro_in(element)?;
        }
        let Some(geometry) = geometry.filter(|geometry| !geometry.children.is_empty()) else {
            context.warn(element, format!("this <{}> has no shape, and is left out", element.tag));
            return Ok(None);
        };
        context.refuse_xacro_in(geometry)?;
        let shapes = geometry.children.iter().filter(|child| SHAPES.contains(&child.tag));
        let Some(shape) = context.first(shapes) else {
            let unknown = &geometry.children[0];
            let advice = "use a box, a sphere, a cylinder, a capsule or a mesh";
            return Err(
                context.fault(unknown, format!("<{}> is not a shape: {advice}", unknown.tag))
            );
        };
        let (origin, geometry) = (context.origin(element)?, Geometry::parse(shape, context)?);
        Ok(Some(Self { line: shape.line, origin, geometry }))
    }
}

impl Geometry {
    fn parse(shape: &Element, context: &Context) -> Result<Self, ImportError> {
        let length = |key| sizes(shape, key, context).map(|[length]| length);
        Ok(match shape.tag {
            "box" => Self::Box { size: sizes(shape, "size", context)? },
            "sphere" => Self::Sphere { radius: length("radius")? },
            "cylinder" => Self::Cylinder { radius: length("radius")?, length: length("length")? },
            "mesh" => {
                let scale = match context.optional(shape, "scale") {
                    Ok(Some([even])) => DVec3::splat(even),
                    _ => context.optional(shape, "scale")?.map_or(DVec3::ONE, DVec3::from),
                };
                Self::Mesh { filename: context.text(shape, "filename")?.into(), scale }
            }
            _ => Self::Capsule { radius: length("radius")?, length: length("length")? },
        })
    }

    /// Whether it is a placeholder with no size at all.
    pub fn is_point(&self) -> bool {
        match *self {
            Self::Box { size } => size == [0.0; 3],
            Self::Sphere { radius } => radius == 0.0,
            Self::Cylinder { radius, length } | Self::Capsule { radius, length } => {
                radius == 0.0 && length == 0.0
            }
            Self::Mesh { scale, .. } => scale == DVec3::ZERO,
        }
    }
}

fn sizes<const N: usize>(
    shape: &Element,
    key: &str,
    context: &Context,
) -> Result<[f64; N], ImportError> {
    let sizes = context.numbers(shape, key)?;
    if sizes.iter().any(|&size| size < 0.0) {
        return Err(context.bad_value(shape, key, "a size is negative"));
    }
    Ok(sizes)
}
