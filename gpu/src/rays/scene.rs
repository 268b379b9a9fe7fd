//! A scene on the device: its meshes, and a top level in which an update rewrites what has changed.

use bytemuck::Pod;
use standoff_core::bulk::BulkError;
use standoff_core::internal::{ITEM, Link, NO_LINK, Path, Snapshot, Surface, TreeId};
use standoff_core::{Hit, Ray, Scene};

use super::instance::{INSTANCE_WORDS, check_range, is_filled, record};
use super::meshes::Meshes;
use super::nodes::{INSTANCE, NODE_WORDS, NONE, WIDTH, Word, pack};
use super::records::DeviceHit;
use crate::device::{Gpu, bytes_of};
use crate::error::lost;
use crate::job::Job;

/// A write costs about as much as this many more records in it would, so gaps up to this are written too.
const LONGEST_GAP: u32 = 32;

/// Where the parts of the top level lie in the scene's buffer, in words.
#[derive(Clone, Copy, Default)]
pub(super) struct Layout {
    instances: usize,
    nodes: usize,
    /// A word for each tree, which starts with the link to its root.
    pub(super) roots: usize,
    end: usize,
}

impl Layout {
    /// Room for the snapshot from `base` on, with `spare` more of each list of a given length.
    fn new(base: usize, snapshot: &Snapshot<WIDTH>, spare: impl Fn(usize) -> usize) -> Self {
        let room = |len: usize| len + spare(len);
        let nodes = base + room(snapshot.instances.len()) * INSTANCE_WORDS;
        let roots = nodes + room(snapshot.forest.nodes.len()) * NODE_WORDS;
        Self { instances: base, nodes, roots, end: roots + room(snapshot.forest.tree_count()) }
    }

    fn holds(&self, snapshot: &Snapshot<WIDTH>) -> bool {
        snapshot.instances.len() * INSTANCE_WORDS <= self.nodes - self.instances
            && snapshot.forest.nodes.len() * NODE_WORDS <= self.roots - self.nodes
            && snapshot.forest.tree_count() <= self.end - self.roots
    }

    fn relink(&self, link: Link) -> u32 {
        match link.checked_sub(ITEM) {
            _ if link == NO_LINK => NONE,
            Some(instance) => {
                INSTANCE | (self.instances + instance as usize * INSTANCE_WORDS) as u32
            }
            None => (self.nodes + link as usize * NODE_WORDS) as u32,
        }
    }
}

pub(super) struct DeviceScene<'a> {
    pub(super) snapshot: Snapshot<'a, WIDTH>,
    pub(super) meshes: Meshes,
    pub(super) layout: Layout,
    /// Whether each instance has an inside, and how many do.
    filled: Vec<bool>,
    filled_count: usize,
    job: Job,
}

impl<'a> DeviceScene<'a> {
    pub(super) fn empty(gpu: &Gpu) -> Self {
        Self {
            snapshot: Snapshot::new(Path::Gpu),
            meshes: Meshes::new(gpu),
            layout: Layout::default(),
            filled: Vec::new(),
            filled_count: 0,
            job: Job::new(gpu),
        }
    }

    /// Whether anything that rays see has an inside.
    pub(super) fn is_filled(&self) -> bool {
        self.filled_count > 0
    }

    /// After an error, the scene must be dropped.
    pub(super) async fn update(&mut self, gpu: &Gpu, scene: &Scene<'a>) -> Result<(), BulkError> {
        self.snapshot.update(scene)?;
        match self.upload(gpu).await {
            Err(BulkError::TooLarge { .. }) if self.meshes.has_waste() => {
                self.meshes.clear();
                self.upload(gpu).await
            }
            outcome => outcome,
        }
    }

    /// What the device found for `ray`, in the form that every path gives. `found` names the
    /// instance's word in place of the body.
    pub(super) fn hit(&self, ray: &Ray, found: &DeviceHit) -> Option<Hit> {
        if found.body == NONE {
            return None;
        }
        let place = (found.body as usize - self.layout.instances) / INSTANCE_WORDS;
        let surface = Surface {
            triangle: (found.triangle < DeviceHit::INSIDE).then_some(found.triangle),
            inside: found.triangle == DeviceHit::INSIDE,
            ..Surface::new(found.distance, found.normal.into())
        };
        Some(self.snapshot.instances[place].hit(ray, &surface))
    }

    async fn upload(&mut self, gpu: &Gpu) -> Result<(), BulkError> {
        let snapshot = &self.snapshot;
        gpu.check_size::<[Word; INSTANCE_WORDS]>(snapshot.instances.len())?;
        let is_overwritten = self.meshes.update(gpu, snapshot).await?;
        let (forest, base) = (&snapshot.forest, self.meshes.word_count);
        let is_whole =
            is_overwritten || base != self.layout.instances || !self.layout.holds(snapshot);
        if is_whole {
            let roomy = Layout::new(base, snapshot, |len| len / 8);
            let fits = gpu.check_size::<Word>(roomy.end).is_ok();
            self.layout = if fits { roomy } else { Layout::new(base, snapshot, |_| 0) };
            gpu.checked(|| self.meshes.words.grow::<Word>(gpu, base, self.layout.end)).await?;
        }
        let places = |changed: &[u32], len: usize| {
            if is_whole { (0..len as u32).collect() } else { changed.to_vec() }
        };
        let trees: Vec<_> = forest.changed_trees.iter().map(|tree| tree.0).collect();
        let (layout, meshes) = (self.layout, &self.meshes);
        self.filled.resize(snapshot.instances.len(), false);
        let instance = |place: u32| {
            let instance = &snapshot.instances[place as usize];
            forest.bounds(place).filter(|_| instance.pickable).map_or(Ok(()), check_range)?;
            let record = record(instance, meshes)?;
            let was_filled =
                std::mem::replace(&mut self.filled[place as usize], is_filled(&record));
            self.filled_count =
                self.filled_count + usize::from(is_filled(&record)) - usize::from(was_filled);
            Ok(record)
        };
        let node = |link: u32| Ok(pack(&forest.nodes[link as usize], |link| layout.relink(link)));
        let root = |tree: u32| Ok([layout.relink(forest.root(TreeId(tree))), 0, 0, 0]);
        gpu.checked(|| {
            write(
                gpu,
                meshes,
                layout.instances,
                places(&snapshot.changed, snapshot.instances.len()),
                instance,
            )?;
            write(
                gpu,
                meshes,
                layout.nodes,
                places(&forest.changed_nodes, forest.nodes.len()),
                node,
            )?;
            write(gpu, meshes, layout.roots, places(&trees, forest.tree_count()), root)?;
            gpu.queue().submit([]).map(drop).ok_or_else(lost)
        })
        .await?;
        // Only a whole upload is waited for, so that no two of them are staged at once.
        if is_whole { self.job.deliver(gpu, None, |_| ()).await } else { Ok(()) }
    }
}

/// Writes the records at `places` of the list that starts at the word `base`.
fn write<T: Pod + Sync>(
    gpu: &Gpu,
    meshes: &Meshes,
    base: usize,
    mut places: Vec<u32>,
    mut record: impl FnMut(u32) -> Result<T, BulkError>,
) -> Result<(), BulkError> {
    places.sort_unstable();
    for run in places.chunk_by(|a, b| b - a <= LONGEST_GAP) {
        let records =
            (run[0]..=run[run.len() - 1]).map(&mut record).collect::<Result<Vec<_>, _>>()?;
        let start = bytes_of::<Word>(base) + bytes_of::<T>(run[0] as usize);
        meshes.words.write_at(gpu, start, &records, |&record| record)?;
    }
    Ok(())
}
