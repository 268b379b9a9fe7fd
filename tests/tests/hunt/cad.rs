//! Closed meshes as CAD tools export them, made of convex shells whose insides are known.

use std::f64::consts::TAU;

use glam::{DMat3, DVec3};
use standoff_core::{Mesh, Pose};
use standoff_tests::Rng;
use standoff_tests::reference::{self, wide};

use crate::random::{self, magnitude, narrow, pick};

/// How the shells of a mesh lie and are wound.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Layout {
    Single,
    /// One shell, mirrored, so that it is wound inwards.
    Mirrored,
    /// One shell, with each triangle wound either way.
    Scrambled,
    /// One shell, with each triangle given once each way round.
    DoubleSided,
    /// The same shell twice.
    Repeated,
    /// Two shells that overlap, each wound either way.
    Overlapping,
    /// A tiny shell beside a huge one, each wound either way.
    HugeAndTiny,
    /// A shell inside another and wound like it, which changes nothing.
    Nested,
    /// A shell inside another and wound against it.
    Cavity,
}

impl Layout {
    pub fn one_shell(rng: &mut Rng) -> Self {
        pick(rng, [Self::Single, Self::Single, Self::Mirrored, Self::Scrambled])
    }

    pub fn many_shells(rng: &mut Rng) -> Self {
        use Layout::*;
        pick(rng, [DoubleSided, Repeated, Overlapping, HugeAndTiny, Nested, Cavity])
    }
}

/// An inner shell is the outer one at this scale.
const INNER: f64 = 0.3;

/// A prism or a pyramid, exact in f64.
#[derive(Clone)]
pub struct Shell {
    triangles: Vec<[DVec3; 3]>,
    center: DVec3,
    /// The distance from the centre to the nearest face.
    pub inradius: f64,
}

impl Shell {
    /// A rod, a disc, a blade or a block, whose triangles are up to a million times as long as wide.
    fn new(size: f64, rng: &mut Rng) -> Self {
        let sides = pick(rng, [3, 4, 4, 7, 16, 16, 40]);
        let thin = magnitude(rng, -5.3, 0.0);
        let half = pick(rng, [[thin, thin, 1.0], [1.0, 1.0, thin], [thin, 1.0, 1.0], [1.0; 3]]);
        let axes = [DVec3::X, DVec3::Y, DVec3::Z];
        let first = rng.below(3);
        let along_an_axis =
            DMat3::from_cols(axes[first], axes[(first + 1) % 3], axes[(first + 2) % 3]);
        let turn = DMat3::from_quat(reference::rotation(random::rotation(rng).into()));
        let frame = turn * along_an_axis * DMat3::from_diagonal(DVec3::from(half) * size);
        let (top_radius, phase) = (pick(rng, [1.0, 1.0, 0.0]), pick(rng, [0.0, 0.5]));
        let rim = |radius: f64, height: f64, index: usize| {
            let angle = TAU * ((index % sides) as f64 + phase) / sides as f64;
            frame * DVec3::new(radius * angle.cos(), radius * angle.sin(), height)
        };
        let (low, high) = (|index| rim(1.0, -1.0, index), |index| rim(top_radius, 1.0, index));
        // The ends are fans, from their middles or from one corner.
        let hubs = pick(rng, [[rim(0.0, -1.0, 0), rim(0.0, 1.0, 0)], [low(0), high(0)]]);
        let triangles: Vec<_> = (0..sides)
            .flat_map(|i| {
                [
                    [low(i), low(i + 1), high(i + 1)],
                    [low(i), high(i + 1), high(i)],
                    [hubs[0], low(i + 1), low(i)],
                    [hubs[1], high(i), high(i + 1)],
                ]
            })
            .filter(|[a, b, c]| a != b && b != c && c != a)
            .collect();
        let height = |&[a, b, c]: &[DVec3; 3]| a.dot((b - a).cross(c - a).normalize());
        let inradius = triangles.iter().map(height).fold(f64::MAX, f64::min);
        Self { triangles, center: DVec3::ZERO, inradius }
    }

    /// Scaled about the origin, then moved.
    fn copy(&self, scale: f64, shift: DVec3) -> Self {
        let place = |point: DVec3| point * scale + shift;
        Self {
            triangles: self.triangles.iter().map(|corners| corners.map(place)).collect(),
            center: place(self.center),
            inradius: self.inradius * scale,
        }
    }

    /// A point of the surface, often on an edge or a corner.
    pub fn surface_point(&self, rng: &mut Rng) -> DVec3 {
        point_on(self.triangles[rng.below(self.triangles.len())], rng)
    }

    /// A point on the line from the centre (0) through the surface (1). It is at least
    /// `inradius × |1 - share|` from the surface.
    fn point_at(&self, share: f64, rng: &mut Rng) -> DVec3 {
        self.center.lerp(self.surface_point(rng), share)
    }
}

/// A point of a triangle, often on an edge or a corner.
pub fn point_on([a, b, c]: [DVec3; 3], rng: &mut Rng) -> DVec3 {
    a.lerp(b, random::share(rng)).lerp(c, random::share(rng))
}

