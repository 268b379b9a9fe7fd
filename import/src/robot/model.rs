//! A fitted robot, held both as the numbers that are baked and as core's types made from them.

use std::path::PathBuf;

use glam::{DAffine3, DQuat};
use standoff_core::baked::v1;
use standoff_core::internal::baking;
use standoff_core::robot::Robot;
use standoff_core::{Compound, Error, Hull, Part, Pose, Quat};

use super::colliders::{Collider, Convex, Fitter};
use super::fit::Fitted;
use super::skeleton::{Numbers, Skeleton, numbers};
use super::urdf::Urdf;
use super::{LeftOut, LinkFit, capsule};
use crate::precision::narrow;
use crate::{ImportError, ModelFile, SceneFile, Warning};

/// A link with more shapes than this gets a tree over them. With fewer, trying each is as fast, and
/// firmware need not link the search through trees.
const MOST_LISTED: usize = 8;

/// A robot's kinematics, its fitted shapes, and the pairs of links to check.
#[derive(Clone, Debug)]
pub struct RobotModel {
    pub(super) name: String,
    pub(super) skeleton: Skeleton,
    pub(super) links: Vec<Link>,
    /// Each with its place in its link's frame.
    pub(super) colliders: Vec<(Collider, Numbers)>,
    pub(super) hulls: Vec<Hull<'static>>,
    pub(super) pairs: Vec<[u16; 2]>,
    /// Every joint's name and then every link's, run together.
    pub(super) names: String,
    pub(super) joint_names: Vec<[u32; 2]>,
    pub(super) left_out: Vec<LeftOut>,
    pub(super) files: Vec<PathBuf>,
    pub(super) warnings: Vec<Warning>,
    fits: Vec<LinkFit>,
    built: Built,
    file: Option<ModelFile>,
}

#[derive(Clone, Debug)]
pub(super) struct Link {
    pub name: String,
    pub name_range: [u32; 2],
    pub frame: u16,
    pub place: Numbers,
    pub colliders: [u16; 2],
    pub capsule: ([[f32; 3]; 2], f32),
}

#[derive(Clone, Debug, Default)]
struct Built {
    joints: Vec<v1::Joint>,
    frames: Vec<v1::Frame>,
    links: Vec<v1::Link>,
    colliders: Vec<v1::Collider<'static>>,
}

