//! Shortens a path by shortcuts, of all its joints or of one (Geraerts and Overmars, "Creating High-quality
//! Paths for Motion Planning", 2007).

use alloc::vec::Vec;
use core::f32::consts::PI;

use standoff_core::Error;

use super::space::{between, distance, mix};
use super::{Path, Planner};

/// Shortening ends after this many tries in a row that gain nothing, or this many in all, for each joint.
const FRUITLESS: usize = 3;
const MOST_TRIES: usize = 32;

/// One try draws up to this many shortcuts, until one would save enough.
const DRAWS: u32 = 16;

/// A shortcut is tried only if it would save this share of the path, for each move that it must prove.
const LEAST_GAIN: f32 = 0.008;

/// The share of the shortcuts that straighten only one joint.
const PARTIAL: f32 = 0.5;

fn length(path: &[Vec<f32>]) -> f32 {
    path.windows(2).map(|ends| distance(&ends[0], &ends[1])).sum()
}

impl Planner<'_> {
    pub(super) fn shorten(&mut self, mut path: Path) -> Result<Path, Error> {
        self.drop_waypoints(&mut path)?;
        let (joints, mut fruitless) = (self.space.joints.len(), 0);
        for _ in 0..MOST_TRIES * joints {
            if path.len() <= 2 || fruitless >= FRUITLESS * joints {
                break;
            }
            fruitless = if self.try_shortcut(&mut path)? { 0 } else { fruitless + 1 };
        }
        self.drop_waypoints(&mut path)?;
        // A step of over half a turn would read as a wrap the other way.
        let mut place = 1;
        while place < path.len() {
            let mut steps = path[place].iter().zip(&path[place - 1]).zip(&self.space.joints);
            match steps.any(|((to, from), joint)| joint.wraps && (to - from).abs() >= PI) {
                true => path.insert(place, between(&path[place - 1], &path[place], 0.5)),
                false => place += 1,
            }
        }
        Ok(path)
    }

    /// Leaves out each waypoint that the path can do without.
    fn drop_waypoints(&mut self, path: &mut Path) -> Result<(), Error> {
        let mut first = 0;
        while first + 2 < path.len() {
            for last in (first + 2..path.len()).rev() {
                if self.is_clear(&path[first], &path[last])? {
                    path.drain(first + 1..last);
                    break;
                }
            }
            first += 1;
        }
        Ok(())
    }

    /// Tries to straighten the path between two points that are drawn on it.
    fn try_shortcut(&mut self, path: &mut Path) -> Result<bool, Error> {
        let lengths: Vec<_> = path.windows(2).map(|ends| distance(&ends[0], &ends[1])).collect();
        let whole: f32 = lengths.iter().sum();
        for _ in 0..DRAWS {
            let is_partial = self.random.draw() < PARTIAL;
            let mut places = [(); 2].map(|()| {
                let mut along = whole * self.random.draw();
                let segment = lengths
                    .iter()
                    .position(|length| (along -= length, along < 0.0).1)
                    .unwrap_or(lengths.len() - 1);
                (segment, (1.0 + along / lengths[segment]).clamp(0.0, 1.0))
            });
            places.sort_by_key(|place| place.0);
            let [(first, _), (last, _)] = places;
            if first == last {
                continue;
            }
            let [from, to] = places.map(|(at, share)| between(&path[at], &path[at + 1], share));
            let mut new: Path = [from]
                .into_iter()
                .chain(path[first + 1..=last].iter().cloned())
                .chain([to])
                .collect();
            let old = length(&new);
            match is_partial {
                true => straighten(&mut new, self.random.below(self.space.joints.len())),
                false => drop(new.drain(1..new.len() - 1)),
            }
            if old - length(&new) > LEAST_GAIN * whole * (new.len() - 1) as f32 {
                for ends in new.windows(2) {
                    if !self.is_clear(&ends[0], &ends[1])? {
                        return Ok(false);
                    }
                }
                path.splice(first + 1..=last, new);
                path.dedup();
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// Moves one joint evenly from the first waypoint to the last, in step with how far the others move.
fn straighten(path: &mut [Vec<f32>], joint: usize) {
    let (from, to) = (path[0][joint], path[path.len() - 1][joint]);
    path.iter_mut().for_each(|pose| pose[joint] = from);
    let (lengths, last): (Vec<_>, _) = (path.windows(2).map(length).collect(), path.len() - 1);
    let (whole, mut along) = (lengths.iter().sum::<f32>(), 0.0);
    for (pose, length) in path[1..].iter_mut().zip(lengths) {
        along += length;
        pose[joint] = mix(from, to, along / whole);
    }
    path[last][joint] = to;
}
