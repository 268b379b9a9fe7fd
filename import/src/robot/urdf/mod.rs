//! The links and joints of a URDF.
//!
//! Only what bears on collisions is looked at, so a fault in an inertia, a simulator's block or a
//! visual that is not used does not matter.

mod context;
mod joint;
mod link;
mod unknown;

use self::context::Context;
pub(super) use self::joint::{Joint, JointKind, Mimic, Motion};
pub(super) use self::link::{Collision, Geometry, Link};
use crate::error::at_most;
use crate::limits::{MAX_COLLIDERS, MAX_LINKS};
use crate::xml::Element;
use crate::{ImportError, Warning, xml};

pub(super) struct Urdf {
    pub name: String,
    /// The line of `<robot>`.
    pub line: usize,
    pub links: Vec<Link>,
    pub joints: Vec<Joint>,
    pub warnings: Vec<Warning>,
}

impl Urdf {
    /// With `use_visuals`, a link that has no collision shape takes its visuals in their place.
    pub fn parse(text: &str, use_visuals: bool) -> Result<Self, ImportError> {
        let root = robot_element(text)?;
        let mut context = Context::new(&root);
        context.refuse_xacro_in(&root)?;
        unknown::name_extensions(&root, &mut context);
        let (mut links, mut shapes) = (Vec::new(), 0);
        for element in root.all("link") {
            let link = Link::parse(element, use_visuals, &mut context)?;
            shapes += link.collisions.len();
            at_most(links.len() + 1, MAX_LINKS, "links")
                .and(at_most(shapes, MAX_COLLIDERS, "collision shapes"))
                .map_err(|error| context.fault(element, error))?;
            links.push(link);
        }
        let joints = root.all("joint").map(|element| Joint::parse(element, &mut context));
        let joints = joints.collect::<Result<_, _>>()?;
        let mut warnings = context.warnings;
        warnings.extend(unchecked_links(&links));
        let name = root.attribute("name").unwrap_or_default().into();
        Ok(Self { name, line: root.line, links, joints, warnings })
    }
}

/// The outermost element of a URDF or an SRDF.
pub(super) fn robot_element(text: &str) -> Result<Element<'_>, ImportError> {
    let root = xml::parse(text)?;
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
