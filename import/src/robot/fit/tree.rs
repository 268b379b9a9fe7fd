//! The pieces of one mesh, as they are being refined.

use glam::DVec3;
use standoff_core::internal::hull_trees::{self, Draft, HULL_BYTES, NODE_BYTES, VERTEX_BYTES};
use standoff_core::{Error, HullTree, Vec3};

use super::cut::{best_planes, halving};
use super::flaw::Flaw;
use super::grid::{Grid, ROUNDING};
use super::polytope::{Detail, Polytope};
use super::region::Region;
use crate::precision::narrow;

/// A piece takes this many vertices if they make it any closer. Its nodes cost more than they do.
const FEWEST_VERTICES: usize = 12;

/// The most vertices of a cover, which is the hull at a node that has pieces below it.
const COVER_VERTICES: usize = 14;

/// Below the root, a node with fewer pieces than this has only its box. A cover would take as long to
/// test as it saved.
const COVERED_PIECES: usize = 6;

/// No piece lies deeper, which is well within what core's searches allow.
const DEEPEST: usize = 48;

/// From this depth on, pieces are simply halved. The best-looking cuts may only shave a piece, and
/// halving is sure to make progress.
const HALVED_FROM: usize = 24;

/// Of the flaws that come from too few vertices, a cut is taken to leave this share.
const SKIN_LEFT: f64 = 0.6;

/// A radius of this many steps is not worth more vertices.
const THINNEST_SKIN: f64 = 2.5;

pub(super) struct Tree<'s> {
    pub grid: Grid<'s>,
    /// The root comes first.
    pub nodes: Vec<Node>,
    most_vertices: usize,
}

pub(super) enum Node {
    Piece(Box<Piece>),
    /// The places of the two halves.
    Cut([usize; 2]),
    /// The place of the same piece with more vertices.
    Tightened(usize),
}

pub(super) struct Piece {
    pub region: Region,
    pub polytope: Polytope,
    /// The polytope's vertices and radius in the mesh's own frame, for core's queries.
    pub local: (Vec<Vec3>, f32),
}

/// A way to bring a piece closer to its mesh.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Step {
    /// More vertices, which halve its coarseness.
    Tighten,
    Cut,
}

/// What a step has made of a piece.
pub(super) enum Refined {
    Tightened(Polytope),
    Halves([Box<Piece>; 2]),
}

impl<'s> Tree<'s> {
    /// One rough piece around all of the mesh.
    pub fn new(grid: Grid<'s>, most_vertices: usize) -> Self {
        let detail = Detail { vertices: most_vertices, radius: f64::MAX };
        let root = Node::Piece(Piece::new(Region::whole(&grid), detail, &grid));
        Self { grid, nodes: vec![root], most_vertices }
    }

    pub fn piece(&self, place: usize) -> Option<&Piece> {
        if let Node::Piece(piece) = &self.nodes[place] { Some(piece) } else { None }
    }

    pub fn can_tighten(&self, piece: &Piece) -> bool {
        piece.polytope.taken < self.most_vertices && piece.polytope.coarseness > THINNEST_SKIN
    }

