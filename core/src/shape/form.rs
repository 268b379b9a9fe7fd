//! What a shape is made of. Queries see shapes only in these forms, so a new kind of shape does not
//! compile until it has one.
//!
//! Every shape is a tree whose leaves are convex pieces, on at most two levels: a compound is a tree
//! of parts, and a part is either convex or a tree of pieces.

use core::hash::{Hash, Hasher};

use super::{
    BakedCompound, Cloud, Compound, Convex, Core, GridHull, HullTree, Mesh, Part, Piece, Placed,
    Shape,
};
use crate::budget::Halt;
use crate::bvh::Tree;
use crate::digest::Digest;
use crate::grid::{Grid, HeightField, Voxels};
use crate::math::Vec3;
use crate::separation::Piecewise;
use crate::volume::{Aabb, Triangle};

#[derive(Clone, Copy)]
pub(crate) enum Form<'s> {
    Convex(Convex<'s>),
    Pieces(Pieces<'s>),
    Parts(Parts<'s>),
}

/// A tree of convex pieces that share one frame.
#[derive(Clone, Copy)]
pub(crate) enum Pieces<'s> {
    Triangles(&'s Mesh<'s>),
    Balls(&'s Cloud<'s>),
    Hulls(&'s HullTree<'s>),
    /// A grid has searches of its own. To any other, it is one piece that fills its box.
    Grid(Gridded<'s>),
}

/// A shape that is a grid.
#[derive(Clone, Copy)]
pub(crate) struct Gridded<'s>(&'s Shape<'s>);

impl Gridded<'_> {
    /// The box around its cells, and around its walls if `with_walls` and it has any.
    #[inline(never)]
    fn bounds(self, with_walls: bool) -> Aabb {
        self.0.grid().map_or(Aabb::EVERYWHERE, |grid| {
            if with_walls { grid.bounds() } else { grid.cell_bounds() }
        })
    }
}

impl Convex<'_> {
    /// Takes in its kind and its sizes.
    #[inline(always)]
    fn digest(&self, digest: &mut Digest) {
        core::mem::discriminant(&self.core).hash(digest);
        digest.write_u32(self.extent.x.to_bits());
        digest.write_u32(self.extent.y.to_bits());
        digest.write_u32(self.extent.z.to_bits());
        digest.write_u32(self.radius.to_bits());
    }
}

/// What a piece borrows while it is in use, if its shape does not store it in that form.
pub(crate) enum Kept<'s> {
    Triangle(Triangle),
    Hull(GridHull<'s>),
}

impl Kept<'_> {
    #[inline(always)]
    pub fn convex(&self) -> Convex<'_> {
        match self {
            Self::Triangle(triangle) => Convex::triangle(triangle),
            Self::Hull(hull) => hull.convex(),
        }
    }
}

/// A tree of shapes that each have a pose. None of them has parts of its own.
#[derive(Clone, Copy)]
pub(crate) enum Parts<'s> {
    Listed(&'s Compound<'s>),
    Baked(&'s BakedCompound<'s>),
}

