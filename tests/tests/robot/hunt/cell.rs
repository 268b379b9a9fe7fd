//! Seeded surroundings that are edited as the robot moves, and the judge of its gaps.

use glam::{DAffine3, DVec3};
use standoff_core::robot::{Attachment, Item, LinkId, Mover, Scope};
use standoff_core::{Body, BodyHandle, Cloud, Mesh, Pose, Shape, Solid, Vec3, World};
use standoff_import::{ModelFile, SceneFile};
use standoff_tests::Rng;
use standoff_tests::reference::{rotation, wide};

use super::figure::Figure;
use super::machine::Machine;

/// Things that take no part in a run are put this far away.
const AWAY: f32 = 500.0;

fn affine(pose: Pose) -> DAffine3 {
    DAffine3::from_rotation_translation(rotation(pose), wide(pose.position()))
}

fn solid(rng: &mut Rng, most: f32) -> (Solid, Figure) {
    let size = rng.vector(0.01, most);
    let ends = [DVec3::Y, -DVec3::Y].map(|end| end * f64::from(size.y));
    match rng.below(4) {
        0 => (Solid::sphere(size.x).unwrap(), Figure::ball(DVec3::ZERO, size.x.into())),
        1 => (
            Solid::capsule(0.02, size.y).unwrap(),
            Figure { corners: ends.into(), radius: 0.02f32.into() },
        ),
        _ => (Solid::cuboid(size.to_array()).unwrap(), Figure::cuboid(wide(size))),
    }
}

