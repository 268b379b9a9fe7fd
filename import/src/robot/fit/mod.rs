//! Fits convex shapes around a robot's meshes.
//!
//! A convex mesh keeps its hull. Any other becomes a tree of pieces, which starts as one rough piece
//! and is refined by cutting pieces in two and by giving them more vertices. Samples only choose
//! those steps. That the pieces hold the mesh follows from how each is made: see `region` and
//! `polytope`.

mod cut;
mod encounter;
mod flaw;
mod grid;
mod polytope;
mod region;
mod spend;
mod tolerance;
mod tree;
mod whole;

use std::ops::RangeInclusive;

use glam::DVec3;
use rayon::prelude::*;
use standoff_core::internal::{baking, hull_trees};
use standoff_core::{Error, Hull, Shape};

use self::encounter::{Fit, Member};
use self::grid::{Grid, ROUNDING};
use self::tree::Tree;
pub(super) use self::whole::FEWEST_VERTICES;
use super::capsule::Ball;
use super::colliders::{Collider, Colliders, Geometry, Image};
use super::skeleton::Skeleton;
use super::source::Source;
use super::truth::{Pair, Truth};
use crate::ImportError;
use crate::precision::{Extent, wide};

/// With no option, the model may take what it would with whole hulls, held within these bytes.
const USUAL_BYTES: RangeInclusive<usize> = 16 << 10..=128 << 10;

/// However many links and pairs a robot has, the usual budget leaves this many bytes for each mesh.
const USUAL_BYTES_PER_MESH: usize = 512;

/// A mesh counts as convex if its hull stands no farther from it than this share of its diagonal, and
/// than this many metres. A tree in the same bytes would stand about as far, and be slower.
const CONVEX_SHARE: f32 = 3e-3;
const CONVEX_DISTANCE: f32 = 1e-3;

/// What the fit is to achieve.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Aim {
    #[default]
    Usual,
    /// The bytes of the whole model.
    Flash(usize),
    Tolerance(f32),
    Exact,
}

pub(super) struct Job<'j> {
    pub aim: Aim,
    pub max_vertices: Option<usize>,
    pub colliders: &'j Colliders,
    pub skeleton: &'j Skeleton,
    pub truth: &'j Truth,
    pub pairs: &'j [Pair],
    /// The bytes of the model without the data of its meshes' shapes.
    pub bare_bytes: usize,
}

/// What stands for one of [`Colliders::images`] in the model, and how it compares with the mesh.
#[derive(Clone)]
pub(super) struct Fitted {
    pub shape: Shape<'static>,
    /// Where the shape's origin is in the mesh's frame.
    pub offset: DVec3,
    /// Balls in the shape's frame whose convex hull holds it.
    pub outline: Vec<Ball>,
    pub pieces: usize,
    pub vertices: usize,
    /// The farthest that a sampled point of its surface is from the mesh.
    pub added_distance: f32,
    /// The volumes of the mesh and of the shape, if the mesh is closed.
    pub volumes: Option<[f32; 2]>,
}

