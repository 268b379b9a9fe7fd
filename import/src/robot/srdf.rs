//! The pairs of links that an SRDF enables and disables.

use std::collections::HashSet;
use std::path::Path;

use super::urdf::{Urdf, robot_element};
use crate::xml::Element;
use crate::{ImportError, Warning, xml};

/// One line of an SRDF.
pub(super) struct Rule {
    pub line: usize,
    pub link: String,
    /// With none, the rule is about every other link.
    pub partner: Option<String>,
    pub check: bool,
}

/// An SRDF's rules, in the order in which MoveIt applies them.
pub(super) fn read(path: &Path) -> Result<Vec<Rule>, ImportError> {
    parse(&xml::read(path)?).map_err(|error| error.in_file(path))
}

/// Warns of each rule that asks for a check on a link that the robot lacks. A rule that disables
/// one is harmless, and common: an SRDF often serves several variants of a robot.
pub(super) fn unknown_links(rules: &[Rule], urdf: &Urdf) -> impl Iterator<Item = Warning> {
    let known: HashSet<_> = urdf.links.iter().map(|link| link.name.trim()).collect();
    rules.iter().filter(|rule| rule.check).filter_map(move |rule| {
        let mut names = [&rule.link].into_iter().chain(&rule.partner);
        let unknown = names.find(|name| !known.contains(name.as_str()))?;
        let cause = format!("there is no link {unknown:?}, so this pair is not checked");
        Some(Warning(ImportError::new(cause).at_line(rule.line)))
    })
}

fn parse(text: &str) -> Result<Vec<Rule>, ImportError> {
    let root = robot_element(text)?;
    if root.child("link").is_some() {
        return Err(ImportError::new("this is a URDF, not an SRDF"));
    }
    let name = |element: &Element, key: &str| {
        let missing = || ImportError::new(format!("<{}> has no `{key}`", element.tag));
        let name = element.attribute(key).ok_or_else(|| missing().at_line(element.line))?;
        Ok::<_, ImportError>(name.trim().to_owned())
    };
    let mut rules = Vec::new();
    for element in root.all("disable_default_collisions") {
        let link = name(element, "link")?;
        rules.push(Rule { line: element.line, link, partner: None, check: false });
    }
    for (tag, check) in [("enable_collisions", true), ("disable_collisions", false)] {
        for element in root.all(tag) {
            let (link, partner) = (name(element, "link1")?, Some(name(element, "link2")?));
            rules.push(Rule { line: element.line, link, partner, check });
        }
    }
    Ok(rules)
}
