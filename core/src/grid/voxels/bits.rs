//! One bit for each cell of a box, with summaries that let a search skip what is uniform.
//!
//! A *node* of level 0 is a *brick* of 4 × 4 × 4 cells, and one of each higher level is 4 × 4 × 4 nodes
//! of the level below. A *mask* has a bit for each of those 64 children: bit x + 4y + 16z. A brick is
//! one mask. A higher node is two: the children in which any cell is set, and those in which all are.
//!
//! The words start with where each level starts. Then come the levels' nodes, X fastest and Z slowest.

use crate::math::scramble;

/// Six levels hold `MOST_SIDE` cells a side.
pub(crate) const LEVELS: usize = 6;

pub(crate) const MOST_SIDE: u32 = 1 << (2 * LEVELS);

/// The number of cells along each axis.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Sides(pub [u16; 3]);

impl Sides {
    #[inline(always)]
    pub const fn cells(self) -> [u32; 3] {
        [self.0[0] as u32, self.0[1] as u32, self.0[2] as u32]
    }

    /// The number of nodes of a level along each axis.
    #[inline(always)]
    pub const fn nodes(self, level: u32) -> [u32; 3] {
        let ([x, y, z], shift) = (self.cells(), 2 * level + 2);
        let rest = (1 << shift) - 1;
        [(x + rest) >> shift, (y + rest) >> shift, (z + rest) >> shift]
    }

    /// The lowest level that has only one node.
    #[inline(always)]
    pub const fn top(self) -> u32 {
        let [x, y, z] = self.cells();
        (x.saturating_sub(1) | y.saturating_sub(1) | z.saturating_sub(1) | 1).ilog2() / 2
    }

    /// The word at which a level starts.
    pub const fn start(self, level: u32) -> usize {
        let (mut start, mut below) = (LEVELS, 0);
        while below < level && below <= self.top() {
            let [x, y, z] = self.nodes(below);
            start += x as usize * y as usize * z as usize * node_words(below);
            below += 1;
        }
        start
    }

    pub const fn words(self) -> usize {
        self.start(LEVELS as u32)
    }

    /// Every node of a level.
    pub fn each_node(self, level: u32) -> impl Iterator<Item = [u32; 3]> {
        let [columns, rows, layers] = self.nodes(level);
        (0..layers)
            .flat_map(move |z| (0..rows).flat_map(move |y| (0..columns).map(move |x| [x, y, z])))
    }

    /// The children of a node that have any cell of the box.
    pub fn children(self, level: u32, node: [u32; 3]) -> u64 {
        window_mask(level, node, &[[0; 3], self.cells().map(|side| side.saturating_sub(1))])
    }
}

#[inline(always)]
const fn node_words(level: u32) -> usize {
    if level == 0 { 2 } else { 4 }
}

/// Which children of a node have any cell set, and which have all.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Masks {
    pub any: u64,
    pub all: u64,
}

/// The bits of a box, to read.
#[derive(Clone, Copy)]
pub(crate) struct Bits<'b> {
    pub words: &'b [u32],
    pub sides: Sides,
}

impl Bits<'_> {
    /// A node that is missing counts as all set, which is the safe side.
    #[inline(always)]
    pub fn masks(&self, level: u32, node: [u32; 3]) -> Masks {
        let at = self.place(level, node);
        let any = self.mask(at);
        Masks { any, all: if level == 0 { any } else { self.mask(at.wrapping_add(2)) } }
    }

    #[inline(always)]
    pub fn is_set(&self, cell: [u32; 3]) -> bool {
        self.masks(0, cell.map(|at| at >> 2)).any & bit(cell) != 0
    }

    /// Whether no cell is set in the window, which is its first and its last cell. It gives up, and says
    /// no, after a few nodes.
    #[inline(always)]
    pub fn are_clear(&self, window: &[[u32; 3]; 2]) -> bool {
        const MOST_NODES: u32 = 16;
        // It starts at the lowest node that holds the whole window.
        let [first, last] = window;
        let top =
            ((first[0] ^ last[0]) | (first[1] ^ last[1]) | (first[2] ^ last[2]) | 1).ilog2() / 2;
        let (mut level, mut node) = (top, first.map(|at| at >> (2 * top + 2)));
        // For each level, the children of its present node that are still to come.
        let mut waiting = [0; LEVELS];
        for _ in 0..MOST_NODES {
            let (Masks { any, all }, within) =
                (self.masks(level, node), window_mask(level, node, window));
            if all & within != 0 {
                return false;
            }
            let mut children = any & within;
            while children == 0 {
                if level >= top {
                    return true;
                }
                (level, node) = (level + 1, node.map(|at| at >> 2));
                children = waiting[level as usize % LEVELS];
            }
            waiting[level as usize % LEVELS] = children & (children - 1);
            (level, node) = (level - 1, child(node, children.trailing_zeros()));
        }
        false
    }

    /// Whether the summaries are those of the cells, as a model file's must be.
    pub fn is_sound(&self) -> bool {
        let Self { words, sides } = *self;
        let agrees = |level: u32, node: [u32; 3]| {
            let (own, above) =
                (self.masks(level, node), self.masks(level + 1, node.map(|at| at >> 2)));
            (own.any != 0, own.all == u64::MAX)
                == (above.any & bit(node) != 0, above.all & bit(node) != 0)
        };
        words.len() == sides.words()
            && (0..LEVELS as u32)
                .zip(words)
                .all(|(level, &start)| start as usize == sides.start(level))
            && (0..sides.top()).all(|level| sides.each_node(level).all(|node| agrees(level, node)))
    }

    #[inline(always)]
    fn place(&self, level: u32, [x, y, z]: [u32; 3]) -> usize {
        let [columns, rows, _] = self.sides.nodes(level);
        let start = self.words.get(level as usize).map_or(usize::MAX / 2, |&start| start as usize);
        start.wrapping_add(((z * rows + y) * columns + x) as usize * node_words(level))
    }

    #[inline(always)]
    fn mask(&self, at: usize) -> u64 {
        let words = self.words.get(at..).and_then(<[u32]>::first_chunk);
        words.map_or(u64::MAX, |&[low, high]| u64::from(low) | u64::from(high) << 32)
    }
}

