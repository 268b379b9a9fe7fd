//! Sampled poses in which two shapes come near and do not touch, and what the fit loses in each.

use glam::DVec3;
use rayon::prelude::*;
use standoff_core::internal::hull_trees::MOST_VERTICES;
use standoff_core::{Error, Hull, Pose, Separation, Shape, Solver, Vec3};

use super::flaw::{Flaw, NEGLIGIBLE};
use super::tree::{Node, Tree};
use crate::precision::{narrow, wide};
use crate::robot::colliders::{Collider, Colliders};
use crate::robot::poses::{Purpose, Sample, Sampler, rigid};
use crate::robot::skeleton::Skeleton;
use crate::robot::source::Mirror;
use crate::robot::truth::{Level, Pair, Solids, Truth};

/// Gaps in metres, each with the share of checks that it is taken to pass. A fit loses the difference
/// between the true gap's share and its own. Most checks have a margin of none, or of about a centimetre.
const PASSES: [(f32, f32); 7] = [
    (0.0, 0.0),
    (0.0006, 0.35),
    (0.002, 0.55),
    (0.004, 0.68),
    (0.009, 0.75),
    (0.012, 0.95),
    (NEAR, 1.0),
];

/// A wider gap than this passes every check.
pub(super) const NEAR: f32 = 0.02;

/// About how many times the meshes of two links are tested.
const TESTS: f64 = 24_000.0;

/// No one pair takes more of them than this.
const MOST_TESTS: f64 = 2400.0;

/// The most poses, and the most poses of single links, that are sampled.
const POSES: usize = 12_000;
const LINK_POSES: usize = 2_000_000;

/// This many of them show how often each pair comes near.
const FIRST_POSES: usize = 300;

/// Of two links with many shapes, this many pairs of shapes count in one pose.
const SHAPE_PAIRS: usize = 6;

/// The depth of an overlap only orders the work, so it need not be exact.
const SOLVER: Solver = Solver::new().with_iteration_limit(20);

pub(super) struct Encounter<'c> {
    sides: [Side<'c>; 2],
    /// The share that it stands for, of the poses in which its links do not touch.
    weight: f64,
    /// No less than the true gap.
    true_gap: f32,
    /// Pairs of places in the two trees that are too near, each with its gap when it was measured.
    near: Vec<([usize; 2], Option<Separation>)>,
    /// The nearest of those, and the flaw that it shows in each piece.
    worst: Option<([usize; 2], [Option<Flaw>; 2])>,
}

#[derive(Clone, Copy)]
struct Side<'c> {
    fit: &'c Fit,
    pose: Pose,
}

pub(super) enum Fit {
    /// A shape that is its own fit.
    Fixed(Shape<'static>),
    /// A place in the list of trees.
    Tree(usize, Mirror),
}

/// One collider as an encounter sees it.
pub(super) struct Member {
    fit: Fit,
    origin: Pose,
    solids: Solids,
}

impl Member {
    pub fn new(collider: &Collider, fit: Fit, all: &Colliders) -> Result<Self, Error> {
        let solids = Solids::new(std::slice::from_ref(collider), all)?;
        Ok(Self { fit, origin: rigid(collider.origin)?, solids })
    }