impl Shape<'_> {
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub(crate) fn form(&self) -> Form<'_> {
        match self {
            Shape::Solid(solid) => Form::Convex(Convex::solid(solid)),
            Shape::Hull(hull) => Form::Convex(Convex::hull(hull)),
            Shape::Custom(shape) => Form::Convex(Convex::custom(*shape)),
            Shape::Mesh(mesh) => Form::Pieces(Pieces::Triangles(mesh)),
            Shape::Cloud(cloud) => Form::Pieces(Pieces::Balls(cloud)),
            Shape::HullTree(tree) => Form::Pieces(Pieces::Hulls(tree)),
            Shape::Voxels(_) | Shape::HeightField(_) => Form::Pieces(Pieces::Grid(Gridded(self))),
            Shape::Compound(compound) => Form::Parts(Parts::Listed(compound)),
            Shape::BakedCompound(compound) => Form::Parts(Parts::Baked(compound)),
        }
    }

    /// The grid, if it is one.
    #[inline(always)]
    pub(crate) fn grid(&self) -> Option<&dyn Grid> {
        match self {
            Shape::Voxels(Voxels { as_grid, .. })
            | Shape::HeightField(HeightField { as_grid, .. }) => as_grid.0(self),
            _ => None,
        }
    }

    /// Whether another shape can lie deep in this one and yet be near none of its pieces, as in a mesh
    /// that is marked solid. A search must then also ask whether one shape encloses the other.
    pub(crate) fn has_inside(&self) -> bool {
        let own = |shape: &Shape| matches!(shape, Shape::Mesh(mesh) if mesh.is_solid());
        let Some(parts) = self.parts() else { return own(self) };
        (0..parts.tree().count)
            .any(|item| parts.part(item, &mut None).map_or(true, |part| own(&part.shape)))
    }

    /// Takes in everything that a query's answer depends on.
    #[inline(always)]
    pub(crate) fn digest(&self, digest: &mut Digest) {
        // A guard does this for each body at every tick, and most are solids.
        match self {
            Shape::Solid(solid) => Convex::solid(solid).digest(digest),
            _ => self.digest_parts(digest),
        }
    }

    fn digest_parts(&self, digest: &mut Digest) {
        match self.parts() {
            Some(Parts::Listed(compound)) => compound.parts().iter().for_each(|part| {
                digest.pose(part.pose);
                part.shape.digest_part(digest);
            }),
            _ => self.digest_part(digest),
        }
    }

    fn digest_part(&self, digest: &mut Digest) {
        digest.is_unknown |= matches!(self, Shape::Custom(_));
        match self.form() {
            Form::Convex(convex) => {
                convex.digest(digest);
                if let Core::Hull(hull) = convex.core {
                    digest.words(hull.vertices());
                }
            }
            Form::Pieces(Pieces::Triangles(mesh)) => {
                digest.words(&mesh.vertices);
                digest.words(&mesh.triangles);
                digest.words(&[mesh.scale]);
                mesh.is_solid().hash(digest);
            }
            Form::Pieces(Pieces::Balls(cloud)) => digest.words(&cloud.digest),
            Form::Pieces(Pieces::Hulls(tree)) => {
                digest.words(&tree.hulls);
                digest.words(&[tree.mirror * tree.step]);
                tree.vertices.as_flattened().iter().for_each(|&at| digest.write_i16(at));
            }
            Form::Pieces(Pieces::Grid(_)) => {
                self.grid().into_iter().for_each(|grid| grid.digest(digest))
            }
            Form::Parts(Parts::Baked(compound)) => {
                compound.file.digest(digest);
                digest.write_usize(compound.tree().nodes.as_ptr().addr());
            }
            // No constructor lets a compound be a part of another.
            Form::Parts(Parts::Listed(_)) => digest.is_unknown = true,
        }
    }

    /// The parts, if it is a compound. Unlike `form`, this never calls a custom shape.
    #[inline(always)]
    pub(crate) fn parts(&self) -> Option<Parts<'_>> {
        match self {
            Shape::Compound(compound) => Some(Parts::Listed(compound)),
            Shape::BakedCompound(compound) => Some(Parts::Baked(compound)),
            _ => None,
        }
    }
}

#[cfg(feature = "alloc")]
impl<'a> Shape<'a> {
    /// The parts, if it is a compound, as shapes that outlive this one.
    pub(crate) fn cloned_parts(&self) -> Option<alloc::vec::Vec<Part<'a>>> {
        match self {
            Shape::Compound(compound) => Some(compound.parts().to_vec()),
            Shape::BakedCompound(compound) => Some(compound.parts().collect()),
            _ => None,
        }
    }
}

impl<'s> Form<'s> {
    /// The tree of the shape's parts, or else of its pieces.
    #[inline]
    pub fn tree(self) -> Tree<'s> {
        match self {
            Self::Convex(_) => Tree::SINGLE,
            Self::Pieces(pieces) => pieces.tree(),
            Self::Parts(parts) => parts.tree(),
        }
    }

    /// A box of that tree, in the shape's own frame.
    #[inline]
    pub fn scaled(&self, stored: &Aabb) -> Aabb {
        if let Self::Pieces(pieces) = self { pieces.scaled(stored) } else { *stored }
    }

    /// A box around the shape in its own frame; the origin if it has no pieces.
    pub fn bounds(&self) -> Aabb {
        match self {
            Self::Convex(convex) => convex.core_aabb().padded(Vec3::splat(convex.radius)),
            Self::Pieces(pieces) => pieces.bounds(),
            Self::Parts(parts) => parts.summary().bounds,
        }
    }

    /// What tolerances scale with: half the longest side of the shape's own box, or of its largest
    /// part's.
    pub fn size(&self) -> f32 {
        match self {
            Self::Convex(convex) => convex.size(),
            Self::Pieces(Pieces::Grid(grid)) => grid.bounds(false).half_extents().max_element(),
            Self::Pieces(pieces) => pieces.bounds().half_extents().max_element(),
            Self::Parts(parts) => parts.summary().size,
        }
    }

    /// The solver for a pair that has this shape in it, unless the shape is convex.
    #[inline(always)]
    pub fn piecewise(&self) -> Option<Piecewise> {
        match self {
            Self::Convex(_) => None,
            Self::Pieces(Pieces::Triangles(mesh)) => Some(mesh.piecewise),
            Self::Pieces(Pieces::Balls(cloud)) => Some(cloud.piecewise),
            Self::Pieces(Pieces::Hulls(tree)) => Some(tree.piecewise),
            Self::Pieces(Pieces::Grid(grid)) => grid.0.grid().map(|grid| grid.solvers().piecewise),
            Self::Parts(Parts::Listed(compound)) => Some(compound.piecewise),
            Self::Parts(Parts::Baked(compound)) => Some(compound.piecewise),
        }
    }
}

