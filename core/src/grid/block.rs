//! The convex pieces of a grid.

use crate::math::max;
use crate::shape::{Convex, Core, Piece, Placed, Support, farthest};
use crate::{Aabb, Triangle, Vec3};

/// A convex piece of a grid, in the grid's own frame.
#[derive(Clone, Copy)]
pub(crate) enum Block {
    Box(Aabb),
    Column(Column),
}

/// All that is below a triangle, down to a floor.
#[derive(Clone, Copy)]
pub(crate) struct Column {
    /// A corner of the triangle. The rest is measured from here, which keeps its digits.
    pub origin: Vec3,
    pub top: Triangle,
    pub floor: f32,
}

impl Block {
    /// The block of a grid that is at `whole`.
    pub fn piece(&self, whole: &Placed) -> Piece<'_> {
        match self {
            Self::Box(aabb) => whole.cuboid(aabb),
            Self::Column(column) => {
                let Vec3 { x, y, z } = Convex::triangle(&column.top).extent;
                let extent = Vec3::new(x, y, max(z, -column.floor));
                let convex = Convex { core: Core::Custom(column), radius: 0.0, extent };
                whole.piece_at(convex, column.origin)
            }
        }
    }

    pub fn bounds(&self) -> Aabb {
        match self {
            Self::Box(aabb) => *aabb,
            Self::Column(column) => {
                column.edges().iter().fold(Aabb::EMPTY, |all, edge| all.union(edge))
            }
        }
    }

    /// Some point of the block.
    pub fn point(&self) -> Vec3 {
        match self {
            Self::Box(aabb) => aabb.center(),
            Self::Column(column) => column.origin + column.top.middle(),
        }
    }
}

impl Column {
    /// Its triangle alone, in a grid that is at `whole`.
    pub fn top_piece(&self, whole: &Placed) -> Piece<'_> {
        whole.piece_at(Convex::triangle(&self.top), self.origin)
    }

    /// Its three upright edges.
    pub fn edges(&self) -> [Aabb; 3] {
        self.top.corners.map(|corner| Aabb {
            min: self.origin + Vec3 { z: self.floor, ..corner },
            max: self.origin + corner,
        })
    }
}

impl Support for Column {
    fn support(&self, direction: Vec3) -> Vec3 {
        let corners = self.top.corners.iter();
        if direction.z >= 0.0 {
            return farthest(corners, direction);
        }
        Vec3 { z: self.floor, ..farthest(corners, Vec3 { z: 0.0, ..direction }) }
    }
}
