//! Painter's order against sight lines traced in f64, and the rules for polygons.

use std::collections::BTreeMap;

use standoff_core::bsp::{Affine, Bsp, FixedBsp, Polygon, Side, Thickness};
use standoff_core::{Error, Pose, Vec3, sin_cos};
use standoff_tests::Rng;

const THICKNESS: Thickness = Thickness::DEFAULT;
const SQUARE: [[f32; 3]; 4] =
    [[-1.0, -1.0, 0.0], [1.0, -1.0, 0.0], [1.0, 1.0, 0.0], [-1.0, 1.0, 0.0]];

fn polygon(id: u32, points: impl IntoIterator<Item = impl Into<Vec3>>) -> Polygon {
    Polygon::new(id, points, &Affine::IDENTITY).unwrap()
}

/// A square on the plane `X = x`, with its normal along +X.
fn wall(id: u32, x: f32) -> Polygon {
    polygon(id, SQUARE.map(|[y, z, _]| [x, y, z]))
}

fn cube<const N: usize>(first_id: u32, model: Affine) -> impl Iterator<Item = Polygon<N>> {
    (0..6).map(move |face| {
        let side = if face < 3 { 1.0 } else { -1.0 };
        let points = SQUARE.map(|[u, v, _]| {
            let mut point = [u * side, v, side];
            point.rotate_left(face % 3);
            point
        });
        Polygon::new(first_id + face as u32, points, &model).unwrap()
    })
}

fn crossing_boxes<const N: usize>(rng: &mut Rng, count: u32) -> Vec<Polygon<N>> {
    let mut model = || Affine::scaled(rng.pose(0.8), rng.vector(0.2, 0.9)).unwrap();
    (0..count).flat_map(|index| cube(6 * index, model())).collect()
}

/// Where a sight line meets a convex polygon, as a multiple of `direction`.
fn sight(points: &[Vec3], eye: Vec3, direction: Vec3) -> Option<f64> {
    let wide = |vector: Vec3| vector.to_array().map(f64::from);
    let from_eye = |point: Vec3| [0, 1, 2].map(|i| wide(point)[i] - wide(eye)[i]);
    let volume = |a: [f64; 3], b: [f64; 3], c: [f64; 3]| {
        (0..3)
            .map(|i| a[i] * (b[(i + 1) % 3] * c[(i + 2) % 3] - b[(i + 2) % 3] * c[(i + 1) % 3]))
            .sum::<f64>()
    };
    points[1..].windows(2).find_map(|edge| {
        let [a, b, c] = [points[0], edge[0], edge[1]].map(from_eye);
        let turns = [(a, b), (b, c), (c, a)].map(|(p, q)| volume(wide(direction), p, q));
        let within = turns.iter().all(|&turn| turn > 0.0) || turns.iter().all(|&turn| turn < 0.0);
        Some(volume(a, b, c) / turns.iter().sum::<f64>()).filter(|&along| within && along > 0.0)
    })
}

/// The last polygon painted over each sight line is the nearest, and no face gains or loses area.
fn assert_painted_right<const N: usize>(polygons: &[Polygon<N>], eyes: usize, aim: f32) {
    let mut tree = Bsp::<N>::new();
    let counts = tree.build(polygons.iter().copied()).unwrap();
    let mut rng = Rng(7);
    let mut hits = 0;
    for _ in 0..eyes {
        let eye = rng.vector(-3.0, 3.0);
        let painted: Vec<_> = tree.back_to_front(eye).flatten().collect();
        assert_eq!(painted.len(), counts.polygons);
        let firsts = |mut group: standoff_core::bsp::Group<N>| *group.next().unwrap();
        let mut reversed: Vec<_> = tree.front_to_back(eye).map(firsts).collect();
        reversed.reverse();
        assert!(tree.back_to_front(eye).map(firsts).eq(reversed));
        for _ in 0..50 {
            let direction = rng.vector(-aim, aim) - eye;
            let along = |polygon: &Polygon<N>| sight(polygon.points(), eye, direction);
            let nearest = polygons.iter().filter_map(along).reduce(f64::min);
            match (painted.iter().rev().find_map(|polygon| along(polygon)), nearest) {
                (Some(last), Some(nearest)) => {
                    assert!((last - nearest).abs() < 1e-4, "{last} against {nearest}");
                    hits += 1;
                }
                (last, nearest) => assert_eq!(last, nearest),
            }
        }
    }
    assert!(hits > eyes * 10, "only {hits} sight lines hit");

    let mut areas = BTreeMap::<u32, f32>::new();
    for piece in tree.back_to_front(Vec3::ZERO).flatten() {
        *areas.entry(piece.id()).or_default() += piece.area();
    }
    for whole in polygons {
        let (sum, area) = (areas[&whole.id()], whole.area());
        assert!((sum - area).abs() <= 1e-4 * area + 1e-8, "{sum} against {area}");
    }
}

#[test]
fn boxes_that_pass_through_each_other_are_painted_right() {
    assert_painted_right(&crossing_boxes::<8>(&mut Rng(1), 6), 100, 1.5);
    // Enough for extra planes, and with so few corners that polygons must be clipped.
    assert_painted_right(&crossing_boxes::<4>(&mut Rng(2), 90), 10, 1.5);
}