impl<'s> Pieces<'s> {
    /// The tree. Its boxes must go through [`Self::scaled`].
    #[inline]
    pub fn tree(self) -> Tree<'s> {
        match self {
            Self::Triangles(mesh) => mesh.tree(),
            Self::Balls(cloud) => cloud.tree(),
            Self::Hulls(tree) => tree.tree(),
            Self::Grid(_) => Tree::SINGLE,
        }
    }

    /// A box of the tree, in the shape's own frame.
    #[inline]
    pub fn scaled(self, stored: &Aabb) -> Aabb {
        match self {
            Self::Triangles(mesh) => stored.scaled(mesh.scale),
            Self::Balls(_) | Self::Grid(_) => *stored,
            Self::Hulls(tree) => stored.scaled(tree.mirror),
        }
    }

    pub fn bounds(self) -> Aabb {
        if let Self::Grid(grid) = self {
            return grid.bounds(true);
        }
        self.tree().nodes.first().map_or(Aabb::ORIGIN, |root| self.scaled(root.bounds()))
    }

    /// The box around one piece, in the shape's own frame.
    pub fn piece_bounds(self, item: u32) -> Result<Aabb, Halt> {
        match self {
            Self::Triangles(mesh) => mesh.triangle(item).map(|triangle| triangle.padded_aabb()),
            Self::Balls(cloud) => cloud.ball_bounds(item),
            Self::Hulls(tree) => tree.hull(item as usize).map(|piece| piece.bounds),
            Self::Grid(grid) => Some(grid.bounds(true)),
        }
        .ok_or(Halt::Corrupt)
    }

    /// One piece of the shape that is at `whole`. It may borrow from `kept`.
    #[inline]
    pub fn piece<'p>(
        self,
        item: u32,
        whole: &Placed,
        kept: &'p mut Option<Kept<'s>>,
    ) -> Result<Piece<'p>, Halt> {
        let Placed { frame, magnitude, .. } = *whole;
        Ok(match self {
            Self::Triangles(mesh) => {
                let triangle = Kept::Triangle(mesh.triangle(item).ok_or(Halt::Corrupt)?);
                Piece { convex: kept.insert(triangle).convex(), frame, magnitude }
            }
            Self::Hulls(tree) => {
                let hull = Kept::Hull(tree.hull(item as usize).ok_or(Halt::Corrupt)?);
                Piece { convex: kept.insert(hull).convex(), frame, magnitude }
            }
            Self::Grid(grid) => whole.cuboid(&grid.bounds(true)),
            Self::Balls(cloud) => {
                let center = *cloud.points().get(item as usize).ok_or(Halt::Corrupt)?;
                whole.piece_at(Convex { radius: cloud.radius(), ..Convex::POINT }, center)
            }
        })
    }
}

/// What a compound knows of all its parts together.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Summary {
    /// In the compound's frame.
    pub bounds: Aabb,
    /// The largest [`Form::size`] of a part.
    pub size: f32,
}

impl<'s> Parts<'s> {
    #[inline]
    pub fn tree(self) -> Tree<'s> {
        match self {
            Self::Listed(compound) => Tree::new(&compound.nodes, compound.parts().len()),
            Self::Baked(compound) => compound.tree(),
        }
    }

    pub fn summary(self) -> Summary {
        match self {
            Self::Listed(compound) => compound.summary,
            Self::Baked(compound) => compound.summary(),
        }
    }

    /// One part. A part that is read from a model file is kept in `read`.
    #[inline]
    pub fn part<'p>(self, item: u32, read: &'p mut Option<Part<'s>>) -> Result<&'p Part<'s>, Halt> {
        match self {
            Self::Listed(compound) => compound.parts().get(item as usize),
            Self::Baked(compound) => {
                *read = compound.part(item);
                read.as_ref()
            }
        }
        .ok_or(Halt::Corrupt)
    }
}
