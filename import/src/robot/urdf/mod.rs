//! The links and joints of a URDF.
//!
//! Only what bears on collisions is looked at, so a fault in an inertia, a simulator's block or a
//! visual that is not used does not matter.

mod context;
mod joint;
mod link;
mod unknown;

use std::path::PathBuf;

use glam::DAffine3;

use self::context::Context;
pub(super) use self::joint::{Joint, JointKind, Mimic, Motion, UNLIMITED};
pub(super) use self::link::{Collision, Geometry, Link};
use super::Reason;
use crate::error::at_most;
use crate::limits::{MAX_COLLIDERS, MAX_LINKS};
use crate::xml::Element;
use crate::{ImportError, Warning, xml};

/// Which of a link's shapes it is checked by.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Shapes {
    #[default]
    Collision,
    /// Its visuals if it has no collision shape.
    CollisionOrVisual,
    /// Its visuals, unless it has none.
    Visual,
}

/// MJCF is read into this form too.
#[derive(Default)]
pub(super) struct Urdf {
    pub name: String,
    /// The line of `<robot>`.
    pub line: usize,
    pub links: Vec<Link>,
    pub joints: Vec<Joint>,
    pub warnings: Vec<Warning>,
    /// The pairs of links that the file itself leaves out, if its format has rules for that.
    pub left_out: Option<Vec<([u16; 2], Reason)>>,
    /// Where the file puts a free root.
    pub base_pose: DAffine3,
    /// The files that it includes.
    pub files: Vec<PathBuf>,
}

impl Urdf {
    /// Reads URDF or MJCF, whose file would be in `folder`.
    pub fn parse(
        text: &str,
        folder: &std::path::Path,
        wanted: Shapes,
    ) -> Result<Self, ImportError> {
        let root = xml::parse(text)?;
        if root.tag == "mujoco" {
            return super::mjcf::Mjcf::new(&root, folder)?.robot(wanted);
        }
        let root = as_robot(root)?;
        let mut context = Context::new(&root);
        context.refuse_xacro_in(&root)?;
        unknown::name_extensions(&root, &mut context);
        let (mut links, mut shapes) = (Vec::new(), 0);
        for element in root.all("link") {
            let link = Link::parse(element, wanted, &mut context)?;
            shapes += link.collisions.len();
            at_most(links.len() + 1, MAX_LINKS, "links")
                .and(at_most(shapes, MAX_COLLIDERS, "collision shapes"))
                .map_err(|error| context.fault(element, error))?;
            links.push(link);
        }
        let joints = root.all("joint").map(|element| Joint::parse(element, &mut context));
        let joints = joints.collect::<Result<_, _>>()?;
        let name = root.attribute("name").unwrap_or_default().into();
        let mut urdf = Self {
            name,
            line: root.line,
            links,
            joints,
            warnings: context.warnings,
            ..Self::default()
        };
        urdf.name_unchecked_links();
        Ok(urdf)
    }

    pub fn name_unchecked_links(&mut self) {
        self.warnings.extend(unchecked_links(&self.links));
    }
}

/// The outermost element of a URDF or an SRDF.
pub(super) fn robot_element(text: &str) -> Result<Element<'_>, ImportError> {
    as_robot(xml::parse(text)?)
}

fn as_robot(root: Element) -> Result<Element, ImportError> {
    if root.tag != "robot" {
        let cause = format!("the outermost element is <{}>, not <robot>", root.tag);
        return Err(ImportError::new(cause).at_line(root.line));
    }
    Ok(root)
}

/// Names the links that can be seen and would not be checked.
fn unchecked_links(links: &[Link]) -> Option<Warning> {
    let unchecked = links.iter().filter(|link| link.has_unused_visuals);
    let names: Vec<_> = unchecked.map(|link| format!("{:?}", link.name)).collect();
    (!names.is_empty()).then(|| {
        Warning(ImportError::new(format!(
            "these links have visuals and no collision shape, so they are not checked: {}; \
             to check their visuals, add --visuals",
            names.join(", ")
        )))
    })
}
