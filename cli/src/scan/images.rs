//! Scans as pictures and arrays. Several scans lie one below the other.

use std::io::Write;

use anyhow::{Result, ensure};
use png::{BitDepth, ColorType};
use standoff_core::{BodyHandle, Scene, View};
use standoff_import::view::{ScanPainter, Up};

use super::job::Job;
use crate::output::Output;
use crate::{npy, report};

/// Pixels in a picture: 16,384 each way, about the most that viewers open.
const MAX_PIXELS: u64 = 1 << 28;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Image {
    /// Coloured and lit, for people
    Shaded,
    /// 16 bits: a camera's depth along its axis, or else the range; 0 for none
    Depth,
    /// 16 bits: the body's index plus one; 0 for a miss
    Label,
    /// Each normal's X, Y and Z as red, green and blue; black for a miss
    Normal,
}

const COLOR: (ColorType, BitDepth) = (ColorType::Rgb, BitDepth::Eight);
const GREY: (ColorType, BitDepth) = (ColorType::Grayscale, BitDepth::Sixteen);

/// The `marked` bodies are red.
pub fn shaded(
    job: &mut Job,
    views: &[View],
    (scene, marked): (&Scene, &[BodyHandle]),
    up: Up,
    output: &Output,
) -> Result<()> {
    let (width, mask) = (job.sensor.width() as usize, job.mask);
    let mut painter =
        ScanPainter::new(scene, &job.sensor, views[0].start(), mask, up).marking(marked);
    write_png(job, views, COLOR, output, |job, rows| {
        job.each_hit(views, |batch, caster| {
            let to_sun: Vec<_> =
                batch.results.iter().flatten().filter_map(|hit| painter.sun_ray(hit)).collect();
            let mut blocked = vec![false; to_sun.len()];
            caster.any_hit(&to_sun, mask, &mut blocked)?;
            let (mut blocked, mut pixels) = (blocked.into_iter(), Vec::new());
            batch
                .results
                .chunks(width)
                .for_each(|row| painter.paint_row(row, &mut blocked, &mut pixels));
            Ok(rows.write_all(&pixels)?)
        })
    })
}

pub fn depth(job: &mut Job, views: &[View], scale: f32, output: &Output) -> Result<()> {
    let mut too_far = 0u64;
    let mut pixel = |depth: &f32| {
        let steps = u16::try_from((depth * scale).round() as u32);
        too_far += u64::from(steps.is_err() && depth.is_finite());
        steps.unwrap_or(0).to_be_bytes()
    };
    write_png(job, views, GREY, output, |job, rows| {
        job.each_range(views, |depths| {
            Ok(rows.write_all(&depths.iter().flat_map(&mut pixel).collect::<Vec<_>>())?)
        })
    })?;
    if too_far > 0 {
        let farthest = f32::from(u16::MAX) / scale;
        report::note(format_args!(
            "warning: {too_far} depths are beyond {farthest} and are written as 0: lower --depth-scale"
        ));
    }
    Ok(())
}

pub fn label(job: &mut Job, views: &[View], scene: &Scene, output: &Output) -> Result<()> {
    let fits = scene.bodies().all(|(body, _)| body.index() < u16::MAX.into());
    ensure!(fits, "a label image holds {} bodies: write a cloud with --fields body", u16::MAX);
    write_png(job, views, GREY, output, |job, rows| {
        job.each_hit(views, |batch, _| {
            let labels =
                batch.results.iter().map(|hit| hit.map_or(0, |hit| hit.body.index() as u16 + 1));
            Ok(rows.write_all(&labels.flat_map(u16::to_be_bytes).collect::<Vec<_>>())?)
        })
    })
}

pub fn normal(job: &mut Job, views: &[View], output: &Output) -> Result<()> {
    let (frame, channel) = (job.frame, |part: f32| (127.5 * (part + 1.0)).round() as u8);
    write_png(job, views, COLOR, output, |job, rows| {
        job.each_hit(views, |batch, _| {
            let mut pixels = Vec::new();
            batch.for_each(frame, |found| {
                pixels.extend(found.map_or([0; 3], |found| found.normal.to_array().map(channel)))
            });
            Ok(rows.write_all(&pixels)?)
        })
    })
}

/// Rows by columns; if `stacked`, with the scans as a first axis.
pub fn array(job: &mut Job, views: &[View], stacked: bool, output: &Output) -> Result<()> {
    let shape = [views.len() as u64, job.sensor.height().into(), job.sensor.width().into()];
    output.write(|out| {
        npy::write_header::<f32>(out, if stacked { &shape } else { &shape[1..] })?;
        job.each_range(views, |ranges| Ok(out.write_all(bytemuck::must_cast_slice(ranges))?))
    })
}

fn write_png(
    job: &mut Job,
    views: &[View],
    (color, depth): (ColorType, BitDepth),
    output: &Output,
    write_rows: impl FnOnce(&mut Job, &mut dyn Write) -> Result<()>,
) -> Result<()> {
    let (width, height) = (job.sensor.width(), u64::from(job.sensor.height()) * views.len() as u64);
    ensure!(
        u64::from(width) * height <= MAX_PIXELS,
        "the picture is too large: the limit is {MAX_PIXELS} pixels, so lower --size or write .npy or .ply"
    );
    output.write(|out| {
        let mut encoder = png::Encoder::new(out, width, height as u32);
        encoder.set_color(color);
        encoder.set_depth(depth);
        let mut writer = encoder.write_header()?;
        let mut rows = writer.stream_writer()?;
        write_rows(job, &mut rows)?;
        rows.finish()?;
        Ok(writer.finish()?)
    })
}
