//! A ray against a height field.
//!
//! Over each triangle, the ray's height above the ground is a straight line. The ray goes in where that
//! height first reaches zero. It is tested at both ends of every stretch, and the ground is solid, so a
//! ray that rounding lets past one triangle is caught at the start of the next. None can slip through.

use super::HeightField;
use super::index::LEAST_SHIFT;
use crate::cast::Surface;
use crate::grid::walk::{Along, Stretch, Walk, on_face};
use crate::math::{clamp, min};
use crate::{Axis, Ray, Vec3};

/// A cell's heights, by Y and then by X.
type Corners = [[f32; 2]; 2];

/// How much the triangle under a point rises across the cell, along X and along Y.
#[inline(always)]
fn rises(&[[a, b], [c, d]]: &Corners, is_below_diagonal: bool) -> [f32; 2] {
    if is_below_diagonal { [b - a, d - b] } else { [d - c, c - a] }
}

/// The height of the ground at a point, which is given as shares of the cell.
#[inline(always)]
pub(super) fn height_at(corners: &Corners, [x, y]: [f32; 2]) -> f32 {
    let [along_x, along_y] = rises(corners, x >= y);
    corners[0][0] + (x * along_x + y * along_y)
}

impl HeightField<'_> {
    /// Visits each place where the ray goes in or comes out, until `visit` returns an answer.
    #[inline(always)]
    pub(super) fn trace<T>(
        &self,
        ray: &Ray,
        mut visit: impl FnMut(Surface, bool) -> Option<T>,
    ) -> Option<T> {
        let (terrain, Ray { origin, direction, .. }) = (self.terrain(), *ray);
        let up = Along::new(origin.z, direction.z);
        let stretch = Stretch::of(ray).within(Axis::Z, up, [self.floor, self.highest()])?;
        let [across, along] = self.spacing;
        let flat @ [x, y] = [
            Along::new(origin.x / across, direction.x / across),
            Along::new(origin.y / along, direction.y / along),
        ];
        let mut walk = Walk::new(flat, self.sides.cells(), stretch)?;
        // A ray that stays in its first cell, as a height scanner's does, needs no tile.
        let mut shift = if walk.exit(0).distance < walk.stretch.end { LEAST_SHIFT } else { 0 };
        let mut is_inside = false;
        loop {
            let (cell, leaving) = (walk.cell(), walk.exit(shift));
            let (Stretch { start, start_axis, .. }, end) = (walk.stretch, leaving.distance);
            if shift > 0 {
                let high = terrain.tile_span(shift, cell.map(|at| at >> shift)).high;
                if is_inside || !(min(up.at(start), up.at(end)) > high) {
                    if !is_inside && up.at(start) > high {
                        walk.skip_to(
                            clamp((high - up.origin) * up.inverse, start, end),
                            Axis::Z,
                            shift,
                        );
                    }
                    shift = if shift > LEAST_SHIFT { shift - 1 } else { 0 };
                    continue;
                }
            } else if let Some(corners) = terrain.corners(cell) {
                let share = |distance: f32| {
                    [x.at(distance) - cell[0] as f32, y.at(distance) - cell[1] as f32]
                };
                let ([start_x, start_y], [end_x, end_y]) = (share(start), share(end));
                // The ray is over one triangle up to the diagonal, and then over the other.
                let (before, after) = (start_x - start_y, end_x - end_y);
                let crosses = (before >= 0.0) != (after >= 0.0);
                let middle = if crosses { between(start, end, before, after) } else { end };
                let above = |at: f32| up.at(at) - height_at(&corners, share(at));
                let above = [above(start), above(middle), above(end)];
                let slope = |side: f32| {
                    let [along_x, along_y] = rises(&corners, side >= 0.0);
                    Vec3::new(-along_x / across, -along_y / along, 1.0)
                };
                if is_inside != (above[0] <= 0.0) {
                    is_inside = !is_inside;
                    let is_wall = |axis: Axis| match axis {
                        Axis::Z => direction.z > 0.0,
                        _ => terrain.corners(walk.cell_before(axis)).is_none(),
                    };
                    let surface = match start_axis {
                        None if above[0] < 0.0 => on_face(start, None),
                        Some(axis) if is_wall(axis) => on_face(start, start_axis),
                        _ => Surface::new(start, slope(before)),
                    };
                    if let Some(answer) = visit(surface, is_inside) {
                        return Some(answer);
                    }
                }
                for (from, to, [first, last], side) in [
                    (start, middle, [above[0], above[1]], before),
                    (middle, end, [above[1], above[2]], after),
                ] {
                    if is_inside != (last <= 0.0) {
                        is_inside = !is_inside;
                        let surface = Surface::new(between(from, to, first, last), slope(side));
                        if let Some(answer) = visit(surface, is_inside) {
                            return Some(answer);
                        }
                    }
                }
            } else if core::mem::take(&mut is_inside)
                && let Some(answer) = visit(on_face(start, start_axis), false)
            {
                return Some(answer);
            }
            let Some(entered) = walk.leave(leaving) else { break };
            if entered >= LEAST_SHIFT {
                shift = (shift + 1).max(LEAST_SHIFT).min(entered).min(self.sides.top());
            }
        }
        let Stretch { end, end_axis, .. } = walk.stretch;
        if is_inside && end_axis.is_some() { visit(on_face(end, end_axis), false) } else { None }
    }
}

/// Where a straight line is zero, given its values at two distances.
#[inline(always)]
fn between(start: f32, end: f32, first: f32, last: f32) -> f32 {
    clamp(start + (end - start) * (first / (first - last)), start, end)
}