pub struct Cell {
    world: World<'static>,
    baked: ModelFile,
    points: Vec<Vec3>,
    clouds: [Shape<'static>; 2],
    tool: [Attachment<'static>; 1],
    excused: Vec<[Item; 2]>,
    /// A link, and a body that is far from it.
    unrelated: (LinkId, BodyHandle),
    spare: Option<BodyHandle>,
    /// The ball that moves, its velocity, and whether the scope gives its speed.
    mover: Option<(BodyHandle, Vec3, bool)>,
    still: Vec<Figure>,
    tool_figure: Figure,
}

const POINT_RADIUS: f32 = 0.005;
const MOVER_RADIUS: f32 = 0.05;

impl Cell {
    pub fn new(machine: &Machine, rng: &mut Rng) -> Self {
        let (mut world, mut file, mut still) = (World::new(), SceneFile::new(), Vec::new());
        let place = |rng: &mut Rng| Pose::at([0.0, 0.0, 0.4]).unwrap() * rng.pose(0.7);
        let floor = (
            Solid::cuboid([3.0, 3.0, 0.02]).unwrap(),
            Figure::cuboid(wide(Vec3::new(3.0, 3.0, 0.02))),
        );
        let mut solids = vec![(floor, Pose::at([0.0, 0.0, -0.02]).unwrap())];
        solids.extend((0..3 + rng.below(5)).map(|_| (solid(rng, 0.25), place(rng))));
        for ((solid, figure), pose) in solids {
            still.push(figure.at(affine(pose)));
            match rng.below(2) {
                0 => drop(world.add(Body::new(solid, pose)).unwrap()),
                _ => drop(file.add(None, Body::new(solid, pose)).unwrap()),
            }
        }
        // A sheet of triangles, flat or crumpled, and a patch of points.
        let (pose, rough, side) = (place(rng), [0.0, 0.04][rng.below(2)], 2 + rng.below(4) as u32);
        let grid =
            |at: u32| Vec3::new((at % side) as f32, (at / side) as f32, 0.0) * (0.7 / side as f32);
        let vertices: Vec<_> =
            (0..side * side).map(|at| grid(at) + rng.vector(-rough, rough)).collect();
        let cells = (0..side * (side - 1)).filter(|at| at % side < side - 1);
        let triangles: Vec<_> = cells
            .flat_map(|at| [[at, at + 1, at + side], [at + 1, at + side + 1, at + side]])
            .collect();
        still.extend(triangles.iter().map(|corners| {
            let corners = corners.map(|corner| wide(vertices[corner as usize])).into();
            Figure { corners, radius: 0.0 }.at(affine(pose))
        }));
        file.add(None, Body::new(Mesh::new(vertices, triangles).unwrap(), pose)).unwrap();
        let pose = place(rng);
        let patch = |_| pose.transform_point(rng.vector(-0.2, 0.2) * Vec3::new(1.0, 1.0, 0.05));
        let points: Vec<_> = (0..24).map(patch).collect();
        still.extend(points.iter().map(|&point| Figure::ball(wide(point), POINT_RADIUS.into())));

        let robot = machine.model.robot();
        let hand = robot.link(&machine.limbs.last().unwrap().name).unwrap();
        let ((tool, tool_figure), pose) =
            (solid(rng, 0.05), Pose::at([0.25, 0.0, 0.0]).unwrap() * rng.pose(0.01));
        let far = world
            .add(Body::new(Solid::sphere(0.1).unwrap(), Pose::at([AWAY; 3]).unwrap()))
            .unwrap();
        let mover = (rng.below(4) == 0).then(|| {
            let start = rng.direction() * 2.0 + Vec3::Z * 0.4;
            let ball = Body::new(Solid::sphere(MOVER_RADIUS).unwrap(), Pose::at(start).unwrap());
            let heading = (rng.vector(-0.3, 0.3) + Vec3::Z * 0.4 - start).try_normalize().unwrap();
            (world.add(ball).unwrap(), heading * rng.range(0.3, 1.2), rng.below(2) == 0)
        });
        let mut cell = Self {
            world,
            baked: file.bake().unwrap(),
            clouds: [(); 2].map(|()| Solid::sphere(1.0).unwrap().into()),
            points,
            tool: [Attachment::new(hand, tool, pose)],
            excused: Vec::new(),
            unrelated: (hand, far),
            spare: None,
            mover,
            still,
            tool_figure: tool_figure.at(affine(pose)),
        };
        (0..2).for_each(|camera| cell.take_frame(camera, rng));
        cell
    }

    /// Each camera sees half of the points, in any order, and one that is far away.
    fn take_frame(&mut self, camera: usize, rng: &mut Rng) {
        let mut points = self.points[12 * camera..][..12].to_vec();
        points.rotate_left(rng.below(12));
        points.push(rng.direction() * AWAY);
        self.clouds[camera] = Cloud::new(points, POINT_RADIUS).unwrap().into();
    }

    /// The speed that the settings must declare for every obstacle.
    pub fn obstacle_speed(&self) -> f32 {
        self.mover.filter(|mover| !mover.2).map_or(0.0, |mover| mover.1.length() * 1.001)
    }

    /// Makes an edit that changes no gap near the robot.
    pub fn edit(&mut self, rng: &mut Rng) {
        match (rng.below(4), self.spare.take()) {
            (0, spare) => {
                let pair = [Item::Link(self.unrelated.0), Item::Obstacle(self.unrelated.1)];
                self.excused = if self.excused.is_empty() { vec![pair] } else { vec![] };
                self.spare = spare;
            }
            (1, Some(spare)) => drop(self.world.remove(spare).unwrap()),
            (1, None) => {
                let body = Body::new(Solid::sphere(0.1).unwrap(), Pose::at([-AWAY; 3]).unwrap());
                self.spare = Some(self.world.add(body).unwrap());
            }
            (camera, spare) => {
                self.take_frame(camera - 2, rng);
                self.spare = spare;
            }
        }
    }

    pub fn pass(&mut self, time: f32) {
        if let Some((body, velocity, _)) = self.mover {
            let position = self.world.body(body).unwrap().pose().position() + velocity * time;
            self.world.set_pose(body, Pose::at(position).unwrap()).unwrap();
        }
    }

    pub fn with_scope<T>(&self, run: impl FnOnce(Scope) -> T) -> T {
        let (baked, clouds) = (
            self.baked.model().scene().unwrap(),
            self.clouds.each_ref().map(|it| it.at(Pose::IDENTITY)),
        );
        let own = self.mover.filter(|mover| mover.2);
        let own = own
            .map(|(body, velocity, _)| Mover::new(Item::Obstacle(body), velocity.length() * 1.001));
        let scope =
            Scope::itself().and_cloud(&clouds[0]).and_obstacles(&self.world).and_cell(&baked);
        run(scope
            .and_cloud(&clouds[1])
            .with_attachments(&self.tool)
            .excusing(&self.excused)
            .with_movers(own.as_slice()))
    }
}

/// Follows the gap of every pair of pieces.
pub struct Judge {
    /// The robot's pieces: the limb that carries each, and its figure there.
    own: Vec<(usize, Figure)>,
    /// Those in the world, then the ball that moves, then what stands still; and how far each has moved in all.
    figures: Vec<(Figure, f64)>,
    pairs: Vec<Pair>,
    places: Vec<DAffine3>,
    margin: f64,
    /// The least gap above the margin of a pair that began well outside it.
    pub nearest: f64,
}

struct Pair {
    figures: [usize; 2],
    began: f64,
    floor: f64,
    /// It need not be measured until its figures have moved this far in all.
    safe_until: f64,
    /// The gap and its direction when it was last measured in full.
    last: (f64, DVec3),
}

#[derive(Debug, PartialEq)]
pub enum Ruling {
    Fine,
    /// The ball that moves is so near the margin that the guard may take it to be inside.
    Nearing,
    /// It has come within the margin.
    Reached,
    Entered(String),
}

impl Judge {
    /// Pairs that begin within `doubt` of the margin, or inside it, may come nearer by `leave`.
    pub fn new(
        machine: &Machine,
        cell: &Cell,
        positions: &[f64],
        margin: f64,
        [doubt, leave]: [f64; 2],
    ) -> Self {
        let limbs = machine.limbs.iter().enumerate();
        let mut own: Vec<_> =
            limbs.filter_map(|(index, limb)| Some((index, limb.figure.clone()?))).collect();
        own.push((machine.limbs.len() - 1, cell.tool_figure.clone()));
        let mover = Figure::ball(DVec3::splat(AWAY.into()), MOVER_RADIUS.into());
        let all =
            own.iter().map(|own| own.1.clone()).chain([mover]).chain(cell.still.iter().cloned());
        let figures: Vec<_> = all.map(|figure| (figure, 0.0)).collect();

        let robot = machine.model.robot();
        let place = |link| {
            own.iter()
                .position(|own| Some(&*machine.limbs[own.0].name) == robot.link_name(link))
                .unwrap()
        };
        let (tool, count) = (own.len() - 1, figures.len());
        let links = robot.pairs().map(|pair| pair.map(place));
        let held = (0..tool - 1).map(|link| [link, tool]);
        let outside = (0..=tool).flat_map(|own| (tool + 1..count).map(move |other| [own, other]));
        let last = (f64::MAX, DVec3::X);
        let pair = |figures| Pair { figures, began: 0.0, floor: margin, safe_until: 0.0, last };
        let pairs = links.chain(held).chain(outside).map(pair).collect();
        let mut judge = Self { own, figures, pairs, places: Vec::new(), margin, nearest: f64::MAX };
        judge.move_to(machine, cell, positions);
        for pair in &mut judge.pairs {
            let [a, b] = pair.figures.map(|at| &judge.figures[at].0);
            pair.began = a.gap(b).0;
            if pair.figures[1] == judge.own.len() {
                pair.floor = margin + leave;
            } else if pair.began < margin + doubt {
                pair.floor = margin.min(pair.began - leave);
            }
        }
        judge
    }

    pub fn began_inside(&self) -> bool {
        self.pairs.iter().any(|pair| pair.floor < self.margin)
    }

    fn move_to(&mut self, machine: &Machine, cell: &Cell, positions: &[f64]) {
        machine.pose(positions, &mut self.places);
        for ((limb, local), (figure, moved)) in self.own.iter().zip(&mut self.figures) {
            *moved += figure.place(local, self.places[*limb]);
        }
        if let Some((body, ..)) = cell.mover {
            let (figure, moved) = &mut self.figures[self.own.len()];
            *moved += figure.place(
                &Figure::ball(DVec3::ZERO, 0.0),
                affine(cell.world.body(body).unwrap().pose()),
            );
        }
    }

    pub fn rule(&mut self, machine: &Machine, cell: &Cell, positions: &[f64]) -> Ruling {
        self.move_to(machine, cell, positions);
        let mut ruling = Ruling::Fine;
        for pair in &mut self.pairs {
            let [(a, moved_a), (b, moved_b)] = pair.figures.map(|at| &self.figures[at]);
            if moved_a + moved_b < pair.safe_until {
                continue;
            }
            // The last direction will do while it shows half of the room that it did.
            let mut gap = a.gap_along(b, pair.last.1);
            if !(gap - pair.floor > 0.5 * (pair.last.0 - pair.floor)) {
                pair.last = a.gap(b);
                gap = pair.last.0;
            }
            pair.safe_until = moved_a + moved_b + gap - pair.floor;
            if pair.began > self.margin + 0.02 {
                self.nearest = self.nearest.min(gap - self.margin);
            }
            if gap < pair.floor && pair.figures[1] == self.own.len() {
                if gap < self.margin {
                    return Ruling::Reached;
                }
                ruling = Ruling::Nearing;
            } else if gap < pair.floor {
                let Pair { figures, began, floor, .. } = pair;
                return Ruling::Entered(format!(
                    "{figures:?} began at {began}, and is at {gap} below {floor}"
                ));
            }
        }
        ruling
    }
}