    fn is_tree(&self) -> bool {
        matches!(self.fit, Fit::Tree(..))
    }
}

/// `members` lists the colliders of each link.
pub(super) fn gather<'c>(
    members: &'c [Vec<Member>],
    pairs: &[Pair],
    truth: &Truth,
    skeleton: &Skeleton,
) -> Result<Vec<Encounter<'c>>, Error> {
    let has_tree = |link: &u16| members[usize::from(*link)].iter().any(Member::is_tree);
    let pairs: Vec<_> = pairs.iter().copied().filter(|pair| pair.iter().any(has_tree)).collect();
    let samples =
        Sampler::new(skeleton, Purpose::Fitting).take(POSES.min(LINK_POSES / members.len()))?;
    let is_near = |pair: Pair, sample: &Sample| truth.is_within(pair, sample, NEAR, Level::Hulls);
    // The error of an estimate from samples is least if each pair gets tests in proportion to the
    // root of how often it is near. It does if it stops when tests × poses reaches a constant.
    // Only the poses in which the pair is free count, since only those can be wrongly refused.
    let root_of_share = |&pair: &Pair| {
        let near = samples.iter().take(FIRST_POSES).filter(|sample| is_near(pair, sample)).count();
        (near as f64 / FIRST_POSES as f64).sqrt()
    };
    let roots: Vec<_> = pairs.par_iter().map(root_of_share).collect();
    let enough = (TESTS / roots.iter().sum::<f64>()).min(MOST_TESTS).powi(2);
    let of_pair = |&pair: &Pair| {
        let (mut found, mut tests, mut free) = (Vec::new(), 0.0, 0.0);
        for sample in &samples {
            free += 1.0;
            if is_near(pair, sample) {
                tests += 1.0;
                if truth.is_within(pair, sample, 0.0, Level::Meshes) {
                    free -= 1.0;
                } else {
                    let [a, b] =
                        pair.map(usize::from).map(|link| (&members[link][..], sample.links[link]));
                    found.extend(near_members(a, b).take(SHAPE_PAIRS));
                }
            }
            if tests * free >= enough || tests >= MOST_TESTS {
                break;
            }
        }
        found.into_iter().map(move |sides| Encounter::new(sides, 1.0 / free))
    };
    Ok(pairs.par_iter().flat_map_iter(of_pair).collect())
}

