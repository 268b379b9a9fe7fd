//! Items and shapes, as C names them.

use standoff_core::baked::v2;
use standoff_core::robot::Item;
use standoff_core::{BodyHandle, Solid};

use crate::memory;
use crate::scope::STANDOFF_MAX_OBSTACLES;
use crate::status::*;

/// One of the two things in a pair: a kind, and an index.
pub type ItemCode = u32;

/// The bits of an item that hold its index.
pub const STANDOFF_INDEX_MASK: u32 = 0x0fff_ffff;
/// No item, or the obstacles that a budget left unvisited.
pub const STANDOFF_NO_ITEM: ItemCode = 0;
/// A link of the robot.
pub const STANDOFF_KIND_LINK: u32 = 0x1000_0000;
/// What `standoff_attach` gives.
pub const STANDOFF_KIND_ATTACHMENT: u32 = 0x2000_0000;
/// What `standoff_add_obstacle` gives.
pub const STANDOFF_KIND_OBSTACLE: u32 = 0x3000_0000;
/// A body of the cell.
pub const STANDOFF_KIND_CELL_BODY: u32 = 0x4000_0000;
/// The cloud. This is the whole item.
pub const STANDOFF_KIND_CLOUD: u32 = 0x5000_0000;
/// A link of the second robot.
pub const STANDOFF_KIND_OTHER_LINK: u32 = 0x6000_0000;
/// An attachment of the second robot.
pub const STANDOFF_KIND_OTHER_ATTACHMENT: u32 = 0x7000_0000;

/// A shape whose size is its radius and two unused numbers.
pub const STANDOFF_SPHERE: u32 = 1;
/// Along Y. The size is the radius, half the length of its axis, and an unused number.
pub const STANDOFF_CAPSULE: u32 = 2;
/// The size is half the length of each side.
pub const STANDOFF_BOX: u32 = 3;
/// Along Y. The size is the radius, half the height, and an unused number.
pub const STANDOFF_CYLINDER: u32 = 4;

pub unsafe fn solid(kind: u32, size: *const f32) -> Result<Solid, Failure> {
    // SAFETY: a size is three floats.
    let size @ [x, y, _] = unsafe { memory::array(size)? };
    Ok(match kind {
        STANDOFF_SPHERE => Solid::sphere(x),
        STANDOFF_CAPSULE => Solid::capsule(x, y),
        STANDOFF_BOX => Solid::cuboid(size),
        STANDOFF_CYLINDER => Solid::cylinder(x, y),
        _ => return Err(Failure(STANDOFF_ERROR_ITEM)),
    }?)
}

/// The code of each obstacle, by its body's index. Codes count up, so that of a removed obstacle does
/// not come to name another.
pub struct Obstacles {
    known: [Option<(ItemCode, BodyHandle)>; STANDOFF_MAX_OBSTACLES],
    added: u32,
}

impl Obstacles {
    pub const NONE: Self = Self { known: [None; STANDOFF_MAX_OBSTACLES], added: 0 };

    pub fn add(&mut self, body: BodyHandle) -> ItemCode {
        let is_taken = |code| self.known.iter().flatten().any(|known| known.0 == code);
        let codes = (1..=STANDOFF_MAX_OBSTACLES as u32 + 1).map(|step| {
            STANDOFF_KIND_OBSTACLE | self.added.wrapping_add(step) & STANDOFF_INDEX_MASK
        });
        let code = { codes }.find(|&code| !is_taken(code)).unwrap_or(STANDOFF_NO_ITEM);
        self.added = code;
        if let Some(place) = self.known.get_mut(body.index()) {
            *place = Some((code, body));
        }
        code
    }

    pub fn body(&self, code: ItemCode) -> Result<BodyHandle, Failure> {
        self.known
            .iter()
            .flatten()
            .find(|known| known.0 == code)
            .map(|known| known.1)
            .ok_or(Failure(STANDOFF_ERROR_ITEM))
    }

    pub fn remove(&mut self, body: BodyHandle) {
        self.known.get_mut(body.index()).map(Option::take);
    }

    pub fn code(&self, item: Item) -> ItemCode {
        match item {
            Item::Link(link) => STANDOFF_KIND_LINK | link.index() as u32,
            Item::Attachment(index) => STANDOFF_KIND_ATTACHMENT | index as u32,
            Item::Obstacle(body) => self
                .known
                .get(body.index())
                .copied()
                .flatten()
                .map_or(STANDOFF_NO_ITEM, |known| known.0),
            Item::Cell(body) => STANDOFF_KIND_CELL_BODY | body.index() as u32,
            Item::Cloud => STANDOFF_KIND_CLOUD,
            Item::OtherLink(link) => STANDOFF_KIND_OTHER_LINK | link.index() as u32,
            Item::OtherAttachment(index) => STANDOFF_KIND_OTHER_ATTACHMENT | index as u32,
            _ => STANDOFF_NO_ITEM,
        }
    }

    pub fn item(&self, code: ItemCode) -> Result<Item, Failure> {
        let index = code & STANDOFF_INDEX_MASK;
        Ok(match code - index {
            STANDOFF_KIND_LINK => Item::Link(link(code)?),
            STANDOFF_KIND_ATTACHMENT => Item::Attachment(index as usize),
            STANDOFF_KIND_OBSTACLE => Item::Obstacle(self.body(code)?),
            STANDOFF_KIND_CELL_BODY => Item::Cell(v2::body(index)),
            STANDOFF_KIND_CLOUD => Item::Cloud,
            STANDOFF_KIND_OTHER_LINK => Item::OtherLink(link(STANDOFF_KIND_LINK | index)?),
            STANDOFF_KIND_OTHER_ATTACHMENT => Item::OtherAttachment(index as usize),
            _ => return Err(Failure(STANDOFF_ERROR_ITEM)),
        })
    }
}

pub fn link(code: ItemCode) -> Result<standoff_core::robot::LinkId, Failure> {
    u16::try_from(code ^ STANDOFF_KIND_LINK).map(v2::link_id).or(Err(Failure(STANDOFF_ERROR_ITEM)))
}
