//! Volume, centre of mass and inertia.

use core::f32::consts::PI;

use super::{Convex, Core, Form, Interior, Mesh, Pieces, Placed, Shape, Solid, SolidKind};
use crate::Error;
use crate::budget::Halt;
use crate::math::{Axis, Pose, Transform, Vec3, max, power_of_two_below};
use crate::volume::{Aabb, ROUNDING, Triangle};

/// The mass of a shape of even density, in the shape's local axes.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct MassProperties {
    /// The volume. Where a compound's parts or a mesh's shells overlap, it is counted for each.
    pub volume: f32,
    /// The volume times the density.
    pub mass: f32,
    /// The centre of mass.
    pub center_of_mass: Vec3,
    /// The rows of the inertia tensor about the centre of mass.
    pub inertia: [[f32; 3]; 3],
    /// The radius of the smallest ball about the centre of mass that holds the shape.
    pub bounding_radius: f32,
}

/// The mean of x xᵀ over a shape, with x measured from the centre of mass.
type Spread = [Vec3; 3];

struct Moments {
    volume: f32,
    center: Vec3,
    spread: Spread,
}

impl Solid {
    /// The volume; a torus's is that of the ring.
    pub fn volume(&self) -> f32 {
        self.volume_and_spread().0
    }

    /// The centre of mass: below the origin for a cone or a wedge, else on it.
    pub fn center_of_mass(&self) -> Vec3 {
        match self.0 {
            SolidKind::Cone { half_height, .. } => Vec3::new(0.0, -half_height / 2.0, 0.0),
            SolidKind::Wedge { height, .. } => Vec3::new(0.0, -height / 6.0, 0.0),
            _ => Vec3::ZERO,
        }
    }

    /// The moments of inertia about the local axes through the centre of mass, for a given mass.
    pub fn principal_inertia(&self, mass: f32) -> Result<Vec3, Error> {
        let [x, y, z] = inertia(diagonal(self.volume_and_spread().1), positive(mass)?)?;
        Ok(Vec3::new(x[0], y[1], z[2]))
    }

    /// The radius of the smallest ball about the centre of mass that holds the solid.
    pub fn bounding_radius(&self) -> f32 {
        farthest_distance(&Convex::solid(self), self.center_of_mass())
    }

    /// The spread of every solid is diagonal in its own axes.
    fn volume_and_spread(&self) -> (f32, Vec3) {
        let round = |across, along| Vec3::new(across, along, across);
        match self.0 {
            SolidKind::Sphere { radius: r } => {
                (4.0 / 3.0 * PI * r * r * r, Vec3::splat(r * r / 5.0))
            }
            SolidKind::Capsule { radius: r, half_height: h } => {
                // A cylinder, and two half balls whose centres of mass are 3r/8 beyond its ends.
                let length = 2.0 * h + 4.0 / 3.0 * r;
                let cylinder = round(r * r / 4.0, h * h / 3.0) * (2.0 * h / length);
                let caps = round(r * r / 5.0, r * r / 5.0 + h * h + 0.75 * h * r)
                    * (4.0 / 3.0 * r / length);
                (PI * r * r * crate::math::min(length, f32::MAX), cylinder + caps)
            }
            SolidKind::Cuboid { half_extents: h } => (8.0 * h.x * h.y * h.z, h * h / 3.0),
            SolidKind::Cylinder { radius: r, half_height: h } => {
                (2.0 * PI * r * r * h, round(r * r / 4.0, h * h / 3.0))
            }
            SolidKind::Cone { radius: r, half_height: h } => {
                (2.0 / 3.0 * PI * r * r * h, round(r * r, h * h) * 0.15)
            }
            SolidKind::Ellipsoid { radii: r } => (4.0 / 3.0 * PI * r.x * r.y * r.z, r * r / 5.0),
            SolidKind::Wedge { width: w, height: h, depth: d } => {
                (0.5 * w * h * d, Vec3::new(w * w / 24.0, h * h / 18.0, d * d / 12.0))
            }
            SolidKind::Torus { major_radius: major, minor_radius: r } => (
                2.0 * PI * PI * major * r * r,
                round(major * major / 2.0 + 0.375 * r * r, r * r / 4.0),
            ),
        }
    }
}

