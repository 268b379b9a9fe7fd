//! The top level of a snapshot: wide trees over instances, which are edited in place.
//!
//! There is a tree for the shared bodies and one for each environment, so that a ray never meets
//! another environment's boxes. An item that stays within its node's box only has its own box
//! changed. Any other is taken out and put back where it adds least area. That wears a tree out, so
//! after enough of it the tree is built again, which averages O(log n) for each edit.

use alloc::vec::Vec;

use crate::bvh::wide::{FIRST_LEAF, Link, NO_LINK, WideNode, gather, new_node};
use crate::bvh::{self, MAX_DEPTH};
use crate::{Aabb, Environment, Error};

/// Marks the link to an item, whose number is in the low bits.
pub const ITEM: Link = 2 * FIRST_LEAF;

/// A tree is built again when one update edits more than this share of its items: an edit costs about
/// as much as building for that many.
const EDITED_SHARE: usize = 4;

/// A tree is built again when edits have made it this much deeper.
const EXTRA_DEPTH: usize = 8;

/// Names one of the trees.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TreeId(pub u32);

impl TreeId {
    /// The pickable bodies that are in no environment.
    pub const SHARED: Self = Self(0);
    /// The other bodies that are in no environment. Points see them, and rays do not.
    pub const HIDDEN: Self = Self(1);
    /// The first environment's pickable bodies; the others' follow.
    pub const FIRST_ENVIRONMENT: Self = Self(2);

    /// The tree of an environment.
    pub fn of(environment: Environment) -> Self {
        Self(Self::FIRST_ENVIRONMENT.0 + environment.index() as u32)
    }
}

#[derive(Clone, Copy, Debug)]
struct Tree {
    root: Link,
    items: usize,
    /// How many items have been put in since it was built.
    wear: usize,
    built_depth: usize,
}

impl Tree {
    const EMPTY: Self = Self { root: NO_LINK, items: 0, wear: 0, built_depth: 0 };
}

/// Where the link to a node or an item is kept.
#[derive(Clone, Copy, Debug)]
enum Place {
    Root(TreeId),
    Lane(Link, u8),
}

#[derive(Clone, Copy, Debug, Default)]
struct Item {
    bounds: Aabb,
    /// `None` if it is in no tree.
    home: Option<(TreeId, Place)>,
}

/// Trees that share one list of nodes.
#[derive(Clone, Debug, Default)]
pub struct Forest<const N: usize> {
    /// Spare ones included.
    pub nodes: Vec<WideNode<N>>,
    /// No leaf has more nodes above it.
    pub depth: usize,
    /// The nodes and the roots that the last update wrote, some more than once.
    pub changed_nodes: Vec<Link>,
    /// See `changed_nodes`.
    pub changed_trees: Vec<TreeId>,
    parents: Vec<Place>,
    spare: Vec<Link>,
    trees: Vec<Tree>,
    items: Vec<Item>,
    /// The items whose boxes or trees have been set, but are not yet in place.
    pending: Vec<(TreeId, u32)>,
}

impl<const N: usize> Forest<N> {
    /// The link to a tree's root.
    #[inline]
    pub fn root(&self, tree: TreeId) -> Link {
        self.trees.get(tree.0 as usize).map_or(NO_LINK, |tree| tree.root)
    }

    /// No tree has this number or a higher one.
    pub fn tree_count(&self) -> usize {
        self.trees.len()
    }

    /// The box of an item that is in a tree.
    pub fn bounds(&self, item: u32) -> Option<&Aabb> {
        self.items.get(item as usize).filter(|item| item.home.is_some()).map(|item| &item.bounds)
    }

    /// Gives an item its box and its tree, or none. Call it once for each item, then `settle`.
    pub(super) fn set(&mut self, item: u32, tree: Option<TreeId>, bounds: Aabb) {
        if item as usize >= self.items.len() {
            self.items.resize(item as usize + 1, Item::default());
        }
        if self.items[item as usize].home.is_some_and(|(old, _)| Some(old) != tree) {
            self.remove(item);
        }
        self.items[item as usize].bounds = bounds;
        self.pending.extend(tree.map(|tree| (tree, item)));
    }

