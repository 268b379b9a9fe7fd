//! The faces of one `<geometry>`.

use roxmltree::Node;

use super::Affine;
use super::xml::{Ids, child, children, fault, numbers, required, whole};
use crate::ImportError;
use crate::mesh::builder::Builder;

#[derive(Default)]
pub(super) struct Geometry {
    positions: Vec<[f64; 3]>,
    /// Indices of `positions`, ring after ring.
    corners: Vec<u32>,
    rings: Vec<Ring>,
}

/// The outline of a face, or of a hole in the face before it.
struct Ring {
    corners: u32,
    is_hole: bool,
}

impl Geometry {
    pub fn read<'a>(node: Node<'a, 'a>, ids: &Ids<'a>) -> Result<Self, ImportError> {
        let mut geometry = Self::default();
        if child(node, "spline").is_some() {
            return Ok(geometry);
        }
        let mesh = required(node, "mesh")?;
        let kinds = ["triangles", "polylist", "polygons", "trifans", "tristrips"];
        for set in mesh.children().filter(|set| kinds.contains(&set.tag_name().name())) {
            if set.attribute("count") == Some("0") {
                continue;
            }
            if geometry.positions.is_empty() {
                geometry.positions = positions(required(mesh, "vertices")?, ids)?;
            }
            geometry.read_set(set)?;
        }
        Ok(geometry)
    }

    fn read_set(&mut self, set: Node) -> Result<(), ImportError> {
        // A corner has an index for each distinct offset, and only the vertex's is used.
        let offset = whole(input(set, "VERTEX")?, "offset", 0)?;
        let mut stride = 1;
        for input in children(set, "input") {
            stride = stride.max(whole(input, "offset", 0)?.saturating_add(1));
        }
        let count = self.positions.len();
        let vertices = |list: Node| {
            // Exporters write −1 for a missing texture coordinate.
            let indices: Vec<i32> = numbers(list)?;
            if !indices.len().is_multiple_of(stride) {
                return Err(fault(list, "the last corner lacks some of its indices"));
            }
            let vertex = |corner: &[i32]| match u32::try_from(corner[offset]) {
                Ok(index) if (index as usize) < count => Ok(index),
                _ => Err(fault(list, format!("there is no vertex {}", corner[offset]))),
            };
            indices.chunks(stride).map(vertex).collect::<Result<Vec<u32>, _>>()
        };
        for list in set.children().filter(|list| ["p", "ph"].contains(&list.tag_name().name())) {
            if list.has_tag_name("ph") {
                self.ring(&vertices(required(list, "p")?)?, false);
                for hole in children(list, "h") {
                    self.ring(&vertices(hole)?, true);
                }
            } else {
                self.read_list(set, &vertices(list)?)?;
            }
        }
        Ok(())
    }

    fn read_list(&mut self, set: Node, mut list: &[u32]) -> Result<(), ImportError> {
        let uneven = || fault(set, "the indices do not add up to the faces");
        match set.tag_name().name() {
            "triangles" if !list.len().is_multiple_of(3) => return Err(uneven()),
            "triangles" => list.chunks(3).for_each(|face| self.ring(face, false)),
            "polylist" => {
                for corners in numbers::<usize>(required(set, "vcount")?)? {
                    self.ring(list.split_off(..corners).ok_or_else(uneven)?, false);
                }
                if !list.is_empty() {
                    return Err(uneven());
                }
            }
            "trifans" => {
                (2..list.len()).for_each(|i| self.ring(&[list[0], list[i - 1], list[i]], false));
            }
            "tristrips" => {
                for (i, face) in list.windows(3).enumerate() {
                    self.ring(&[face[i % 2], face[1 - i % 2], face[2]], false);
                }
            }
            _ => self.ring(list, false),
        }
        Ok(())
    }

    fn ring(&mut self, corners: &[u32], is_hole: bool) {
        self.corners.extend(corners);
        self.rings.push(Ring { corners: corners.len() as u32, is_hole });
    }

    /// An upper bound of the triangles, and of the faces too small to give any.
    pub fn triangle_count(&self) -> usize {
        let triangles =
            |ring: &Ring| if ring.is_hole { ring.corners + 2 } else { ring.corners.max(3) - 2 };
        self.rings.iter().map(|ring| triangles(ring) as usize).sum()
    }

    /// Adds a copy. A mirrored one is wound the other way, so that its outside stays outside.
    pub fn add(&self, transform: &Affine, mesh: &mut Builder) -> Result<(), ImportError> {
        let mut points = self.corners.iter().map(|&i| transform.point(self.positions[i as usize]));
        let (mut corners, mut holes) = (Vec::new(), Vec::new());
        for face in self.rings.chunk_by(|_, next| next.is_hole) {
            corners.clear();
            holes.clear();
            for ring in face {
                let start = corners.len();
                corners.extend(points.by_ref().take(ring.corners as usize));
                if transform.mirrors() {
                    corners[start..].reverse();
                }
                if ring.is_hole && ring.corners > 0 {
                    holes.push(start);
                }
            }
            mesh.polygon(&corners, &holes)?;
        }
        Ok(())
    }
}

fn input<'a>(node: Node<'a, 'a>, semantic: &str) -> Result<Node<'a, 'a>, ImportError> {
    children(node, "input")
        .find(|input| input.attribute("semantic") == Some(semantic))
        .ok_or_else(|| fault(node, format!("it has no {semantic} input")))
}

fn positions<'a>(vertices: Node<'a, 'a>, ids: &Ids<'a>) -> Result<Vec<[f64; 3]>, ImportError> {
    let source = ids.target(input(vertices, "POSITION")?, "source", "source")?;
    let values: Vec<f64> = numbers(required(source, "float_array")?)?;
    let accessor = required(required(source, "technique_common")?, "accessor")?;
    let (offset, stride) = (whole(accessor, "offset", 0)?, whole(accessor, "stride", 1)?);
    let position = |record: &[f64]| record.first_chunk().copied();
    let records = values.get(offset..).unwrap_or_default().chunks(stride.max(1));
    let positions: Option<_> =
        records.take(whole(accessor, "count", u32::MAX)?).map(position).collect();
    positions.ok_or_else(|| fault(accessor, "a position needs three numbers"))
}
