//! MJCF's bodies as a URDF's links. A body that has several joints gets a bare link between each two.

use std::collections::{BTreeSet, HashMap, HashSet};

use glam::{DAffine3, DVec3};

use super::compiler::unit;
use super::document::{Classes, Node};
use super::geom::Contact;
use super::{Body, Mjcf, is_free};
use crate::error::at_most;
use crate::limits::{MAX_COLLIDERS, MAX_LINKS};
use crate::robot::Reason;
use crate::robot::urdf::{
    Collision, Joint, JointKind, Link, Mimic, Motion, Shapes, UNLIMITED, Urdf,
};
use crate::{ImportError, Warning};

/// What decides whether MuJoCo checks two bodies.
struct Member<'m> {
    link: u16,
    name: &'m str,
    /// The body that it moves with, and the one that that body's parent moves with.
    weld: usize,
    parent_weld: usize,
    contacts: BTreeSet<Contact>,
}

impl Mjcf {
    pub fn robot(&self, shapes: Shapes) -> Result<Urdf, ImportError> {
        let mut tops = self.jointed_tops();
        // A robot with no joint, such as a drone, is the first body.
        tops.extend(tops.is_empty().then_some(1));
        let mut urdf = Urdf {
            name: self.root.text("model").unwrap_or_default().into(),
            line: self.root.line,
            links: vec![bare_link("world", self.root.line)],
            files: self.files.clone(),
            ..Urdf::default()
        };
        let (mut members, mut welds, mut rests) =
            (Vec::new(), vec![0; self.bodies.len()], HashMap::new());
        let mut colliders = 0;
        for (index, body) in
            self.bodies.iter().enumerate().filter(|(_, body)| tops.contains(&body.top))
        {
            welds[index] = if body.joints.is_empty() { welds[body.parent] } else { index };
            self.add_joints(body, tops.len() == 1, &mut urdf, &mut rests)?;
            let (link, contacts) = self.link(body, shapes)?;
            colliders += link.collisions.len();
            at_most(urdf.links.len() + 1, MAX_LINKS, "links")?;
            at_most(colliders, MAX_COLLIDERS, "collision shapes")?;
            let (weld, place) = (welds[index], urdf.links.len() as u16);
            let parent_weld = welds[self.bodies[weld].parent];
            members.push(Member { link: place, name: &body.name, weld, parent_weld, contacts });
            urdf.links.push(link);
        }
        if members.is_empty() {
            return Err(self.root.fault("there is no <body>, so this can only be a scene"));
        }
        self.couple_joints(&mut urdf, &rests)?;
        urdf.left_out = Some(self.left_out(&members)?);
        urdf.name_unchecked_links();
        Ok(urdf)
    }

    fn link(&self, body: &Body, shapes: Shapes) -> Result<(Link, BTreeSet<Contact>), ImportError> {
        let (mut solid, mut seen, mut contacts) = (Vec::new(), Vec::new(), BTreeSet::new());
        for placed @ (_, geom) in &body.geoms {
            contacts.insert(Contact::of(geom)?);
            if self.collides(geom)? { &mut solid } else { &mut seen }.push(placed);
        }
        let has_unused_visuals =
            shapes == Shapes::Collision && solid.is_empty() && !seen.is_empty();
        let chosen = match shapes {
            Shapes::CollisionOrVisual if solid.is_empty() => seen,
            Shapes::Visual if !seen.is_empty() => seen,
            _ => solid,
        };
        let collision = |(frame, geom): &(DAffine3, Node)| {
            let (place, geometry) = self.shape(geom)?;
            Ok(Collision { line: geom.line, name: String::new(), origin: *frame * place, geometry })
        };
        let collisions = chosen.into_iter().map(collision).collect::<Result<_, ImportError>>()?;
        Ok((Link { collisions, has_unused_visuals, ..bare_link(&body.name, body.line) }, contacts))
    }

