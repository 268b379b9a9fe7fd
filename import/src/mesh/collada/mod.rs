//! COLLADA 1.4 and 1.5: the node tree, which places copies of geometry.

mod geometry;
mod xml;

use std::collections::HashMap;
use std::path::Path;

use roxmltree::Node;
use standoff_core::Vec3;

use self::geometry::Geometry;
use self::xml::{Ids, child, fault, numbers};
use super::builder::Builder;
use crate::ImportError;
use crate::error::at_most;
use crate::limits::{MAX_BODIES, MAX_NESTING, MAX_TRIANGLES};

pub(super) fn read(path: &Path, mesh: &mut Builder) -> Result<(), ImportError> {
    let bytes = crate::text::read_document(path)?;
    // Only names and paths can be in another encoding, and those are not used.
    let text = String::from_utf8_lossy(&bytes);
    let document = crate::text::parse_xml(&text)?;
    let root = document.root_element();
    if !root.has_tag_name("COLLADA") {
        return Err(fault(root, "this is not a COLLADA file"));
    }
    let mut tree = Tree { ids: Ids::new(root), nodes: HashMap::new(), geometries: HashMap::new() };
    let scene = match child(root, "scene").and_then(|node| child(node, "instance_visual_scene")) {
        Some(instance) => tree.ids.instanced(instance)?,
        None => child(root, "library_visual_scenes")
            .and_then(|library| child(library, "visual_scene"))
            .ok_or_else(|| fault(root, "there is no <visual_scene>"))?,
    };
    tree.load(scene, &mut Vec::new())?;
    tree.place(scene, &Affine::scaling([metres_in_unit(root)?; 3]), mesh)
}

fn metres_in_unit(root: Node) -> Result<f64, ImportError> {
    let Some(unit) = child(root, "asset").and_then(|asset| child(asset, "unit")) else {
        return Ok(1.0);
    };
    let metres = unit.attribute("meter").unwrap_or("1").trim().parse().ok();
    metres.filter(|&metres| metres > 0.0).ok_or_else(|| fault(unit, "`meter` must be above zero"))
}

/// Each node and geometry is parsed once, however often it is instanced, so that a small file that
/// multiplies beyond the limits is refused before any copy is made.
struct Tree<'a> {
    ids: Ids<'a>,
    nodes: HashMap<Node<'a, 'a>, Branch<'a>>,
    /// Each with its number of triangles.
    geometries: HashMap<Node<'a, 'a>, (Geometry, usize)>,
}

struct Branch<'a> {
    transform: Affine,
    geometries: Vec<Node<'a, 'a>>,
    children: Vec<Node<'a, 'a>>,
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
    fn load(
        &mut self,
        node: Node<'a, 'a>,
        above: &mut Vec<Node<'a, 'a>>,
    ) -> Result<Size, ImportError> {
        let here = |error: ImportError| fault(node, error.cause());
        let known = self.nodes.get(&node).map(|branch| branch.size);
        let depth = above.len() + known.map_or(0, |size| size.depth);
        at_most(depth, MAX_NESTING, "levels of nodes").map_err(here)?;
        if let Some(size) = known {
            return Ok(size);
        }
        if above.contains(&node) {
            return Err(fault(node, "the node holds an instance of itself"));
        }
        above.push(node);
        let (mut geometries, mut children) = (Vec::new(), Vec::new());
        let mut size = Size { nodes: 1, triangles: 0, depth: 0 };
        for element in node.children() {
            match element.tag_name().name() {
                "instance_geometry" => {
                    let geometry = self.ids.instanced(element)?;
                    size.triangles += self.load_geometry(geometry)?;
                    size.nodes += 1;
                    geometries.push(geometry);
                }
                name @ ("node" | "instance_node") => {
                    let inner =
                        if name == "node" { element } else { self.ids.instanced(element)? };
                    let inside = self.load(inner, above)?;
                    size.nodes += inside.nodes;
                    size.triangles += inside.triangles;
                    size.depth = size.depth.max(inside.depth + 1);
                    children.push(inner);
                }
                "instance_controller" => {
                    return Err(fault(
                        element,
                        "skins and morphs are not read: export a static mesh",
                    ));
                }
                _ => {}
            }
            at_most(size.nodes, MAX_BODIES, "instances of nodes").map_err(here)?;
            at_most(size.triangles, MAX_TRIANGLES, "triangles").map_err(here)?;
        }
        above.pop();
        // Cameras and lights may be placed in ways that geometry may not.
        let transform = if size.triangles > 0 { Affine::of(node)? } else { Affine::IDENTITY };
        self.nodes.insert(node, Branch { transform, geometries, children, size });
        Ok(size)
    }

    /// Gives the number of triangles.
    fn load_geometry(&mut self, node: Node<'a, 'a>) -> Result<usize, ImportError> {
        if !self.geometries.contains_key(&node) {
            let geometry = Geometry::read(node, &self.ids)?;
            let triangles = geometry.triangle_count();
            self.geometries.insert(node, (geometry, triangles));
        }
        Ok(self.geometries[&node].1)
    }

    fn place(
        &self,
        node: Node<'a, 'a>,
        outer: &Affine,
        mesh: &mut Builder,
    ) -> Result<(), ImportError> {
        let branch = &self.nodes[&node];
        let transform = outer.then(&branch.transform);
        for geometry in &branch.geometries {
            let added = self.geometries[geometry].0.add(&transform, mesh);
            added.map_err(|error| fault(*geometry, error.cause()))?;
        }
        branch.children.iter().try_for_each(|&child| self.place(child, &transform, mesh))
    }
}

