//! Generalised winding numbers, which give an inside to a surface that has holes.
//!
//! The winding number of a point is the signed solid angle that the triangles take up as seen from
//! it, over 4π. It is 1 inside a closed surface and 0 outside, and passes smoothly between them across
//! a hole. Triangles that are far away are summed as one patch (Barill et al., "Fast Winding Numbers
//! for Soups and Clouds", 2018).

use alloc::{vec, vec::Vec};
use core::array::from_fn;
use core::f32::consts::{FRAC_PI_2, PI};

use crate::bvh::wide::{FIRST_LEAF, Link, NO_LINK, WideNode, gather};
use crate::bvh::{MAX_DEPTH, Node};
use crate::math::{max, min, power_of_two_below};
use crate::{Aabb, Mesh, Vec3};

/// The loops here run over this many patches or triangles, and compile to vector instructions.
const WIDTH: usize = 8;

/// One number for each lane.
pub type Eight = [f32; WIDTH];

/// A patch counts as far away beyond this many of its radii, as in the paper.
const FAR_RADII: f32 = 2.0;

/// Some triangles, as seen from far away.
#[derive(Clone, Copy, Debug, Default)]
struct Patch {
    /// The sum of the triangles' normals, each as long as its triangle's area.
    vector_area: Vec3,
    area: f32,
    /// The sum of their centres, each times its area.
    moment: Vec3,
}

impl Patch {
    fn plus(self, other: Self) -> Self {
        Self {
            vector_area: self.vector_area + other.vector_area,
            area: self.area + other.area,
            moment: self.moment + other.moment,
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(32))]
struct Patches {
    centers: [Eight; 3],
    vector_areas: [Eight; 3],
    /// The squared distance within which a patch is opened; zero in an unused lane.
    near: Eight,
    children: [Link; WIDTH],
}

/// Lengths in it are measured from the middle of the mesh and scaled to about 1, so that their cubes
/// neither overflow nor vanish.
#[derive(Clone, Debug)]
pub(super) struct WindingTree {
    root: Link,
    nodes: Vec<Patches>,
    /// By corner, then by axis. An unused lane has no area.
    leaves: Vec<[[Eight; 3]; 3]>,
    middle: Vec3,
    shrink: f32,
}

impl AsRef<Self> for WindingTree {
    fn as_ref(&self) -> &Self {
        self
    }
}

impl WindingTree {
    pub fn new(mesh: &Mesh) -> Self {
        let binary = mesh.full_tree().unwrap_or_default();
        let bounds = binary.first().map_or(Aabb::ORIGIN, |root| *root.bounds());
        let (middle, shrink) =
            (bounds.center(), 1.0 / power_of_two_below(bounds.half_extents().max_element()));
        let scaled = |point: Vec3| (point - middle) * shrink;

        let (mut wide, mut leaves, mut of_leaves) = (Vec::<WideNode<WIDTH>>::new(), vec![], vec![]);
        let leaf = |subtree: &[Node]| {
            let (mut leaf, mut patch) = ([[[0.0; WIDTH]; 3]; 3], Patch::default());
            let triangles = subtree.iter().filter_map(|node| mesh.stored_triangle(node.item()?));
            for (lane, triangle) in triangles.enumerate() {
                let corners @ [a, b, c] = triangle.corners.map(scaled);
                leaf.iter_mut().zip(corners).for_each(|(lanes, corner)| set(lanes, lane, corner));
                let vector_area = (b - a).cross(c - a) * 0.5;
                let area = vector_area.length();
                patch = patch.plus(Patch { vector_area, area, moment: (a + b + c) * (area / 3.0) });
            }
            leaves.push(leaf);
            of_leaves.push(patch);
            FIRST_LEAF + leaves.len() as Link - 1
        };
        let root = gather(&binary, WIDTH as u32, (&mut wide, &mut vec![]), leaf).root;

        let mut nodes = vec![Patches::default(); wide.len()];
        let mut of_nodes = vec![Patch::default(); wide.len()];
        for (index, (node, patches)) in wide.iter().zip(&mut nodes).enumerate().rev() {
            patches.children = node.children;
            for (lane, link) in node.used() {
                let patch = match link.checked_sub(FIRST_LEAF) {
                    Some(leaf) => of_leaves[leaf as usize],
                    None => of_nodes[link as usize],
                };
                of_nodes[index] = of_nodes[index].plus(patch);
                let (low, high) = (scaled(node.bounds(lane).min), scaled(node.bounds(lane).max));
                // With no area the centre is NaN, and then becomes a corner of the box.
                let center = (patch.moment / patch.area).max(low).min(high);
                set(&mut patches.centers, lane, center);
                set(&mut patches.vector_areas, lane, patch.vector_area);
                patches.near[lane] =
                    ((center - low).max(high - center) * FAR_RADII).length_squared();
            }
        }
        Self { root, nodes, leaves, middle, shrink }
    }

