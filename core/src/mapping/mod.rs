//! A voxel map, and how what sensors see goes into it.
//!
//! A cell becomes free only if the whole of it was seen to be empty: every ray through it, and those
//! just around it, went on past it by more than the stated error. It becomes occupied if a ray ends in it.

mod camera;
mod carve;
mod occupant;
#[cfg(feature = "alloc")]
mod panorama;
mod sensing;
mod tiles;

pub use occupant::Occupant;
pub use sensing::{Readings, Sensing};

use self::carve::{Editor, Seen, Witness};
use crate::grid::voxels::Lattice;
use crate::grid::voxels::bits::{Bits, BitsMut, MOST_SIDE, Sides};
use crate::shape::Slice;
use crate::{Aabb, Error, Pose, Sensor, Vec3, Voxels};

/// What is known of a cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Occupancy {
    /// All of it was seen to be empty, or was declared so.
    Free,
    /// A ray ended in it.
    Occupied,
    /// Neither.
    Unknown,
}

/// What space that has not been seen counts as.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Space {
    /// An obstacle, so that "clear" is proven.
    #[default]
    Occupied,
    /// Empty, so that only what was seen is an obstacle.
    Free,
}

/// A box of cubic cells that are free, occupied or unknown, filled from depth cameras and lidars.
///
/// Poses and points are given in the map's own frame. A call that fails leaves the map as it was.
///
/// ```
/// use standoff_core::{Occupancy, Pose, Sensing, Sensor, Shape, Solid, Space, VoxelMap};
///
/// let mut storage = [0; VoxelMap::words_needed([20, 10, 10])];
/// let mut map = VoxelMap::borrowed([0.0, -0.5, -0.5], [2.0, 0.5, 0.5], 0.1, &mut storage)?;
/// // A sensor of 8 × 8 zones at the origin sees a wall 1.55 m ahead.
/// let sensor = Sensor::camera(8, 8, 0.8)?;
/// map.add_depth(&[1550u16; 64], &sensor, Pose::IDENTITY, &Sensing::new(0.02)?)?;
/// assert_eq!(map.occupancy([1.0, 0.0, 0.0]), Occupancy::Free);
/// assert_eq!(map.occupancy([1.8, 0.0, 0.0]), Occupancy::Unknown);
///
/// let (obstacles, ball) = (Shape::from(map.shape(Space::Occupied)), Shape::from(Solid::sphere(0.05)?));
/// assert!(!ball.at(Pose::at([1.0, 0.0, 0.0])?).is_within(&obstacles.at(Pose::IDENTITY), 0.01));
/// # Ok::<(), standoff_core::Error>(())
/// ```
#[derive(Debug)]
pub struct VoxelMap<'a> {
    lattice: Lattice,
    /// The cells that are occupied or unknown.
    not_free: Plane<'a>,
    occupied: Plane<'a>,
}

/// One bit for each cell. A shape is one plane, so making it copies nothing.
struct Plane<'a> {
    words: Words<'a>,
    digest: u64,
}

