//! `standoff scan`.

mod cloud;
mod images;
mod job;
pub mod poses;
mod setup;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use standoff_core::{BodyHandle, Mask, Pose, Ray, Scene, Sensor, View};
use standoff_import::{SceneFile, read_sensor};

use self::cloud::{Cloud, Field, Format};
use self::images::Image;
use self::job::{Frame, Job};
pub use self::setup::Setup;
use crate::backend::{Backend, Rays};
use crate::input::SceneOptions;
use crate::origin::Origin;
use crate::output::{Label, Output};
use crate::report::{self, Tally};
use crate::values;

#[derive(clap::Args, Debug)]
#[command(
    after_help = "The output is a picture (.png), a cloud (.ply, .pcd or KITTI .bin) or ranges (.npy); scan.png by default."
)]
pub struct Scan {
    /// A mesh (.obj, .stl, .ply, .dae, .gltf, .glb) or a scene (.json)
    scene: PathBuf,
    #[command(flatten)]
    setup: Setup,
    /// Move the sensor from each pose to the next during its scan, so the last pose starts none
    #[arg(long, requires = "poses")]
    moving: bool,
    /// Leave out the body with this name or index, such as the one that carries the sensor
    #[arg(long, value_name = "BODY")]
    ignore: Option<String>,
    /// Write a file for each scan: scan.pcd becomes scan_000000.pcd and so on
    #[arg(long)]
    per_pose: bool,
    /// The frame of points and normals [default: sensor with --per-pose or for .bin, else world]
    #[arg(long, value_enum)]
    frame: Option<Frame>,
    /// What else each point of a .ply or .pcd has
    #[arg(long, value_enum, value_delimiter = ',', value_name = "FIELD,…")]
    fields: Vec<Field>,
    /// How long a scan takes, for the field `time`
    #[arg(long, value_name = "SECONDS", default_value = "0.1", value_parser = values::positive)]
    period: f32,
    /// What a .png shows; a .npy takes `depth` too [default: shaded]
    #[arg(long, value_enum)]
    image: Option<Image>,
    /// The steps of a depth image for each unit of length
    #[arg(long, default_value = "1000", value_parser = values::positive)]
    depth_scale: f32,
    /// See only bodies on these layers; 0 means all
    #[arg(long, default_value = "0", value_parser = values::mask)]
    mask: Mask,
    /// Where the work runs
    #[arg(long, value_enum, default_value_t = Backend::Auto)]
    backend: Backend,
    #[command(flatten)]
    scene_options: SceneOptions,
    #[command(flatten)]
    output: Output,
}

impl Scan {
    pub fn run(mut self) -> Result<()> {
        let output = self.output.or_file("scan.png");
        let ending = output.ending(&["png", "ply", "npy", "pcd", "bin"])?;
        self.refuse_unused_options(ending, &output)?;
        let inputs = || self.setup.poses.iter().chain(&self.setup.sensor_file).chain([&self.scene]);
        output.spare(inputs())?;
        let file = self.setup.sensor_file.as_ref().map(read_sensor).transpose()?;
        let scene = self.scene_options.read(&self.scene, &output)?;
        let origin = self.scene_options.origin;
        let (mut sensor, poses) = self.setup.resolve(file.as_ref(), scene.world(), origin)?;
        if self.image == Some(Image::Depth) {
            // Only a camera has an axis, and any other sensor keeps its ranges.
            sensor = sensor.with_depth().unwrap_or(sensor);
        }
        let views = self.views(&scene, &poses)?;
        warn_if_inside(&scene, &sensor, &views, self.mask)?;

        let (pixels, scans) = (sensor.ray_count() as u64, views.len() as u64);
        let in_sensor_frame = self.per_pose || ending == "bin";
        let mut job = Job {
            chosen: self.backend.caster(scene.world(), Rays::Scans { pixels, scans })?,
            sensor,
            mask: self.mask,
            frame: self.frame.unwrap_or(if in_sensor_frame { Frame::Sensor } else { Frame::World }),
            bar: report::bar("scanning", pixels * scans),
            tally: Tally::default(),
        };
        if self.per_pose {
            (0..views.len()).try_for_each(|number| output.numbered(number).spare(inputs()))?;
            for (number, view) in views.chunks(1).enumerate() {
                self.write(&mut job, &scene, view, ending, &output.numbered(number))?;
            }
        } else {
            self.write(&mut job, &scene, &views, ending, &output)?;
        }
        job.bar.finish_and_clear();
        job.tally.report(&job.chosen.name);
        if self.output.path().is_none() && !self.per_pose {
            report::note("wrote scan.png");
        }
        Ok(())
    }

