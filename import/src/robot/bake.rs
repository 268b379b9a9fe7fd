//! A robot as Rust source. It calls only `standoff_core::baked::v1`.

use std::collections::HashSet;
use std::fmt::{self, Write};

use standoff_core::{Aabb, SolidKind, internal};

use super::RobotModel;
use super::colliders::Convex;

/// On every item, since a file that is included cannot have inner attributes.
const QUIET: &str =
    "#[rustfmt::skip]\n#[allow(dead_code, missing_docs, clippy::all, clippy::pedantic)]";

impl RobotModel {
    /// Rust source of the model as a `static`, for `include!` or a module of its own.
    ///
    /// It defines `ROBOT`, `JOINTS` (their number), `SLOTS` (a checker's storage), and the modules
    /// `joint` and `link` with a constant for each name.
    pub fn bake(&self) -> String {
        Source(self).to_string()
    }

    /// The bytes of flash that the baked model takes on a 32-bit target, to within alignment.
    pub fn baked_bytes(&self) -> usize {
        let counts = [
            1,
            self.skeleton.joints.len(),
            self.skeleton.frames.len(),
            self.links.len(),
            self.colliders.len(),
        ];
        let records: usize =
            counts.iter().zip(internal::BAKED_BYTES).map(|(count, bytes)| count * bytes).sum();
        let hulls: usize = self
            .hulls
            .iter()
            .map(|hull| size_of_val(hull.vertices()) + size_of_val(internal::hull_table(hull)))
            .sum();
        records + hulls + size_of_val(&self.pairs[..]) + self.names.len()
    }
}

struct Source<'m>(&'m RobotModel);

impl fmt::Display for Source<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let model = self.0;
        let (joints, links) = (&model.skeleton.joints, &model.links);
        // Users' text only ever goes through `{:?}` or `constant_names`.
        writeln!(
            out,
            "// The robot {:?}, baked by `standoff robot bake`. Do not edit.",
            model.name
        )?;
        writeln!(
            out,
            "// {} pairs of links are checked. It takes {} bytes of flash.",
            model.pairs.len(),
            model.baked_bytes()
        )?;
        writeln!(
            out,
            "\n/// The number of joint positions in a pose.\n{QUIET}\npub const JOINTS: usize = {};",
            joints.len()
        )?;
        writeln!(
            out,
            "\n/// The length of a checker's storage.\n{QUIET}\npub const SLOTS: usize = ROBOT.slots_needed();"
        )?;
        writeln!(out, "\n/// Each joint's place in a pose.\n{QUIET}\npub mod joint {{")?;
        for (index, name) in constant_names(joints.iter().map(|joint| &joint.name)).enumerate() {
            writeln!(out, "    pub const {name}: usize = {index};")?;
        }
        writeln!(out, "}}\n\n/// Each link.\n{QUIET}\npub mod link {{")?;
        for (index, name) in constant_names(links.iter().map(|link| &link.name)).enumerate() {
            writeln!(
                out,
                "    pub const {name}: ::standoff_core::robot::LinkId = ::standoff_core::baked::v1::link_id({index});"
            )?;
        }
        writeln!(
            out,
            "}}\n\n/// The model.\n{QUIET}\npub static ROBOT: ::standoff_core::robot::Robot<'static> = {{\n    use ::standoff_core::baked::v1;"
        )?;
        self.tables(out)?;
        writeln!(
            out,
            "    v1::robot({:?}, &JOINT_LIST, &FRAMES, &LINKS, &COLLIDERS, &PAIRS)\n}};",
            model.names
        )
    }
}