enum Words<'a> {
    Borrowed(&'a mut [u32]),
    #[cfg(feature = "alloc")]
    Owned(Slice<'static, u32>),
}

impl<'a> VoxelMap<'a> {
    /// A map from the corner `min` to at least `max`, in which every cell is unknown.
    #[cfg(feature = "alloc")]
    pub fn new(min: impl Into<Vec3>, max: impl Into<Vec3>, cell_size: f32) -> Result<Self, Error> {
        let lattice = lattice(Aabb::new(min, max)?, cell_size)?;
        let words = || Words::Owned(alloc::vec![0; lattice.sides.words()].into());
        Ok(Self::unknown(lattice, [words(), words()]))
    }

    /// The same in the caller's `storage`, which is [`Self::words_needed`] long.
    pub fn borrowed(
        min: impl Into<Vec3>,
        max: impl Into<Vec3>,
        cell_size: f32,
        storage: &'a mut [u32],
    ) -> Result<Self, Error> {
        let lattice = lattice(Aabb::new(min, max)?, cell_size)?;
        let (each, needed) = (lattice.sides.words(), 2 * lattice.sides.words());
        let halves = storage.get_mut(..needed).and_then(|words| words.split_at_mut_checked(each));
        let (first, second) = halves.ok_or(Error::StorageTooSmall { needed })?;
        Ok(Self::unknown(lattice, [Words::Borrowed(first), Words::Borrowed(second)]))
    }

    /// How many words of storage a map with this many cells along X, Y and Z takes: about one for
    /// every 15 cells.
    pub const fn words_needed([x, y, z]: [usize; 3]) -> usize {
        const MOST: usize = MOST_SIDE as usize;
        if x > MOST || y > MOST || z > MOST || x as u64 * y as u64 * z as u64 > u32::MAX as u64 {
            return usize::MAX;
        }
        2 * Sides([x as u16, y as u16, z as u16]).words()
    }

    /// The box around the cells.
    pub fn bounds(&self) -> Aabb {
        self.lattice.bounds()
    }

    /// The length of a cell's side.
    pub const fn cell_size(&self) -> f32 {
        self.lattice.cell
    }

    /// The number of cells along X, Y and Z.
    pub fn cell_counts(&self) -> [usize; 3] {
        self.lattice.sides.0.map(usize::from)
    }

    /// What is known of the cell that holds a point. Outside the map nothing is.
    pub fn occupancy(&self, point: impl Into<Vec3>) -> Occupancy {
        let is_set = |plane: &Plane, cell| {
            Bits { words: plane.words(), sides: self.lattice.sides }.is_set(cell)
        };
        match self.lattice.cell_at(point.into()) {
            Some(cell) if is_set(&self.occupied, cell) => Occupancy::Occupied,
            Some(cell) if !is_set(&self.not_free, cell) => Occupancy::Free,
            _ => Occupancy::Unknown,
        }
    }

    /// The obstacles as they are now, borrowed from the map. The space outside the map counts as
    /// `unknown` does; see [`Voxels::with_outside`].
    pub fn shape(&self, unknown: Space) -> Voxels<'_> {
        self.voxels(unknown, |plane| Slice::Borrowed(plane.words()))
    }

    /// The same as a shape that outlives later edits, and stays as it is. It shares an owned map's cells
    /// until the next edit, which then copies them unless the shape has been dropped.
    #[cfg(feature = "alloc")]
    pub fn shared_shape(&self, unknown: Space) -> Voxels<'static> {
        self.voxels(unknown, |plane| match &plane.words {
            Words::Borrowed(words) => words.to_vec().into(),
            Words::Owned(words) => words.clone(),
        })
    }

    /// Makes every cell unknown again.
    pub fn reset(&mut self) {
        let Editor { mut not_free, mut occupied, .. } = self.edit();
        not_free.fill(true);
        occupied.fill(false);
    }

    /// Makes free the unknown cells that lie wholly within `padding` of `occupant`.
    ///
    /// No camera sees all the cells that hug a robot, so do this once for its start pose. Doing it as the
    /// robot moves would let it tunnel through what is unseen.
    pub fn declare_free(&mut self, occupant: &dyn Occupant, padding: f32) -> Result<(), Error> {
        let padding = crate::error::size(padding)?;
        self.edit().carve(&Declared { occupant, padding });
        Ok(())
    }

    /// Adds a camera's picture of depths along its axis, row by row from the top left.
    pub fn add_depth<'r>(
        &mut self,
        depths: impl Into<Readings<'r>>,
        camera: &Sensor,
        pose: Pose,
        sensing: &Sensing,
    ) -> Result<(), Error> {
        self.add_scan(depths, &camera.with_depth()?, pose, sensing)
    }

    /// Adds what a scan with this camera or lidar gives: ranges along the rays, or depths if the camera
    /// [measures those](Sensor::with_depth). A lidar needs the feature `alloc`, and rings; for any other
    /// pattern of rays use `add_cloud`.
    pub fn add_scan<'r>(
        &mut self,
        readings: impl Into<Readings<'r>>,
        sensor: &Sensor,
        pose: Pose,
        sensing: &Sensing,
    ) -> Result<(), Error> {
        let readings = readings.into().checked(sensor.ray_count())?;
        if let Some(camera) = camera::Camera::new(sensor, pose) {
            camera.add(&mut self.edit(), readings, sensing);
            return Ok(());
        }
        #[cfg(feature = "alloc")]
        if let Some(spacing) = panorama::lidar_spacing(sensor) {
            panorama::add_scan(&mut self.edit(), readings, (sensor, pose), spacing, sensing);
            return Ok(());
        }
        Err(Error::BadSensor)
    }

    /// Adds points that were seen from `origin`. Those that are not finite are skipped.
    ///
    /// `spacing` is the angle between neighbouring rays, where that is widest. The space between rays
    /// that are no farther apart counts as seen, and wider gaps stay as they were.
    #[cfg(feature = "alloc")]
    pub fn add_cloud(
        &mut self,
        points: &[Vec3],
        origin: impl Into<Vec3>,
        spacing: f32,
        sensing: &Sensing,
    ) -> Result<(), Error> {
        let (origin, spacing) = (origin.into().finite()?, crate::error::size(spacing)?);
        panorama::add_cloud(&mut self.edit(), points, origin, spacing, sensing);
        Ok(())
    }

    fn unknown(lattice: Lattice, words: [Words<'a>; 2]) -> Self {
        let [not_free, occupied] = words.map(|words| Plane { words, digest: 0 });
        let mut map = Self { lattice, not_free, occupied };
        map.reset();
        map
    }

    fn voxels<'s, 'v>(
        &'s self,
        unknown: Space,
        words: impl FnOnce(&'s Plane) -> Slice<'v, u32>,
    ) -> Voxels<'v> {
        let plane = if unknown == Space::Occupied { &self.not_free } else { &self.occupied };
        Voxels::new(words(plane), self.lattice, bytemuck::must_cast(plane.digest))
            .with_outside(unknown)
    }

    fn edit(&mut self) -> Editor<'_> {
        let lattice @ Lattice { sides, .. } = self.lattice;
        Editor { lattice, not_free: self.not_free.edit(sides), occupied: self.occupied.edit(sides) }
    }
}

