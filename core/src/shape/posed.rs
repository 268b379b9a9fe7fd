//! A shape in its place.

use super::{Convex, Core, Flatness, Form, Pieces, Shape};
use crate::budget::{Searched, Work};
use crate::grid::Search;
use crate::math::{Pose, Transform, Vec3};
use crate::volume::{Aabb, ROUNDING};

/// A shape in its place, made by [`Shape::at`]. Queries between two shapes are its methods.
#[derive(Clone, Copy, Debug)]
pub struct Posed<'s> {
    pub(crate) shape: &'s Shape<'s>,
    pub(crate) pose: Pose,
}

impl<'s> Posed<'s> {
    /// The shape.
    pub const fn shape(&self) -> &'s Shape<'s> {
        self.shape
    }

    /// Where the shape's local origin is.
    pub const fn pose(&self) -> Pose {
        self.pose
    }

    /// A point that lies farthest along `direction`; `None` for a zero direction, a mesh or a cloud
    /// that is empty, or a point beyond the range of `f32`.
    pub fn support(&self, direction: impl Into<Vec3>) -> Option<Vec3> {
        let direction = direction.into().try_normalize()?;
        let mut best: Option<Vec3> = None;
        let whole = self.placed(self.pose.position);
        let searched = whole.for_each_part(&mut |part| {
            part.outermost_pieces(direction, &mut |point| {
                best =
                    best.filter(|best| best.dot(direction) >= point.dot(direction)).or(Some(point));
            })
        });
        (searched.ok().and(best)? + self.pose.position).finite().ok()
    }

    /// The box along the world's axes, rounded outward. It is tight, except that a turned mesh or
    /// cloud gives the box around its local box.
    pub fn aabb(&self) -> Aabb {
        // A ball's box does not turn with it, which matters when very many move at once.
        if let Shape::Solid(crate::Solid(crate::SolidKind::Sphere { radius })) = self.shape {
            let half = radius * (1.0 + ROUNDING) + f32::MIN_POSITIVE;
            return Aabb::point(self.pose.position).padded(Vec3::splat(half));
        }
        // Padding a box already allows for the rounding of the position that it is moved by.
        Placed { magnitude: 0.0, ..self.placed(Vec3::ZERO) }.aabb()
    }

    /// The shape in the world's axes, with positions measured from `origin`.
    #[inline]
    pub(crate) fn placed(&self, origin: Vec3) -> Placed<'s> {
        let frame =
            Transform { axes: self.pose.rotation.axes(), origin: self.pose.position - origin };
        Placed { shape: self.shape, frame, magnitude: frame.origin.abs_sum() }
    }
}

/// A shape in the frame that a query works in.
#[derive(Clone, Copy)]
pub(crate) struct Placed<'s> {
    pub shape: &'s Shape<'s>,
    pub frame: Transform,
    /// The sum of the lengths that went into `frame`. Its rounding error is within `ROUNDING` of this.
    pub magnitude: f32,
}

/// A convex shape, or one convex piece of a shape, in the frame that a query works in.
#[derive(Clone, Copy)]
pub(crate) struct Piece<'s> {
    pub convex: Convex<'s>,
    pub frame: Transform,
    /// See [`Placed::magnitude`].
    pub magnitude: f32,
}

impl Piece<'_> {
    pub fn point(at: Vec3) -> Self {
        Self {
            convex: Convex::POINT,
            frame: Transform { origin: at, ..Transform::IDENTITY },
            magnitude: at.abs_sum(),
        }
    }

    /// A point of the piece that is farthest along the unit `direction`.
    pub fn support(&self, direction: Vec3) -> Vec3 {
        self.frame.point(self.convex.outer_support(self.frame.local_vector(direction)))
    }
}

