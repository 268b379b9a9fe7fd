//! Margins that differ from pair to pair.

use standoff_core::robot::{Item, Margins, Scope, Stop};
use standoff_core::{Body, Error, Pose, Solid, World};
use standoff_import::robot::{RobotModel, RobotReader};
use standoff_tests::Rng;

use crate::{ball, joint, link, urdf, with_checker};

/// Balls of radius 0.1. `a` is at zero, `b` and `c` slide along X, and `ring` circles `a` 8 mm from it.
fn rail() -> RobotModel {
    let ring = r#"<origin xyz="0 0.208 0"/><geometry><sphere radius="0.1"/></geometry>"#;
    let elements = [
        ball("a"),
        ball("b"),
        ball("c"),
        link("ring", ring),
        joint("b", "prismatic", ["a", "b"], ""),
        joint("c", "prismatic", ["a", "c"], ""),
        joint("ring", "revolute", ["a", "ring"], ""),
    ];
    let reader = ["b", "c", "ring"]
        .iter()
        .fold(RobotReader::new(), |reader, &link| reader.enabling("a", link));
    reader.disabling("b", "ring").disabling("c", "ring").read_str(&urdf(&elements), ".").unwrap()
}

#[test]
fn each_pair_is_held_to_its_own_margin() {
    let model = rail();
    let robot = model.robot();
    let [a, b, c, ring] = ["a", "b", "c", "ring"].map(|name| robot.link(name).unwrap());
    let mut cell = World::new();
    let post = cell.add(Body::new(Solid::sphere(0.1).unwrap(), Pose::at([1.5, 0.0, 0.0]).unwrap()));
    let (post, link) = (Item::Obstacle(post.unwrap()), Item::Link);
    let (rng, mut within) = (&mut Rng(1), 0);
    for _ in 0..1000 {
        let [given, itself, padding, of_links, of_post] = [(); 5].map(|()| rng.range(0.0, 0.9));
        let (padded, pairs) =
            ([(b, padding)], [([link(c), link(a)], of_links), ([post, link(c)], of_post)]);
        let margins = Margins::new().for_itself(itself).with_padding(&padded).for_pairs(&pairs);
        let scope = Scope::itself().and_obstacles(&cell).with_margins(&margins);
        let (x, y) = (rng.range(-2.0, 2.0), rng.range(-2.0, 2.0));
        let mut found = Vec::new();
        with_checker(&robot, |checker| {
            checker.all_within(&[x, y, 0.0], given, &scope, |pair| found.push(pair))
        })
        .unwrap();
        for (pair, centers, margin) in [
            ([link(a), link(b)], x, itself + padding),
            ([link(b), link(c)], x - y, itself + padding),
            ([link(a), link(c)], y, of_links),
            ([link(a), link(ring)], 0.208, itself),
            ([link(b), post], x - 1.5, given + padding),
            ([link(c), post], y - 1.5, of_post),
            ([link(a), post], 1.5, given),
        ] {
            let spare = centers.abs() - 0.2 - margin;
            assert!(spare.abs() < 1e-4 || found.contains(&pair) == (spare < 0.0), "{pair:?}");
            within += usize::from(spare < 0.0);
        }
    }
    assert!((2100..4900).contains(&within), "{within}");
}

#[test]
fn a_tight_pair_keeps_the_margin_that_baking_offers_only_on_request() {
    let model = rail();
    let [tight] = model.tight_pairs() else { panic!("{:?}", model.tight_pairs()) };
    assert!(tight.links == ["a", "ring"] && (tight.largest_gap - 0.008).abs() < 1e-5);
    assert!((tight.margin - 0.004).abs() < 1e-5);

    let robot = model.model_file().robot().unwrap();
    let [a, b, ring] = ["a", "b", "ring"].map(|name| robot.link(name).unwrap());
    assert!(robot.tight_pairs().eq([([a, ring], tight.margin)]));
    let eased = Margins::new().easing_tight_pairs();
    let (scope, from) = (Scope::itself().with_margins(&eased), [1.0, -1.0, 0.0]);
    with_checker(&robot, |checker| {
        assert_eq!(
            checker.first_within(&from, 0.05, &Scope::itself()),
            Ok(Some([a, ring].map(Item::Link)))
        );
        assert_eq!(checker.first_within(&from, 0.05, &scope), Ok(None));
        // The other pairs still keep the whole margin, so `b` stops at 0.25.
        let motion = checker.check_motion(&from, &[0.0, -1.0, 0.1], 0.05, &scope, 1000).unwrap();
        assert_eq!(
            (motion.stop, motion.began_within),
            (Some(Stop::Blocked([a, b].map(Item::Link))), None)
        );
        assert!((0.749..0.75).contains(&motion.clear_until), "{motion:?}");
    });
}

#[test]
fn a_margin_that_is_no_distance_is_an_error() {
    let model = rail();
    let a = model.robot().link("a").unwrap();
    for bad in [f32::NAN, -0.01, f32::INFINITY] {
        // A pair's own margin may be negative, and must only be finite.
        let (padding, pairs, new) = ([(a, bad)], [([Item::Link(a); 2], bad / 0.0)], Margins::new());
        for margins in [
            new.for_itself(bad),
            new.for_obstacles(bad),
            new.with_padding(&padding),
            new.for_pairs(&pairs),
        ] {
            let (scope, pose) = (Scope::itself().with_margins(&margins), [1.0, -1.0, 0.0]);
            with_checker(&model.robot(), |checker| {
                assert!(checker.first_within(&pose, 0.0, &scope).is_err());
                assert!(checker.check_motion(&pose, &pose, 0.0, &scope, 10).is_err());
            });
        }
    }
    let unknown = [(standoff_core::baked::v1::link_id(9), 0.1)];
    let margins = Margins::new().with_padding(&unknown);
    let scope = Scope::itself().with_margins(&margins);
    assert_eq!(
        with_checker(&model.robot(), |checker| checker.first_within(&[0.0; 3], 0.0, &scope)),
        Err(Error::BadIndex)
    );
}