/// The first three rows of a 4×4 matrix.
struct Affine([[f64; 4]; 3]);

impl Affine {
    const IDENTITY: Self = Self::scaling([1.0; 3]);

    const fn scaling([x, y, z]: [f64; 3]) -> Self {
        Self([[x, 0.0, 0.0, 0.0], [0.0, y, 0.0, 0.0], [0.0, 0.0, z, 0.0]])
    }

    /// The product of a node's transforms; the last one listed is applied first.
    fn of(node: Node) -> Result<Self, ImportError> {
        let mut product = Self::IDENTITY;
        for element in node.children() {
            let name = element.tag_name().name();
            if !["matrix", "translate", "scale", "rotate", "lookat", "skew"].contains(&name) {
                continue;
            }
            let values: Vec<f64> = numbers(element)?;
            product = product.then(&match (name, values.as_slice()) {
                ("matrix", _) if values.len() == 16 => {
                    Self([0, 1, 2].map(|row| values.as_chunks().0[row]))
                }
                ("translate", &[x, y, z]) => {
                    Self([[1.0, 0.0, 0.0, x], [0.0, 1.0, 0.0, y], [0.0, 0.0, 1.0, z]])
                }
                ("scale", &[x, y, z]) => Self::scaling([x, y, z]),
                ("rotate", &[x, y, z, degrees]) => Self::rotation([x, y, z], degrees),
                ("lookat" | "skew", _) => return Err(fault(element, "export it as a <matrix>")),
                _ => return Err(fault(element, "the count of numbers is wrong")),
            });
        }
        Ok(product)
    }

    /// Rodrigues's formula. Exporters write a zero axis for no turn.
    fn rotation(axis: [f64; 3], degrees: f64) -> Self {
        let length = axis[0].hypot(axis[1]).hypot(axis[2]);
        if length == 0.0 {
            return Self::IDENTITY;
        }
        let [x, y, z] = axis.map(|coordinate| coordinate / length);
        let (sin, cos) = degrees.to_radians().sin_cos();
        let rest = 1.0 - cos;
        Self([
            [cos + x * x * rest, x * y * rest - z * sin, x * z * rest + y * sin, 0.0],
            [x * y * rest + z * sin, cos + y * y * rest, y * z * rest - x * sin, 0.0],
            [x * z * rest - y * sin, y * z * rest + x * sin, cos + z * z * rest, 0.0],
        ])
    }

    fn then(&self, Self(inner): &Self) -> Self {
        Self(self.0.map(|[x, y, z, shift]| {
            let mut row = [0, 1, 2, 3].map(|i| x * inner[0][i] + y * inner[1][i] + z * inner[2][i]);
            row[3] += shift;
            row
        }))
    }

    fn point(&self, [x, y, z]: [f64; 3]) -> Vec3 {
        self.0.map(|row| (row[0] * x + row[1] * y + row[2] * z + row[3]) as f32).into()
    }

    fn mirrors(&self) -> bool {
        let [a, b, c] = self.0;
        let minor = |i: usize, j: usize| b[i] * c[j] - b[j] * c[i];
        a[0] * minor(1, 2) + a[1] * minor(2, 0) + a[2] * minor(0, 1) < 0.0
    }
}
