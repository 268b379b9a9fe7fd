//! The meshes of a snapshot, each kept once however many instances share it.

use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use super::winding::WindingTree;
use crate::{Hull, Mesh, Shape};

/// A mesh's place in its snapshot. Once the mesh has left, a later update may use it again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MeshId(pub u32);

/// Tells a shape's data from any other's, for as long as a clone of the shape is alive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    address: usize,
    len: usize,
    is_solid: bool,
}

#[derive(Clone, Debug)]
struct Entry<'a> {
    /// Not scaled. A hull's is the solid mesh of its faces.
    mesh: Mesh<'a>,
    /// Kept so that no other hull can come to have its key.
    _hull: Option<Hull<'a>>,
    key: Key,
    users: usize,
    #[cfg(target_has_atomic = "ptr")]
    winding: once_cell::race::OnceBox<WindingTree>,
}

/// A mesh that came with the last update.
#[derive(Clone, Copy, Debug)]
pub struct Arrival {
    /// The mesh.
    pub id: MeshId,
    /// The mesh that it replaces, if only the vertices differ. That one's tree suits it too.
    pub moved_from: Option<MeshId>,
}

/// The meshes, and which of them came and went in the last update.
#[derive(Clone, Debug, Default)]
pub struct Meshes<'a> {
    /// Those that came.
    pub arrivals: Vec<Arrival>,
    /// Those that went. None has the place of an arrival.
    pub departures: Vec<MeshId>,
    entries: Vec<Option<Entry<'a>>>,
    by_key: BTreeMap<Key, MeshId>,
    spare: Vec<MeshId>,
}

impl<'a> Meshes<'a> {
    /// The mesh, with no scale.
    #[inline]
    pub fn get(&self, id: MeshId) -> Option<&Mesh<'a>> {
        Some(&self.entries.get(id.0 as usize)?.as_ref()?.mesh)
    }

    /// No mesh has this place or a higher one.
    pub fn places(&self) -> usize {
        self.entries.len()
    }

    /// The tree for winding numbers. It is built when first needed, and kept if the target has atomics.
    #[inline(always)]
    pub(super) fn winding_tree(&self, id: MeshId) -> Option<impl AsRef<WindingTree>> {
        let entry = self.entries.get(id.0 as usize)?.as_ref()?;
        #[cfg(target_has_atomic = "ptr")]
        return Some(entry.winding.get_or_init(|| Box::new(WindingTree::new(&entry.mesh))));
        #[cfg(not(target_has_atomic = "ptr"))]
        Some(Box::new(WindingTree::new(&entry.mesh)))
    }

    /// Counts one more user of the triangles of `shape`, if it has any. `old` is what it replaces.
    pub(super) fn acquire(&mut self, shape: &Shape<'a>, old: Option<MeshId>) -> Option<MeshId> {
        let key = key(shape)?;
        let is_unchanged =
            |old: &MeshId| self.entries[old.0 as usize].as_ref().is_some_and(|it| it.key == key);
        if let Some(id) = old.filter(is_unchanged).or_else(|| self.by_key.get(&key).copied()) {
            self.entries[id.0 as usize].as_mut()?.users += 1;
            return Some(id);
        }
        let (mesh, hull) = match shape {
            Shape::Mesh(mesh) => (mesh.unscaled(), None),
            Shape::Hull(hull) => (Mesh::of_hull(hull).ok()?, Some(hull.clone())),
            _ => return None,
        };
        let has_same_triangles = |old: &MeshId| {
            self.get(*old).is_some_and(|old| core::ptr::eq(old.triangles(), mesh.triangles()))
        };
        let moved_from = old.filter(has_same_triangles);
        let id = self.spare.pop().unwrap_or_else(|| {
            self.entries.push(None);
            MeshId(self.entries.len() as u32 - 1)
        });
        self.entries[id.0 as usize] = Some(Entry {
            mesh,
            _hull: hull,
            key,
            users: 1,
            #[cfg(target_has_atomic = "ptr")]
            winding: Default::default(),
        });
        self.by_key.insert(key, id);
        self.arrivals.push(Arrival { id, moved_from });
        Some(id)
    }

    /// Counts one user less. The mesh stays until `sweep`, since another body may yet take it.
    pub(super) fn release(&mut self, id: Option<MeshId>) {
        if let Some(id) = id
            && let Some(entry) = &mut self.entries[id.0 as usize]
        {
            entry.users -= 1;
            self.departures.extend((entry.users == 0).then_some(id));
        }
    }

    /// Drops the meshes that have no user.
    pub(super) fn sweep(&mut self) {
        self.departures.retain(|&id| {
            let unused = self.entries[id.0 as usize].take_if(|entry| entry.users == 0);
            unused.is_some_and(|entry| self.by_key.remove(&entry.key).is_some())
        });
        self.spare.extend(&self.departures);
    }
}

fn key(shape: &Shape) -> Option<Key> {
    let (address, len, is_solid) = match shape {
        Shape::Mesh(mesh) => (mesh.nodes.as_ptr().addr(), mesh.nodes.len(), mesh.is_solid()),
        Shape::Hull(hull) => (hull.vertices().as_ptr().addr(), hull.vertices().len(), true),
        _ => return None,
    };
    Some(Key { address, len, is_solid })
}