impl Plane<'_> {
    fn words(&self) -> &[u32] {
        match &self.words {
            Words::Borrowed(words) => words,
            #[cfg(feature = "alloc")]
            Words::Owned(words) => words,
        }
    }

    fn edit(&mut self, sides: Sides) -> BitsMut<'_> {
        let digest = &mut self.digest;
        match &mut self.words {
            Words::Borrowed(words) => BitsMut { words, sides, digest },
            #[cfg(feature = "alloc")]
            Words::Owned(words) => BitsMut { words: words.make_mut(), sides, digest },
        }
    }
}

/// Only the length: a map may have millions of words.
impl core::fmt::Debug for Plane<'_> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        write!(f, "[{} words]", self.words().len())
    }
}

fn lattice(bounds: Aabb, cell_size: f32) -> Result<Lattice, Error> {
    /// A side that is this share of a cell over a whole number of them is so only by rounding.
    const ROUNDED_UP: f32 = 1.0 / 64.0;
    let cells = ((bounds.max - bounds.min) / cell_size).to_array();
    Lattice::new(bounds.min, cell_size, cells.map(|cells| (cells + (1.0 - ROUNDED_UP)) as u32))
}

/// The space that the user vouches for.
struct Declared<'d> {
    occupant: &'d dyn Occupant,
    padding: f32,
}

impl Witness for Declared<'_> {
    const CLEARS_OCCUPIED: bool = false;

    fn cube(&self, center: Vec3, half: f32) -> Seen {
        let radius = Vec3::splat(half).length();
        let distance = self.occupant.distance(center, self.padding + radius);
        if distance + radius <= self.padding {
            Seen::All
        } else if distance <= self.padding + radius {
            Seen::Some
        } else {
            Seen::None
        }
    }
}
