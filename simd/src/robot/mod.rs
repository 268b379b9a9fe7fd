//! A robot's poses and motions in bulk.
//!
//! Kinematics and each link's capsule run in lanes, and give a lower bound of every pair's gap. Where
//! that does not decide, a pair that few joints move is looked up in a table of proven gaps. What is
//! left goes to core's exact solver, so "clear" is always a proof.

mod bounds;
mod kinematics;
mod motions;
mod poses;
mod table;

use alloc::{vec, vec::Vec};

use standoff_core::Error;
use standoff_core::internal::robots::{PairSolver, Plan};
use standoff_core::robot::{Clearance, Motion, Robot, Scope};

use self::table::GapTable;
use crate::lanes::{ByWidth, Lanes, choose_width};
use crate::threads;

/// About a tenth of a millisecond of work, which is worth handing to a thread.
const POSES_PER_JOB: usize = 1024;
const MOTIONS_PER_JOB: usize = 32;
const CLEARANCES_PER_JOB: usize = 32;

/// Checks many poses or motions of one robot in one scope, on every core. Threads can share it.
///
/// A list of poses is their joint positions, one pose after another. It gets faster over its first
/// hundred thousand poses, as it remembers the gaps of pairs that only one or two joints move.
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
    plan: Plan<'a>,
    /// One for each pair.
    tables: Vec<Option<GapTable>>,
    portable: bool,
}

impl<'a> SimdChecker<'a> {
    /// A checker for this margin, which the scope may change for some pairs. The scope's budget is not used.
    pub fn new(robot: &'a Robot<'a>, scope: &Scope<'a>, margin: f32) -> Result<Self, Error> {
        let plan = Plan::new(robot, scope, margin)?;
        let tables = plan.pairs.iter().map(|pair| GapTable::new(&plan, pair)).collect();
        Ok(Self { plan, tables, portable: false })
    }

    /// The same, but four lanes wide even where the CPU has more.
    pub fn four_wide(self) -> Self {
        Self { portable: true, ..self }
    }

    /// Whether each pose is proven clear, as by [`first_within`](standoff_core::robot::Checker::first_within).
    pub fn poses_clear(&self, poses: &[f32], clear: &mut [bool]) -> Result<(), Error> {
        choose_width(
            self.portable,
            Batch { checker: self, ends: [poses; 2], clear, is_motion: false },
        )
    }

    /// Whether each straight path in joint space is proven to keep the margin from end to end. One that
    /// comes within [the slop](standoff_core::robot::MOTION_SLOP) of the margin may not be.
    pub fn motions_clear(&self, from: &[f32], to: &[f32], clear: &mut [bool]) -> Result<(), Error> {
        choose_width(
            self.portable,
            Batch { checker: self, ends: [from, to], clear, is_motion: true },
        )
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
        let (plan, mut clear, mut motions) =
            (&self.plan, vec![false; count], vec![Motion::CLEAR; count]);
        self.motions_clear(from, to, &mut clear)?;
        self.each_job(
            [from, to],
            &mut motions,
            MOTIONS_PER_JOB,
            || PairSolver::new(plan),
            |solver, first, motions| {
                for (index, motion) in (first..).zip(motions).filter(|(index, _)| !clear[*index]) {
                    *motion = solver.checker().check_motion(
                        self.row(from, index),
                        self.row(to, index),
                        plan.margin,
                        &plan.scope,
                        max_poses,
                    )?;
                }
                Ok(())
            },
        )?;
        Ok(motions)
    }

    /// [`clearance`](standoff_core::robot::Checker::clearance) of each pose. Margins do not change it.
    pub fn clearances(
        &self,
        poses: &[f32],
        nearest: &mut [Option<Clearance>],
    ) -> Result<(), Error> {
        self.each_job(
            [poses; 2],
            nearest,
            CLEARANCES_PER_JOB,
            || PairSolver::new(&self.plan),
            |solver, first, nearest| {
                (first..).zip(nearest).try_for_each(|(index, nearest)| {
                    *nearest =
                        solver.checker().clearance(self.row(poses, index), &self.plan.scope)?;
                    Ok(())
                })
            },
        )
    }

