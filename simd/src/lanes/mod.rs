//! The lane types that every traversal is written over.

#[cfg(all(feature = "std", target_arch = "x86_64"))]
pub(crate) mod avx2;
mod portable;

use core::ops::{Add, BitAnd, BitOr, Div, Mul, Sub};

use standoff_core::Vec3;

/// `N` numbers at once. A comparison gives a mask of the same type.
///
/// Every method is inlined. Code that uses them must be inlined too, all the way into [`Self::run`].
pub(crate) trait Lanes<const N: usize>:
    Copy
    + Send
    + Sync
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
{
    /// Runs `job` where this type's instructions may be used.
    fn run<R>(job: impl FnOnce() -> R) -> R;

    fn splat(value: f32) -> Self;
    fn load(values: &[f32; N]) -> Self;
    fn store(self) -> [f32; N];

    /// A register for each of the eight numbers in `N` rows.
    fn from_rows(rows: &[[f32; 8]; N]) -> [Self; 8];
    fn into_rows(columns: [Self; 8]) -> [[f32; 8]; N];

    /// `other` if either is NaN, as in core.
    fn lesser(self, other: Self) -> Self;
    /// `other` if either is NaN, as in core.
    fn greater(self, other: Self) -> Self;
    fn magnitude(self) -> Self;
    fn root(self) -> Self;
    /// Rounds down. Numbers beyond ±2²² may come out wrong.
    fn floor(self) -> Self;
    /// The least lane, in every lane. None may be NaN.
    fn least(self) -> Self;

    fn below(self, other: Self) -> Self;
    fn at_most(self, other: Self) -> Self;
    /// The mask of the lanes that share a bit with `bits`.
    fn sharing(lanes: &[u32; N], bits: u32) -> Self;
    fn choose(self, if_set: Self, if_clear: Self) -> Self;
    /// One bit for each lane of a mask.
    fn bits(self) -> u32;

    /// Writes the lanes of two columns where this mask is set to the front of two others, and counts
    /// them. They go in `order`: four bits a lane, lowest first.
    fn pack(self, order: u32, from: (&[u32; N], Self), to: (&mut [u32; N], &mut [f32; N]))
    -> usize;
    /// Writes the lanes whose bit is set to the front of `to`, and counts them.
    fn pack_bits(bits: u32, from: [u32; N], to: &mut [u32; N]) -> usize;
    /// Writes the numbers of the set bits, plus `base`, to the front of `to`, and counts them.
    fn pack_numbers(bits: u32, base: u32, to: &mut [u32; N]) -> usize;

    /// The order for [`Self::shuffled`] that puts the lanes of the bits `front` first, and those of
    /// `back` last. The two share no bit.
    fn parting(front: u32, back: u32) -> [u32; N];
    /// Each lane is the one that `order` names.
    fn shuffled(self, order: [u32; N]) -> Self;

    /// The places of some columns and rows in a table with rows of this width. All three are rounded down.
    fn places(cells: [Self; 2], width: Self) -> [u32; N];
    /// The entries that the lowest three bits of each lane's exponent name.
    #[inline(always)]
    fn by_exponent(self, table: &[u32; 8]) -> [u32; N] {
        self.store().map(|lane| table[(lane.to_bits() >> 23) as usize % 8])
    }
    /// The numbers with these words as their bits. A place past the end reads as the last.
    #[inline(always)]
    fn gather(words: &[u32], places: [u32; N]) -> Self {
        Self::load(&places.map(|at| f32::from_bits(words[(at as usize).min(words.len() - 1)])))
    }
    /// The numbers at these places, and those after them. A place past the end reads as the last pair.
    #[inline(always)]
    fn gather_pairs(numbers: &[f32], places: [u32; N]) -> [Self; 2] {
        let places = places.map(|at| (at as usize).min(numbers.len() - 2));
        [0, 1].map(|next| Self::load(&places.map(|at| numbers[at + next])))
    }

    /// Asks for memory that will be read soon.
    #[inline(always)]
    fn prefetch<T>(_: *const T) {}
}

