//! Packs a node of four boxes into 64 bytes.
//!
//! A node's boxes lie on a grid of 255 cells a side, one byte for each face, rounded outward
//! (Ylitie, Karras and Laine, "Efficient Incoherent Ray Traversal on GPUs Through Compressed Wide
//! BVHs", 2017). Its four words are the grid's corner, the low faces, the high faces and the links.
//! The first three each end with a cell's size along one axis.

use standoff_core::Axis;
use standoff_core::internal::{Link, NO_LINK, WideNode};

/// A `vec4<u32>`, the unit that the scene's buffers are counted in.
pub(super) type Word = [u32; 4];

/// Links to nothing.
pub(super) const NONE: u32 = u32::MAX;
/// Marks a link to an instance. A link below this is a node's place in the scene's buffer.
pub(super) const INSTANCE: u32 = 1 << 30;
/// Marks a link to the triangles from some place on.
pub(super) const TRIANGLE: u32 = 1 << 31;
pub(super) const WIDTH: usize = 4;
pub(super) const NODE_WORDS: usize = 4;
const CELLS: f64 = 255.0;

/// `relink` gives the device's form of each link that is in use.
pub(super) fn pack(node: &WideNode<WIDTH>, relink: impl Fn(Link) -> u32) -> [Word; NODE_WORDS] {
    let whole = node.whole();
    let [x, y, z] = Axis::ALL.map(|axis| {
        let [start, end] = [whole.min()[axis], whole.max()[axis]].map(f64::from);
        let cell = (((end - start) / CELLS) as f32).next_up().max(f32::MIN_POSITIVE);
        let (mut lows, mut highs) = ([0; WIDTH], [0; WIDTH]);
        for (lane, _) in node.used() {
            let [low, high] = [0, 1].map(|side| {
                (f64::from(node.planes[2 * axis as usize + side][lane]) - start) / f64::from(cell)
            });
            (lows[lane], highs[lane]) = (low as u8, high.ceil() as u8);
        }
        let corner = whole.min()[axis].to_bits();
        ([corner, u32::from_le_bytes(lows), u32::from_le_bytes(highs)], cell.to_bits())
    });
    let [corner, lows, highs] =
        [0, 1, 2].map(|word| [x.0[word], y.0[word], z.0[word], [x.1, y.1, z.1][word]]);
    [
        corner,
        lows,
        highs,
        node.children.map(|link| if link == NO_LINK { NONE } else { relink(link) }),
    ]
}
