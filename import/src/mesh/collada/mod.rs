//! COLLADA 1.4 and 1.5: the node tree, which places copies of geometry.

mod elements;
mod geometry;

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use glam::{DAffine3, DMat4, DVec3};

use self::elements::{Ids, Node, fault, numbers};
use super::surface::Surface;
use super::{Assembly, Instance};
use crate::error::at_most;
use crate::limits::{MAX_BODIES, MAX_NESTING, MAX_TRIANGLES};
use crate::text::number;
use crate::xml::Element;
use crate::{ImportError, Warning, xml};

pub(super) fn read(path: &Path) -> Result<Assembly, ImportError> {
    let text = xml::read(path)?;
    let root = &xml::parse(&text)?;
    if root.tag != "COLLADA" {
        return Err(fault(root, "this is not a COLLADA file"));
    }
    let ids = Ids::new(root);
    let scene = match root.child("scene").and_then(|scene| scene.child("instance_visual_scene")) {
        Some(instance) => ids.instanced(instance)?,
        None => root
            .child("library_visual_scenes")
            .and_then(|library| library.child("visual_scene"))
            .ok_or_else(|| fault(root, "there is no <visual_scene>"))?,
    };
    let unit = metres_in_unit(root)?;
    let to_metres = DAffine3::from_scale(DVec3::splat(unit));
    let (branches, geometries, surfaces) = Default::default();
    let mut tree = Tree { ids, branches, geometries, surfaces };
    tree.load(scene, &mut Vec::new())?;
    let mut instances = Vec::new();
    tree.place(scene, to_metres, None, false, &mut instances);
    let warnings = Vec::from_iter(other_unit(root, unit));
    Ok(Assembly {
        surfaces: tree.surfaces,
        instances,
        warnings,
        unit: Some(unit),
        ..Assembly::default()
    })
}

/// Warns of a node or a geometry with a unit of its own. The format allows that, and programs ignore it.
fn other_unit(node: Node, unit: f64) -> Option<Warning> {
    let own = node.child("asset").and_then(|asset| asset.child("unit"));
    match own.filter(|_| metres_in_unit(node) != Ok(unit)) {
        Some(own) => Some(Warning(fault(own, "it is not read: only the whole file's unit counts"))),
        None => node.children.iter().find_map(|child| other_unit(child, unit)),
    }
}

fn metres_in_unit(root: Node) -> Result<f64, ImportError> {
    let Some(unit) = root.child("asset").and_then(|asset| asset.child("unit")) else {
        return Ok(1.0);
    };
    match number(unit.attribute("meter").unwrap_or("1").trim()) {
        Ok(metres) if metres > 0.0 => Ok(metres),
        Ok(_) => Err(fault(unit, "`meter` must be above zero")),
        Err(error) => Err(fault(unit, error)),
    }
}

/// Each node and geometry is parsed once, however often it is instanced, so that a small file that
/// multiplies beyond the limits is refused before any copy is made. Elements are told apart by
/// their addresses.
struct Tree<'a> {
    ids: Ids<'a>,
    branches: HashMap<*const Element<'a>, Branch<'a>>,
    /// The place in `surfaces` of each `<geometry>`.
    geometries: HashMap<*const Element<'a>, usize>,
    surfaces: Vec<Surface>,
}

/// A parsed `<node>`.
struct Branch<'a> {
    name: Option<Arc<str>>,
    transform: DAffine3,
    surfaces: Arc<[usize]>,
    /// Each with whether it is an instance of a node that stands elsewhere.
    children: Vec<(Node<'a>, bool)>,
    size: Size,
}

/// What a branch holds with every instance counted.
#[derive(Clone, Copy)]
struct Size {
    nodes: usize,
    triangles: usize,
    depth: usize,
}

