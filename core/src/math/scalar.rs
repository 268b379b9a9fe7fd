//! Functions of one number.

/// The smaller number, or `b` if either is NaN. `f32::min` is a library call on Cortex-M.
#[inline(always)]
pub(crate) fn min(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

/// The larger number, or `b` if either is NaN.
#[inline(always)]
pub(crate) fn max(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

/// `value` held within `low..=high`; NaN gives `low`.
#[inline(always)]
pub(crate) fn clamp(value: f32, low: f32, high: f32) -> f32 {
    min(max(value, low), high)
}

/// Whether no number is infinite or NaN. Only those give NaN when multiplied by zero.
#[inline]
pub(crate) fn all_finite(numbers: &[f32]) -> bool {
    numbers.iter().fold(0.0, |sum, number| sum + number * 0.0) == 0.0
}

/// The correctly rounded square root.
#[cfg(not(any(
    all(target_arch = "arm", target_os = "none", target_abi = "eabihf"),
    all(target_arch = "x86_64", target_feature = "sse")
)))]
#[inline(always)]
pub(crate) fn sqrt(value: f32) -> f32 {
    libm::sqrtf(value)
}

/// The correctly rounded square root. That of `libm` costs a call, unless the program has link-time optimisation.
#[cfg(all(target_arch = "x86_64", target_feature = "sse"))]
#[inline(always)]
#[allow(unsafe_code)]
pub(crate) fn sqrt(value: f32) -> f32 {
    use core::arch::x86_64::{_mm_cvtss_f32, _mm_set_ss, _mm_sqrt_ss};
    // SAFETY: the target has SSE, and these touch no memory.
    unsafe { _mm_cvtss_f32(_mm_sqrt_ss(_mm_set_ss(value))) }
}

/// The correctly rounded square root: 3 instructions here against 58 in `libm`.
#[cfg(all(target_arch = "arm", target_os = "none", target_abi = "eabihf"))]
#[inline(always)]
#[allow(unsafe_code)]
pub(crate) fn sqrt(value: f32) -> f32 {
    let mut bits = value.to_bits();
    // SAFETY: the hard-float ABI guarantees an FPU. The block touches no memory, and declares the
    // one floating-point register that it overwrites.
    unsafe {
        core::arch::asm!(
            "vmov s0, {0}",
            "vsqrt.f32 s0, s0",
            "vmov {0}, s0",
            inout(reg) bits,
            out("s0") _,
            options(pure, nomem, nostack),
        );
    }
    f32::from_bits(bits)
}

/// The largest power of two not above `value`, kept where it and its inverse are normal numbers.
/// Scaling by it is exact.
#[inline]
pub(crate) fn power_of_two_below(value: f32) -> f32 {
    const EXPONENT: u32 = 0x7f80_0000;
    f32::from_bits(clamp(value, f32::MIN_POSITIVE, 1.0 / f32::MIN_POSITIVE).to_bits() & EXPONENT)
}

/// Spreads every bit of `value` over all 64: the finaliser of Vigna's SplitMix64.
#[inline]
pub(crate) fn scramble(mut value: u64) -> u64 {
    value = (value ^ (value >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    value = (value ^ (value >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    value ^ (value >> 31)
}

/// The largest angle, in radians, for which [`sin_cos`] keeps to [`SIN_COS_ERROR`].
pub const MAX_ANGLE: f32 = 8192.0;

/// The largest absolute error of either result of [`sin_cos`].
pub const SIN_COS_ERROR: f32 = 1.2e-7;

/// The sine and cosine of an angle within ±[`MAX_ANGLE`] radians, with the same bits everywhere.
#[inline]
pub fn sin_cos(angle: f32) -> (f32, f32) {
    // Adding 1.5 × 2²³ leaves the nearest whole number in the low bits.
    const ROUND: f32 = 12_582_912.0;
    // π/2 in three pieces, the first two so short that their multiples are exact (Cody and Waite).
    const QUARTER_TURN: [f32; 3] = [201.0 / 128.0, 2029.0 / 4_194_304.0, 7.549_79e-8];

    let shifted = angle * core::f32::consts::FRAC_2_PI + ROUND;
    let quarters = shifted - ROUND;
    let [high, middle, low] = QUARTER_TURN;
    let x = angle - quarters * high - quarters * middle - quarters * low;
    // Minimax coefficients on ±π/4, from Moshier's Cephes.
    let x2 = x * x;
    let sin = x + x * x2 * (-0.166_666_55 + x2 * (8.332_161e-3 + x2 * -1.951_529_6e-4));
    let cos =
        1.0 + x2 * (-0.5 + x2 * (4.166_664_6e-2 + x2 * (-1.388_731_6e-3 + x2 * 2.443_315_7e-5)));
    match shifted.to_bits() & 3 {
        0 => (sin, cos),
        1 => (cos, -sin),
        2 => (-sin, -cos),
        _ => (-cos, sin),
    }
}
