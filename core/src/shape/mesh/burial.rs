//! Marks the faces that lie wholly within a solid whose parts abut or overlap.
//!
//! The search for the way out passes over those faces. A face that is left unmarked only costs it time.

use alloc::vec::Vec;

use super::interior::{BURIED, OFF_FACE, STEPS_IN, for_each_crossing};
use super::nesting::pierces;
use super::{Mesh, PROBE_DIRECTIONS};
use crate::budget::{Halt, Work};
use crate::bvh::{MISS, overlap_cost};
use crate::math::min;
use crate::volume::{Aabb, Triangle};

/// Which shell each triangle is in.
pub(super) struct Owners<'o> {
    pub shell_of: &'o dyn Fn(u32) -> u32,
    pub is_cavity: &'o dyn Fn(u32) -> bool,
}

/// The triangles' `senses`, with those of the buried ones marked.
pub(super) fn marked(mesh: &Mesh, senses: &[i8], owners: &Owners) -> Vec<i8> {
    let step =
        mesh.nodes.first().map_or(0.0, |root| OFF_FACE * root.bounds().extent().max_element());
    let mut windings = Vec::new();
    let mark = |(index, &sense): (u32, &i8)| {
        let front = mesh.stored_triangle(index).and_then(|face| in_front(&face, sense, step));
        let is_buried =
            front.is_some_and(|front| is_inside(mesh, &front, senses, owners, &mut windings));
        if is_buried { sense * BURIED } else { sense }
    };
    (0..).zip(senses).map(mark).collect()
}

/// The face moved a step out of its own shell, and drawn in from its neighbours.
fn in_front(face: &Triangle, sense: i8, step: f32) -> Option<Triangle> {
    let (lift, middle) =
        (face.normal().filter(|_| sense != 0)? * (f32::from(sense) * step), face.middle());
    let drawn_in = |corner| {
        corner
            + (middle - corner) * min(STEPS_IN * step / crate::Vec3::length(middle - corner), 0.5)
    };
    Some(Triangle { corners: face.corners.map(|corner| drawn_in(corner) + lift) })
}

/// Whether all of a triangle is surely in the solid: it meets no cavity, and its middle is held by
/// shells that it does not meet.
fn is_inside(
    mesh: &Mesh,
    triangle: &Triangle,
    senses: &[i8],
    owners: &Owners,
    windings: &mut Vec<(u32, i32)>,
) -> bool {
    windings.clear();
    let counted = for_each_crossing(
        mesh,
        triangle.middle(),
        PROBE_DIRECTIONS[0],
        Work::UNLIMITED,
        |index, leaves| {
            let step = leaves.ok_or(Halt::Stopped)? * senses[index as usize];
            windings.push(((owners.shell_of)(index), step.into()));
            Ok(())
        },
    );
    windings.sort_unstable();
    windings.dedup_by(|next, first| {
        first.1 += if next.0 == first.0 { next.1 } else { 0 };
        next.0 == first.0
    });
    let mut total: i32 = windings.iter().map(|shell| shell.1).sum();
    if counted.is_err() || total <= 0 {
        return false;
    }
    let region = triangle.padded_aabb();
    let cost = |aabb: &Aabb| overlap_cost(&region, aabb);
    let searched = mesh.tree().search(MISS, Work::UNLIMITED, cost, |index, limit| {
        let (shell, other) =
            ((owners.shell_of)(index), mesh.stored_triangle(index).ok_or(Halt::Corrupt)?);
        let holding =
            windings.binary_search_by_key(&shell, |it| it.0).ok().filter(|&at| windings[at].1 > 0);
        let matters =
            senses[index as usize] != 0 && (holding.is_some() || (owners.is_cavity)(shell));
        if matters && (pierces(triangle, &other) || pierces(&other, triangle)) {
            total -= holding.map_or(total, |at| core::mem::take(&mut windings[at].1));
        }
        if total > 0 { Ok(limit) } else { Err(Halt::Stopped) }
    });
    searched.is_ok()
}
