//! An MJCF file as one tree, with its includes in place and its default classes applied.

use std::collections::HashMap;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::error::at_most;
use crate::limits::MAX_XML_NESTING;
use crate::text::number;
use crate::xml::{self, Element};
use crate::{ImportError, Warning};

/// The ways to give an orientation.
const TURNS: [&str; 5] = ["quat", "axisangle", "euler", "xyaxes", "zaxis"];

/// Lists of which an element may give only the start, and leave the rest to its class.
const PARTIAL_LISTS: [&str; 2] = ["size", "polycoef"];

#[derive(Clone, Default)]
pub(super) struct Node {
    pub tag: String,
    pub line: usize,
    /// The included file that it is from.
    file: Option<Rc<Path>>,
    attributes: HashMap<String, String>,
    pub children: Vec<Node>,
}

impl Node {
    /// `files` gains each file that is included.
    pub fn of_document(
        root: &Element,
        folder: &Path,
        files: &mut Vec<PathBuf>,
    ) -> Result<Self, ImportError> {
        Self::copy(root, None, folder, files, 0)
    }

    fn copy(
        element: &Element,
        file: Option<&Rc<Path>>,
        folder: &Path,
        files: &mut Vec<PathBuf>,
        depth: usize,
    ) -> Result<Self, ImportError> {
        at_most(depth, MAX_XML_NESTING, "levels of XML elements")?;
        let attributes =
            element.attributes.iter().map(|(key, value)| (key.to_string(), value.to_string()));
        let (tag, line, attributes) = (element.tag.into(), element.line, attributes.collect());
        let mut node = Self { tag, line, file: file.cloned(), attributes, children: Vec::new() };
        for child in &element.children {
            let child = Self::copy(child, file, folder, files, depth + 1)?;
            if child.tag != "include" {
                node.children.push(child);
                continue;
            }
            // MuJoCo looks beside the main file, and then beside the one that includes.
            let name = child.required("file")?;
            let beside = file.and_then(|file| Some(file.parent()?.join(name)));
            let path = beside.filter(|_| !folder.join(name).is_file()).unwrap_or(folder.join(name));
            let text = xml::read(&path).map_err(|error| child.fault(error))?;
            let identity = path.canonicalize()?;
            if files.contains(&identity) {
                return Err(child.fault(format!("{name:?} is included twice")));
            }
            files.push(identity);
            let root = xml::parse(&text).map_err(|error| error.in_file(&path))?;
            node.children
                .extend(Self::copy(&root, Some(&path.into()), folder, files, depth + 1)?.children);
        }
        Ok(node)
    }

    pub fn all<'n>(&'n self, tag: &'n str) -> impl Iterator<Item = &'n Self> {
        self.children.iter().filter(move |child| child.tag == tag)
    }

    /// The children of every section with this tag.
    pub fn within<'n>(&'n self, section: &'n str) -> impl Iterator<Item = &'n Self> {
        self.all(section).flat_map(|section| &section.children)
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        self.attributes.get(key).map(String::as_str)
    }

    /// In how many ways it gives an orientation.
    pub fn turns(&self) -> usize {
        TURNS.iter().filter(|key| self.text(key).is_some()).count()
    }

    pub fn required(&self, key: &str) -> Result<&str, ImportError> {
        self.text(key).ok_or_else(|| self.fault(format!("it has no `{key}`")))
    }

    /// Any count of numbers that `f32` can hold; none if the attribute is left out.
    pub fn list(&self, key: &str) -> Result<Vec<f64>, ImportError> {
        let finite = |word| match number::<f64>(word)? {
            number if (number as f32).is_finite() => Ok(number),
            _ => Err(ImportError::new("a number is NaN, infinite or too large")),
        };
        let numbers = self.text(key).unwrap_or_default().split_whitespace().map(finite);
        numbers.collect::<Result<_, _>>().map_err(|error| self.fault(format!("`{key}`: {error}")))
    }

    pub fn numbers<const N: usize>(&self, key: &str) -> Result<Option<[f64; N]>, ImportError> {
        let numbers = self.list(key)?;
        let wrong =
            |all: Vec<_>| self.fault(format!("`{key}` has {} numbers, and needs {N}", all.len()));
        (!numbers.is_empty()).then(|| numbers.try_into().map_err(wrong)).transpose()
    }

    pub fn fault(&self, cause: impl Display) -> ImportError {
        let place = match self.text("name") {
            Some(name) => format!("{} {name:?}", self.tag),
            None => format!("<{}>", self.tag),
        };
        let error = ImportError::new(cause).at(place).at_line(self.line);
        self.file.iter().fold(error, |error, file| error.in_file(file))
    }

    pub fn warning(&self, cause: impl Display) -> Warning {
        Warning(self.fault(cause))
    }

    /// This element without its children, and with what it leaves out taken from `usual`.
    fn over(&self, usual: Option<&Self>) -> Self {
        let mut attributes = usual.map(|usual| usual.attributes.clone()).unwrap_or_default();
        if self.turns() > 0 {
            attributes.retain(|key, _| !TURNS.contains(&key.as_str()));
        }
        for (key, value) in &self.attributes {
            let old = attributes.get(key).filter(|_| PARTIAL_LISTS.contains(&key.as_str()));
            let rest = old.into_iter().flat_map(|old| old.split_whitespace());
            let rest = rest.skip(value.split_whitespace().count());
            let whole = rest.fold(value.clone(), |whole, word| whole + " " + word);
            attributes.insert(key.clone(), whole);
        }
        Self {
            tag: self.tag.clone(),
            line: self.line,
            file: self.file.clone(),
            attributes,
            children: Vec::new(),
        }
    }
}

/// Each default class's elements by their tags, with what they inherit.
pub(super) struct Classes(HashMap<String, HashMap<String, Node>>);

impl Classes {
    /// The class of an element that names none.
    pub const MAIN: &str = "main";

    pub fn new(root: &Node) -> Result<Self, ImportError> {
        let mut classes = Self([(Self::MAIN.into(), HashMap::new())].into());
        root.all("default").try_for_each(|top| classes.add(top, Self::MAIN, Self::MAIN))?;
        Ok(classes)
    }

    fn add(&mut self, class: &Node, name: &str, parent: &str) -> Result<(), ImportError> {
        let mut own = self.0[parent].clone();
        let is_read = |child: &&Node| ["geom", "joint", "mesh", "equality"].contains(&&*child.tag);
        for child in class.children.iter().filter(is_read) {
            own.insert(child.tag.clone(), child.over(own.get(&child.tag)));
        }
        self.0.insert(name.into(), own);
        class.all("default").try_for_each(|inner| self.add(inner, inner.required("class")?, name))
    }

    /// An element with the defaults for `kind` of its own class, or else of the `inherited` one.
    pub fn apply(&self, node: &Node, kind: &str, inherited: &str) -> Result<Node, ImportError> {
        let name = node.text("class").unwrap_or(inherited);
        let class = self
            .0
            .get(name)
            .ok_or_else(|| node.fault(format!("there is no default class {name:?}")))?;
        Ok(node.over(class.get(kind)))
    }
}