impl Shape<'_> {
    /// Volume, mass, centre of mass, inertia and bounding radius. A mesh must be closed.
    pub fn mass_properties(&self, density: f32) -> Result<MassProperties, Error> {
        let density = positive(density)?;
        let Moments { volume, center, spread } = self.moments()?;
        let mass = held(volume * density)?;
        let inertia = inertia(spread, mass)?;
        let mut bounding_radius = 0.0;
        self.try_each_part(|part| {
            let center = part.frame.local_point(center);
            let radius = match part.shape.form() {
                Form::Convex(convex) => farthest_distance(&convex, center),
                Form::Pieces(Pieces::Triangles(mesh)) => {
                    let corners =
                        mesh.stored_triangles().flat_map(|(_, triangle)| triangle.corners);
                    farthest_of(corners.map(|corner| corner * mesh.scale), center)
                }
                Form::Pieces(Pieces::Balls(_) | Pieces::Hulls(_) | Pieces::Grid(_))
                | Form::Parts(_) => {
                    return Err(Error::NoFaces);
                }
            };
            bounding_radius = max(bounding_radius, radius);
            Ok(())
        })?;
        Ok(MassProperties { volume, mass, center_of_mass: center, inertia, bounding_radius })
    }

    pub(super) fn center_of_mass(&self) -> Result<Vec3, Error> {
        if let Self::Solid(solid) = self {
            Ok(solid.center_of_mass())
        } else {
            Ok(self.moments()?.center)
        }
    }

    /// Visits each part in the shape's own frame, up to the first error.
    fn try_each_part(
        &self,
        mut visit: impl FnMut(&Placed) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut outcome = Ok(());
        let searched = self.at(Pose::IDENTITY).placed(Vec3::ZERO).for_each_part(&mut |part| {
            outcome = visit(part);
            outcome.map_err(|_| Halt::Stopped)
        });
        outcome.and(crate::error::searched(searched))
    }

    /// Adds the parts one by one, each time moving both spreads to the joint centre of mass.
    fn moments(&self) -> Result<Moments, Error> {
        let mut total = Moments { volume: 0.0, center: Vec3::ZERO, spread: [Vec3::ZERO; 3] };
        self.try_each_part(|part| {
            let own = part_moments(part.shape)?;
            let volume = held(total.volume + held(own.volume)?)?;
            let (old, new) = (total.volume / volume, own.volume / volume);
            let apart = part.frame.point(own.center) - total.center;
            let turned = turn(own.spread, &part.frame);
            let spread = Axis::ALL.map(|axis| {
                total.spread[axis as usize] * old
                    + turned[axis as usize] * new
                    + apart * (apart[axis] * (old * new))
            });
            total = Moments { volume, center: total.center + apart * new, spread };
            Ok(())
        })?;
        Ok(total)
    }
}

fn part_moments(shape: &Shape) -> Result<Moments, Error> {
    match shape {
        Shape::Solid(solid) => {
            let (volume, spread) = solid.volume_and_spread();
            Ok(Moments { volume, center: solid.center_of_mass(), spread: diagonal(spread) })
        }
        Shape::Hull(hull) if !hull.triangles().is_empty() => {
            integrate(hull.faces().map(|face| (face, 1)), &hull.bounds)
        }
        Shape::Mesh(mesh) => match &mesh.interior {
            Some(interior) => mesh_moments(mesh, interior),
            None => mesh_moments(mesh, &Interior::of(mesh)?),
        },
        Shape::Compound(_) | Shape::BakedCompound(_) => Err(Error::NestedCompound),
        _ => Err(Error::NoFaces),
    }
}

