//! Mesh, scene and URDF files for standoff.
//!
//! Every reader refuses bad input with an [`ImportError`] that names the file, the place and the
//! cause, and refuses input beyond the [`limits`] before it has used much time or memory.
//! Whatever a reader leaves out, moves or has to guess at is named in a [`Warning`].
//!
//! ```
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("floor.obj");
//! std::fs::write(&path, "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nf 1 2 3 4\n")?;
//! let floor = standoff_import::read_mesh(&path)?;
//! assert_eq!(floor.triangles(), [[0, 1, 2], [0, 2, 3]]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]

pub mod limits;
pub mod robot;
#[doc(hidden)]
pub mod view;

mod cloud;
mod error;
mod fill;
mod hull;
mod mesh;
mod model_file;
mod precision;
mod raster;
mod scene;
mod sensor;
mod text;
mod xml;

pub use cloud::read_points;
pub use error::{ImportError, Warning};
pub use fill::{Filler, is_hollow, solid_mesh};
pub use mesh::{MeshData, read_mesh};
pub use model_file::ModelFile;
pub use raster::{Raster, npy_header, read_raster};
pub use scene::{SceneFile, SceneReader, read_scene};
pub use sensor::{SensorFile, read_sensor};
