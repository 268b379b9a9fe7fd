//! Traces `N` × `N` neighbouring rays through the trees together.
//!
//! Boxes are culled against the whole bundle, triangles against the bundle and then its groups, and
//! what is left is tested against a group of `N` rays at once. Where rays are sparse and triangles
//! fine, that is slower than tracing each ray, so a bundle leaves the rays that come near such a mesh to
//! be traced alone, and goes on with the others. It gives up once its work passes a budget.

use alloc::{vec, vec::Vec};

use standoff_core::internal::{ROUNDING, Shear, Sight, Surface, Transform, Want, WideNode};
use standoff_core::{Shape, Vec3};

use super::answer::{Answer, Found, NO_SURFACE, NOTHING};
use super::frustum::Frustum;
use super::scene::WideScene;
use super::tile::Rays;
use super::tree::{Block, DONE, Face, INDEX, TRIANGLES, Task, Tree, prefetch};
use super::triangle::Edges;
use crate::lanes::{Lanes, Vectors, greatest, set_bits};

#[repr(C)]
pub(super) struct Bundle<'s, 'a, const N: usize> {
    pub rays: Rays<N>,
    /// Each ray's instance, as bits so that lanes can choose it; `NOTHING` for a miss.
    instances: [[f32; N]; N],
    /// Each ray's face, as bits; `NOTHING` if `surfaces` has the hit.
    faces: [[f32; N]; N],
    surfaces: [[Surface; N]; N],
    scene: &'s WideScene<'a, N>,
    tasks: Vec<Task>,
    entries: Vec<f32>,
    budget: usize,
    /// Whether its rays are far apart.
    is_sparse: bool,
    /// The rays that must be traced alone, after `trace`. Bit `group * N + lane` stands for each.
    pub left: u64,
    /// The height fields that its rays must still be cast at, after `trace`.
    pub fields: Vec<u32>,
}

impl<'s, 'a, const N: usize> Bundle<'s, 'a, N> {
    /// Every ray's bit.
    pub const ALL: u64 = u64::MAX >> (64 - N * N);

    pub fn new(scene: &'s WideScene<'a, N>, is_sparse: bool) -> Self {
        let (rows, room) = ([[0.0; N]; N], scene.most_waiting() + N);
        Self {
            scene,
            rays: Rays {
                origin: None,
                origins: [[[0.0; N]; 3]; N],
                near: 0.0,
                directions: [[[0.0; N]; 3]; N],
                reaches: rows,
            },
            instances: rows,
            faces: rows,
            surfaces: [[NO_SURFACE; N]; N],
            tasks: vec![0; room],
            entries: vec![0.0; room],
            budget: 0,
            is_sparse,
            left: 0,
            fields: vec![],
        }
    }

    /// Gives one ray's answer, after `trace`. `reach` is what the ray began with.
    #[inline(always)]
    pub fn answer(&self, group: usize, lane: usize, reach: f32, answer: &mut impl Answer) {
        let (instance, face) =
            (self.instances[group][lane].to_bits(), self.faces[group][lane].to_bits());
        let found = Found { distance: self.rays.reaches[group][lane], instance, face };
        answer.set(
            self.scene,
            &self.rays.ray(group, lane, reach),
            found,
            &self.surfaces[group][lane],
        );
    }

    /// Whether no ray hit, after `trace`.
    #[inline(always)]
    pub fn is_all_misses(&self) -> bool {
        self.instances.as_flattened().iter().fold(NOTHING, |all, bits| all & bits.to_bits())
            == NOTHING
    }

    /// Traces `self.rays`. `None` if the scene's tree takes more than `budget` tests of one register.
    /// The meshes have as many again.
    #[inline(always)]
    pub fn trace<L: Lanes<N>>(
        &mut self,
        sight: &Sight,
        budget: usize,
        [outer, inner]: &mut [Frustum<L, N>; 2],
    ) -> Option<()> {
        self.instances = [[f32::from_bits(NOTHING); N]; N];
        (self.budget, self.left) = (budget, 0);
        self.fields.clear();
        let mut for_meshes = budget;
        let (roots, nodes) = (self.scene.snapshot.roots(sight), &self.scene.snapshot.forest.nodes);
        let (mut len, mut far) = (self.start(roots[0], 0), f32::MAX);
        len = self.start(roots[1], len);
        // A scene of one instance has no node to cull.
        let has_nodes = roots[0].min(roots[1]) < TRIANGLES;
        if has_nodes {
            outer.aim(&self.rays, &Transform::IDENTITY)?;
            far = greatest(self.depths(outer));
        }
        while let Some(leaf) = self.next_leaf((nodes, &[]), outer, far, 0, &mut len) {
            self.meet_instance(leaf & INDEX, sight, inner, len, (has_nodes, &mut for_meshes))?;
            if has_nodes {
                far = greatest(self.depths(outer));
            }
        }
        self.spend(0)
    }

