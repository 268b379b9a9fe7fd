//! The steps from a URDF to a model.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use standoff_core::Pose;
use standoff_core::internal::baking;

use super::assembly::{Assembly, with_pairs_of};
use super::colliders::Colliders;
use super::fit::{self, Aim};
use super::model::Makings;
use super::package::Packages;
use super::pairs::{self, Chooser, Chosen};
use super::poses::{Purpose, Sampler};
use super::skeleton::Skeleton;
use super::truth::{Pair, Truth};
use super::urdf::{Shapes, Urdf};
use super::{BaseJoint, RobotModel, TightPair, srdf, tight};
use crate::precision::pose_of;
use crate::{ImportError, ModelFile, xml};

/// About how much of the work is done once the meshes are loaded, the pairs chosen, and the fit made.
const LOADED: f32 = 0.1;
const CHOSEN: f32 = 0.3;
const FITTED: f32 = 0.95;

/// How to turn a URDF or an MJCF into a [`RobotModel`].
///
/// A convex mesh becomes its hull, and any other a tree of convex pieces that hold it. The same files
/// and options give the same bytes, however many threads do the work.
#[derive(Clone, Debug, Default)]
pub struct RobotReader {
    srdf: Option<PathBuf>,
    package_paths: Vec<PathBuf>,
    max_vertices: Option<usize>,
    aim: Aim,
    shapes: Shapes,
    has_mobile_base: bool,
    /// Two links, and whether to check them; later entries win.
    overrides: Vec<([String; 2], bool)>,
}

impl RobotReader {
    /// No SRDF and no overrides. The model may take the flash that it would with one hull for each mesh,
    /// held between 16 and 128 KiB.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes the pairs to leave out from an SRDF, in place of working them out.
    pub fn with_srdf(self, srdf: impl Into<PathBuf>) -> Self {
        Self { srdf: Some(srdf.into()), ..self }
    }

    /// Adds a package's folder, or one that holds packages, to look in first for `package://` meshes.
    pub fn with_package_path(mut self, folder: impl Into<PathBuf>) -> Self {
        self.package_paths.push(folder.into());
        self
    }

    /// Caps each hull's vertices, at 8 or more. A capped hull grows, so that it still holds its mesh.
    /// Unless flash or a tolerance is given too, each mesh is then one hull.
    pub fn with_max_vertices(self, max_vertices: usize) -> Self {
        Self { max_vertices: Some(max_vertices), ..self }
    }

    /// Fits the whole model into this many bytes, spent where they win back the most free space. It
    /// replaces a tolerance or [`Self::exact`].
    pub fn with_flash(self, bytes: usize) -> Self {
        Self { aim: Aim::Flash(bytes), ..self }
    }

    /// Cuts the meshes into pieces until none stands farther than `distance` from its mesh, however much
    /// flash that takes. It replaces a limit on flash or [`Self::exact`].
    pub fn with_tolerance(self, distance: f32) -> Self {
        Self { aim: Aim::Tolerance(distance), ..self }
    }

    /// Fits nothing: the model has the meshes themselves, filled where they are closed but for a
    /// stray, repeated or missing triangle. It replaces a limit on flash or a tolerance.
    pub fn exact(self) -> Self {
        Self { aim: Aim::Exact, ..self }
    }

    /// Checks a link that has no collision shape by its visuals, in place of leaving it out.
    pub fn with_visuals(self) -> Self {
        Self { shapes: Shapes::CollisionOrVisual, ..self }
    }

    /// Takes each link's visuals in place of its collision shapes, unless it has none. With
    /// [`Self::exact`], that is the robot as a sensor sees it.
    pub fn with_only_visuals(self) -> Self {
        Self { shapes: Shapes::Visual, ..self }
    }

    /// Lets the [planar or floating joint at the root](BaseJoint) take positions, which come first in
    /// a pose. A robot that has none is then an error.
    pub fn with_mobile_base(self) -> Self {
        Self { has_mobile_base: true, ..self }
    }

    /// Checks this pair of links, whatever the SRDF or the rules say.
    pub fn enabling(mut self, a: impl Into<String>, b: impl Into<String>) -> Self {
        self.overrides.push(([a.into(), b.into()], true));
        self
    }

    /// Leaves this pair of links out.
    pub fn disabling(mut self, a: impl Into<String>, b: impl Into<String>) -> Self {
        self.overrides.push(([a.into(), b.into()], false));
        self
    }

    /// Reads a URDF or an MJCF, and its collision meshes.
    pub fn read(&self, urdf: impl AsRef<Path>) -> Result<RobotModel, ImportError> {
        self.read_with_progress(urdf, |_| ())
    }

    /// Like [`Self::read`], and tells `progress` the share of the work that is done, from 0 to 1.
    pub fn read_with_progress(
        &self,
        urdf: impl AsRef<Path>,
        mut progress: impl FnMut(f32),
    ) -> Result<RobotModel, ImportError> {
        let urdf = urdf.as_ref();
        let mut model = self
            .build(&xml::read(urdf)?, urdf.parent().unwrap_or(urdf), &mut progress)
            .map_err(|error| error.in_file(urdf))?;
        model.files.insert(0, urdf.into());
        model.warnings = model.warnings.drain(..).map(|warning| warning.in_file(urdf)).collect();
        Ok(model)
    }

