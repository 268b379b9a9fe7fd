//! A surface of triangles with its own tree.

use super::Slice;
use crate::bvh::{self, MISS, Node, RayProbe};
use crate::volume::{Aabb, Ray, Shear, Triangle};
use crate::{Error, Vec3};

/// A two-sided surface of triangles with its own tree. Triangles may have no area.
#[derive(Clone, Debug)]
pub struct Mesh<'a> {
    vertices: Slice<'a, Vec3>,
    triangles: Slice<'a, [u32; 3]>,
    pub(crate) nodes: Slice<'a, Node>,
    pub(crate) interior: Option<Interior>,
}

/// How the crossings of a ray tell inside from outside.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interior {
    /// Entries and exits do not cancel. This holds for shells that overlap too.
    Winding,
    /// The count is odd: all that is left when triangles are wound at random.
    Parity,
}

/// Directions for the inside test, chosen to line up with nothing that people model.
pub const PROBE_DIRECTIONS: [Vec3; 3] = [
    Vec3::new(0.771_516_7, 0.527_391_3, 0.355_837_6),
    Vec3::new(-0.412_734_9, 0.803_271_1, -0.429_426_3),
    Vec3::new(0.293_718_2, -0.461_903_7, -0.836_884_1),
];

impl<'a> Mesh<'a> {
    /// A mesh that owns its finite vertices and its triangles, and builds its tree on the heap.
    #[cfg(feature = "alloc")]
    pub fn new(
        vertices: alloc::vec::Vec<Vec3>,
        triangles: alloc::vec::Vec<[u32; 3]>,
    ) -> Result<Self, Error> {
        let nodes = bvh::build_owned(triangle_boxes(&vertices, &triangles)?)?;
        Ok(Self {
            vertices: vertices.into(),
            triangles: triangles.into(),
            nodes: nodes.into(),
            interior: None,
        })
    }

    /// A mesh that borrows its data, and builds its tree in `storage`, [`Node::needed`] long.
    pub fn borrowed(
        vertices: &'a [Vec3],
        triangles: &'a [[u32; 3]],
        storage: &'a mut [Node],
    ) -> Result<Self, Error> {
        Ok(Self {
            nodes: Slice::Borrowed(bvh::build(triangle_boxes(vertices, triangles)?, storage)?),
            vertices: Slice::Borrowed(vertices),
            triangles: Slice::Borrowed(triangles),
            interior: None,
        })
    }

    /// Marks a closed mesh as filled: shapes, points and rays inside it then overlap it.
    pub fn into_solid(self) -> Result<Self, Error> {
        Ok(Self { interior: Some(closure(self.iter())?), ..self })
    }

    /// Whether the mesh is marked as filled.
    #[inline]
    pub const fn is_solid(&self) -> bool {
        self.interior.is_some()
    }

    /// The vertices as given.
    #[inline]
    pub fn vertices(&self) -> &[Vec3] {
        &self.vertices
    }

    /// The triangles as given; a hit names a triangle by its place here.
    #[inline]
    pub fn triangles(&self) -> &[[u32; 3]] {
        &self.triangles
    }

