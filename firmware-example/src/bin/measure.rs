//! Counts the instructions of single queries, and compares many answers with the host's.

#![no_std]
#![no_main]

use core::hint::black_box;

use standoff_core::model::Model;
use standoff_core::robot::{Checker, Scope, Slot};
use standoff_core::{Cloud, Error, Node, Vec3};
use standoff_firmware_example::clock::{Clock, Tally};
use standoff_firmware_example::random::Random;
use standoff_firmware_example::same_bits::{self, EXPECTED, MARGIN, POSES, WRIST};
use standoff_firmware_example::{cell, panda};

#[cortex_m_rt::entry]
fn main() -> ! {
    standoff_firmware_example::finish(run(Clock::start()))
}

fn run(clock: Clock) -> Result<(), Error> {
    let mut storage = [Slot::EMPTY; panda::SLOTS];
    let mut checker = Checker::new(&panda::ROBOT, &mut storage)?;
    // Excusing the two wrist pairs leaves exactly the SRDF's.
    let (as_srdf, with_wrist) = (Scope::itself().excusing(&WRIST), Scope::itself());
    measure(clock, "check", |joints| {
        checker.first_within(joints, MARGIN, &as_srdf).map(|pair| pair.is_some())
    })?;
    measure(clock, "check with the wrist pairs", |joints| {
        checker.first_within(joints, MARGIN, &with_wrist).map(|pair| pair.is_some())
    })?;
    measure(clock, "clearance", |joints| {
        checker
            .clearance(joints, &as_srdf)
            .map(|nearest| nearest.is_some_and(|nearest| nearest.separation.lower <= MARGIN))
    })?;

    let (mut random, mut frames) = (Random(1), Tally::default());
    for _ in 0..100 {
        let mut points = [(); 64].map(|()| Vec3::from(random.vector(-1.0, 1.0)));
        let mut nodes = [Node::EMPTY; Cloud::nodes_needed(64)];
        let (cost, cloud) = clock.cost(|| {
            Cloud::borrowed(black_box(&mut points), 0.02, &mut nodes)
                .map(|cloud| _ = black_box(cloud))
        });
        frames.add(cloud.map(|()| cost)?);
    }
    defmt::println!(
        "instructions per cloud of 64 points: mean {}, worst {}",
        frames.mean(),
        frames.worst
    );
    for (name, model) in [("cell", cell::MODEL), ("Panda", panda::MODEL)] {
        let (cost, opened) = clock.cost(|| Model::open_trusted(black_box(model.bytes())));
        defmt::println!("instructions to open the {}, trusted: {}", name, opened.map(|_| cost)?);
        let (cost, opened) = clock.cost(|| Model::open(black_box(model.bytes())));
        defmt::println!(
            "instructions to check the {}'s {} bytes: {}",
            name,
            opened?.bytes().len(),
            cost
        );
    }

    for (found, (name, expected)) in same_bits::digests()?.into_iter().zip(EXPECTED) {
        defmt::assert!(
            found == expected,
            "the digest of {} is {:#x}, and the host's is {:#x}",
            name,
            found,
            expected
        );
    }
    defmt::println!(
        "same bits as the host: robot, separations, rays, pairs, masses and a BSP tree"
    );
    Ok(())
}

fn measure(
    clock: Clock,
    name: &str,
    mut query: impl FnMut(&[f32]) -> Result<bool, Error>,
) -> Result<(), Error> {
    let (mut random, mut tally, mut within) = (Random(1), Tally::default(), 0);
    for _ in 0..POSES {
        let joints: [f32; panda::JOINTS] = random.joints(&panda::ROBOT);
        let (cost, answer) = clock.cost(|| query(black_box(&joints)));
        tally.add(cost);
        within += u32::from(answer?);
    }
    defmt::println!(
        "instructions per {}: mean {}, worst {} ({} of {} poses within the margin)",
        name,
        tally.mean(),
        tally.worst,
        within,
        POSES
    );
    Ok(())
}

#[panic_handler]
fn panic(info: &core::panic::PanicInfo) -> ! {
    standoff_firmware_example::fail(info)
}