    fn row<'p>(&self, poses: &'p [f32], index: usize) -> &'p [f32] {
        self.rows(poses, index, 1)
    }

    fn rows<'p>(&self, poses: &'p [f32], first: usize, count: usize) -> &'p [f32] {
        let joints = self.plan.robot.joint_count();
        &poses[first * joints..][..count * joints]
    }

    /// Runs `work` on runs of the output, each with the index of its first item, and returns the first error.
    fn each_job<T: Send, S>(
        &self,
        inputs: [&[f32]; 2],
        output: &mut [T],
        per_job: usize,
        scratch: impl Fn() -> S + Sync + Send,
        work: impl Fn(&mut S, usize, &mut [T]) -> Result<(), Error> + Sync + Send,
    ) -> Result<(), Error> {
        let expected = self.plan.robot.joint_count();
        if inputs.iter().any(|input| output.len().checked_mul(expected) != Some(input.len())) {
            return Err(Error::JointCount { expected });
        }
        let mut outcomes = vec![Ok(()); output.len().div_ceil(per_job)];
        let jobs = output.chunks_mut(per_job).zip(&mut outcomes).enumerate();
        threads::for_each(jobs, scratch, |scratch, (index, (output, outcome))| {
            *outcome = work(scratch, index * per_job, output)
        });
        outcomes.into_iter().collect()
    }
}

struct Batch<'b> {
    checker: &'b SimdChecker<'b>,
    ends: [&'b [f32]; 2],
    clear: &'b mut [bool],
    is_motion: bool,
}

impl ByWidth for Batch<'_> {
    type Output = Result<(), Error>;

    fn with<L: Lanes<N> + 'static, const N: usize>(self) -> Self::Output {
        let Self { checker, ends, clear, is_motion } = self;
        // Whatever an error leaves unchecked must not read as clear.
        clear.fill(false);
        let per_job = if is_motion { MOTIONS_PER_JOB } else { POSES_PER_JOB };
        checker.each_job(
            ends,
            clear,
            per_job,
            || Worker::<L, N>::new(checker),
            |worker, first, clear| {
                let ends = ends.map(|poses| checker.rows(poses, first, clear.len()));
                worker.expect(ends)?;
                let outcome = match is_motion {
                    true => L::run(
                        #[inline(always)]
                        || worker.motions(ends, clear),
                    ),
                    false => L::run(
                        #[inline(always)]
                        || worker.poses(ends[0], clear),
                    ),
                };
                outcome.inspect_err(|_| clear.fill(false))
            },
        )
    }
}

/// One thread's state.
struct Worker<'w, L, const N: usize> {
    plan: &'w Plan<'w>,
    tables: &'w [Option<GapTable>],
    solver: PairSolver<'w>,
    posture: kinematics::Postures<L, N>,
    /// How much rounding can take from a gap between volumes, in this job's poses.
    rounding: f32,
    paths: motions::Scratch,
}

impl<'w, L: Lanes<N>, const N: usize> Worker<'w, L, N> {
    fn new(checker: &'w SimdChecker<'w>) -> Self {
        let SimdChecker { plan, tables, .. } = checker;
        let posture = L::run(|| kinematics::Postures::new(plan));
        Self {
            plan,
            tables,
            solver: PairSolver::new(plan),
            posture,
            rounding: 0.0,
            paths: motions::Scratch::default(),
        }
    }

    /// Refuses positions that core would, and finds the rounding of the rest.
    fn expect(&mut self, ends: [&[f32]; 2]) -> Result<(), Error> {
        // The bits of sizes are in the same order as the sizes, with NaN above them all.
        let mut largest = vec![0u32; self.plan.robot.joint_count()];
        for poses in &ends[..if core::ptr::eq(ends[0], ends[1]) { 1 } else { 2 }] {
            for pose in poses.chunks_exact(largest.len().max(1)) {
                largest
                    .iter_mut()
                    .zip(pose)
                    .for_each(|(most, position)| *most = position.abs().to_bits().max(*most));
            }
        }
        self.rounding = self.solver.expect(bytemuck::cast_slice(&largest))?;
        Ok(())
    }
}
