//! Shapes that are made of pieces: closest points on a mesh beside parry3d, and large compounds.

use std::hint::black_box;

use parry3d::query::PointQuery;
use standoff_benches::{Stage, race};
use standoff_core::{Aabb, Compound, Part, Pose, Shape, Solid};
use standoff_tests::Rng;

fn main() {
    let rng = &mut Rng(1);
    println!("| closest point on | µs | × parry3d |\n|---|---|---|");
    for Stage { name, mesh, .. } in Stage::all() {
        let bounds = Aabb::around(mesh.vertices().iter().copied()).unwrap();
        let points: Vec<_> = (0..20_000)
            .map(|_| bounds.center() + bounds.half_extents() * rng.vector(-1.2, 1.2))
            .collect();
        let vertices = mesh.vertices().iter().map(|vertex| vertex.to_array().into()).collect();
        let (theirs, ours) = (
            parry3d::shape::TriMesh::new(vertices, mesh.triangles().to_vec()).unwrap(),
            Shape::from(mesh),
        );
        let (mut found, mut expected) = (Vec::new(), Vec::new());
        let by_parry = |point: parry3d::math::Vector| {
            theirs.project_local_point(point, false).point.distance(point)
        };
        let times = race(&mut [
            &mut || {
                found = points
                    .iter()
                    .map(|&point| ours.at(Pose::IDENTITY).closest_point(point).unwrap().distance)
                    .collect()
            },
            &mut || {
                expected = points.iter().map(|point| by_parry(point.to_array().into())).collect()
            },
        ]);
        let agree = found.iter().zip(&expected).filter(|(found, expected)| {
            (*found - *expected).abs() < 1e-4 * bounds.half_extents().length()
        });
        assert!(agree.count() >= points.len() * 999 / 1000);
        println!(
            "| {name} | {:.2} | {:.2} |",
            1e6 * times[0] / points.len() as f64,
            times[1] / times[0]
        );
    }

    let [a, b] = [(); 2].map(|()| {
        (0..10_000)
            .map(|_| Part::new(Solid::cuboid([0.002; 3]).unwrap(), rng.pose(1.0)))
            .collect::<Vec<_>>()
    });
    let times = race(&mut [&mut || {
        let [a, b] = [&a, &b].map(|parts| Shape::from(Compound::new(parts.clone()).unwrap()));
        black_box(a.at(Pose::IDENTITY).separation(&b.at(Pose::IDENTITY)));
    }]);
    println!(
        "\nBuilding two compounds of 10,000 parts that interleave, and their separation: {:.0} ms",
        1e3 * times[0]
    );
}
