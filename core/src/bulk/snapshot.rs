//! A scene flattened into instances for bulk work. Every path starts from it.

use alloc::vec::Vec;

use super::BulkError;
use super::forest::{Forest, TreeId};
use super::instance::{Instance, Sight};
use super::meshes::Meshes;
use crate::bvh::wide::{Link, NO_LINK};
use crate::bvh::{MAX_ITEMS, RayProbe};
use crate::cast::{Surface, Want, is_closer};
use crate::world::Stamps;
use crate::{Aabb, Error, Hit, Ray, Scene, Shape};

/// The path that a snapshot is for, which decides the form that shapes take in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Path {
    /// Shapes stay as they are.
    Scalar,
    /// A hull is traced as the solid mesh of its faces, which has a tree.
    Simd,
    /// As for SIMD, and each ball of a cloud is an instance.
    Gpu,
}

/// The instances of a scene, and trees of `N`-wide nodes over them.
#[derive(Clone, Debug)]
pub struct Snapshot<'a, const N: usize> {
    /// In no order, and with vacant ones among them.
    pub instances: Vec<Instance<'a>>,
    /// Its items are places in `instances`.
    pub forest: Forest<N>,
    /// The instances' meshes.
    pub meshes: Meshes<'a>,
    /// The places in `instances` that the last update wrote.
    pub changed: Vec<u32>,
    path: Path,
    /// What each of the world's slots held when it was last read.
    stamps: Vec<Stamps>,
    /// Each slot's first instance, and each instance's next one of the same body.
    firsts: Vec<Option<u32>>,
    nexts: Vec<Option<u32>>,
    vacant: Vec<u32>,
}

impl<'a, const N: usize> Snapshot<'a, N> {
    /// The snapshot of an empty scene.
    pub fn new(path: Path) -> Self {
        Self {
            instances: Vec::new(),
            forest: Forest::default(),
            meshes: Meshes::default(),
            changed: Vec::new(),
            path,
            stamps: Vec::new(),
            firsts: Vec::new(),
            nexts: Vec::new(),
            vacant: Vec::new(),
        }
    }

    /// Reads the bodies that differ from those last read, in whichever world that was.
    pub fn update(&mut self, scene: &Scene<'a>) -> Result<(), BulkError> {
        self.changed.clear();
        self.forest.changed_nodes.clear();
        self.forest.changed_trees.clear();
        self.meshes.arrivals.clear();
        self.meshes.departures.clear();

        let slots = scene.catch_up(&mut self.stamps);
        self.firsts.resize(self.firsts.len().max(self.stamps.len()), None);
        let mut left = Vec::new();
        slots.into_iter().for_each(|slot| self.read_body(scene, slot, &mut left));
        self.firsts.truncate(self.stamps.len());
        // A place is written once in each update, so those that were left only now become vacant.
        self.vacant.append(&mut left);
        self.meshes.sweep();
        if self.instances.len() > MAX_ITEMS {
            *self = Self::new(self.path);
            return Err(Error::TooMany { limit: MAX_ITEMS }.into());
        }
        Ok(self.forest.settle()?)
    }

    /// Writes a body's instances over those that its slot had, and adds any others to `left`.
    fn read_body(&mut self, scene: &Scene<'a>, slot: u32, left: &mut Vec<u32>) {
        let (mut old, mut last, path) = (self.firsts[slot as usize].take(), None::<u32>, self.path);
        if let Some(found) = scene.found(slot) {
            let tree = match (found.body.environment(), found.body.is_pickable()) {
                (None, true) => Some(TreeId::SHARED),
                (None, false) => Some(TreeId::HIDDEN),
                (Some(environment), pickable) => pickable.then(|| TreeId::of(environment)),
            };
            let mut add = |instance, aabb| {
                let place = old.unwrap_or_else(|| self.new_place());
                old = self.nexts[place as usize].take();
                *match last.replace(place) {
                    Some(last) => &mut self.nexts[last as usize],
                    None => &mut self.firsts[slot as usize],
                } = Some(place);
                self.write(place, instance, tree, aabb);
            };
            Instance::of_body(&found, |instance, aabb| match path {
                Path::Gpu => instance.split_cloud(aabb, &mut add),
                Path::Scalar | Path::Simd => add(instance, aabb),
            });
        }
        while let Some(place) = old {
            old = self.nexts[place as usize].take();
            self.write(place, Instance::vacant(), None, Aabb::ORIGIN);
            left.push(place);
        }
    }

    fn new_place(&mut self) -> u32 {
        self.vacant.pop().unwrap_or_else(|| {
            self.instances.push(Instance::vacant());
            self.nexts.push(None);
            self.instances.len() as u32 - 1
        })
    }

    fn write(&mut self, place: u32, mut new: Instance<'a>, tree: Option<TreeId>, aabb: Aabb) {
        let old = self.instances[place as usize].mesh;
        let is_traced_as_mesh = match &new.shape {
            Shape::Hull(hull) => self.path != Path::Scalar && !hull.vertices().is_empty(),
            shape => matches!(shape, Shape::Mesh(_)),
        };
        if is_traced_as_mesh {
            new.mesh = self.meshes.acquire(&new.shape, old);
        }
        self.meshes.release(old);
        self.instances[place as usize] = new;
        self.forest.set(place, tree, aabb);
        self.changed.push(place);
    }

    /// Whether `body` has an instance here. A stale handle has none.
    pub fn holds(&self, body: crate::BodyHandle) -> bool {
        let first = self.firsts.get(body.index()).copied().flatten();
        first.is_some_and(|first| self.instances[first as usize].body == body)
    }

    /// The roots of the trees that a ray with this sight goes through. Either may be `NO_LINK`.
    #[inline(always)]
    pub fn roots(&self, sight: &Sight) -> [Link; 2] {
        let own = sight.environment.map_or(NO_LINK, |it| self.forest.root(TreeId::of(it)));
        [self.forest.root(TreeId::SHARED), own]
    }

    /// Whether a hit, given as a distance and a place in `instances`, beats another. A place that
    /// does not exist stands for a miss.
    #[inline(always)]
    pub fn beats(&self, (distance, new): (f32, u32), (old_distance, old): (f32, u32)) -> bool {
        self.instances.get(old as usize).is_none_or(|old| {
            is_closer((distance, self.instances[new as usize].rank()), (old_distance, old.rank()))
        })
    }

    /// One ray, with core's own code.
    pub(super) fn trace(&self, ray: &Ray, sight: &Sight, want: Want) -> Option<Hit> {
        let probe = RayProbe::new(ray);
        let mut closest = None::<(u32, Surface)>;
        let cost = |aabb: &Aabb| probe.entry(aabb);
        self.forest.search(self.roots(sight), ray.reach, cost, |place, reach| {
            let instance = &self.instances[place as usize];
            let cast = || instance.cast(ray, reach, want);
            let Some(surface) = sight.admits(instance).then(cast).flatten() else {
                return Some(reach);
            };
            let new = (surface.distance, place);
            if closest.is_none_or(|(other, old)| self.beats(new, (old.distance, other))) {
                closest = Some((place, surface));
            }
            (want == Want::Closest).then_some(surface.distance)
        });
        let (place, surface) = closest?;
        let instance = &self.instances[place as usize];
        Some(instance.hit(ray, &surface.outside(&instance.rigid)))
    }
}
