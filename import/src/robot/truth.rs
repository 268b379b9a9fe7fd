//! How near two links really are, by their meshes themselves. No fitting option bears on this.

use standoff_core::{Body, Compound, Error, Part, Pose, Posed, Shape, Vec3};

use super::colliders::{Collider, Colliders, Geometry, Image};
use super::poses::{Sample, rigid};
use crate::model_file::link_body;

/// A gap of this many metres is about what a query allows for rounding, so none could prove it.
pub(super) const HAIRLINE: f32 = 1e-4;

/// Two places in the URDF's links, the lower first.
pub(super) type Pair = [u16; 2];

/// How much of the truth a test takes in.
#[derive(Clone, Copy)]
pub(super) enum Level {
    /// Each mesh counts as its convex hull, which is quick.
    Hulls,
    Meshes,
}

#[derive(Debug)]
pub(super) struct Truth {
    /// `None` for a link with no shape.
    links: Vec<Option<Solids>>,
}

/// Some colliders as one shape, at each level.
#[derive(Debug)]
pub(super) struct Solids {
    /// Each with its pose in the link's frame.
    hulls: Part<'static>,
    /// `None` if there is no mesh, and the hulls are the whole truth.
    meshes: Option<Part<'static>>,
    /// A ball around it, in the link's frame.
    center: Vec3,
    radius: f32,
}

impl Truth {
    pub fn new(colliders: &Colliders) -> Result<Self, Error> {
        let link = |own: &Vec<Collider>| (!own.is_empty()).then(|| Solids::new(own, colliders));
        let links = colliders.of_links.iter().map(|own| link(own).transpose());
        Ok(Self { links: links.collect::<Result<_, _>>()? })
    }

    pub fn has_mesh(&self, pair: Pair) -> bool {
        pair.iter()
            .filter_map(|&link| self.links[usize::from(link)].as_ref())
            .any(|link| link.meshes.is_some())
    }

    /// Whether the links are not proven more than `margin` apart.
    pub fn is_within(&self, pair: Pair, sample: &Sample, margin: f32, level: Level) -> bool {
        self.placed(pair, sample).is_some_and(|[a, b]| Solids::is_within(a, b, margin, level))
    }

    /// Whether the links' meshes are within `margin`, once their hulls are known to be.
    pub fn confirms(&self, pair: Pair, sample: &Sample, margin: f32) -> bool {
        self.placed(pair, sample).is_some_and(|[a, b]| Solids::confirms(a, b, margin))
    }

    /// The distance between the links' meshes, and zero if they touch.
    pub fn gap(&self, pair: Pair, sample: &Sample) -> f32 {
        let Some(both) = self.placed(pair, sample) else { return f32::INFINITY };
        let [a, b] = both.map(|(solids, pose)| solids.at(pose, Level::Meshes));
        a.separation(&b).value.max(0.0)
    }

    /// A link's meshes and solids, with the link at `pose`.
    pub fn body(&self, link: usize, pose: Pose) -> Result<Option<Body<'static>>, Error> {
        let body = |solids: &Solids| link_body(vec![solids.part(Level::Meshes).clone()], pose);
        self.links[link].as_ref().map(body).transpose()
    }

    fn placed(&self, pair: Pair, sample: &Sample) -> Option<[(&Solids, Pose); 2]> {
        let [a, b] = pair
            .map(usize::from)
            .map(|link| Some((self.links[link].as_ref()?, sample.links[link])));
        Some([a?, b?])
    }
}

impl Solids {
    pub fn new(own: &[Collider], all: &Colliders) -> Result<Self, Error> {
        let together = |of_image: &dyn Fn(&Image) -> Result<Shape<'static>, Error>| {
            let part = |collider: &Collider| {
                let shape = match collider.geometry {
                    Geometry::Solid(solid) => solid.into(),
                    Geometry::Mesh(image) => of_image(&all.images[image])?,
                };
                Ok(Part::new(shape, rigid(collider.origin)?))
            };
            if let [only] = own {
                return part(only);
            }
            let parts = own.iter().map(part).collect::<Result<_, Error>>()?;
            Ok(Part::new(Compound::new(parts)?, Pose::IDENTITY))
        };
        let hulls = together(&|image| Ok(image.hull.clone().into()))?;
        let has_mesh = own.iter().any(|collider| matches!(collider.geometry, Geometry::Mesh(_)));
        let meshes = has_mesh.then(|| together(&|image| all.mesh(image))).transpose()?;
        let bounds = hulls.shape().at(hulls.pose()).aabb();
        Ok(Self { hulls, meshes, center: bounds.center(), radius: bounds.half_extents().length() })
    }

    /// Each comes with the pose of its link.
    pub fn is_within(a: (&Self, Pose), b: (&Self, Pose), margin: f32, level: Level) -> bool {
        let [first, second] = [a, b].map(|(solids, pose)| pose.transform_point(solids.center));
        (first - second).length() <= a.0.radius + b.0.radius + margin
            && a.0.at(a.1, Level::Hulls).is_within(&b.0.at(b.1, Level::Hulls), margin)
            && (matches!(level, Level::Hulls) || Self::confirms(a, b, margin))
    }

    fn confirms(a: (&Self, Pose), b: (&Self, Pose), margin: f32) -> bool {
        a.0.meshes.is_none() && b.0.meshes.is_none()
            || a.0.at(a.1, Level::Meshes).is_within(&b.0.at(b.1, Level::Meshes), margin)
    }

    fn at(&self, link: Pose, level: Level) -> Posed<'_> {
        self.part(level).shape().at(link * self.part(level).pose())
    }

    fn part(&self, level: Level) -> &Part<'static> {
        match (level, &self.meshes) {
            (Level::Meshes, Some(meshes)) => meshes,
            _ => &self.hulls,
        }
    }
}
