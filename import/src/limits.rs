//! The most that the readers accept. A later release may raise these.
//!
//! ```
//! use standoff_import::{SceneReader, limits::MAX_NESTING};
//!
//! let nested = |levels: usize| {
//!     let (open, close) = (r#"{"shape": "compound", "parts": ["#.repeat(levels), "]}".repeat(levels));
//!     SceneReader::new(".").body(&format!(r#"{open}{{"shape": "sphere", "radius": 1}}{close}"#))
//! };
//! assert!(nested(MAX_NESTING).is_ok() && nested(MAX_NESTING + 1).is_err());
//! ```

/// Bytes in an OBJ, STL, PLY or PCD file, which is read as a stream, or in all of a glTF file's buffers.
pub const MAX_FILE_BYTES: u64 = 4 << 30;

/// Bytes in a COLLADA, glTF, GLB, scene, URDF or SRDF file, which is held in memory while it is read.
pub const MAX_DOCUMENT_BYTES: u64 = 1 << 30;

/// Bytes in one line of an OBJ, STL or PLY file: room for the largest face.
pub const MAX_LINE_BYTES: u64 = 1 << 20;

/// Corners in one face. Cutting it into triangles can take time in proportion to their square.
pub const MAX_CORNERS: usize = 50_000;

/// Triangles in one mesh with every instance counted, or in all of a scene's different mesh files.
pub const MAX_TRIANGLES: usize = 50_000_000;

/// Points in a cloud file, those that are NaN included.
pub const MAX_POINTS: usize = 50_000_000;

/// Numbers in a file of heights or depths.
pub const MAX_RASTER_VALUES: usize = 1 << 28;

/// Bodies and parts in a scene, or nodes in a COLLADA or glTF file with every instance counted.
pub const MAX_BODIES: usize = 4_000_000;

/// Levels of compounds within compounds, or of COLLADA or glTF nodes within nodes.
pub const MAX_NESTING: usize = 48;

/// Levels of elements within elements in a COLLADA, URDF or SRDF file.
pub const MAX_XML_NESTING: usize = 128;

/// Links in a robot. Choosing its pairs takes time in proportion to their square.
pub const MAX_LINKS: usize = 1000;

/// Pieces that a tolerance may cut one mesh into.
pub const MAX_PIECES: usize = 20_000;

/// Collision shapes in a robot.
pub const MAX_COLLIDERS: usize = 50_000;
