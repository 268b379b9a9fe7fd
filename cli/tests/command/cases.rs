//! Small inputs that were once misread or refused. Each folder of `tests/cases` has a `case.json`,
//! which is described by [`Case`].

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use crate::{Folder, json_lines};

/// How far a number may be from the right one.
const TOLERANCE: f64 = 5e-4;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    /// What is unusual about the input.
    #[serde(rename = "trait")]
    about: String,
    /// The command's arguments. It runs in a copy of the folder.
    args: Vec<String>,
    /// Columns of the output, with the value in each row: a number, `"overlap"` for zero or less, or
    /// `"any"`. With none, only a refusal is right.
    right: Option<BTreeMap<String, Vec<Value>>>,
    /// A pattern that standard error must match when the command succeeds.
    warning: Option<String>,
    /// If given, a refusal that matches this pattern is right too.
    refusal: Option<String>,
}

#[test]
fn every_case_gives_its_result() {
    let (mut faults, mut count) = (Vec::new(), 0);
    for entry in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases")).unwrap() {
        let source = entry.unwrap().path();
        let name = source.file_name().unwrap().to_str().unwrap();
        let case: Case =
            serde_json::from_slice(&fs::read(source.join("case.json")).unwrap()).unwrap();
        match case.check(&source) {
            Ok(()) => count += 1,
            Err(fault) => faults.push(format!("{name} ({}): {fault}", case.about)),
        }
    }
    assert!(faults.is_empty() && count > 0, "{}", faults.join("\n"));
}

impl Case {
    fn check(&self, source: &Path) -> Result<(), String> {
        let folder = Folder(tempfile::tempdir().unwrap());
        let inputs = files_in(source);
        for (name, bytes) in &inputs {
            fs::create_dir_all(folder.path(name).parent().unwrap()).unwrap();
            folder.put(name, bytes);
        }
        let output = folder.command(&self.args.join(" ")).output().unwrap();
        let [text, message] = [&output.stdout, &output.stderr].map(|b| String::from_utf8_lossy(b));
        let says = |pattern: &String| {
            regex_lite::Regex::new(&format!("(?i){pattern}")).unwrap().is_match(&message)
        };
        let is_right = match (output.status.code(), &self.right) {
            (Some(0), Some(right)) => {
                self.warning.as_ref().is_none_or(says)
                    && right.iter().all(|(name, right)| agree(&column(&text, name), right))
            }
            (Some(1), _) => self.refusal.as_ref().is_some_and(says),
            _ => false,
        };
        let inputs_are_kept = files_in(&folder.path("")) == inputs;
        if is_right && inputs_are_kept { Ok(()) } else { Err(format!("{text}{message}")) }
    }
}

/// The bytes of every file in and below a folder, by its path from there.
fn files_in(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let mut files = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let (name, path) = (entry.file_name().into_string().unwrap(), entry.path());
        if path.is_dir() {
            let inside = files_in(&path).into_iter();
            files.extend(inside.map(|(inner, bytes)| (format!("{name}/{inner}"), bytes)));
        } else {
            files.insert(name, fs::read(path).unwrap());
        }
    }
    files
}

/// One column of CSV or JSON Lines, with `None` for a row that has no number there.
fn column(text: &str, name: &str) -> Vec<Option<f64>> {
    if text.starts_with('{') {
        return json_lines(text).iter().map(|line| line[name].as_f64()).collect();
    }
    let rows = csv::Reader::from_reader(text.as_bytes()).into_deserialize();
    rows.map(Result::unwrap).map(|row: BTreeMap<String, String>| row[name].parse().ok()).collect()
}

fn agree(found: &[Option<f64>], right: &[Value]) -> bool {
    let is_right = |(found, right): (&Option<f64>, &Value)| match right.as_str() {
        Some("any") => true,
        Some("overlap") => found.is_some_and(|found| found <= 0.0),
        _ => found.is_some_and(|found| (found - right.as_f64().unwrap()).abs() <= TOLERANCE),
    };
    found.len() == right.len() && found.iter().zip(right).all(is_right)
}
