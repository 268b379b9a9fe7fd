//! Sorting boxes and building their tree, all on the device.

use standoff_core::Proxy;
use standoff_core::bulk::BulkError;

use crate::buffer::Buffer;
use crate::device::Gpu;
use crate::program::Access::{Read, Write};
use crate::program::{Kernel, Params, Program};

pub(super) const BOXES_WGSL: &str = include_str!("boxes.wgsl");
pub(super) const SORT_WGSL: &str = include_str!("sort.wgsl");
pub(super) const TREE_WGSL: &str = include_str!("tree.wgsl");
pub(super) const SEARCH_WGSL: &str = include_str!("search.wgsl");

// These four equal their namesakes in the shaders.
pub(super) const GROUP: u32 = 256;
const TILE: u32 = 8 * GROUP;
const FAN: u32 = 8;
type Node = [u32; 8];

const DIGIT_VALUES: u32 = 256;
/// One for each byte of an 80-bit key; also more than the pyramid has levels.
const SORT_STEPS: u32 = 10;

/// A proxy as the shaders read it.
pub(super) fn packed(proxy: &Proxy) -> [u32; 7] {
    let (low, high) = (proxy.aabb().min(), proxy.aabb().max());
    let [a, b, c, d, e, f] = [low.x, low.y, low.z, high.x, high.y, high.z].map(f32::to_bits);
    [a, b, c, d, e, f, proxy.layers().bits()]
}

/// The shaders that build a [`Tree`].
pub(super) struct Builder {
    sort: Program,
    find_bounds: Kernel,
    make_keys: Kernel,
    count_digits: Kernel,
    sum_rows: Kernel,
    scatter: Kernel,
    tree: Program,
    gather_leaves: Kernel,
    raise_pyramid: Kernel,
    make_branches: Kernel,
}

/// A tree's buffers, and those used to build it.
pub(super) struct Tree {
    count: u32,
    params: Params,
    proxies: Buffer,
    keys: [Buffer; 2],
    tallies: Buffer,
    bounds: Buffer,
    pub(super) pyramid: Buffer,
    pub(super) branches: Buffer,
    pub(super) ends: Buffer,
}

impl Builder {
    pub(super) fn new(gpu: &Gpu) -> Self {
        let program =
            |own| Program::new(gpu, &[BOXES_WGSL, own], &[Read, Read, Write, Write, Write]);
        let (sort, tree) = (program(SORT_WGSL), program(TREE_WGSL));
        Self {
            find_bounds: sort.kernel(gpu, "find_bounds", &[]),
            make_keys: sort.kernel(gpu, "make_keys", &[]),
            count_digits: sort.kernel(gpu, "count_digits", &[]),
            sum_rows: sort.kernel(gpu, "sum_rows", &[]),
            scatter: sort.kernel(gpu, "scatter", &[]),
            gather_leaves: tree.kernel(gpu, "gather_leaves", &[]),
            raise_pyramid: tree.kernel(gpu, "raise_pyramid", &[]),
            make_branches: tree.kernel(gpu, "make_branches", &[]),
            sort,
            tree,
        }
    }

    /// Records the dispatches that build `tree` from the proxies that it was loaded with.
    pub(super) fn build(&self, gpu: &Gpu, pass: &mut wgpu::ComputePass<'_>, tree: &Tree) {
        let Tree { count, params, proxies, keys, tallies, bounds, pyramid, branches, ends } = tree;
        let (groups, tiles) = (count.div_ceil(GROUP), count.div_ceil(TILE));
        let reading = [0, 1].map(|from| {
            self.sort.bind(gpu, params, &[proxies, &keys[from], &keys[1 - from], tallies, bounds])
        });
        self.find_bounds.run(pass, &reading[1], 0, groups);
        self.make_keys.run(pass, &reading[1], 0, groups);
        for step in 0..SORT_STEPS {
            let bindings = &reading[step as usize % 2];
            self.count_digits.run(pass, bindings, step, tiles);
            self.sum_rows.run(pass, bindings, step, DIGIT_VALUES);
            self.scatter.run(pass, bindings, step, tiles);
        }

        let sorted = &keys[SORT_STEPS as usize % 2];
        let bindings = self.tree.bind(gpu, params, &[proxies, sorted, pyramid, branches, ends]);
        self.gather_leaves.run(pass, &bindings, 0, groups);
        for level in 0..count.ilog(FAN) {
            let width = count / FAN.pow(level + 1);
            self.raise_pyramid.run(pass, &bindings, level, width.div_ceil(GROUP));
        }
        self.make_branches.run(pass, &bindings, 0, groups);
    }
}

impl Tree {
    pub(super) fn new(gpu: &Gpu) -> Self {
        let buffer = || Buffer::storage(gpu);
        Self {
            count: 0,
            params: Params::new(gpu, SORT_STEPS),
            proxies: buffer(),
            keys: [buffer(), buffer()],
            tallies: buffer(),
            bounds: buffer(),
            pyramid: buffer(),
            branches: buffer(),
            ends: buffer(),
        }
    }

    /// Uploads one or more proxies and makes room for their tree.
    pub(super) fn load(&mut self, gpu: &Gpu, proxies: &[Proxy]) -> Result<(), BulkError> {
        let count = proxies.len();
        // The largest comes first, so that too many boxes are refused before memory is taken.
        self.pyramid.reserve::<Node>(gpu, count + count / (FAN as usize - 1))?;
        self.branches.reserve::<Node>(gpu, count)?;
        self.ends.reserve::<u32>(gpu, count)?;
        for keys in &mut self.keys {
            keys.reserve::<[u32; 4]>(gpu, count)?;
        }
        let row = count.div_ceil(TILE as usize) + 1;
        self.tallies.reserve::<u32>(gpu, DIGIT_VALUES as usize * row)?;
        self.bounds.upload(gpu, &[0u32; 4], |&zero| zero)?;
        self.count = count as u32;
        self.params.write(gpu, (0..SORT_STEPS).map(|step| [self.count, step]));
        self.proxies.upload(gpu, proxies, packed)
    }
}
