//! A fitted robot, and what was learnt on the way.

use std::path::PathBuf;
use std::sync::Arc;

use standoff_core::Error;
use standoff_core::internal::baking;
use standoff_core::robot::{Checker, Robot, Scope, Slot};

use super::assembly::Assembly;
use super::skeleton::Skeleton;
use super::truth::{Pair, Truth};
use super::{LeftOut, LinkFit, TightPair};
use crate::{ModelFile, SceneFile, Warning};

/// A robot's kinematics, its fitted shapes, and the pairs of links to check.
#[derive(Clone, Debug)]
pub struct RobotModel {
    pub(super) skeleton: Skeleton,
    pub(super) truth: Arc<Truth>,
    pub(super) assembly: Assembly,
    pub(super) pairs: Vec<Pair>,
    /// The margins of `tight_pairs`, as core takes them.
    pub(super) offered: Vec<baking::TightPair>,
    pub(super) tight_pairs: Vec<TightPair>,
    pub(super) left_out: Vec<LeftOut>,
    pub(super) files: Vec<PathBuf>,
    pub(super) warnings: Vec<Warning>,
    pub(super) file: ModelFile,
}

impl RobotModel {
    /// The robot, for a [`Checker`]. It gives the same bits as the baked one.
    pub fn robot(&self) -> Robot<'_> {
        self.assembly.robot(&self.pairs, &self.offered)
    }

    /// What fitting added to each link that has collision shapes.
    pub fn fits(&self) -> &[LinkFit] {
        &self.assembly.fits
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
        self.model_file().posed_robot(joints)
    }

    /// The collision meshes and solids themselves in one pose, as a body for each link.
    pub fn true_scene(&self, joints: &[f32]) -> Result<SceneFile, Error> {
        let (robot, mut scene) = (self.robot(), SceneFile::new());
        let mut storage = vec![Slot::EMPTY; robot.slots_needed()];
        let mut checker = Checker::new(&robot, &mut storage)?;
        for (link, name) in robot.links() {
            let pose = checker.link_pose(joints, link, &Scope::itself())?;
            if let Some(body) = self.truth.body(link.index(), pose) {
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
