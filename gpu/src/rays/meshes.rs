//! The meshes that are on the device. A hull is there as the filled mesh of its faces.

mod grids;

use standoff_core::bulk::BulkError;
use standoff_core::internal::{
    FIRST_LEAF, Link, MeshId, NO_LINK, Snapshot, gather, mesh_bounds, mesh_nodes, triangle_sense,
};
use standoff_core::{Aabb, Mesh, Node};

use self::grids::Grids;
use super::nodes::{NODE_WORDS, NONE, TRIANGLE, WIDTH, Word, pack};
use crate::buffer::Buffer;
use crate::device::{Gpu, bytes_of};
use crate::job::Job;

/// The most triangles in a leaf. It gives the fewest bytes read for each ray.
const LEAF_SIZE: u32 = 2;

/// A mesh on the device.
#[derive(Clone, Copy)]
pub(super) struct Resident {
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
pub(super) struct Meshes {
    /// By the mesh's place in the snapshot. A mesh is uploaded when rays can first see it.
    residents: Vec<Option<Resident>>,
    pub(super) grids: Grids,
    /// The meshes' nodes and the grids, and after them the top level.
    pub(super) words: Buffer,
    pub(super) word_count: usize,
    /// A buffer for each corner, so that three times as many triangles fit the limit of a binding.
    pub(super) corners: [Buffer; 3],
    triangle_count: usize,
    /// Of those, the ones whose meshes have not left.
    live_triangles: usize,
}

impl Meshes {
    pub(super) fn new(gpu: &Gpu) -> Self {
        Self {
            residents: Vec::new(),
            grids: Grids::default(),
            words: Buffer::storage(gpu),
            word_count: 0,
            corners: [(); 3].map(|()| Buffer::storage(gpu)),
            triangle_count: 0,
            live_triangles: 0,
        }
    }

    pub(super) fn get(&self, mesh: MeshId) -> Option<&Resident> {
        self.residents.get(mesh.0 as usize)?.as_ref()
    }

    /// Whether room is still taken by meshes or grids that have left.
    pub(super) fn has_waste(&self) -> bool {
        self.live_triangles < self.triangle_count || self.grids.spare_words() > 0
    }

    /// Forgets every mesh, so that the next update packs those in use from the start.
    pub(super) fn clear(&mut self) {
        self.residents.clear();
        self.grids = Grids::default();
        (self.word_count, self.triangle_count, self.live_triangles) = (0, 0, 0);
    }

    /// Uploads the meshes that the snapshot's last update brought into sight, and says whether that
    /// has overwritten the top level.
    pub(super) async fn update(
        &mut self,
        gpu: &Gpu,
        snapshot: &Snapshot<'_, WIDTH>,
    ) -> Result<bool, BulkError> {
        for mesh in &snapshot.meshes.departures {
            let left = self.residents.get_mut(mesh.0 as usize).and_then(Option::take);
            self.live_triangles -= left.map_or(0, |resident| resident.triangles);
        }
        if 2 * self.live_triangles < self.triangle_count
            || 2 * self.grids.spare_words() > self.word_count
        {
            self.clear();
        }
        let places: Vec<_> = match self.residents.is_empty() {
            true => (0..snapshot.instances.len() as u32).collect(),
            false => snapshot.changed.clone(),
        };
        let (mut wanted, old_count): (Vec<_>, _) = (
            places.iter().map(|&place| &snapshot.instances[place as usize]).collect(),
            self.word_count,
        );
        let changed = places.iter().copied().zip(wanted.iter().copied());
        self.grids.update(gpu, changed, &mut self.words, &mut self.word_count).await?;
        wanted.retain(|it| it.pickable && it.mesh.is_some_and(|mesh| self.get(mesh).is_none()));
        wanted.sort_unstable_by_key(|it| it.mesh.map(|mesh| mesh.0));
        wanted.dedup_by_key(|it| it.mesh);
        let arrivals: Vec<_> = wanted
            .iter()
            .filter_map(|it| Some((it.mesh?, snapshot.meshes.get(it.mesh?)?)))
            .collect();
        self.residents.resize(snapshot.meshes.places().max(1), None);
        if !arrivals.is_empty() {
            self.add(gpu, &arrivals).await?;
        }
        Ok(!arrivals.is_empty() || self.word_count != old_count)
    }

    async fn add(&mut self, gpu: &Gpu, arrivals: &[(MeshId, &Mesh<'_>)]) -> Result<(), BulkError> {
        let (first, base) = (self.triangle_count, self.word_count);
        let added: usize = arrivals.iter().map(|(_, mesh)| mesh.triangles().len()).sum();
        gpu.check_size::<Word>(first + added)?;
        (self.triangle_count, self.live_triangles) = (first + added, self.live_triangles + added);

        let relink = |link: Link| match link.checked_sub(FIRST_LEAF) {
            _ if link == NO_LINK => NONE,
            Some(place) => TRIANGLE | (first as u32 + place),
            None => (base + link as usize * NODE_WORDS) as u32,
        };
        let (mut nodes, mut places) = (Vec::new(), Vec::with_capacity(added));
        for (index, (id, mesh)) in (0..).zip(arrivals) {
            let leaf = |subtree: &[Node]| {
                let link = FIRST_LEAF + places.len() as Link;
                let triangles = (1..).zip(subtree.iter().filter_map(Node::item));
                places.extend(triangles.map(|(nth, triangle)| Place {
                    mesh: index,
                    triangle,
                    ends_leaf: nth == subtree[0].count(),
                }));
                link
            };
            let root =
                relink(gather(&mesh_nodes(mesh)?, LEAF_SIZE, (&mut nodes, &mut vec![]), leaf).root);
            let resident =
                Resident { root, bounds: mesh_bounds(mesh), triangles: mesh.triangles().len() };
            self.residents[id.0 as usize] = Some(resident);
        }

        // Each buffer's upload ends before the next starts, so that only one is staged at a time.
        let mut job = gpu.checked(|| Ok(Job::new(gpu))).await?;
        self.word_count += nodes.len() * NODE_WORDS;
        gpu.checked(|| {
            self.words.grow::<Word>(gpu, base, self.word_count)?;
            self.words.write_at(gpu, bytes_of::<Word>(base), &nodes, |node| pack(node, relink))
        })
        .await?;
        drop(nodes);
        job.deliver(gpu, None, |_| ()).await?;
        for (corner, buffer) in self.corners.iter_mut().enumerate() {
            let word = |place: &Place| {
                let mesh = arrivals[place.mesh as usize].1;
                let vertex = mesh.triangles()[place.triangle as usize][corner];
                let [x, y, z] = mesh.vertices()[vertex as usize].to_array().map(f32::to_bits);
                let sense = triangle_sense(mesh, place.triangle);
                [x, y, z, [place.triangle, place.ends_leaf.into(), i32::from(sense) as u32][corner]]
            };
            gpu.checked(|| buffer.append(gpu, first, &places, word)).await?;
            job.deliver(gpu, None, |_| ()).await?;
        }
        Ok(())
    }
}
