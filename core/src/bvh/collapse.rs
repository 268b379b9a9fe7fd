//! Gathers the nodes of a binary tree into wide ones.

use super::Node;

/// The up to `WIDTH` subtrees that one wide node at `place` holds, and how many there are.
///
/// The largest box is opened first. A subtree of `leaf_size` items or fewer is left whole.
#[inline]
pub fn collapse<const WIDTH: usize>(
    nodes: &[Node],
    place: u32,
    leaf_size: u32,
) -> ([u32; WIDTH], usize) {
    let priority = |place: u32| {
        let node = &nodes[place as usize];
        if node.count() > leaf_size { crate::math::max(node.bounds.area(), 0.0) } else { -1.0 }
    };
    let (mut children, mut priorities) = ([place; WIDTH], [priority(place); WIDTH]);
    for len in 1..WIDTH {
        let largest =
            (1..len).fold(0, |best, i| if priorities[i] > priorities[best] { i } else { best });
        match super::children(nodes, children[largest]).filter(|_| priorities[largest] >= 0.0) {
            Some([first, second]) => {
                (children[largest], priorities[largest]) = (first, priority(first));
                (children[len], priorities[len]) = (second, priority(second));
            }
            None => return (children, len),
        }
    }
    (children, WIDTH)
}
