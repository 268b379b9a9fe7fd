//! What the gap of two convex pieces in one pose proves about the poses around it.
//!
//! Two pieces are apart by at least the gap between their shadows on any direction, and `speed` bounds
//! how that gap changes. The *floor* is the gap that they must keep, and the *room* is what they have
//! above it.
//!
//! **The one rule for a pair inside its margin** is about pieces, never whole bodies. Two pieces that
//! are outside the margin stay outside. Two that are inside may back out or move along: their floor is
//! the gap that they had where they were found inside, less a small *dip*. That place is remembered, not
//! the gap, so no edit to the scope can earn them a second dip.

use super::kinematics::Posture;
use super::speed::{Ball, Chain, Sway};
use crate::math::{Transform, Vec3, max, min, sqrt};
use crate::shape::{Convex, Piece};
use crate::volume::ROUNDING;

/// A motion stops within this distance of the margin, as a share of the robot's reach. A pair that
/// starts inside the margin may dip this much on its way out.
pub const MOTION_SLOP: f32 = 2e-4;

/// The slop is never less than this many times the rounding of one link's position. A pair has two
/// sides, so rounding then takes no more than a quarter of the slop from its gap.
const LEAST_SLOP: f32 = 8.0 * ROUNDING;

/// The dip, as a share of the slop. The rest is for rounding, by which the true gap is wider.
pub(super) const DIP: f32 = 0.75;

/// A dip leaves at least this share of a gap, so it never makes contact.
const GAP_KEPT: f32 = 0.5;

/// A pair counts as *not closing* if it closes by no more than this share of how far it can move. It
/// is about ten times what rounding can do to a direction in a long chain.
pub(super) const GRAZING: f32 = 2e-4;

impl Posture<'_> {
    /// The slop in this pose, for a robot of this radius.
    pub fn slop(&self, radius: f32) -> f32 {
        slop(radius, self.magnitude)
    }
}

/// The slop in poses whose rounding has this magnitude.
#[inline]
pub(super) fn slop(radius: f32, magnitude: f32) -> f32 {
    max(MOTION_SLOP * radius, LEAST_SLOP * magnitude)
}

/// The floor of two pieces that had the gap `began` where they were found inside their margin.
pub(super) fn dipped(began: f32, dip: f32) -> f32 {
    if began > 0.0 { max(began - dip, GAP_KEPT * began) } else { began - dip }
}

/// A piece as it lay when the frame that carries it, now at `carrier`, was at `earlier`.
#[inline(never)]
pub(super) fn moved_back<'s>(
    piece: &Piece<'s>,
    carrier: &Transform,
    earlier: &Transform,
) -> Piece<'s> {
    if carrier == earlier {
        return *piece;
    }
    Piece { frame: earlier.then(&carrier.local(&piece.frame)), ..*piece }
}

/// Two pieces on a straight path in joint space. *Time* is the share of that path, from this pose on.
pub(super) struct Approach<'p> {
    /// The moving piece's core, and the rest in that piece's own frame.
    core: Convex<'p>,
    centre: Vec3,
    towards: Vec3,
    turning: Vec3,
    /// How fast the gap shrinks because the centre moves, rounding included.
    closing: f32,
    /// Over the whole path.
    sway: Sway,
}

impl<'p> Approach<'p> {
    /// `normal` is a unit direction from the pair's first piece to its second.
    #[inline]
    pub fn new(
        posture: &Posture,
        chain: &Chain,
        [from, to]: [&[f32]; 2],
        pieces: [&Piece<'p>; 2],
        normal: Vec3,
    ) -> Option<Self> {
        let ([moving, _], towards) = chain.facing(pieces, normal);
        let (ball, mut sway) = (Ball::around(moving), Sway::default());
        let (mut closing, mut turning) = (0.0, Vec3::ZERO);
        chain.each_hinge(posture, |hinge| {
            let joint = hinge.joint as usize;
            let amount =
                to.get(joint).zip(from.get(joint)).map_or(f32::NAN, |(to, from)| to - from);
            if amount != 0.0 {
                let effect = hinge.effect(&ball, towards, posture.tilt);
                closing += effect.closing * amount;
                turning += effect.turning * amount;
                sway.add(&effect.lever, amount.abs());
            }
        })?;
        Some(Self {
            core: Convex { radius: 0.0, ..moving.convex },
            centre: moving.convex.core_aabb().center(),
            towards: moving.frame.local_vector(towards),
            turning: moving.frame.local_vector(turning),
            closing: closing + sway.rounding,
            sway,
        })
    }

    /// The most that the gap can shrink by in `time`; negative if it must then have grown.
    pub fn loss(&self, time: f32) -> f32 {
        min(self.straight_loss(time) + self.sway.bend * time * time, self.distance_in(time))
    }

    /// How far the moving piece can go in `time`, in any direction.
    pub fn distance_in(&self, time: f32) -> f32 {
        self.sway.distance * time
    }

    /// A time up to `wanted` in which the gap shrinks by no more than `room`.
    pub fn stride(&self, room: f32, wanted: f32) -> f32 {
        if self.distance_in(wanted) <= room {
            return wanted;
        }
        let room = max(room, 0.0);
        // The straight part of the loss is convex in time and starts at zero, so it lies below its chord.
        let up_to = |trial: f32| {
            let (slope, bend) = (self.straight_loss(trial) / trial, self.sway.bend);
            let root = sqrt(slope * slope + 4.0 * bend * room);
            let time = if slope > 0.0 {
                2.0 * room / (slope + root)
            } else {
                (root - slope) / (2.0 * bend)
            };
            if slope * trial + bend * trial * trial <= room {
                trial
            } else {
                min(max(time, 0.0), trial)
            }
        };
        let mut stride = max(up_to(wanted), room / self.sway.distance);
        // A shorter chord follows a piece that rolls more closely.
        if stride < 0.25 * wanted && self.core.extent != Vec3::ZERO {
            stride = max(up_to(max(3.0 * stride, wanted / 1024.0)), stride);
        }
        if stride >= wanted { wanted } else { stride * (1.0 - ROUNDING) }
    }

    /// Whether the gap shrinks by no more than grazing, and no more than `most`, within `time`.
    pub fn is_not_closing(&self, time: f32, most: f32) -> bool {
        self.loss(time)
            <= min(GRAZING * self.distance_in(time) + 2.0 * self.sway.rounding * time, most)
    }

    /// What the gap would shrink by in `time`, if every point kept its velocity.
    #[inline(never)]
    fn straight_loss(&self, time: f32) -> f32 {
        let mut loss = time * self.closing;
        if self.turning != Vec3::ZERO {
            let Some(direction) = (self.towards + self.turning * time).try_normalize() else {
                return f32::INFINITY;
            };
            let (foremost, leading) =
                (self.core.outer_support(self.towards), self.core.outer_support(direction));
            // The point that will lead is no farther ahead now than the one that leads now.
            loss += min(self.towards.dot(leading - foremost), 0.0)
                + time * self.turning.dot(leading - self.centre);
        }
        if loss.is_nan() { f32::INFINITY } else { loss }
    }
}
