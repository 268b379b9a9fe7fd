//! The broad phase.

use pollster::block_on;
use standoff_core::bulk::{BulkError, PairFinder};
use standoff_core::{Aabb, Pair, Proxy, Vec3};
use standoff_gpu::{Gpu, GpuPairFinder, interop};
use standoff_tests::Rng;
use standoff_tests::layouts::{Layout, brute_force, brute_force_between, with_random_layers};

use crate::{contents, gpu, is_pending_at_first, own_gpu, target};

fn finder(gpu: &Gpu) -> GpuPairFinder {
    GpuPairFinder::new(gpu).unwrap()
}

fn sorted_pairs(finder: &mut GpuPairFinder, proxies: &[Proxy]) -> Vec<Pair> {
    let mut pairs = vec![Pair::default()];
    finder.pairs(proxies, &mut pairs).unwrap();
    pairs.sort_unstable();
    pairs
}

fn cube(center: Vec3, half: f32) -> Proxy {
    Aabb::new(center - Vec3::splat(half), center + Vec3::splat(half)).unwrap().into()
}

#[test]
#[ignore = "needs a GPU adapter: a card, or mesa-vulkan-drivers"]
fn every_layout_equals_brute_force() {
    let mut finder = finder(gpu());
    for layout in Layout::ALL {
        for count in [5000, 0, 1, 2, 3, 8, 64, 257, 2049] {
            let plain = layout.proxies(count, 1);
            for proxies in [with_random_layers(&plain, 2), plain] {
                let expected = brute_force(&proxies);
                assert!(count < 2000 || expected.len() > 100, "{layout:?} is too sparse");
                assert!(sorted_pairs(&mut finder, &proxies) == expected, "{layout:?} {count}");
            }
        }
    }
}

#[test]
#[ignore = "needs a GPU adapter: a card, or mesa-vulkan-drivers"]
fn two_sets_equal_brute_force() {
    let (mut finder, mut pairs) = (finder(gpu()), Vec::new());
    for layout in Layout::ALL {
        let proxies = with_random_layers(&layout.proxies(4000, 3), 4);
        for split in [0, 1, 1500, 3999, 4000] {
            let (a, b) = proxies.split_at(split);
            finder.pairs_between(a, b, &mut pairs).unwrap();
            pairs.sort_unstable();
            assert!(pairs == brute_force_between(a, b), "{layout:?} {split}");
        }
    }
}

#[test]
#[ignore = "needs a GPU adapter: a card, or mesa-vulkan-drivers"]
fn denormals_zeros_and_the_largest_numbers_compare_exactly() {
    let sizes = [0.0, 1e-45, 3e-45, 1e-40, f32::MIN_POSITIVE, 1.0, 1e30, f32::MAX];
    let mut rng = Rng(5);
    let mut corner =
        || Vec3::from([(); 3].map(|()| sizes[rng.below(8)] * [1.0, -1.0][rng.below(2)]));
    let proxies: Vec<Proxy> =
        (0..1500).map(|_| Aabb::around([corner(), corner()]).unwrap().into()).collect();
    let expected = brute_force(&proxies);
    assert!((200_000..900_000).contains(&expected.len()));
    assert!(sorted_pairs(&mut finder(gpu()), &proxies) == expected);
}

#[test]
#[ignore = "needs a GPU adapter: a card, or mesa-vulkan-drivers"]
fn identical_boxes_give_more_pairs_than_a_binding_holds() {
    const COUNT: u32 = 6000;
    let pairs = sorted_pairs(&mut finder(gpu()), &[cube(Vec3::ZERO, 1.0); COUNT as usize]);
    assert_eq!(pairs.len(), 17_997_000);
    assert!(
        pairs.into_iter().eq((0..COUNT).flat_map(|a| (a + 1..COUNT).map(move |b| Pair { a, b })))
    );
}

