//! Eight lanes through AVX2, chosen at run time. `wide` fixes its instructions when it is compiled,
//! so it cannot do this. The gain over four lanes is in `docs/performance.md`.
//!
//! Safety: the intrinsics need a CPU that has them. `Avx2` is private to this crate, and only
//! `choose_width` names it, after `is_available`. Only the gathers read memory, and they keep their
//! places within a slice. A prefetch may name any address.

use core::arch::x86_64::*;
use core::ops::{Add, BitAnd, BitOr, Div, Mul, Sub};

use bytemuck::must_cast as cast;

use super::Lanes;

pub(super) fn is_available() -> bool {
    std::is_x86_feature_detected!("avx2")
        && std::is_x86_feature_detected!("bmi1")
        && std::is_x86_feature_detected!("bmi2")
        && std::is_x86_feature_detected!("popcnt")
}

#[derive(Clone, Copy)]
pub(super) struct Avx2(__m256);

macro_rules! avx2 {
    ($call:expr) => {
        // SAFETY: the CPU has AVX2; see the top of the file.
        unsafe { $call }
    };
}

macro_rules! operators {
    ($($name:ident $method:ident $intrinsic:ident,)*) => {$(
        impl $name for Avx2 {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(avx2!($intrinsic(self.0, other.0)))
            }
        }
    )*};
}

operators! {
    Add add _mm256_add_ps,
    Sub sub _mm256_sub_ps,
    Mul mul _mm256_mul_ps,
    Div div _mm256_div_ps,
    BitAnd bitand _mm256_and_ps,
    BitOr bitor _mm256_or_ps,
}

/// For each mask, the numbers of its set bits, a byte each.
static SET_BITS: [u64; 256] = {
    let mut table = [0; 256];
    let mut mask = 1usize;
    while mask < 256 {
        table[mask] = table[mask & (mask - 1)] << 8 | mask.trailing_zeros() as u64;
        mask += 1;
    }
    table
};

#[inline(always)]
fn set_lanes(bits: u32) -> __m256i {
    avx2!(_mm256_cvtepu8_epi32(_mm_cvtsi64_si128(SET_BITS[bits as usize % 256] as i64)))
}

/// Each round interleaves rows, in pieces of one, two and then four numbers.
#[inline(always)]
fn transposed(rows: [__m256; 8]) -> [__m256; 8] {
    let (mut ones, mut twos, mut fours) = (rows, rows, rows);
    for row in [0, 2, 4, 6] {
        ones[row] = avx2!(_mm256_unpacklo_ps(rows[row], rows[row + 1]));
        ones[row + 1] = avx2!(_mm256_unpackhi_ps(rows[row], rows[row + 1]));
    }
    for (to, from) in [(0, 0), (2, 1), (4, 4), (6, 5)] {
        twos[to] = avx2!(_mm256_shuffle_ps::<0b01_00_01_00>(ones[from], ones[from + 2]));
        twos[to + 1] = avx2!(_mm256_shuffle_ps::<0b11_10_11_10>(ones[from], ones[from + 2]));
    }
    for row in 0..4 {
        fours[row] = avx2!(_mm256_permute2f128_ps::<0x20>(twos[row], twos[row + 4]));
        fours[row + 4] = avx2!(_mm256_permute2f128_ps::<0x31>(twos[row], twos[row + 4]));
    }
    fours
}

/// Places that are no higher than `last`, nor negative when read as signed.
#[inline(always)]
fn at_most(places: [u32; 8], last: usize) -> __m256i {
    avx2!(_mm256_min_epu32(cast(places), _mm256_set1_epi32(last.min(i32::MAX as usize) as i32)))
}

#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
fn with_avx2<R>(job: impl FnOnce() -> R) -> R {
    job()
}

impl Lanes<8> for Avx2 {
    #[inline(always)]
    fn run<R>(job: impl FnOnce() -> R) -> R {
        avx2!(with_avx2(job))
    }

    #[inline(always)]
    fn splat(value: f32) -> Self {
        Self(avx2!(_mm256_set1_ps(value)))
    }

    #[inline(always)]
    fn load(values: &[f32; 8]) -> Self {
        Self(cast(*values))
    }

    #[inline(always)]
    fn store(self) -> [f32; 8] {
        cast(self.0)
    }

    #[inline(always)]
    fn from_rows(rows: &[[f32; 8]; 8]) -> [Self; 8] {
        let [a, b, c, d, e, f, g, h] = transposed(cast(*rows));
        [Self(a), Self(b), Self(c), Self(d), Self(e), Self(f), Self(g), Self(h)]
    }

    #[inline(always)]
    fn into_rows([a, b, c, d, e, f, g, h]: [Self; 8]) -> [[f32; 8]; 8] {
        cast(transposed([a.0, b.0, c.0, d.0, e.0, f.0, g.0, h.0]))
    }

    #[inline(always)]
    fn lesser(self, other: Self) -> Self {
        Self(avx2!(_mm256_min_ps(self.0, other.0)))
    }

    #[inline(always)]
    fn greater(self, other: Self) -> Self {
        Self(avx2!(_mm256_max_ps(self.0, other.0)))
    }

    #[inline(always)]
    fn magnitude(self) -> Self {
        Self(avx2!(_mm256_andnot_ps(_mm256_set1_ps(-0.0), self.0)))
    }

    #[inline(always)]
    fn root(self) -> Self {
        Self(avx2!(_mm256_sqrt_ps(self.0)))
    }

    #[inline(always)]
    fn floor(self) -> Self {
        Self(avx2!(_mm256_floor_ps(self.0)))
    }

