//! A `<joint>`.

use std::fmt::Display;

use glam::{DAffine3, DVec3};

use super::context::Context;
use crate::xml::Element;
use crate::{ImportError, Warning};

pub(in crate::robot) const UNLIMITED: [f64; 2] = [f64::NEG_INFINITY, f64::INFINITY];

pub(in crate::robot) struct Joint {
    pub name: String,
    pub line: usize,
    pub parent: String,
    pub child: String,
    pub origin: DAffine3,
    pub kind: JointKind,
}

pub(in crate::robot) enum JointKind {
    Fixed,
    Floating,
    /// With the unit normal of its plane.
    Planar(DVec3),
    Moving(Motion),
}

/// How a joint with one position moves.
pub(in crate::robot) struct Motion {
    pub slides: bool,
    /// Of unit length.
    pub axis: DVec3,
    /// In order, and infinite where there is none.
    pub limits: [f64; 2],
    /// The limits on its speed, its acceleration and its braking; infinite where there is none.
    pub rates: [f64; 3],
    pub mimic: Option<Mimic>,
}

pub(in crate::robot) struct Mimic {
    pub joint: String,
    pub multiplier: f64,
    pub offset: f64,
}

impl Joint {
    pub(super) fn parse(element: &Element, context: &mut Context) -> Result<Self, ImportError> {
        let name = context.enter(element)?;
        let mut link = |tag: &str| match context.first(element.all(tag)) {
            Some(end) => context.text(end, "link").map(String::from),
            None => Err(context.fault(element, format!("it has no <{tag}>"))),
        };
        let (parent, child) = (link("parent")?, link("child")?);
        let kind = match context.text(element, "type")?.trim() {
            "fixed" => JointKind::Fixed,
            "floating" => JointKind::Floating,
            "planar" => {
                // The axis matters only to a base that takes positions, so a bad one stops nothing else.
                let normal = axis(element, DVec3::Z, context);
                JointKind::Planar(
                    normal
                        .map_err(|error| context.warnings.push(Warning(error)))
                        .unwrap_or(DVec3::Z),
                )
            }
            kind @ ("revolute" | "continuous" | "prismatic") => JointKind::Moving(Motion {
                slides: kind == "prismatic",
                axis: axis(element, DVec3::X, context)?,
                limits: if kind == "continuous" { UNLIMITED } else { limits(element, context)? },
                rates: rates(element, context),
                mimic: mimic(element, context)?,
            }),
            other => {
                let advice = "use a fixed joint, or a chain of revolute and prismatic ones";
                let cause = format!("{other:?} joints are not supported: {advice}");
                return Err(context.fault(element, cause));
            }
        };
        Ok(Self { name, line: element.line, parent, child, origin: context.origin(element)?, kind })
    }

    pub fn motion(&self) -> Option<&Motion> {
        if let JointKind::Moving(motion) = &self.kind { Some(motion) } else { None }
    }

    pub fn fault(&self, cause: impl Display) -> ImportError {
        ImportError::new(cause).at(format_args!("joint {:?}", self.name)).at_line(self.line)
    }
}

fn axis(joint: &Element, usual: DVec3, context: &mut Context) -> Result<DVec3, ImportError> {
    let Some(axis) = context.first(joint.all("axis")) else { return Ok(usual) };
    let unit = DVec3::from(context.numbers(axis, "xyz")?).try_normalize();
    unit.ok_or_else(|| context.fault(axis, "the axis must not be zero"))
}

fn limits(joint: &Element, context: &mut Context) -> Result<[f64; 2], ImportError> {
    let Some(limit) = context.first(joint.all("limit")) else { return Ok(UNLIMITED) };
    let end = |key| limit.attribute(key).map(|_| context.any_numbers(limit, key)).transpose();
    let (lower, upper) = (end("lower")?, end("upper")?);
    // An end that is left out is zero, until version 1.2 makes it unlimited.
    let has_no_ends = lower.is_none() && upper.is_none();
    let usual = if has_no_ends || context.version >= (1, 2) { UNLIMITED } else { [0.0; 2] };
    let ([lower], [upper]) = (lower.unwrap_or([usual[0]]), upper.unwrap_or([usual[1]]));
    // Some simulators write limits the wrong way round for a joint that has none.
    if lower > upper || lower as f32 == f32::INFINITY || upper as f32 == f32::NEG_INFINITY {
        context
            .warn(limit, "no position is within these limits, so the joint is taken to have none");
        return Ok(UNLIMITED);
    }
    Ok([lower, upper])
}

/// Exporters write zero for a limit that was not set. No pose depends on these, so a bad one is no error.
fn rates(joint: &Element, context: &mut Context) -> [f64; 3] {
    let mut rate = |keys: &[&str]| {
        let limit = joint.child("limit")?;
        let key = keys.iter().find(|key| limit.attribute(key).is_some())?;
        let number =
            context.any_numbers(limit, key).map_err(|error| context.warnings.push(Warning(error)));
        number.ok().map(|[rate]| rate).filter(|&rate| rate > 0.0)
    };
    let (speed, acceleration) =
        (rate(&["velocity"]), rate(&["acceleration", "drake:acceleration"]));
    [speed, acceleration, rate(&["deceleration"]).or(acceleration)]
        .map(|it| it.unwrap_or(f64::INFINITY))
}

fn mimic(joint: &Element, context: &mut Context) -> Result<Option<Mimic>, ImportError> {
    let Some(mimic) = context.first(joint.all("mimic")) else { return Ok(None) };
    let [multiplier] = context.optional(mimic, "multiplier")?.unwrap_or([1.0]);
    let [offset] = context.optional(mimic, "offset")?.unwrap_or([0.0]);
    Ok(Some(Mimic { joint: context.text(mimic, "joint")?.into(), multiplier, offset }))
}