fn mesh_moments(mesh: &Mesh, interior: &Interior) -> Result<Moments, Error> {
    if !interior.has_volume {
        return Err(Error::MixedWinding);
    }
    let sensed = |index| Some((mesh.triangle(index)?, interior.sense(index)));
    integrate((0..mesh.tree().count).filter_map(sensed), &Pieces::Triangles(mesh).bounds())
}

/// Six times the volume that closed triangles enclose, each times its sense, and the unit of length
/// that this is measured in.
pub(super) fn signed_volume(triangles: impl Iterator<Item = (Triangle, i8)> + Clone) -> (f32, f32) {
    let bounds = triangles.clone().fold(Aabb::EMPTY, |bounds, (it, _)| bounds.union(&it.aabb()));
    let (unit, mut sum) = (power_of_two_below(bounds.half_extents().max_element()), Sum::default());
    for (triangle, sense) in triangles {
        sum.add(Vec3::X * tetrahedron(&triangle, sense, bounds.center(), unit).0);
    }
    (sum.total.x, unit)
}

/// Six times the signed volume between `apex` and a triangle; and the corners, measured from the apex
/// in `unit`s, with their sum.
fn tetrahedron(triangle: &Triangle, sense: i8, apex: Vec3, unit: f32) -> (f32, [Vec3; 4]) {
    let [a, b, c] = triangle.corners;
    let [ab, bc, ca] = [b - a, c - b, a - c].map(|edge| edge / unit);
    // Any two edges give the same cross product, but that of a needle's two long ones cancels.
    let area = if ca.abs_sum() > max(ab.abs_sum(), bc.abs_sum()) {
        ab.cross(bc)
    } else if ab.abs_sum() > bc.abs_sum() {
        bc.cross(ca)
    } else {
        ca.cross(ab)
    };
    let [a, b, c] = triangle.corners.map(|corner| (corner - apex) / unit);
    (a.dot(area) * f32::from(sense), [a, b, c, a + b + c])
}

/// Sums the signed tetrahedra between each triangle and one point, each times the triangle's sense.
///
/// For corners a, b, c about that point, with s = a + b + c and d = a·(b × c), the volume is d/6,
/// the integral of x is d s/24, and that of x xᵀ is d (aaᵀ + bbᵀ + ccᵀ + ssᵀ)/120. The first pass
/// finds the centre of mass, and the second measures from there so that nothing cancels.
fn integrate(
    triangles: impl Iterator<Item = (Triangle, i8)> + Clone,
    bounds: &Aabb,
) -> Result<Moments, Error> {
    let unit = power_of_two_below(bounds.half_extents().max_element());
    let tetrahedra = |apex: Vec3| {
        triangles.clone().map(move |(triangle, sense)| tetrahedron(&triangle, sense, apex, unit))
    };
    let [mut volumes, mut first] = [Sum::default(); 2];
    for (d, [.., s]) in tetrahedra(bounds.center()) {
        volumes.add(Vec3::new(d, d.abs(), 0.0));
        first.add(s * d);
    }
    let Vec3 { x: signed, y: unsigned, .. } = volumes.total;
    if !(signed.abs() > ROUNDING * unsigned) {
        return Err(Error::Degenerate);
    }
    let center = bounds.center() + first.total / (4.0 * signed) * unit;
    let mut second = [Sum::default(); 3];
    for (d, points) in tetrahedra(center) {
        for (row, axis) in second.iter_mut().zip(Axis::ALL) {
            row.add(points.iter().fold(Vec3::ZERO, |sum, &p| sum + p * p[axis]) * d);
        }
    }
    let spread = second.map(|row| row.total / (20.0 * signed) * unit * unit);
    Ok(Moments { volume: signed.abs() / 6.0 * unit * unit * unit, center, spread })
}

/// Kahan's compensated sum, which keeps its digits over millions of triangles.
#[derive(Clone, Copy, Default)]
struct Sum {
    total: Vec3,
    lost: Vec3,
}