    fn refuse_unused_options(&self, ending: &str, output: &Output) -> Result<()> {
        ensure!(
            self.fields.is_empty() || ["ply", "pcd"].contains(&ending),
            "--fields is for a .ply or a .pcd"
        );
        let has_image = ending == "png" || (ending, self.image) == ("npy", Some(Image::Depth));
        ensure!(
            self.image.is_none() || has_image,
            "--image is for a .png, and `depth` for a .npy too"
        );
        ensure!(
            !self.per_pose || output.path().is_some_and(|path| path != "-"),
            "--per-pose needs a file's name after -o"
        );
        Ok(())
    }

    fn views(&self, scene: &SceneFile, poses: &[Pose]) -> Result<Vec<View>> {
        ensure!(!self.moving || poses.len() > 1, "--moving needs at least two poses");
        let find = |name: &String| {
            let found = Label::bodies(scene, name)?;
            ensure!(
                found.len() < 2,
                "{} bodies are named {name:?}, and only one can be left out",
                found.len()
            );
            found.first().copied().with_context(|| format!("there is no body {name:?}"))
        };
        let ignored = self.ignore.as_ref().map(find).transpose().context("--ignore")?;
        let view = |(&start, &end)| {
            let view = View::new(start).moving_to(end);
            ignored.map_or(view, |body| view.ignoring(body))
        };
        Ok(poses.iter().zip(&poses[usize::from(self.moving)..]).map(view).collect())
    }

    /// Writes the scans of `views` to one file.
    fn write(
        &self,
        job: &mut Job,
        scene: &SceneFile,
        views: &[View],
        ending: &str,
        output: &Output,
    ) -> Result<()> {
        let format = match (ending, self.image.unwrap_or(Image::Shaded)) {
            ("png", Image::Shaded) => {
                return images::shaded(job, views, (scene.world(), &[]), self.setup.up, output);
            }
            ("png", Image::Depth) => return images::depth(job, views, self.depth_scale, output),
            ("png", Image::Label) => return images::label(job, views, scene.world(), output),
            ("png", Image::Normal) => return images::normal(job, views, output),
            ("npy", _) => {
                return images::array(
                    job,
                    views,
                    self.setup.poses.is_some() && !self.per_pose,
                    output,
                );
            }
            ("ply", _) => Format::Ply,
            ("pcd", _) => Format::Pcd,
            _ => Format::Kitti,
        };
        let mut fields = self.fields.clone();
        fields.extend(self.scene_options.split.then_some(Field::Body));
        fields.sort();
        fields.dedup();
        let origin = self.scene_options.origin;
        Cloud { format, fields, period: self.period, origin, scene }.write(job, views, output)
    }
}

/// From inside a body, every ray ends where it starts.
fn warn_if_inside(scene: &SceneFile, sensor: &Sensor, views: &[View], mask: Mask) -> Result<()> {
    let (mut first, mut count) = (None, 0);
    for (number, view) in views.iter().enumerate() {
        let ray = sensor.ray(view.start(), sensor.width() / 2, sensor.height() / 2)?;
        let start = Ray::new(ray.origin(), ray.direction(), ray.near())?.with_near(ray.near())?;
        if let Some(hit) = scene.world().cast(&start, view.filter(mask)).filter(|hit| hit.inside) {
            (first, count) = (first.or(Some((number, hit.body))), count + 1);
        }
    }
    if let Some((number, body)) = first {
        let which = match (views.len(), count) {
            (1, _) => "the scan".into(),
            (_, 1) => format!("scan {number}"),
            (_, count) => format!("scan {number}, the first of {count} such,"),
        };
        let body = Label::of(scene, body);
        report::note(format_args!(
            "warning: {which} starts inside the body {body}, where its rays end at once: move the sensor, or give --ignore or --near"
        ));
    }
    Ok(())
}

/// Writes a PNG of a scene that another command has made, with the `marked` bodies red. The default
/// view takes in `subject`.
pub fn picture(
    [scene, subject]: [&Scene<'static>; 2],
    marked: &[BodyHandle],
    (setup, origin): (&Setup, Origin),
    output: &Output,
) -> Result<()> {
    output.spare(setup.poses.iter().chain(&setup.sensor_file))?;
    let file = setup.sensor_file.as_ref().map(read_sensor).transpose()?;
    let (sensor, poses) = setup.resolve(file.as_ref(), subject, origin)?;
    let (pixels, scans) = (sensor.ray_count() as u64, poses.len() as u64);
    let chosen = Backend::Simd.caster(scene, Rays::Scans { pixels, scans })?;
    let (bar, tally) = (report::bar("drawing", pixels * scans), Tally::default());
    let mut job = Job { chosen, sensor, mask: Mask::ALL, frame: Frame::World, bar, tally };
    let views: Vec<_> = poses.into_iter().map(View::new).collect();
    images::shaded(&mut job, &views, (scene, marked), setup.up, output)
}
