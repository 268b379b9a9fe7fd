//! A plane while a survey is still adding pieces to it.

use super::changes::Threat;
use super::plane::{Plane, Pull};
use super::watch::Packed;
use crate::digest::Digest;
use crate::math::{Vec3, clamp, max, min, sqrt};
use crate::robot::speed::{Ball, Hinge};
use crate::shape::{Convex, Core, Piece};
use crate::volume::ROUNDING;

/// The range of the tilts at which pieces are sampled. Within it, a piece that has room r and size s
/// is sampled at √(r / s), where a round one has rolled about as far as its room allows.
const TILTS: [f32; 2] = [0.03, 0.6];

/// Pieces join a plane if that leaves it this share of its room.
const ROOM_KEPT: f32 = 0.9;

/// The support points of the moving piece that a draft takes for it.
pub(super) const SUPPORTS: u32 = 5;

/// What two pieces must keep.
#[derive(Clone, Copy, Debug)]
pub(super) struct Terms {
    pub item: Packed,
    pub margin: f32,
    /// For pieces that have leave to be inside the margin: the gap that they must keep if the joints
    /// have no errors.
    pub dipped: Option<f32>,
    pub cushion: f32,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Draft {
    pub terms: Terms,
    /// Holds the cores of all its moving pieces.
    pub ball: Ball,
    pub normal: Vec3,
    tilt: f32,
    /// How far the moving pieces extend from the ball's centre: along the normal, and tilted four ways.
    heights: [f32; SUPPORTS as usize],
    /// How far the still pieces are from that centre, along the normal.
    wall: f32,
    /// The name of the moving piece that it took in last, if that has one.
    last: Option<[u32; 2]>,
}

impl Draft {
    /// The plane of two pieces whose shadows on `normal` are `gap` apart.
    pub fn new(moving: &Piece, normal: Vec3, gap: f32, terms: Terms) -> Self {
        let ball = Ball::around(moving);
        let room = max(gap - terms.dipped.unwrap_or(terms.margin), 0.0);
        let tilt = clamp(sqrt(room / ball.radius), TILTS[0], TILTS[1]);
        let mut draft =
            Self { terms, ball, normal, tilt, heights: [0.0; 5], wall: 0.0, last: name(moving) };
        draft.heights = draft.heights_of(moving);
        Self { wall: draft.heights[0] + gap, ..draft }
    }

    pub fn gap(&self) -> f32 {
        self.wall - self.heights[0]
    }

    pub fn room(&self) -> f32 {
        self.gap() - self.terms.dipped.unwrap_or(self.terms.margin)
    }

    /// A point that is as far along the normal as any of the moving pieces.
    pub fn top(&self) -> Piece<'static> {
        let point = Piece::point(self.ball.centre + self.normal * self.heights[0]);
        Piece { magnitude: point.magnitude + self.ball.magnitude, ..point }
    }

    /// A piece is visited with each of the triangles near it in turn, and need be taken in only once.
    pub fn has_just_taken(&self, moving: &Piece) -> bool {
        self.last.is_some() && self.last == name(moving)
    }

    /// Takes in still pieces that are `gap` beyond that point.
    pub fn keep_gap(&mut self, gap: f32) {
        self.wall = min(self.heights[0] + gap, self.wall);
    }

    fn across(&self) -> [Vec3; 2] {
        let first = self.normal.perpendicular().try_normalize().unwrap_or(Vec3::ZERO);
        [first, self.normal.cross(first)]
    }

    #[inline(never)]
    fn heights_of(&self, moving: &Piece) -> [f32; 5] {
        let core = Convex { radius: 0.0, ..moving.convex };
        let [x, y] = self.across().map(|across| across * self.tilt);
        let offset = moving.frame.origin - self.ball.centre;
        [Vec3::ZERO, x, -x, y, -y].map(|tilt| {
            let direction = self.normal + tilt;
            let local = moving.frame.local_vector(direction);
            core.outer_support(local).dot(local) + offset.dot(direction) + moving.convex.radius
        })
    }

    /// Takes in two more pieces whose shadows on the normal are `gap` apart, if that costs little room.
    pub fn join(&mut self, moving: &Piece, gap: f32, terms: &Terms) -> bool {
        let dipped = self.terms.dipped.zip(terms.dipped).map(|(own, other)| max(own, other));
        let (margin, least) = (max(self.terms.margin, terms.margin), ROOM_KEPT * self.room());
        if !(least > 0.0 && gap - dipped.unwrap_or(margin) >= least) {
            return false;
        }
        let (own, heights) = (Ball::around(moving), self.heights_of(moving));
        let radius = max((own.centre - self.ball.centre).length() + own.radius, self.ball.radius);
        let joint = Self {
            terms: Terms {
                margin,
                dipped,
                cushion: max(self.terms.cushion, terms.cushion),
                ..*terms
            },
            ball: Ball { radius, magnitude: max(own.magnitude, self.ball.magnitude), ..self.ball },
            heights: core::array::from_fn(|at| max(heights[at], self.heights[at])),
            wall: min(heights[0] + gap, self.wall),
            last: name(moving),
            ..*self
        };
        let is_good = joint.room() >= least;
        if is_good {
            *self = joint;
        }
        is_good
    }

    /// The plane, with no pulls yet, and what makes the pull of each hinge. `tilt` is the posture's.
    pub fn finish(&self, tilt: f32) -> (Plane, impl Fn(&Hinge, f32) -> Pull) {
        let [level, tilted @ ..] = self.heights;
        let [right, left, up, down] = tilted.map(|height| (height - level) / self.tilt);
        // A tilt costs one slope in one direction and another in the other. Their mean is a first-order
        // term like any other, and only their difference needs the size of the tilt.
        let mean = [0.5 * (right - left), 0.5 * (up - down)];
        let rounding = 2.0 * ROUNDING * (self.ball.radius + level.abs());
        let floor = self.terms.dipped.unwrap_or(self.terms.margin);
        let plane = Plane {
            watch: 0,
            item: self.terms.item,
            hinges: 0,
            normal: self.normal,
            room: self.room() - rounding,
            floor,
            cushion: self.terms.cushion,
            spread: [0.5 * (right + left), 0.5 * (up + down)].map(|spread| max(spread, 0.0)),
            most_tilt: self.tilt,
            beyond: 2.0 * self.ball.radius,
            first_room: 0.0,
            now: 0.0,
            least: 0.0,
            threat: Threat::default(),
            is_tight: 1,
        };
        let (ball, normal, across) = (self.ball, self.normal, self.across());
        let pull = move |hinge: &Hinge, anchor: f32| {
            let effect = hinge.effect(&ball, normal, tilt);
            let tilts = across.map(|across| across.dot(effect.turning));
            let closing = effect.closing + mean[0] * tilts[0] + mean[1] * tilts[1];
            Pull { joint: hinge.joint, anchor, closing, tilts, lever: effect.lever, towards: 0.0 }
        };
        (plane, pull)
    }
}

/// A digest that tells the pieces and covers of trees of hulls apart.
#[inline(never)]
fn name(piece: &Piece) -> Option<[u32; 2]> {
    let Core::Grid(hull) = piece.convex.core else { return None };
    let mut digest = Digest::EMPTY;
    hull.identify(&mut digest);
    digest.words(core::slice::from_ref(&piece.frame));
    Some(digest.summary())
}