    /// Leaves every ray to be traced alone.
    #[inline(always)]
    pub fn give_up(&mut self) {
        self.left = Self::ALL;
        self.fields.clear();
    }

    #[inline(always)]
    fn spend(&mut self, work: usize) -> Option<()> {
        self.budget = self.budget.saturating_sub(work);
        (self.budget > 0).then_some(())
    }

    #[inline(always)]
    fn start(&mut self, root: Task, base: usize) -> usize {
        (self.tasks[base], self.entries[base]) = (root, 0.0);
        base + usize::from(root != DONE)
    }

    /// Opens nodes until a leaf is on top of the stack above `base`, and takes it off.
    #[inline(always)]
    fn next_leaf<L: Lanes<N>>(
        &mut self,
        (nodes, blocks): (&[WideNode<N>], &[Block<N>]),
        frustum: &Frustum<L, N>,
        far: f32,
        base: usize,
        len: &mut usize,
    ) -> Option<Task> {
        while *len > base {
            *len -= 1;
            let task = self.tasks[*len];
            if self.entries[*len] > far {
                continue;
            }
            if task >= TRIANGLES {
                return Some(task);
            }
            self.spend(1)?;
            let node = &nodes[task as usize];
            let (entry, hit) = frustum.cull_boxes(node, far);
            let window =
                (self.tasks[*len..].first_chunk_mut()?, self.entries[*len..].first_chunk_mut()?);
            let count = hit.pack(node.orders[frustum.octant % 8], (&node.children, entry), window);
            self.tasks[*len..][..count]
                .iter()
                .for_each(|&task| prefetch::<L, N>(nodes, blocks, task));
            *len += count;
        }
        None
    }

    /// For each group, a depth that none of its rays still reaches beyond.
    #[inline(always)]
    fn depths<L: Lanes<N>>(&self, frustum: &Frustum<L, N>) -> L {
        let mut depths = [0.0; N];
        for (group, depth) in depths.iter_mut().enumerate() {
            *depth = self.depth(frustum, group);
        }
        L::load(&depths)
    }

    #[inline(always)]
    fn depth<L: Lanes<N>>(&self, frustum: &Frustum<L, N>, group: usize) -> f32 {
        let reached = greatest(L::load(&self.rays.reaches[group]) / frustum.groups[group].z);
        ((frustum.deepest_start + reached) * (1.0 + ROUNDING)).min(f32::MAX)
    }

    #[inline(always)]
    fn meet_instance<L: Lanes<N>>(
        &mut self,
        index: u32,
        sight: &Sight,
        frustum: &mut Frustum<L, N>,
        base: usize,
        (has_company, for_meshes): (bool, &mut usize),
    ) -> Option<()> {
        let (instance, tree) = self.scene.instance(index);
        if !sight.admits(instance) {
            return Some(());
        }
        self.spend(N)?;
        let Some(tree) = tree else {
            if let Shape::HeightField(_) = instance.shape {
                self.fields.push(index);
                return Some(());
            }
            return self.cast_each(index, self.near::<L>(index)? & !self.left);
        };
        // Sparse rays gain from a bundle only in a mesh that fills their view, such as a room.
        let near = if self.is_sparse && has_company { Some(self.near::<L>(index)?) } else { None };
        if near.is_none_or(|near| near == Self::ALL) {
            core::mem::swap(&mut self.budget, for_meshes);
            let traced = self.meet_mesh(index, tree, frustum, base);
            core::mem::swap(&mut self.budget, for_meshes);
            if traced.is_some() || !has_company {
                return traced;
            }
        }
        let near = near.or_else(|| self.near::<L>(index))?;
        // A ray with no reach left costs the bundle nothing more.
        set_bits(near).for_each(|ray| self.rays.reaches[ray / N % N][ray % N] = -1.0);
        self.left |= near;
        (self.left != Self::ALL).then_some(())
    }

    /// The rays that still reach an instance's box.
    #[inline(never)]
    fn near<L: Lanes<N>>(&self, index: u32) -> Option<u64> {
        let bounds = self.scene.snapshot.forest.bounds(index)?;
        Some(L::run(
            #[inline(always)]
            || self.rays.meeting::<L>(bounds),
        ))
    }

