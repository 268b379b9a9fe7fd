//! Scans as point clouds. Each format is a header and then a packed little-endian record for each hit.

use std::io::{self, Write};

use anyhow::{Result, ensure};
use standoff_core::View;
use standoff_import::SceneFile;

use super::job::{Frame, Job, Return};
use crate::origin::Origin;
use crate::output::{Label, Output};

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Ply,
    Pcd,
    /// X, Y, Z and a reflectance, with no header.
    Kitti,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Field {
    /// The index of the body that was hit
    Body,
    /// The row, from 0 at the top
    Ring,
    /// Seconds since the first scan in the file began
    Time,
    /// The distance along the ray
    Range,
}

/// A type of number: its name in PLY, and its letter and size in PCD.
type Number = (&'static str, &'static str, &'static str);

const FLOAT: Number = ("float", "F", "4");
const DOUBLE: Number = ("double", "F", "8");
// Open3D skips a PLY property that is spelt `uint` or `ushort`.
const INT: Number = ("int", "I", "4");
const USHORT: Number = ("uint16", "U", "2");

pub struct Cloud<'s> {
    pub format: Format,
    pub fields: Vec<Field>,
    pub period: f32,
    pub origin: Origin,
    pub scene: &'s SceneFile,
}

impl Cloud<'_> {
    pub fn write(&self, job: &mut Job, views: &[View], output: &Output) -> Result<()> {
        let (frame, is_shifted) = (job.frame, job.frame == Frame::World && self.origin.is_given());
        ensure!(
            !(is_shifted && self.format == Format::Kitti),
            "a .bin cannot hold map coordinates: give --frame sensor"
        );
        let rings = u32::from(u16::MAX) + 1;
        ensure!(
            job.sensor.height() <= rings || !self.fields.contains(&Field::Ring),
            "the field `ring` holds {rings} rows"
        );
        let points = |out: &mut dyn Write| {
            let (mut count, mut bytes) = (0, Vec::new());
            job.each_hit(views, |batch, _| {
                bytes.clear();
                batch.for_each(frame, |found| {
                    count += u64::from(found.is_some());
                    found.into_iter().for_each(|found| self.push(&found, is_shifted, &mut bytes))
                });
                Ok(out.write_all(&bytes)?)
            })?;
            Ok(count)
        };
        let position = if is_shifted { DOUBLE } else { FLOAT };
        match self.format {
            Format::Ply => {
                output.write_counted(points, |out, count| self.ply_header(out, position, count))
            }
            Format::Pcd => {
                output.write_counted(points, |out, count| self.pcd_header(out, position, count))
            }
            Format::Kitti => output.write(points).map(drop),
        }
    }

    fn push(&self, found: &Return, is_shifted: bool, bytes: &mut Vec<u8>) {
        if is_shifted {
            bytes.extend(
                self.origin
                    .add_back(found.point)
                    .map(|at| f64::from(at).to_le_bytes())
                    .as_flattened(),
            );
        } else {
            bytes.extend(crate::output::tidy(found.point).map(f32::to_le_bytes).as_flattened());
        }
        if self.format == Format::Kitti {
            return bytes.extend(found.facing.to_le_bytes());
        }
        bytes.extend(found.normal.to_array().map(f32::to_le_bytes).as_flattened());
        for field in &self.fields {
            match field {
                Field::Body => bytes.extend((found.hit.body.index() as u32).to_le_bytes()),
                Field::Ring => bytes.extend((found.row as u16).to_le_bytes()),
                Field::Time => {
                    bytes.extend(((found.scan as f32 + found.time) * self.period).to_le_bytes())
                }
                Field::Range => bytes.extend(found.hit.distance.to_le_bytes()),
            }
        }
    }

    /// The name and the type of each number in a record.
    fn columns(&self, position: Number, normal: [&'static str; 3]) -> Vec<(&'static str, Number)> {
        let fields = self.fields.iter().map(|field| match field {
            Field::Body => ("body", INT),
            Field::Ring => ("ring", USHORT),
            Field::Time => ("time", FLOAT),
            Field::Range => ("range", FLOAT),
        });
        let vectors =
            [["x", "y", "z"].map(|name| (name, position)), normal.map(|name| (name, FLOAT))];
        vectors.into_iter().flatten().chain(fields).collect()
    }

    fn ply_header(&self, out: &mut dyn Write, position: Number, count: u64) -> io::Result<()> {
        writeln!(out, "ply\nformat binary_little_endian 1.0")?;
        for (body, _) in self.scene.world().bodies().filter(|_| self.fields.contains(&Field::Body))
        {
            // Escaped, a name cannot end its line. Some readers look for the header's end anywhere in
            // a line, so that word is escaped too.
            let name = Label::of(self.scene, body).to_string().escape_default().to_string();
            let name = name.replace("end_header", "end\\u{5f}header");
            writeln!(out, "comment body {} {name}", body.index())?;
        }
        writeln!(out, "element vertex {count}")?;
        for (name, (kind, ..)) in self.columns(position, ["nx", "ny", "nz"]) {
            writeln!(out, "property {kind} {name}")?;
        }
        writeln!(out, "end_header")
    }

    fn pcd_header(&self, out: &mut dyn Write, position: Number, count: u64) -> io::Result<()> {
        let columns = self.columns(position, ["normal_x", "normal_y", "normal_z"]);
        let line = |part: fn(&(&'static str, Number)) -> &'static str| {
            columns.iter().map(part).collect::<Vec<_>>().join(" ")
        };
        writeln!(out, "VERSION 0.7\nFIELDS {}", line(|(name, _)| name))?;
        writeln!(out, "SIZE {}", line(|(_, (.., size))| size))?;
        writeln!(out, "TYPE {}\nCOUNT {}", line(|(_, (_, letter, _))| letter), line(|_| "1"))?;
        writeln!(
            out,
            "WIDTH {count}\nHEIGHT 1\nVIEWPOINT 0 0 0 1 0 0 0\nPOINTS {count}\nDATA binary"
        )
    }
}
