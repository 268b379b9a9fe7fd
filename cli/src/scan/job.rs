//! Scanning a batch at a time, so that memory stays level.

use anyhow::Result;
use indicatif::ProgressBar;
use standoff_core::bulk::{BulkError, RayCaster};
use standoff_core::{Hit, Mask, Pose, Sensor, Vec3, View};

use crate::backend::Chosen;
use crate::report::Tally;

pub type Caster = dyn RayCaster<'static>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Frame {
    World,
    /// +X ahead and +Z up, from where the sensor is when it fires each ray
    Sensor,
}

pub struct Job<'a> {
    pub chosen: Chosen,
    pub sensor: Sensor<'a>,
    pub mask: Mask,
    pub frame: Frame,
    pub bar: ProgressBar,
    pub tally: Tally,
}

/// Some whole pictures, or a band of one.
pub struct Batch<'b, T> {
    /// The rows that it has of each picture.
    band: Sensor<'b>,
    first_row: u32,
    views: &'b [View],
    first_view: usize,
    pub results: &'b [T],
}

/// A ray that hit.
pub struct Return {
    pub hit: Hit,
    /// The number of its scan in the file.
    pub scan: usize,
    pub row: u32,
    /// As a share of the sweep.
    pub time: f32,
    /// In the job's frame, as is `normal`.
    pub point: Vec3,
    pub normal: Vec3,
    /// The cosine of the angle of incidence.
    pub facing: f32,
}

impl Job<'_> {
    pub fn each_range(
        &mut self,
        views: &[View],
        mut write: impl FnMut(&[f32]) -> Result<()>,
    ) -> Result<()> {
        self.each_batch(
            views,
            Caster::scan_views,
            |range| range.is_finite(),
            |batch, _| write(batch.results),
        )
    }

    pub fn each_hit(
        &mut self,
        views: &[View],
        write: impl FnMut(Batch<Option<Hit>>, &mut Caster) -> Result<()>,
    ) -> Result<()> {
        self.each_batch(views, Caster::scan_views_hits, Option::is_some, write)
    }

    fn each_batch<T: Clone + Default>(
        &mut self,
        views: &[View],
        scan: impl Fn(&mut Caster, &Sensor, &[View], Mask, &mut [T]) -> Result<(), BulkError>,
        is_hit: impl Fn(&T) -> bool,
        mut write: impl FnMut(Batch<T>, &mut Caster) -> Result<()>,
    ) -> Result<()> {
        let (caster, sensor, mut results) = (&mut *self.chosen.caster, self.sensor, Vec::new());
        let views_at_once = (self.chosen.batch / sensor.ray_count()).max(1);
        let rows_at_once = self.chosen.batch.div_ceil(sensor.width() as usize);
        for (views, first_view) in views.chunks(views_at_once).zip((0..).step_by(views_at_once)) {
            for first_row in (0..sensor.height()).step_by(rows_at_once) {
                let band =
                    sensor.rows(first_row..sensor.height().min(first_row + rows_at_once as u32))?;
                results.resize(band.ray_count() * views.len(), T::default());
                self.tally.cast(&mut results, &is_hit, |results| {
                    scan(caster, &band, views, self.mask, results)
                })?;
                write(Batch { band, first_row, views, first_view, results: &results }, caster)?;
                self.bar.inc(results.len() as u64);
            }
        }
        Ok(())
    }
}

impl Batch<'_, Option<Hit>> {
    /// Visits each pixel, in order.
    pub fn for_each(&self, frame: Frame, mut visit: impl FnMut(Option<Return>)) {
        let pictures = self.views.iter().zip(self.results.chunks(self.band.ray_count()));
        for (scan, (view, hits)) in (self.first_view..).zip(pictures) {
            let is_turning = view.start().rotation() != view.end().rotation();
            for (pixel, (&hit, local)) in (0..).zip(hits.iter().zip(self.band.rays(Pose::IDENTITY)))
            {
                let is_measured =
                    |hit: &Hit| !self.band.is_too_near(local.direction(), hit.distance);
                visit(hit.filter(is_measured).map(|hit| {
                    let (column, row) = (pixel % self.band.width(), pixel / self.band.width());
                    let time = self.band.time(column, row);
                    let pose = if is_turning { view.pose_at(time) } else { view.start() };
                    let own_normal = pose.rotation().inverse().rotate(hit.normal);
                    let (point, normal) = match frame {
                        Frame::World => (hit.point, hit.normal),
                        Frame::Sensor => (local.at(hit.distance), own_normal),
                    };
                    let facing = own_normal.dot(local.direction()).abs().min(1.0);
                    Return { hit, scan, row: self.first_row + row, time, point, normal, facing }
                }));
            }
        }
    }
}
