//! A scope's excuses, margins and speeds of obstacles.

use standoff_core::robot::{Item, LinkId, Margins, Mover};

use crate::items::{self, ItemCode};
use crate::list::List;
use crate::memory::{self, Handle, Storage};
use crate::scope::ScopeHandle;
use crate::status::*;

pub struct Rules {
    pub excused: List<[Item; 2]>,
    pub movers: List<Mover>,
    pairs: List<([Item; 2], f32)>,
    paddings: List<(LinkId, f32)>,
    /// The robot's own margin, and whether tight pairs are eased.
    for_itself: Option<(f32, bool)>,
    for_obstacles: Option<f32>,
}

impl Rules {
    pub const BYTES_EACH: usize = size_of::<([Item; 2], Mover, ([Item; 2], f32), (LinkId, f32))>();

    pub unsafe fn new(storage: &mut Storage, capacity: usize) -> Result<Self, Failure> {
        // SAFETY: the storage is the caller's.
        unsafe {
            Ok(Self {
                excused: List::new(storage, capacity)?,
                movers: List::new(storage, capacity)?,
                pairs: List::new(storage, capacity)?,
                paddings: List::new(storage, capacity)?,
                for_itself: None,
                for_obstacles: None,
            })
        }
    }

    pub fn margins(&self) -> Option<Margins<'_>> {
        let mut margins = Margins::new().for_pairs(&self.pairs).with_padding(&self.paddings);
        if let Some((margin, eases)) = self.for_itself {
            margins = if eases { margins.easing_tight_pairs() } else { margins }.for_itself(margin);
        }
        let margins = self.for_obstacles.into_iter().fold(margins, Margins::for_obstacles);
        let has_any = self.for_itself.is_some()
            || self.for_obstacles.is_some()
            || self.pairs.len() + self.paddings.len() > 0;
        has_any.then_some(margins)
    }

    /// Drops the rules that name an item.
    pub fn forget(&mut self, item: Item) {
        self.excused.remove_all(|pair| pair.contains(&item));
        self.pairs.remove_all(|(pair, _)| pair.contains(&item));
        self.movers.remove_all(|mover| mover.item() == item);
    }

    /// The items of the rules for pairs.
    pub fn items_mut(&mut self) -> impl Iterator<Item = &mut Item> {
        self.excused.iter_mut().chain(self.pairs.iter_mut().map(|(pair, _)| pair)).flatten()
    }
}

/// Sets the margin between the robot's own links and attachments, in place of the query's. If
/// `ease_tight_pairs` is not zero, links that can never be that far apart get the margin that baking offered.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn standoff_set_own_margin(
    scope: *mut ScopeHandle,
    margin: f32,
    ease_tight_pairs: u32,
) -> Status {
    // SAFETY: by the contract in the header.
    run(|| unsafe {
        ScopeHandle::get_mut(scope)?.rules.for_itself =
            Some((memory::size(margin)?, ease_tight_pairs != 0));
        Ok(STANDOFF_OK)
    })
}

/// Sets the margin between the robot and everything else, in place of the query's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn standoff_set_obstacle_margin(
    scope: *mut ScopeHandle,
    margin: f32,
) -> Status {
    // SAFETY: by the contract in the header.
    run(|| unsafe {
        ScopeHandle::get_mut(scope)?.rules.for_obstacles = Some(memory::size(margin)?);
        Ok(STANDOFF_OK)
    })
}

/// Adds to the margin of each pair that has this link or one of its attachments.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn standoff_set_padding(
    scope: *mut ScopeHandle,
    link: ItemCode,
    padding: f32,
) -> Status {
    // SAFETY: by the contract in the header.
    run(|| unsafe {
        let (link, padding) = (items::link(link)?, memory::size(padding)?);
        ScopeHandle::get_mut(scope)?
            .rules
            .paddings
            .set(|old| old.0 == link, (padding > 0.0).then_some((link, padding)))?;
        Ok(STANDOFF_OK)
    })
}

/// Gives one pair its own margin. A negative one allows that depth of overlap, as for a part on a table.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn standoff_set_pair_margin(
    scope: *mut ScopeHandle,
    a: ItemCode,
    b: ItemCode,
    margin: f32,
) -> Status {
    // SAFETY: by the contract in the header.
    run(|| unsafe {
        let scope = ScopeHandle::get_mut(scope)?;
        let [a, b] = [scope.codes.item(a)?, scope.codes.item(b)?];
        memory::size(margin.abs())?;
        scope.rules.pairs.set(|old| old.0 == [a, b] || old.0 == [b, a], Some(([a, b], margin)))?;
        Ok(STANDOFF_OK)
    })
}

/// Gives a pair the general margin again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn standoff_clear_pair_margin(
    scope: *mut ScopeHandle,
    a: ItemCode,
    b: ItemCode,
) -> Status {
    // SAFETY: by the contract in the header.
    run(|| unsafe {
        let scope = ScopeHandle::get_mut(scope)?;
        let [a, b] = [scope.codes.item(a)?, scope.codes.item(b)?];
        scope.rules.pairs.remove_all(|old| old.0 == [a, b] || old.0 == [b, a]);
        Ok(STANDOFF_OK)
    })
}

/// Leaves a pair out, such as the base on its table. If `excused` is zero, checks it again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn standoff_excuse(
    scope: *mut ScopeHandle,
    a: ItemCode,
    b: ItemCode,
    excused: u32,
) -> Status {
    // SAFETY: by the contract in the header.
    run(|| unsafe {
        let scope = ScopeHandle::get_mut(scope)?;
        let [a, b] = [scope.codes.item(a)?, scope.codes.item(b)?];
        scope
            .rules
            .excused
            .set(|&old| old == [a, b] || old == [b, a], (excused != 0).then_some([a, b]))?;
        Ok(STANDOFF_OK)
    })
}

/// Tells a monitor or a governor that no point of an obstacle or a cloud moves faster than `speed`, and
/// that it was seen `age` seconds ago.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn standoff_set_speed(
    scope: *mut ScopeHandle,
    item: ItemCode,
    speed: f32,
    age: f32,
) -> Status {
    // SAFETY: by the contract in the header.
    run(|| unsafe {
        let scope = ScopeHandle::get_mut(scope)?;
        let item = scope.codes.item(item)?;
        let mover = Mover::new(item, memory::size(speed)?).with_age(memory::size(age)?);
        scope.rules.movers.set(|old| old.item() == item, Some(mover))?;
        Ok(STANDOFF_OK)
    })
}
