//! What fitting a robot added, and which pairs it left out.

use std::fmt;

/// How a link's convex shapes compare with its collision meshes.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LinkFit {
    /// The link's name.
    pub link: String,
    /// The number of convex shapes.
    pub shapes: usize,
    /// The vertices of its hulls.
    pub vertices: usize,
    /// The farthest that a sampled point of a hull is from its mesh. It is large on a concave link.
    pub added_distance: f32,
    /// The volume that the hulls add, as a share of the meshes'; `None` if a mesh is not closed.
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
    /// One joint joins the two.
    Adjacent,
    /// A mimic joint couples the two.
    Coupled,
    /// The two touch in nearly every sampled pose.
    AlwaysTouching,
}

impl LeftOut {
    /// Whether the SRDF may be wrong: the pair touches in some sampled poses and not in others.
    pub fn is_suspect(&self) -> bool {
        self.reason == Reason::Srdf && 0.0 < self.touching && self.touching < 1.0
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Srdf => "disabled by the SRDF",
            Self::Disabled => "disabled on request",
            Self::Adjacent => "parent and child",
            Self::Coupled => "coupled by a mimic joint",
            Self::AlwaysTouching => "nearly always touching",
        })
    }
}