impl Job<'_> {
    /// `progress` is given the share of the work that is done.
    pub fn run(&self, progress: &mut dyn FnMut(f32)) -> Result<Vec<Fitted>, ImportError> {
        let Colliders { sources, images, .. } = self.colliders;
        let each = |fit: &(dyn Fn(&Image) -> Result<Fitted, Error> + Sync)| {
            Ok(images.par_iter().map(fit).collect::<Result<_, Error>>()?)
        };
        let as_hull = |image: &Image| whole::fit(image, &sources[image.source], self.max_vertices);
        let mut trees = match (self.aim, self.max_vertices) {
            (Aim::Exact, _) => return each(&|image| self.exact(image)),
            (Aim::Usual, Some(_)) => return each(&as_hull),
            (Aim::Usual, None) => self.within_flash(None, progress)?,
            (Aim::Flash(bytes), _) => self.within_flash(Some(bytes), progress)?,
            (Aim::Tolerance(distance), _) => self.within_tolerance(distance, progress)?,
        };
        let finish = |tree: &mut Option<Tree>| tree.take().map(|tree| finished(&tree)).transpose();
        let fitted = trees.par_iter_mut().map(finish).collect::<Result<Vec<_>, _>>()?;
        each(&|image| match &fitted[image.source] {
            Some(fitted) => Ok(fitted.mirrored(image)),
            None => as_hull(image),
        })
    }

    fn exact(&self, image: &Image) -> Result<Fitted, Error> {
        let mesh = self.colliders.sources[image.source].filled();
        let volume = self.colliders.sources[image.source].volume();
        Ok(Fitted {
            shape: mesh.clone().scaled(image.mirror.factors())?.into(),
            offset: DVec3::ZERO,
            outline: corners(&image.hull),
            pieces: mesh.triangles().len(),
            vertices: mesh.vertices().len(),
            added_distance: 0.0,
            volumes: volume.map(|volume| [volume; 2]),
        })
    }

    /// A tree for each source, or `None` where it keeps its hull.
    fn within_flash(
        &self,
        given: Option<usize>,
        progress: &mut dyn FnMut(f32),
    ) -> Result<Vec<Option<Tree<'_>>>, ImportError> {
        let sources = &self.colliders.sources;
        let whole = self.bare_bytes
            + (0..sources.len()).map(|source| self.hull_bytes(source)).sum::<usize>();
        let least_usual = self.bare_bytes + USUAL_BYTES_PER_MESH * sources.len();
        let budget =
            given.unwrap_or(whole.clamp(*USUAL_BYTES.start(), *USUAL_BYTES.end()).max(least_usual));
        // If all the hulls would fit, a convex mesh is owed its own, which is exact and quick.
        let start = |source| {
            (!(whole <= budget && self.is_convex(source, CONVEX_DISTANCE)))
                .then(|| self.first_piece(source))
        };
        let all: Vec<_> = sources.par_iter().map(start).collect();
        let kept = |(source, tree): (usize, &Option<Tree>)| {
            if tree.is_some() { hull_trees::TREE_BYTES } else { self.hull_bytes(source) }
        };
        let fixed = self.bare_bytes + all.iter().enumerate().map(kept).sum::<usize>();
        let least = fixed + all.iter().flatten().map(Tree::bytes).sum::<usize>();
        if given.is_some() && budget < least {
            let cause =
                format!("{budget} bytes of flash are too few: this robot takes at least {least}");
            return Err(ImportError::new(cause));
        }

        let mut next = 0..;
        let places: Vec<_> =
            all.iter().map(|tree| tree.as_ref().and_then(|_| next.next())).collect();
        let mut trees: Vec<_> = all.into_iter().flatten().collect();
        if !trees.is_empty() {
            self.spend(&mut trees, &places, budget.saturating_sub(fixed), progress)?;
        }
        let mut trees = trees.into_iter();
        Ok(places.iter().map(|place| place.and_then(|_| trees.next())).collect())
    }

    /// `places` gives each source's place in `trees`.
    fn spend(
        &self,
        trees: &mut [Tree],
        places: &[Option<usize>],
        budget: usize,
        progress: &mut dyn FnMut(f32),
    ) -> Result<(), Error> {
        let all = self.colliders;
        let mut uses = vec![0; trees.len()];
        let mut member = |collider: &Collider| {
            let fit = match collider.geometry {
                Geometry::Solid(solid) => Fit::Fixed(solid.into()),
                Geometry::Mesh(image) => {
                    let Image { source, mirror, hull } = &all.images[image];
                    places[*source].inspect(|&tree| uses[tree] += 1);
                    places[*source].map_or_else(
                        || Fit::Fixed(hull.clone().into()),
                        |tree| Fit::Tree(tree, *mirror),
                    )
                }
            };
            Member::new(collider, fit, all)
        };
        let members = all.of_links.iter().map(|own| own.iter().map(&mut member).collect());
        let members = members.collect::<Result<Vec<_>, _>>()?;
        let encounters = encounter::gather(&members, self.pairs, self.truth, self.skeleton)?;
        spend::spend(trees, &uses, encounters, budget, progress);
        Ok(())
    }

    fn within_tolerance(
        &self,
        tolerance: f32,
        progress: &mut dyn FnMut(f32),
    ) -> Result<Vec<Option<Tree<'_>>>, ImportError> {
        let sources = &self.colliders.sources;
        let fit = |(place, source): (usize, &'_ Source)| {
            progress(place as f32 / sources.len() as f32);
            let mut tree = self.first_piece(&sources[place]);
            let is_convex = self.is_convex(source, CONVEX_DISTANCE.min(0.5 * tolerance));
            match tolerance::refine(&mut tree, tolerance) {
                Ok(()) if !is_convex || tree.bytes() < self.hull_bytes(place) => Ok(Some(tree)),
                Err(error) if !is_convex => Err(error.in_file(source.file())),
                _ => Ok(None),
            }
        };
        sources.iter().enumerate().map(fit).collect()
    }

    fn first_piece<'s>(&self, source: &'s Source) -> Tree<'s> {
        let most = self.max_vertices.unwrap_or(usize::MAX).min(hull_trees::MOST_VERTICES);
        Tree::new(Grid::new(source), most)
    }

    /// Whether the mesh may keep its hull, which must also be within `distance` of it.
    fn is_convex(&self, source: &Source, distance: f32) -> bool {
        let size = Extent::of(source.hull().vertices().iter().copied().map(wide)).size();
        let distance = distance.min(CONVEX_SHARE * size as f32);
        self.max_vertices.is_none_or(|cap| source.hull().vertices().len() <= cap)
            && whole::surface_points(source.hull())
                .all(|point| source.nearest(point).distance <= distance)
    }

    /// A hull and its mirror image are stored apart.
    fn hull_bytes(&self, source: usize) -> usize {
        let images = self.colliders.images.iter().filter(|image| image.source == source);
        images.map(|image| baking::hull_bytes(&image.hull)).sum()
    }
}

