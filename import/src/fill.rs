//! Gives meshes an inside, despite the small faults that real ones have.

use std::collections::{HashMap, HashSet};

use glam::DVec3;
use standoff_core::internal::baking;
use standoff_core::{Compound, Error, Mesh, Part, Shape, Vec3};

use crate::Warning;
use crate::mesh::MeshData;
use crate::precision::{narrow, wide};

/// A hole is closed if it is one triangle, or has at most this share of its shell's area. A fit takes
/// what lies behind such a hole as inside, too.
const SMALL_HOLE: f64 = 1.0 / 16.0;

/// A solid mesh, as `"solid": true` in a scene file gives. It must be closed, but it may repeat
/// triangles, and the vertices of a seam to within rounding. The triangles keep their places.
pub fn solid_mesh(vertices: Vec<Vec3>, triangles: Vec<[u32; 3]>) -> Result<Mesh<'static>, Error> {
    let mesh = Mesh::new(vertices, triangles)?;
    mesh.clone().into_solid().or_else(|_| MeshData::welded(&mesh).into_mesh()?.into_solid())
}

/// Fills the closed meshes in shapes, as a link's are. A mesh that shapes share is filled once.
#[derive(Debug, Default)]
pub struct Filler {
    /// By the address of the vertices: the mesh, which keeps that address taken, and its filled form.
    known: HashMap<usize, (Mesh<'static>, Option<Mesh<'static>>)>,
    /// The addresses that have been asked for since [`Self::forget_unused`].
    used: HashSet<usize>,
    warnings: Vec<Warning>,
}

impl Filler {
    /// The shape with each of its meshes solid, if that is closed but for a stray, repeated or missing
    /// triangle.
    pub fn filled(&mut self, shape: &Shape<'static>) -> Result<Shape<'static>, Error> {
        self.filled_by(shape, mesh)
    }

    /// Takes what has been guessed at, or left hollow, so far.
    pub fn take_warnings(&mut self) -> Vec<Warning> {
        std::mem::take(&mut self.warnings)
    }

    /// Lets go of the meshes that have not been asked for since this was last called.
    pub(crate) fn forget_unused(&mut self) {
        let used = std::mem::take(&mut self.used);
        self.known.retain(|address, _| used.contains(address));
    }

    pub(crate) fn filled_by(
        &mut self,
        shape: &Shape<'static>,
        fill: fn(&Mesh<'static>) -> (Option<Mesh<'static>>, Option<Warning>),
    ) -> Result<Shape<'static>, Error> {
        Ok(match shape {
            _ if !is_hollow(shape) => shape.clone(),
            Shape::Mesh(hollow) => {
                let address = hollow.vertices().as_ptr().addr();
                self.used.insert(address);
                let (_, filled) = self.known.entry(address).or_insert_with(|| {
                    let (filled, warning) = fill(&baking::unscaled(hollow));
                    self.warnings.extend(warning);
                    (hollow.clone(), filled)
                });
                match filled {
                    Some(filled) => filled.clone().scaled(hollow.scale())?.into(),
                    None => shape.clone(),
                }
            }
            Shape::Compound(compound) => {
                let part = |part: &Part<'static>| {
                    Ok(Part::new(self.filled_by(part.shape(), fill)?, part.pose()))
                };
                Compound::new(compound.parts().iter().map(part).collect::<Result<_, Error>>()?)?
                    .into()
            }
            _ => shape.clone(),
        })
    }
}

/// Whether the shape is a mesh that is not solid, or has one as a part.
pub fn is_hollow(shape: &Shape) -> bool {
    match shape {
        Shape::Mesh(mesh) => !mesh.is_solid(),
        Shape::Compound(compound) => compound.parts().iter().any(|part| is_hollow(part.shape())),
        Shape::BakedCompound(compound) => compound.parts().any(|part| is_hollow(part.shape())),
        _ => false,
    }
}

