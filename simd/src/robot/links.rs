//! Where the links of many robots of one kind are, with one robot in each lane.

use alloc::vec;
use core::array::from_fn;

use standoff_core::internal::Transform;
use standoff_core::internal::baking::{Link, links};
use standoff_core::robot::{Checker, Robot, Slot};
use standoff_core::{Error, MAX_ANGLE, Pose, Quat, Vec3};

use super::kinematics::{Frames, Postures};
use super::rig::Rig;
use crate::lanes::{ByWidth, Lanes, Vectors, choose_width};
use crate::threads;

/// About a tenth of a millisecond of work, which is worth handing to a thread.
const ROBOTS_PER_JOB: usize = 256;

/// The pose of each link of many robots, on every core. They are those of
/// [`Checker::link_poses`], to within rounding.
///
/// There is one robot for each of `bases`. `joints` has their positions, and `poses` gets their links,
/// one robot after another.
///
/// ```
/// use standoff_core::Pose;
/// # mod arm { include!("../../tests/data/pendulum_v1.rs"); }
///
/// let (bases, links) = ([Pose::IDENTITY, Pose::at([5.0, 0.0, 0.0])?], arm::ROBOT.links().count());
/// let mut poses = vec![Pose::IDENTITY; 2 * links];
/// standoff_simd::link_poses(&arm::ROBOT, &[0.0, 1.0], &bases, &mut poses)?;
/// assert_eq!(poses[links], bases[1]);
/// # Ok::<(), standoff_core::Error>(())
/// ```
pub fn link_poses(
    robot: &Robot,
    joints: &[f32],
    bases: &[Pose],
    poses: &mut [Pose],
) -> Result<(), Error> {
    // A checker refuses a robot whose frames and links do not fit together.
    Checker::new(robot, &mut vec![Slot::EMPTY; robot.slots_needed()])?;
    let (width, links) = (robot.joint_count(), links(robot));
    if bases.len().checked_mul(width) != Some(joints.len()) {
        return Err(Error::JointCount { expected: width });
    } else if bases.len().checked_mul(links.len()) != Some(poses.len()) {
        return Err(Error::ValueCount { expected: bases.len().saturating_mul(links.len()) });
    } else if !joints.iter().all(|position| position.is_finite()) {
        return Err(Error::NotFinite);
    }
    let rig = &Rig::bare(robot);
    for (frame, _) in rig.frames.iter().filter(|(frame, _)| frame.sliding == 0) {
        let mut positions = joints.iter().skip(frame.joint.into()).step_by(width);
        if positions.any(|at| (frame.multiplier * at).abs() + frame.offset.abs() > MAX_ANGLE) {
            return Err(Error::AngleTooLarge);
        }
    }
    let mut outcomes = vec![Ok(()); bases.len().div_ceil(ROBOTS_PER_JOB)];
    let outputs = poses.chunks_mut(ROBOTS_PER_JOB * links.len().max(1)).zip(&mut outcomes);
    threads::for_each(
        bases.chunks(ROBOTS_PER_JOB).zip(outputs).enumerate(),
        || (),
        |(), (job, (bases, (poses, outcome)))| {
            let joints = &joints[job * ROBOTS_PER_JOB * width..];
            *outcome = choose_width(false, Job { rig, links, width, joints, bases, poses });
        },
    );
    outcomes.into_iter().collect()
}

struct Job<'j> {
    rig: &'j Rig,
    links: &'j [Link],
    /// The joints of one robot.
    width: usize,
    joints: &'j [f32],
    bases: &'j [Pose],
    poses: &'j mut [Pose],
}

impl ByWidth for Job<'_> {
    type Output = Result<(), Error>;

    fn with<L: Lanes<N> + 'static, const N: usize>(self) -> Self::Output {
        L::run(
            #[inline(always)]
            || self.run::<L, N>(),
        )
    }
}

impl Job<'_> {
    #[inline(always)]
    fn run<L: Lanes<N>, const N: usize>(self) -> Result<(), Error> {
        let Self { rig, links, width, joints, bases, poses } = self;
        let mut postures = Postures::<L, N>::new();
        postures.prepare(rig, width, Transform::IDENTITY.axes);
        for (first, poses) in (0..).step_by(N).zip(poses.chunks_mut(N * links.len())) {
            // Spare lanes repeat the last robot.
            let robots: [usize; N] = from_fn(|lane| (first + lane).min(bases.len() - 1));
            for (joint, positions) in postures.positions.iter_mut().enumerate() {
                *positions = robots.map(|robot| joints[robot * width + joint]);
            }
            let turns = robots.map(|robot| Transform::from(bases[robot]).axes);
            for (axis, lanes) in postures.frames[0].axes.iter_mut().enumerate() {
                *lanes =
                    Vectors::load(&from_fn(|part| turns.map(|axes| axes[axis].to_array()[part])));
            }
            postures.pose::<false>(rig, |_| [0.0; N]);
            for (index, link) in links.iter().enumerate() {
                let frames = &postures.frames[link.frame as usize];
                let ([x, y, z], [i, j, k, w]) =
                    (frames.point(link.place.origin).store(), rotations(frames, link));
                for (lane, poses) in poses.chunks_mut(links.len()).enumerate().take(N) {
                    // The base's place is added last, so that being far from the origin costs no digits before.
                    let position =
                        Vec3::new(x[lane], y[lane], z[lane]) + bases[robots[lane]].position();
                    poses[index] =
                        Pose::new(position, Quat::new(i[lane], j[lane], k[lane], w[lane])?)?;
                }
            }
        }
        Ok(())
    }
}

/// The parts of a link's unit quaternion in each lane.
///
/// Four times the products of its parts are sums of the axes' coordinates. The products with the
/// largest part keep their digits (Shepperd, "Quaternion from Rotation Matrix", 1978).
#[inline(always)]
fn rotations<L: Lanes<N>, const N: usize>(frames: &Frames<L>, link: &Link) -> [[f32; N]; 4] {
    let ([x, y, z], one) = (link.place.axes, L::splat(1.0));
    let (x, y, z) = (frames.vector(x), frames.vector(y), frames.vector(z));
    let (ij, ik, jk, iw, jw, kw) =
        (x.y + y.x, x.z + z.x, y.z + z.y, y.z - z.y, z.x - x.z, x.y - y.x);
    let mut best = [iw, jw, kw, one + x.x + y.y + z.z];
    let mut largest = best[3];
    let others = [
        [one + x.x - y.y - z.z, ij, ik, iw],
        [ij, one - x.x + y.y - z.z, jk, jw],
        [ik, jk, one - x.x - y.y + z.z, kw],
    ];
    for (part, products) in others.into_iter().enumerate() {
        for (best, product) in best.iter_mut().zip(products) {
            *best = largest.below(products[part]).choose(product, *best);
        }
        largest = largest.greater(products[part]);
    }
    let [i, j, k, w] = best;
    let length = (i * i + j * j + k * k + w * w).root();
    [(i / length).store(), (j / length).store(), (k / length).store(), (w / length).store()]
}
