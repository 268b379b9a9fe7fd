//! Chooses the pairs of links to check.

use std::collections::{BTreeMap, HashMap};
use std::f32::consts::PI;

use standoff_core::robot::{Checker, Item, Scope, Slot};

use super::skeleton::Joint;
use super::srdf::Rule;
use super::{LeftOut, Reason, RobotModel};
use crate::ImportError;

/// Poses sampled: a pair that touches in one pose of 500 is then seen 98 times in 100.
const POSES: u32 = 2000;

/// A pair that touches in this share of the poses is taken to be built that way.
const NEARLY_ALWAYS: f32 = 0.95;

/// Where a slide has no limit, it is sampled this far each way, in metres.
const UNLIMITED_SLIDE: f32 = 1.0;

type Pair = [u16; 2];

pub(super) fn choose(
    model: &mut RobotModel,
    srdf: Option<&[Rule]>,
    overrides: &[([String; 2], bool)],
) -> Result<(), ImportError> {
    // The names in rules are trimmed, so a link also goes by its trimmed name unless that is taken.
    let names = || model.links.iter().map(|link| link.name.as_str()).zip(0u16..);
    let places: HashMap<_, _> =
        names().map(|(name, place)| (name.trim(), place)).chain(names()).collect();
    let solid =
        || (0..).zip(&model.links).filter(|(_, link)| link.colliders[0] < link.colliders[1]);
    let movable = solid().flat_map(|(a, first)| {
        solid()
            .filter(move |(b, second)| a < *b && first.frame != second.frame)
            .map(move |(b, _)| [a, b])
    });
    // Each pair, and why it is left out.
    let mut choices: BTreeMap<Pair, Option<Reason>> = movable
        .map(|pair| (pair, srdf.map_or_else(|| by_structure(model, pair), |_| None)))
        .collect();
    for Rule { link, partner, check, .. } in srdf.unwrap_or_default() {
        // An SRDF often serves several variants of a robot, so it may name links that this one lacks.
        let Some(&a) = places.get(link.as_str()) else { continue };
        let partners = partner.as_ref().map_or(0..model.links.len() as u16, |name| {
            places.get(name.as_str()).map_or(0..0, |&b| b..b + 1)
        });
        for b in partners {
            choices
                .entry([a.min(b), a.max(b)])
                .and_modify(|choice| *choice = (!check).then_some(Reason::Srdf));
        }
    }
    let sampled: Vec<_> = choices
        .iter()
        .filter(|(_, choice)| srdf.is_none() || choice.is_some())
        .map(|(pair, _)| *pair)
        .collect();
    let mut touching = touching(model, &sampled)?;
    for (pair, choice) in &mut choices {
        if choice.is_none() && touching.get(pair).is_some_and(|&share| share >= NEARLY_ALWAYS) {
            *choice = Some(Reason::AlwaysTouching);
        }
    }
    let mut unsampled = Vec::new();
    for (names, check) in overrides {
        let place = |name: &String| {
            places.get(name.as_str()).copied().ok_or_else(|| {
                ImportError::new(format!("there is no link {name:?} to enable or disable"))
            })
        };
        let (a, b) = (place(&names[0])?, place(&names[1])?);
        let pair = [a.min(b), a.max(b)];
        match choices.get_mut(&pair) {
            Some(choice) => *choice = (!check).then_some(Reason::Disabled),
            None if *check => {
                return Err(ImportError::new(format!(
                    "links {:?} and {:?} cannot be checked: one has no collision shape, or no joint moves one relative to the other",
                    names[0], names[1]
                )));
            }
            None => continue,
        }
        if !touching.contains_key(&pair) && !unsampled.contains(&pair) {
            unsampled.push(pair);
        }
    }
    touching.extend(self::touching(model, &unsampled)?);

    for (pair, choice) in choices {
        match choice {
            None => model.pairs.push(pair),
            Some(reason) => {
                let links = pair.map(|link| model.links[usize::from(link)].name.clone());
                model.left_out.push(LeftOut { links, reason, touching: touching[&pair] });
            }
        }
    }
    Ok(())
}

/// With no SRDF, the reason to leave a pair out that the tree alone gives.
fn by_structure(model: &RobotModel, pair: Pair) -> Option<Reason> {
    let frames = pair.map(|link| model.links[usize::from(link)].frame);
    let [a, b] = frames.map(|frame| model.skeleton.frames.get(usize::from(frame).checked_sub(1)?));
    if a.is_some_and(|a| a.parent == frames[1]) || b.is_some_and(|b| b.parent == frames[0]) {
        Some(Reason::Adjacent)
    } else {
        (a?.joint == b?.joint).then_some(Reason::Coupled)
    }
}

/// The lowest position to sample a joint at, and the width of the range.
fn sampled_range(joint: &Joint) -> (f32, f32) {
    let widest = if joint.slides { 2.0 * UNLIMITED_SLIDE } else { 2.0 * PI };
    let [low, high] = joint.limits;
    let width = high - low;
    if width == 0.0 {
        // Exporters write equal limits when none were set, and queries do not enforce them.
        (low - 0.5 * widest, widest)
    } else if width <= widest || joint.slides && width.is_finite() {
        (low, width)
    } else {
        ((-0.5 * widest).min(high - widest).max(low), widest)
    }
}

/// The share of seeded random poses within the limits in which each pair touches.
fn touching(model: &RobotModel, pairs: &[Pair]) -> Result<HashMap<Pair, f32>, ImportError> {
    let robot = model.robot_checking(pairs);
    let mut storage = vec![Slot::EMPTY; robot.slots_needed()];
    let mut checker = Checker::new(&robot, &mut storage)?;
    let ranges = model.skeleton.joints.iter().map(sampled_range);
    let mut counts: HashMap<Pair, u32> = pairs.iter().map(|&pair| (pair, 0)).collect();
    let mut random = fastrand::Rng::with_seed(0);
    for _ in (0..POSES).filter(|_| !pairs.is_empty()) {
        let joints: Vec<_> = ranges.clone().map(|(low, span)| low + span * random.f32()).collect();
        checker.all_within(&joints, 0.0, &Scope::itself(), |pair| {
            if let [Item::Link(a), Item::Link(b)] = pair {
                *counts.entry([a.index() as u16, b.index() as u16]).or_default() += 1;
            }
        })?;
    }
    Ok(counts.into_iter().map(|(pair, count)| (pair, count as f32 / POSES as f32)).collect())
}
