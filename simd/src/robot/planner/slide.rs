//! Steps that carry the end of an arm along a straight line, without turning it.
//!
//! A hand that reaches into a shelf comes out only if the joints move together in that way, and hardly any
//! random step does.

use alloc::{vec, vec::Vec};
use core::f32::consts::FRAC_PI_2;

use standoff_core::Vec3;
use standoff_core::internal::Transform;
use wide::f32x4;

use super::space::{Space, mix};
use crate::robot::kinematics::Postures;
use crate::robot::rig::Rig;

/// A demand is dropped once those before it leave the joints under this share of their effect on it.
const SINGULAR: f32 = 0.05;

pub(super) struct Slider<'s> {
    rig: &'s Rig,
    space: &'s Space,
    /// The frames that carry no others.
    pub tips: Vec<usize>,
    postures: Postures<f32x4, 4>,
    /// For each joint, how a unit of effort turns and moves the tip: a column of the Jacobian.
    columns: Vec<[f32; 6]>,
}

impl<'s> Slider<'s> {
    pub fn new(rig: &'s Rig, space: &'s Space) -> Self {
        let is_tip = |&index: &usize| rig.frames.iter().all(|it| usize::from(it.0.parent) != index);
        let (mut postures, joints) = (Postures::new(), space.joints.len());
        postures.prepare(rig, joints, Transform::IDENTITY.axes);
        let tips = (0..=rig.frames.len()).filter(is_tip).collect();
        Self { rig, space, tips, postures, columns: vec![[0.0; 6]; joints] }
    }

    /// Changes `to` by the least that makes the step shift a tip and not turn it, to first order. The step is
    /// then cut down to `longest`, and to the joints' limits.
    pub fn steer(
        &mut self,
        from: &[f32],
        to: &mut [f32],
        (tip, shift): (usize, Vec3),
        longest: f32,
    ) {
        self.find_columns(from, tip);
        to.iter_mut().zip(from).for_each(|(to, from)| *to -= from);
        self.meet(shift, to);
        to.iter_mut().zip(from).for_each(|(to, from)| *to += from);
        let share = (longest / self.space.effort(from, to)).min(1.0);
        for ((to, &from), joint) in to.iter_mut().zip(from).zip(&self.space.joints) {
            // A step of over half a turn would read as a wrap the other way.
            let (low, high) = if joint.wraps {
                (from - FRAC_PI_2, from + FRAC_PI_2)
            } else {
                (joint.low, joint.high)
            };
            *to = mix(from, *to, share).max(low).min(high);
        }
    }

    /// Changes the joints' steps to meet six demands on the tip's motion, one after another.
    fn meet(&mut self, shift: Vec3, step: &mut [f32]) {
        let (columns, joints) = (&mut self.columns, &self.space.joints);
        let dot = |columns: &[[f32; 6]], a: usize, b: usize| {
            columns.iter().map(|it| it[a] * it[b]).sum::<f32>()
        };
        let sizes = [0, 1, 2, 3, 4, 5].map(|row| dot(columns, row, row));
        let mut demands = [0.0, 0.0, 0.0, shift.x, shift.y, shift.z];
        // Each row is made square to those before it, so meeting its demand leaves theirs met.
        for row in 0..6 {
            let size = dot(columns, row, row);
            if size <= SINGULAR * SINGULAR * sizes[row] {
                continue;
            }
            let effects = columns.iter().zip(&*step).zip(joints);
            let met: f32 =
                effects.map(|((column, step), joint)| column[row] * step * joint.weight).sum();
            for ((column, step), joint) in columns.iter().zip(&mut *step).zip(joints) {
                *step += column[row] * (demands[row] - met) / (size * joint.weight);
            }
            for later in row + 1..6 {
                let share = dot(columns, row, later) / size;
                columns.iter_mut().for_each(|column| column[later] -= share * column[row]);
                demands[later] -= share * demands[row];
            }
        }
    }

    fn find_columns(&mut self, pose: &[f32], tip: usize) {
        self.postures.positions.iter_mut().zip(pose).for_each(|(lanes, &at)| *lanes = [at; 4]);
        self.postures.pose::<false>(self.rig, |_| [0.0; 4]);
        self.columns.fill([0.0; 6]);
        let (end, mut index) = (self.postures.frames[tip].of_lane(0).origin, tip);
        while let Some((frame, _)) = index.checked_sub(1).map(|place| &self.rig.frames[place]) {
            let (Transform { axes: [.., axis], origin }, joint) =
                (self.postures.frames[index].of_lane(0), usize::from(frame.joint));
            let axis = axis * (frame.multiplier / self.space.joints[joint].weight);
            let [turn, shift] = if frame.sliding == 0 {
                [axis, axis.cross(end - origin)]
            } else {
                [Vec3::ZERO, axis]
            };
            let effects = turn.to_array().into_iter().chain(shift.to_array());
            self.columns[joint].iter_mut().zip(effects).for_each(|(sum, effect)| *sum += effect);
            index = frame.parent.into();
        }
    }
}
