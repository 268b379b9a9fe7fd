//! Baked robots among hostile obstacles.

use standoff_core::robot::{Attachment, Checker, Item, Robot, Scope, Slot};
use standoff_core::{Body, Pose, Vec3, World};

use crate::numbers::{cases, no_nan};

mod panda {
    include!("../../../firmware-example/panda/model.rs");
}

mod pendulum {
    include!("../../../core/tests/data/pendulum_v1.rs");
}

#[test]
fn an_obstacle_in_the_base_is_never_clear() {
    let mut answered = 0;
    cases(4000, |it| {
        // The local origin of the pendulum's first link is inside it, whatever the joints.
        let (robot, base) = (&pendulum::ROBOT, it.pose());
        let (obstacle, mut cell) = (it.probe_at(base.position()), World::new());
        let handle = cell.add(Body::new(obstacle.shape.clone(), obstacle.pose)).unwrap();
        let scope = Scope::obstacles(&cell).with_base(base);
        let mut storage = [Slot::EMPTY; pendulum::SLOTS];
        let mut checker = Checker::new(robot, &mut storage).unwrap();
        let (joints, margin) = ([it.number()], [0.0, it.number()][it.rng.below(2)]);

        let mut pairs = Vec::new();
        if checker.all_within(&joints, margin, &scope, |pair| pairs.push(pair)).is_ok() {
            answered += 1;
            let pair = [Item::Link(pendulum::link::STAND), Item::Obstacle(handle)];
            assert!(pairs.contains(&pair), "{base:?} {obstacle:?}");
        }
        assert_ne!(checker.first_within(&joints, margin, &scope), Ok(None));
        if let Ok(nearest) = no_nan(checker.clearance(&joints, &scope), (base, &obstacle)) {
            assert!(nearest.is_some_and(|it| it.separation.lower <= 0.0), "{base:?} {obstacle:?}");
        }
        if let Ok(motion) = checker.check_motion(&joints, &[it.number()], margin, &scope, 20) {
            let warned = !motion.is_clear();
            assert!(
                no_nan(motion, &obstacle).clear_until <= 1.0 && warned,
                "{base:?} {obstacle:?}"
            );
        }
    });
    assert!(answered > 1000, "{answered}");
}

#[test]
fn a_held_shape_that_meets_an_obstacle_is_never_clear() {
    let robots: [&Robot; 2] = [&pendulum::ROBOT, &panda::ROBOT];
    cases(1500, |it| {
        let robot = robots[it.rng.below(2)];
        let mut storage = vec![Slot::EMPTY; robot.slots_needed()];
        assert!(Checker::new(robot, &mut storage[1..]).is_err());
        let mut checker = Checker::new(robot, &mut storage).unwrap();
        let [from, to] = [(); 2].map(|()| Vec::from_iter(robot.joints().map(|_| it.number())));

        let (base, held) = (it.pose(), it.probe_at(Vec3::ZERO));
        let (obstacle, mut cell) = (it.probe_at(base.position()), World::new());
        let handle = cell.add(Body::new(obstacle.shape.clone(), obstacle.pose)).unwrap();
        let links: Vec<_> = robot.links().map(|(link, _)| link).collect();
        let attachments = [
            Attachment::new(links[0], held.shape.clone(), Pose::IDENTITY),
            Attachment::new(links[it.rng.below(links.len())], it.probe().shape, it.pose()),
        ];
        let scope =
            Scope::itself().and_obstacles(&cell).with_base(base).with_attachments(&attachments);

        let (mut pairs, given) = (Vec::new(), (&from, base, &attachments, &obstacle));
        if checker.all_within(&from, 0.0, &scope, |pair| pairs.push(pair)).is_ok() {
            assert!(from.iter().all(|joint| joint.is_finite()));
            assert!(pairs.contains(&[Item::Attachment(0), Item::Obstacle(handle)]), "{given:?}");
        }
        if let Ok(nearest) = no_nan(checker.clearance(&from, &scope), given) {
            assert!(nearest.is_some_and(|it| it.separation.lower <= 0.0), "{given:?}");
        }
        no_nan(checker.link_pose(&from, links[links.len() - 1], &scope).ok(), given);
        if let Ok(motion) = no_nan(checker.check_motion(&from, &to, 0.0, &scope, 5), given) {
            assert!(!motion.is_clear(), "{given:?}");
        }
        assert!(checker.clearance(&[], &scope).is_err());
    });
}

#[test]
fn a_swing_through_an_obstacle_of_any_size_is_not_clear() {
    cases(2000, |it| {
        // At a quarter turn, this point is inside the rod.
        let (obstacle, mut cell) = (it.probe_at(Vec3::new(0.0, 0.6, 0.0)), World::new());
        cell.add(Body::new(obstacle.shape.clone(), obstacle.pose)).unwrap();
        let mut storage = [Slot::EMPTY; pendulum::SLOTS];
        let mut checker = Checker::new(&pendulum::ROBOT, &mut storage).unwrap();
        let motion =
            checker.check_motion(&[0.0], &[3.0], 0.0, &Scope::obstacles(&cell), 100).unwrap();
        assert!(
            motion.clear_until < 0.53 || motion.began_within.is_some(),
            "{motion:?} {obstacle:?}"
        );
    });
}
