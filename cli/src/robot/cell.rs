//! What stands around a robot and what it carries, and the names that those go by.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use standoff_core::robot::{Attachment, Checker, Item, LinkId, Robot, Scope};
use standoff_core::{Body, BodyHandle, Pose, Quat};
use standoff_import::robot::Hollows;
use standoff_import::{ModelFile, SceneFile, SceneReader};

use super::model::{Loaded, ModelOptions};
use super::pose;
use crate::input::{self, SceneOptions};
use crate::origin::Origin;
use crate::output::{Label, Output, csv_text};
use crate::{report, values};

/// What a payload's body goes by if it has no name.
const PAYLOAD: &str = "payload";

#[derive(clap::Args, Debug)]
#[command(group = clap::ArgGroup::new("obstacles").args(["scene", "other"]).multiple(true))]
pub struct CellOptions {
    /// Obstacles: a mesh or a scene
    #[arg(long, value_name = "SCENE")]
    scene: Option<PathBuf>,
    /// A second robot's URDF, MJCF or model file. It stands still, and its links are obstacles named other/LINK
    #[arg(long, value_name = "ROBOT")]
    other: Option<PathBuf>,
    /// The second robot's pose: a number for each joint in order, NAME=VALUE for some, or a CSV file's first row
    #[arg(long, value_name = "POSE", allow_hyphen_values = true, requires = "other")]
    other_joints: Option<String>,
    /// Where the second robot's root link is, as for --base
    #[arg(long, value_name = "X,Y,Z[,QX,QY,QZ,QW]", allow_hyphen_values = true, value_parser = base, requires = "other")]
    other_base: Option<([f64; 3], Quat)>,
    /// Check only against the obstacles, and not the robot against itself
    #[arg(long, requires = "obstacles")]
    obstacles_only: bool,
    /// Where the robot's root link is in the scene, with an optional quaternion [default: at --origin or zero, or where an MJCF puts it]
    #[arg(long, value_name = "X,Y,Z[,QX,QY,QZ,QW]", allow_hyphen_values = true, value_parser = base)]
    base: Option<([f64; 3], Quat)>,
    /// A mesh or a scene that a link carries, in that link's frame; may be repeated
    #[arg(long, value_name = "LINK,SCENE", value_parser = values::two_names)]
    payload: Vec<[String; 2]>,
    /// Let a link or a payload touch a body, as a base does its table and fingers their payload; may be repeated
    #[arg(long, value_name = "LINK,BODY", value_parser = values::two_names)]
    excuse: Vec<[String; 2]>,
    #[command(flatten)]
    scene_options: SceneOptions,
}

fn base(text: &str) -> Result<([f64; 3], Quat)> {
    let fields: Vec<_> = text.split(',').collect();
    ensure!(matches!(fields.len(), 3 | 7), "give 3 or 7 numbers with commas between them");
    let rotation =
        (fields.len() == 7).then(|| values::rotation(&fields[3..].join(","))).transpose()?;
    Ok((values::point(&fields[..3].join(","))?, rotation.unwrap_or(Quat::IDENTITY)))
}

pub struct Cell<'r> {
    pub robot: Robot<'r>,
    pub obstacles: SceneFile,
    obstacles_only: bool,
    base: Pose,
    pub attachments: Vec<Attachment<'static>>,
    attachment_names: Vec<String>,
    /// Each attachment's link, and its body in that link's frame.
    payloads: Vec<(LinkId, Body<'static>)>,
    excused: Vec<[Item; 2]>,
}

impl CellOptions {
    pub fn origin(&self) -> Origin {
        self.scene_options.origin
    }

    /// Whether there is anything but the robot.
    pub fn has_bodies(&self) -> bool {
        self.scene.is_some() || self.other.is_some() || !self.payload.is_empty()
    }

    /// What to subtract from the positions of a mobile base, once the scene has been read. With
    /// `--base` they are measured from there.
    pub fn origin_of_base(&self) -> [f64; 3] {
        if self.base.is_some() { [0.0; 3] } else { self.scene_options.origin.point() }
    }

