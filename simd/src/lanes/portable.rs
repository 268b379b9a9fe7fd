//! Four lanes through `wide`: SSE2, NEON, wasm SIMD, or plain code.

use wide::{f32x4, u32x4};

use super::Lanes;

impl Lanes<4> for f32x4 {
    #[inline(always)]
    fn run<R>(job: impl FnOnce() -> R) -> R {
        job()
    }

    #[inline(always)]
    fn splat(value: f32) -> Self {
        Self::splat(value)
    }

    #[inline(always)]
    fn load(values: &[f32; 4]) -> Self {
        Self::from_array(*values)
    }

    #[inline(always)]
    fn store(self) -> [f32; 4] {
        self.to_array()
    }

    #[inline(always)]
    fn from_rows(rows: &[[f32; 8]; 4]) -> [Self; 8] {
        let rows: [[Self; 2]; 4] = bytemuck::must_cast(*rows);
        bytemuck::must_cast([0, 1].map(|half| Self::transpose(rows.map(|row| row[half]))))
    }

    #[inline(always)]
    fn into_rows(columns: [Self; 8]) -> [[f32; 8]; 4] {
        let [first, second] = bytemuck::must_cast::<_, [_; 2]>(columns).map(Self::transpose);
        bytemuck::must_cast([0, 1, 2, 3].map(|row| [first[row], second[row]]))
    }

    // Only SSE's minimum and maximum treat NaN and zeros as core's compare-and-select does.
    #[inline(always)]
    fn lesser(self, other: Self) -> Self {
        if cfg!(target_feature = "sse2") {
            self.fast_min(other)
        } else {
            self.below(other).choose(self, other)
        }
    }

    #[inline(always)]
    fn greater(self, other: Self) -> Self {
        if cfg!(target_feature = "sse2") {
            self.fast_max(other)
        } else {
            other.below(self).choose(self, other)
        }
    }

    #[inline(always)]
    fn magnitude(self) -> Self {
        self.abs()
    }

    #[inline(always)]
    fn root(self) -> Self {
        self.sqrt()
    }

    #[inline(always)]
    fn floor(self) -> Self {
        // SSE2 cannot round. Adding 1.5 × 2²³ leaves no bits for a fraction.
        let nearest = self + Self::splat(12_582_912.0) - Self::splat(12_582_912.0);
        nearest - (self.below(nearest) & Self::splat(1.0))
    }

    #[inline(always)]
    fn parting(front: u32, back: u32) -> [u32; 4] {
        let (mut order, mut first, mut last) = ([0; 4], 0, 3);
        for lane in 0..4 {
            let (is_front, is_back) = ((front >> lane & 1) as usize, (back >> lane & 1) as usize);
            // A lane of neither goes where a later one may overwrite it.
            order[core::hint::select_unpredictable(is_back == 1, last, first) % 4] = lane;
            (first, last) = (first + is_front, last.wrapping_sub(is_back));
        }
        order
    }

    #[inline(always)]
    fn shuffled(self, order: [u32; 4]) -> Self {
        let lanes = self.to_array();
        Self::from_array(order.map(|lane| lanes[lane as usize % 4]))
    }

    #[inline(always)]
    fn places([x, y]: [Self; 2], width: Self) -> [u32; 4] {
        bytemuck::must_cast(y.fast_trunc_int() * width.fast_trunc_int() + x.fast_trunc_int())
    }

    #[inline(always)]
    fn least(self) -> Self {
        Self::splat(self.fast_reduce_min())
    }

    #[inline(always)]
    fn below(self, other: Self) -> Self {
        self.simd_lt(other)
    }

    #[inline(always)]
    fn at_most(self, other: Self) -> Self {
        self.simd_le(other)
    }

    #[inline(always)]
    fn sharing(lanes: &[u32; 4], bits: u32) -> Self {
        Self::from_bits((u32x4::from_array(*lanes) & u32x4::splat(bits)).simd_ne(u32x4::splat(0)))
    }

    #[inline(always)]
    fn choose(self, if_set: Self, if_clear: Self) -> Self {
        self.select(if_set, if_clear)
    }

    #[inline(always)]
    fn bits(self) -> u32 {
        self.to_bitmask()
    }

    /// Every lane is written, and the count decides which stay: there is no branch.
    #[inline(always)]
    fn pack(
        self,
        order: u32,
        from: (&[u32; 4], Self),
        to: (&mut [u32; 4], &mut [f32; 4]),
    ) -> usize {
        let (bits, mut count) = (self.bits() as usize, 0);
        let from = (*from.0, from.1.to_array());
        for step in 0..4 {
            let lane = (order >> (4 * step)) as usize % 4;
            (to.0[count % 4], to.1[count % 4]) = (from.0[lane], from.1[lane]);
            count += bits >> lane & 1;
        }
        count
    }

    #[inline(always)]
    fn pack_bits(bits: u32, from: [u32; 4], to: &mut [u32; 4]) -> usize {
        let mut count = 0;
        for (lane, value) in from.into_iter().enumerate() {
            to[count % 4] = value;
            count += (bits >> lane & 1) as usize;
        }
        count
    }

    #[inline(always)]
    fn pack_numbers(bits: u32, base: u32, to: &mut [u32; 4]) -> usize {
        Self::pack_bits(bits, [0, 1, 2, 3].map(|lane| base + lane), to)
    }
}
