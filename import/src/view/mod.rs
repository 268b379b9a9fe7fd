//! The geometry behind the command's pictures. It may change in any release.

mod drawing;
mod paint;
mod projection;
mod tessellate;
mod viewpoint;

pub use drawing::{Drawing, Face, MAX_FACES};
pub use paint::{BACKGROUND, FacePainter, ScanPainter};
pub use projection::Projection;
pub use viewpoint::{Up, free_spot, overview};