    /// The step that mends the most of these flaws for each byte, with that ratio and about its bytes.
    pub fn best_step<'f>(
        &self,
        piece: &Piece,
        flaws: impl Iterator<Item = &'f Flaw>,
    ) -> Option<(Step, f64, usize)> {
        let Polytope { vertices, coarseness, .. } = &piece.polytope;
        let (mut all, mut of_skin) = (0.0, 0.0);
        for flaw in flaws {
            all += flaw.weight;
            of_skin += flaw.weight * (coarseness / flaw.excess()).min(1.0);
        }
        // Getting twice as close takes about half as many vertices again.
        let more = vertices.len() / 2 * VERTEX_BYTES;
        let tighten = self.can_tighten(piece).then_some((Step::Tighten, of_skin, more));
        let cut = (piece.region.planes.len() < DEEPEST).then_some((
            Step::Cut,
            all - SKIN_LEFT * of_skin,
            2 * NODE_BYTES + HULL_BYTES + 2 * more,
        ));
        let ratios = tighten
            .into_iter()
            .chain(cut)
            .map(|(step, gain, bytes)| (step, gain / bytes as f64, bytes));
        ratios.filter(|step| step.1 > 0.0).max_by(|a, b| a.1.total_cmp(&b.1))
    }

    /// `None` if no plane divides the piece.
    pub fn refine(&self, piece: &Piece, step: Step, flaws: &[Flaw]) -> Option<Refined> {
        let detail = |radius: f64| Detail {
            vertices: self.most_vertices,
            radius: radius.max(THINNEST_SKIN),
        };
        let radius = piece.polytope.coarseness;
        if step == Step::Tighten {
            let points = piece.region.points();
            return Some(Refined::Tightened(
                Polytope::around(&points, detail(0.5 * radius)).pushed_out(&points),
            ));
        }
        let planes = match piece.region.planes.len() {
            ..HALVED_FROM => {
                best_planes(&piece.region, &piece.polytope, flaws, &self.grid, self.most_vertices)
            }
            HALVED_FROM..DEEPEST => Vec::from_iter(halving(&piece.polytope)),
            _ => return None,
        };
        let halves = planes.into_iter().find_map(|plane| piece.region.split(plane, &self.grid))?;
        Some(Refined::Halves(halves.map(|half| Piece::new(half, detail(radius), &self.grid))))
    }

    /// Gives the places of the new pieces. A place is never used for a second piece, so whatever was
    /// measured on a place stays true for as long as it holds a piece.
    pub fn apply(&mut self, place: usize, refined: Refined) -> std::ops::Range<usize> {
        let first = self.nodes.len();
        match refined {
            Refined::Halves(halves) => {
                self.nodes[place] = Node::Cut([first, first + 1]);
                self.nodes.extend(halves.map(Node::Piece));
            }
            Refined::Tightened(polytope) => {
                let old = std::mem::replace(&mut self.nodes[place], Node::Tightened(first));
                let Node::Piece(old) = old else { unreachable!("only a piece is refined") };
                self.nodes.push(Node::Piece(Piece::of(old.region, polytope, &self.grid)));
            }
        }
        first..self.nodes.len()
    }

    /// No more than this many bytes are added by applying `refined`.
    pub fn bytes_added(&self, piece: &Piece, refined: &Refined) -> usize {
        let new = match refined {
            Refined::Tightened(polytope) => hull_bytes(polytope.vertices.len()),
            Refined::Halves(halves) => {
                let pieces: usize =
                    halves.iter().map(|half| hull_bytes(half.polytope.vertices.len())).sum();
                // One more node above may need a cover.
                2 * NODE_BYTES + pieces + hull_bytes(self.cover_vertices())
            }
        };
        new.saturating_sub(hull_bytes(piece.polytope.vertices.len()))
    }

    /// The most bytes that the nodes, the pieces and the covers take in a model file.
    pub fn bytes(&self) -> usize {
        self.count(0, true).1
    }

    pub fn pieces(&self) -> impl Iterator<Item = &Piece> {
        (0..self.nodes.len()).filter_map(|place| self.piece(place))
    }

    /// The finished tree, measured from the grid's centre.
    pub fn finish(&self) -> Result<HullTree<'static>, Error> {
        let mut drafts = Vec::new();
        self.draft(0, &mut drafts);
        hull_trees::build(&drafts, self.grid.step as f32)
    }

    fn cover_vertices(&self) -> usize {
        COVER_VERTICES.min(self.most_vertices)
    }

    /// The pieces at and below a place, and the most bytes that they take with their nodes and covers.
    fn count(&self, place: usize, is_root: bool) -> (usize, usize) {
        match &self.nodes[place] {
            Node::Piece(piece) => (1, NODE_BYTES + hull_bytes(piece.polytope.vertices.len())),
            Node::Tightened(next) => self.count(*next, is_root),
            Node::Cut(halves) => {
                let [a, b] = halves.map(|half| self.count(half, false));
                let is_covered = is_root || a.0 + b.0 >= COVERED_PIECES;
                (
                    a.0 + b.0,
                    a.1 + b.1
                        + NODE_BYTES
                        + usize::from(is_covered) * hull_bytes(self.cover_vertices()),
                )
            }
        }
    }

    /// Appends a place and all below it in depth-first order, and gives the pieces there.
    fn draft(&self, place: usize, drafts: &mut Vec<Draft>) -> Vec<&Polytope> {
        let drafted = |is_piece: bool, vertices: &[DVec3], radius: f64| Draft {
            is_piece,
            vertices: vertices.iter().map(|vertex| vertex.as_i16vec3().to_array()).collect(),
            radius: (radius * self.grid.step) as f32,
        };
        match &self.nodes[place] {
            Node::Piece(piece) => {
                drafts.push(drafted(
                    true,
                    &piece.polytope.vertices,
                    piece.polytope.radius + ROUNDING,
                ));
                vec![&piece.polytope]
            }
            Node::Tightened(next) => self.draft(*next, drafts),
            Node::Cut(halves) => {
                let own = drafts.len();
                drafts.push(drafted(false, &[], 0.0));
                let below = halves.map(|half| self.draft(half, drafts)).concat();
                if own == 0 || below.len() >= COVERED_PIECES {
                    let cover = cover(&below, self.cover_vertices());
                    // The pieces were grown by the rounding, and the cover must hold them with room.
                    drafts[own] = drafted(false, &cover.vertices, cover.radius + 2.0 * ROUNDING);
                }
                below
            }
        }
    }
}

fn hull_bytes(vertices: usize) -> usize {
    HULL_BYTES + vertices * VERTEX_BYTES
}

/// A polytope that holds these, radii included.
fn cover(pieces: &[&Polytope], vertices: usize) -> Polytope {
    let points: Vec<_> = pieces.iter().flat_map(|piece| piece.vertices.iter().copied()).collect();
    let cover = Polytope::around(&points, Detail { vertices, radius: THINNEST_SKIN });
    let needed = |piece: &&Polytope| {
        let outside = piece.vertices.iter().filter_map(|&vertex| cover.distance_from_core(vertex));
        outside.fold(0.0, f64::max) + piece.radius
    };
    Polytope { radius: pieces.iter().map(needed).fold(0.0, f64::max), ..cover }
}

impl Piece {
    fn new(region: Region, detail: Detail, grid: &Grid) -> Box<Self> {
        let (points, fewest) = (region.points(), FEWEST_VERTICES.min(detail.vertices));
        let mut polytope =
            Polytope::around(&points, Detail { vertices: fewest, radius: THINNEST_SKIN });
        if polytope.radius > detail.radius {
            polytope = Polytope::around(&points, detail);
        }
        Self::of(region, polytope.pushed_out(&points), grid)
    }

    fn of(region: Region, polytope: Polytope, grid: &Grid) -> Box<Self> {
        let vertices = polytope.vertices.iter().map(|&vertex| narrow(grid.local(vertex))).collect();
        let local = (vertices, ((polytope.radius + ROUNDING) * grid.step) as f32);
        Box::new(Self { region, polytope, local })
    }
}
