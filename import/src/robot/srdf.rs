//! What an SRDF says about collisions: pairs to check or leave out, margins, and a base that moves.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use glam::DVec3;
use standoff_core::internal::baking::PairMargin;

use super::BaseJoint;
use super::urdf::{Urdf, robot_element};
use crate::text::number;
use crate::xml::Element;
use crate::{ImportError, Warning, xml};

/// The tags of MoveIt, Tesseract and Pinocchio that are read, or have no bearing on a collision.
const KNOWN: [&str; 17] = [
    "disable_default_collisions",
    "enable_collisions",
    "disable_collisions",
    "collision_margins",
    "virtual_joint",
    "joint_property",
    "group",
    "group_state",
    "group_tcps",
    "end_effector",
    "passive_joint",
    "link_sphere_approximation",
    "kinematics_plugin_config",
    "contact_managers_plugin_config",
    "rotor_params",
    "gripper",
    "specificities",
];

/// Links are places in the URDF.
#[derive(Default)]
pub(super) struct Srdf {
    /// In the order in which MoveIt applies them.
    pub rules: Vec<Rule>,
    /// The links that are checked only where a rule enables them, and so never against obstacles.
    pub self_only: Vec<u32>,
    pub margins: Vec<PairMargin>,
    pub bases: Vec<BaseJoint>,
    pub warnings: Vec<Warning>,
}

pub(super) struct Rule {
    pub link: u16,
    /// With none, the rule is about every other link.
    pub partner: Option<u16>,
    pub check: bool,
}

/// Each link's place by its name. Names in rules are trimmed, so a link also goes by its trimmed name
/// unless that is taken.
pub(super) fn places(urdf: &Urdf) -> HashMap<&str, u16> {
    let names = || urdf.links.iter().map(|link| link.name.as_str()).zip(0u16..);
    names().map(|(name, place)| (name.trim(), place)).chain(names()).collect()
}

pub(super) fn read(path: &Path, urdf: &Urdf) -> Result<Srdf, ImportError> {
    let mut reader = Reader { path, urdf, places: places(urdf), srdf: Srdf::default() };
    reader.parse(&xml::read(path)?).map_err(|error| error.in_file(path))?;
    Ok(reader.srdf)
}

struct Reader<'r> {
    path: &'r Path,
    urdf: &'r Urdf,
    places: HashMap<&'r str, u16>,
    srdf: Srdf,
}