    /// Joins a body to its parent. `rests` gains each joint's position in the pose that the file shows.
    fn add_joints(
        &self,
        body: &Body,
        is_alone: bool,
        urdf: &mut Urdf,
        rests: &mut HashMap<String, f64>,
    ) -> Result<(), ImportError> {
        // Each joint's name, origin and kind, and where the body is after the last.
        let (mut chain, mut left) = (Vec::new(), body.place);
        for (number, (frame, joint)) in body.joints.iter().enumerate() {
            let name = joint
                .text("name")
                .map_or_else(|| format!("{}_joint_{number}", body.name), Into::into);
            if is_free(joint) {
                if body.parent != 0 || !is_alone || body.joints.len() > 1 {
                    return Err(joint.fault("a free joint is supported only by itself, at the root of a file's only robot"));
                }
                (urdf.base_pose, left) = (left, DAffine3::IDENTITY);
                chain.push((name, left, JointKind::Floating));
                continue;
            }
            let anchor = frame.transform_point3(joint.numbers("pos")?.unwrap_or_default().into());
            let origin = left * DAffine3::from_translation(anchor);
            left = DAffine3::from_translation(-anchor);
            let moving = |slides, axis, limits| {
                JointKind::Moving(Motion {
                    slides,
                    axis,
                    limits,
                    rates: [f64::INFINITY; 3],
                    mimic: None,
                })
            };
            let slides = match joint.text("type").unwrap_or("hinge") {
                "hinge" => false,
                "slide" => true,
                "ball" => {
                    urdf.warnings.push(joint.warning("a ball joint takes a yaw, a pitch and a roll with no limits, in place of a quaternion"));
                    let turns = [
                        ("yaw", DVec3::Z, origin),
                        ("pitch", DVec3::Y, DAffine3::IDENTITY),
                        ("roll", DVec3::X, DAffine3::IDENTITY),
                    ];
                    chain.extend(turns.map(|(turn, axis, origin)| {
                        (format!("{name}/{turn}"), origin, moving(false, axis, UNLIMITED))
                    }));
                    continue;
                }
                other => return Err(joint.fault(format!("{other:?} is not a type of joint"))),
            };
            let axis = unit(joint, "axis", joint.numbers("axis")?.unwrap_or([0.0, 0.0, 1.0]))?;
            let (axis, scale) =
                (frame.transform_vector3(axis), if slides { 1.0 } else { self.compiler.angle });
            let rest = joint.numbers("ref")?.map_or(0.0, |[rest]| rest * scale);
            let range = joint
                .numbers("range")?
                .filter(|[low, high]| low < high && joint.text("limited") != Some("false"));
            let limits = range.map_or(UNLIMITED, |range| range.map(|end| end * scale));
            rests.insert(name.clone(), rest);
            chain.push((
                name,
                origin * displacement(slides, axis, -rest),
                moving(slides, axis, limits),
            ));
        }
        if chain.is_empty() || left != DAffine3::IDENTITY {
            chain.push((format!("{}/fixed", body.name), left, JointKind::Fixed));
        }
        let (mut parent, count, line) =
            (self.bodies[body.parent].name.clone(), chain.len(), body.line);
        for (number, (name, origin, kind)) in (1..).zip(chain) {
            let child =
                if number == count { body.name.clone() } else { format!("{}/{name}", body.name) };
            urdf.links.extend((number < count).then(|| bare_link(&child, line)));
            let parent = std::mem::replace(&mut parent, child.clone());
            urdf.joints.push(Joint { name, line, parent, child, origin, kind });
        }
        Ok(())
    }

