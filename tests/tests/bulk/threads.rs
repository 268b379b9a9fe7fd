//! The number of threads changes no result.

use standoff_core::bulk::{PairFinder, RayCaster};
use standoff_core::{Mask, Mesh, Node, Ray, Vec3, internal};
use standoff_simd::{SimdCaster, SimdPairFinder};
use standoff_tests::layouts::Layout;
use standoff_tests::{Rng, shapes};

fn on_threads<T: Send>(count: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(count).build().unwrap().install(work)
}

#[test]
fn a_tree_built_on_threads_is_the_one_built_with_no_allocator() {
    let (vertices, blob) = shapes::blob_data(70, Vec3::new(1.0, 30.0, 0.2), 0.3);
    // Triangles that all coincide can only be halved.
    for triangles in [vec![blob[0]; 9000], blob] {
        let mut storage = vec![Node::EMPTY; Node::needed(triangles.len())];
        let borrowed = Mesh::borrowed(&vertices, &triangles, &mut storage).unwrap();
        let nodes = |mesh: &Mesh| format!("{:?}", internal::mesh_nodes(mesh).unwrap());
        for threads in [2, 7] {
            let owned = on_threads(threads, || Mesh::new(vertices.clone(), triangles.clone()));
            assert!(nodes(&owned.unwrap()) == nodes(&borrowed), "{threads} threads");
        }
    }
}

#[test]
fn a_caster_built_on_threads_gives_the_same_hits() {
    let (world, rng) = (shapes::world_of(shapes::blob(70, Vec3::splat(1.0), 0.3)), &mut Rng(1));
    let rays: Vec<_> = (0..5000)
        .map(|_| Ray::new(rng.vector(-1.5, 1.5), rng.direction(), f32::INFINITY).unwrap())
        .collect();
    let [one, many] = [1, 5].map(|threads| {
        let mut hits = vec![None; rays.len()];
        on_threads(threads, || SimdCaster::new(&world)?.cast(&rays, Mask::ALL, &mut hits)).unwrap();
        hits
    });
    assert!(one.iter().flatten().count() > 1000);
    assert!(one == many);
}

#[test]
fn pairs_found_on_threads_are_the_same() {
    for layout in Layout::ALL {
        let proxies = layout.proxies(70_001, 1);
        let [one, many] = [1, 5].map(|threads| {
            let mut pairs = Vec::new();
            on_threads(threads, || SimdPairFinder::new().pairs(&proxies, &mut pairs)).unwrap();
            pairs.sort_unstable();
            pairs
        });
        assert!(!one.is_empty() && one == many, "{layout:?}");
    }
}
