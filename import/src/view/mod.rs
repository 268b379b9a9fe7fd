//! The geometry behind the command's pictures. It may change in any release.

mod drawing;
mod glb;
mod paint;
mod picture;
mod projection;
mod tessellate;
mod triangles;
mod viewpoint;

pub use drawing::{Drawing, Face, MAX_FACES};
pub use glb::glb;
pub use paint::{BACKGROUND, FacePainter, ScanPainter};
pub use picture::Picture;
pub use projection::Projection;
pub use triangles::triangles;
pub use viewpoint::{Up, free_spot, overview};
