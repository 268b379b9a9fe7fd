//! Every broad phase equals brute force.

use standoff_core::bulk::{PairFinder, ScalarPairFinder};
use standoff_core::{Aabb, Pair, Proxy, Vec3, World, pair_count};
use standoff_simd::SimdPairFinder;
use standoff_tests::layouts::{self, Layout};
use standoff_tests::{Rng, shapes};

fn finders() -> [Box<dyn PairFinder>; 3] {
    [
        Box::new(ScalarPairFinder::new()),
        Box::new(SimdPairFinder::new()),
        Box::new(SimdPairFinder::four_wide()),
    ]
}

fn sorted(finder: &mut dyn PairFinder, a: &[Proxy], b: Option<&[Proxy]>) -> Vec<Pair> {
    let mut pairs = vec![Pair::default()];
    match b {
        Some(b) => finder.pairs_between(a, b, &mut pairs).unwrap(),
        None => finder.pairs(a, &mut pairs).unwrap(),
    }
    pairs.sort_unstable();
    pairs
}

#[test]
fn every_layout_equals_brute_force() {
    for layout in Layout::ALL {
        for count in [0, 1, 2, 8, 9, 64, 65, 513, 3000] {
            let plain = layout.proxies(count, 1);
            let grown: Vec<_> = layouts::with_random_layers(&plain, 2)
                .iter()
                .map(|proxy| proxy.with_margin(0.5).unwrap())
                .collect();
            let few = &grown[..count / 30];
            let cases = [
                (&plain[..], None),
                (&grown, None),
                (&plain, Some(&grown[..])),
                (&plain, Some(few)),
                (few, Some(&plain)),
            ];
            for (a, b) in cases {
                let expected = b.map_or_else(
                    || layouts::brute_force(a),
                    |b| layouts::brute_force_between(a, b),
                );
                assert!(count < 3000 || expected.len() > 20, "{layout:?}");
                finders().iter_mut().for_each(|finder| {
                    assert_eq!(sorted(&mut **finder, a, b), expected, "{layout:?} {count}")
                });
            }
        }
    }
}

#[test]
fn extreme_coordinates_equal_brute_force() {
    let rng = &mut Rng(3);
    let mut corner = || {
        Vec3::from([(); 3].map(|()| {
            [1.0, -1.0][rng.below(2)] * [0.0, 1e-44, 1e-30, 1.0, 1e30, f32::MAX][rng.below(6)]
        }))
    };
    let proxies: Vec<_> =
        (0..700).map(|_| Aabb::around([corner(), corner()]).unwrap().into()).collect();
    finders().iter_mut().for_each(|finder| {
        assert_eq!(sorted(&mut **finder, &proxies, None), layouts::brute_force(&proxies))
    });
}

#[test]
fn identical_boxes_give_every_pair() {
    let proxies = vec![Proxy::from(Aabb::new([0.0; 3], [1.0; 3]).unwrap()); 6000];
    let mut pairs = Vec::new();
    for mut finder in finders() {
        finder.pairs(&proxies, &mut pairs).unwrap();
        let mut seen = vec![false; 6000 * 6000];
        assert!(pairs.iter().all(|pair| pair.a < pair.b
            && !std::mem::replace(&mut seen[(pair.a * 6000 + pair.b) as usize], true)));
        assert_eq!(pairs.len() as u64, pair_count(6000));
    }
}

#[test]
fn the_paths_agree_on_a_million_boxes() {
    let proxies = Layout::Uniform.proxies(1_000_000, 4);
    let [scalar, wide, narrow] = finders().map(|mut finder| sorted(&mut *finder, &proxies, None));
    assert!(scalar.len() > 1_000_000 && scalar == wide && scalar == narrow);
}

#[test]
fn the_threaded_narrow_phase_equals_core() {
    let (rng, mut world) = (&mut Rng(5), World::new());
    for _ in 0..600 {
        world.add(shapes::body(9.0, rng)).unwrap();
    }
    let mut expected = Vec::new();
    world.contacts(0.2, |contact| expected.push(contact)).unwrap();
    expected.sort_by_key(|contact| (contact.a, contact.b));
    assert!(expected.len() > 300);
    assert_eq!(standoff_simd::contacts(&world, &mut SimdPairFinder::new(), 0.2).unwrap(), expected);
}