#[test]
#[ignore = "needs a GPU adapter: a card, or mesa-vulkan-drivers"]
fn one_floor_pairs_with_a_million_boxes_beside_a_stray_one() {
    const SIDE: u32 = 1000;
    let floor = Aabb::new([-1e4, -1e4, -1.0], [1e4, 1e4, 0.0]).unwrap();
    let mut proxies = vec![floor.into()];
    // Out of order, so that only the sort can bring neighbours together.
    let cells = (0..SIDE * SIDE).map(|index| index * 3001 % (SIDE * SIDE));
    proxies.extend(
        cells.map(|at| cube(Vec3::new((at % SIDE) as f32, (at / SIDE) as f32, 0.25), 0.25)),
    );
    proxies.push(cube(Vec3::splat(1e30), 1.0));
    let pairs = sorted_pairs(&mut finder(gpu()), &proxies);
    assert!(pairs.into_iter().eq((1..=SIDE * SIDE).map(|b| Pair { a: 0, b })));
}

#[test]
#[ignore = "needs a GPU adapter: a card, or mesa-vulkan-drivers"]
fn small_bindings_page_the_pairs_and_refuse_too_many_boxes() {
    let mut finder = finder(&own_gpu(Some(1 << 16)));
    let refusal = finder.pairs(&Layout::Uniform.proxies(5000, 6), &mut Vec::new());
    assert!(matches!(refusal, Err(BulkError::TooLarge { limit: 65_536, .. })), "{refusal:?}");
    let mut rng = Rng(7);
    let crowd: Vec<_> = (0..1500).map(|_| cube(rng.vector(0.0, 4.0), 1.0)).collect();
    assert!(sorted_pairs(&mut finder, &crowd) == brute_force(&crowd));
}

#[test]
#[ignore = "needs a GPU adapter: a card, or mesa-vulkan-drivers"]
fn pairs_stay_in_a_buffer_on_the_users_device() {
    let gpu = own_gpu(None);
    let (mut finder, proxies) = (finder(&gpu), Layout::Clusters.proxies(3000, 8));
    let expected = brute_force(&proxies);
    let bytes = size_of_val(&expected[..]);

    let refusal = block_on(interop::pairs(&mut finder, &proxies, &target(&gpu, 64)));
    assert_eq!(refusal, Err(BulkError::TooLarge { needed: bytes as u64, limit: 64 }));
    let buffer = target(&gpu, bytes);
    assert_eq!(block_on(interop::pairs(&mut finder, &proxies, &buffer)), Ok(expected.len()));
    let mut pairs: Vec<Pair> = contents(&gpu, &buffer);
    pairs.sort_unstable();
    assert!(pairs == expected);
    assert_eq!(finder.device_time(), None);

    buffer.destroy();
    let refusal = block_on(interop::pairs(&mut finder, &proxies, &buffer));
    assert!(matches!(refusal, Err(BulkError::Device(_))), "{refusal:?}");
    assert!(sorted_pairs(&mut finder, &proxies) == expected);
}

#[test]
#[ignore = "needs a GPU adapter: a card, or mesa-vulkan-drivers"]
fn an_async_call_yields_and_may_be_dropped() {
    let (mut finder, mut pairs) = (finder(gpu()), Vec::new());
    let large = Layout::Uniform.proxies(100_000, 9);
    assert!((0..10).any(|_| is_pending_at_first(finder.pairs_async(&large, &mut pairs))));
    let small = Layout::Uniform.proxies(500, 9);
    assert!(sorted_pairs(&mut finder, &small) == brute_force(&small));
}

#[test]
#[ignore = "needs a GPU adapter: a card, or mesa-vulkan-drivers"]
fn a_destroyed_device_is_an_error() {
    let gpu = own_gpu(None);
    let (mut finder, proxies) = (finder(&gpu), Layout::Grid.proxies(100, 10));
    assert!(!sorted_pairs(&mut finder, &proxies).is_empty());
    interop::device(&gpu).0.destroy();
    for _ in 0..2 {
        let outcome = finder.pairs(&proxies, &mut Vec::new());
        assert!(matches!(outcome, Err(BulkError::Device(_))), "{outcome:?}");
    }
}