impl Reader<'_> {
    fn parse(&mut self, text: &str) -> Result<(), ImportError> {
        let root = robot_element(text)?;
        if root.child("link").is_some() {
            return Err(ImportError::new("this is a URDF, not an SRDF"));
        }
        self.name_unknown(&root, &KNOWN);
        // A rule that disables a link which this robot lacks is harmless, and common: an SRDF often
        // serves several variants of a robot.
        for element in root.all("disable_default_collisions") {
            if let Some(&link) = self.places.get(attribute(element, "link")?) {
                self.srdf.rules.push(Rule { link, partner: None, check: false });
                self.srdf.self_only.push(link.into());
            }
        }
        self.srdf.self_only.sort_unstable();
        self.srdf.self_only.dedup();
        for (tag, check) in [("enable_collisions", true), ("disable_collisions", false)] {
            for element in root.all(tag) {
                let outcome = check.then_some("this pair is not checked");
                if let Some([link, partner]) = self.pair(element, outcome)? {
                    self.srdf.rules.push(Rule { link, partner: Some(partner), check });
                }
            }
        }
        self.read_margins(&root)?;
        self.srdf.bases = root.all("virtual_joint").filter_map(|it| self.base(it, &root)).collect();
        Ok(())
    }

    fn warning(&self, element: &Element, cause: String) -> Warning {
        Warning(ImportError::new(cause).at_line(element.line).in_file(self.path))
    }

    fn name_unknown(&mut self, parent: &Element, known: &[&str]) {
        let mut named = HashSet::new();
        for child in &parent.children {
            if !known.contains(&child.tag) && named.insert(child.tag) {
                self.srdf
                    .warnings
                    .push(self.warning(child, format!("<{}> is not read", child.tag)));
            }
        }
    }

    /// The element's two links. If the robot lacks one, the `outcome` of that is warned of.
    fn pair(
        &mut self,
        element: &Element,
        outcome: Option<&str>,
    ) -> Result<Option<[u16; 2]>, ImportError> {
        let names = [attribute(element, "link1")?, attribute(element, "link2")?];
        let Some(unknown) = names.iter().find(|name| !self.places.contains_key(**name)) else {
            return Ok(Some(names.map(|name| self.places[name])));
        };
        let cause = outcome.map(|outcome| format!("there is no link {unknown:?}, so {outcome}"));
        self.srdf.warnings.extend(cause.map(|cause| self.warning(element, cause)));
        Ok(None)
    }

    /// Tesseract's margins. Of two for one pair, the wider counts.
    fn read_margins(&mut self, root: &Element) -> Result<(), ImportError> {
        let mut margins = BTreeMap::new();
        let mut add = |links, margin: f32| {
            margins.entry(links).and_modify(|old| *old = margin.max(*old)).or_insert(margin);
        };
        for list in root.all("collision_margins") {
            self.name_unknown(list, &["pair_margin"]);
            add(PairMargin::OTHERS, self.margin(list, "default_margin")?);
            for element in list.all("pair_margin") {
                let margin = self.margin(element, "margin")?;
                let pair =
                    self.pair(element, Some("this margin is not kept: give --pair-margin"))?;
                if let Some([a, b]) = pair.filter(|[a, b]| a != b) {
                    add([a.min(b), a.max(b)], margin);
                }
            }
        }
        if margins.values().any(|&margin| margin > 0.0) {
            self.srdf.margins =
                margins.into_iter().map(|(links, margin)| PairMargin { links, margin }).collect();
        }
        Ok(())
    }

    fn margin(&mut self, element: &Element, key: &str) -> Result<f32, ImportError> {
        let at = |error: ImportError| error.at(format!("`{key}`")).at_line(element.line);
        let margin: f32 = number(attribute(element, key)?).map_err(at)?;
        if !margin.is_finite() {
            return Err(at(standoff_core::Error::NotFinite.into()));
        }
        if margin < 0.0 {
            let cause = format!("`{key}` is negative, and is taken as zero: no overlap is allowed");
            self.srdf.warnings.push(self.warning(element, cause));
        }
        Ok(margin.max(0.0))
    }

    /// As in MoveIt, a virtual joint counts only if it carries the root link.
    fn base(&self, element: &Element, root: &Element) -> Option<BaseJoint> {
        let text = |key| attribute(element, key).ok();
        let (name, child) = (text("name")?, *self.places.get(text("child_link")?)?);
        let child = &self.urdf.links[usize::from(child)].name;
        let normal = match text("type")?.to_lowercase().as_str() {
            _ if self.urdf.joints.iter().any(|joint| joint.child == *child) => return None,
            "planar" => Some(DVec3::Z),
            "floating" => None,
            _ => return None,
        };
        let steers = |it: &&Element| {
            it.attribute("joint_name") == Some(name) && it.attribute("value") == Some("diff_drive")
        };
        let cause = "a path of the base is taken as straight in its positions, and not as the turn, drive and turn of `diff_drive`";
        let doubt =
            root.all("joint_property").find(steers).map(|it| self.warning(it, cause.into()));
        Some(BaseJoint { name: name.into(), normal, is_virtual: true, slerps: false, doubt })
    }
}

fn attribute<'e>(element: &'e Element, key: &str) -> Result<&'e str, ImportError> {
    let missing = || ImportError::new(format!("<{}> has no `{key}`", element.tag));
    element.attribute(key).map(str::trim).ok_or_else(|| missing().at_line(element.line))
}
