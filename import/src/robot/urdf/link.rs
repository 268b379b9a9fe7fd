//! A `<link>` and its shapes.

use glam::{DAffine3, DMat3, DVec3};
use standoff_core::{Error, Solid};

use super::Shapes;
use super::context::{Context, is_true};
use crate::ImportError;
use crate::hull::THINNEST;
use crate::xml::Element;

/// URDF's round shapes lie along Z, and standoff's along Y.
const Y_TO_Z: DMat3 = DMat3::from_cols(DVec3::X, DVec3::Z, DVec3::NEG_Y);

/// Drake and Tesseract have capsules under their own prefixes, with the same attributes.
pub(super) const SHAPES: [&str; 8] = [
    "box",
    "sphere",
    "cylinder",
    "capsule",
    "drake:capsule",
    "tesseract:capsule",
    "mesh",
    "convex_mesh",
];

pub(in crate::robot) struct Link {
    pub name: String,
    pub line: usize,
    pub collisions: Vec<Collision>,
    /// Whether it can be seen, and yet has nothing to be checked by.
    pub has_unused_visuals: bool,
}

pub(in crate::robot) struct Collision {
    pub line: usize,
    pub name: String,
    pub origin: DAffine3,
    pub geometry: Geometry,
}

/// Sizes are finite and not negative. They may be zero.
pub(in crate::robot) enum Geometry {
    Box {
        size: [f64; 3],
    },
    Sphere {
        radius: f64,
    },
    Cylinder {
        radius: f64,
        length: f64,
    },
    Capsule {
        radius: f64,
        length: f64,
    },
    Ellipsoid {
        radii: [f64; 3],
    },
    Hull {
        points: Vec<DVec3>,
    },
    /// If it is `convex`, the file asks for its convex hull.
    Mesh {
        filename: String,
        scale: DVec3,
        convex: bool,
    },
}

impl Link {
    pub(super) fn parse(
        element: &Element,
        wanted: Shapes,
        context: &mut Context,
    ) -> Result<Self, ImportError> {
        let name = context.enter(element)?;
        let shapes = |tag: &str, context: &mut Context| {
            let parsed = element.all(tag).map(|shape| Collision::parse(shape, context));
            parsed.filter_map(Result::transpose).collect::<Result<Vec<_>, _>>()
        };
        let mut collisions = shapes("collision", context)?;
        for kind in element.all("collision_checking").flat_map(|kinds| &kinds.children) {
            reshape(kind, &mut collisions, context)?;
        }
        let is_bare = collisions.iter().all(|collision| collision.geometry.is_point());
        if is_bare && wanted == Shapes::CollisionOrVisual || wanted == Shapes::Visual {
            element.all("visual").for_each(|visual| super::unknown::name_all(visual, context));
            let visuals = shapes("visual", context)?;
            if wanted == Shapes::Visual && !visuals.is_empty() {
                collisions.clear();
            }
            collisions.extend(visuals);
        }
        let mut visuals = element.all("visual").filter_map(|visual| visual.child("geometry"));
        let has_unused_visuals = is_bare
            && wanted == Shapes::Collision
            && visuals.any(|geometry| !geometry.children.is_empty());
        Ok(Self { name, line: element.line, collisions, has_unused_visuals })
    }

    /// An error about the part of this link that starts on `line`.
    pub fn fault(&self, line: usize, error: ImportError) -> ImportError {
        error.at(format_args!("link {:?}", self.name)).at_line(line)
    }
}

/// Obeys a child of Pinocchio's `<collision_checking>`, which says that a cylinder is a capsule or that
/// a mesh is convex. As there, it means each collision whose name contains the one that it gives.
fn reshape(
    kind: &Element,
    all: &mut [Collision],
    context: &mut Context,
) -> Result<(), ImportError> {
    if !["capsule", "convex"].contains(&kind.tag) {
        return Ok(());
    }
    let (name, mut is_used) = (context.text(kind, "name")?, false);
    for Collision { geometry, .. } in all.iter_mut().filter(|it| it.name.contains(name)) {
        match (kind.tag, &mut *geometry) {
            ("capsule", &mut Geometry::Cylinder { radius, length }) => {
                *geometry = Geometry::Capsule { radius, length };
            }
            ("capsule", Geometry::Capsule { .. }) => {}
            ("convex", Geometry::Mesh { convex, .. }) => *convex = true,
            _ => continue,
        }
        is_used = true;
    }
    if !is_used {
        let cause =
            format!("<collision_checking> names {name:?}, and no such shape can be <{}>", kind.tag);
        context.warn(kind, cause);
    }
    Ok(())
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
        let name = element.attribute("name").unwrap_or_default().into();
        Ok(Some(Self { line: shape.line, name, origin, geometry }))
    }
}

impl Geometry {
    fn parse(shape: &Element, context: &Context) -> Result<Self, ImportError> {
        let length = |key| sizes(shape, key, context).map(|[length]| length);
        Ok(match shape.tag {
            "box" => Self::Box { size: sizes(shape, "size", context)? },
            "sphere" => Self::Sphere { radius: length("radius")? },
            "cylinder" => Self::Cylinder { radius: length("radius")?, length: length("length")? },
            "mesh" | "convex_mesh" => {
                let scale = match context.optional(shape, "scale") {
                    Ok(Some([even])) => DVec3::splat(even),
                    _ => context.optional(shape, "scale")?.map_or(DVec3::ONE, DVec3::from),
                };
                let convex = shape.tag == "convex_mesh"
                    || shape.child("drake:declare_convex").is_some()
                    || shape
                        .attribute("tesseract:make_convex")
                        .map_or(context.makes_convex, is_true);
                Self::Mesh { filename: context.text(shape, "filename")?.into(), scale, convex }
            }
            _ => Self::Capsule { radius: length("radius")?, length: length("length")? },
        })
    }

    /// The solid and its turn, unless it is a mesh or a hull.
    pub fn solid(&self) -> Result<Option<(Solid, DAffine3)>, Error> {
        // A placeholder of no size stays a point, and a plate of no thickness stays a plate.
        let positive = |size: f64| Some(size as f32).filter(|&size| size > 0.0).unwrap_or(THINNEST);
        let (solid, turn) = match *self {
            Self::Box { size } => {
                (Solid::cuboid(size.map(|side| positive(side / 2.0))), DMat3::IDENTITY)
            }
            Self::Sphere { radius } => (Solid::sphere(positive(radius)), DMat3::IDENTITY),
            Self::Ellipsoid { radii } => (Solid::ellipsoid(radii.map(positive)), DMat3::IDENTITY),
            Self::Cylinder { radius, length } => {
                (Solid::cylinder(positive(radius), positive(length / 2.0)), Y_TO_Z)
            }
            Self::Capsule { radius, length } => {
                (Solid::capsule(positive(radius), positive(length / 2.0)), Y_TO_Z)
            }
            Self::Hull { .. } | Self::Mesh { .. } => return Ok(None),
        };
        Ok(Some((solid?, DAffine3::from_mat3(turn))))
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
            Self::Ellipsoid { .. } | Self::Hull { .. } => false,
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
