//! MuJoCo's MJCF: its jointed bodies as a robot, and all else as a scene.

mod compiler;
mod document;
mod geom;
mod links;
mod world;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use glam::DAffine3;

use self::compiler::Compiler;
use self::document::{Classes, Node};
pub(crate) use self::world::{Placed, read_world};
use crate::ImportError;
use crate::error::at_most;
use crate::limits::MAX_BODIES;
use crate::xml::Element;

/// What a body may hold that has no bearing on a collision.
const HARMLESS: [&str; 5] = ["inertial", "site", "camera", "light", "plugin"];

pub(super) struct Mjcf {
    root: Node,
    compiler: Compiler,
    classes: Classes,
    /// By their tags and names.
    assets: HashMap<(String, String), Node>,
    /// The geoms that a contact `<pair>` names.
    paired: HashSet<String>,
    /// The world, and then each body after its parent, as MuJoCo numbers them.
    bodies: Vec<Body>,
    /// The included files.
    files: Vec<PathBuf>,
}

/// Its joints and geoms have their defaults, and each comes with the place of the `<frame>` that it is in.
#[derive(Default)]
struct Body {
    name: String,
    line: usize,
    parent: usize,
    /// The child of the world that it hangs from.
    top: usize,
    /// In its parent.
    place: DAffine3,
    joints: Vec<(DAffine3, Node)>,
    geoms: Vec<(DAffine3, Node)>,
}

fn is_free(joint: &Node) -> bool {
    joint.tag == "freejoint" || joint.text("type") == Some("free")
}

impl Mjcf {
    pub fn new(root: &Element, folder: &Path) -> Result<Self, ImportError> {
        let mut files = Vec::new();
        let root = Node::of_document(root, folder, &mut files)?;
        let named = |asset: &Node| {
            let stem = || Path::new(asset.text("file")?.rsplit('\\').next()?).file_stem()?.to_str();
            Some(((asset.tag.clone(), asset.text("name").or_else(stem)?.into()), asset.clone()))
        };
        let pairs =
            root.within("contact").flat_map(|pair| ["geom1", "geom2"].map(|key| pair.text(key)));
        let mut mjcf = Self {
            compiler: Compiler::new(&root)?,
            classes: Classes::new(&root)?,
            assets: root.within("asset").filter_map(named).collect(),
            paired: pairs.flatten().map(String::from).collect(),
            bodies: vec![Body { name: "world".into(), line: root.line, ..Body::default() }],
            files,
            root: Node::default(),
        };
        if let Some(soft) = root.within("deformable").find(|node| node.tag == "flex") {
            return Err(soft.fault("this is not supported"));
        }
        for world in root.all("worldbody") {
            mjcf.add_contents(world, 0, DAffine3::IDENTITY, Classes::MAIN)?;
        }
        Ok(Self { root, ..mjcf })
    }

    /// Adds what is in a `<body>`, or in a `<frame>` that stands at `frame` in one.
    fn add_contents(
        &mut self,
        node: &Node,
        body: usize,
        frame: DAffine3,
        class: &str,
    ) -> Result<(), ImportError> {
        let class = node.text("childclass").unwrap_or(class);
        for child in &node.children {
            match &*child.tag {
                "geom" => {
                    self.bodies[body].geoms.push((frame, self.classes.apply(child, "geom", class)?))
                }
                "joint" | "freejoint" if body == 0 => {
                    return Err(child.fault("the world cannot have a joint"));
                }
                "joint" | "freejoint" => self.bodies[body]
                    .joints
                    .push((frame, self.classes.apply(child, "joint", class)?)),
                "frame" => {
                    self.add_contents(child, body, frame * self.compiler.place(child)?, class)?
                }
                "body" => {
                    let own = self.bodies.len();
                    at_most(own, MAX_BODIES, "bodies")?;
                    self.bodies.push(Body {
                        name: child.text("name").map_or_else(|| format!("body_{own}"), Into::into),
                        line: child.line,
                        parent: body,
                        top: if body == 0 { own } else { self.bodies[body].top },
                        place: frame * self.compiler.place(child)?,
                        ..Body::default()
                    });
                    self.add_contents(child, own, DAffine3::IDENTITY, class)?;
                }
                tag if HARMLESS.contains(&tag) => {}
                _ => {
                    return Err(child.fault("this is not supported: save the compiled model with `mj_saveLastXML` and give that file"));
                }
            }
        }
        Ok(())
    }

    /// The children of the world that have a joint other than a free one below them. They are the robot.
    fn jointed_tops(&self) -> HashSet<usize> {
        let is_jointed = |body: &&Body| body.joints.iter().any(|(_, joint)| !is_free(joint));
        self.bodies.iter().filter(is_jointed).map(|body| body.top).collect()
    }
}
