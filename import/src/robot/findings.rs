//! What fitting a robot added, which pairs it left out, and how well the result works.

use std::fmt;

/// How a link's convex shapes compare with its collision meshes.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LinkFit {
    /// The link's name.
    pub link: String,
    /// The number of convex shapes and pieces. In an exact model, each triangle is a piece.
    pub shapes: usize,
    /// The vertices of its hulls.
    pub vertices: usize,
    /// The farthest that a sampled point of a hull is from its mesh.
    pub added_distance: f32,
    /// The volume that the hulls add, as a share of the meshes'; `None` if a mesh is not closed.
    /// For a mesh in several pieces, it is an estimate from the sampled points.
    pub added_volume: Option<f32>,
    /// The radius of the capsule that is used to cull the link.
    pub capsule_radius: f32,
}

/// A pair of links that can move relative to each other and is not checked.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LeftOut {
    /// The two links' names.
    pub links: [String; 2],
    /// Why it is left out.
    pub reason: Reason,
    /// The share of the sampled poses in which the two touch.
    pub touching: f32,
}

/// Why a pair is not checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reason {
    /// The SRDF disables it.
    Srdf,
    /// The caller disabled it.
    Disabled,
    /// The two are on either side of one joint.
    Adjacent,
    /// The two touch in nearly every sampled pose.
    AlwaysTouching,
    /// The two are built less than 0.1 mm apart, so that no query could prove them clear.
    HairApart,
    /// The MJCF excludes it, or its `contype` and `conaffinity` do not meet.
    Mjcf,
}

/// A checked pair of links that can never be far apart, so that it caps the robot's clearance.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TightPair {
    /// The two links' names.
    pub links: [String; 2],
    /// The largest gap between their meshes in the sampled poses; zero if they always touch.
    pub largest_gap: f32,
    /// A margin that the fitted pair keeps in most poses. The model holds it, for
    /// [`Margins::easing_tight_pairs`](standoff_core::robot::Margins::easing_tight_pairs).
    pub margin: f32,
}

/// How often a model refuses poses that are really free, at one margin.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Refusals {
    /// The poses that were tried.
    pub sampled: usize,
    /// Those in which the meshes of every checked pair keep the margin.
    pub free: usize,
    /// The free poses that the model refuses.
    pub refused: usize,
    /// Those of them that are free by less than 0.1 mm, which is about the rounding of a query.
    pub hairline: usize,
    /// The links whose fit is to blame, each with the other refused poses that it has a part in, most first.
    pub blamed: Vec<(String, usize)>,
}

impl LeftOut {
    /// Whether the pair touches in some sampled poses and not in others, so that leaving it out hides
    /// real collisions.
    pub fn touches_sometimes(&self) -> bool {
        0.0 < self.touching && self.touching < 1.0
    }

    /// Whether the SRDF may be wrong: the pair touches in some sampled poses and not in others.
    pub fn is_suspect(&self) -> bool {
        self.reason == Reason::Srdf && self.touches_sometimes()
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Srdf => "disabled by the SRDF",
            Self::Mjcf => "not in contact in the MJCF",
            Self::Disabled => "disabled on request",
            Self::Adjacent => "parent and child",
            Self::AlwaysTouching => "nearly always touching",
            Self::HairApart => "built under 0.1 mm apart",
        })
    }
}
