//! Decides which shells of a mesh are cavities, and so gives each triangle its sense.
//!
//! A shell is a cavity only if that is certain: it lies within a solid shell, touches neither that
//! one nor another cavity, and is clearly wound against it. Every other shell is solid.

use alloc::collections::BTreeMap;
use alloc::{vec, vec::Vec};

use super::burial::{self, Owners};
use super::interior::{BURIED, for_each_crossing, skin};
use super::shells::Shell;
use super::{Depths, Interior, Mesh, PROBE_DIRECTIONS};
use crate::budget::{Halt, Work};
use crate::bvh::{MISS, overlap_cost};
use crate::shape::Slice;
use crate::shape::mass::signed_volume;
use crate::volume::{Aabb, ROUNDING, Ray, Triangle};
use crate::{Error, Vec3};

/// A shell's winding counts as meant if at most one face in this many disagrees with it.
const STRAY_FACES: usize = 4;

/// A ray from a face can graze an edge. The chance that the rays from this many all do is nil.
const FACES_TRIED: usize = 8;

/// A shell, and what is known of it so far.
struct Placement {
    shell: Shell,
    /// The cube root of its volume, which does not overflow.
    size: f32,
    /// 1 if its faces, with their senses, are anticlockwise from outside it; else -1.
    outward: i8,
    cavity: bool,
}

impl Placement {
    /// Which way the file winds it, if that is clear.
    fn winding(&self) -> Option<i8> {
        let Shell { faces, reversed, doubled, .. } = &self.shell;
        (!doubled && STRAY_FACES * reversed <= faces.len()).then_some(self.outward)
    }
}

pub(super) fn interior<'a>(
    mesh: &Mesh,
    shells: Vec<Shell>,
    depths: Depths,
) -> Result<Interior<'a>, Error> {
    let mut shells: Vec<_> = shells.into_iter().map(|shell| measured(mesh, shell)).collect();
    // A container is larger than what it holds, so it is settled first.
    shells.sort_by(|a, b| b.size.total_cmp(&a.size));
    // Each triangle's shell, and its sense within it.
    let mut owners = vec![(0, 0i8); mesh.triangles.len()];
    for (place, placement) in (0..).zip(&shells) {
        placement
            .shell
            .faces
            .iter()
            .for_each(|face| owners[face.index as usize] = (place, face.sense));
    }

    let mut has_volume =
        shells.iter().all(|placement| placement.shell.reversed == 0 || placement.shell.doubled);
    let all_alike = shells
        .windows(2)
        .all(|pair| pair[0].winding().is_some() && pair[0].winding() == pair[1].winding());
    for place in (1..shells.len()).filter(|_| !all_alike) {
        match is_cavity(mesh, &shells, &owners, place) {
            Some(cavity) => shells[place].cavity = cavity,
            None => has_volume = false,
        }
    }

    let sense = |&(place, sense): &(u32, i8)| {
        let placement = shells.get(place as usize);
        placement.map_or(0, |it| sense * if it.cavity { -it.outward } else { it.outward })
    };
    let senses: Vec<i8> = owners.iter().map(sense).collect();
    let common_sense = senses.iter().copied().find(|&sense| sense != 0).unwrap_or(1);
    // A triangle with two equal corners is in no shell, and no ray can cross it either.
    let uniform = mesh.stored_triangles().all(|(index, Triangle { corners: [a, b, c] })| {
        senses[index as usize] == common_sense || a == b || b == c || c == a
    });
    let (senses, common_sense) = if depths == Depths::ToOutside && may_touch(mesh, &shells) {
        let shell_of = &|triangle: u32| owners[triangle as usize].0;
        let is_cavity = &|shell: u32| shells[shell as usize].cavity;
        (burial::marked(mesh, &senses, &Owners { shell_of, is_cavity }).into(), BURIED)
    } else {
        (if uniform { Slice::Borrowed(&[]) } else { senses.into() }, common_sense)
    };
    let interior = Interior { senses, common_sense, has_volume };
    let in_doubt = shells.iter().filter(|placement| !placement.shell.manifold);
    interior.confirm(mesh, in_doubt.flat_map(|it| it.shell.faces.iter().map(|face| face.index)))?;
    Ok(interior)
}

