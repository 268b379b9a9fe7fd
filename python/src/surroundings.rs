//! What a robot is checked against, owned so that a checker can keep it from call to call.

use std::sync::Arc;

use pyo3::prelude::*;
use standoff_core::robot::{Attachment, Item, LinkId, Margins, Robot as Kinematics, Scope};
use standoff_core::{BodyHandle, Environment, Mask, Pose};

use crate::arrays::{In, NONE, Rows, refused};
use crate::robot::{Model, Robot};
use crate::scene::{Bodies, Scene};
use crate::shape::Shape;

/// An item as Python gives it: a link (0), an attachment (1) or a body of a scene (2 and up), and its index.
pub type Code = (u8, i64);

/// The keywords of a query, as Python gives them.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Given<'py> {
    pub scenes: Vec<Py<Scene>>,
    itself: bool,
    mask: u32,
    attached: Vec<(usize, PyRef<'py, Shape>, In<'py>)>,
    excused: Vec<(Code, Code)>,
    margin_for_itself: Option<f32>,
    margin_for_obstacles: Option<f32>,
    padding: Vec<(usize, f32)>,
    pair_margins: Vec<(Code, Code, f32)>,
    ease_tight_pairs: bool,
}

pub struct Lists {
    model: Arc<Model>,
    itself: bool,
    mask: Mask,
    attachments: Vec<Attachment<'static>>,
    excused: Vec<[Item; 2]>,
    padding: Vec<(LinkId, f32)>,
    pair_margins: Vec<([Item; 2], f32)>,
}

self_cell::self_cell!(
    /// The part of a scope that no edit to a scene changes.
    pub struct Rules {
        owner: Lists,
        #[covariant]
        dependent: Margins,
    }
);

pub fn item(py: Python, robot: &Robot, scenes: &[Py<Scene>], code: Code) -> PyResult<Item> {
    match code {
        (0, index) => robot.link(index as usize).map(Item::Link),
        (1, index) => Ok(Item::Attachment(index as usize)),
        (kind, index) => {
            let scene = scenes.get(usize::from(kind - 2));
            let body = scene.and_then(|scene| scene.get().bodies(py).handle(index));
            let body = body.ok_or_else(|| refused(format_args!("there is no body {index}")))?;
            Ok(Item::Obstacle(body).nth(kind - 2))
        }
    }
}

impl Rules {
    pub fn of(
        py: Python,
        robot: &Robot,
        given: &Given,
        warnings: &mut Vec<String>,
    ) -> PyResult<Self> {
        let pair = |a, b| {
            Ok::<_, PyErr>([item(py, robot, &given.scenes, a)?, item(py, robot, &given.scenes, b)?])
        };
        let attach = |(link, shape, pose): &(usize, PyRef<Shape>, In)| {
            let pose = Rows::new("attached", pose)?.pose(0)?;
            Ok(Attachment::new(robot.link(*link)?, shape.filled(warnings)?, pose))
        };
        let padding = given.padding.iter().map(|&(link, more)| Ok((robot.link(link)?, more)));
        let margins = given.pair_margins.iter().map(|&(a, b, margin)| Ok((pair(a, b)?, margin)));
        let lists = Lists {
            model: robot.model.clone(),
            itself: given.itself,
            mask: Mask::from_bits(given.mask),
            attachments: given.attached.iter().map(attach).collect::<PyResult<_>>()?,
            excused: given.excused.iter().map(|&(a, b)| pair(a, b)).collect::<PyResult<_>>()?,
            padding: padding.collect::<PyResult<_>>()?,
            pair_margins: margins.collect::<PyResult<_>>()?,
        };
        Ok(Self::new(lists, |lists| {
            let mut margins =
                Margins::new().with_padding(&lists.padding).for_pairs(&lists.pair_margins);
            margins = given.margin_for_itself.into_iter().fold(margins, Margins::for_itself);
            margins = given.margin_for_obstacles.into_iter().fold(margins, Margins::for_obstacles);
            if given.ease_tight_pairs { margins.easing_tight_pairs() } else { margins }
        }))
    }
}

/// Where a robot stands.
#[derive(Clone, Copy, PartialEq)]
pub struct Stance {
    pub base: Pose,
    pub environment: Option<Environment>,
}

/// The rules, and the scenes as they were at one moment.
#[derive(Clone)]
pub struct Surroundings {
    pub rules: Arc<Rules>,
    pub scenes: Vec<Arc<Bodies>>,
}

impl Surroundings {
    pub fn robot(&self) -> &Kinematics<'_> {
        self.rules.borrow_owner().model.borrow_dependent()
    }

    /// The scope without its scenes.
    pub fn bare_scope(&self, stance: Stance) -> Scope<'_> {
        let (lists, margins) = (self.rules.borrow_owner(), self.rules.borrow_dependent());
        let mut scope =
            Scope::itself().with_base(stance.base).with_mask(lists.mask).excusing(&lists.excused);
        scope = stance.environment.into_iter().fold(scope, Scope::in_environment);
        if !lists.attachments.is_empty() {
            scope = scope.with_attachments(&lists.attachments);
        }
        if *margins != Margins::new() {
            scope = scope.with_margins(margins);
        }
        if lists.itself { scope } else { scope.without_itself() }
    }

    pub fn scope(&self, stance: Stance) -> Scope<'_> {
        let bare = self.bare_scope(stance);
        self.scenes.iter().fold(bare, |scope, bodies| scope.and_obstacles(&bodies.world))
    }

    /// A body's scene, its handle there, and its number. The bodies of several scenes are numbered on.
    fn body(&self, item: Item) -> Option<(&Bodies, BodyHandle, usize)> {
        let (Item::Obstacle(body), scene) = item.split() else { return None };
        let (before, rest) = self.scenes.split_at_checked(scene.into())?;
        let first: usize = before.iter().map(|bodies| bodies.places()).sum();
        Some((rest.first()?, body, first + body.index()))
    }

    /// A link or an attachment, and then another of those or a body. Attachments are numbered on from the links.
    pub fn numbers(&self, pair: Option<[Item; 2]>) -> [i32; 3] {
        let own = |item| match item {
            Item::Link(link) => link.index() as i32,
            Item::Attachment(index) => (self.robot().links().count() + index) as i32,
            _ => NONE,
        };
        let body = |item| self.body(item).map_or(NONE, |body| body.2 as i32);
        pair.map_or([NONE; 3], |[a, b]| [own(a), own(b), body(b)])
    }

    /// The name of the body with this number.
    pub fn body_name(&self, mut number: usize) -> Option<String> {
        for bodies in &self.scenes {
            match number.checked_sub(bodies.places()) {
                Some(later) => number = later,
                None => return bodies.name(number).map(Into::into),
            }
        }
        None
    }
}