/// The bits of a box, to change.
pub(crate) struct BitsMut<'b> {
    pub words: &'b mut [u32],
    pub sides: Sides,
    /// Follows every change, so that no one need go through the cells to see that there was one.
    pub digest: &'b mut u64,
}

impl BitsMut<'_> {
    #[inline(always)]
    pub fn read(&self) -> Bits<'_> {
        Bits { words: self.words, sides: self.sides }
    }

    /// Sets every cell, or none.
    pub fn fill(&mut self, is_set: bool) {
        let sides = self.sides;
        self.words.fill(0);
        for (level, start) in (0..LEVELS as u32).zip(&mut *self.words) {
            *start = sides.start(level) as u32;
        }
        *self.digest = 0;
        if is_set {
            sides.each_node(0).for_each(|brick| self.change(brick, |_| sides.children(0, brick)));
        }
    }

    /// Changes the cells of one brick.
    #[inline(always)]
    pub fn change(&mut self, brick: [u32; 3], change: impl FnOnce(u64) -> u64) {
        let old = self.read().masks(0, brick).any;
        let new = change(old);
        if new != old {
            self.replace(brick, old, new);
        }
    }

    #[inline(never)]
    fn replace(&mut self, mut node: [u32; 3], old: u64, new: u64) {
        let at = self.read().place(0, node);
        let salt = scramble(at as u64);
        *self.digest ^= scramble(old ^ salt) ^ scramble(new ^ salt);
        self.write(at, new);
        let mut own = Masks { any: new, all: new };
        for level in 1..=self.sides.top() {
            let child = bit(node);
            node = node.map(|at| at >> 2);
            let old = self.read().masks(level, node);
            let with = |mask: u64, is_set: bool| if is_set { mask | child } else { mask & !child };
            own =
                Masks { any: with(old.any, own.any != 0), all: with(old.all, own.all == u64::MAX) };
            if own == old {
                break;
            }
            let at = self.read().place(level, node);
            self.write(at, own.any);
            self.write(at + 2, own.all);
        }
    }

    fn write(&mut self, at: usize, mask: u64) {
        if let Some(words) = self.words.get_mut(at..).and_then(<[u32]>::first_chunk_mut) {
            *words = [mask as u32, (mask >> 32) as u32];
        }
    }
}

/// The bit that stands for a cell or a node in the mask of its parent.
#[inline(always)]
pub(crate) fn bit([x, y, z]: [u32; 3]) -> u64 {
    1 << ((x & 3) | (y & 3) << 2 | (z & 3) << 4)
}

/// The child of `node` that has this bit's number.
#[inline(always)]
pub(crate) fn child([x, y, z]: [u32; 3], number: u32) -> [u32; 3] {
    [x << 2 | number & 3, y << 2 | number >> 2 & 3, z << 2 | number >> 4]
}

/// The children from the first to the last on each axis, which are counted from 0 to 3.
#[inline(always)]
pub(super) fn range_mask([first, last]: [[u32; 3]; 2]) -> u64 {
    let row = (2u64 << last[0]) - (1 << first[0]);
    let rows = (16u64 << (4 * last[1])) - (1 << (4 * first[1]));
    let layers = (u64::MAX >> (48 - 16 * last[2])) & (u64::MAX << (16 * first[2]));
    (row * 0x1111_1111_1111_1111) & (rows * 0x0001_0001_0001_0001) & layers
}

/// The least range that holds a mask, which must not be empty.
#[inline(always)]
pub(super) fn range_of(mask: u64) -> [[u32; 3]; 2] {
    let halves = mask as u32 | (mask >> 32) as u32;
    let layer = (halves | halves >> 16) & 0xffff;
    let row = (layer | layer >> 4 | layer >> 8 | layer >> 12) & 0xf;
    [
        [row.trailing_zeros() & 3, layer.trailing_zeros() >> 2 & 3, mask.trailing_zeros() >> 4 & 3],
        [(row | 1).ilog2(), (layer | 1).ilog2() >> 2, (mask | 1).ilog2() >> 4],
    ]
}

/// The children of a node that have a cell in the window, given as its first and its last cell. The
/// node itself must have one.
#[inline(always)]
pub(super) fn window_mask(level: u32, node: [u32; 3], window: &[[u32; 3]; 2]) -> u64 {
    let within = |[x, y, z]: [u32; 3]| {
        let own = |cell: u32, node: u32| (cell >> (2 * level)).saturating_sub(node << 2).min(3);
        [own(x, node[0]), own(y, node[1]), own(z, node[2])]
    };
    range_mask([within(window[0]), within(window[1])])
}