/// The `order` that leaves lanes as they are.
pub(crate) const IN_ORDER: u32 = 0x7654_3210;

/// `N` vectors, one coordinate to a register.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Vectors<L> {
    pub x: L,
    pub y: L,
    pub z: L,
}

impl<L: Copy + Add<Output = L> + Sub<Output = L> + Mul<Output = L>> Vectors<L> {
    #[inline(always)]
    pub fn splat<const N: usize>(vector: Vec3) -> Self
    where
        L: Lanes<N>,
    {
        Self { x: L::splat(vector.x), y: L::splat(vector.y), z: L::splat(vector.z) }
    }

    #[inline(always)]
    pub fn load<const N: usize>([x, y, z]: &[[f32; N]; 3]) -> Self
    where
        L: Lanes<N>,
    {
        Self { x: L::load(x), y: L::load(y), z: L::load(z) }
    }

    #[inline(always)]
    pub fn store<const N: usize>(self) -> [[f32; N]; 3]
    where
        L: Lanes<N>,
    {
        [self.x.store(), self.y.store(), self.z.store()]
    }

    /// These vectors where `mask` is set, and `other` elsewhere.
    #[inline(always)]
    pub fn or<const N: usize>(self, mask: L, other: Self) -> Self
    where
        L: Lanes<N>,
    {
        Self {
            x: mask.choose(self.x, other.x),
            y: mask.choose(self.y, other.y),
            z: mask.choose(self.z, other.z),
        }
    }

    #[inline(always)]
    pub fn plus(self, other: Self) -> Self {
        Self { x: self.x + other.x, y: self.y + other.y, z: self.z + other.z }
    }

    /// Each coordinate times its own factor.
    #[inline(always)]
    pub fn scaled(self, factors: Self) -> Self {
        Self { x: self.x * factors.x, y: self.y * factors.y, z: self.z * factors.z }
    }

    #[inline(always)]
    pub fn cross(self, other: Self) -> Self {
        Self {
            x: self.y * other.z - self.z * other.y,
            y: self.z * other.x - self.x * other.z,
            z: self.x * other.y - self.y * other.x,
        }
    }

    #[inline(always)]
    pub fn minus(self, other: Self) -> Self {
        Self { x: self.x - other.x, y: self.y - other.y, z: self.z - other.z }
    }

    #[inline(always)]
    pub fn times(self, factor: L) -> Self {
        Self { x: self.x * factor, y: self.y * factor, z: self.z * factor }
    }

    /// Sums in core's order, so that the bits agree.
    #[inline(always)]
    pub fn dot(self, other: Self) -> L {
        self.x * other.x + self.y * other.y + self.z * other.z
    }
}

/// Something that comes in a portable width and, on some CPUs, in a wider one.
#[cfg(feature = "alloc")]
pub(crate) trait ByWidth {
    type Output;
    fn with<L: Lanes<N> + 'static, const N: usize>(self) -> Self::Output;
}

/// Picks the lane type. This is the only place that names the AVX2 one.
#[cfg(feature = "alloc")]
pub(crate) fn choose_width<W: ByWidth>(portable: bool, work: W) -> W::Output {
    #[cfg(all(feature = "std", target_arch = "x86_64"))]
    if !portable && avx2::is_available() {
        return work.with::<avx2::Avx2, 8>();
    }
    let _ = portable;
    work.with::<wide::f32x4, 4>()
}

/// The least lane. None may be NaN.
#[inline(always)]
pub(crate) fn least<L: Lanes<N>, const N: usize>(values: L) -> f32 {
    values.least().store()[0]
}

/// The greatest lane. None may be NaN.
#[inline(always)]
pub(crate) fn greatest<L: Lanes<N>, const N: usize>(values: L) -> f32 {
    -least(L::splat(0.0) - values)
}

/// The numbers of the set bits, lowest first.
#[inline(always)]
pub(crate) fn set_bits(bits: impl Into<u64>) -> impl Iterator<Item = usize> {
    let mut bits = bits.into();
    core::iter::from_fn(move || {
        let lowest = (bits != 0).then_some(bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lowest
    })
}
