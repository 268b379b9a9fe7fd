//! A snapshot of a scene, with a wide tree for each of its meshes.

use alloc::sync::Arc;
use alloc::vec::Vec;

use standoff_core::Scene;
use standoff_core::bulk::BulkError;
use standoff_core::internal::{Instance, MeshId, Path, Snapshot};

use super::tree::Tree;

#[derive(Clone)]
pub(super) struct WideScene<'a, const N: usize> {
    pub snapshot: Snapshot<'a, N>,
    /// By the mesh's place in the snapshot.
    trees: Vec<Option<Arc<Tree<N>>>>,
    /// No mesh's tree is deeper.
    mesh_depth: usize,
}

impl<'a, const N: usize> WideScene<'a, N> {
    pub fn new() -> Self {
        Self { snapshot: Snapshot::new(Path::Simd), trees: Vec::new(), mesh_depth: 0 }
    }

    pub fn update(&mut self, scene: &Scene<'a>) -> Result<(), BulkError> {
        self.snapshot.update(scene)?;
        let meshes = &self.snapshot.meshes;
        self.trees.resize(meshes.places(), None);
        for arrival in &meshes.arrivals {
            let Some(mesh) = meshes.get(arrival.id) else { continue };
            // A tree that its own mesh no longer needs is refitted where it is, and not copied.
            let old = arrival.moved_from.and_then(|old| {
                let tree = &mut self.trees[old.0 as usize];
                if meshes.get(old).is_none() { tree.take() } else { tree.clone() }
            });
            // Where there is no tree, rays go to core, which reports a corrupt mesh as in the way.
            let tree = match old {
                Some(mut tree) => {
                    Arc::make_mut(&mut tree).refit(mesh);
                    Some(tree)
                }
                None => Tree::new(mesh).ok().map(Arc::new),
            };
            self.mesh_depth = self.mesh_depth.max(tree.as_ref().map_or(0, |tree| tree.depth));
            self.trees[arrival.id.0 as usize] = tree;
        }
        meshes.departures.iter().for_each(|id| self.trees[id.0 as usize] = None);
        Ok(())
    }

    #[inline(always)]
    pub fn tree(&self, mesh: MeshId) -> Option<&Tree<N>> {
        self.trees.get(mesh.0 as usize)?.as_deref()
    }

    /// An instance, and its tree if it is traced as triangles.
    #[inline(always)]
    pub fn instance(&self, place: u32) -> (&Instance<'a>, Option<&Tree<N>>) {
        let instance = &self.snapshot.instances[place as usize];
        (instance, instance.mesh.and_then(|mesh| self.tree(mesh)))
    }

    /// Whether a point in the frame of an instance's stored mesh is inside it.
    #[inline(never)]
    pub fn contains(&self, instance: &Instance, point: standoff_core::Vec3) -> bool {
        let mesh = instance.mesh.and_then(|mesh| self.snapshot.meshes.get(mesh));
        mesh.is_some_and(|mesh| standoff_core::internal::mesh_contains(mesh, point))
    }

    /// The most tasks that a traversal of both levels can have waiting: all but one child of each
    /// node on its way, the last child, a second root, and the way out of a mesh.
    pub fn most_waiting(&self) -> usize {
        (self.snapshot.forest.depth + self.mesh_depth) * (N - 1) + 3
    }
}
