//! Puts a robot's skeleton and its fitted shapes together as core's types.

use glam::{DAffine3, DVec3};
use rayon::prelude::*;
use standoff_core::internal::baking::{self, Joint, Link, Mimic, Rates, RobotParts};
use standoff_core::{Capsule, Compound, Part, Shape, Solid};

use super::LinkFit;
use super::capsule::{self, Ball};
use super::colliders::{Collider, Colliders, Geometry};
use super::fit::Fitted;
use super::poses::rigid;
use super::skeleton::{Skeleton, rounded};
use super::urdf::Urdf;
use crate::ImportError;

/// A link with more shapes than this gets a tree over them. With fewer, trying each is as fast, and
/// firmware need not link the search through trees.
const MOST_LISTED: usize = 8;

/// All of a robot but its pairs and their rules.
#[derive(Clone, Debug)]
pub(super) struct Assembly {
    pub parts: RobotParts<'static>,
    pub fits: Vec<LinkFit>,
}

/// One link's shapes in the frame that carries it.
struct Carried {
    colliders: Vec<baking::Collider<'static>>,
    capsule: ([[f32; 3]; 2], f32),
}

impl Assembly {
    /// `fitted` has a shape for each image of a mesh. Without it, small balls stand in for them, and
    /// the robot is good only for counting the bytes of everything else.
    pub fn new(
        urdf: &Urdf,
        skeleton: &Skeleton,
        colliders: &Colliders,
        fitted: Option<&[Fitted]>,
    ) -> Result<Self, ImportError> {
        let mut parts = RobotParts { frames: skeleton.frames.clone(), ..RobotParts::default() };
        for joint in &skeleton.joints {
            let name = parts.add_name(&joint.name);
            parts.joints.push(Joint { name, limits: joint.limits });
            let finite =
                |rate: f64| Some(rate as f32).filter(|rate| rate.is_finite()).unwrap_or(0.0);
            let [speed, acceleration, braking] = joint.rates.map(finite);
            parts.rates.push(Rates { speed, acceleration, braking });
        }
        if parts.rates.iter().all(|rates| *rates == Rates::default()) {
            parts.rates.clear();
        }
        for (name, frame) in &skeleton.mimics {
            let name = parts.add_name(name);
            parts.mimics.push(Mimic { name, frame: *frame as u32 });
        }
        let carry =
            |(own, &(_, place)): (&Vec<Collider>, &(u16, DAffine3))| carried(own, place, fitted);
        let carried: Vec<_> =
            colliders.of_links.par_iter().zip(&skeleton.links).map(carry).collect();
        let mut fits = Vec::new();
        for (index, carried) in carried.into_iter().enumerate() {
            let (link, (frame, place)) = (&urdf.links[index], skeleton.links[index]);
            let in_link = |error: ImportError| link.fault(link.line, error);
            let Carried { colliders: own, capsule: (ends, radius) } = carried.map_err(in_link)?;
            let first = parts.colliders.len();
            let record = Link {
                axis: ends.map(Into::into),
                radius,
                frame: frame.into(),
                colliders: [first, first + own.len()].map(|end| end as u16),
                place: rounded(place).map_err(in_link)?,
                name: parts.add_name(&link.name),
            };
            parts.links.push(record);
            if let Some(fitted) = fitted.filter(|_| !own.is_empty()) {
                fits.push(link_fit(&link.name, &colliders.of_links[index], fitted, radius));
            }
            parts.colliders.extend(own);
        }
        Ok(Self { parts, fits })
    }
}

/// The link is at `place` in the frame.
fn carried(
    own: &[Collider],
    place: DAffine3,
    fitted: Option<&[Fitted]>,
) -> Result<Carried, ImportError> {
    let (mut shapes, mut outline) = (Vec::new(), Vec::<Ball>::new());
    for collider in own {
        let of_solid = |solid: Solid| (Shape::from(solid), DVec3::ZERO, capsule::outline(solid));
        let (shape, offset, balls) = match (collider.geometry, fitted) {
            (Geometry::Solid(solid), _) => of_solid(solid),
            (Geometry::Mesh(_), None) => of_solid(Solid::sphere(crate::hull::THINNEST)?),
            (Geometry::Mesh(image), Some(fitted)) => {
                let Fitted { shape, offset, outline, .. } = &fitted[image];
                (shape.clone(), *offset, outline.clone())
            }
        };
        let origin = collider.origin * DAffine3::from_translation(offset);
        outline.extend(
            balls.iter().map(|&(at, radius)| ((place * origin).transform_point3(at), radius)),
        );
        shapes.push((shape, origin));
    }
    let capsule @ ([start, end], radius) = if fitted.is_some() {
        capsule::enclosing(&outline)
    } else {
        capsule::any_enclosing(&outline)
    };
    Capsule::new(start, end, radius)?;
    let colliders = if shapes.len() <= MOST_LISTED {
        let listed =
            |(shape, origin)| Ok(baking::Collider { shape, place: rounded(place * origin)? });
        shapes.into_iter().map(listed).collect::<Result<_, ImportError>>()?
    } else {
        let parts = shapes.into_iter().map(|(shape, origin)| Ok(Part::new(shape, rigid(origin)?)));
        let compound = Compound::new(parts.collect::<Result<_, ImportError>>()?)?;
        vec![baking::Collider { shape: compound.into(), place: rounded(place)? }]
    };
    Ok(Carried { colliders, capsule })
}

fn link_fit(name: &str, colliders: &[Collider], fitted: &[Fitted], capsule_radius: f32) -> LinkFit {
    let own = || {
        colliders.iter().filter_map(|collider| match collider.geometry {
            Geometry::Mesh(image) => Some(&fitted[image]),
            Geometry::Solid(_) => None,
        })
    };
    let volumes = own().try_fold([0.0; 2], |[mesh, fit], fitted| {
        fitted.volumes.map(|volumes| [mesh + volumes[0], fit + volumes[1]])
    });
    LinkFit {
        link: name.into(),
        shapes: colliders.len() - own().count() + own().map(|fitted| fitted.pieces).sum::<usize>(),
        vertices: own().map(|fitted| fitted.vertices).sum(),
        added_distance: own().map(|fitted| fitted.added_distance).fold(0.0, f32::max),
        added_volume: volumes
            .map(|[mesh, fit]| if mesh > 0.0 { (fit / mesh - 1.0).max(0.0) } else { 0.0 }),
        capsule_radius,
    }
}

/// The robot of `parts`, with the pairs of `other` and their rules.
pub(super) fn with_pairs_of(parts: RobotParts<'static>, other: &RobotParts) -> RobotParts<'static> {
    RobotParts {
        pairs: other.pairs.clone(),
        tight_pairs: other.tight_pairs.clone(),
        self_only: other.self_only.clone(),
        margins: other.margins.clone(),
        ..parts
    }
}
