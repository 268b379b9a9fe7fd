//! A robot's poses and motions in bulk, and paths planned with them.
//!
//! Kinematics and a tree of balls round each link run in lanes, and prove most pairs clear or blocked.
//! The links' own hulls decide nearly all the rest, and a pair that few joints move is looked up in a table
//! of proven gaps. What is left goes to core, so "clear" is always a proof.

// Each module builds only on those that are listed before it.
mod convex;
mod cover;
mod table;

mod hulls;

mod rig;

mod kinematics;

mod links;

mod gaps;

mod blocks;

mod setting;

mod sides;
mod sweep;

mod closeup;

mod broad;
mod cells;
mod narrow;
mod rough;

mod worker;

mod motions;
mod poses;

mod planner;

use alloc::{vec, vec::Vec};

use standoff_core::Error;
use standoff_core::internal::robots::Exact;
use standoff_core::robot::{Checker, Clearance, Motion, Robot, Scope, Slot};

pub use self::links::link_poses;
pub use self::planner::{End, PlanError, Search};
use self::rig::Rig;
use self::setting::Setting;
use self::worker::Worker;
use crate::lanes::{ByWidth, Lanes, choose_width};
use crate::threads;

/// About a tenth of a millisecond of work, which is worth handing to a thread.
const POSES_PER_JOB: usize = 1024;
const MOTIONS_PER_JOB: usize = 64;
const CLEARANCES_PER_JOB: usize = 32;

/// Checks many poses or motions of one robot in one scope, on every core. Threads can share it.
///
/// A list of poses is their joint positions, one pose after another. A robot's first checker takes some
/// milliseconds to make. With `std`, later ones share that work, and take a few microseconds.
///
/// ```
/// use standoff_core::robot::Scope;
/// use standoff_core::{Body, Pose, Solid, World};
/// use standoff_simd::SimdChecker;
/// # mod arm { include!("../../tests/data/pendulum_v1.rs"); }
///
/// let mut cell = World::new();
/// cell.add(Body::new(Solid::sphere(0.1)?, Pose::at([0.0, 0.8, 0.0])?))?;
/// let checker = SimdChecker::new(&arm::ROBOT, &Scope::itself().and_obstacles(&cell), 0.01)?;
///
/// let mut clear = [false; 2];
/// checker.poses_clear(&[0.0, 1.57], &mut clear)?;
/// assert_eq!(clear, [true, false]);
/// checker.motions_clear(&[0.0, 0.0], &[3.0, -3.0], &mut clear)?;
/// assert_eq!(clear, [false, true]);
/// # Ok::<(), standoff_core::Error>(())
/// ```
#[derive(Debug)]
pub struct SimdChecker<'a> {
    setting: Setting<'a>,
    portable: bool,
}

impl<'a> SimdChecker<'a> {
    /// A checker for this margin, which the scope may change for some pairs. The scope's budget is not used.
    pub fn new(robot: &'a Robot<'a>, scope: &Scope<'a>, margin: f32) -> Result<Self, Error> {
        let exact = Exact::new(robot, scope, margin)?;
        Ok(Self { setting: Setting::new(exact, &Rig::of_links(&exact)?)?, portable: false })
    }

    /// The same, but four lanes wide even where the CPU has more.
    pub fn four_wide(self) -> Self {
        Self { portable: true, ..self }
    }

    /// Whether each pose is proven clear, as by [`first_within`](standoff_core::robot::Checker::first_within).
    pub fn poses_clear(&self, poses: &[f32], clear: &mut [bool]) -> Result<(), Error> {
        choose_width(self.portable, Batch { checker: self, from: poses, to: None, clear })
    }

    /// Whether each straight path in joint space is proven to keep the margin from end to end. One that
    /// comes within [the slop](standoff_core::robot::MOTION_SLOP) of the margin may not be.
    pub fn motions_clear(&self, from: &[f32], to: &[f32], clear: &mut [bool]) -> Result<(), Error> {
        choose_width(self.portable, Batch { checker: self, from, to: Some(to), clear })
    }