impl Placed<'_> {
    /// `shape`, at `pose` in this frame.
    #[inline]
    pub fn child<'c>(&self, shape: &'c Shape<'c>, pose: &Pose) -> Placed<'c> {
        Placed {
            shape,
            frame: self.frame.then(&pose.transform()),
            magnitude: self.magnitude + 2.0 * pose.position.abs_sum(),
        }
    }

    /// `convex`, in this frame.
    #[inline(always)]
    pub fn piece<'c>(&self, convex: Convex<'c>) -> Piece<'c> {
        Piece { convex, frame: self.frame, magnitude: self.magnitude }
    }

    /// `convex`, with its origin at the point `at` of this frame.
    pub fn piece_at<'c>(&self, convex: Convex<'c>, at: Vec3) -> Piece<'c> {
        Piece {
            convex,
            frame: Transform { origin: self.frame.point(at), ..self.frame },
            magnitude: self.magnitude + 2.0 * at.abs_sum(),
        }
    }

    /// A box of this frame.
    pub fn cuboid(&self, aabb: &Aabb) -> Piece<'static> {
        let (core, extent) = (Core::Cuboid(Flatness::Full), aabb.half_extents());
        self.piece_at(Convex { core, radius: 0.0, extent }, aabb.center())
    }

    /// Visits each part of a compound in order, or else the shape itself.
    #[inline]
    pub fn for_each_part(&self, visit: &mut dyn FnMut(&Placed) -> Searched) -> Searched {
        let Some(parts) = self.shape.parts() else { return visit(self) };
        for item in 0..parts.tree().count {
            let mut read = None;
            let part = parts.part(item, &mut read)?;
            visit(&self.child(&part.shape, &part.pose))?;
        }
        Ok(())
    }

    /// A box that holds the shape, apart from the rounding that this frame already has.
    pub fn aabb(&self) -> Aabb {
        let mut bounds = Aabb::EMPTY;
        let searched = self.for_each_part(&mut |part| {
            bounds = bounds.union(&part.part_aabb(part.magnitude - self.magnitude));
            Ok(())
        });
        if searched.is_ok() { bounds } else { Aabb::EVERYWHERE }
    }

    /// A box like [`Self::aabb`] that takes no support points, and is larger if the shape is turned.
    #[inline(never)]
    pub fn loose_aabb(&self) -> Aabb {
        self.shape.form().bounds().transformed(&self.frame)
    }

    /// A box that holds the shape, with room for the rounding of lengths that add up to `magnitude`.
    pub fn part_aabb(&self, magnitude: f32) -> Aabb {
        let own = match self.shape.form() {
            Form::Convex(convex) => convex.aabb(&self.frame),
            form @ (Form::Pieces(_) | Form::Parts(_)) => form.bounds().transformed(&self.frame),
        };
        // Below the least normal number, rounding no longer shrinks with the size.
        own.padded(Vec3::splat(ROUNDING * magnitude + f32::MIN_POSITIVE))
    }

    /// Visits the support point of each piece that may lie farthest along `direction`.
    fn outermost_pieces(&self, direction: Vec3, visit: &mut dyn FnMut(Vec3)) -> Searched {
        let pieces: Pieces = match self.shape.form() {
            Form::Convex(convex) => {
                visit(self.piece(convex).support(direction));
                return Ok(());
            }
            Form::Pieces(pieces) => pieces,
            Form::Parts(_) => return Err(crate::budget::Halt::Corrupt),
        };
        // Searches look for the least cost, so a box costs minus its farthest extent.
        let local = self.frame.local_vector(direction);
        let cost = |stored: &Aabb| {
            let aabb = pieces.scaled(stored);
            -(aabb.min * local).max(aabb.max * local).dot(Vec3::splat(1.0))
        };
        let mut offer = |piece: &Piece, limit: f32| {
            let point = piece.support(direction);
            visit(point);
            Ok(crate::math::min(-(point - self.frame.origin).dot(direction), limit))
        };
        if let Some(grid) = self.shape.grid() {
            let search = Search { window: Aabb::EVERYWHERE, cost: &cost, work: Work::UNLIMITED };
            return grid
                .search(search, f32::MAX, &mut |block, limit| offer(&block.piece(self), limit));
        }
        pieces.tree().search(f32::MAX, Work::UNLIMITED, cost, |item, limit| {
            offer(&pieces.piece(item, self, &mut None)?, limit)
        })
    }
}
