//! A scene as wide trees, and what a ray finds in it.

use alloc::collections::btree_map::{BTreeMap, Entry};
use alloc::sync::Arc;
use alloc::vec::Vec;

use standoff_core::bulk::BulkError;
use standoff_core::internal::{self, Instance, Instances, MeshKey, Surface, Want};
use standoff_core::{Hit, Ray, Scene, Shape};

use super::tree::Tree;

pub(super) struct WideScene<'a, const N: usize> {
    pub instances: Vec<Instance<'a>>,
    /// The tree of each instance that is a mesh.
    pub meshes: Vec<Option<Arc<Tree<N>>>>,
    pub top: Tree<N>,
    /// The most tasks that a traversal of both levels can have waiting.
    pub most_waiting: usize,
}

impl<'a, const N: usize> WideScene<'a, N> {
    /// Reuses the trees of the meshes that `old` has.
    pub fn new(scene: &Scene<'a>, old: Option<&Self>) -> Result<Self, BulkError> {
        let old = old.into_iter().flat_map(|old| old.instances.iter().zip(&old.meshes));
        let mut trees: BTreeMap<MeshKey, Arc<Tree<N>>> = old
            .filter_map(|(instance, tree)| match &instance.shape {
                Shape::Mesh(mesh) => Some((internal::mesh_key(mesh), tree.clone()?)),
                _ => None,
            })
            .collect();
        let Instances { instances, nodes } = Instances::new(scene)?;
        let tree_of = |instance: &Instance| {
            let Shape::Mesh(mesh) = &instance.shape else { return Ok(None) };
            Ok(Some(match trees.entry(internal::mesh_key(mesh)) {
                Entry::Occupied(known) => known.get().clone(),
                Entry::Vacant(new) => new.insert(Arc::new(Tree::over_triangles(mesh)?)).clone(),
            }))
        };
        let meshes: Vec<_> = instances.iter().map(tree_of).collect::<Result<_, BulkError>>()?;
        let top = Tree::over_instances(&nodes);
        let most_waiting = top.most_waiting
            + meshes.iter().flatten().map(|tree| tree.most_waiting).max().unwrap_or(0);
        Ok(Self { instances, meshes, top, most_waiting })
    }
}

/// Marks a miss as an instance, and a hit that is not on a triangle as a face.
pub(super) const NOTHING: u32 = u32::MAX;

/// The best hit so far.
#[derive(Clone, Copy)]
pub(super) struct Found {
    pub distance: f32,
    pub instance: u32,
    /// A place in the mesh's `faces`.
    pub face: u32,
}

impl Found {
    pub const MISS: Self = Self { distance: f32::INFINITY, instance: NOTHING, face: NOTHING };

    /// Core's rule: the nearer hit, then the earlier instance.
    #[inline(always)]
    pub fn beats(&self, old: &Self) -> bool {
        (self.distance < old.distance)
            | ((self.distance == old.distance) & (self.instance < old.instance))
    }
}

/// One ray's answer.
pub(super) trait Answer: Send + Sized {
    const WANT: Want = Want::Closest;

    /// `surface` is the hit in the instance's frame, if it is not on a face.
    fn set<const N: usize>(
        &mut self,
        scene: &WideScene<N>,
        ray: &Ray,
        found: Found,
        surface: &Surface,
    );
}

impl Answer for bool {
    const WANT: Want = Want::Any;

    #[inline(always)]
    fn set<const N: usize>(&mut self, _: &WideScene<N>, _: &Ray, found: Found, _: &Surface) {
        *self = found.instance != NOTHING;
    }
}

impl Answer for f32 {
    #[inline(always)]
    fn set<const N: usize>(&mut self, _: &WideScene<N>, _: &Ray, found: Found, _: &Surface) {
        *self = if found.instance == NOTHING { f32::INFINITY } else { found.distance };
    }
}

impl Answer for Option<Hit> {
    #[inline(always)]
    fn set<const N: usize>(
        &mut self,
        scene: &WideScene<N>,
        ray: &Ray,
        found: Found,
        surface: &Surface,
    ) {
        let Some(instance) = scene.instances.get(found.instance as usize) else {
            return *self = None;
        };
        match scene.meshes[found.instance as usize]
            .as_ref()
            .and_then(|tree| tree.faces.get(found.face as usize))
        {
            Some(face) => {
                *self = Some(instance.triangle_hit(ray, found.distance, face.triangle, face.normal))
            }
            None => set_solid(self, instance, *ray, surface),
        }
    }
}

#[inline(never)]
fn set_solid(hit: &mut Option<Hit>, instance: &Instance, ray: Ray, surface: &Surface) {
    *hit = Some(instance.hit(&ray, &surface.outside(&instance.frame)));
}

/// Fills the places for surfaces until there is a hit.
pub(super) const NO_SURFACE: Surface = Surface::new(0.0, standoff_core::Vec3::ZERO);