#[test]
fn triangles_that_overlap_in_a_cycle_are_painted_right() {
    let blade = |id: u32| {
        let (sin, cos) = sin_cos(id as f32 * std::f32::consts::TAU / 3.0);
        let points = [[-1.5, 0.1, -0.2], [-1.5, 0.9, -0.2], [1.5, 0.4, 0.2]];
        polygon(id, points.map(|[x, y, z]| [x * cos - y * sin, x * sin + y * cos, z]))
    };
    let blades = [0, 1, 2].map(blade);
    assert_painted_right(&blades, 200, 0.7);
    assert!(FixedBsp::<16>::new().build(blades).unwrap().polygons > 3);
}

#[test]
#[ignore = "needs STANDOFF_DATA"]
fn real_meshes_are_painted_right_and_grow_little() {
    let folder = std::path::PathBuf::from(std::env::var_os("STANDOFF_DATA").unwrap());
    let polygons = |name: &str| -> Vec<Polygon> {
        let mesh = standoff_import::read_mesh(folder.join("meshes").join(name)).unwrap();
        let corners = mesh.triangles().iter().map(|t| t.map(|i| mesh.vertices()[i as usize]));
        (0..)
            .zip(corners)
            .filter_map(|(id, t)| Polygon::new(id, t, &Affine::IDENTITY).ok())
            .collect()
    };
    assert_painted_right(&polygons("spot.obj"), 40, 0.8);
    let counts = Bsp::new().build(polygons("warehouse.stl")).unwrap();
    assert!(counts.polygons < 3 * counts.input, "{counts:?}");
}

#[test]
fn a_model_transform_scales_and_mirrors() {
    let model = Affine::scaled(Pose::at([5.0, 0.0, 1.0]).unwrap(), [-2.0, 3.0, 1.0]).unwrap();
    let face: Polygon = Polygon::new(9, SQUARE, &model).unwrap();
    assert_eq!((face.id(), face.area(), face.is_piece()), (9, 24.0, false));
    assert_eq!((face.barycenter(), face.normal()), (Vec3::new(5.0, 0.0, 1.0), Vec3::Z));
    let center = face.barycenter();
    assert!(cube::<8>(0, model).all(|face| face.normal().dot(face.barycenter() - center) > 0.0));
}

#[test]
fn what_is_not_a_polygon_is_refused() {
    let refusal = |points: &[[f32; 3]]| {
        Polygon::<4>::new(0, points.iter().copied(), &Affine::IDENTITY).unwrap_err()
    };
    assert_eq!(refusal(&[]), Error::Degenerate);
    assert_eq!(refusal(&[[0.0; 3], [1.0; 3], [2.0; 3]]), Error::Degenerate);
    assert_eq!(refusal(&[[0.0; 3], [1.0; 3], [f32::NAN; 3]]), Error::NotFinite);
    assert_eq!(refusal(&[SQUARE, SQUARE].concat()), Error::TooMany { limit: 4 });
    assert_eq!(Thickness::new(-1.0), Err(Error::NegativeSize));
}

#[test]
fn sides_follow_the_normal_wherever_the_origin_is() {
    // Every coordinate is exact in f32, so the answers must not change at all.
    let (thickness, step) = (Thickness::new(0.0015).unwrap(), 1.0 / 1024.0);
    for far in [0.0, 4096.0] {
        let slope = |lift: [f32; 3]| {
            let points = [[0.0, 0.0, lift[0]], [4.0, 0.0, 3.0 + lift[1]], [0.0, 1.0, lift[2]]];
            polygon(0, points.map(|point| Vec3::from(point) + Vec3::splat(far)))
        };
        let side =
            |lift: [f32; 3]| slope(lift.map(|l| l * step)).side_of(&slope([0.0; 3]), thickness);
        assert_eq!(side([1.0, -1.0, 1.0]), Side::Coplanar);
        assert_eq!(side([1.0, -2.0, 1.0]), Side::Before);
        assert_eq!(side([2.0, -1.0, 0.0]), Side::Behind);
        assert_eq!(side([2.0, -2.0, 0.0]), Side::Straddling);
    }
    assert!(
        wall(0, 0.0).is_parallel(&wall(1, 3.0)) && !wall(0, 0.0).is_parallel(&polygon(1, SQUARE))
    );
    assert!(wall(0, 0.0).is_coplanar(&wall(1, 9e-6), THICKNESS));
    assert!(!wall(0, 0.0).is_coplanar(&wall(1, 2e-5), THICKNESS));
}