    /// Puts the items that have been set in their places.
    pub(super) fn settle(&mut self) -> Result<(), Error> {
        let mut pending = core::mem::take(&mut self.pending);
        pending.sort_unstable();
        if let Some((last, _)) = pending.last() {
            self.trees.resize(self.trees.len().max(last.0 as usize + 1), Tree::EMPTY);
        }
        for edits in pending.chunk_by(|a, b| a.0 == b.0) {
            let (id, items) = (edits[0].0, edits.iter().map(|&(_, item)| item));
            let tree = self.trees[id.0 as usize];
            let is_worth_editing =
                EDITED_SHARE * edits.len() <= tree.items && tree.wear <= tree.items;
            if !(is_worth_editing && items.clone().all(|item| self.edit(id, item))) {
                self.rebuild(id, items)?;
            }
        }
        Ok(())
    }

    /// Visits the items under `roots` whose boxes cost no more than the limit, cheapest branch
    /// first. `visit` returns the limit from then on, or `None` to stop.
    #[inline(always)]
    pub(super) fn search(
        &self,
        roots: [Link; 2],
        mut limit: f32,
        cost: impl Fn(&Aabb) -> f32,
        mut visit: impl FnMut(u32, f32) -> Option<f32>,
    ) {
        let mut waiting = heapless::Vec::<(Link, f32), { 8 * MAX_DEPTH }>::new();
        waiting
            .extend(roots.into_iter().filter(|&root| root != NO_LINK).map(|root| (root, f32::MIN)));
        while let Some((link, least)) = waiting.pop() {
            if least > limit {
                continue;
            }
            if let Some(node) = self.nodes.get(link as usize) {
                let kept = waiting.len();
                let costs = node.used().map(|(lane, child)| (child, cost(&node.bounds(lane))));
                waiting.extend(costs.filter(|&(_, cost)| !(cost > limit)));
                waiting[kept..].sort_unstable_by(|a, b| b.1.total_cmp(&a.1));
            } else if let Some(next) = visit(link - ITEM, limit) {
                limit = next;
            } else {
                return;
            }
        }
    }

    /// Moves or adds one item. False if that would make the tree too deep.
    fn edit(&mut self, tree: TreeId, item: u32) -> bool {
        let Item { bounds, home } = self.items[item as usize];
        if let Some((_, place @ Place::Lane(node, _))) = home
            && self.nodes[node as usize].whole().contains(&bounds)
        {
            self.attach(tree, place, ITEM | item, &bounds);
            return true;
        }
        self.remove(item);
        self.insert(tree, item, &bounds)
    }

    fn insert(&mut self, id: TreeId, item: u32, bounds: &Aabb) -> bool {
        let Tree { root, built_depth, .. } = self.trees[id.0 as usize];
        let (mut place, mut link) = (Place::Root(id), root);
        for depth in 1..=MAX_DEPTH.min(built_depth + EXTRA_DEPTH) {
            if link >= FIRST_LEAF && link != NO_LINK {
                // The item that is here moves down into a new node, which has room for the new one.
                let old = match place {
                    Place::Lane(node, lane) => self.nodes[node as usize].bounds(lane.into()),
                    Place::Root(_) => self.items[(link - ITEM) as usize].bounds,
                };
                let node = self.new_node();
                self.attach(id, Place::Lane(node, 0), link, &old);
                self.attach(id, place, node, &old);
                link = node;
            }
            let Some(node) = self.nodes.get(link as usize) else { return false };
            let lane = best_lane(node, bounds);
            (place, self.depth) = (Place::Lane(link, lane as u8), self.depth.max(depth));
            if node.children[lane] == NO_LINK {
                self.attach(id, place, ITEM | item, bounds);
                self.nodes[link as usize].reorder();
                self.refit_above(id, link);
                let tree = &mut self.trees[id.0 as usize];
                (tree.items, tree.wear) = (tree.items + 1, tree.wear + 1);
                return true;
            }
            link = node.children[lane];
        }
        false
    }

    fn remove(&mut self, item: u32) {
        let Some((id, place)) = self.items[item as usize].home.take() else { return };
        self.trees[id.0 as usize].items -= 1;
        self.attach(id, place, NO_LINK, &Aabb::EMPTY);
        let Place::Lane(link, _) = place else { return };
        let (node, above) = (self.nodes[link as usize], self.parents[link as usize]);
        let mut left = node.used();
        match (left.next(), left.next()) {
            // A node with one child gives way to it.
            (Some((lane, only)), None) => {
                self.attach(id, above, only, &node.bounds(lane));
                self.spare.push(link);
                if let Place::Lane(parent, _) = above {
                    self.refit_above(id, parent);
                }
            }
            _ => self.refit_above(id, link),
        }
    }

