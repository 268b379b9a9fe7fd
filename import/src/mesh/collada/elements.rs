//! Finding elements and reading their numbers.

use std::collections::HashMap;
use std::fmt::Display;
use std::str::FromStr;

use crate::ImportError;
use crate::text::number;
use crate::xml::Element;

pub(super) type Node<'a> = &'a Element<'a>;

/// Elements by their tag and `id`, since exporters give a node and its geometry the same `id`.
/// The value is `None` where elements that differ share both.
pub(super) struct Ids<'a>(HashMap<(&'a str, &'a str), Option<Node<'a>>>);

impl<'a> Ids<'a> {
    pub fn new(root: Node<'a>) -> Self {
        let (mut ids, mut waiting) = (HashMap::new(), vec![root]);
        while let Some(node) = waiting.pop() {
            waiting.extend(&node.children);
            if let Some(id) = node.attribute("id") {
                let known = ids.entry((node.tag, id)).or_insert(Some(node));
                known.take_if(|known| !std::ptr::eq(*known, node) && !known.same_as(node));
            }
        }
        Self(ids)
    }

    /// What an `<instance_…>` element stands for.
    pub fn instanced(&self, instance: Node<'a>) -> Result<Node<'a>, ImportError> {
        self.target(instance, "url", instance.tag.trim_start_matches("instance_"))
    }

    /// The `<tag>` that the `source` of `node` points at. Exporters repeat these ids from mesh to
    /// mesh, so a child of `scope` comes before the rest of the file.
    pub fn source(
        &self,
        node: Node<'a>,
        tag: &'a str,
        scope: Node<'a>,
    ) -> Result<Node<'a>, ImportError> {
        let id = node.attribute("source").map(|url| url.trim_start_matches('#'));
        let own = scope.all(tag).find(|child| child.attribute("id") == id);
        own.map_or_else(|| self.target(node, "source", tag), Ok)
    }

    /// The `<tag>` that an attribute of `node` points at.
    fn target(
        &self,
        node: Node<'a>,
        attribute: &str,
        tag: &'a str,
    ) -> Result<Node<'a>, ImportError> {
        let url = node.attribute(attribute).unwrap_or_default();
        match self.0.get(&(tag, url.trim_start_matches('#'))) {
            Some(Some(found)) => Ok(found),
            Some(None) => Err(fault(node, format!("several <{tag}> have the id {url:?}"))),
            None => Err(fault(node, format!("this file has no <{tag}> {url:?}"))),
        }
    }
}

pub(super) fn required<'a>(node: Node<'a>, tag: &str) -> Result<Node<'a>, ImportError> {
    node.child(tag).ok_or_else(|| fault(node, format!("it has no <{tag}>")))
}

/// The numbers in an element's text.
pub(super) fn numbers<T: FromStr>(node: Node) -> Result<Vec<T>, ImportError> {
    let numbers = node.text.split_ascii_whitespace().map(number);
    numbers.collect::<Result<_, _>>().map_err(|error| fault(node, error))
}

/// An attribute that is a whole number.
pub(super) fn whole(node: Node, attribute: &str, default: u32) -> Result<usize, ImportError> {
    let value = node.attribute(attribute).map_or(Ok(default), |word| number(word.trim()));
    value.map(|value| value as usize).map_err(|error| fault(node, error))
}

pub(super) fn fault(node: Node, cause: impl Display) -> ImportError {
    ImportError::new(cause).at(format_args!("<{}>", node.tag)).at_line(node.line)
}