#[test]
fn pieces_keep_the_id_and_the_normal() {
    let floor = polygon(3, SQUARE);
    let pieces = floor.split(&wall(0, 0.5), THICKNESS).unwrap().unwrap();
    for (piece, area) in [(pieces.before, 3.0), (pieces.behind, 1.0)] {
        assert_eq!(
            (piece.id(), piece.normal(), piece.area(), piece.is_piece()),
            (3, Vec3::Z, area, true)
        );
    }
    assert_eq!(floor.split(&wall(0, 0.999_995), THICKNESS), Ok(None));
    assert_eq!(floor.never_split().split(&wall(0, 0.5), THICKNESS), Ok(None));

    // A notched square, cut through both of its prongs.
    let notched = [[-1.0, -1.0], [1.0, -1.0], [-0.5, 0.0], [1.0, 1.0], [-1.0, 1.0]];
    let notched = polygon(0, notched.map(|[x, y]| [x, y, 0.0]));
    let pieces = notched.split(&wall(0, 0.25), THICKNESS).unwrap().unwrap();
    assert_eq!((pieces.before.area(), pieces.behind.area()), (2.125, 0.375));
}

#[test]
fn a_label_goes_whole_to_the_side_of_its_barycentre() {
    let label = polygon(9, SQUARE.map(|[x, y, _]| [0.5 * x + 0.2, 0.5 * y, 0.0])).never_split();
    let mut tree = FixedBsp::<4>::new();
    tree.build([wall(1, 0.0), label, wall(2, 0.0)]).unwrap();
    assert_eq!(tree.to_string(), "0 root: 1 2\n  1 behind: 9\n");
    let ids =
        |x: f32| tree.back_to_front([x, 0.0, 1.0]).flatten().map(Polygon::id).collect::<Vec<_>>();
    assert_eq!((ids(5.0), ids(-5.0)), (vec![1, 2, 9], vec![9, 1, 2]));
}

#[test]
fn both_storages_build_the_same_tree_until_one_is_full() {
    let boxes = crossing_boxes::<8>(&mut Rng(3), 3);
    let (mut growable, mut fixed, mut small) =
        (Bsp::new(), FixedBsp::<128>::new(), FixedBsp::<20>::new());
    let mut reports = Vec::new();
    let counts =
        growable.build_with_progress(boxes.clone(), |counts| reports.push(*counts)).unwrap();
    assert_eq!((reports.len(), reports.last()), (counts.nodes, Some(&counts)));
    assert_eq!((counts.input, counts.placed), (18, counts.polygons));
    assert_eq!(fixed.build(boxes.clone()), Ok(counts));
    assert_eq!(fixed.to_string(), growable.to_string());
    assert_eq!(small.build(boxes), Err(Error::Full));
    assert_eq!(small.back_to_front(Vec3::X).count(), 0);
    let chain = small.build(cube(0, Affine::IDENTITY)).unwrap();
    assert_eq!((chain.polygons, chain.depth), (6, 6));
    assert_eq!(small.build([]).unwrap().nodes, 0);
}

#[test]
fn the_build_ends_on_awkward_input() {
    let mut rng = Rng(4);
    let mut built = 0;
    for round in 0..240 {
        let scale = [1e-42, 1e-30, 1e-5, 1.0, 1e30, 3e38][round % 6];
        let offset = Vec3::splat([0.0, 4000.0][round / 6 % 2]);
        let mut polygons: Vec<Polygon<4>> = Vec::new();
        for id in 0..12 {
            // Twisted quads, slivers, and copies of both.
            let (pose, width) = (rng.pose(0.2), [1.0, 1e-7][rng.below(2)]);
            let points = SQUARE.map(|[x, y, _]| {
                let local = Vec3::new(0.5 * x, 0.5 * y * width, rng.range(-1e-3, 1e-3) * width);
                pose.transform_point(local) * scale + offset
            });
            let made = Polygon::new(id, points, &Affine::IDENTITY);
            polygons.extend(made.into_iter().chain(made));
        }
        let mut tree = Bsp::with_thickness(Thickness::new([0.0, 1e-5][round / 12 % 2]).unwrap());
        let counts = tree.build(polygons).unwrap();
        built += usize::from(counts.input > 0);
        for eye in [Vec3::X, Vec3::splat(f32::NAN), Vec3::splat(f32::INFINITY)] {
            assert_eq!(tree.back_to_front(eye).flatten().count(), counts.polygons);
        }
    }
    assert!(built > 120, "{built}");
}

#[test]
fn a_concave_polygon_with_no_room_to_spare_keeps_its_area() {
    let dart = [[0.0, 0.0, 0.0], [-1.0, -1.0, 0.0], [2.0, 0.0, 0.0], [-1.0, 1.0, 0.0]];
    let dart = Polygon::<4>::new(0, dart, &Affine::IDENTITY).unwrap();
    let wall = Polygon::new(1, SQUARE.map(|[y, z, _]| [-0.5, y, z]), &Affine::IDENTITY).unwrap();
    assert_eq!(dart.split(&wall, THICKNESS), Err(Error::TooMany { limit: 4 }));
    let mut tree = Bsp::new();
    tree.build([wall, wall, dart]).unwrap();
    let pieces: Vec<_> =
        tree.back_to_front(Vec3::Z).flatten().filter(|piece| piece.id() == 0).collect();
    assert!(pieces.len() > 2);
    assert!((pieces.iter().map(|piece| piece.area()).sum::<f32>() - 2.0).abs() < 1e-6);
}
