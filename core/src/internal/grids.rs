//! A voxel map or a height field as the SIMD and GPU paths read it.

pub use crate::grid::heights::index::{LEAST_SHIFT, SHIFTS};

use crate::digest::Digest;
use crate::grid::Grid;
use crate::{Aabb, Shape, Vec3};

/// The numbers of a grid. The manual's page on the model file describes `words`.
#[derive(Clone, Copy, Debug)]
pub struct GridData<'g> {
    /// The same for two grids only if their cells are.
    pub digest: u64,
    /// The box around the cells.
    pub bounds: Aabb,
    /// The cells along each axis. A height field has 1 along Z.
    pub sides: [u32; 3],
    /// A cell's size.
    pub cell: Vec3,
    /// The highest level of a map, or the largest shift of a field.
    pub top: u32,
    /// A map's masks, or a field's index.
    pub words: &'g [u32],
    /// Empty for a map.
    pub heights: &'g [f32],
}

impl<'g> GridData<'g> {
    /// `None` if the shape is no grid.
    pub fn of(shape: &'g Shape) -> Option<Self> {
        let (grid, mut digest): (&dyn Grid, _) = (shape.grid()?, Digest::EMPTY);
        grid.digest(&mut digest);
        let (digest, bounds) = (digest.state, grid.cell_bounds());
        Some(match shape {
            Shape::Voxels(voxels) => {
                let (sides, cell) = (voxels.lattice.sides, Vec3::splat(voxels.lattice.cell));
                let (words, heights) = (&*voxels.words, &[]);
                Self {
                    digest,
                    bounds,
                    sides: sides.cells(),
                    cell,
                    top: sides.top(),
                    words,
                    heights,
                }
            }
            Shape::HeightField(field) => {
                let ([columns, rows], [across, along]) = (field.sides.cells(), field.spacing);
                let (sides, cell) = ([columns, rows, 1], Vec3::new(across, along, 1.0));
                let (words, heights) = (&*field.words, &*field.heights);
                Self { digest, bounds, sides, cell, top: field.sides.top(), words, heights }
            }
            _ => return None,
        })
    }
}
