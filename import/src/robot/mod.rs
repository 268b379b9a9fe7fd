//! Robots from URDF, SRDF and MJCF files: fitted, checked on the desktop, and baked for firmware.
//!
//! ```
//! use standoff_core::robot::{Checker, Scope, Slot};
//! use standoff_import::robot::RobotReader;
//!
//! # let folder = tempfile::tempdir()?;
//! # let urdf = folder.path().join("arm.urdf");
//! # std::fs::write(&urdf, r#"<robot name="arm"><link name="base"/>
//! #   <link name="hand"><collision><geometry><sphere radius="0.1"/></geometry></collision></link>
//! #   <joint name="wrist" type="continuous"><parent link="base"/><child link="hand"/></joint>
//! # </robot>"#)?;
//! let model = RobotReader::new().read(urdf)?;
//! let robot = model.robot();
//! let mut storage = vec![Slot::EMPTY; robot.slots_needed()];
//! let mut checker = Checker::new(&robot, &mut storage)?;
//! let upright = vec![0.0; robot.joint_count()];
//! assert_eq!(checker.first_within(&upright, 0.01, &Scope::itself())?, None);
//!
//! // In a `build.rs`, write this to `OUT_DIR` and `include!` it.
//! assert!(model.bake().contains("pub static ROBOT"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod arrange;
mod assembly;
mod base;
mod capsule;
mod colliders;
mod findings;
mod fit;
mod hollows;
mod judge;
pub(crate) mod mjcf;
mod model;
mod package;
mod pairs;
mod poses;
mod positions;
mod reader;
mod report;
mod skeleton;
mod source;
mod srdf;
mod tight;
mod tree;
mod truth;
mod urdf;

pub use base::BaseJoint;
pub use findings::{LeftOut, LinkFit, Reason, Refusals, TightPair};
pub use hollows::Hollows;
pub use model::RobotModel;
pub use positions::{Positions, Turn};
pub use reader::RobotReader;
pub use report::Report;