/// A point that is certainly on one side of a mesh's surface.
pub struct Sample<'p> {
    pub point: DVec3,
    /// A ball of this radius around it is on the same side. If it is negative, nothing is known.
    pub room: f64,
    pub shell: &'p Shell,
}

pub struct Model {
    pub layout: Layout,
    /// It is not marked as solid.
    pub mesh: Mesh<'static>,
    /// The distance from the origin to the farthest vertex.
    pub size: f64,
    /// The farthest that rounding moved a vertex.
    pub rounding: f64,
    /// The outermost shells.
    shells: Vec<Shell>,
}

impl Model {
    pub fn new(layout: Layout, size: f64, rng: &mut Rng) -> Self {
        let first = Shell::new(size, rng);
        let (flip, flip_other) = (rng.below(2) == 0, rng.below(2) == 0);
        // Each shell, and whether it is wound inwards.
        let mut wound = match layout {
            Layout::Single | Layout::Scrambled => vec![(first, false)],
            Layout::Mirrored => vec![(first, true)],
            Layout::DoubleSided => vec![(first.clone(), flip), (first, !flip)],
            Layout::Repeated => vec![(first.clone(), flip), (first, flip)],
            Layout::Overlapping => {
                let shift = first.point_at(random::between(rng, 0.3, 1.0), rng);
                vec![(first.copy(1.0, shift), flip_other), (first, flip)]
            }
            Layout::HugeAndTiny => {
                let tiny = Shell::new(size * magnitude(rng, -5.0, -1.0), rng);
                let shift = random::direction(rng) * 2.0 * size;
                vec![(first.copy(1.0, shift), flip), (tiny, flip_other)]
            }
            Layout::Nested | Layout::Cavity => {
                let inner = first.copy(INNER, DVec3::ZERO);
                vec![(first, flip), (inner, flip != (layout == Layout::Cavity))]
            }
        };
        let mut corners = Vec::new();
        for (shell, inwards) in &wound {
            for &[a, b, c] in &shell.triangles {
                let inwards = *inwards || (layout == Layout::Scrambled && rng.below(2) == 0);
                corners.extend(if inwards { [c, b, a] } else { [a, b, c] });
            }
        }
        if matches!(layout, Layout::Nested | Layout::Cavity) {
            wound.pop();
        }
        let greatest = |of: fn(DVec3) -> f64| corners.iter().copied().map(of).fold(0.0, f64::max);
        // As in an STL file, no triangle shares a vertex by its index.
        let triangles = (0..corners.len() as u32 / 3).map(|i| [3 * i, 3 * i + 1, 3 * i + 2]);
        Self {
            layout,
            mesh: Mesh::new(corners.iter().copied().map(narrow).collect(), triangles.collect())
                .unwrap(),
            size: greatest(DVec3::length),
            rounding: greatest(|corner| corner.distance(wide(narrow(corner)))),
            shells: wound.into_iter().map(|(shell, _)| shell).collect(),
        }
    }

    /// The first of the outermost shells.
    pub fn shell(&self) -> &Shell {
        &self.shells[0]
    }

    /// The corners of a triangle as the mesh has them.
    fn triangle(&self, index: u32) -> [DVec3; 3] {
        self.mesh.triangle(index).unwrap().corners().map(wide)
    }

    /// A point of the mesh's own surface.
    pub fn surface_point(&self, rng: &mut Rng) -> DVec3 {
        point_on(self.triangle(rng.below(self.mesh.triangles().len()) as u32), rng)
    }

    pub fn inside(&self, rng: &mut Rng) -> Sample<'_> {
        let shell = &self.shells[rng.below(self.shells.len())];
        let hollow = if self.layout == Layout::Cavity { INNER } else { -1.0 };
        let share = hollow.max(0.0) + (1.0 - hollow.max(0.0)) * random::share(rng);
        let room = shell.inradius * (1.0 - share).min(share - hollow) - self.rounding;
        Sample { point: shell.point_at(share, rng), room, shell }
    }

    /// A point that is in no shell, or in a cavity.
    pub fn outside(&self, rng: &mut Rng) -> Sample<'_> {
        let shell = self.shell();
        let (share, room) = match self.layout {
            Layout::Cavity if rng.below(2) == 0 => {
                let share = INNER * random::share(rng);
                (share, shell.inradius * (INNER - share))
            }
            Layout::Overlapping | Layout::HugeAndTiny => {
                let point = random::direction(rng) * 1.5 * self.size;
                return Sample { point, room: 0.4 * self.size, shell };
            }
            _ => {
                let beyond = magnitude(rng, -2.0, 0.5);
                (1.0 + beyond, shell.inradius * beyond)
            }
        };
        Sample { point: shell.point_at(share, rng), room: room - self.rounding, shell }
    }
}

impl std::fmt::Debug for Model {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let (triangles, inradius) = (self.mesh.triangles().len(), self.shell().inradius);
        write!(f, "{:?} of {triangles} triangles, {:e} by {inradius:e}", self.layout, self.size)
    }
}

/// A point of a mesh, in the world.
pub fn placed(pose: Pose, point: DVec3) -> DVec3 {
    reference::rotation(pose) * point + wide(pose.position())
}
