//! Works out the cells of a table of gaps, by going down the pair's trees of hulls.

use alloc::vec::Vec;
use core::ops::Range;

use standoff_core::Vec3;

use super::closeup::{Closeup, towards};
use super::kinematics::Postures;
use super::setting::{Pair, Setting};
use crate::lanes::Lanes;

/// A lower bound of a pair's gap while each of up to two joints stays in its range. If none above `floor` is
/// found, it gives the two pieces that are in the way, if there are such.
pub(super) fn least_gap<L: Lanes<N>, const N: usize>(
    setting: &Setting,
    pair: Pair,
    ranges: &[(usize, Range<f32>)],
    floor: f32,
    postures: &mut Postures<L, N>,
) -> Result<f32, Option<[u32; 2]>> {
    L::run(
        #[inline(always)]
        || {
            let range =
                |joint| ranges.iter().find(|it| it.0 == joint).map_or(0.0..0.0, |it| it.1.clone());
            let travel = |joint| 0.5 * (range(joint).end - range(joint).start);
            let largest = |joint| range(joint).start.abs().max(range(joint).end.abs());
            let rounding = setting.exact.rounding(largest).or(Err(None))?.gap;
            postures.prepare(&setting.rig, setting.exact.robot.joint_count(), setting.base_axes);
            for (joint, lanes) in postures.positions.iter_mut().enumerate() {
                *lanes = [range(joint).start + travel(joint); N];
            }
            // All lanes have the middle of the cell. One joint moves in each of the first two.
            let is_own = |joint, lane: usize| ranges.get(lane).is_some_and(|it| it.0 == joint);
            postures.pose::<true>(&setting.rig, |joint| {
                core::array::from_fn(|lane| if is_own(joint, lane) { travel(joint) } else { 0.0 })
            });
            let closeup =
                Closeup::new(setting, pair, &postures.frames, Some(travel)).ok_or(None)?;
            let lost = closeup.bend + rounding;
            Ok(least_above(&closeup, floor + lost)? - lost)
        },
    )
}

#[inline(always)]
fn least_above<L: Lanes<N>, const N: usize>(
    closeup: &Closeup<L>,
    floor: f32,
) -> Result<f32, Option<[u32; 2]>> {
    let (frame, twists) = (closeup.frame(0), [closeup.twist(0), closeup.twist(1)]);
    let (mut waiting, mut least) = (Vec::<(_, Option<Vec3>)>::with_capacity(32), f32::MAX);
    waiting.push((closeup.roots(), None));
    while let Some((nodes, direction)) = waiting.pop() {
        let shapes @ [a, b] = &closeup.shapes(nodes).ok_or(None)?;
        let mut direction = direction.unwrap_or_else(|| towards(shapes, &frame));
        let found =
            a.gap::<L, N, 2>(&twists, (b, &frame), &mut direction, [floor; 2], closeup.shrink);
        if found.lower > floor {
            least = least.min(found.lower);
        } else if a.is_piece && b.is_piece {
            return Err(Some(nodes));
        } else {
            closeup
                .open(nodes, shapes, &frame, |nodes| waiting.push((nodes, Some(direction))))
                .ok_or(None)?;
        }
    }
    Ok(least)
}
