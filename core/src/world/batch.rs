//! Adding and moving many bodies at once, with one pass over the tree in place of an edit for each.

use alloc::vec::Vec;

use super::stamps::Stamp;
use super::storage::sealed::Slots;
use super::{Body, BodyHandle, World};
use crate::bvh::dynamic::{self, MAX_SLOTS};
use crate::{Error, Pose};

/// Moving one body in the tree costs about as much as refitting it for this many.
const MOVES_FOR_A_REFIT: usize = 32;

/// Adding one body to the tree costs about as much as building it for this many.
const ADDS_FOR_A_BUILD: usize = 4;

impl<'a> World<'a> {
    /// Adds many bodies, several times as fast as one by one, and gives their handles in order.
    /// If there are too many, none is added.
    pub fn add_all(
        &mut self,
        bodies: impl IntoIterator<Item = Body<'a>>,
    ) -> Result<Vec<BodyHandle>, Error> {
        let room = MAX_SLOTS - self.len;
        let bodies: Vec<_> = bodies.into_iter().take(room + 1).collect();
        if bodies.len() > room {
            return Err(Error::Full);
        }
        if bodies.len() * ADDS_FOR_A_BUILD < self.len {
            return bodies.into_iter().map(|body| self.add(body)).collect();
        }
        let handles = bodies.into_iter().map(|body| Ok(self.fill_slot(body)?.0)).collect();
        self.rebuild()?;
        handles
    }

    /// Moves many bodies. When a good share of them move, it is many times as fast as
    /// [`set_pose`](Self::set_pose) for each. If a handle is stale, no body moves.
    pub fn set_poses(&mut self, poses: &[(BodyHandle, Pose)]) -> Result<(), Error> {
        poses.iter().try_for_each(|&(handle, _)| self.body(handle).map(drop))?;
        if poses.len() * MOVES_FOR_A_REFIT <= self.len {
            return poses.iter().try_for_each(|&(handle, pose)| self.set_pose(handle, pose));
        }
        let (scene, stamp) = (self.storage.bodies_mut(), Stamp::draw());
        for &(handle, pose) in poses {
            let entry = scene.entry_mut(handle)?;
            let body = entry.body.as_mut().ok_or(Error::StaleHandle)?;
            body.pose = pose;
            let aabb = body.posed().aabb();
            entry.aabb = aabb;
            scene.stamp(handle.slot, stamp);
            dynamic::whole::set_leaf(&mut scene.0, handle.slot, aabb).ok_or(Error::Corrupt)?;
        }
        let looseness = dynamic::whole::refit(&mut scene.0).ok_or(Error::Corrupt)?;
        if looseness.is_much_worse_than(self.storage.built) { self.rebuild() } else { Ok(()) }
    }

    fn rebuild(&mut self) -> Result<(), Error> {
        let mut items: Vec<_> = self.all().map(|found| (*found.aabb, found.handle.slot)).collect();
        let built = dynamic::whole::rebuild(&mut self.storage.bodies_mut().0, &mut items);
        self.storage.built = built.ok_or(Error::Corrupt)?;
        Ok(())
    }
}
