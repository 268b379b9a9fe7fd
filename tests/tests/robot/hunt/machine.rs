//! Seeded robots, as a URDF for standoff and as plain f64 kinematics for the judge.

use glam::{DAffine3, DVec3};
use standoff_import::robot::{RobotModel, RobotReader};
use standoff_tests::Rng;
use standoff_tests::reference::wide;

use super::figure::Figure;

/// A base that drives has these many coordinates: x, y and its heading.
pub const BASE: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Base {
    Fixed,
    /// It is the scope's base, and no joint of the model.
    Posed,
    Holonomic,
    Differential,
}

pub struct Limb {
    pub name: String,
    parent: Option<usize>,
    origin: DVec3,
    axis: DVec3,
    slides: bool,
    /// Which coordinate moves it, and by what multiple.
    drive: (usize, f64),
    pub figure: Option<Figure>,
}

pub struct Machine {
    pub base: Base,
    pub limbs: Vec<Limb>,
    /// For each coordinate, the base's first: whether it slides, and its range.
    pub coordinates: Vec<(bool, f64)>,
    pub model: RobotModel,
}

impl Machine {
    pub fn new(base: Base, rng: &mut Rng) -> Self {
        let mut text = String::from(r#"<robot name="hunted"><link name="root"/>"#);
        let (mut limbs, mut coordinates) = (Vec::<Limb>::new(), Vec::new());
        let first = if base == Base::Fixed { 0 } else { BASE };
        for index in 0..first + 2 + rng.below(5) {
            let of_base = index < first;
            let is_mimic = index > first + 1 && rng.below(6) == 0;
            let slides = if of_base { index < 2 } else { rng.below(5) == 0 };
            let is_endless = if of_base { index == 2 } else { !slides && rng.below(4) == 0 };
            let branches = index > first + 2 && rng.below(5) == 0;
            let straight =
                [DVec3::X, DVec3::Y, DVec3::Z][if of_base { index } else { rng.below(3) }];
            let axis = if of_base || rng.below(3) > 0 {
                straight
            } else {
                wide(rng.direction()).normalize()
            };
            let origin = match index {
                _ if of_base => DVec3::ZERO,
                _ if index == first => DVec3::Z * 0.35,
                _ => wide(rng.vector(-0.08, 0.08)) + DVec3::X * 0.22,
            };
            let leader = coordinates
                .iter()
                .rposition(|&(other, _)| other == slides)
                .filter(|&it| is_mimic && it >= first);
            let drive = leader
                .map_or((coordinates.len(), 1.0), |leader| (leader, [-1.0, 0.5][rng.below(2)]));
            let range = if of_base && slides {
                50.0
            } else if slides {
                0.3
            } else {
                2.8
            };
            let (figure, collision) =
                if index + 1 < first { (None, String::new()) } else { shape(of_base, rng) };
            let parent = index.checked_sub(if branches { 2 } else { 1 });
            let limb =
                Limb { name: format!("limb{index}"), parent, origin, axis, slides, drive, figure };

            let is_root = base == Base::Posed && index + 1 == first;
            if base != Base::Posed || index + 1 >= first {
                let kind = match () {
                    () if is_root => "fixed",
                    () if slides => "prismatic",
                    () if is_endless => "continuous",
                    () => "revolute",
                };
                let above =
                    parent.filter(|_| !is_root).map_or("root", |parent| &limbs[parent].name);
                let mimic = leader.map_or(String::new(), |leader| {
                    let name = &limbs.iter().find(|limb| limb.drive.0 == leader).unwrap().name;
                    format!(r#"<mimic joint="{name}" multiplier="{}"/>"#, drive.1)
                });
                let (name, [origin, axis]) = (&limb.name, [origin, axis].map(xyz));
                text += &format!(
                    r#"<link name="{name}">{collision}</link><joint name="{name}" type="{kind}">
                    <parent link="{above}"/><child link="{name}"/><origin xyz="{origin}"/><axis xyz="{axis}"/>
                    <limit lower="-{range}" upper="{range}" effort="1" velocity="9"/>{mimic}</joint>"#
                );
            }
            if leader.is_none() {
                coordinates.push((slides, if is_endless { f64::INFINITY } else { range }));
            }
            limbs.push(limb);
        }
        let model = RobotReader::new().read_str(&(text + "</robot>"), ".").unwrap();
        Self { base, limbs, coordinates, model }
    }

    /// Where each limb is.
    pub fn pose(&self, positions: &[f64], places: &mut Vec<DAffine3>) {
        places.clear();
        for limb in &self.limbs {
            let amount = positions[limb.drive.0] * limb.drive.1;
            let motion = match limb.slides {
                true => DAffine3::from_translation(limb.axis * amount),
                false => DAffine3::from_axis_angle(limb.axis, amount),
            };
            let above = limb.parent.map_or(DAffine3::IDENTITY, |parent| places[parent]);
            places.push(above * DAffine3::from_translation(limb.origin) * motion);
        }
    }
}

fn xyz(vector: DVec3) -> String {
    format!("{} {} {}", vector.x, vector.y, vector.z)
}

/// A ball or a box, and its collision element.
fn shape(is_chassis: bool, rng: &mut Rng) -> (Option<Figure>, String) {
    let middle = if is_chassis { DVec3::new(0.05, 0.0, 0.15) } else { DVec3::X * 0.11 };
    let size = if is_chassis { DVec3::new(0.25, 0.15, 0.06) } else { wide(rng.vector(0.02, 0.06)) };
    let (figure, geometry) = match is_chassis || rng.below(2) == 0 {
        true => (Figure::cuboid(size), format!(r#"<box size="{}"/>"#, xyz(2.0 * size))),
        false => (Figure::ball(DVec3::ZERO, size.x), format!(r#"<sphere radius="{}"/>"#, size.x)),
    };
    let element = format!(
        r#"<collision><origin xyz="{}"/><geometry>{geometry}</geometry></collision>"#,
        xyz(middle)
    );
    (Some(figure.at(DAffine3::from_translation(middle))), element)
}
