//! glTF 2.0 and GLB: the node tree, which places copies of meshes.

mod buffers;
mod json;

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use glam::DAffine3;
use gltf::Glb;
use gltf::json::mesh::Mode;
use gltf::json::validation::Checked::{Invalid, Valid};

use self::buffers::{Accessor, Buffers};
use self::json::{Instancing, Node, Primitive, Root, compose, item};
use super::surface::{Surface, SurfaceBuilder, fan_corners, strip_corners};
use super::{Assembly, Instance};
use crate::ImportError;
use crate::error::at_most;
use crate::limits::{MAX_BODIES, MAX_NESTING, MAX_TRIANGLES};

/// A GLB file starts with its mark, its version and its length, in four bytes each.
const GLB_HEADER_BYTES: usize = 12;

pub(super) fn read(path: &Path) -> Result<Assembly, ImportError> {
    let bytes = crate::text::read_document(path)?;
    let glb = bytes.starts_with(b"glTF").then(|| split_glb(&bytes)).transpose()?;
    let root = Root::parse(glb.as_ref().map_or(&bytes, |glb| &glb.json))?;
    let chunk = glb.as_ref().and_then(|glb| glb.bin.as_deref());
    let buffers = Buffers::new(&root, path.parent().unwrap_or(path), chunk);
    let mut tree = Tree {
        root: &root,
        buffers: &buffers,
        forms: Vec::new(),
        known: HashMap::new(),
        instances: Vec::new(),
        nodes: 0,
        triangles: 0,
    };
    for node in top_nodes(&root)? {
        tree.visit(node, DAffine3::IDENTITY, None, 1)?;
    }
    let Tree { forms, instances, .. } = tree;
    let surface = |form: &Form| {
        surface(&root.meshes[form.mesh].primitives, form.weights, &buffers)
            .map_err(|error| error.at(format!("mesh {}", form.mesh)))
    };
    let surfaces = forms.iter().map(surface).collect::<Result<_, _>>()?;
    let (files, warnings) = (buffers.into_files(), root.warnings());
    Ok(Assembly { surfaces, instances, files, warnings, unit: None, is_y_up: true })
}

fn split_glb(bytes: &[u8]) -> Result<Glb<'_>, ImportError> {
    let length = bytes.get(8..).and_then(<[u8]>::first_chunk).copied().map(u32::from_le_bytes);
    // The library subtracts the header from the length without checking it.
    let whole = length.and_then(|length| bytes.get(..length as usize));
    let glb = whole.filter(|whole| whole.len() >= GLB_HEADER_BYTES).map(Glb::from_slice);
    glb.and_then(Result::ok)
        .ok_or_else(|| ImportError::new("the GLB file is damaged, cut short or not of version 2"))
}

/// The nodes of the default scene or, if the file has no scenes, those with no parent.
fn top_nodes(root: &Root) -> Result<Vec<usize>, ImportError> {
    if root.scenes.is_empty() {
        let children: HashSet<_> = root.nodes.iter().flat_map(|node| &node.children).collect();
        return Ok((0..root.nodes.len()).filter(|node| !children.contains(node)).collect());
    }
    Ok(item(&root.scenes, root.scene, "scene")?.nodes.clone())
}

/// Lists the instances and counts their triangles, so that a small file that multiplies beyond the
/// limits is refused before any triangle is read.
struct Tree<'a, 'file> {
    root: &'a Root,
    buffers: &'a Buffers<'file>,
    /// Only the meshes that some node uses are read, once for each set of weights.
    forms: Vec<Form<'a>>,
    /// The place in `forms` of each mesh, with the bits of its weights.
    known: HashMap<(usize, Vec<u64>), usize>,
    instances: Vec<Instance>,
    nodes: usize,
    triangles: usize,
}

/// A mesh with the weights of its shape keys.
struct Form<'a> {
    mesh: usize,
    weights: &'a [f64],
    triangles: usize,
}