    /// [`check_motion`](standoff_core::robot::Checker::check_motion) of `count` paths. `max_poses` limits
    /// only the search along those that are not clear.
    pub fn check_motions(
        &self,
        from: &[f32],
        to: &[f32],
        count: usize,
        max_poses: u32,
    ) -> Result<Vec<Motion>, Error> {
        let (mut clear, mut motions) = (vec![false; count], vec![Motion::CLEAR; count]);
        self.motions_clear(from, to, &mut clear)?;
        let Exact { scope, margin, .. } = &self.setting.exact;
        self.each_by_core([from, to], &mut motions, |checker, index, motion| {
            if !clear[index] {
                let [from, to] = [from, to].map(|poses| self.rows(poses, index, 1));
                *motion = checker.check_motion(from, to, *margin, scope, max_poses)?;
            }
            Ok(())
        })?;
        Ok(motions)
    }

    /// [`clearance`](standoff_core::robot::Checker::clearance) of each pose. Margins do not change it.
    pub fn clearances(
        &self,
        poses: &[f32],
        nearest: &mut [Option<Clearance>],
    ) -> Result<(), Error> {
        self.each_by_core([poses; 2], nearest, |checker, index, nearest| {
            *nearest = checker.clearance(self.rows(poses, index, 1), &self.setting.exact.scope)?;
            Ok(())
        })
    }

    fn rows<'p>(&self, poses: &'p [f32], first: usize, count: usize) -> &'p [f32] {
        let joints = self.setting.exact.robot.joint_count();
        &poses[first * joints..][..count * joints]
    }

    /// Runs `work` on each item of the output, with its index and one of core's checkers.
    fn each_by_core<T: Send>(
        &self,
        inputs: [&[f32]; 2],
        output: &mut [T],
        work: impl Fn(&mut Checker, usize, &mut T) -> Result<(), Error> + Sync + Send,
    ) -> Result<(), Error> {
        let robot = self.setting.exact.robot;
        self.each_job(inputs, output, CLEARANCES_PER_JOB, |first, output| {
            let mut slots = vec![Slot::EMPTY; robot.slots_needed()];
            let mut checker = Checker::new(robot, &mut slots)?;
            (first..).zip(output).try_for_each(|(index, item)| work(&mut checker, index, item))
        })
    }

    /// Runs `work` on runs of the output, each with the index of its first item, and returns the first error.
    fn each_job<T: Send>(
        &self,
        inputs: [&[f32]; 2],
        output: &mut [T],
        per_job: usize,
        work: impl Fn(usize, &mut [T]) -> Result<(), Error> + Sync + Send,
    ) -> Result<(), Error> {
        let expected = self.setting.exact.robot.joint_count();
        if inputs.iter().any(|input| output.len().checked_mul(expected) != Some(input.len())) {
            return Err(Error::JointCount { expected });
        } else if output.len() <= per_job {
            return work(0, output);
        }
        let mut outcomes = vec![Ok(()); output.len().div_ceil(per_job)];
        let jobs = output.chunks_mut(per_job).zip(&mut outcomes).enumerate();
        threads::for_each(
            jobs,
            || (),
            |(), (index, (output, outcome))| *outcome = work(index * per_job, output),
        );
        outcomes.into_iter().collect()
    }
}

/// Poses, or paths if they have a second end.
struct Batch<'b> {
    checker: &'b SimdChecker<'b>,
    from: &'b [f32],
    to: Option<&'b [f32]>,
    clear: &'b mut [bool],
}

impl ByWidth for Batch<'_> {
    type Output = Result<(), Error>;

    fn with<L: Lanes<N> + 'static, const N: usize>(self) -> Self::Output {
        let Self { checker: checker @ SimdChecker { setting, .. }, from, to, clear } = self;
        // Whatever an error leaves unchecked must not read as clear.
        clear.fill(false);
        let per_job = if to.is_some() { MOTIONS_PER_JOB } else { POSES_PER_JOB };
        checker.each_job([from, to.unwrap_or(from)], clear, per_job, |first, clear| match to {
            Some(to) => Worker::<L, N>::with(
                setting,
                #[inline(always)]
                |worker| {
                    for (index, clear) in (first..).zip(clear) {
                        *clear = worker.motion(
                            setting,
                            [checker.rows(from, index, 1), checker.rows(to, index, 1)],
                        )?;
                    }
                    Ok(())
                },
            ),
            None => Worker::<L, N>::with(
                setting,
                #[inline(always)]
                |worker| worker.poses(setting, checker.rows(from, first, clear.len()), clear),
            ),
        })
    }
}
