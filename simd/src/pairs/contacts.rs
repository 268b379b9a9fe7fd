//! The narrow phase on every core.

use alloc::{vec, vec::Vec};

use standoff_core::bulk::{BulkError, PairFinder};
use standoff_core::internal::{ROUNDING, SAFE_SQUARES, contact};
use standoff_core::{Body, BodyHandle, Contact, Pose, Scene, Shape, Solid, SolidKind, Vec3};

use crate::threads;

/// Pairs for one job: about a millisecond of work.
const PAIRS_PER_JOB: usize = 1024;

/// Jobs for one round, after which their contacts are gathered so that few are held twice.
const JOBS_IN_ROUND: usize = 64;

/// What the narrow phase reads of a body. Pairs reach for bodies at random, and these fit the cache
/// far better than a world's slots do.
#[derive(Clone, Copy)]
struct Member<'s> {
    handle: BodyHandle,
    pose: Pose,
    shape: Form<'s>,
}

#[derive(Clone, Copy)]
enum Form<'s> {
    Copied(Solid),
    Borrowed(&'s Shape<'s>),
}

impl<'s> Member<'s> {
    /// The shape. A solid's is made in `place`.
    fn shape<'p>(&self, place: &'p mut Option<Shape<'s>>) -> &'p Shape<'s> {
        match self.shape {
            Form::Copied(solid) => place.insert(solid.into()),
            Form::Borrowed(shape) => shape,
        }
    }

    fn contact(&self, other: &Self, margin: f32) -> Option<Contact> {
        let (mut first, mut second) = (None, None);
        let (a, b) = (self.shape(&mut first), other.shape(&mut second));
        contact((self.handle, &a.at(self.pose)), (other.handle, &b.at(other.pose)), margin)
    }
}

/// A body's position, and half of the distance beyond which it is clear of its like. That is infinity
/// for anything but a ball.
#[derive(Clone, Copy)]
struct Ball(Vec3, f32);

impl Ball {
    fn new(body: &Body, margin: f32) -> Self {
        // The allowance is wider than the solver's, so only pairs that it would leave out are skipped.
        let radius = match body.shape() {
            Shape::Solid(solid) if let SolidKind::Sphere { radius } = solid.kind() => radius,
            _ => f32::INFINITY,
        };
        Self(body.pose().position(), (radius + 0.5 * margin) * (1.0 + 16.0 * ROUNDING))
    }

    /// Half of the balls whose boxes touch are apart, and this finds them with no branch.
    fn is_clear_of(self, other: Self) -> bool {
        let (squared, reach) = ((other.0 - self.0).length_squared(), self.1 + other.1);
        (squared > reach * reach) & SAFE_SQUARES.contains(&squared)
    }
}

/// Every contact within `margin`, in the bodies' order: `finder`'s broad phase, then the narrow phase
/// on every core.
///
/// ```
/// use standoff_core::{Body, Pose, Solid, World};
/// use standoff_simd::{SimdPairFinder, contacts};
///
/// let mut world = World::new();
/// for x in [0.0, 2.5, 9.0] {
///     world.add(Body::new(Solid::sphere(1.0)?, Pose::at([x, 0.0, 0.0])?))?;
/// }
/// let near = contacts(&world, &mut SimdPairFinder::new(), 1.0)?;
/// assert_eq!((near.len(), near[0].separation.value), (1, 0.5));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn contacts(
    scene: &Scene,
    finder: &mut dyn PairFinder,
    margin: f32,
) -> Result<Vec<Contact>, BulkError> {
    let count = scene.bodies().size_hint().1.unwrap_or(0);
    let (mut members, mut proxies) = (Vec::with_capacity(count), Vec::with_capacity(count));
    let mut balls = Vec::with_capacity(count);
    for ((handle, body), (_, proxy)) in scene.bodies().zip(scene.proxies(margin)?) {
        let shape = match body.shape() {
            Shape::Solid(solid) => Form::Copied(*solid),
            shape => Form::Borrowed(shape),
        };
        members.push(Member { handle, pose: body.pose(), shape });
        balls.push(Ball::new(body, margin));
        proxies.push(proxy);
    }
    let mut pairs = super::bodies::among(scene, &proxies, finder)?;
    let mut kept = 0;
    for index in 0..pairs.len() {
        let pair = pairs[index];
        pairs[kept] = pair;
        kept += usize::from(!balls[pair.a as usize].is_clear_of(balls[pair.b as usize]));
    }
    pairs.truncate(kept);
    pairs.sort_unstable_by_key(|pair| u64::from(pair.a) << 32 | u64::from(pair.b));

    let (mut contacts, mut found) = (Vec::new(), vec![Vec::new(); JOBS_IN_ROUND]);
    for round in pairs.chunks(JOBS_IN_ROUND * PAIRS_PER_JOB) {
        threads::for_each(
            round.chunks(PAIRS_PER_JOB).zip(&mut found),
            Vec::new,
            |gathered, (pairs, found)| {
                // In a loop of their own, the reads that miss the cache overlap.
                gathered.extend(
                    pairs.iter().map(|pair| [members[pair.a as usize], members[pair.b as usize]]),
                );
                found.extend(gathered.iter().filter_map(|[a, b]| a.contact(b, margin)));
                gathered.clear();
            },
        );
        contacts.reserve(found.iter().map(Vec::len).sum());
        found.iter_mut().for_each(|found| contacts.append(found));
    }
    Ok(contacts)
}
