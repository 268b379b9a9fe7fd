//! `standoff draw`.

use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use standoff_core::{Pose, Vec3};
use standoff_import::SceneFile;
use standoff_import::view::{BACKGROUND, Drawing, FacePainter, Projection, Up, overview};

use crate::input::SceneOptions;
use crate::origin::Coordinate;
use crate::output::{Label, Output, json_line};
use crate::{report, values};

/// The longer side of the picture, in pixels.
const SIDE: f32 = 1000.0;

/// The tangent of half the field of view that the default eye is placed for.
const OVERVIEW_SLOPE: f32 = 0.36;

#[derive(clap::Args, Debug)]
pub struct Draw {
    /// A mesh (.obj, .stl, .ply, .dae, .gltf, .glb) or a scene (.json)
    scene: PathBuf,
    /// Where to look from [default: above and in front]
    #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true, value_parser = values::point)]
    eye: Option<[f64; 3]>,
    /// What to look at [default: the middle of the scene]
    #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true, value_parser = values::point)]
    look_at: Option<[f64; 3]>,
    /// The horizontal field of view [default: fitted to the scene]
    #[arg(long, value_name = "DEGREES", value_parser = values::positive)]
    fov: Option<f32>,
    /// Which axis points up: y or z
    #[arg(long, value_name = "AXIS", default_value = "z", value_parser = values::up)]
    up: Up,
    #[command(flatten)]
    scene_options: SceneOptions,
    #[command(flatten)]
    output: Output,
}

#[derive(Serialize)]
struct Line<'a> {
    id: u32,
    points: Vec<[Coordinate; 3]>,
    piece: bool,
    body: Label<'a>,
}

impl Draw {
    pub fn run(mut self) -> Result<()> {
        let ending = self.output.ending(&["svg", "jsonl"])?;
        ensure!(
            self.fov.is_none_or(|fov| (0.01..180.0).contains(&fov)),
            "--fov must be from 0.01 to below 180"
        );
        let scene = self.scene_options.read(&self.scene, &self.output)?;
        let camera = self.camera(&scene)?;
        let start = Instant::now();
        let bar = report::bar("sorting", 1);
        let built = Drawing::new(scene.world(), |counts| {
            bar.set_length(counts.polygons as u64);
            bar.set_position(counts.placed as u64);
        });
        drop(bar);
        let (drawing, counts) = built.with_context(|| self.scene.display().to_string())?;
        let time = start.elapsed();
        self.output.write(|out| {
            if ending == "svg" {
                return Ok(self.write_svg(out, &scene, &drawing, camera)?);
            }
            let origin = self.scene_options.origin;
            for (polygon, face) in drawing.back_to_front(camera.position()) {
                let points = polygon.points().iter().map(|&point| origin.add_back(point)).collect();
                let (id, piece, body) =
                    (polygon.id(), polygon.is_piece(), Label::of(&scene, face.body));
                json_line(out, &Line { id, points, piece, body })?;
            }
            Ok(())
        })?;
        report::note(format_args!(
            "{} faces sorted into {} polygons in {time:.1?}",
            counts.input, counts.polygons
        ));
        Ok(())
    }

    fn camera(&self, scene: &SceneFile) -> Result<Pose> {
        let [eye, look_at] =
            [self.eye, self.look_at].map(|point| Some(self.scene_options.origin.subtract(point?)));
        let eye = match eye {
            Some(eye) => eye,
            None => overview(scene.world(), self.up, [OVERVIEW_SLOPE; 2])?.position(),
        };
        let middle = scene.world().aabb().map(|aabb| aabb.center()).filter(|&middle| middle != eye);
        let forward = look_at.or(middle).map_or(Vec3::X, |target| target - eye);
        Ok(Pose::new(eye, self.up.looking(forward).context("--look-at")?)?)
    }

    fn write_svg(
        &self,
        out: &mut dyn Write,
        scene: &SceneFile,
        drawing: &Drawing,
        camera: Pose,
    ) -> io::Result<()> {
        let polygons = || drawing.back_to_front(camera.position());
        let points = polygons().flat_map(|(polygon, _)| polygon.points()).copied();
        let projection = Projection::new(camera, SIDE, self.fov.map(f32::to_radians), points);
        let painter = FacePainter::new(scene.world(), camera, self.up);
        let [width, height] = projection.size().map(f32::ceil);
        // Each polygon is outlined in its own colour, which covers the seam that smoothing leaves
        // between neighbours.
        writeln!(
            out,
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" stroke-width="1" stroke-linejoin="round">"#
        )?;
        // The outline must stay a pixel wide when the picture is scaled down.
        writeln!(out, "<style>polygon {{ vector-effect: non-scaling-stroke }}</style>")?;
        writeln!(out, r#"<rect width="100%" height="100%" fill="{}"/>"#, hex(BACKGROUND))?;
        let mut open = None;
        for (polygon, face) in polygons() {
            let Some(color) = painter.paint(polygon, face) else { continue };
            let outline = projection.outline(polygon.points());
            if outline.len() < 3 {
                continue;
            }
            if open != Some(face.body) {
                let end = if open.replace(face.body).is_some() { "</g>\n" } else { "" };
                let title = xml_text(&Label::of(scene, face.body).to_string());
                writeln!(out, "{end}<g><title>{title}</title>")?;
            }
            let color = hex(color);

            writeln!(
                out,
                r#"<polygon points="{}" fill="{color}" stroke="{color}"/>"#,
                pixels(&outline)
            )?;
        }
        writeln!(out, "{}</svg>", if open.is_some() { "</g>\n" } else { "" })
    }
}

fn pixels(points: &[[f32; 2]]) -> String {
    points.iter().map(|[x, y]| format!("{x:.1},{y:.1}")).collect::<Vec<_>>().join(" ")
}

fn hex([red, green, blue]: [u8; 3]) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}

/// Text as XML content. XML has no way to write most control characters, so they are replaced.
fn xml_text(text: &str) -> String {
    let forbidden =
        |c: char| c < ' ' && !"\t\n\r".contains(c) || c == '\u{fffe}' || c == '\u{ffff}';
    html_escape::encode_text(&text.replace(forbidden, "\u{fffd}")).into_owned()
}
