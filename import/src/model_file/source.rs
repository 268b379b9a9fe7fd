//! A model file as Rust or C source. Users' text reaches it only through `{:?}` or `constant_names`.

use std::collections::HashSet;
use std::fmt::{self, Write};

use standoff_core::internal::baking::robot_name;

use super::ModelFile;

/// On every item, since a file that is included cannot have inner attributes. The checksum of a large
/// model takes the compiler longer than it expects of a constant.
const QUIET: &str = "#[rustfmt::skip]\n#[allow(dead_code, long_running_const_eval, missing_docs, clippy::all, clippy::pedantic)]";

const CORE: &str = "::standoff_core";
const BAKED: &str = "::standoff_core::baked::v2";

const WORDS_PER_LINE: usize = 12;

impl ModelFile {
    /// Rust source that embeds the file, for `include!` or a module of its own. It defines `MODEL`.
    ///
    /// For a robot it also defines `ROBOT`, `JOINTS` (their number), `SLOTS` (a checker's storage), and
    /// the modules `joint` and `link` with a constant for each name. For a scene it defines `SCENE`, and
    /// the module `body` with a constant for each body that has a name.
    pub fn rust_source(&self) -> String {
        fmt::from_fn(|out| self.write_rust(out)).to_string()
    }

    /// A C header that embeds the file as `NAME_model`, with constants that start with `NAME_` for its
    /// counts and names. In `name`, anything but ASCII letters and digits becomes `_`.
    pub fn c_header(&self, name: &str) -> String {
        let prefix = constant_names([name].into_iter()).next().unwrap_or_default();
        fmt::from_fn(|out| self.write_c(out, &prefix)).to_string()
    }

    fn write_rust(&self, out: &mut impl Write) -> fmt::Result {
        let model = self.model();
        match robot_name(&model) {
            Some(name) => writeln!(
                out,
                "// The robot {name:?}, baked by `standoff robot bake`. Do not edit."
            )?,
            None => writeln!(out, "// A scene, baked by `standoff bake`. Do not edit.")?,
        }
        writeln!(out, "// It takes {} bytes of flash.", self.bytes().len())?;
        let mut item = |doc: &str, code: String| writeln!(out, "\n/// {doc}\n{QUIET}\n{code}");
        if let Some(robot) = model.robot() {
            item(
                "The number of joint positions in a pose.",
                format!("pub const JOINTS: usize = {};", robot.joint_count()),
            )?;
            item(
                "The length of a checker's storage.",
                "pub const SLOTS: usize = ROBOT.slots_needed();".into(),
            )?;
            item(
                "Each joint's place in a pose.",
                module("joint", &self.joints(), |index| format!("usize = {index}")),
            )?;
            item(
                "Each link.",
                module("link", &self.links(), |index| {
                    format!("{CORE}::robot::LinkId = {BAKED}::link_id({index})")
                }),
            )?;
            item(
                "The robot.",
                format!(
                    "pub static ROBOT: {CORE}::robot::Robot<'static> = {BAKED}::robot(&MODEL);"
                ),
            )?;
        } else {
            item(
                "Each body that has a name.",
                module("body", &self.bodies(), |index| {
                    format!("{CORE}::BodyHandle = {BAKED}::body({index})")
                }),
            )?;
            item(
                "The scene.",
                format!("pub static SCENE: {CORE}::BakedScene<'static> = {BAKED}::scene(&MODEL);"),
            )?;
        }
        item(
            "The model file.",
            format!(
                "pub static MODEL: {CORE}::model::Model<'static> = {BAKED}::model(&[\n{}]);",
                self.listed_words()
            ),
        )
    }

    fn write_c(&self, out: &mut impl Write, prefix: &str) -> fmt::Result {
        writeln!(
            out,
            "/* Baked by standoff. Do not edit. Include it in one file that opens the model. */"
        )?;
        writeln!(
            out,
            "#ifndef {prefix}_MODEL_H\n#define {prefix}_MODEL_H\n\n#include <stdint.h>\n"
        )?;
        if let Some(robot) = self.model().robot() {
            writeln!(out, "#define {prefix}_JOINTS {}", robot.joint_count())?;
            writeln!(out, "#define {prefix}_LINKS {}", robot.links().count())?;
            writeln!(out, "#define {prefix}_PAIRS {}", robot.pairs().count())?;
        }
        for (kind, names) in
            [("JOINT", self.joints()), ("LINK", self.links()), ("BODY", self.bodies())]
        {
            for (index, name) in names {
                writeln!(out, "#define {prefix}_{kind}_{name} {index}")?;
            }
        }
        let (array, words) = (prefix.to_lowercase(), self.listed_words());
        writeln!(out, "\nstatic const uint32_t {array}_model[] = {{\n{words}}};\n\n#endif")
    }

    fn listed_words(&self) -> String {
        let line = |words: &[u32]| {
            let words: Vec<_> = words.iter().map(|word| format!("{word:#010x},")).collect();
            format!("    {}\n", words.join(" "))
        };
        self.words.chunks(WORDS_PER_LINE).map(line).collect()
    }

    fn joints(&self) -> Constants {
        let joints = self.model().robot().into_iter().flat_map(|robot| robot.joints());
        constant_names(joints.map(|joint| joint.0)).enumerate().collect()
    }

    fn links(&self) -> Constants {
        let links = self.model().robot().into_iter().flat_map(|robot| robot.links());
        constant_names(links.map(|link| link.1)).enumerate().collect()
    }

    fn bodies(&self) -> Constants {
        let Some(scene) = self.model().scene() else { return Vec::new() };
        let named =
            || scene.bodies().filter_map(|(body, _)| Some((body.index(), scene.name(body)?)));
        named().map(|body| body.0).zip(constant_names(named().map(|body| body.1))).collect()
    }
}

/// Indices, each with the name of its constant.
type Constants = Vec<(usize, String)>;

fn module(name: &str, constants: &Constants, type_and_value: impl Fn(usize) -> String) -> String {
    let lines = constants
        .iter()
        .map(|(index, name)| format!("    pub const {name}: {};\n", type_and_value(*index)));
    format!("pub mod {name} {{\n{}}}", lines.collect::<String>())
}

/// Upper-case ASCII identifiers, with `_` for anything else and a number to tell twins apart.
fn constant_names<'n>(names: impl Iterator<Item = &'n str>) -> impl Iterator<Item = String> {
    let (mut taken, mut twins_of) = (HashSet::new(), std::collections::HashMap::new());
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
        let (mut unique, twins) = (plain.clone(), twins_of.entry(plain.clone()).or_insert(1));
        while !taken.insert(unique.clone()) {
            *twins += 1;
            unique = format!("{plain}_{twins}");
        }
        unique
    })
}
