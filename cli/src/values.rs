//! Parsers for the values of options.

use anyhow::{Context, Result, anyhow, bail, ensure};
use standoff_core::{Mask, Quat};
use standoff_import::view::Up;

/// A number with all its digits, small enough for `f32`.
pub fn precise(text: &str) -> Result<f64> {
    let value = text.trim().parse().ok().filter(|&value: &f64| (value as f32).is_finite());
    value.with_context(|| format!("{text:?} is not a finite number"))
}

pub fn number(text: &str) -> Result<f32> {
    Ok(precise(text)? as f32)
}

fn list<T, const N: usize>(text: &str, parse: fn(&str) -> Result<T>) -> Result<[T; N]> {
    let values: Vec<T> = text.split(',').map(parse).collect::<Result<_>>()?;
    values.try_into().map_err(|_| anyhow!("give {N} numbers with commas between them"))
}

pub fn numbers<const N: usize>(text: &str) -> Result<[f32; N]> {
    list(text, number)
}

pub fn distance(text: &str) -> Result<f32> {
    let value = number(text)?;
    ensure!(value >= 0.0, "it must not be negative");
    Ok(value)
}

/// A distance, or `inf`.
pub fn reach(text: &str) -> Result<f32> {
    if text.trim().parse() == Ok(f64::INFINITY) { Ok(f32::MAX) } else { distance(text) }
}

pub fn positive(text: &str) -> Result<f32> {
    let value = number(text)?;
    ensure!(value > 0.0, "it must be above zero");
    Ok(value)
}

/// World coordinates, from which the origin is yet to be subtracted.
pub fn point(text: &str) -> Result<[f64; 3]> {
    list(text, precise)
}

pub fn rotation(text: &str) -> Result<Quat> {
    Ok(numbers(text)?.try_into()?)
}

pub fn up(text: &str) -> Result<Up> {
    match text {
        "y" | "Y" => Ok(Up::Y),
        "z" | "Z" => Ok(Up::Z),
        _ => bail!("give y or z"),
    }
}

pub fn size(text: &str) -> Result<[u32; 2]> {
    let side = |side: &str| side.trim().parse().ok().filter(|&side| side > 0);
    let sides = text.split_once(['x', 'X', '×', ',']).and_then(|(w, h)| Some([side(w)?, side(h)?]));
    sides.context("give columns and rows, such as 1024x64")
}

/// Decimal, or hexadecimal after `0x`, or binary after `0b`.
pub fn mask(text: &str) -> Result<Mask> {
    Ok(Mask::from_bits(match text.split_at_checked(2) {
        Some(("0x", digits)) => u32::from_str_radix(digits, 16)?,
        Some(("0b", digits)) => u32::from_str_radix(digits, 2)?,
        _ => text.parse()?,
    }))
}

/// A number of bytes, which may end in `K` or `M` for 1024 of the unit below.
pub fn bytes(text: &str) -> Result<usize> {
    let text = text.trim().to_ascii_uppercase();
    let (digits, unit) =
        text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let unit = match unit.trim_start() {
        "" => Some(1),
        "K" | "KIB" => Some(1 << 10),
        "M" | "MIB" => Some(1 << 20),
        _ => None,
    };
    let bytes =
        digits.parse::<usize>().ok().zip(unit).and_then(|(count, unit)| count.checked_mul(unit));
    bytes.context("give a whole number of bytes, such as 65536 or 64K")
}

/// Two names with a comma between them.
pub fn two_names(text: &str) -> Result<[String; 2]> {
    let (a, b) = text.split_once(',').context("give two names with a comma between them")?;
    Ok([a.trim().into(), b.trim().into()])
}
