//! The options that give margins.

use anyhow::{Context, Result, ensure};
use standoff_core::robot::{Checker, Item, LinkId, Margins, Slot};

use super::cell::{Cell, Second};
use crate::values;

#[derive(clap::Args, Debug)]
#[command(
    next_help_heading = "Margins (in `check`, any of these adds the columns `clear`, `within_a` and `within_b`)"
)]
pub struct MarginOptions {
    /// The gap that every pair must keep [default: 0]
    #[arg(long, value_name = "D", allow_hyphen_values = true, value_parser = values::distance)]
    margin: Option<f32>,
    /// The gap that the robot's own links and payloads must keep, in place of --margin
    #[arg(long, value_name = "D", allow_hyphen_values = true, value_parser = values::distance)]
    self_margin: Option<f32>,
    /// More margin for every pair that has this link or its payload in it; may be repeated
    #[arg(long, value_name = "LINK,D", value_parser = name_and_distance)]
    pad: Vec<(String, f32)>,
    /// The whole margin between a link and another link or a body, or a negative one for the depth that they may overlap by; may be repeated
    #[arg(long, value_name = "A,B,D", value_parser = names_and_distance)]
    pair_margin: Vec<([String; 2], f32)>,
    /// Ask no more of the pairs that can never be far apart than the model offers
    #[arg(long)]
    ease_tight_pairs: bool,
}

fn split_off_distance(text: &str) -> Result<(&str, &str)> {
    text.rsplit_once(',').context("give a comma and a distance at the end")
}

fn name_and_distance(text: &str) -> Result<(String, f32)> {
    let (name, distance) = split_off_distance(text)?;
    Ok((name.trim().into(), values::distance(distance)?))
}

fn names_and_distance(text: &str) -> Result<([String; 2], f32)> {
    let (names, distance) = split_off_distance(text)?;
    Ok((values::two_names(names)?, values::number(distance)?))
}

/// The lists that [`Margins`] borrows.
pub struct Lists {
    padding: Vec<(LinkId, f32)>,
    pairs: Vec<([Item; 2], f32)>,
}

/// Whether the scope looks at any of these pairs. Each that it does is within a margin that spans everything.
fn checks_any(cell: &Cell, pairs: &[[Item; 2]]) -> Result<bool> {
    const EVERYWHERE: f32 = 1e12;
    let wide: Vec<_> = pairs.iter().map(|&pair| (pair, EVERYWHERE)).collect();
    let (margins, robot, mut is_checked) = (Margins::new().for_pairs(&wide), &cell.robot, false);
    let mut storage = vec![Slot::EMPTY; robot.slots_needed()];
    let (pose, scope) = (vec![0.0; robot.joint_count()], cell.scope().with_margins(&margins));
    Checker::new(robot, &mut storage)?.all_within(&pose, 0.0, &scope, |[a, b]| {
        is_checked |= pairs.contains(&[a, b]) || pairs.contains(&[b, a]);
    })?;
    Ok(is_checked)
}

impl MarginOptions {
    pub fn are_given(&self) -> bool {
        self.margin.or(self.self_margin).is_some()
            || !self.pad.is_empty()
            || !self.pair_margin.is_empty()
            || self.ease_tight_pairs
    }

    /// The margin to give a query.
    pub fn general(&self) -> f32 {
        self.margin.unwrap_or(0.0)
    }

    pub fn lists(&self, cell: &Cell) -> Result<Lists> {
        let padding = self.pad.iter().map(|(link, padding)| Ok((cell.link(link)?, *padding)));
        let mut lists =
            Lists { padding: padding.collect::<Result<_>>().context("--pad")?, pairs: Vec::new() };
        for (names, margin) in &self.pair_margin {
            let pairs = cell.pairs(names, Second::LinkOrBody).context("--pair-margin")?;
            let [a, b] = names;
            ensure!(
                checks_any(cell, &pairs)?,
                "--pair-margin: {a:?} and {b:?} are not checked against each other, so they cannot keep a margin: \
                 the pair is left out or excused, or nothing moves one relative to the other"
            );
            lists.pairs.extend(pairs.into_iter().map(|pair| (pair, *margin)));
        }
        Ok(lists)
    }

    pub fn margins<'l>(&self, lists: &'l Lists) -> Margins<'l> {
        let margins = Margins::new().with_padding(&lists.padding).for_pairs(&lists.pairs);
        let margins = self.self_margin.into_iter().fold(margins, Margins::for_itself);
        if self.ease_tight_pairs { margins.easing_tight_pairs() } else { margins }
    }
}