fn near_members<'c>(
    (of_a, link_a): (&'c [Member], Pose),
    (of_b, link_b): (&'c [Member], Pose),
) -> impl Iterator<Item = [Side<'c>; 2]> {
    let all = of_a.iter().flat_map(move |a| of_b.iter().map(move |b| (a, b)));
    all.filter(|(a, b)| a.is_tree() || b.is_tree())
        .filter(move |(a, b)| {
            Solids::is_within((&a.solids, link_a), (&b.solids, link_b), NEAR, Level::Hulls)
        })
        .map(move |(a, b)| {
            [(a, link_a), (b, link_b)]
                .map(|(member, link)| Side { fit: &member.fit, pose: link * member.origin })
        })
}

impl<'c> Encounter<'c> {
    fn new(sides: [Side<'c>; 2], weight: f64) -> Self {
        Self { sides, weight, true_gap: NEAR, near: vec![([0; 2], None)], worst: None }
    }

    /// Whether the fit still loses anything here.
    pub fn is_open(&self) -> bool {
        !self.near.is_empty()
    }

    /// Each flaw, with its tree and its place there.
    pub fn flaws(&self) -> impl Iterator<Item = (usize, usize, &Flaw)> {
        self.worst.iter().flat_map(|(places, flaws)| {
            (0..2).filter_map(|side| match *self.sides[side].fit {
                Fit::Tree(tree, _) => Some((tree, places[side], flaws[side].as_ref()?)),
                Fit::Fixed(_) => None,
            })
        })
    }

    /// Finds the nearest pair of pieces again, if those that were nearest have been refined. Refining
    /// only widens a gap, so an old gap is a bound and the others can wait.
    pub fn update(&mut self, trees: &[Tree]) {
        let refined = |places: [usize; 2]| {
            (0..2).find_map(|side| Some((side, self.sides[side].refined(places[side], trees)?)))
        };
        if self.worst.is_some_and(|(places, _)| refined(places).is_none()) {
            return;
        }
        self.worst = None;
        let gap = |found: &Option<Separation>| found.map_or(f32::MIN, |found| found.value);
        while let Some(least) = (0..self.near.len())
            .min_by(|&i, &j| gap(&self.near[i].1).total_cmp(&gap(&self.near[j].1)))
        {
            let (places, found) = self.near[least];
            let next = match (refined(places), found) {
                (None, Some(found)) => return self.blame(places, &found, trees),
                (None, None) => vec![places],
                (Some((0, new)), _) => new.iter().map(|&place| [place, places[1]]).collect(),
                (Some((_, new)), _) => new.iter().map(|&place| [places[0], place]).collect(),
            };
            self.near.swap_remove(least);
            for places in next {
                let found = refined(places).is_none().then(|| self.measure(places, trees));
                if gap(&found) < self.true_gap {
                    self.near.push((places, found));
                }
            }
        }
    }

    fn measure(&self, places: [usize; 2], trees: &[Tree]) -> Separation {
        let (mut of_a, mut of_b) = ([Vec3::ZERO; MOST_VERTICES], [Vec3::ZERO; MOST_VERTICES]);
        let (a, radius_a) = self.sides[0].core(places[0], trees, &mut of_a);
        let (b, radius_b) = self.sides[1].core(places[1], trees, &mut of_b);
        let mut found = { SOLVER }.separation(&a.at(self.sides[0].pose), &b.at(self.sides[1].pose));
        found.value -= radius_a + radius_b;
        found.point_a += found.normal * radius_a;
        found.point_b -= found.normal * radius_b;
        found
    }

    /// Shares the loss between two pieces by how far each stands from its mesh there.
    fn blame(&mut self, places: [usize; 2], found: &Separation, trees: &[Tree]) {
        // The middle of an overlap is in both pieces, and cannot be in both meshes.
        let middle = (found.point_a + found.point_b) * 0.5;
        let points = [found.point_a, found.point_b];
        let [(on_a, of_a), (on_b, of_b)] = [0, 1].map(|side| {
            let flaw = self.sides[side]
                .flaw_at(if found.value > 0.0 { points[side] } else { middle }, trees);
            flaw.map_or((points[side], None), |(on_mesh, flaw)| (on_mesh, Some(flaw)))
        });
        self.true_gap = self.true_gap.min((on_a - on_b).length());
        let lost = self.weight * f64::from(passes(self.true_gap) - passes(found.value));
        let excess: f64 = [of_a, of_b].iter().flatten().map(|flaw| flaw.weight).sum();
        // Where many pairs of pieces are too near, mending one wins only a part.
        let each = lost / excess / (self.near.len() as f64).sqrt();
        let stands_off = |flaw: &Flaw| flaw.nearest.distance > NEGLIGIBLE;
        if each > 0.0 && [of_a, of_b].iter().flatten().any(stands_off) {
            let weighed = |flaw: Flaw| Flaw { weight: flaw.weight * each, ..flaw };
            self.worst = Some((places, [of_a, of_b].map(|flaw| flaw.map(weighed))));
        } else {
            self.near.clear();
        }
    }
}

impl Side<'_> {
    /// The places that have taken over from this one, unless it still holds a piece.
    fn refined<'t>(&self, place: usize, trees: &'t [Tree]) -> Option<&'t [usize]> {
        let Fit::Tree(tree, _) = *self.fit else { return None };
        match &trees[tree].nodes[place] {
            Node::Piece(_) => None,
            Node::Cut(halves) => Some(halves),
            Node::Tightened(next) => Some(std::slice::from_ref(next)),
        }
    }

    /// A piece as a shape and a radius around that. Its vertices are kept in `room`.
    fn core<'r>(&self, place: usize, trees: &[Tree], room: &'r mut [Vec3]) -> (Shape<'r>, f32) {
        match self.fit {
            Fit::Fixed(shape) => (shape.clone(), 0.0),
            &Fit::Tree(tree, mirror) => {
                let (vertices, radius) =
                    &trees[tree].piece(place).expect("it is not refined").local;
                let room = &mut room[..vertices.len()];
                room.iter_mut().zip(vertices).for_each(|(kept, &at)| *kept = at * mirror.factors());
                (Hull::borrowed(room, &[]).expect("a piece has finite vertices").into(), *radius)
            }
        }
    }

    /// The nearest point of the mesh, and a flaw that weighs its distance in metres.
    fn flaw_at(&self, world: Vec3, trees: &[Tree]) -> Option<(Vec3, Flaw)> {
        let Fit::Tree(tree, mirror) = *self.fit else { return None };
        let grid = &trees[tree].grid;
        let local: DVec3 = wide(self.pose.inverse().transform_point(world) * mirror.factors());
        let point = grid.in_steps(local);
        let flaw = Flaw { point, nearest: grid.nearest(point), weight: 0.0 };
        let on_mesh =
            self.pose.transform_point(narrow(grid.local(flaw.nearest.point)) * mirror.factors());
        Some((on_mesh, Flaw { weight: flaw.excess() * grid.step, ..flaw }))
    }
}

fn passes(gap: f32) -> f32 {
    let stretch = PASSES.windows(2).find(|ends| gap < ends[1].0);
    stretch.map_or(1.0, |ends| {
        let [(from, low), (to, high)] = [ends[0], ends[1]];
        low + (high - low) * ((gap - from) / (to - from)).max(0.0)
    })
}