impl RobotModel {
    /// The robot, for a [`Checker`]. It gives the same bits as the baked one.
    pub fn robot(&self) -> Robot<'_> {
        self.robot_checking(&self.pairs)
    }

    /// What fitting added to each link that has collision shapes.
    pub fn fits(&self) -> &[LinkFit] {
        &self.fits
    }

    /// The pairs that are not checked, and why.
    pub fn left_out(&self) -> &[LeftOut] {
        &self.left_out
    }

    /// Every file that was read, for a `build.rs` to watch.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// What was doubtful in those files, such as links that have visuals and no collision shape.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// The fitted shapes in one pose, as a body for each link.
    pub fn scene(&self, joints: &[f32]) -> Result<SceneFile, Error> {
        self.model_file().posed_robot(joints)
    }

    /// The robot as a model file.
    pub fn model_file(&self) -> &ModelFile {
        self.file.as_ref().expect("a model is sealed before it is handed out")
    }

    /// [Rust source](ModelFile::rust_source) of the model as a `static`.
    pub fn bake(&self) -> String {
        self.model_file().rust_source()
    }

    /// The bytes of flash that the baked model takes.
    pub fn baked_bytes(&self) -> usize {
        self.model_file().bytes().len()
    }

    /// Writes the model file, once the pairs are chosen.
    pub(super) fn seal(&mut self) -> Result<(), Error> {
        self.file = Some(ModelFile::of_robot(&self.robot(), &self.name)?);
        Ok(())
    }

    pub(super) fn robot_checking<'m>(&'m self, pairs: &'m [[u16; 2]]) -> Robot<'m> {
        let built = &self.built;
        v1::robot(&self.names, &built.joints, &built.frames, &built.links, &built.colliders, pairs)
    }

    /// With no pairs yet.
    pub(super) fn new(
        urdf: &Urdf,
        skeleton: Skeleton,
        mut fitter: Fitter,
    ) -> Result<Self, ImportError> {
        let mut names = String::new();
        let mut add_name = |name: &str| {
            names += name;
            [(names.len() - name.len()) as u32, names.len() as u32]
        };
        let joint_names = skeleton.joints.iter().map(|joint| add_name(&joint.name)).collect();
        let (mut links, mut colliders, mut hulls, mut fits) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for (link, &(frame, place)) in urdf.links.iter().zip(&skeleton.links) {
            let in_link = |error: ImportError| link.fault(link.line, error);
            let (first, mut outline) = (colliders.len(), Vec::new());
            for collision in &link.collisions {
                let collider = fitter
                    .collider(collision)
                    .map_err(|error| link.fault(collision.line, error))?;
                hulls.extend(fitter.hulls[hulls.len()..].iter().map(|fitted| fitted.hull.clone()));
                let in_frame = place * collider.origin;
                outline.extend(
                    collider
                        .outline(&hulls)
                        .into_iter()
                        .map(|(center, radius)| (in_frame.transform_point3(center), radius)),
                );
                colliders.push((collider, numbers(in_frame).map_err(in_link)?));
            }
            let capsule = capsule::enclosing(&outline);
            standoff_core::Capsule::new(capsule.0[0], capsule.0[1], capsule.1)
                .map_err(|error| in_link(error.into()))?;
            if first < colliders.len() {
                fits.push(link_fit(&link.name, &colliders[first..], &fitter.hulls, capsule.1));
            }
            let (name_range, place) = (add_name(&link.name), numbers(place).map_err(in_link)?);
            links.push(Link {
                name: link.name.clone(),
                name_range,
                frame,
                place,
                colliders: [first as u16, colliders.len() as u16],
                capsule,
            });
        }
        let (name, files, built) = (urdf.name.clone(), fitter.files, Built::default());
        let model = Self {
            name,
            skeleton,
            links,
            colliders,
            hulls,
            pairs: Vec::new(),
            names,
            joint_names,
            left_out: Vec::new(),
            files,
            warnings: fitter.warnings,
            fits,
            built,
            file: None,
        };
        Ok(Self { built: model.build()?, ..model })
    }

    fn build(&self) -> Result<Built, Error> {
        let Skeleton { joints, frames, .. } = &self.skeleton;
        let (mut links, mut colliders) = (Vec::new(), Vec::new());
        for link in &self.links {
            let (first, (ends, radius)) = (colliders.len() as u16, link.capsule);
            let own = &self.colliders[link.colliders[0].into()..link.colliders[1].into()];
            if own.len() <= MOST_LISTED {
                colliders.extend(own.iter().map(|(collider, place)| {
                    baking::collider(collider.shape(&self.hulls), *place)
                }));
            } else {
                let part = |(collider, _): &(Collider, _)| {
                    Ok(Part::new(collider.shape(&self.hulls), rigid(collider.origin)?))
                };
                let compound = Compound::new(own.iter().map(part).collect::<Result<_, Error>>()?)?;
                colliders.push(baking::collider(compound.into(), link.place));
            }
            let range = [first, colliders.len() as u16];
            links.push(v1::link(link.name_range, link.frame, link.place, range, ends, radius));
        }
        Ok(Built {
            joints: joints
                .iter()
                .zip(&self.joint_names)
                .map(|(joint, &name)| v1::joint(name, joint.limits))
                .collect(),
            frames: frames
                .iter()
                .map(|frame| {
                    v1::frame(frame.parent, frame.rest, frame.slides, frame.joint, frame.gearing)
                })
                .collect(),
            links,
            colliders,
        })
    }
}

fn link_fit(
    name: &str,
    colliders: &[(Collider, Numbers)],
    hulls: &[Fitted],
    capsule_radius: f32,
) -> LinkFit {
    let own = || {
        colliders.iter().filter_map(|(collider, _)| {
            if let Convex::Hull(place) = collider.convex { Some(&hulls[place]) } else { None }
        })
    };
    let volumes = own().try_fold([0.0; 2], |[mesh, hull], fitted| {
        fitted.volumes.map(|volumes| [mesh + volumes[0], hull + volumes[1]])
    });
    LinkFit {
        link: name.into(),
        shapes: colliders.len(),
        vertices: own().map(|fitted| fitted.hull.vertices().len()).sum(),
        added_distance: own().map(|fitted| fitted.added_distance).fold(0.0, f32::max),
        added_volume: volumes
            .map(|[mesh, hull]| if mesh > 0.0 { (hull / mesh - 1.0).max(0.0) } else { 0.0 }),
        capsule_radius,
    }
}

fn rigid(transform: DAffine3) -> Result<Pose, Error> {
    Pose::new(
        narrow(transform.translation),
        Quat::try_from(DQuat::from_mat3(&transform.matrix3).as_quat().to_array())?,
    )
}
