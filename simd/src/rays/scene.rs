//! A scene as wide trees, and what a ray finds in it.

use alloc::collections::BTreeMap;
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
        let tree_of = |instance: &Instance| match &instance.shape {
            Shape::Mesh(mesh) => Some(
                trees
                    .entry(internal::mesh_key(mesh))
                    .or_insert_with(|| Arc::new(Tree::over_triangles(mesh)))
                    .clone(),
            ),
            _ => None,
        };
        let meshes: Vec<_> = instances.iter().map(tree_of).collect();
        let top = Tree::over_instances(&nodes);
        let most_waiting = top.most_waiting
            + meshes.iter().flatten().map(|tree| tree.most_waiting).max().unwrap_or(0);
        Ok(Self { instances, meshes, top, most_waiting })
    }
}

/// The best hit so far.
#[derive(Clone, Copy)]
pub(super) struct Found {
    pub instance: u32,
    /// In the instance's frame. On a mesh, `triangle` is a block times `N` plus a lane, and the
    /// normal is yet to be worked out.
    pub surface: Surface,
}

impl Found {
    #[inline(always)]
    pub fn on_mesh(instance: u32, distance: f32, place: u32) -> Self {
        Self {
            instance,
            surface: Surface {
                distance,
                normal: standoff_core::Vec3::ZERO,
                triangle: Some(place),
                inside: false,
            },
        }
    }

    /// Core's rule: the nearer hit, then the earlier instance.
    #[inline(always)]
    pub fn or_better(self, old: Option<Self>) -> Self {
        old.filter(|old| {
            (old.surface.distance, old.instance) < (self.surface.distance, self.instance)
        })
        .unwrap_or(self)
    }
}

/// One ray's answer.
pub(super) trait Answer: Send + Sized {
    const WANT: Want = Want::Closest;

    fn new<const N: usize>(scene: &WideScene<N>, ray: &Ray, found: Option<Found>) -> Self;
}

impl Answer for bool {
    const WANT: Want = Want::Any;

    #[inline(always)]
    fn new<const N: usize>(_: &WideScene<N>, _: &Ray, found: Option<Found>) -> Self {
        found.is_some()
    }
}

impl Answer for f32 {
    #[inline(always)]
    fn new<const N: usize>(_: &WideScene<N>, _: &Ray, found: Option<Found>) -> Self {
        found.map_or(f32::INFINITY, |found| found.surface.distance)
    }
}

impl Answer for Option<Hit> {
    #[inline(always)]
    fn new<const N: usize>(scene: &WideScene<N>, ray: &Ray, found: Option<Found>) -> Self {
        let Found { instance, mut surface } = found?;
        if let (Some(place), Some(tree)) = (surface.triangle, &scene.meshes[instance as usize]) {
            let (block, lane) = (&tree.blocks[place as usize / N], place as usize % N);
            (surface.normal, surface.triangle) =
                (block.triangle(lane).area_vector(), Some(block.triangles[lane]));
        }
        let instance = &scene.instances[instance as usize];
        Some(instance.hit(ray, &surface.outside(&instance.frame)))
    }
}