impl Source<'_> {
    fn tables(&self, out: &mut impl Write) -> fmt::Result {
        let model = self.0;
        let limit = |value: f32| match value {
            f32::INFINITY => "f32::INFINITY".into(),
            f32::NEG_INFINITY => "f32::NEG_INFINITY".into(),
            value => format!("{value:?}"),
        };
        let joints = model.skeleton.joints.iter().zip(&model.joint_names);
        table(
            out,
            "JOINT_LIST",
            "v1::Joint",
            1,
            joints.map(|(joint, name)| {
                format!(
                    "v1::joint({name:?}, [{}, {}])",
                    limit(joint.limits[0]),
                    limit(joint.limits[1])
                )
            }),
        )?;
        let frames = model.skeleton.frames.iter();
        table(
            out,
            "FRAMES",
            "v1::Frame",
            1,
            frames.map(|f| {
                format!(
                    "v1::frame({}, {:?}, {}, {}, {:?})",
                    f.parent, f.rest, f.slides, f.joint, f.gearing
                )
            }),
        )?;
        let links = model.links.iter().map(|link| {
            let (ends, radius) = link.capsule;
            format!(
                "v1::link({:?}, {}, {:?}, {:?}, {ends:?}, {radius:?})",
                link.name_range, link.frame, link.place, link.colliders
            )
        });
        table(out, "LINKS", "v1::Link", 1, links)?;
        table(out, "PAIRS", "[u16; 2]", 10, model.pairs.iter().map(|pair| format!("{pair:?}")))?;
        let colliders = model.colliders.iter().map(|(collider, place)| match collider.convex {
            Convex::Hull(index) => {
                let bounds = Aabb::around(model.hulls[index].vertices().iter().copied())
                    .expect("a hull has finite vertices");
                format!(
                    "v1::hull({place:?}, &VERTICES_{index}, &TABLE_{index}, {:?})",
                    [bounds.min().to_array(), bounds.max().to_array()]
                )
            }
            Convex::Solid(solid) => match solid.kind() {
                SolidKind::Sphere { radius } => format!("v1::sphere({place:?}, {radius:?})"),
                SolidKind::Cuboid { half_extents } => {
                    format!("v1::cuboid({place:?}, {:?})", half_extents.to_array())
                }
                SolidKind::Cylinder { radius, half_height } => {
                    format!("v1::cylinder({place:?}, {radius:?}, {half_height:?})")
                }
                SolidKind::Capsule { radius, half_height } => {
                    format!("v1::capsule({place:?}, {radius:?}, {half_height:?})")
                }
                other => unreachable!("a URDF has no {other:?}"),
            },
        });
        table(out, "COLLIDERS", "v1::Collider<'static>", 1, colliders)?;
        for (index, hull) in model.hulls.iter().enumerate() {
            table(
                out,
                &format!("VERTICES_{index}"),
                "[f32; 3]",
                3,
                hull.vertices().iter().map(|vertex| format!("{:?}", vertex.to_array())),
            )?;
            table(
                out,
                &format!("TABLE_{index}"),
                "u16",
                24,
                internal::hull_table(hull).iter().map(u16::to_string),
            )?;
        }
        Ok(())
    }
}

fn table(
    out: &mut impl Write,
    name: &str,
    kind: &str,
    per_line: usize,
    items: impl Iterator<Item = String>,
) -> fmt::Result {
    let items: Vec<_> = items.collect();
    writeln!(out, "    static {name}: [{kind}; {}] = [", items.len())?;
    items.chunks(per_line).try_for_each(|line| writeln!(out, "        {},", line.join(", ")))?;
    writeln!(out, "    ];")
}

/// Upper-case ASCII identifiers, with `_` for anything else and a number to tell twins apart.
fn constant_names<'n>(names: impl Iterator<Item = &'n String>) -> impl Iterator<Item = String> {
    let mut taken = HashSet::new();
    names.map(move |name| {
        let plain: String = name
            .chars()
            .map(|c| if c.is_ascii_alphanumeric() { c.to_ascii_uppercase() } else { '_' })
            .collect();
        let plain = if plain.starts_with(|c: char| c.is_ascii_alphabetic()) {
            plain
        } else {
            format!("N_{plain}")
        };
        let (mut unique, mut twins) = (plain.clone(), 1);
        while !taken.insert(unique.clone()) {
            twins += 1;
            unique = format!("{plain}_{twins}");
        }
        unique
    })
}
