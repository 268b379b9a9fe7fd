//! Takes two shapes apart into pairs of convex pieces, nearest first.

use super::Piece;
use crate::bvh::{self, MAX_DEPTH, Next, Tree};
use crate::math::{Transform, Vec3, min};
use crate::shape::{Convex, Element, Placed};
use crate::volume::{Aabb, ROUNDING};

/// A lower bound of the separation of anything in one box from anything in the other.
#[cfg_attr(not(target_os = "none"), inline)]
#[cfg_attr(target_os = "none", inline(never))]
pub(crate) fn box_gap(a: &Aabb, b: &Aabb) -> f32 {
    let gaps = a.gaps(b).min(Vec3::splat(f32::MAX));
    let largest = gaps.max_element();
    if largest > 0.0 {
        min(gaps.max(Vec3::ZERO).length(), f32::MAX) * (1.0 - ROUNDING)
    } else {
        largest * (1.0 + ROUNDING)
    }
}

/// The cost of the first shape's box against the second's, both along the axes of the given frame.
type Cost<'c> = dyn Fn(&Transform, &Aabb, &Aabb) -> f32 + 'c;

/// Visits the pairs of pieces whose boxes cost no more than the limit.
pub(crate) fn for_each_pair(
    a: &Placed,
    b: &Placed,
    limit: f32,
    cost: &Cost,
    visit: &mut dyn FnMut(&Piece, &Piece, f32) -> Next,
) {
    let mut next = Some(limit);
    for (a, b) in a.parts().flat_map(|a| b.parts().map(move |b| (a, b))) {
        let Some(limit) = next else { return };
        let both = Both([Side::new(&a), Side::new(&b)]);
        let (b_in_a, a_in_b) = (a.frame.local(&b.frame), b.frame.local(&a.frame));
        let rounding = Vec3::splat(ROUNDING * (a.travel + b.travel) + f32::MIN_POSITIVE);
        // A turned box grows, so the smaller one is turned.
        let cost = |places: [u32; 2]| match both.boxes(places) {
            [of_a, of_b] if extent(&of_a) >= extent(&of_b) => {
                cost(&a.frame, &of_a, &of_b.transformed(&b_in_a).padded(rounding))
            }
            [of_a, of_b] => cost(&b.frame, &of_a.transformed(&a_in_b).padded(rounding), &of_b),
        };
        bvh::search::<_, { 2 * MAX_DEPTH }>(&both, limit, cost, |[at_a, at_b], limit| {
            next =
                both.0[0].with_piece(at_a, |a| both.0[1].with_piece(at_b, |b| visit(a, b, limit)));
            next
        });
    }
}

fn extent(aabb: &Aabb) -> f32 {
    aabb.half_extents().max_element()
}

/// A mesh's tree, or a convex shape as a tree of one leaf.
struct Side<'p> {
    placed: &'p Placed<'p>,
    element: Element<'p>,
    nodes: &'p [bvh::Node],
    bounds: Aabb,
}

impl<'p> Side<'p> {
    fn new(placed: &'p Placed<'p>) -> Self {
        let element = placed.element();
        let (nodes, bounds) = match element {
            Element::Mesh(mesh) => (&*mesh.nodes, mesh.bounds()),
            Element::Convex(convex) => {
                (&[][..], convex.core_aabb().padded(Vec3::splat(convex.radius)))
            }
        };
        Self { placed, element, nodes, bounds }
    }

    fn bounds(&self, place: u32) -> Aabb {
        self.nodes.get(place as usize).map_or(self.bounds, |node| *node.bounds())
    }

    fn is_empty(&self) -> bool {
        matches!(self.element, Element::Mesh(_)) && self.nodes.is_empty()
    }

    fn with_piece(&self, place: u32, f: impl FnOnce(&Piece) -> Next) -> Next {
        let triangle;
        let convex = match self.element {
            Element::Convex(convex) => convex,
            Element::Mesh(mesh) => {
                triangle = mesh.triangle(self.nodes.get(place as usize)?.item()?)?;
                Convex::triangle(&triangle)
            }
        };
        f(&Piece { convex, frame: self.placed.frame, travel: self.placed.travel })
    }
}

/// The tree of pairs of nodes, in which the larger of each pair is opened.
struct Both<'p>([Side<'p>; 2]);

impl Both<'_> {
    fn boxes(&self, [a, b]: [u32; 2]) -> [Aabb; 2] {
        [self.0[0].bounds(a), self.0[1].bounds(b)]
    }
}

impl Tree for Both<'_> {
    type Place = [u32; 2];

    fn root(&self) -> Option<[u32; 2]> {
        (!self.0.iter().any(Side::is_empty)).then_some([0, 0])
    }

    fn children(&self, [a, b]: [u32; 2]) -> Option<[[u32; 2]; 2]> {
        let [of_a, of_b] = self.boxes([a, b]);
        match (self.0[0].nodes.children(a), self.0[1].nodes.children(b)) {
            (Some([first, second]), other) if other.is_none() || extent(&of_a) >= extent(&of_b) => {
                Some([[first, b], [second, b]])
            }
            (_, other) => other.map(|[first, second]| [[a, first], [a, second]]),
        }
    }
}
