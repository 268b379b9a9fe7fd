//! How links and distances change with the joints, for optimisers and inverse kinematics.

use super::checker::{Checker, Clearance};
use super::item::{Carried, Item};
use super::kinematics::Posture;
use super::model::LinkId;
use super::scope::Scope;
use super::speed::{Chain, Hinge};
use crate::{Error, Pose, Separation, Vec3};

/// What one unit of a joint's position does to a point that it moves: its velocity, and its turn.
fn velocities(hinge: &Hinge, point: Vec3) -> [Vec3; 2] {
    let axis = hinge.axis * hinge.gearing;
    hinge.through.map_or([axis, Vec3::ZERO], |through| [axis.cross(point - through), axis])
}

impl Checker<'_> {
    /// How fast the `value` of a [clearance](Self::clearance) grows with each joint's position, in the
    /// pose that it was found in. It is zero if the budget left the pair unmeasured.
    pub fn gradient(
        &mut self,
        joints: &[f32],
        Clearance { pair, separation }: &Clearance,
        scope: &Scope,
        by_joint: &mut [f32],
    ) -> Result<(), Error> {
        let posture = self.posture(joints, scope)?;
        posture.gradient(*pair, &separation.moved(-posture.origin), scope, by_joint)
    }

    /// Where each [link's](super::Robot::links) own frame is in the world, and how it moves.
    ///
    /// `jacobians` is empty, or has six rows for each link, with a number for each joint. The first
    /// three are the velocity of the link's origin and the rest its turning, both in the world's axes.
    pub fn link_poses(
        &mut self,
        joints: &[f32],
        scope: &Scope,
        poses: &mut [Pose],
        jacobians: &mut [f32],
    ) -> Result<(), Error> {
        let posture = self.posture(joints, scope)?;
        let (links, each) = (posture.robot.links.len(), 6 * joints.len());
        if poses.len() != links {
            return Err(Error::ValueCount { expected: links });
        } else if ![0, links * each].contains(&jacobians.len()) {
            return Err(Error::ValueCount { expected: links * each });
        }
        let mut jacobians = jacobians.chunks_exact_mut(each.max(1));
        for (index, pose) in (0..).zip(poses) {
            let (link, frame) = posture.link(index)?;
            let own = frame.then(&link.place).pose();
            *pose = Pose::new(own.position + posture.origin, own.rotation)?;
            if let Some(rows) = jacobians.next() {
                posture.jacobian(index, rows)?;
            }
        }
        Ok(())
    }

    /// The six rows of one link, as [`link_poses`](Self::link_poses) gives them.
    pub fn jacobian(
        &mut self,
        joints: &[f32],
        link: LinkId,
        scope: &Scope,
        rows: &mut [f32],
    ) -> Result<(), Error> {
        self.posture(joints, scope)?.jacobian(link.0, rows)
    }
}

impl Posture<'_> {
    /// The separation's points are measured from the posture's origin.
    pub fn gradient(
        &self,
        pair: [Item; 2],
        separation: &Separation,
        scope: &Scope,
        by_joint: &mut [f32],
    ) -> Result<(), Error> {
        if by_joint.len() != self.robot.joint_count() {
            return Err(Error::JointCount { expected: self.robot.joint_count() });
        }
        by_joint.fill(0.0);
        if !separation.upper.is_finite() {
            return Ok(());
        }
        let frame = |item| Some(Carried::of(item, self.robot, scope.attachments)?.frame);
        let mut add = || {
            let chain = Chain::new(self.robot, [frame(pair[0])?, frame(pair[1])?])?;
            let (point, away) = match chain.is_reversed {
                true => (separation.point_b, separation.normal),
                false => (separation.point_a, -separation.normal),
            };
            chain.each_hinge(self, |hinge| {
                if let Some(sum) = by_joint.get_mut(hinge.joint as usize) {
                    *sum += away.dot(velocities(hinge, point)[0]);
                }
            })
        };
        add().ok_or(Error::BadIndex)
    }

    fn jacobian(&self, link: u16, rows: &mut [f32]) -> Result<(), Error> {
        let ((link, frame), joints) = (self.link(link)?, self.robot.joint_count());
        if rows.len() != 6 * joints {
            return Err(Error::ValueCount { expected: 6 * joints });
        }
        rows.fill(0.0);
        let origin = frame.point(link.place.origin);
        let chain = Chain::new(self.robot, [link.frame, 0]).ok_or(Error::BadIndex)?;
        let added = chain.each_hinge(self, |hinge| {
            let column = rows.iter_mut().skip(hinge.joint as usize).step_by(joints.max(1));
            let parts = velocities(hinge, origin).into_iter().flat_map(Vec3::to_array);
            column.zip(parts).for_each(|(sum, part)| *sum += part);
        });
        added.ok_or(Error::BadIndex)
    }
}
