//! Names the tags and attributes that are not read, where they could have moved or changed a shape.

use super::context::Context;
use crate::xml::Element;

/// The attributes and the children of an element that are read, or that have no bearing on a collision.
/// It is `None` for an element whose contents do not matter.
fn known(tag: &str) -> Option<[&'static [&'static str]; 2]> {
    Some(match tag {
        "link" => [
            &["name", "type"],
            &[
                "collision",
                "collision_checking",
                "visual",
                "inertial",
                "material",
                "contact",
                "gazebo",
                "gravity",
                "kinematic",
                "surface",
                "self_filter",
            ],
        ],
        "collision" | "visual" => [
            &["name", "group", "concave"],
            &[
                "origin",
                "geometry",
                "material",
                "contact_coefficients",
                "verbose",
                "drake:proximity_properties",
            ],
        ],
        "collision_checking" => [&[], &["capsule", "convex"]],
        "geometry" => [&["name"], &super::link::SHAPES],
        "origin" => [&["xyz", "rpy", "quat_xyzw", "wxyz"], &[]],
        "box" => [&["size"], &[]],
        "sphere" => [&["radius"], &[]],
        "cylinder" | "capsule" | "drake:capsule" | "tesseract:capsule" => {
            [&["radius", "length", "name"], &[]]
        }
        "mesh" | "convex_mesh" => {
            [&["filename", "scale", "convert", "tesseract:make_convex"], &["drake:declare_convex"]]
        }
        "joint" => [
            &["name", "type", "dont_collapse"],
            &[
                "origin",
                "parent",
                "child",
                "axis",
                "limit",
                "mimic",
                "dynamics",
                "calibration",
                "safety_controller",
            ],
        ],
        "parent" | "child" => [&["link"], &[]],
        "axis" => [&["xyz"], &[]],
        "limit" => [
            &[
                "lower",
                "upper",
                "effort",
                "velocity",
                "acceleration",
                "deceleration",
                "jerk",
                "command_effort",
                "current",
                "gear_velocity",
                "drake:acceleration",
            ],
            &[],
        ],
        "mimic" => [&["joint", "multiplier", "offset"], &[]],
        _ => return None,
    })
}

/// Warns of everything unknown in and below an element, but for a link's visuals.
pub(super) fn name_all(element: &Element, context: &mut Context) {
    let Some([attributes, children]) = known(element.tag) else { return };
    let tag = element.tag;
    for (key, _) in &element.attributes {
        if !attributes.contains(key) && !key.starts_with("xmlns") {
            context.warn_once(element, format!("the attribute `{key}` of <{tag}> is not read"));
        }
    }
    for child in element.children.iter().filter(|child| child.tag != "visual" || tag != "link") {
        if children.contains(&child.tag) {
            name_all(child, context);
        } else if tag != "visual" || !context.is_xacro(child) {
            context.warn_once(child, format!("<{}> in <{tag}> is not read", child.tag));
        }
    }
}

/// Warns of what other programs read beside the links and joints, and that changes their answers.
pub(super) fn name_extensions(robot: &Element, context: &mut Context) {
    for child in &robot.children {
        let name = child.tag.rsplit(':').next().unwrap_or_default();
        let outcome = match name {
            "collision_filter_group" | "disable_collisions" => {
                "its links are checked all the same: to leave a pair out, use an SRDF or --disable"
            }
            "collision" | "origin" | "mimic" | "limit" => "it belongs in a link or a joint",
            "joint" | "link" if name != child.tag => "write it with no prefix",
            _ => continue,
        };
        context.warn_once(child, format!("<{}> is not read; {outcome}", child.tag));
    }
}