    #[inline(always)]
    fn meet_mesh<L: Lanes<N>>(
        &mut self,
        index: u32,
        tree: &Tree<N>,
        frustum: &mut Frustum<L, N>,
        base: usize,
    ) -> Option<()> {
        self.spend(N)?;
        let (instance, _) = self.scene.instance(index);
        let may_start_inside = match self.rays.origin {
            _ if !tree.is_solid => false,
            Some(origin) if self.rays.near == 0.0 => {
                let origin = instance.frame.local_point(origin);
                tree.may_contain(origin) && self.scene.contains(instance, origin)
            }
            _ => self.scene.snapshot.forest.bounds(index)?.touches(&self.rays.starts::<L>()),
        };
        // Such rays each need core's test for that.
        (!may_start_inside).then_some(())?;
        frustum.aim(&self.rays, &instance.frame)?;
        self.trace_mesh(index, tree, frustum, base)
    }

    /// Casts some of the rays with core's code. Bit `group * N + lane` stands for each.
    #[inline(never)]
    fn cast_each(&mut self, index: u32, rays: u64) -> Option<()> {
        // A solid takes about five registers' worth of work for each ray.
        self.spend(5 * rays.count_ones() as usize)?;
        let (instance, _) = self.scene.instance(index);
        for (group, lane) in set_bits(rays).map(|ray| (ray / N % N, ray % N)) {
            let reach = self.rays.reaches[group][lane];
            if let Some(surface) =
                instance.cast(&self.rays.ray(group, lane, reach), reach, Want::Closest)
            {
                self.offer(group, lane, index, surface);
            }
        }
        Some(())
    }

    /// Keeps a hit that is not on a face, if it is better than the one that the ray has.
    #[inline(always)]
    fn offer(&mut self, group: usize, lane: usize, instance: u32, surface: Surface) {
        if self.beats(group, lane, surface.distance, instance) {
            self.rays.reaches[group][lane] = surface.distance;
            (self.instances[group][lane], self.faces[group][lane]) =
                (f32::from_bits(instance), f32::from_bits(NOTHING));
            self.surfaces[group][lane] = surface;
        }
    }

    /// Whether a hit on `instance` is better than the one that a ray has.
    #[inline(always)]
    fn beats(&self, group: usize, lane: usize, distance: f32, instance: u32) -> bool {
        let old = (self.rays.reaches[group][lane], self.instances[group][lane].to_bits());
        self.scene.snapshot.beats((distance, instance), old)
    }

    #[inline(always)]
    fn trace_mesh<L: Lanes<N>>(
        &mut self,
        instance: u32,
        tree: &Tree<N>,
        frustum: &Frustum<L, N>,
        base: usize,
    ) -> Option<()> {
        let mut depths = self.depths(frustum).store();
        let (mut far, mut len) = (greatest(L::load(&depths)), self.start(tree.root, base));
        while let Some(leaf) =
            self.next_leaf((&tree.nodes, &tree.blocks), frustum, far, base, &mut len)
        {
            let block = &tree.blocks[(leaf & INDEX) as usize];
            L::prefetch(tree.faces[(leaf & INDEX) as usize * N..].as_ptr().cast::<[Face; N]>());
            let corners = relative_corners(block, frustum);
            let all = [
                Vectors::load(&corners[0]),
                Vectors::load(&corners[1]),
                Vectors::load(&corners[2]),
            ];
            let kept = frustum.cull_triangles(all, far) & block.used;
            if kept == 0 {
                self.spend(2)?;
                continue;
            }
            let (tests, mut changed) = (frustum.cull_by_group(all, kept, &depths), 0);
            self.spend(4 + tests.count_ones() as usize)?;
            // One loop, so that its end is the only branch to mispredict.
            for test in set_bits(tests) {
                let (group, lane) = (test / N % N, test % N);
                let place = (leaf & INDEX) * N as u32 + lane as u32;
                let triangle = match frustum.is_spread {
                    true => from_each_origin(block, lane, frustum, group),
                    false => splat(&corners, lane),
                };
                changed |=
                    u32::from(self.test_group(frustum, group, triangle, (instance, place), block))
                        << group;
            }
            if changed != 0 {
                for group in set_bits(changed) {
                    depths[group] = self.depth(frustum, group);
                }
                far = greatest(L::load(&depths));
            }
        }
        self.spend(0)
    }