    /// Makes a mimic, or a fixed joint, of each joint that a linear equality drives.
    fn couple_joints(
        &self,
        urdf: &mut Urdf,
        rests: &HashMap<String, f64>,
    ) -> Result<(), ImportError> {
        for equality in self.root.within("equality") {
            let equality = self.classes.apply(equality, "equality", Classes::MAIN)?;
            let mut terms = equality.list("polycoef")?;
            terms.extend([0.0, 1.0].iter().skip(terms.len()));
            let (follower, leader) =
                (equality.text("joint1").unwrap_or_default(), equality.text("joint2"));
            let is_curved = leader.is_some() && terms[2..].iter().any(|&term| term != 0.0);
            let own = urdf.joints.iter_mut().find(|joint| joint.name == follower);
            let rest_of_leader = leader.map_or(Some(&0.0), |leader| rests.get(leader));
            match (own, rests.get(follower), rest_of_leader) {
                _ if equality.text("active") == Some("false") => {}
                (Some(joint), Some(rest), Some(rest_of_leader)) if !is_curved => {
                    let JointKind::Moving(motion) = &mut joint.kind else { continue };
                    if let Some(leader) = leader {
                        let (multiplier, offset) =
                            (terms[1], rest + terms[0] - terms[1] * rest_of_leader);
                        motion.mimic = Some(Mimic { joint: leader.into(), multiplier, offset });
                    } else {
                        joint.origin *= displacement(motion.slides, motion.axis, rest + terms[0]);
                        joint.kind = JointKind::Fixed;
                    }
                }
                _ => urdf.warnings.push(unkept(&equality)),
            }
        }
        Ok(())
    }

    /// The pairs of links that MuJoCo never checks.
    fn left_out(&self, members: &[Member]) -> Result<Vec<([u16; 2], Reason)>, ImportError> {
        let geoms = self
            .bodies
            .iter()
            .flat_map(|body| body.geoms.iter().map(move |(_, geom)| (geom, body)));
        let owners: HashMap<_, _> =
            geoms.filter_map(|(geom, body)| Some((geom.text("name")?, &*body.name))).collect();
        let names: HashSet<_> = self.bodies.iter().map(|body| &*body.name).collect();
        let (mut excluded, mut paired) = (HashSet::new(), HashSet::new());
        for rule in self.root.within("contact") {
            let is_pair = rule.tag == "pair";
            let body = |key| {
                let name = rule.required(key)?;
                let found = if is_pair { owners.get(name) } else { names.get(name) };
                found
                    .copied()
                    .ok_or_else(|| rule.fault(format!("there is no {name:?} for `{key}`")))
            };
            let [a, b] = if is_pair { ["geom1", "geom2"] } else { ["body1", "body2"] }.map(body);
            let (a, b) = (a?, b?);
            if is_pair { &mut paired } else { &mut excluded }.extend([[a, b], [b, a]]);
        }
        let flags = self.root.within("option").filter_map(|flag| flag.text("filterparent"));
        let spares_parents = flags.last() != Some("disable");
        let is_child = |a: &Member, b: &Member| a.parent_weld == b.weld && b.weld != 0;
        let reason = |a: &Member, b: &Member| {
            let can_meet = a.contacts.iter().any(|own| b.contacts.iter().any(|&it| own.meets(it)));
            if paired.contains(&[a.name, b.name]) {
                None
            } else if spares_parents && (is_child(a, b) || is_child(b, a)) {
                Some(Reason::Adjacent)
            } else {
                (excluded.contains(&[a.name, b.name]) || !can_meet).then_some(Reason::Mjcf)
            }
        };
        let pairs = members
            .iter()
            .enumerate()
            .flat_map(|(at, a)| members[at + 1..].iter().map(move |b| (a, b)));
        Ok(pairs.filter_map(|(a, b)| Some(([a.link, b.link], reason(a, b)?))).collect())
    }
}

fn unkept(equality: &Node) -> Warning {
    equality.warning("only a linear equality of the robot's joints is supported, so the joints of this one take positions of their own")
}

fn bare_link(name: &str, line: usize) -> Link {
    Link { name: name.into(), line, collisions: Vec::new(), has_unused_visuals: false }
}

fn displacement(slides: bool, axis: DVec3, position: f64) -> DAffine3 {
    if slides {
        DAffine3::from_translation(axis * position)
    } else {
        DAffine3::from_axis_angle(axis, position)
    }
}
