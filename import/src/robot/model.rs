//! A fitted robot, and what was learnt on the way.

use std::path::PathBuf;
use std::sync::Arc;

use standoff_core::internal::baking::RobotParts;
use standoff_core::robot::{Checker, Robot, Scope, Slot};
use standoff_core::{Error, Pose};

use super::assembly::{Assembly, with_pairs_of};
use super::colliders::Colliders;
use super::fit::Fitted;
use super::skeleton::Skeleton;
use super::truth::Truth;
use super::urdf::Urdf;
use super::{BaseJoint, LeftOut, LinkFit, TightPair};
use crate::{ImportError, ModelFile, SceneFile, Warning};

/// A robot's kinematics, its fitted shapes, and the pairs of links to check.
#[derive(Clone, Debug)]
pub struct RobotModel {
    /// With the base held still.
    pub(super) skeleton: Skeleton,
    pub(super) truth: Arc<Truth>,
    pub(super) makings: Arc<Makings>,
    pub(super) parts: RobotParts<'static>,
    pub(super) fits: Vec<LinkFit>,
    pub(super) is_exact: bool,
    pub(super) bases: Vec<BaseJoint>,
    pub(super) tight_pairs: Vec<TightPair>,
    pub(super) left_out: Vec<LeftOut>,
    pub(super) files: Vec<PathBuf>,
    pub(super) warnings: Vec<Warning>,
    pub(super) file: ModelFile,
}

/// What it takes to put the robot together again on another base.
pub(super) struct Makings {
    pub urdf: Urdf,
    pub colliders: Colliders,
    pub fitted: Vec<Fitted>,
}

impl std::fmt::Debug for Makings {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("..")
    }
}

impl RobotModel {
    /// The robot, for a [`Checker`]. It gives the same bits as the baked one.
    pub fn robot(&self) -> Robot<'_> {
        self.parts.robot()
    }

    /// The joints at the root that could take positions: the URDF's, and then the SRDF's.
    pub fn base_joints(&self) -> &[BaseJoint] {
        &self.bases
    }

    /// Where an MJCF puts its free root, for [`Scope::with_base`]. It is the identity for any other robot,
    /// and for a base that takes positions.
    pub fn base_pose(&self) -> Pose {
        self.file.base_pose()
    }

    /// The same fit and pairs, with one of [`Self::base_joints`] taking positions.
    pub fn on_base(&self, base: &BaseJoint) -> Result<Self, ImportError> {
        if !self.bases.contains(&BaseJoint { slerps: false, ..base.clone() }) {
            return Err(ImportError::new(format!("there is no base joint {:?}", base.name)));
        }
        let Makings { urdf, colliders, fitted } = &*self.makings;
        let skeleton = Skeleton::new(urdf, Some(base), &mut Vec::new())?;
        let parts = Assembly::new(urdf, &skeleton, colliders, Some(fitted))?.parts;
        let parts = with_pairs_of(parts, &self.parts);
        let file = ModelFile::of_robot(&parts.robot(), &urdf.name, Pose::IDENTITY)?;
        let mut model = Self { parts, file, ..self.clone() };
        model.warnings.extend(base.doubt.clone().filter(|doubt| !self.warnings.contains(doubt)));
        Ok(model)
    }

    /// What fitting added to each link that has collision shapes.
    pub fn fits(&self) -> &[LinkFit] {
        &self.fits
    }

    /// The pairs that are not checked, and why.
    pub fn left_out(&self) -> &[LeftOut] {
        &self.left_out
    }

    /// The checked pairs that can never be far apart.
    pub fn tight_pairs(&self) -> &[TightPair] {
        &self.tight_pairs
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
        self.model_file().posed_robot(joints)?.moved(self.base_pose())
    }

    /// The collision meshes and solids themselves in one pose, as a body for each link.
    pub fn true_scene(&self, joints: &[f32]) -> Result<SceneFile, Error> {
        let (robot, mut scene) = (self.robot(), SceneFile::new());
        let mut storage = vec![Slot::EMPTY; robot.slots_needed()];
        let mut checker = Checker::new(&robot, &mut storage)?;
        for (link, name) in robot.links() {
            let pose =
                checker.link_pose(joints, link, &Scope::itself().with_base(self.base_pose()))?;
            if let Some(body) = self.truth.body(link.index(), pose)? {
                scene.add(Some(name), body)?;
            }
        }
        Ok(scene)
    }

    /// The robot as a model file.
    pub fn model_file(&self) -> &ModelFile {
        &self.file
    }

    /// [Rust source](ModelFile::rust_source) of the model as a `static`.
    pub fn bake(&self) -> String {
        self.model_file().rust_source()
    }

    /// The bytes of flash that the baked model takes.
    pub fn baked_bytes(&self) -> usize {
        self.model_file().bytes().len()
    }
}
