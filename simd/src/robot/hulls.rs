//! A link or an attachment as a tree of convex hulls, in its frame. The leaves are its own pieces, and
//! every other node holds those below it.

use alloc::vec::Vec;
use core::ops::Range;

use standoff_core::internal::{Transform, hull_trees};
use standoff_core::{Aabb, Shape, SolidKind, Vec3};

use super::convex::{Convex, Core, Cylinder, ROW, Row};
use super::cover::corners;

/// Core finds the farthest vertex of a larger hull in a table, which is quicker than trying them all.
const MOST_VERTICES: usize = 2048;

#[derive(Debug)]
struct Node {
    /// Its vertices, unless it is a cylinder.
    rows: Range<usize>,
    cylinder: Option<Cylinder>,
    radius: f32,
    /// The box around its core.
    bounds: Aabb,
    children: Option<[u32; 2]>,
}

#[derive(Debug, Default)]
pub(super) struct Hulls {
    /// Children come before their parent.
    nodes: Vec<Node>,
    rows: Vec<Row>,
    /// A ball around the cores of all the nodes.
    pub centre: Vec3,
    pub reach: f32,
}

impl Hulls {
    /// `None` if there is a shape that only core can measure.
    pub fn new(shapes: &[(Shape, Transform)]) -> Option<Self> {
        let mut hulls = Self::default();
        let roots = shapes.iter().map(|(shape, place)| hulls.add_shape(shape, place));
        let mut roots = roots.collect::<Option<Vec<_>>>()?;
        let root = hulls.join(&mut roots)?;
        hulls.centre = hulls.nodes[root as usize].bounds.center();
        let farthest = |node: &Node| match node.cylinder {
            Some(_) => (node.bounds.center() - hulls.centre).length() + node.size(),
            None => (hulls.rows[node.rows.clone()].iter().flat_map(Row::points))
                .fold(0.0, |most, point| (point - hulls.centre).length().max(most)),
        };
        hulls.reach = hulls.nodes.iter().map(farthest).fold(0.0, f32::max);
        Some(hulls)
    }

    pub fn root(&self) -> u32 {
        self.nodes.len() as u32 - 1
    }