/// Whether the boxes of two shells touch, or one shell may be several that do.
fn may_touch(mesh: &Mesh, shells: &[Placement]) -> bool {
    /// With more shells than this, comparing each pair would cost more than assuming that some touch.
    const MOST_COMPARED: usize = 256;

    let boxes: Vec<_> = shells.iter().map(|placement| bounds(mesh, &placement.shell)).collect();
    let touches_later = |(place, own): (usize, &Aabb)| {
        let own = own.padded(own.extent() * ROUNDING);
        boxes[place + 1..].iter().any(|other| own.touches(other))
    };
    shells.len() > MOST_COMPARED
        || shells.iter().any(|placement| !placement.shell.manifold)
        || boxes.iter().enumerate().any(touches_later)
}

fn measured(mesh: &Mesh, shell: Shell) -> Placement {
    let (volume, unit) =
        signed_volume(shell.faces.iter().map(|face| (face.triangle(mesh), face.sense)));
    let (size, outward) = (libm::cbrtf(volume.abs()) * unit, if volume < 0.0 { -1 } else { 1 });
    Placement { shell, size, outward, cavity: false }
}

/// Whether the shell at `place` is a cavity; `None` if it may be meant as one, but is taken as solid.
fn is_cavity(
    mesh: &Mesh,
    shells: &[Placement],
    owners: &[(u32, i8)],
    place: usize,
) -> Option<bool> {
    let inner = &shells[place];
    let Some(container) = smallest_container(mesh, &inner.shell, owners, place as u32)? else {
        return Some(false);
    };
    let outer = &shells[container as usize];
    if outer.cavity || !bounds(mesh, &outer.shell).contains(&bounds(mesh, &inner.shell)) {
        return Some(false);
    }
    if inner.winding()? == outer.winding()? {
        return Some(false);
    }
    let must_clear = |triangle: u32| {
        let (owner, sense) = owners[triangle as usize];
        sense != 0 && (owner == container || shells[owner as usize].cavity)
    };
    let touches =
        inner.shell.faces.iter().any(|face| meets_any(mesh, &face.triangle(mesh), must_clear));
    (!touches).then_some(true)
}

fn bounds(mesh: &Mesh, shell: &Shell) -> Aabb {
    shell.faces.iter().fold(Aabb::EMPTY, |bounds, face| bounds.union(&face.triangle(mesh).aabb()))
}

/// The smallest of the shells before `place` that hold a point of `shell`; `None` if no ray can tell.
fn smallest_container(
    mesh: &Mesh,
    shell: &Shell,
    owners: &[(u32, i8)],
    place: u32,
) -> Option<Option<u32>> {
    let faces = shell.faces.iter().step_by(shell.faces.len().div_ceil(FACES_TRIED));
    let mut rays = faces.flat_map(|face| {
        PROBE_DIRECTIONS.map(|direction| (face.triangle(mesh).middle(), direction))
    });
    rays.find_map(|(origin, direction)| {
        let mut windings = BTreeMap::<u32, i32>::new();
        let searched =
            for_each_crossing(mesh, origin, direction, Work::UNLIMITED, |index, leaves| {
                let (owner, sense) = owners[index as usize];
                if owner < place && sense != 0 {
                    *windings.entry(owner).or_default() +=
                        i32::from(leaves.ok_or(Halt::Stopped)? * sense);
                }
                Ok(())
            });
        searched.ok()?;
        Some(windings.into_iter().rev().find(|&(_, winding)| winding != 0).map(|(owner, _)| owner))
    })
}

/// Whether `triangle` touches one of the mesh's triangles for which `counts` is true.
fn meets_any(mesh: &Mesh, triangle: &Triangle, counts: impl Fn(u32) -> bool) -> bool {
    let region = triangle.padded_aabb();
    let cost = |aabb: &Aabb| overlap_cost(&region, aabb);
    let searched = mesh.tree().search(MISS, Work::UNLIMITED, cost, |index, limit| {
        let other = mesh.stored_triangle(index).ok_or(Halt::Corrupt)?;
        let meets = counts(index) && (pierces(triangle, &other) || pierces(&other, triangle));
        if meets { Err(Halt::Stopped) } else { Ok(limit) }
    });
    searched.is_err()
}

/// Whether an edge of `first` reaches `second`. Two surfaces that cross have such a pair of triangles.
pub(super) fn pierces(first: &Triangle, second: &Triangle) -> bool {
    let ([a, b, c], skin) = (first.corners, skin(first));
    [(a, b), (b, c), (c, a)].into_iter().any(|(from, to): (Vec3, Vec3)| {
        let Some(direction) = (to - from).try_normalize() else { return false };
        let reach = (to - from).length() * (1.0 + ROUNDING) + 2.0 * skin;
        second.cast(&Ray { origin: from - direction * skin, direction, near: 0.0, reach }).is_some()
    })
}
