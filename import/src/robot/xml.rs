//! The text of URDF and SRDF files.

use roxmltree::{Document, Node};

use crate::ImportError;
use crate::error::at_most;
use crate::limits::MAX_LINKS;
use crate::text::parse_xml;

/// One line of an SRDF: a link, its partner or else every other link, and whether to check them.
pub(super) type Rule = (String, Option<String>, bool);

/// The links and joints. What has no bearing on collisions is cut out first, so that a fault in a
/// visual, an inertia or a simulator's block does not matter.
pub(super) fn urdf(text: &str) -> Result<urdf_rs::Robot, ImportError> {
    let document = parse_xml(text).map_err(|error| {
        if error.cause().contains("'xacro'") { unexpanded_xacro() } else { error }
    })?;
    let root = robot_element(&document)?;
    at_most(root.children().filter(|node| node.has_tag_name("link")).count(), MAX_LINKS, "links")?;
    let is_xacro =
        |node: &Node| node.tag_name().namespace().is_some_and(|uri| uri.contains("xacro"));
    if let Some(node) = root.descendants().find(is_xacro) {
        return Err(unexpanded_xacro().at(line(node)));
    }
    let (mut kept, mut copied) = (String::new(), root.range().start);
    for node in root.descendants().skip(1).filter(Node::is_element) {
        if node.range().start < copied {
            continue;
        }
        let wanted = match node.parent().map_or("", |parent| parent.tag_name().name()) {
            "robot" => ["link", "joint"].contains(&node.tag_name().name()),
            "link" => node.has_tag_name("collision"),
            "joint" => ["origin", "parent", "child", "axis", "limit", "mimic"]
                .contains(&node.tag_name().name()),
            "collision" => ["origin", "geometry"].contains(&node.tag_name().name()),
            parent => parent == "geometry",
        };
        if !wanted {
            kept += &text[copied..node.range().start];
            copied = node.range().end;
        } else if node
            .attributes()
            .any(|attribute| attribute.value().contains("${") || attribute.value().contains("$("))
        {
            return Err(unexpanded_xacro().at(line(node)));
        }
    }
    kept += &text[copied..root.range().end];
    urdf_rs::read_from_string(&kept)
        .map_err(|error| ImportError::new(format!("this is not a valid URDF: {error}")))
}

/// An SRDF's rules, in the order in which MoveIt applies them.
pub(super) fn srdf(text: &str) -> Result<Vec<Rule>, ImportError> {
    let document = parse_xml(text)?;
    let root = robot_element(&document)?;
    if root.children().any(|node| node.has_tag_name("link")) {
        return Err(ImportError::new("this is a URDF, not an SRDF"));
    }
    let name = |node: Node, key: &str| {
        let missing = || {
            ImportError::new(format!("<{}> has no `{key}`", node.tag_name().name())).at(line(node))
        };
        node.attribute(key).map(str::to_owned).ok_or_else(missing)
    };
    let all = |tag: &'static str| root.children().filter(move |node| node.has_tag_name(tag));
    let pairs = |tag, check| {
        all(tag).map(move |node| Ok((name(node, "link1")?, Some(name(node, "link2")?), check)))
    };
    let whole_links =
        all("disable_default_collisions").map(|node| Ok((name(node, "link")?, None, false)));
    whole_links
        .chain(pairs("enable_collisions", true))
        .chain(pairs("disable_collisions", false))
        .collect()
}

fn robot_element<'d>(document: &'d Document) -> Result<Node<'d, 'd>, ImportError> {
    let root = document.root_element();
    if root.has_tag_name("robot") {
        Ok(root)
    } else {
        Err(ImportError::new("the outermost element is not <robot>").at(line(root)))
    }
}

fn line(node: Node) -> String {
    format!("line {}", node.document().text_pos_at(node.range().start).row)
}

fn unexpanded_xacro() -> ImportError {
    ImportError::new("this is unexpanded xacro: run `xacro FILE -o robot.urdf` and give that file")
}
