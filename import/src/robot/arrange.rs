//! Puts a robot's joints in the user's order, and locks the rest.

use glam::{DAffine3, DVec3};
use standoff_core::internal::baking::{Frame, Mimic, RobotParts};
use standoff_core::{Error, Vec3};

use super::skeleton::{rounded, widened};
use crate::{ImportError, ModelFile};

/// A capsule that is moved grows by this share of its coordinates, which covers their rounding.
const ROUNDING: f32 = 4.0 * f32::EPSILON;

impl ModelFile {
    /// The same robot, whose poses list `joints` in that order. Each joint of `locked` becomes fixed at its
    /// position, and so do its mimics. A mimic that either list names no longer follows its leader.
    ///
    /// Every joint must be in one of the two lists.
    pub fn arranged(&self, joints: &[&str], locked: &[(&str, f32)]) -> Result<Self, ImportError> {
        let named: Vec<_> = joints.iter().copied().chain(locked.iter().map(|it| it.0)).collect();
        let mut freed = self.mimic_joints();
        freed.retain(|mimic| named.contains(mimic));
        let file = self.freeing(&freed)?;
        let robot = file.robot()?;
        let old: Vec<_> = robot.joints().map(|(name, _)| name).collect();
        let mut places = vec![None; old.len()];
        for (new, name) in named.iter().enumerate() {
            let Some(joint) = old.iter().position(|known| known == name) else {
                let all = old.join(", ");
                return Err(ImportError::new(format!(
                    "no joint that moves is called {name:?}: there are {all}"
                )));
            };
            if places[joint].replace(new).is_some() {
                return Err(ImportError::new(format!("the joint {name:?} is given twice")));
            }
        }
        let place = |(place, name): (&Option<usize>, &&str)| {
            place.ok_or_else(|| {
                ImportError::new(format!("the joint {name:?} is neither listed nor locked"))
            })
        };
        let places = places.iter().zip(&old).map(place).collect::<Result<Vec<_>, _>>()?;
        if let Some((name, _)) = locked.iter().find(|(_, position)| !position.is_finite()) {
            return Err(ImportError::new(Error::NotFinite).at(format_args!("joint {name:?}")));
        }

        let mut parts = RobotParts::of(&robot).ok_or(Error::BadIndex)?;
        let position = |place: usize| Some(locked[place.checked_sub(joints.len())?].1);
        fix_frames(&mut parts, |joint| position(places[usize::from(joint)]))?;
        for frame in &mut parts.frames {
            frame.joint = places[usize::from(frame.joint)] as u16;
        }
        let mut order: Vec<_> = (0..old.len()).collect();
        order.sort_by_key(|&joint| places[joint]);
        order.truncate(joints.len());
        parts.joints = order.iter().map(|&joint| parts.joints[joint]).collect();
        let rates = |&joint: &usize| parts.rates.get(joint).copied().unwrap_or_default();
        parts.rates = order.iter().map(rates).collect();
        Ok(self.with_robot(&parts.robot())?)
    }
}

/// Takes out the frames of each joint that has a `position`. What they carried goes to the frame above.
fn fix_frames(
    parts: &mut RobotParts,
    position: impl Fn(u16) -> Option<f32>,
) -> Result<(), ImportError> {
    // For each old frame, from the base on: the new frame that carries it, and where it is in that.
    let mut homes = vec![(0, None::<DAffine3>)];
    let mut frames = Vec::new();
    for frame in &parts.frames {
        let (parent, above) = homes[usize::from(frame.parent)];
        let rest = above.unwrap_or_default() * widened(&frame.rest);
        homes.push(match position(frame.joint) {
            Some(position) => {
                let amount =
                    f64::from(frame.multiplier) * f64::from(position) + f64::from(frame.offset);
                let motion = match frame.sliding {
                    0 => DAffine3::from_rotation_z(amount),
                    _ => DAffine3::from_translation(DVec3::Z * amount),
                };
                (parent, Some(rest * motion))
            }
            None => {
                frames.push(Frame { rest: rounded(rest)?, parent, ..*frame });
                (frames.len() as u16, None)
            }
        });
    }
    parts.frames = frames;
    let kept = |mimic: &Mimic| match homes[mimic.frame as usize + 1] {
        (frame, None) => Some(Mimic { frame: u32::from(frame) - 1, ..*mimic }),
        _ => None,
    };
    parts.mimics = parts.mimics.iter().filter_map(kept).collect();
    for link in &mut parts.links {
        let (frame, place) = homes[link.frame as usize];
        link.frame = frame.into();
        let Some(place) = place else { continue };
        link.place = rounded(place * widened(&link.place))?;
        let moved = |end: Vec3| place.transform_point3(end.to_array().map(f64::from).into());
        link.axis = link.axis.map(|end| moved(end).as_vec3().to_array().into());
        let [first, end] = link.colliders.map(usize::from);
        if first < end {
            link.radius += ROUNDING * (link.radius + link.axis[0].length() + link.axis[1].length());
        }
        for collider in &mut parts.colliders[first..end] {
            collider.place = rounded(place * widened(&collider.place))?;
        }
    }
    Ok(())
}