impl Sum {
    fn add(&mut self, term: Vec3) {
        let term = term - self.lost;
        let total = self.total + term;
        *self = Self { total, lost: (total - self.total) - term };
    }
}

fn diagonal(values: Vec3) -> Spread {
    Axis::ALL.map(|axis| axis.unit() * values[axis])
}

/// R S Rᵀ.
fn turn(spread: Spread, frame: &Transform) -> Spread {
    let half_turned = Transform { axes: spread.map(|row| frame.vector(row)), origin: Vec3::ZERO };
    Axis::ALL.map(|axis| half_turned.vector(frame.local_vector(axis.unit())))
}

fn inertia([x, y, z]: Spread, mass: f32) -> Result<[[f32; 3]; 3], Error> {
    let [xx, yy, zz] = [y.y + z.z, z.z + x.x, x.x + y.y].map(|spread| held(spread * mass));
    let [xy, xz, yz] = [x.y, x.z, y.z].map(|spread| 0.0 - spread * mass);
    Ok([[xx?, xy, xz], [xy, yy?, yz], [xz, yz, zz?]])
}

fn positive(value: f32) -> Result<f32, Error> {
    if value > 0.0 && value.is_finite() { Ok(value) } else { Err(Error::BadDensity) }
}

/// Passes a result that `f32` holds with all its digits.
fn held(value: f32) -> Result<f32, Error> {
    if !value.is_finite() {
        Err(Error::MassOverflow)
    } else if value < f32::MIN_POSITIVE {
        Err(Error::MassUnderflow)
    } else {
        Ok(value)
    }
}

fn farthest_of(points: impl IntoIterator<Item = Vec3>, from: Vec3) -> f32 {
    points.into_iter().map(|point| (point - from).length()).fold(0.0, max)
}

/// The distance from a local point to the farthest point of a solid or a hull.
fn farthest_distance(convex: &Convex, from: Vec3) -> f32 {
    let half = convex.extent;
    // By symmetry the point can be moved to positive X and Z, and on a round solid to Z = 0.
    let flat = Vec3::new(from.x.abs(), from.y, from.z.abs());
    let round = Vec3::new(Vec3::new(from.x, 0.0, from.z).length(), from.y, 0.0);
    convex.radius
        + match convex.core {
            Core::Cylinder => (round.abs() + Vec3::new(half.x, half.y, 0.0)).length(),
            Core::Cone => farthest_of([Vec3::Y * half.y, Vec3::new(-half.x, -half.y, 0.0)], round),
            Core::Wedge => farthest_of([Vec3::new(0.0, half.y, -half.z), -half], flat),
            Core::Ellipsoid => farthest_on_ellipsoid(half, from),
            Core::Hull(hull) => farthest_of(hull.vertices().iter().copied(), from),
            _ => (from.abs() + half).length(),
        }
}

/// For any λ above every r², the squared distance is at most λ + Σ λ p²/(λ - r²), with equality at
/// the least, where Σ (p r/(λ - r²))² = 1. Bisection finds it, as λ = max r² + excess.
fn farthest_on_ellipsoid(radii: Vec3, from: Vec3) -> f32 {
    const HALVINGS: u32 = 32;
    if from == Vec3::ZERO {
        return radii.max_element();
    }
    let unit = power_of_two_below(radii.max(from.abs()).max_element());
    let (r, p) = (radii / unit, from / unit);
    let longest = (r * r).max_element();
    let shortfall = |excess: f32| Vec3::splat(longest) - r * r + Vec3::splat(excess);
    let (mut low, mut high) = (0.0, (p * r).length() + f32::EPSILON);
    for _ in 0..HALVINGS {
        let middle = 0.5 * (low + high);
        *(if (p * r / shortfall(middle)).length_squared() > 1.0 { &mut low } else { &mut high }) =
            middle;
    }
    crate::math::sqrt((longest + high) * (1.0 + p.dot(p / shortfall(high)))) * unit
}
