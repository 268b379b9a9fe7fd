//! Items and shapes, as C names them.

use standoff_core::baked::v2;
use standoff_core::robot::Item;
use standoff_core::{BodyHandle, Solid};

use crate::list::List;
use crate::memory;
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
/// What a sensor sees. The index is the sensor's, so this is the whole item of the first.
pub const STANDOFF_KIND_CLOUD: u32 = 0x5000_0000;
/// A link of the second robot.
pub const STANDOFF_KIND_OTHER_LINK: u32 = 0x6000_0000;
/// An attachment of the second robot.
pub const STANDOFF_KIND_OTHER_ATTACHMENT: u32 = 0x7000_0000;

/// The sensors whose clouds or maps a scope can hold.
pub const STANDOFF_MAX_SENSORS: usize = 4;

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

/// The codes of the obstacles and attachments. They count up, so that the code of one that has gone does
/// not come to name another.
pub struct Codes {
    known: List<(ItemCode, Item)>,
    /// The next index of an attachment, and of an obstacle.
    next: [u32; 2],
}

impl Codes {
    pub fn new(known: List<(ItemCode, Item)>) -> Self {
        Self { known, next: [0, 1] }
    }

    pub fn add(&mut self, item: Item) -> Result<ItemCode, Failure> {
        let [attachment, obstacle] = &mut self.next;
        let (kind, next) = match item {
            Item::Attachment(_) => (STANDOFF_KIND_ATTACHMENT, attachment),
            _ => (STANDOFF_KIND_OBSTACLE, obstacle),
        };
        loop {
            let code = kind | *next;
            *next = (*next + 1) & STANDOFF_INDEX_MASK;
            if self.known.iter().all(|known| known.0 != code) {
                return self.known.push((code, item)).map(|()| code);
            }
        }
    }

    pub fn remove(&mut self, item: Item) {
        self.known.remove_all(|known| known.1 == item);
    }

    pub fn items_mut(&mut self) -> impl Iterator<Item = &mut Item> {
        self.known.iter_mut().map(|known| &mut known.1)
    }

    pub fn body(&self, code: ItemCode) -> Result<BodyHandle, Failure> {
        if let Item::Obstacle(body) = self.item(code)? {
            Ok(body)
        } else {
            Err(Failure(STANDOFF_ERROR_ITEM))
        }
    }

    pub fn attachment(&self, code: ItemCode) -> Result<usize, Failure> {
        if let Item::Attachment(index) = self.item(code)? {
            Ok(index)
        } else {
            Err(Failure(STANDOFF_ERROR_ITEM))
        }
    }

    pub fn pair(&self, pair: Option<[Item; 2]>) -> [ItemCode; 2] {
        pair.map_or([STANDOFF_NO_ITEM; 2], |pair| pair.map(|item| self.code(item)))
    }

    pub fn code(&self, item: Item) -> ItemCode {
        match item.split() {
            (Item::Link(link), _) => STANDOFF_KIND_LINK | link.index() as u32,
            (Item::Cell(body), _) => STANDOFF_KIND_CELL_BODY | body.index() as u32,
            (Item::Cloud, sensor) => STANDOFF_KIND_CLOUD | u32::from(sensor),
            (Item::OtherLink(link), _) => STANDOFF_KIND_OTHER_LINK | link.index() as u32,
            (Item::OtherAttachment(index), _) => STANDOFF_KIND_OTHER_ATTACHMENT | index as u32,
            _ => self
                .known
                .iter()
                .find(|known| known.1 == item)
                .map_or(STANDOFF_NO_ITEM, |known| known.0),
        }
    }

    pub fn item(&self, code: ItemCode) -> Result<Item, Failure> {
        let index = code & STANDOFF_INDEX_MASK;
        Ok(match code - index {
            STANDOFF_KIND_LINK => Item::Link(link(code)?),
            STANDOFF_KIND_CELL_BODY => Item::Cell(v2::body(index)),
            STANDOFF_KIND_CLOUD if (index as usize) < STANDOFF_MAX_SENSORS => {
                Item::Cloud.nth(index as u8)
            }
            STANDOFF_KIND_OTHER_LINK => Item::OtherLink(link(STANDOFF_KIND_LINK | index)?),
            STANDOFF_KIND_OTHER_ATTACHMENT => Item::OtherAttachment(index as usize),
            _ => {
                self.known
                    .iter()
                    .find(|known| known.0 == code)
                    .ok_or(Failure(STANDOFF_ERROR_ITEM))?
                    .1
            }
        })
    }
}

pub fn link(code: ItemCode) -> Result<standoff_core::robot::LinkId, Failure> {
    u16::try_from(code ^ STANDOFF_KIND_LINK).map(v2::link_id).or(Err(Failure(STANDOFF_ERROR_ITEM)))
}