impl<'a> Tree<'a, '_> {
    /// A node with no name of its own takes `outer_name`, that of the nearest named node above it.
    fn visit(
        &mut self,
        index: usize,
        outer: DAffine3,
        outer_name: Option<&Arc<str>>,
        depth: usize,
    ) -> Result<(), ImportError> {
        let node = item(&self.root.nodes, index, "node")?;
        let here = |error: ImportError| error.at(format!("node {index}"));
        self.nodes += 1;
        at_most(self.nodes, MAX_BODIES, "instances of nodes").map_err(here)?;
        at_most(depth, MAX_NESTING, "levels of nodes").map_err(here)?;
        let transform = outer * node.transform();
        let own_name = node.name.as_deref().filter(|name| !name.is_empty()).map(Arc::from);
        let name = own_name.as_ref().or(outer_name);
        if let Some(mesh) = node.mesh {
            self.place(node, mesh, transform, name).map_err(here)?;
        }
        node.children.iter().try_for_each(|&child| self.visit(child, transform, name, depth + 1))
    }

    fn place(
        &mut self,
        node: &'a Node,
        index: usize,
        transform: DAffine3,
        name: Option<&Arc<str>>,
    ) -> Result<(), ImportError> {
        let mesh = item(&self.root.meshes, index, "mesh")?;
        if node.skin.is_some() {
            return Err(ImportError::new("skins are not read: export a static mesh"));
        }
        let weights = node.weights.as_deref().or(mesh.weights.as_deref()).unwrap_or_default();
        let bits = weights.iter().map(|weight| weight.to_bits()).collect();
        let form = *self.known.entry((index, bits)).or_insert(self.forms.len());
        if form == self.forms.len() {
            let triangles = mesh.primitives.iter().try_fold(0usize, |sum, primitive| {
                let faces = Faces::of(primitive, weights, self.buffers)?;
                Ok::<_, ImportError>(sum.saturating_add(faces.map_or(0, |faces| faces.count)))
            })?;
            self.forms.push(Form { mesh: index, weights, triangles });
        }
        let triangles = self.forms[form].triangles;
        let copies = match &node.extensions.instancing {
            Some(instancing) => self.copies(instancing)?,
            None => vec![DAffine3::IDENTITY],
        };
        // The mesh is read even if it has no copies.
        let added = triangles.saturating_mul(copies.len().max(1));
        self.triangles = self.triangles.saturating_add(added);
        at_most(self.triangles, MAX_TRIANGLES, "triangles")?;
        let name = name.cloned().or_else(|| mesh.name.as_deref().map(Arc::from));
        let surfaces: Arc<[usize]> = [form].into();
        self.instances.extend(copies.into_iter().map(|copy| Instance {
            name: name.clone(),
            surfaces: surfaces.clone(),
            transform: transform * copy,
        }));
        Ok(())
    }

    /// Where `EXT_mesh_gpu_instancing` puts each copy of a node's mesh, in the node's frame.
    fn copies(&mut self, instancing: &Instancing) -> Result<Vec<DAffine3>, ImportError> {
        fn value<const N: usize>(
            accessor: &Option<Accessor<N>>,
            index: usize,
        ) -> Result<Option<[f64; N]>, ImportError> {
            accessor.as_ref().map(|accessor| accessor.get(index)).transpose()
        }
        let attribute = |name: &str| instancing.attributes.get(name).copied();
        let translations =
            attribute("TRANSLATION").map(|i| self.buffers.accessor(i)).transpose()?;
        let rotations = attribute("ROTATION").map(|i| self.buffers.accessor(i)).transpose()?;
        let scales = attribute("SCALE").map(|i| self.buffers.accessor(i)).transpose()?;
        let counts = instancing.attributes.values().filter_map(|&i| self.root.accessors.get(i));
        let count = counts.map(|accessor| accessor.count.0 as usize).max().unwrap_or(1);
        self.nodes = self.nodes.saturating_add(count);
        at_most(self.nodes, MAX_BODIES, "instances of nodes")?;
        let copy = |index| {
            let translation = value(&translations, index)?.unwrap_or_default();
            Ok(compose(translation, value(&rotations, index)?, value(&scales, index)?))
        };
        (0..count).map(copy).collect()
    }
}

/// The triangles of one primitive.
struct Faces<'a> {
    count: usize,
    positions: Accessor<'a, 3>,
    /// What each shape key adds to the positions, and its weight.
    shifts: Vec<(Accessor<'a, 3>, f64)>,
    indices: Option<Accessor<'a, 1>>,
    /// The places in the list of corners of one triangle's three.
    corners: fn(usize) -> [usize; 3],
}

impl<'a> Faces<'a> {
    /// `None` for points and lines, and for a primitive with no positions, which glTF says to skip.
    fn of(
        primitive: &Primitive,
        weights: &[f64],
        buffers: &'a Buffers,
    ) -> Result<Option<Self>, ImportError> {
        let corners: fn(usize) -> [usize; 3] = match primitive.mode {
            Valid(Mode::Triangles) => |index| [3 * index, 3 * index + 1, 3 * index + 2],
            Valid(Mode::TriangleStrip) => strip_corners,
            Valid(Mode::TriangleFan) => fan_corners,
            Valid(_) => return Ok(None),
            Invalid => return Err(ImportError::new("a primitive has an unknown mode")),
        };
        let Some(positions) = primitive.attributes.positions else { return Ok(None) };
        let positions = buffers.accessor(positions)?;
        let keys = primitive.targets.iter().zip(weights).filter_map(|(key, &weight)| {
            let shift = key.positions.filter(|&shift| weight != 0.0 && !buffers.is_zero(shift))?;
            Some(buffers.accessor(shift).map(|shift| (shift, weight)))
        });
        let shifts = keys.collect::<Result<_, _>>()?;
        let indices = primitive.indices.map(|index| buffers.accessor(index)).transpose()?;
        let length = indices.as_ref().map_or(positions.count, |indices| indices.count);
        let count = match primitive.mode {
            Valid(Mode::Triangles) if length.is_multiple_of(3) => length / 3,
            Valid(Mode::Triangles) => return Err(ImportError::new("a triangle lacks a corner")),
            _ => length.saturating_sub(2),
        };
        Ok(Some(Self { count, positions, shifts, indices, corners }))
    }

    fn corner(&self, place: usize) -> Result<glam::DVec3, ImportError> {
        let index = match &self.indices {
            Some(indices) => indices.get(place)?[0] as usize,
            None => place,
        };
        self.shifts.iter().try_fold(self.positions.get(index)?.into(), |sum, (shift, weight)| {
            Ok(sum + glam::DVec3::from(shift.get(index)?) * weight)
        })
    }
}

fn surface(
    primitives: &[Primitive],
    weights: &[f64],
    buffers: &Buffers,
) -> Result<Surface, ImportError> {
    let mut surface = SurfaceBuilder::default();
    for primitive in primitives {
        let Some(faces) = Faces::of(primitive, weights, buffers)? else { continue };
        for [a, b, c] in (0..faces.count).map(faces.corners) {
            surface.triangle([faces.corner(a)?, faces.corner(b)?, faces.corner(c)?])?;
        }
    }
    Ok(surface.finish())
}
