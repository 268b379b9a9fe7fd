//! Four numbers at once, for the loops that the compiler does not turn into vector instructions itself.
//!
//! Each lane has the bits that plain arithmetic gives, so results are the same on every CPU. Where a
//! `Quad` holds a vector, its last lane is any finite number.

use core::ops::{Add, Mul, Sub};

use super::Vec3;
use crate::Aabb;

#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
#[allow(unsafe_code)]
mod lanes {
    use core::arch::x86_64::*;

    pub type Lanes = __m128;

    macro_rules! operations {
        ($($name:ident $intrinsic:ident,)*) => {$(
            #[inline(always)]
            pub fn $name(a: Lanes, b: Lanes) -> Lanes {
                // SAFETY: the target has SSE, and this touches no memory.
                unsafe { $intrinsic(a, b) }
            }
        )*};
    }

    operations! { add _mm_add_ps, sub _mm_sub_ps, mul _mm_mul_ps, min _mm_min_ps, max _mm_max_ps, }

    #[inline(always)]
    pub fn transposed([a, b, c, d]: [Lanes; 4]) -> [Lanes; 3] {
        // SAFETY: the target has SSE, and these touch no memory.
        unsafe {
            let (first, second) = (_mm_unpacklo_ps(a, b), _mm_unpacklo_ps(c, d));
            let last = _mm_movelh_ps(_mm_unpackhi_ps(a, b), _mm_unpackhi_ps(c, d));
            [_mm_movelh_ps(first, second), _mm_movehl_ps(second, first), last]
        }
    }

    #[inline(always)]
    pub fn prefetch(address: *const i8) {
        // SAFETY: the target has SSE, and a prefetch may name any address.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(address) }
    }

    #[inline(always)]
    pub fn corners(aabb: &super::Aabb) -> [Lanes; 2] {
        let first = core::ptr::from_ref(aabb).cast::<f32>();
        // SAFETY: the target has SSE, and a box is `repr(C)` and holds six floats.
        unsafe {
            let last = _mm_loadu_ps(first.add(2));
            [_mm_loadu_ps(first), _mm_shuffle_ps::<0b00_11_10_01>(last, last)]
        }
    }
}

#[cfg(not(all(target_arch = "x86_64", target_feature = "sse2")))]
mod lanes {
    pub type Lanes = [f32; 4];

    macro_rules! operations {
        ($($name:ident $of_two:path,)*) => {$(
            #[inline(always)]
            pub fn $name(a: Lanes, b: Lanes) -> Lanes {
                [$of_two(a[0], b[0]), $of_two(a[1], b[1]), $of_two(a[2], b[2]), $of_two(a[3], b[3])]
            }
        )*};
    }

    operations! {
        add super::Add::add,
        sub super::Sub::sub,
        mul super::Mul::mul,
        min crate::math::min,
        max crate::math::max,
    }

    #[inline(always)]
    pub fn transposed([a, b, c, d]: [Lanes; 4]) -> [Lanes; 3] {
        [[a[0], b[0], c[0], d[0]], [a[1], b[1], c[1], d[1]], [a[2], b[2], c[2], d[2]]]
    }

    #[inline(always)]
    pub fn prefetch(_: *const i8) {}

    #[inline(always)]
    pub fn corners(&super::Aabb { min, max }: &super::Aabb) -> [Lanes; 2] {
        [[min.x, min.y, min.z, max.x], [max.x, max.y, max.z, min.z]]
    }
}

/// Asks for an item that will be read soon. It need not exist.
#[inline(always)]
pub(crate) fn prefetch<T>(items: &[T], index: usize) {
    lanes::prefetch(items.as_ptr().wrapping_add(index).cast());
}

#[derive(Clone, Copy)]
pub(crate) struct Quad(lanes::Lanes);

impl Quad {
    #[inline(always)]
    pub const fn new(lanes: [f32; 4]) -> Self {
        Self(bytemuck::must_cast(lanes))
    }

    #[inline(always)]
    pub const fn splat(value: f32) -> Self {
        Self::new([value; 4])
    }

    #[inline(always)]
    pub const fn of(vector: Vec3) -> Self {
        Self::new([vector.x, vector.y, vector.z, 0.0])
    }

    /// A box's least and greatest corner.
    #[inline(always)]
    pub fn corners(aabb: &Aabb) -> [Self; 2] {
        let [low, high] = lanes::corners(aabb);
        [Self(low), Self(high)]
    }

    /// The X, the Y and the Z of four vectors.
    #[inline(always)]
    pub fn by_axis([a, b, c, d]: [Self; 4]) -> [Self; 3] {
        let [x, y, z] = lanes::transposed([a.0, b.0, c.0, d.0]);
        [Self(x), Self(y), Self(z)]
    }

    #[inline(always)]
    pub const fn to_array(self) -> [f32; 4] {
        bytemuck::must_cast(self.0)
    }

    #[inline(always)]
    pub const fn vector(self) -> Vec3 {
        let [x, y, z, _] = self.to_array();
        Vec3::new(x, y, z)
    }

    #[inline(always)]
    pub fn min(self, other: Self) -> Self {
        Self(lanes::min(self.0, other.0))
    }

    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        Self(lanes::max(self.0, other.0))
    }
}

macro_rules! operators {
    ($($name:ident $method:ident,)*) => {$(
        impl $name for Quad {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(lanes::$method(self.0, other.0))
            }
        }
    )*};
}

operators! { Add add, Sub sub, Mul mul, }

/// One number or four, for arithmetic that is written once for both.
pub(crate) trait Numbers:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self>
{
    fn all(value: f32) -> Self;
    fn lesser(self, other: Self) -> Self;
    fn magnitude(self) -> Self;
}

impl Numbers for f32 {
    #[inline(always)]
    fn all(value: f32) -> Self {
        value
    }

    #[inline(always)]
    fn lesser(self, other: Self) -> Self {
        super::min(self, other)
    }

    #[inline(always)]
    fn magnitude(self) -> Self {
        self.abs()
    }
}

impl Numbers for Quad {
    #[inline(always)]
    fn all(value: f32) -> Self {
        Self::splat(value)
    }

    #[inline(always)]
    fn lesser(self, other: Self) -> Self {
        self.min(other)
    }

    #[inline(always)]
    fn magnitude(self) -> Self {
        self.max(Self::splat(0.0) - self)
    }
}