    fn placed(&self, given: Option<([f64; 3], Quat)>, usual: Pose) -> Result<Pose> {
        let origin = self.scene_options.origin;
        Ok(given.map_or(Ok(usual), |(at, rotation)| Pose::new(origin.subtract(at), rotation))?)
    }

    fn add_other(&self, other: &Loaded, obstacles: &mut SceneFile, output: &Output) -> Result<()> {
        let joints = pose::read(other.file(), self.other_joints.as_deref(), output)
            .context("--other-joints")?;
        let base = self
            .placed(self.other_base, other.base_pose(&other.robot()?))
            .context("--other-base")?;
        let links = other.file().posed_robot(&joints)?;
        for (handle, link) in links.world().bodies() {
            let name = format!("other/{}", Label::of(&links, handle));
            obstacles.add(Some(&name), Body::new(link.shape().clone(), base * link.pose()))?;
        }
        Ok(())
    }

    /// It fails if `output` is one of the files.
    pub fn read<'r>(
        &mut self,
        robot: Robot<'r>,
        (options, model): (&ModelOptions, &Loaded),
        output: &Output,
    ) -> Result<Cell<'r>> {
        let obstacles =
            self.scene.as_ref().map(|path| self.scene_options.read(path, output)).transpose()?;
        let mut obstacles = obstacles.unwrap_or_default();
        if let Some(path) = &self.other {
            self.add_other(&options.for_file(path).load(output)?, &mut obstacles, output)?;
        }
        let mut cell = Cell {
            robot,
            obstacles,
            obstacles_only: self.obstacles_only,
            base: self.placed(self.base, model.base_pose(&robot)).context("--base")?,
            attachments: Vec::new(),
            attachment_names: Vec::new(),
            payloads: Vec::new(),
            excused: Vec::new(),
        };
        for [link, path] in &self.payload {
            let (link, mut reader) = (cell.link(link).context("--payload")?, SceneReader::new(""));
            let mut payload = reader.read(path)?;
            output.spare(reader.files())?;
            report::warnings(reader.warnings());
            input::fill(&mut payload, path.as_ref())?;
            for (handle, body) in payload.world().bodies() {
                cell.attachments.push(Attachment::new(link, body.shape().clone(), body.pose()));
                cell.payloads.push((link, body.clone()));
                cell.attachment_names.push(payload.name(handle).unwrap_or(PAYLOAD).into());
            }
        }
        for names in &self.excuse {
            let pairs = cell.pairs(names, Second::Body).context("--excuse")?;
            cell.excused.extend(pairs);
        }
        Ok(cell)
    }
}

/// The things that go by a name, which must all be of one kind.
fn one_kind<const N: usize>(name: &str, kinds: [(&str, Vec<Item>); N]) -> Result<Vec<Item>> {
    let mut found = kinds.into_iter().filter(|(_, items)| !items.is_empty());
    match (found.next(), found.next()) {
        (Some((a, _)), Some((b, _))) => {
            bail!("{name:?} is ambiguous: it is both {a} and {b}, so rename one")
        }
        (only, _) => Ok(only.unwrap_or_default().1),
    }
}

/// What the second name of a pair may be. A link and a body can have the same name.
#[derive(Clone, Copy, PartialEq)]
pub enum Second {
    Body,
    LinkOrBody,
}