    fn refit_above(&mut self, id: TreeId, mut link: Link) {
        for _ in 0..MAX_DEPTH {
            let place @ Place::Lane(parent, lane) = self.parents[link as usize] else { break };
            let whole = self.nodes[link as usize].whole();
            if whole == self.nodes[parent as usize].bounds(lane.into()) {
                break;
            }
            self.attach(id, place, link, &whole);
            link = parent;
        }
    }

    /// Builds a tree over the items that it has, and those of `edited` that it lacks.
    fn rebuild(&mut self, id: TreeId, edited: impl Iterator<Item = u32>) -> Result<(), Error> {
        let mut items: Vec<u32> = edited.filter(|&item| self.bounds(item).is_none()).collect();
        for link in self.links_below(self.root(id)) {
            if link < FIRST_LEAF { self.spare.push(link) } else { items.push(link - ITEM) }
        }
        let binary = bvh::build_owned(items.iter().map(|&item| self.items[item as usize].bounds))?;
        let leaf = |leaf: &[bvh::Node]| ITEM | items[leaf[0].item().unwrap_or(0) as usize];
        let built = gather(&binary, 1, (&mut self.nodes, &mut self.spare), leaf);
        self.parents.resize(self.nodes.len(), Place::Root(id));
        self.attach(id, Place::Root(id), built.root, &Aabb::EMPTY);
        for link in self.links_below(built.root).into_iter().filter(|&link| link < FIRST_LEAF) {
            self.changed_nodes.push(link);
            for (lane, child) in self.nodes[link as usize].used() {
                self.point_back(id, Place::Lane(link, lane as u8), child);
            }
        }
        self.depth = self.depth.max(built.depth);
        self.trees[id.0 as usize] =
            Tree { root: built.root, items: items.len(), wear: 0, built_depth: built.depth };
        Ok(())
    }

    /// `root` and every link under it.
    fn links_below(&self, root: Link) -> Vec<Link> {
        let mut links = Vec::from_iter((root != NO_LINK).then_some(root));
        // Each node is met once and adds at most `N` links.
        for index in 0..=N * self.nodes.len() {
            let Some(&link) = links.get(index) else { break };
            if let Some(node) = self.nodes.get(link as usize) {
                links.extend(node.used().map(|(_, child)| child));
            }
        }
        links
    }

    fn new_node(&mut self) -> Link {
        let link = new_node(&mut self.nodes, &mut self.spare);
        self.nodes[link as usize] = WideNode::UNUSED;
        self.parents.resize(self.nodes.len(), Place::Root(TreeId::SHARED));
        link
    }

    /// Puts `link` and its box at `place`.
    fn attach(&mut self, id: TreeId, place: Place, link: Link, bounds: &Aabb) {
        match place {
            Place::Root(tree) => {
                self.trees[tree.0 as usize].root = link;
                self.changed_trees.push(tree);
            }
            Place::Lane(node, lane) => {
                self.changed_nodes.push(node);
                let node = &mut self.nodes[node as usize];
                node.children[usize::from(lane)] = link;
                node.set_bounds(lane.into(), bounds);
            }
        }
        self.point_back(id, place, link);
    }

    fn point_back(&mut self, id: TreeId, place: Place, link: Link) {
        match link {
            NO_LINK => {}
            ..FIRST_LEAF => self.parents[link as usize] = place,
            _ => self.items[(link - ITEM) as usize].home = Some((id, place)),
        }
    }
}

/// The lane in which a new box adds least area. A free lane adds its own, and an item's lane that of
/// the node which would hold the two.
fn best_lane<const N: usize>(node: &WideNode<N>, bounds: &Aabb) -> usize {
    let free = node.children.iter().position(|&link| link == NO_LINK);
    let mut best = (free.map_or(f32::INFINITY, |_| bounds.area()), free.unwrap_or(0));
    for (lane, link) in node.used() {
        let old = node.bounds(lane);
        let added = old.union(bounds).area() - if link < FIRST_LEAF { old.area() } else { 0.0 };
        if added < best.0 {
            best = (added, lane);
        }
    }
    best.1
}