    /// Reads the text of a URDF whose file would be in `folder`.
    pub fn read_str(
        &self,
        urdf: &str,
        folder: impl AsRef<Path>,
    ) -> Result<RobotModel, ImportError> {
        self.build(urdf, folder.as_ref(), &mut |_| ())
    }

    fn check_options(&self) -> Result<(), ImportError> {
        if matches!(self.aim, Aim::Tolerance(distance) if !(distance > 0.0 && distance.is_finite()))
        {
            return Err(ImportError::new("a tolerance must be positive and finite"));
        }
        if self.max_vertices.is_some_and(|cap| cap < fit::FEWEST_VERTICES) {
            return Err(ImportError::new(format!(
                "a hull cannot be capped below {} vertices",
                fit::FEWEST_VERTICES
            )));
        }
        Ok(())
    }

    fn build(
        &self,
        urdf: &str,
        folder: &Path,
        progress: &mut dyn FnMut(f32),
    ) -> Result<RobotModel, ImportError> {
        self.check_options()?;
        let urdf = Urdf::parse(urdf, folder, self.shapes)?;
        let mut warnings = urdf.warnings.clone();
        // Pairs and fits do not depend on where the base is, so they are made with it held still.
        let skeleton = Skeleton::new(&urdf, None, &mut warnings)?;
        let srdf = self.srdf.as_deref().map(|path| srdf::read(path, &urdf)).transpose()?;
        let rules = srdf.as_ref().map(|srdf| &srdf.rules[..]);
        warnings.extend(srdf.iter().flat_map(|srdf| srdf.warnings.clone()));
        let bases = urdf.joints.iter().filter_map(BaseJoint::of);
        let bases: Vec<_> = bases.chain(srdf.iter().flat_map(|srdf| srdf.bases.clone())).collect();
        let base = bases.first().filter(|_| self.has_mobile_base);
        if self.has_mobile_base && base.is_none() {
            return Err(ImportError::new(
                "the base cannot move: there is no planar or floating joint at the root, and no such virtual_joint in an SRDF",
            ));
        }
        warnings.extend(base.and_then(|base| base.doubt.clone()));
        let mounted = Skeleton::new(&urdf, base, &mut Vec::new())?;
        let mut colliders = Colliders::load(&urdf, &Packages::new(folder, &self.package_paths)?)?;
        if self.aim == Aim::Exact {
            colliders.fill();
        }
        // This also names the link of a shape whose place is out of range.
        let mut bare = Assembly::new(&urdf, &mounted, &colliders, None)?.parts;
        progress(LOADED);

        let truth = Truth::new(&colliders)?;
        let mut sampler = Sampler::new(&skeleton, Purpose::ChoosingPairs);
        let samples = &sampler.take(pairs::POSES)?;
        let extremes = &sampler.take_extreme(pairs::EXTREME_POSES)?;
        let chooser =
            Chooser { urdf: &urdf, skeleton: &skeleton, truth: &truth, samples, extremes };
        let Chosen { checked, left_out } = chooser.choose(rules, &self.overrides)?;
        let tight = tight::find(&checked, &truth, samples);
        progress(CHOSEN);

        let srdf = srdf.unwrap_or_default();
        (bare.pairs, bare.self_only, bare.margins) = (checked, srdf.self_only, srdf.margins);
        let base_pose = if base.is_some() { Pose::IDENTITY } else { pose_of(urdf.base_pose)? };
        let bare_file = ModelFile::of_robot(&bare.robot(), &urdf.name, base_pose)?;
        let job = fit::Job {
            aim: self.aim,
            max_vertices: self.max_vertices,
            colliders: &colliders,
            skeleton: &skeleton,
            truth: &truth,
            pairs: &bare.pairs,
            bare_bytes: bare_file.bytes().len() + tight.len() * size_of::<baking::TightPair>(),
        };
        let fitted = job.run(&mut |share| progress(CHOSEN + (FITTED - CHOSEN) * share.min(1.0)))?;
        let Assembly { parts, fits } = Assembly::new(&urdf, &mounted, &colliders, Some(&fitted))?;

        let offer = |&(links, _): &(Pair, f32)| {
            let margin = tight::offered_margin(&parts.checking(&[links]), samples)?;
            Ok(baking::TightPair { links, margin })
        };
        bare.tight_pairs = tight.par_iter().map(offer).collect::<Result<Vec<_>, ImportError>>()?;
        let named =
            tight.iter().zip(&bare.tight_pairs).map(|(&(links, largest_gap), offered)| TightPair {
                links: links.map(|link| urdf.links[usize::from(link)].name.clone()),
                largest_gap,
                margin: offered.margin,
            });
        let parts = with_pairs_of(parts, &bare);
        let model = RobotModel {
            file: ModelFile::of_robot(&parts.robot(), &urdf.name, base_pose)?,
            tight_pairs: named.collect(),
            files: urdf.files.iter().chain(&colliders.files).chain(&self.srdf).cloned().collect(),
            warnings: warnings.into_iter().chain(colliders.warnings.clone()).collect(),
            is_exact: self.aim == Aim::Exact,
            truth: Arc::new(truth),
            makings: Arc::new(Makings { urdf, colliders, fitted }),
            skeleton,
            parts,
            fits,
            bases,
            left_out,
        };
        progress(1.0);
        Ok(model)
    }
}