/// An unscaled mesh with an inside, if it can have one; and what the user should know of that.
pub(crate) fn mesh(hollow: &Mesh<'static>) -> (Option<Mesh<'static>>, Option<Warning>) {
    if let Ok(solid) = hollow.clone().into_solid() {
        return (Some(solid), None);
    }
    let welded = MeshData::welded(hollow);
    let (mut vertices, mut triangles) = (welded.vertices().to_vec(), welded.triangles().to_vec());
    let holes = cap_small_holes(&mut vertices, &mut triangles);
    let capped = Mesh::new(vertices, triangles);
    let (solid, warning) = match capped.clone().and_then(Mesh::into_solid) {
        Ok(solid) if holes == 0 => return (Some(solid), None),
        Ok(solid) => (Some(solid), format!("the mesh is filled as if its small holes were closed: {holes} in all")),
        Err(_) => match capped.and_then(baking::solid_despite_strays) {
            Ok(solid) => (Some(solid), "the mesh is filled where it is closed but for small holes, and its open sheets stay surfaces".into()),
            Err(_) => (None, "the mesh is not closed, so it is hollow: what is wholly within it is clear of it".into()),
        },
    };
    (solid, Some(Warning::new(warning)))
}

/// Closes each small hole with a fan of triangles round its middle, and counts them.
fn cap_small_holes(vertices: &mut Vec<Vec3>, triangles: &mut Vec<[u32; 3]>) -> usize {
    let (mut sides, mut known) = (Vec::new(), HashSet::new());
    for (face, &[a, b, c]) in triangles.iter().enumerate() {
        let own = [[a, b], [b, c], [c, a]]
            .map(|[from, to]| ([from.min(to), from.max(to)], face, [from, to]));
        let mut corners = [a, b, c];
        corners.sort_unstable();
        // A repeated triangle is no neighbour of itself.
        if a != b && b != c && c != a && known.insert(corners) {
            sides.extend(own);
        }
    }
    sides.sort_unstable();
    // A shell is the faces that plain edges join, and a rim the free edges that meet at their ends.
    let (mut shells, mut rims) = (Groups::new(triangles.len()), Groups::new(vertices.len()));
    let mut free = Vec::new();
    for around in sides.chunk_by(|a, b| a.0 == b.0) {
        match *around {
            [(_, face, [from, to])] => {
                rims.join(from as usize, to as usize);
                free.push((0, face, [from, to]));
            }
            [(_, first, _), (_, second, _)] => shells.join(first, second),
            _ => {}
        }
    }
    let point = |index: u32| wide(vertices[index as usize]);
    let area = |[a, b, c]: [DVec3; 3]| (b - a).cross(c - a).length();
    let mut areas = vec![0.0; triangles.len()];
    for (face, corners) in triangles.iter().enumerate() {
        areas[shells.root(face)] += area(corners.map(point));
    }
    for (rim, face, [from, _]) in &mut free {
        (*rim, *face) = (rims.root(*from as usize), shells.root(*face));
    }
    free.sort_unstable();

    let mut middles = Vec::new();
    for rim in free.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
        let mut ends: Vec<_> = rim.iter().flat_map(|edge| edge.2).collect();
        ends.sort_unstable();
        let is_loop = ends.chunk_by(u32::eq).all(|same| same.len() % 2 == 0);
        let middle = ends.iter().map(|&end| point(end)).sum::<DVec3>() / ends.len() as f64;
        let hole: f64 = rim.iter().map(|&(.., [a, b])| area([point(a), point(b), middle])).sum();
        // The rim of a flat sheet is as large as the sheet itself.
        let largest = if rim.len() == 3 { 0.9 } else { SMALL_HOLE };
        if is_loop && hole <= largest * areas[rim[0].1] {
            let apex = (vertices.len() + middles.len()) as u32;
            triangles.extend(rim.iter().map(|&(.., [from, to])| [to, from, apex]));
            middles.push(narrow(middle));
        }
    }
    vertices.extend(&middles);
    middles.len()
}

/// A union-find forest.
struct Groups(Vec<usize>);

impl Groups {
    fn new(count: usize) -> Self {
        Self((0..count).collect())
    }

    fn root(&mut self, mut item: usize) -> usize {
        while self.0[item] != item {
            self.0[item] = self.0[self.0[item]];
            item = self.0[item];
        }
        item
    }

    fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.root(a), self.root(b));
        self.0[a.max(b)] = a.min(b);
    }
}
