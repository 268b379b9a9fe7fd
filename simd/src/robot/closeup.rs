//! One pair seen from the frame of its moving side, as two trees of convex shapes.

use standoff_core::internal::{Transform, aabb};
use standoff_core::{Aabb, Shape, Vec3};

use super::blocks::{Block, Kind};
use super::convex::{Convex, Core, Cylinder, Twist};
use super::hulls::Hulls;
use super::kinematics::{Frames, of_lane};
use super::setting::{Pair, Setting};
use super::sides::{self, Sides};
use crate::lanes::Lanes;

/// Marks the number of an obstacle's piece, where there could be the place of a node.
const PIECE: u32 = 1 << 31;

#[derive(Clone, Copy)]
pub(super) enum Still<'s> {
    Part(&'s Hulls),
    Block(&'s Block<'s>),
}

pub(super) struct Closeup<'s, L> {
    pub moving: &'s Hulls,
    pub still: Still<'s>,
    /// The still side's frame and its motion, which is minus the moving side's.
    relative: Frames<L>,
    /// How far the moving side can leave its first-order motion, in any lane.
    pub bend: f32,
    /// Scales the robot's lengths to about 1.
    pub shrink: f32,
}

impl<'s, L> Closeup<'s, L> {
    /// `travel` gives how far each joint moves either way, if any does. `None` if only core can measure
    /// one of the two.
    #[inline(always)]
    pub fn new<const N: usize>(
        setting: &'s Setting<'s>,
        pair: Pair,
        frames: &[Frames<L>],
        travel: Option<impl Fn(usize) -> f32>,
    ) -> Option<Self>
    where
        L: Lanes<N>,
    {
        let sides = Sides::of(setting, pair);
        let still = match sides.still {
            sides::Still::Part(part) => Still::Part(part.hulls.as_deref()?),
            sides::Still::Block(block) => {
                block.obstacle.shape.as_ref().filter(|_| block.kind != Kind::Grid)?;
                Still::Block(block)
            }
        };
        let moving = sides.part.hulls.as_deref()?;
        Some(Self {
            moving,
            still,
            relative: sides.still_frame(frames).seen_from::<true, N>(&frames[sides.part.frame]),
            bend: sides.bend(frames, (moving.centre, moving.reach), travel),
            shrink: 1.0 / setting.exact.radius().max(f32::MIN_POSITIVE),
        })
    }

    #[inline(always)]
    pub fn frame<const N: usize>(&self, lane: usize) -> Transform
    where
        L: Lanes<N>,
    {
        self.relative.of_lane(lane)
    }

    #[inline(always)]
    pub fn twist<const N: usize>(&self, lane: usize) -> Twist
    where
        L: Lanes<N>,
    {
        let Frames { linear, angular, .. } = self.relative;
        Twist { linear: of_lane(linear, lane), angular: of_lane(angular, lane) }
    }

    pub fn roots(&self) -> [u32; 2] {
        [self.moving.root(), if let Still::Part(hulls) = self.still { hulls.root() } else { 0 }]
    }

    /// `None` if the obstacle is damaged, or has no pieces.
    #[inline(always)]
    pub fn shapes(&self, [moving, still]: [u32; 2]) -> Option<[Convex<'s>; 2]> {
        let still = match self.still {
            Still::Part(hulls) => hulls.node(still),
            Still::Block(block) => node_of(block, still)?,
        };
        Some([self.moving.node(moving), still])
    }

    /// Visits the pairs of nodes that the larger of two opens into, the one that seems nearest last. One of
    /// them must not be a piece.
    #[inline(always)]
    pub fn open(
        &self,
        [moving, still]: [u32; 2],
        [a, b]: &[Convex; 2],
        frame: &Transform,
        mut visit: impl FnMut([u32; 2]),
    ) -> Option<()> {
        let opens_moving =
            b.is_piece || (!a.is_piece && a.half.length_squared() >= b.half.length_squared());
        let target = frame.local_point(a.centre);
        let away =
            |bounds: &Aabb, point: Vec3| (bounds.closest_point(point) - point).length_squared();
        let children = match self.still {
            _ if opens_moving => {
                let other = aabb(b.centre - b.half, b.centre + b.half);
                let [first, second] = self.moving.children(moving)?;
                [first, second].map(|(child, bounds)| {
                    let centre = frame.local_point(bounds.center());
                    (
                        [child, still],
                        (other.closest_point(centre) - centre).length()
                            - bounds.half_extents().length(),
                    )
                })
            }
            Still::Part(hulls) => hulls
                .children(still)?
                .map(|(child, bounds)| ([moving, child], away(bounds, target))),
            Still::Block(Block { obstacle, .. }) => match obstacle.node(still)?.1 {
                Some([first, second]) => [
                    ([moving, first], away(&obstacle.node(first)?.0, target)),
                    ([moving, second], away(&obstacle.node(second)?.0, target)),
                ],
                None => {
                    obstacle.pieces(still)?.for_each(|piece| visit([moving, PIECE | piece]));
                    return Some(());
                }
            },
        };
        let nearer = usize::from(children[1].1 < children[0].1);
        visit(children[1 - nearer].0);
        visit(children[nearer].0);
        Some(())
    }
}

/// A first guess at the direction from one shape to another, which has its own frame in the first's.
#[inline(always)]
pub(super) fn towards([a, b]: &[Convex; 2], frame: &Transform) -> Vec3 {
    let from = frame.local_point(a.centre) - b.centre;
    let way = (from.max(-b.half).min(b.half) - from).try_normalize();
    frame.vector(way.or_else(|| (-from).try_normalize()).unwrap_or(Vec3::X))
}

#[inline(always)]
fn node_of<'s>(block: &'s Block<'s>, place: u32) -> Option<Convex<'s>> {
    let (obstacle, whole, piece) = (&block.obstacle, block.bounds, place & !PIECE);
    Some(match (block.kind, obstacle.shape.as_ref()?) {
        (Kind::Rounded, _) => Convex::new(Core::Cuboid, block.radius, &whole, true),
        (Kind::Cylinder, _) => {
            let (axes, radius, half_height) =
                (Transform::IDENTITY.axes, whole.max().x, whole.max().y);
            let cylinder = Cylinder { centre: Vec3::ZERO, axes, radius, half_height };
            Convex::new(Core::Cylinder(cylinder), 0.0, &whole, true)
        }
        (Kind::Tree, _) if place & PIECE == 0 => {
            Convex::new(Core::Cuboid, 0.0, &obstacle.node(place)?.0, false)
        }
        (Kind::Tree, Shape::Mesh(mesh)) => {
            let corners @ [a, b, c] = mesh.triangle(piece)?.corners();
            Convex::new(Core::Triangle(corners), 0.0, &aabb(a.min(b).min(c), a.max(b).max(c)), true)
        }
        (Kind::Tree, Shape::Cloud(cloud)) => {
            let point = *cloud.points().get(piece as usize)?;
            Convex::new(Core::Cuboid, cloud.radius(), &aabb(point, point), true)
        }
        _ => Convex::new(
            Core::Piece(obstacle, piece),
            obstacle.radius(piece)?,
            &obstacle.bounds,
            true,
        ),
    })
}