impl Cell<'_> {
    pub fn scope(&self) -> Scope<'_> {
        let scope = self.bare_scope().and_obstacles(self.obstacles.world());
        if self.obstacles_only { scope.without_itself() } else { scope }
    }

    /// The scope with no obstacles.
    pub fn bare_scope(&self) -> Scope<'_> {
        Scope::itself()
            .with_base(self.base)
            .with_attachments(&self.attachments)
            .excusing(&self.excused)
    }

    pub fn hollows(&self) -> Result<Hollows> {
        let mut hollows = Hollows::default();
        hollows.update(self.obstacles.world())?;
        Ok(hollows)
    }

    pub fn label(&self, body: BodyHandle) -> Label<'_> {
        Label::of(&self.obstacles, body)
    }

    pub fn link(&self, name: &str) -> Result<LinkId> {
        self.robot.link(name).with_context(|| format!("there is no link {name:?}"))
    }

    /// Every pair of a link or a payload with the first name, and something with the second.
    pub fn pairs(&self, [first, second]: &[String; 2], kind: Second) -> Result<Vec<[Item; 2]>> {
        let payloads = |name: &str| {
            let named =
                self.attachment_names.iter().enumerate().filter(|(_, known)| *known == name);
            named.map(|(place, _)| Item::Attachment(place)).collect::<Vec<_>>()
        };
        let link = |name: &str| Vec::from_iter(self.robot.link(name).map(Item::Link));
        let carried = one_kind(first, [("a link", link(first)), ("a payload", payloads(first))])?;
        ensure!(!carried.is_empty(), "there is no link {first:?}");
        let bodies =
            Label::bodies(&self.obstacles, second)?.into_iter().map(Item::Obstacle).collect();
        let links = if kind == Second::LinkOrBody { link(second) } else { Vec::new() };
        let others = one_kind(
            second,
            [("a link", links), ("a payload", payloads(second)), ("an obstacle", bodies)],
        )?;
        ensure!(
            !others.is_empty(),
            "there is no {} {second:?}",
            if kind == Second::Body { "body" } else { "link or body" }
        );
        Ok(carried.iter().flat_map(|&a| others.iter().map(move |&b| [a, b])).collect())
    }

    /// Warns if the robot is inside a closed mesh that is not filled, in any of these poses, and says whether it is.
    pub fn warn_if_inside<'p>(
        &self,
        hollows: &Hollows,
        poses: impl Iterator<Item = &'p [f32]>,
    ) -> Result<bool, standoff_core::Error> {
        let around = hollows.around(&self.robot, &self.bare_scope(), poses)?;
        report::warnings(around.map(|body| Hollows::warning(self.label(body))).as_slice());
        Ok(around.is_some())
    }

    /// The obstacles, the links and the payloads in one pose, and the item that each body is.
    pub fn bodies(
        &self,
        model: &ModelFile,
        joints: &[f32],
        checker: &mut Checker,
    ) -> Result<(SceneFile, Vec<(Item, BodyHandle)>)> {
        let (mut scene, links) = (self.obstacles.clone(), model.posed_robot(joints)?);
        let mut items: Vec<_> =
            scene.world().bodies().map(|(body, _)| (Item::Obstacle(body), body)).collect();
        for (handle, body) in links.world().bodies() {
            let name = links.name(handle).unwrap_or_default();
            let body = Body::new(body.shape().clone(), self.base * body.pose());
            items.push((Item::Link(self.link(name)?), scene.add(Some(name), body)?));
        }
        for (place, ((link, body), name)) in
            self.payloads.iter().zip(&self.attachment_names).enumerate()
        {
            let pose = checker.link_pose(joints, *link, &self.bare_scope())? * body.pose();
            items.push((
                Item::Attachment(place),
                scene.add(Some(name), Body::new(body.shape().clone(), pose))?,
            ));
        }
        Ok((scene, items))
    }

    /// A pair's names, for a message.
    pub fn names(&self, pair: [Item; 2]) -> [String; 2] {
        self.labels(Some(pair)).map(|label| label.map(|it| it.to_string()).unwrap_or_default())
    }

    /// The two CSV fields that name a pair; empty if there is none.
    pub fn labels(&self, pair: Option<[Item; 2]>) -> [Option<Label<'_>>; 2] {
        [0, 1].map(|side| {
            Some(match pair?[side] {
                Item::Obstacle(body) => Label::for_csv(&self.obstacles, body),
                Item::Link(link) => Label::Name(csv_text(self.robot.link_name(link)?)),
                Item::Attachment(place) => Label::Name(csv_text(&self.attachment_names[place])),
                Item::Unvisited => return None,
                other => unreachable!("the command's scope has no {other:?}"),
            })
        })
    }
}