impl<'a> Tree<'a> {
    fn load(&mut self, node: Node<'a>, above: &mut Vec<Node<'a>>) -> Result<Size, ImportError> {
        let here = |error: ImportError| fault(node, error);
        let known = self.branches.get(&std::ptr::from_ref(node)).map(|branch| branch.size);
        let depth = above.len() + known.map_or(0, |size| size.depth);
        at_most(depth, MAX_NESTING, "levels of nodes").map_err(here)?;
        if let Some(size) = known {
            return Ok(size);
        }
        if above.iter().any(|&outer| std::ptr::eq(outer, node)) {
            return Err(fault(node, "the node holds an instance of itself"));
        }
        above.push(node);
        let (mut surfaces, mut children) = (Vec::new(), Vec::new());
        let mut size = Size { nodes: 1, triangles: 0, depth: 0 };
        for element in &node.children {
            match element.tag {
                "instance_geometry" => {
                    let surface = self.load_geometry(self.ids.instanced(element)?)?;
                    size.triangles += self.surfaces[surface].triangles.len();
                    size.nodes += 1;
                    surfaces.push(surface);
                }
                "node" | "instance_node" => {
                    let is_instance = element.tag == "instance_node";
                    let inner = if is_instance { self.ids.instanced(element)? } else { element };
                    let inside = self.load(inner, above)?;
                    size.nodes += inside.nodes;
                    size.triangles += inside.triangles;
                    size.depth = size.depth.max(inside.depth + 1);
                    children.push((inner, is_instance));
                }
                "instance_controller" => {
                    let cause = "skins and morphs are not read: export a static mesh";
                    return Err(fault(element, cause));
                }
                _ => {}
            }
            at_most(size.nodes, MAX_BODIES, "instances of nodes").map_err(here)?;
            at_most(size.triangles, MAX_TRIANGLES, "triangles").map_err(here)?;
        }
        above.pop();
        // Cameras and lights may be placed in ways that geometry may not.
        let transform = if size.triangles > 0 { transform(node)? } else { DAffine3::IDENTITY };
        let name = node.attribute("name").or(node.attribute("id"));
        let name = name.filter(|name| node.tag == "node" && !name.is_empty()).map(Arc::from);
        let branch = Branch { name, transform, surfaces: surfaces.into(), children, size };
        self.branches.insert(node, branch);
        Ok(size)
    }

    /// Gives the geometry's place in `surfaces`.
    fn load_geometry(&mut self, node: Node<'a>) -> Result<usize, ImportError> {
        if let Some(&known) = self.geometries.get(&std::ptr::from_ref(node)) {
            return Ok(known);
        }
        self.surfaces.push(geometry::read(node, &self.ids)?);
        self.geometries.insert(node, self.surfaces.len() - 1);
        Ok(self.surfaces.len() - 1)
    }

    /// Lists the copies of geometry in and below `node`. Within an instance of a node, they keep
    /// `outer_name`: the names there are the same for every instance, and would not tell them apart.
    fn place(
        &self,
        node: Node<'a>,
        outer: DAffine3,
        outer_name: Option<&Arc<str>>,
        in_instance: bool,
        instances: &mut Vec<Instance>,
    ) {
        let branch = &self.branches[&std::ptr::from_ref(node)];
        let transform = outer * branch.transform;
        let own_name = branch.name.as_ref();
        let name = if in_instance { outer_name.or(own_name) } else { own_name.or(outer_name) };
        if !branch.surfaces.is_empty() {
            let surfaces = branch.surfaces.clone();
            instances.push(Instance { name: name.cloned(), surfaces, transform });
        }
        for &(child, is_instance) in &branch.children {
            self.place(child, transform, name, in_instance || is_instance, instances);
        }
    }
}

/// The product of a node's transforms, of which the last one listed is applied first.
fn transform(node: Node) -> Result<DAffine3, ImportError> {
    let mut product = DAffine3::IDENTITY;
    for element in &node.children {
        if !["matrix", "translate", "scale", "rotate", "lookat", "skew"].contains(&element.tag) {
            continue;
        }
        let values: Vec<f64> = numbers(element)?;
        product *= match (element.tag, values.as_slice()) {
            ("matrix", rows) if rows.len() == 16 => {
                DAffine3::from_mat4(DMat4::from_cols_slice(rows).transpose())
            }
            ("translate", &[x, y, z]) => DAffine3::from_translation(DVec3::new(x, y, z)),
            ("scale", &[x, y, z]) => DAffine3::from_scale(DVec3::new(x, y, z)),
            // Exporters write a zero axis for no turn.
            ("rotate", &[0.0, 0.0, 0.0, _]) => DAffine3::IDENTITY,
            ("rotate", &[x, y, z, degrees]) => {
                DAffine3::from_axis_angle(DVec3::new(x, y, z).normalize(), degrees.to_radians())
            }
            ("lookat" | "skew", _) => return Err(fault(element, "export it as a <matrix>")),
            _ => return Err(fault(element, "the count of numbers is wrong")),
        };
    }
    Ok(product)
}