impl Fitted {
    /// The same tree, for a mirror image of its mesh.
    fn mirrored(&self, image: &Image) -> Self {
        let factors = image.mirror.factors();
        let Shape::HullTree(tree) = &self.shape else { unreachable!("only trees are shared") };
        Self {
            shape: hull_trees::mirrored(tree, factors).into(),
            offset: self.offset * wide(factors),
            outline: self
                .outline
                .iter()
                .map(|&(at, radius)| (at * wide(factors), radius))
                .collect(),
            ..*self
        }
    }
}

fn finished(tree: &Tree) -> Result<Fitted, Error> {
    let (shape, grid) = (tree.finish()?, &tree.grid);
    let pieces = hull_trees::pieces(&shape);
    let balls = pieces
        .iter()
        .flat_map(|(vertices, radius)| vertices.iter().map(|&at| (wide(at), f64::from(*radius))));
    let flaws: Vec<_> = tree
        .pieces()
        .flat_map(|piece| flaw::spread_over(&piece.polytope, f64::MAX, grid))
        .collect();
    let farthest = flaws.iter().map(|flaw| flaw.nearest.distance).fold(0.0, f64::max);
    let added = flaws.iter().map(|flaw| flaw.weight).sum::<f64>() * grid.step.powi(3);
    Ok(Fitted {
        offset: grid.center,
        outline: balls.collect(),
        pieces: pieces.len(),
        vertices: pieces.iter().map(|piece| piece.0.len()).sum(),
        added_distance: ((farthest + ROUNDING) * grid.step) as f32,
        volumes: grid.source.volume().map(|volume| [volume, volume + added as f32]),
        shape: shape.into(),
    })
}

fn corners(hull: &Hull) -> Vec<Ball> {
    hull.vertices().iter().map(|&vertex| (wide(vertex), 0.0)).collect()
}
