//! Finds a robot that stands inside a closed mesh which is not solid, and so is only a surface.

use standoff_core::internal::baking;
use standoff_core::robot::{Checker, Item, Robot, Scope, Slot};
use standoff_core::{BodyHandle, Error, World};

use crate::{Filler, Warning, is_hollow};

/// The closed meshes among some obstacles that are not solid.
#[derive(Debug, Default)]
pub struct Hollows {
    filler: Filler,
    /// Those bodies alone, as they are and filled. Their handles are those of the obstacles.
    worlds: Option<[World<'static>; 2]>,
}

impl Hollows {
    /// Takes in the obstacles as they are now. A mesh that it has seen before costs nothing.
    pub fn update(&mut self, obstacles: &World<'static>) -> Result<(), Error> {
        let mut closed = Vec::new();
        for (handle, body) in obstacles.bodies().filter(|(_, body)| is_hollow(body.shape())) {
            let filled = self.filler.filled_by(body.shape(), |mesh| {
                (baking::solid_without_depths(mesh.clone()).ok(), None)
            })?;
            if !is_hollow(&filled) || matches!(filled, standoff_core::Shape::Compound(_)) {
                closed.push((handle, filled));
            }
        }
        self.filler.forget_unused();
        self.worlds = None;
        if !closed.is_empty() {
            let mut hollow = obstacles.clone();
            for (handle, _) in obstacles.bodies() {
                if closed.binary_search_by_key(&handle, |body| body.0).is_err() {
                    hollow.remove(handle)?;
                }
            }
            let mut filled = hollow.clone();
            closed.into_iter().try_for_each(|(handle, shape)| filled.set_shape(handle, shape))?;
            self.worlds = Some([hollow, filled]);
        }
        Ok(())
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.worlds.is_none()
    }

    /// A body that holds a link or a payload in one of the poses, and that the robot does not touch.
    /// `scope` has the base, the attachments and the excuses, and no obstacles.
    pub fn around<'p>(
        &self,
        robot: &Robot,
        scope: &Scope,
        poses: impl Iterator<Item = &'p [f32]>,
    ) -> Result<Option<BodyHandle>, Error> {
        let Some(worlds) = &self.worlds else { return Ok(None) };
        let [hollow, filled] =
            worlds.each_ref().map(|world| scope.without_itself().and_obstacles(world));
        let mut storage = vec![Slot::EMPTY; robot.slots_needed()];
        let mut checker = Checker::new(robot, &mut storage)?;
        for pose in poses {
            if let Some([_, holder]) = checker.first_within(pose, 0.0, &filled)?
                && let (Item::Obstacle(body), _) = holder.split()
                && checker.first_within(pose, 0.0, &hollow)?.is_none()
            {
                return Ok(Some(body));
            }
        }
        Ok(None)
    }

    /// What to tell the user of the body that [`Self::around`] gave.
    pub fn warning(body: impl std::fmt::Display) -> Warning {
        Warning::new(format!(
            "the robot is inside the closed mesh of body {body}, which is not solid and so counts as clear: if it is not a room, fill it with --solid"
        ))
    }
}
