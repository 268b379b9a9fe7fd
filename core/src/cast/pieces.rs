//! A ray against the shapes that are trees: meshes, clouds, trees of hulls and compounds.

use super::span::Span;
use super::{Surface, Want, cast_by_support, cast_part, is_closer};
use crate::budget::{Halt, Work, failed};
use crate::bvh::{RayProbe, Tree};
use crate::math::Vec3;
use crate::shape::{Cloud, HullTree, Mesh, PartId, Parts};
use crate::volume::{Aabb, Ray, Shear};

/// The item of `tree` that `ray` hits first, or any that it hits, with what `cast` found there.
/// Of items that are hit at one distance, the first wins.
#[inline(always)]
fn trace<T>(
    tree: Tree,
    ray: &Ray,
    want: Want,
    mut cast: impl FnMut(u32, f32) -> Result<Option<(f32, T)>, Halt>,
) -> Result<Option<(f32, u32, T)>, Halt> {
    let probe = RayProbe::new(ray);
    let mut closest = None::<(f32, u32, T)>;
    let cost = |aabb: &Aabb| probe.entry(aabb);
    let searched = tree.search(ray.reach, Work::UNLIMITED, cost, |item, reach| {
        let Some((distance, found)) = cast(item, reach)? else { return Ok(reach) };
        if closest.as_ref().is_none_or(|old| is_closer((distance, item), (old.0, old.1))) {
            closest = Some((distance, item, found));
        }
        if want == Want::Closest { Ok(distance) } else { Err(Halt::Stopped) }
    });
    if failed(searched) { Err(Halt::Corrupt) } else { Ok(closest) }
}

pub(super) fn cast_mesh(mesh: &Mesh, ray: &Ray, want: Want) -> Result<Option<Surface>, Halt> {
    // Dividing the ray by the scale keeps every distance along it, and lets the tree stay as it is.
    let ray = &match mesh.scale {
        Mesh::UNSCALED => *ray,
        scale => Ray { origin: ray.origin / scale, direction: ray.direction / scale, ..*ray },
    };
    if mesh.stored_contains(ray.at(ray.near), Work::UNLIMITED)? {
        return Ok(Some(Surface::start_of(ray)));
    }
    let shear = Shear::new(ray);
    let closest = trace(mesh.tree(), ray, want, |index, reach| {
        let distance = shear.distance(&mesh.stored_triangle(index).ok_or(Halt::Corrupt)?);
        Ok(distance
            .filter(|&distance| ray.near <= distance && distance <= reach)
            .map(|distance| (distance, ())))
    })?;
    let Some((distance, index, ())) = closest else { return Ok(None) };
    let normal = mesh.triangle(index).ok_or(Halt::Corrupt)?.area_vector();
    Ok(Some(Surface { triangle: Some(index), ..Surface::new(distance, normal) }))
}

#[inline(never)]
pub(super) fn cast_cloud(cloud: &Cloud, ray: &Ray, want: Want) -> Result<Option<Surface>, Halt> {
    let closest = trace(cloud.tree(), ray, want, |index, reach| {
        let center = *cloud.points().get(index as usize).ok_or(Halt::Corrupt)?;
        let span =
            Span::quadric(ray.origin - center, ray.direction, Vec3::splat(1.0), cloud.radius());
        Ok(span
            .and_then(|span| span.hit(&Ray { reach, ..*ray }))
            .map(|surface| (surface.distance, surface)))
    })?;
    Ok(closest.map(|(.., surface)| surface))
}

#[inline(never)]
pub(super) fn cast_hulls(tree: &HullTree, ray: &Ray, want: Want) -> Result<Option<Surface>, Halt> {
    let closest = trace(tree.tree(), ray, want, |index, reach| {
        let piece = tree.hull(index as usize).ok_or(Halt::Corrupt)?;
        let found = cast_by_support(piece.convex(), &Ray { reach, ..*ray });
        Ok(found.map(|surface| (surface.distance, surface)))
    })?;
    Ok(closest.map(|(.., surface)| surface))
}

#[inline(never)]
pub(super) fn cast_parts(parts: Parts, ray: &Ray, want: Want) -> Result<Option<Surface>, Halt> {
    let closest = trace(parts.tree(), ray, want, |index, reach| {
        let mut read = None;
        let part = parts.part(index, &mut read)?;
        let frame = part.pose.transform();
        let found = cast_part(&part.shape, &Ray { reach, ..ray.local(&frame) }, want);
        Ok(found.map(|surface| (surface.distance, surface.outside(&frame))))
    })?;
    Ok(closest.map(|(_, index, surface)| Surface { part: Some(PartId::new(index)), ..surface }))
}
