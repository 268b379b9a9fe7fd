//! The meshes that are on the device. A hull is there as the filled mesh of its faces.

use std::collections::HashMap;

use standoff_core::bulk::BulkError;
use standoff_core::internal::{Instance, MeshKey, mesh_key, mesh_nodes, triangle_sense};
use standoff_core::{Aabb, Hull, Mesh, Node, Shape};

use super::nodes::{Word, pack};
use crate::Gpu;
use crate::buffer::Buffer;
use crate::job::Job;

/// Marks a link to the triangles from some place on.
const TRIANGLE: u32 = 1 << 31;
/// The most triangles in a leaf. It gives the fewest bytes read for each ray.
const LEAF_SIZE: u32 = 2;

/// A mesh on the device.
pub(super) struct Resident<'a> {
    /// Kept so that no other shape can come to have its key.
    _source: Shape<'a>,
    pub(super) root: u32,
    pub(super) bounds: Aabb,
    triangles: usize,
}

/// A triangle in the order of the leaves.
struct Place {
    mesh: u32,
    triangle: u32,
    ends_leaf: bool,
}

/// New meshes are added at the end, and those that have left stay until they outweigh the rest.
pub(super) struct Meshes<'a> {
    residents: HashMap<MeshKey, Resident<'a>>,
    /// The meshes' nodes, and after them the top level.
    pub(super) words: Buffer,
    pub(super) word_count: usize,
    /// A buffer for each corner, so that three times as many triangles fit the limit of a binding.
    pub(super) corners: [Buffer; 3],
    triangle_count: usize,
}

impl<'a> Meshes<'a> {
    pub(super) fn new(gpu: &Gpu) -> Self {
        Self {
            residents: HashMap::new(),
            words: Buffer::storage(gpu),
            word_count: 0,
            corners: [(); 3].map(|()| Buffer::storage(gpu)),
            triangle_count: 0,
        }
    }

    /// The mesh of `shape`, if it is a mesh or a hull that the last update had.
    pub(super) fn get(&self, shape: &Shape) -> Option<&Resident<'a>> {
        self.residents.get(&key(shape)?)
    }

    /// Whether room is still taken by meshes that have left.
    pub(super) fn has_waste(&self) -> bool {
        self.live_triangles() < self.triangle_count
    }

    /// Uploads the meshes of `instances` that are not on the device yet.
    pub(super) async fn update(
        &mut self,
        gpu: &Gpu,
        instances: &[Instance<'a>],
    ) -> Result<(), BulkError> {
        let shapes: HashMap<MeshKey, &Shape<'a>> =
            instances.iter().filter_map(|it| Some((key(&it.shape)?, &it.shape))).collect();
        self.residents.retain(|key, _| shapes.contains_key(key));
        if 2 * self.live_triangles() < self.triangle_count {
            self.residents.clear();
            (self.word_count, self.triangle_count) = (0, 0);
        }
        let mut arrivals = Vec::new();
        for (key, shape) in shapes {
            if !self.residents.contains_key(&key) {
                arrivals.push((key, shape, surface_of(shape)?));
            }
        }
        if arrivals.is_empty() { Ok(()) } else { self.add(gpu, &arrivals).await }
    }

    fn live_triangles(&self) -> usize {
        self.residents.values().map(|resident| resident.triangles).sum()
    }

    async fn add(
        &mut self,
        gpu: &Gpu,
        arrivals: &[(MeshKey, &Shape<'a>, Mesh<'a>)],
    ) -> Result<(), BulkError> {
        let first = self.triangle_count;
        let added: usize = arrivals.iter().map(|(.., mesh)| mesh.triangles().len()).sum();
        gpu.check_size::<Word>(first + added)?;
        self.triangle_count += added;

        let (mut words, mut places) = (Vec::new(), Vec::with_capacity(added));
        for (index, (key, shape, mesh)) in (0..).zip(arrivals) {
            let mut leaf = |subtree: &[Node]| {
                let link = TRIANGLE | (first + places.len()) as u32;
                let triangles = (1..).zip(subtree.iter().filter_map(Node::item));
                places.extend(triangles.map(|(nth, triangle)| Place {
                    mesh: index,
                    triangle,
                    ends_leaf: nth == subtree[0].count(),
                }));
                link
            };
            let tree = &*mesh_nodes(mesh)?;
            let resident = Resident {
                _source: (*shape).clone(),
                root: pack(tree, LEAF_SIZE, (&mut words, self.word_count), &mut leaf),
                bounds: tree.first().map_or(Aabb::default(), |root| *root.bounds()),
                triangles: mesh.triangles().len(),
            };
            self.residents.insert(*key, resident);
        }

        // Each buffer's upload ends before the next starts, so that only one is staged at a time.
        let mut job = gpu.checked(|| Ok(Job::new(gpu))).await?;
        gpu.checked(|| self.words.append(gpu, self.word_count, &words, |&word| word)).await?;
        self.word_count += words.len();
        drop(words);
        job.deliver(gpu, None, |_| ()).await?;
        for (corner, buffer) in self.corners.iter_mut().enumerate() {
            let word = |place: &Place| {
                let mesh = &arrivals[place.mesh as usize].2;
                let vertex = mesh.triangles()[place.triangle as usize][corner];
                let [x, y, z] = mesh.vertices()[vertex as usize].to_array().map(f32::to_bits);
                // A hull's faces are wound outward.
                let sense = if mesh.is_solid() { triangle_sense(mesh, place.triangle) } else { 1 };
                [x, y, z, [place.triangle, place.ends_leaf.into(), i32::from(sense) as u32][corner]]
            };
            gpu.checked(|| buffer.append(gpu, first, &places, word)).await?;
            job.deliver(gpu, None, |_| ()).await?;
        }
        Ok(())
    }
}

fn key(shape: &Shape) -> Option<MeshKey> {
    match shape {
        Shape::Mesh(mesh) => Some(mesh_key(mesh)),
        Shape::Hull(hull) => Some((hull.vertices().as_ptr().addr(), hull.vertices().len())),
        _ => None,
    }
}

fn surface_of<'a>(shape: &Shape<'a>) -> Result<Mesh<'a>, BulkError> {
    let faces = |hull: &Hull| Mesh::new(hull.vertices().to_vec(), hull.triangles().to_vec());
    match shape {
        Shape::Mesh(mesh) => Ok(mesh.clone()),
        Shape::Hull(hull) if hull.triangles().is_empty() => {
            Ok(faces(&Hull::new(hull.vertices())?)?)
        }
        Shape::Hull(hull) => Ok(faces(hull)?),
        _ => Err(BulkError::CustomShape),
    }
}
