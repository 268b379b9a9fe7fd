//! What stands around a robot and what it carries, and the names that those go by.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use standoff_core::robot::{Attachment, Item, LinkId, Robot, Scope};
use standoff_core::{Pose, Quat};
use standoff_import::{SceneFile, SceneReader};

use crate::input::SceneOptions;
use crate::output::{Label, Output, csv_text};
use crate::{report, values};

/// What a payload's body goes by if it has no name.
const PAYLOAD: &str = "payload";

#[derive(clap::Args, Debug)]
pub struct CellOptions {
    /// Obstacles: a mesh or a scene
    #[arg(long, value_name = "SCENE")]
    scene: Option<PathBuf>,
    /// Check only against the obstacles, and not the robot against itself
    #[arg(long, requires = "scene")]
    obstacles_only: bool,
    /// Where the robot's root link is in the scene, with an optional quaternion [default: at --origin, or else at zero]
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
    robot: Robot<'r>,
    obstacles: SceneFile,
    obstacles_only: bool,
    base: Pose,
    attachments: Vec<Attachment<'static>>,
    attachment_names: Vec<String>,
    excused: Vec<[Item; 2]>,
}

impl CellOptions {
    /// It fails if `output` is one of the files.
    pub fn read<'r>(&self, robot: Robot<'r>, output: &Output) -> Result<Cell<'r>> {
        let obstacles =
            self.scene.as_ref().map(|path| self.scene_options.read(path, output)).transpose()?;
        let base = self
            .base
            .map(|(at, rotation)| Pose::new(self.scene_options.origin.subtract(at), rotation));
        let mut cell = Cell {
            robot,
            obstacles: obstacles.unwrap_or_default(),
            obstacles_only: self.obstacles_only,
            base: base.transpose().context("--base")?.unwrap_or(Pose::IDENTITY),
            attachments: Vec::new(),
            attachment_names: Vec::new(),
            excused: Vec::new(),
        };
        for [link, path] in &self.payload {
            let (link, mut reader) = (cell.link(link).context("--payload")?, SceneReader::new(""));
            let payload = reader.read(path)?;
            output.spare(reader.files())?;
            report::warnings(reader.warnings());
            for (handle, body) in payload.world().bodies() {
                cell.attachments.push(Attachment::new(link, body.shape().clone(), body.pose()));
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

/// What the second name of a pair may be. A link and a body can have the same name.
#[derive(Clone, Copy, PartialEq)]
pub enum Second {
    Body,
    LinkOrBody,
}

impl Cell<'_> {
    pub fn scope(&self) -> Scope<'_> {
        let world = self.obstacles.world();
        let scope = if self.obstacles_only {
            Scope::obstacles(world)
        } else {
            Scope::itself().and_obstacles(world)
        };
        scope.with_base(self.base).with_attachments(&self.attachments).excusing(&self.excused)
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
        let carried =
            self.robot.link(first).map_or_else(|| payloads(first), |link| vec![Item::Link(link)]);
        ensure!(!carried.is_empty(), "there is no link {first:?}");
        let bodies = self.obstacles.world().bodies().map(|(handle, _)| handle);
        let bodies = bodies.filter(|&handle| Label::of(&self.obstacles, handle).is(second));
        let link = self.robot.link(second).filter(|_| kind == Second::LinkOrBody).map(Item::Link);
        let others: Vec<_> =
            bodies.map(Item::Obstacle).chain(payloads(second)).chain(link).collect();
        ensure!(
            !others.is_empty(),
            "there is no {} {second:?}",
            if kind == Second::Body { "body" } else { "link or body" }
        );
        Ok(carried.iter().flat_map(|&a| others.iter().map(move |&b| [a, b])).collect())
    }

    /// The two CSV fields that name a pair; empty if there is none.
    pub fn labels(&self, pair: Option<[Item; 2]>) -> [Option<Label<'_>>; 2] {
        [0, 1].map(|side| {
            Some(match pair?[side] {
                Item::Obstacle(body) => Label::for_csv(&self.obstacles, body),
                Item::Link(link) => Label::Name(csv_text(self.robot.link_name(link)?)),
                Item::Attachment(place) => Label::Name(csv_text(&self.attachment_names[place])),
                other => unreachable!("the command's scope has no {other:?}"),
            })
        })
    }
}
