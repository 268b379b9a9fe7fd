//! Scanning band by band into a picture, a cloud or an array, so that memory stays level.

use std::io::Write;

use anyhow::{Result, ensure};
use indicatif::ProgressBar;
use standoff_core::bulk::{BulkError, RayCaster};
use standoff_core::{Mask, Pose, Scene, Sensor};
use standoff_import::SceneFile;
use standoff_import::view::{ScanPainter, Up};

use crate::backend::RAYS_IN_BATCH;
use crate::npy;
use crate::origin::{Coordinate, Origin};
use crate::output::{Label, Output};
use crate::report::Tally;

/// Pixels in a picture: 16,384 each way, about the most that viewers open.
const MAX_PIXELS: u64 = 1 << 28;

type Caster = dyn RayCaster<'static>;

pub struct Job<'a> {
    pub caster: Box<Caster>,
    pub sensor: Sensor<'a>,
    pub poses: &'a [Pose],
    pub mask: Mask,
    pub bar: ProgressBar,
    pub tally: Tally,
}

impl Job<'_> {
    /// Several poses give their pictures one below the other.
    pub fn write_picture(&mut self, output: &Output, scene: &Scene, up: Up) -> Result<()> {
        let (width, height) =
            (self.sensor.width(), u64::from(self.sensor.height()) * self.poses.len() as u64);
        ensure!(
            u64::from(width) * height <= MAX_PIXELS,
            "the picture is too large: the limit is {MAX_PIXELS} pixels, so lower --size or write .npy or .ply"
        );
        let mut painter = ScanPainter::new(scene, &self.sensor, self.poses[0], self.mask, up);
        output.write(|out| {
            let mut encoder = png::Encoder::new(out, width, height as u32);
            encoder.set_color(png::ColorType::Rgb);
            let mut writer = encoder.write_header()?;
            let mut rows = writer.stream_writer()?;
            let mut pixels = Vec::new();
            let mask = self.mask;
            self.each_band(Caster::scan_hits, Option::is_some, |hits, caster| {
                let to_sun: Vec<_> =
                    hits.iter().flatten().filter_map(|hit| painter.sun_ray(hit)).collect();
                let mut blocked = vec![false; to_sun.len()];
                caster.any_hit(&to_sun, mask, &mut blocked)?;
                let mut blocked = blocked.into_iter();
                pixels.clear();
                hits.chunks(width as usize)
                    .for_each(|row| painter.paint_row(row, &mut blocked, &mut pixels));
                Ok(rows.write_all(&pixels)?)
            })?;
            rows.finish()?;
            Ok(writer.finish()?)
        })
    }

    /// The hits of every pose, in world space. With `labels`, each also has its body's index, and
    /// the header lists that scene's names.
    pub fn write_cloud(
        &mut self,
        output: &Output,
        origin: Origin,
        labels: Option<&SceneFile>,
    ) -> Result<()> {
        let points = |out: &mut dyn Write| {
            let mut bytes = Vec::new();
            self.each_band(Caster::scan_hits, Option::is_some, |hits, _| {
                bytes.clear();
                for hit in hits.iter().flatten() {
                    for coordinate in origin.add_back(hit.point) {
                        match coordinate {
                            Coordinate::Single(value) => bytes.extend(value.to_le_bytes()),
                            Coordinate::Double(value) => bytes.extend(value.to_le_bytes()),
                        }
                    }
                    bytes.extend(hit.normal.to_array().map(f32::to_le_bytes).as_flattened());
                    if labels.is_some() {
                        bytes.extend((hit.body.index() as u32).to_le_bytes());
                    }
                }
                Ok(out.write_all(&bytes)?)
            })?;
            Ok(self.tally.hits)
        };
        output.write_counted(points, |out, count| {
            writeln!(out, "ply\nformat binary_little_endian 1.0")?;
            if let Some(scene) = labels {
                for (body, _) in scene.world().bodies() {
                    // Escaped, a name cannot end its line. Some readers look for the header's end
                    // anywhere in a line, so that word is escaped too.
                    let name = Label::of(scene, body).to_string().escape_default().to_string();
                    let name = name.replace("end_header", "end\\u{5f}header");
                    writeln!(out, "comment body {} {name}", body.index())?;
                }
            }
            writeln!(out, "element vertex {count}")?;
            let kind = if origin.is_given() { "double" } else { "float" };
            writeln!(out, "property {kind} x\nproperty {kind} y\nproperty {kind} z")?;
            writeln!(out, "property float nx\nproperty float ny\nproperty float nz")?;
            if labels.is_some() {
                writeln!(out, "property uint body")?;
            }
            writeln!(out, "end_header")
        })
    }

    /// Rows by columns; if `stacked`, with the poses as a first axis.
    pub fn write_ranges(&mut self, output: &Output, stacked: bool) -> Result<()> {
        let shape =
            [self.poses.len() as u64, self.sensor.height().into(), self.sensor.width().into()];
        output.write(|out| {
            npy::write_header::<f32>(out, if stacked { &shape } else { &shape[1..] })?;
            self.each_band(
                Caster::scan,
                |range| range.is_finite(),
                |ranges, _| Ok(out.write_all(bytemuck::must_cast_slice(ranges))?),
            )
        })
    }

    fn each_band<T: Clone + Default>(
        &mut self,
        scan: impl Fn(&mut Caster, &Sensor, Pose, Mask, &mut [T]) -> Result<(), BulkError>,
        is_hit: impl Fn(&T) -> bool,
        mut write: impl FnMut(&[T], &mut Caster) -> Result<()>,
    ) -> Result<()> {
        let (height, step) =
            (self.sensor.height(), (RAYS_IN_BATCH as u32).div_ceil(self.sensor.width()));
        let mut results = Vec::new();
        for &pose in self.poses {
            for first in (0..height).step_by(step as usize) {
                let band = self.sensor.rows(first..height.min(first + step))?;
                results.resize(band.ray_count(), T::default());
                let caster = &mut *self.caster;
                self.tally.cast(&mut results, &is_hit, |results| {
                    scan(caster, &band, pose, self.mask, results)
                })?;
                write(&results, caster)?;
                self.bar.inc(results.len() as u64);
            }
        }
        Ok(())
    }
}