    /// The corners of one triangle.
    #[cfg_attr(not(target_os = "none"), inline)]
    #[cfg_attr(target_os = "none", inline(never))]
    pub fn triangle(&self, index: u32) -> Option<Triangle> {
        corners(&self.vertices, self.triangles.get(index as usize)?)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = Triangle> + Clone {
        self.triangles.iter().filter_map(|indices| corners(&self.vertices, indices))
    }

    /// The local box; the origin if there are no triangles.
    #[inline]
    pub(crate) fn bounds(&self) -> Aabb {
        self.nodes.first().map_or(Aabb::ORIGIN, |root| *root.bounds())
    }

    /// Whether the mesh is solid and the local `point` is in it. When in doubt, it is.
    #[inline]
    pub(crate) fn contains(&self, point: Vec3) -> bool {
        match self.interior {
            Some(interior) if self.bounds().touches(&Aabb::point(point)) => PROBE_DIRECTIONS
                .iter()
                .find_map(|&direction| self.probe(interior, point, direction))
                .unwrap_or(true),
            _ => false,
        }
    }

    /// Counts crossings along one ray; `None` if it grazes an edge, which would count twice.
    #[inline(never)]
    fn probe(&self, interior: Interior, origin: Vec3, direction: Vec3) -> Option<bool> {
        let ray = Ray { origin, direction, near: 0.0, reach: f32::MAX };
        let (boxes, shear) = (RayProbe::new(&ray), Shear::new(&ray));
        let mut winding = Some(0i32);
        bvh::search_items(
            &self.nodes,
            MISS,
            |aabb| boxes.entry(aabb),
            |index, limit| {
                match shear.crossing(&self.triangle(index)?) {
                    Some(crossing) if crossing.distance < 0.0 => {}
                    Some(crossing) if crossing.on_edge || crossing.distance == 0.0 => {
                        winding = None
                    }
                    Some(crossing) => *winding.as_mut()? += if crossing.positive { 1 } else { -1 },
                    None => {}
                }
                winding.and(Some(limit))
            },
        );
        Some(match interior {
            Interior::Winding => winding? != 0,
            Interior::Parity => winding? % 2 != 0,
        })
    }
}

#[inline]
pub(super) fn corners(vertices: &[Vec3], &[a, b, c]: &[u32; 3]) -> Option<Triangle> {
    let corner = |index: u32| vertices.get(index as usize).copied();
    Some(Triangle { corners: [corner(a)?, corner(b)?, corner(c)?] })
}

pub(super) fn validate(vertices: &[Vec3], triangles: &[[u32; 3]]) -> Result<(), Error> {
    if !vertices.iter().all(|vertex| vertex.is_finite()) {
        return Err(Error::NotFinite);
    }
    let in_range = triangles.as_flattened().iter().all(|&index| (index as usize) < vertices.len());
    if in_range { Ok(()) } else { Err(Error::BadIndex) }
}

fn triangle_boxes(
    vertices: &[Vec3],
    triangles: &[[u32; 3]],
) -> Result<impl ExactSizeIterator<Item = Aabb>, Error> {
    validate(vertices, triangles)?;
    Ok(triangles.iter().map(|indices| {
        corners(vertices, indices).map_or(Aabb::ORIGIN, |found| found.padded_aabb())
    }))
}

/// Checks that every edge has a partner with the same end positions, with no memory.
///
/// Each edge is hashed to 64 bits. Partners cancel in an exclusive or, and partners that run in
/// opposite senses also cancel in a signed sum. An open mesh passes with a chance of 2⁻⁶⁴.
pub(super) fn closure(triangles: impl Iterator<Item = Triangle>) -> Result<Interior, Error> {
    // The finaliser of SplitMix64.
    let mix = |mut z: u64| {
        z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        z ^ (z >> 31)
    };
    // Adding zero turns -0 into 0.
    let hash = |corner: Vec3| {
        corner.to_array().iter().fold(1, |h, c| mix(h ^ u64::from((c + 0.0).to_bits())))
    };
    let (mut unmatched, mut signed) = (0u64, 0u64);
    for triangle in triangles {
        let [a, b, c] = triangle.corners.map(hash);
        for (from, to) in [(a, b), (b, c), (c, a)].into_iter().filter(|(from, to)| from != to) {
            let edge = mix(mix(from.min(to)) ^ from.max(to));
            unmatched ^= edge;
            signed = if from < to { signed.wrapping_add(edge) } else { signed.wrapping_sub(edge) };
        }
    }
    match (unmatched, signed) {
        (0, 0) => Ok(Interior::Winding),
        (0, _) => Ok(Interior::Parity),
        _ => Err(Error::OpenMesh),
    }
}