    #[inline(always)]
    pub fn node(&self, place: u32) -> Convex<'_> {
        let node = &self.nodes[place as usize];
        let core = match &node.cylinder {
            Some(cylinder) => Core::Cylinder(*cylinder),
            None => Core::Points(&self.rows[node.rows.clone()]),
        };
        Convex::new(core, node.radius, &node.bounds, node.children.is_none())
    }

    #[inline(always)]
    pub fn children(&self, place: u32) -> Option<[(u32, &Aabb); 2]> {
        let children = self.nodes[place as usize].children?;
        Some(children.map(|child| (child, &self.nodes[child as usize].bounds)))
    }

    /// One point of each set of pieces that hang together, with gaps of no more than `touching`.
    pub fn samples(&self, touching: f32) -> Vec<Vec3> {
        let mut left: Vec<_> =
            (0..=self.root()).filter(|&place| self.children(place).is_none()).collect();
        let (mut samples, mut reached) = (Vec::new(), Vec::new());
        let touch = |places: [u32; 2]| {
            let [a, b] = places.map(|place| &self.nodes[place as usize]);
            let apart = (a.bounds.min() - b.bounds.max()).max(b.bounds.min() - a.bounds.max());
            let ([first, second], mut direction) = (places.map(|place| self.node(place)), Vec3::X);
            let (still, shrink) = ((&second, &Transform::IDENTITY), 1.0 / self.reach.max(touching));
            apart.max_element() <= a.radius + b.radius + touching
                && first
                    .gap::<wide::f32x4, 4, 0>(&[], still, &mut direction, [touching; 2], shrink)
                    .upper
                    <= touching
        };
        while let Some(first) = left.pop() {
            let node = &self.nodes[first as usize];
            samples.push(node.cylinder.map_or(self.rows[node.rows.start].point(0), |it| it.centre));
            reached.push(first);
            while let Some(piece) = reached.pop() {
                reached.extend(left.extract_if(.., |&mut other| touch([piece, other])));
            }
        }
        samples
    }

    fn add_shape(&mut self, shape: &Shape, place: &Transform) -> Option<u32> {
        match shape {
            Shape::Solid(solid) => match solid.kind() {
                SolidKind::Sphere { radius } => self.add(&[Vec3::ZERO], radius, place, None),
                SolidKind::Capsule { radius, half_height } => {
                    self.add(&[Vec3::Y * half_height, Vec3::Y * -half_height], radius, place, None)
                }
                SolidKind::Cuboid { half_extents: half } => {
                    self.add(&corners(&Aabb::new(-half, half).ok()?), 0.0, place, None)
                }
                SolidKind::Cylinder { radius, half_height } => {
                    let half = Vec3::new(radius, half_height, radius);
                    let own =
                        self.add(&corners(&Aabb::new(-half, half).ok()?), 0.0, place, None)?;
                    self.nodes[own as usize].cylinder = Some(Cylinder {
                        centre: place.origin,
                        axes: place.axes,
                        radius,
                        half_height,
                    });
                    Some(own)
                }
                _ => None,
            },
            Shape::Hull(hull) if hull.vertices().len() <= MOST_VERTICES => {
                self.add(hull.vertices(), 0.0, place, None)
            }
            Shape::HullTree(tree) => {
                // In depth-first order, read backwards, a node's children are the last two left.
                let mut waiting = Vec::new();
                for (points, radius, is_piece) in hull_trees::nodes(tree).into_iter().rev() {
                    let children =
                        if is_piece { None } else { Some([waiting.pop()?, waiting.pop()?]) };
                    waiting.push(match points.is_empty() {
                        true => self.add_parent(children?)?,
                        false => self.add(&points, radius, place, children)?,
                    });
                }
                waiting.pop()
            }
            _ => None,
        }
    }

    /// The root of a tree over these nodes. The recursion halves the list each time.
    fn join(&mut self, roots: &mut [u32]) -> Option<u32> {
        if roots.len() <= 1 {
            return roots.first().copied();
        }
        let centre = |root: &u32| self.nodes[*root as usize].bounds.center();
        let axis = super::cover::longest_axis(&Aabb::around(roots.iter().map(centre)).ok()?);
        roots.sort_by(|a, b| centre(a)[axis].total_cmp(&centre(b)[axis]));
        let (low, high) = roots.split_at_mut(roots.len() / 2);
        let children = [self.join(low)?, self.join(high)?];
        self.add_parent(children)
    }

    /// The hull of two nodes' vertices while they are few, and else the box around them.
    fn add_parent(&mut self, children: [u32; 2]) -> Option<u32> {
        const MOST_ROWS: usize = 16;
        let [a, b] = children.map(|child| &self.nodes[child as usize]);
        let rows = self.rows[a.rows.clone()].iter().chain(&self.rows[b.rows.clone()]);
        let (points, radius) = match a.rows.len() + b.rows.len() <= MOST_ROWS {
            true => (rows.flat_map(Row::points).collect(), a.radius.max(b.radius)),
            false => (corners(&a.bounds.union(&b.bounds)).to_vec(), a.radius.max(b.radius)),
        };
        self.add(&points, radius, &Transform::IDENTITY, Some(children))
    }

    fn add(
        &mut self,
        points: &[Vec3],
        radius: f32,
        place: &Transform,
        children: Option<[u32; 2]>,
    ) -> Option<u32> {
        let points: Vec<_> = points.iter().map(|&point| place.point(point)).collect();
        let (bounds, first) = (Aabb::around(points.iter().copied()).ok()?, self.rows.len());
        self.rows.extend(points.chunks(ROW).map(Row::new));
        self.nodes.push(Node {
            rows: first..self.rows.len(),
            cylinder: None,
            radius,
            bounds,
            children,
        });
        Some(self.root())
    }
}

impl Node {
    fn size(&self) -> f32 {
        self.bounds.half_extents().length()
    }
}
