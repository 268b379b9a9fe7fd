//! `standoff separation`.

use std::io::{BufRead, BufReader, Read};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use standoff_import::SceneReader;

use crate::origin::{Coordinate, Origin};
use crate::output::{Output, folder_of, json_line, tidy};
use crate::{input, report};

/// Bytes in one line: room for meshes of a million triangles written inline.
const MAX_LINE_BYTES: u64 = 1 << 27;

#[derive(clap::Args, Debug)]
pub struct Separation {
    /// JSON Lines, each {"a": BODY, "b": BODY}; - reads standard input
    pairs: PathBuf,
    #[command(flatten)]
    origin: Origin,
    #[command(flatten)]
    output: Output,
}

#[derive(Deserialize)]
#[serde(expecting = "{\"a\": BODY, \"b\": BODY}")]
struct Question<'a> {
    #[serde(borrow)]
    a: &'a RawValue,
    #[serde(borrow)]
    b: &'a RawValue,
}

#[derive(Serialize)]
struct Answer {
    /// With every digit, so that the bounds still hold for a reader that parses them as `f64`.
    separation: f64,
    lower: f64,
    upper: f64,
    normal: [f32; 3],
    point_a: [Coordinate; 3],
    point_b: [Coordinate; 3],
}

impl Separation {
    pub fn run(self) -> Result<()> {
        self.output.ending(&["jsonl", "json"])?;
        self.output.spare([&self.pairs])?;
        let mut text = BufReader::new(input::open_text(&self.pairs)?);
        let mut reader = SceneReader::new(folder_of(&self.pairs)).with_origin(self.origin.point());
        self.output.write(|out| {
            let mut line = String::new();
            for number in 1u64.. {
                let place = || format!("{}: line {number}", self.pairs.display());
                line.clear();
                if (&mut text).take(MAX_LINE_BYTES).read_line(&mut line).with_context(place)? == 0 {
                    break;
                }
                ensure!((line.len() as u64) < MAX_LINE_BYTES, "{}: longer than 128 MiB", place());
                if !line.trim().is_empty() {
                    let warned = reader.warnings().len();
                    let answer = answer(line.trim_end(), &mut reader, self.origin);
                    report::warnings(&reader.warnings()[warned..]);
                    json_line(out, &answer.with_context(place)?)?;
                }
            }
            // The mesh files are known only now, and the output has not yet replaced anything.
            self.output.spare(reader.files())
        })
    }
}

fn answer(line: &str, reader: &mut SceneReader, origin: Origin) -> Result<Answer> {
    // The parser counts lines from the start of this one.
    let question: Question = serde_json::from_str(line).map_err(|error| {
        anyhow::Error::msg(error.to_string().replace("line 1 column", "column"))
    })?;
    let a = reader.body(question.a.get()).context("body a")?;
    let b = reader.body(question.b.get()).context("body b")?;
    let found = a.posed().separation(&b.posed());
    Ok(Answer {
        separation: found.value.into(),
        lower: found.lower.into(),
        upper: found.upper.into(),
        normal: tidy(found.normal),
        point_a: origin.add_back(found.point_a),
        point_b: origin.add_back(found.point_b),
    })
}