    /// The winding number of a point near the mesh. `roots` takes the square root of each lane.
    #[inline(always)]
    pub fn winding_number(&self, point: Vec3, roots: impl Fn(Eight) -> Eight) -> f32 {
        let (point, mut angles) = ((point - self.middle) * self.shrink, [0.0; WIDTH]);
        let mut waiting = heapless::Vec::<Link, { WIDTH * MAX_DEPTH }>::new();
        waiting.extend((self.root != NO_LINK).then_some(self.root));
        while let Some(link) = waiting.pop() {
            if let Some(node) = self.nodes.get(link as usize) {
                let (squares, mut opened) = (squares(&node.centers, point), 0u32);
                let lengths = roots(squares);
                for lane in 0..WIDTH {
                    // A patch of vector area A at the offset r takes up the angle A·r / |r|³.
                    let facing =
                        get(&node.vector_areas, lane).dot(get(&node.centers, lane) - point);
                    let angle = facing / max(squares[lane] * lengths[lane], f32::MIN_POSITIVE);
                    let is_near = squares[lane] < node.near[lane];
                    angles[lane] += if is_near { 0.0 } else { angle };
                    opened |= u32::from(is_near) << lane;
                }
                while opened != 0 {
                    waiting.extend([node.children[opened.trailing_zeros() as usize % WIDTH]]);
                    opened &= opened - 1;
                }
            } else if let Some([a, b, c]) = self.leaves.get((link - FIRST_LEAF) as usize) {
                let lengths =
                    [roots(squares(a, point)), roots(squares(b, point)), roots(squares(c, point))];
                for lane in 0..WIDTH {
                    // Van Oosterom and Strackee, "The Solid Angle of a Plane Triangle", 1983.
                    let (a, b, c) =
                        (get(a, lane) - point, get(b, lane) - point, get(c, lane) - point);
                    let (to_a, to_b, to_c) = (lengths[0][lane], lengths[1][lane], lengths[2][lane]);
                    let across =
                        to_a * to_b * to_c + a.dot(b) * to_c + b.dot(c) * to_a + c.dot(a) * to_b;
                    angles[lane] += 2.0 * angle_of(across, a.dot((b - a).cross(c - a)));
                }
            }
        }
        angles.iter().sum::<f32>() / (4.0 * PI)
    }
}

#[inline(always)]
fn get([x, y, z]: &[Eight; 3], lane: usize) -> Vec3 {
    Vec3::new(x[lane], y[lane], z[lane])
}

fn set([x, y, z]: &mut [Eight; 3], lane: usize, vector: Vec3) {
    [x[lane], y[lane], z[lane]] = vector.to_array();
}

/// Each lane's squared distance from `point`.
#[inline(always)]
fn squares(lanes: &[Eight; 3], point: Vec3) -> Eight {
    from_fn(
        #[inline(always)]
        |lane| (get(lanes, lane) - point).length_squared(),
    )
}

/// The angle of (x, y) to within 2e-5, with no branch, by a polynomial for the arctangent.
#[inline(always)]
fn angle_of(x: f32, y: f32) -> f32 {
    let slope = min(x.abs(), y.abs()) / max(max(x.abs(), y.abs()), f32::MIN_POSITIVE);
    let s = slope * slope;
    let acute = slope
        * (0.999_866 + s * (-0.330_299_5 + s * (0.180_141 + s * (-0.085_133 + s * 0.020_835_1))));
    let quadrant = if y.abs() > x.abs() { FRAC_PI_2 - acute } else { acute };
    (if x < 0.0 { PI - quadrant } else { quadrant }).copysign(y)
}
