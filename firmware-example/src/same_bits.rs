//! Digests of many answers, which every processor must reproduce bit for bit.
//!
//! The image that measures and the test `same_bits` both compile this file and compare with
//! [`EXPECTED`]. A change to core that moves any bit must update it.

use standoff_core::bsp::{Affine, FixedBsp, Polygon};
use standoff_core::robot::{Checker, Item, Scope, Slot, Stop};
use standoff_core::{
    Body, Compound, Error, FixedWorld, Hull, Mask, Mesh, Node, Part, Ray, Separation, Shape, Solid,
    Vec3,
};

use super::panda::{self, link};
use super::random::Random;

/// What each digest covers, and its value.
pub const EXPECTED: [(&str, u32); 6] = [
    ("robot", 1917594031),
    ("separations", 1722017104),
    ("rays", 3500572127),
    ("pairs", 4146196514),
    ("masses", 1323122658),
    ("bsp", 3452114893),
];

/// The poses that are timed and digested.
pub const POSES: u32 = 2000;

/// The self-collision margin, in metres.
pub const MARGIN: f32 = 0.01;

/// The pairs that the baked model checks although its SRDF does not.
pub const WRIST: [[Item; 2]; 2] = [
    [Item::Link(link::PANDA_LINK5), Item::Link(link::PANDA_HAND)],
    [Item::Link(link::PANDA_LINK5), Item::Link(link::PANDA_LINK7)],
];

/// FNV-1a over words.
struct Digest(u32);

impl Digest {
    fn word(&mut self, word: usize) {
        self.0 = (self.0 ^ word as u32).wrapping_mul(0x0100_0193).rotate_left(5);
    }

    fn numbers(&mut self, numbers: &[f32]) {
        numbers.iter().for_each(|number| self.word(number.to_bits() as usize));
    }

    fn vectors(&mut self, vectors: &[Vec3]) {
        vectors.iter().for_each(|vector| self.numbers(&vector.to_array()));
    }

    fn separation(&mut self, found: &Separation) {
        self.numbers(&[found.value, found.lower, found.upper]);
        self.vectors(&[found.normal, found.point_a, found.point_b]);
    }

    fn pair(&mut self, pair: Option<[Item; 2]>) {
        pair.into_iter().flatten().for_each(|item| {
            self.word(if let Item::Link(link) = item { link.index() } else { 99 })
        });
    }
}

/// The digests, in the order of [`EXPECTED`].
pub fn digests() -> Result<[u32; 6], Error> {
    let mut digests = [(); 6].map(|()| Digest(0x811c_9dc5));
    let [of_robot, of_shapes @ .., of_bsp] = &mut digests;
    robot(of_robot)?;
    shapes(of_shapes)?;
    bsp(of_bsp)?;
    Ok(digests.map(|digest| digest.0))
}

fn robot(digest: &mut Digest) -> Result<(), Error> {
    let (mut storage, mut random) = ([Slot::EMPTY; panda::SLOTS], Random(1));
    let mut checker = Checker::new(&panda::ROBOT, &mut storage)?;
    let mut last = [0.0; panda::JOINTS];
    for index in 0..POSES {
        let joints = random.joints::<{ panda::JOINTS }>(&panda::ROBOT);
        digest.pair(checker.first_within(&joints, MARGIN, &Scope::itself().excusing(&WRIST))?);
        checker
            .clearance(&joints, &Scope::itself())?
            .inspect(|nearest| digest.separation(&nearest.separation));
        if index % 20 == 1 {
            let motion = checker.check_motion(&last, &joints, MARGIN, &Scope::itself(), 30)?;
            digest.numbers(&[motion.clear_until]);
            digest.pair(if let Some(Stop::Blocked(pair)) = motion.stop {
                Some(pair)
            } else {
                None
            });
        }
        last = joints;
    }
    Ok(())
}

fn shapes([separations, rays, pairs, masses]: &mut [Digest; 4]) -> Result<(), Error> {
    const FACES: [[u32; 3]; 4] = [[0, 2, 1], [0, 1, 3], [1, 2, 3], [2, 0, 3]];
    let mut random = Random(2);
    for _ in 0..4 {
        let size @ [x, y, z] = random.vector(0.3, 1.2);
        let corners = [Vec3::splat(-0.3), Vec3::X * x, Vec3::Y * y, Vec3::Z * z];
        let mut nodes = [Node::EMPTY; Node::needed(FACES.len())];
        let parts = [
            Part::new(Solid::cone(x, y)?, random.pose(0.5)?),
            Part::new(Solid::ellipsoid(size)?, random.pose(0.5)?),
        ];
        let solids = [
            Solid::sphere(x),
            Solid::capsule(y, z),
            Solid::cuboid(size),
            Solid::cylinder(x, z),
            Solid::cone(z, y),
            Solid::ellipsoid(size),
            Solid::wedge(x, y, z),
            Solid::torus(x + y, y),
        ];
        let others: [Shape; 3] = [
            Hull::borrowed(&corners, &FACES)?.into(),
            Mesh::borrowed(&corners, &FACES, &mut nodes)?.into_solid()?.into(),
            Compound::borrowed(&parts)?.into(),
        ];
        let mut world = FixedWorld::<11>::new();
        for shape in solids.into_iter().map(|solid| solid.map(Shape::from)).chain(others.map(Ok)) {
            let (_, mass) = world.add_with_density(Body::new(shape?, random.pose(1.5)?), 7.8)?;
            masses.numbers(&[mass.volume, mass.mass, mass.bounding_radius]);
            masses.numbers(mass.inertia.as_flattened());
            masses.vectors(&[mass.center_of_mass]);
        }
        for ((_, a), (_, b)) in world.bodies().flat_map(|a| world.bodies().map(move |b| (a, b))) {
            separations.separation(&a.posed().separation(&b.posed()));
            a.posed()
                .sweep(random.vector(-2.0, 2.0), &b.posed())?
                .inspect(|impact| separations.numbers(&[impact.distance]));
        }
        for _ in 0..300 {
            let origin = Vec3::from(random.vector(-4.0, 4.0));
            world.all_hits(
                &Ray::new(origin, Vec3::from(random.vector(-1.5, 1.5)) - origin, 20.0)?,
                Mask::ALL,
                |hit| {
                    rays.word(hit.body.index());
                    rays.vectors(&[hit.point, hit.normal, Vec3::X * hit.distance]);
                },
            );
        }
        world.contacts(0.1, |contact| {
            pairs.word(16 * contact.a.index() + contact.b.index());
            pairs.separation(&contact.separation);
        })?;
    }
    Ok(())
}

fn bsp(digest: &mut Digest) -> Result<(), Error> {
    let (mut tree, mut random) = (FixedBsp::<48>::new(), Random(3));
    let [a, b, c, d, e, f] = [0, 1, 2, 3, 4, 5]
        .map(|id| Polygon::new(id, [(); 3].map(|()| random.vector(-1.0, 1.0)), &Affine::IDENTITY));
    tree.build([a?, b?, c?, d?, e?, f?])?;
    for polygon in tree.back_to_front([3.0, 2.0, 1.0]).flatten() {
        digest.word(polygon.id() as usize);
        digest.vectors(polygon.points());
    }
    Ok(())
}