    /// Tests one triangle against one group's rays, and says whether any hit it first.
    #[inline(always)]
    fn test_group<L: Lanes<N>>(
        &mut self,
        frustum: &Frustum<L, N>,
        group: usize,
        triangle: [Vectors<L>; 3],
        (instance, place): (u32, u32),
        block: &Block<N>,
    ) -> bool {
        let rays = frustum.groups[group];
        let edges = Edges::new(triangle, [rays.x, rays.y]);
        if edges.agreeing() == 0 {
            return false;
        }
        let (distances, sure) = edges.distances(rays.z);
        let mut distances = sure.choose(distances, L::splat(f32::INFINITY));
        let doubtful = edges.agreeing() & !sure.bits();
        if doubtful != 0 {
            let slopes = rays.store();
            let origins = if frustum.is_spread {
                frustum.origins[group]
            } else {
                Vectors::splat(frustum.origin.into())
            };
            distances = L::load(&settle(
                &block.triangle(place as usize % N),
                (frustum.axes, frustum.sign),
                [&origins.store(), &slopes],
                doubtful,
                distances.store(),
            ));
        }
        let reaches = L::load(&self.rays.reaches[group]);
        let mut first = L::splat(self.rays.near).at_most(distances) & distances.at_most(reaches);
        let ties = first.bits() & !distances.below(reaches).bits();
        if ties != 0 {
            let mut kept = first.store();
            set_bits(ties)
                .filter(|&lane| !self.beats(group, lane, self.rays.reaches[group][lane], instance))
                .for_each(|lane| kept[lane] = 0.0);
            first = L::load(&kept);
        }
        self.rays.reaches[group] = first.choose(distances, reaches).store();
        for (column, value) in
            [(&mut self.instances[group], instance), (&mut self.faces[group], place)]
        {
            *column = first.choose(L::splat(f32::from_bits(value)), L::load(column)).store();
        }
        first.bits() != 0
    }
}

/// One triangle's corners, measured from the origin of each ray of a group.
#[inline(always)]
fn from_each_origin<L: Lanes<N>, const N: usize>(
    block: &Block<N>,
    lane: usize,
    frustum: &Frustum<L, N>,
    group: usize,
) -> [Vectors<L>; 3] {
    let [x, y, z] = frustum.axes.map(|axis| &block.coordinates[axis as usize]);
    let mut corners = [frustum.origins[group]; 3];
    for (index, corner) in corners.iter_mut().enumerate() {
        *corner = Vectors::splat(Vec3::new(x[index][lane], y[index][lane], z[index][lane]))
            .minus(*corner);
        corner.z = corner.z * L::splat(frustum.sign);
    }
    corners
}

/// One triangle's corners, in every lane.
#[inline(always)]
fn splat<L: Lanes<N>, const N: usize>(
    corners: &[[[f32; N]; 3]; 3],
    lane: usize,
) -> [Vectors<L>; 3] {
    let [a, b, c] = corners.each_ref().map(|[x, y, z]| Vec3::new(x[lane], y[lane], z[lane]));
    [Vectors::splat(a), Vectors::splat(b), Vectors::splat(c)]
}

/// By corner, then by the frustum's axes, measured from its origin.
#[inline(always)]
fn relative_corners<L: Lanes<N>, const N: usize>(
    block: &Block<N>,
    frustum: &Frustum<L, N>,
) -> [[[f32; N]; 3]; 3] {
    let mut corners = [[[0.0; N]; 3]; 3];
    for (index, corner) in corners.iter_mut().enumerate() {
        for (axis, coordinates) in corner.iter_mut().enumerate() {
            let relative = L::load(&block.coordinates[frustum.axes[axis] as usize][index])
                - L::splat(frustum.origin[axis]);
            *coordinates =
                if axis == 2 { relative * L::splat(frustum.sign) } else { relative }.store();
        }
    }
    corners
}

/// Core's test for the doubtful lanes, with the same axes and slopes, so that no crack opens between
/// the two.
#[cold]
fn settle<const N: usize>(
    triangle: &standoff_core::Triangle,
    (axes, sign): ([standoff_core::Axis; 3], f32),
    [origins, slopes]: [&[[f32; N]; 3]; 2],
    doubtful: u32,
    mut distances: [f32; N],
) -> [f32; N] {
    for lane in set_bits(doubtful) {
        let (origin, slope) =
            (origins.map(|axis| axis[lane]), slopes.map(|axis| axis[lane] * sign));
        distances[lane] = Shear { axes, origin, slope }.distance(triangle).unwrap_or(f32::INFINITY);
    }
    distances
}