    #[inline(always)]
    fn least(self) -> Self {
        let pairs = self.lesser(Self(avx2!(_mm256_permute_ps::<0b10_11_00_01>(self.0))));
        let fours = pairs.lesser(Self(avx2!(_mm256_permute_ps::<0b01_00_11_10>(pairs.0))));
        fours.lesser(Self(avx2!(_mm256_permute2f128_ps::<1>(fours.0, fours.0))))
    }

    #[inline(always)]
    fn below(self, other: Self) -> Self {
        Self(avx2!(_mm256_cmp_ps::<_CMP_LT_OQ>(self.0, other.0)))
    }

    #[inline(always)]
    fn at_most(self, other: Self) -> Self {
        Self(avx2!(_mm256_cmp_ps::<_CMP_LE_OQ>(self.0, other.0)))
    }

    #[inline(always)]
    fn sharing(lanes: &[u32; 8], bits: u32) -> Self {
        let shared = avx2!(_mm256_and_si256(cast(*lanes), _mm256_set1_epi32(bits as i32)));
        let none = avx2!(_mm256_cmpeq_epi32(shared, _mm256_setzero_si256()));
        Self(cast(avx2!(_mm256_xor_si256(none, _mm256_set1_epi32(-1)))))
    }

    #[inline(always)]
    fn choose(self, if_set: Self, if_clear: Self) -> Self {
        Self(avx2!(_mm256_blendv_ps(if_clear.0, if_set.0, self.0)))
    }

    #[inline(always)]
    fn bits(self) -> u32 {
        avx2!(_mm256_movemask_ps(self.0)) as u32
    }

    #[inline(always)]
    fn pack(
        self,
        order: u32,
        from: (&[u32; 8], Self),
        to: (&mut [u32; 8], &mut [f32; 8]),
    ) -> usize {
        let order = avx2!(_mm256_srlv_epi32(
            _mm256_set1_epi32(order as i32),
            cast([0, 4, 8, 12, 16, 20, 24, 28])
        ));
        let bits = Self(avx2!(_mm256_permutevar8x32_ps(self.0, order))).bits();
        let sources = avx2!(_mm256_permutevar8x32_epi32(order, set_lanes(bits)));
        *to.0 = cast(avx2!(_mm256_permutevar8x32_epi32(cast(*from.0), sources)));
        *to.1 = cast(avx2!(_mm256_permutevar8x32_ps(from.1.0, sources)));
        bits.count_ones() as usize
    }

    #[inline(always)]
    fn pack_bits(bits: u32, from: [u32; 8], to: &mut [u32; 8]) -> usize {
        *to = cast(avx2!(_mm256_permutevar8x32_epi32(cast(from), set_lanes(bits))));
        bits.count_ones() as usize
    }

    #[inline(always)]
    fn pack_numbers(bits: u32, base: u32, to: &mut [u32; 8]) -> usize {
        *to = cast(avx2!(_mm256_add_epi32(set_lanes(bits), _mm256_set1_epi32(base as i32))));
        bits.count_ones() as usize
    }

    #[inline(always)]
    fn parting(front: u32, back: u32) -> [u32; 8] {
        let last = SET_BITS[back as usize % 256].wrapping_shl(64 - 8 * (back % 256).count_ones());
        let lanes = SET_BITS[front as usize % 256] | last;
        cast(avx2!(_mm256_cvtepu8_epi32(_mm_cvtsi64_si128(lanes as i64))))
    }

    #[inline(always)]
    fn shuffled(self, order: [u32; 8]) -> Self {
        Self(avx2!(_mm256_permutevar8x32_ps(self.0, cast(order))))
    }

    #[inline(always)]
    fn places([x, y]: [Self; 2], width: Self) -> [u32; 8] {
        cast(avx2!(_mm256_add_epi32(
            _mm256_mullo_epi32(_mm256_cvttps_epi32(y.0), _mm256_cvttps_epi32(width.0)),
            _mm256_cvttps_epi32(x.0)
        )))
    }

    #[inline(always)]
    fn by_exponent(self, table: &[u32; 8]) -> [u32; 8] {
        let exponents = avx2!(_mm256_srli_epi32::<23>(cast(self.0)));
        cast(avx2!(_mm256_permutevar8x32_epi32(cast(*table), exponents)))
    }

    #[inline(always)]
    fn gather(words: &[u32], places: [u32; 8]) -> Self {
        let places = at_most(places, words.len().checked_sub(1).expect("there is a word"));
        // SAFETY: every place is within `words`.
        Self(unsafe { _mm256_i32gather_ps::<4>(words.as_ptr().cast(), places) })
    }

    #[inline(always)]
    fn gather_pairs(numbers: &[f32], places: [u32; 8]) -> [Self; 2] {
        let last = numbers.len().checked_sub(2).expect("there is a pair");
        let places: [u32; 8] = cast(at_most(places, last));
        // SAFETY: every place, and the one after it, is within `numbers`.
        let pair = |lane: usize| unsafe {
            numbers.as_ptr().add(places[lane] as usize).cast::<f64>().read_unaligned()
        };
        // Shuffles keep to their half of a register.
        let first = cast([pair(0), pair(1), pair(4), pair(5)]);
        let second = cast([pair(2), pair(3), pair(6), pair(7)]);
        [
            Self(avx2!(_mm256_shuffle_ps::<0b10_00_10_00>(first, second))),
            Self(avx2!(_mm256_shuffle_ps::<0b11_01_11_01>(first, second))),
        ]
    }

    #[inline(always)]
    fn prefetch<T>(value: *const T) {
        const CACHE_LINE: usize = 64;
        for offset in (0..size_of::<T>()).step_by(CACHE_LINE) {
            avx2!(_mm_prefetch::<_MM_HINT_T0>(value.cast::<i8>().wrapping_add(offset)));
        }
    }
}
