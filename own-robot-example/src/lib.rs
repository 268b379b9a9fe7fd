//! A guard for a gantry, as firmware would keep it: a cart moves between ticks, and payloads come and go.

#![no_std]

use standoff_core::robot::{Attachment, Checker, Item, Scope, Slot};
use standoff_core::{Body, BodyHandle, Error, FixedWorld, Pose, Solid};

pub mod gantry {
    include!(concat!(env!("OUT_DIR"), "/gantry.rs"));
}
use gantry::link::{CARRIAGE, LEFT_FINGER, RIGHT_FINGER};

/// Metres that everything keeps from everything else.
const MARGIN: f32 = 0.01;

/// A payload touches the fingers that hold it.
const GRIP: [[Item; 2]; 2] = [
    [Item::Attachment(0), Item::Link(LEFT_FINGER)],
    [Item::Attachment(0), Item::Link(RIGHT_FINGER)],
];

pub struct Guard<'a> {
    checker: Checker<'a>,
    cell: FixedWorld<'static, 4>,
    cart: BodyHandle,
    payload: Option<Attachment<'static>>,
}

impl<'a> Guard<'a> {
    /// With `storage` from `cortex_m::singleton!` or a `StaticCell`, the guard is `'static`.
    pub fn new(storage: &'a mut [Slot; gantry::SLOTS], cart: Pose) -> Result<Self, Error> {
        let mut cell = FixedWorld::new();
        let cart = cell.add(Body::new(Solid::cuboid([0.1, 0.1, 0.3])?, cart))?;
        Ok(Self { checker: Checker::new(&gantry::ROBOT, storage)?, cell, cart, payload: None })
    }

    pub fn move_cart(&mut self, pose: Pose) -> Result<(), Error> {
        self.cell.set_pose(self.cart, pose)
    }

    /// The part's centre is `below` the carriage's.
    pub fn pick_up(&mut self, part: Solid, below: f32) -> Result<(), Error> {
        self.payload = Some(Attachment::new(CARRIAGE, part, Pose::at([0.0, 0.0, -below])?));
        Ok(())
    }

    pub fn put_down(&mut self) {
        self.payload = None;
    }

    /// The pair to stop for, if there is one.
    pub fn tick(&mut self, joints: &[f32; gantry::JOINTS]) -> Result<Option<[Item; 2]>, Error> {
        // A scope only borrows, so it is made anew each tick.
        let scope = Scope::itself()
            .and_obstacles(&self.cell)
            .with_attachments(self.payload.as_slice())
            .excusing(&GRIP);
        self.checker.first_within(joints, MARGIN, &scope)
    }
}

#[test]
fn stops_for_the_cart_only_while_a_payload_would_meet_it() -> Result<(), Error> {
    let mut storage = [Slot::EMPTY; gantry::SLOTS];
    let mut guard = Guard::new(&mut storage, Pose::at([0.5, 0.0, 0.0])?)?;
    let mut joints = [0.0; gantry::JOINTS];
    (joints[gantry::joint::TRAVEL], joints[gantry::joint::GRIP]) = (0.5, 0.02);

    // The fingertips pass 7 cm above the cart, and a rod in them reaches 1 cm into it.
    assert_eq!(guard.tick(&joints)?, None);
    guard.pick_up(Solid::cuboid([0.02, 0.02, 0.06])?, 0.17)?;
    assert_eq!(guard.tick(&joints)?, Some([Item::Attachment(0), Item::Obstacle(guard.cart)]));
    guard.move_cart(Pose::at([0.5, 1.0, 0.0])?)?;
    assert_eq!(guard.tick(&joints)?, None);
    guard.put_down();

    // Raised beside the gripper, the cart is met by the finger that only mimics.
    guard.move_cart(Pose::at([0.5, -0.18, 0.1])?)?;
    assert_eq!(guard.tick(&joints)?, None);
    joints[gantry::joint::GRIP] = 0.07;
    assert_eq!(guard.tick(&joints)?, Some([Item::Link(RIGHT_FINGER), Item::Obstacle(guard.cart)]));
    Ok(())
}
