//! Finding elements and reading their numbers.

use std::collections::HashMap;
use std::fmt::Display;
use std::str::FromStr;

use roxmltree::Node;

use crate::ImportError;

/// Elements by their `id`. Exporters reuse one for a node and its geometry, so the tag counts too.
pub(super) struct Ids<'a>(HashMap<(&'a str, &'a str), Node<'a, 'a>>);

impl<'a> Ids<'a> {
    pub fn new(root: Node<'a, 'a>) -> Self {
        let keyed =
            |node: Node<'a, 'a>| Some(((node.tag_name().name(), node.attribute("id")?), node));
        Self(root.descendants().filter_map(keyed).collect())
    }

    /// What an `<instance_…>` element stands for.
    pub fn instanced(&self, instance: Node<'a, 'a>) -> Result<Node<'a, 'a>, ImportError> {
        self.target(instance, "url", instance.tag_name().name().trim_start_matches("instance_"))
    }

    /// The `<tag>` element that an attribute of `node` points at.
    pub fn target(
        &self,
        node: Node<'a, 'a>,
        attribute: &str,
        tag: &'a str,
    ) -> Result<Node<'a, 'a>, ImportError> {
        let url = node.attribute(attribute).unwrap_or_default();
        let found = self.0.get(&(tag, url.trim_start_matches('#'))).copied();
        found.ok_or_else(|| fault(node, format!("this file has no <{tag}> {url:?}")))
    }
}

pub(super) fn children<'a>(node: Node<'a, 'a>, tag: &'a str) -> impl Iterator<Item = Node<'a, 'a>> {
    node.children().filter(move |child| child.has_tag_name(tag))
}

pub(super) fn child<'a>(node: Node<'a, 'a>, tag: &'a str) -> Option<Node<'a, 'a>> {
    children(node, tag).next()
}

pub(super) fn required<'a>(node: Node<'a, 'a>, tag: &'a str) -> Result<Node<'a, 'a>, ImportError> {
    child(node, tag).ok_or_else(|| fault(node, format!("it has no <{tag}>")))
}

/// The numbers in an element's text.
pub(super) fn numbers<T: FromStr>(node: Node) -> Result<Vec<T>, ImportError> {
    let texts = node.children().filter(Node::is_text).filter_map(|text| text.text());
    texts.flat_map(str::split_ascii_whitespace).map(|word| parse(node, word)).collect()
}

/// An attribute that is a whole number.
pub(super) fn whole(node: Node, attribute: &str, default: u32) -> Result<usize, ImportError> {
    let value = node.attribute(attribute).map_or(Ok(default), |word| parse(node, word.trim()));
    value.map(|value| value as usize)
}

fn parse<T: FromStr>(node: Node, word: &str) -> Result<T, ImportError> {
    word.parse().map_err(|_| fault(node, format!("{word:?} is not a valid number here")))
}

pub(super) fn fault(node: Node, cause: impl Display) -> ImportError {
    let line = node.document().text_pos_at(node.range().start).row;
    ImportError::new(cause).at(format!("line {line}, <{}>", node.tag_name().name()))
}
