//! Scene files: what they mean, and what is refused.

use standoff_core::{Body, Layers, Mesh, Pose, Shape, Solid, Vec3};
use standoff_import::{SceneFile, SceneReader, read_scene};

const VERSION_1: &str = include_str!("version-1.json");

const TETRAHEDRON: &str =
    "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n";

fn body(scene: &SceneFile, index: usize) -> &Body<'static> {
    scene.world().bodies().nth(index).unwrap().1
}

fn mesh(scene: &SceneFile, index: usize) -> &Mesh<'static> {
    let Shape::Mesh(mesh) = body(scene, index).shape() else { panic!("not a mesh") };
    mesh
}

fn refusal(body: &str) -> String {
    let json = format!(
        "{{\"version\": 1, \"bodies\": [\n{{\"shape\": \"sphere\", \"radius\": 1}},\n{body}]}}"
    );
    SceneReader::new("nowhere").scene(&json).unwrap_err().to_string()
}

/// The fixture never changes: every release must go on reading it like this.
#[test]
fn version_1_keeps_its_meaning() {
    let scene = SceneReader::new(".").scene(VERSION_1).unwrap();
    let solids = [
        Solid::sphere(1.0),
        Solid::capsule(1.0, 2.0),
        Solid::cylinder(1.0, 2.0),
        Solid::cone(1.0, 2.0),
        Solid::cuboid([1.0, 2.0, 3.0]),
        Solid::ellipsoid([1.0, 2.0, 3.0]),
        Solid::wedge(1.0, 2.0, 3.0),
        Solid::torus(2.0, 1.0),
    ];
    for (index, solid) in solids.into_iter().enumerate() {
        assert!(matches!(body(&scene, index).shape(), Shape::Solid(read) if Ok(*read) == solid));
    }
    let names: Vec<_> = scene.world().bodies().map(|(handle, _)| scene.name(handle)).collect();
    assert_eq!((names.len(), names[0], names[1]), (11, Some("a \"ball\""), None));
    let ball = body(&scene, 0);
    assert!((ball.pose().transform_point(Vec3::X) - Vec3::new(1.0, 3.0, 3.0)).length() < 1e-6);
    assert_eq!(
        (ball.layers().bits(), body(&scene, 1).layers(), body(&scene, 1).id()),
        (6, Layers::DEFAULT, 1)
    );
    assert!(matches!(body(&scene, 8).shape(), Shape::Hull(hull) if hull.vertices().len() == 4));
    let Shape::Compound(compound) = body(&scene, 9).shape() else { panic!("not a compound") };
    let places: Vec<_> = compound.parts().iter().map(|part| part.pose().position()).collect();
    assert_eq!(places, [Vec3::ZERO, Vec3::new(3.0, 0.0, 0.0)]);
    assert!(mesh(&scene, 10).is_solid());
}

#[test]
fn a_written_scene_reads_back_the_same() {
    let mut scene = SceneReader::new(".").scene(VERSION_1).unwrap();
    let odd = Body::new(Solid::sphere(0.1).unwrap(), Pose::at([1e-30, -3.3, 1e30]).unwrap());
    scene.add(Some("<\n\\"), odd).unwrap();
    let mut json = Vec::new();
    scene.write(&mut json).unwrap();
    let again = SceneReader::new(".").scene(str::from_utf8(&json).unwrap()).unwrap();
    assert_eq!(again.world().len(), 12);
    for ((handle, first), (_, second)) in scene.world().bodies().zip(again.world().bodies()) {
        let facts = |scene: &SceneFile, body: &Body| {
            let volume = body.shape().mass_properties(1.0).unwrap().volume;
            (
                scene.name(handle).map(str::to_owned),
                body.pose(),
                body.layers(),
                body.posed().aabb(),
                volume,
            )
        };
        assert_eq!(facts(&scene, first), facts(&again, second));
    }
}

#[test]
fn a_mesh_file_is_found_beside_the_scene_and_shared() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("t.obj"), TETRAHEDRON).unwrap();
    let json = r#"{"version": 1, "bodies": [
        {"shape": "mesh", "file": "t.obj"},
        {"shape": "mesh", "file": "./t.obj", "scale": 1, "position": [5, 0, 0]},
        {"shape": "mesh", "file": "t.obj", "scale": [-2, 3, 1], "solid": true}]}"#;
    let path = folder.path().join("s.JSON");
    std::fs::write(&path, format!("\u{feff}{json}")).unwrap();
    let scene = read_scene(&path).unwrap();
    assert!(std::ptr::eq(mesh(&scene, 0).vertices(), mesh(&scene, 1).vertices()));
    assert!((body(&scene, 2).shape().mass_properties(1.0).unwrap().volume - 1.0).abs() < 1e-6);
    assert_eq!(mesh(&scene, 2).triangle(0).unwrap().normal(), Some(-Vec3::Z));
    assert_eq!(read_scene(folder.path().join("t.obj")).unwrap().world().len(), 1);

    std::fs::write(folder.path().join("t.obj"), "v 0 0\n").unwrap();
    let error = read_scene(&path).unwrap_err();
    assert_eq!((error.file(), error.place()), (Some(path.as_path()), Some("line 2, body 0")));
    assert!(error.cause().contains("t.obj: line 1: a vertex"), "{error}");
}

#[test]
fn faults_are_named_with_their_place() {
    for (body, expected) in [
        ("{\"shape\": \"sphere\",\n\"raduis\": 1}", "line 4, body 1: unknown field `raduis`"),
        (r#"{"shape": "sphere", "radius": 1, "height": 2}"#, "line 3, body 1: `height` has no use"),
        (
            r#"{"shape": "cone", "radius": 1, "name": "tip"}"#,
            "named \"tip\": the cone lacks `half_height`",
        ),
        (r#"{"shape": "cube"}"#, "unknown shape \"cube\""),
        (r#"{"shape": "sphere", "radius": 1e39}"#, "line 3, body 1: "),
        (r#"{"shape": "sphere", "radius": 1, "rotation": [0, 0, 0, 0]}"#, "zero length"),
        (
            r#"{"shape": "compound", "parts": [{"shape": "sphere", "radius": -1}]}"#,
            "body 1, part 0: ",
        ),
        (r#"{"shape": "mesh", "file": "gone.stl"}"#, "gone.stl: "),
        (r#"{"shape": "mesh", "vertices": [[0, 0, 0]], "triangles": [[0, 0, 1]]}"#, "out of range"),
        ("{,}", "line 3, column 2: "),
    ] {
        assert!(refusal(body).contains(expected), "{}", refusal(body));
    }
    let nested = |levels: usize| {
        let open = r#"{"shape": "compound", "parts": ["#.repeat(levels);
        refusal(&format!(r#"{open}{{"shape": "sphere", "radius": 1}}{}"#, "]}".repeat(levels)))
    };
    assert!(nested(49).contains("too many levels"));
    assert!(nested(100_000).contains("recursion limit"));
    let later = SceneReader::new(".").scene(r#"{"bodies": [{"new": 1}], "version": 2}"#);
    assert!(later.unwrap_err().cause().contains("version 2"));
}

#[test]
fn unknown_keys_are_named_and_a_lone_point_is_not() {
    let mut reader = SceneReader::new(".");
    let cloud = r#"{"shape": "cloud", "points": [[0.1, 0.2, 1.3]], "radius": 0}"#;
    reader.scene(&format!(r#"{{"version": 1, "units": "mm", "bodies": [{cloud}]}}"#)).unwrap();
    let [warning] = reader.warnings() else { panic!("{:?}", reader.warnings()) };
    assert!(warning.to_string().contains("\"units\""));
}

#[test]
fn a_solid_mesh_may_repeat_a_seam_to_within_rounding() {
    let body = r#"{"shape": "mesh", "solid": true,
        "vertices": [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [1e-16, 1e-9, 1]],
        "triangles": [[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 4], [0, 1, 2]]}"#;
    let body = SceneReader::new(".").body(body).unwrap();
    assert!((body.posed().closest_point([0.1; 3]).unwrap().distance + 0.1).abs() < 1e-6);
}

#[test]
fn filling_bears_stray_repeated_and_missing_triangles() {
    let corners = Vec::from_iter((0..8).map(|i| [i & 1, i >> 1 & 1, i >> 2].map(|at| 2 * at - 1)));
    let quads =
        [[0, 2, 3, 1], [4, 5, 7, 6], [0, 1, 5, 4], [2, 6, 7, 3], [0, 4, 6, 2], [1, 3, 7, 5]];
    let cube = quads.map(|[a, b, c, d]| [[a, b, c], [a, c, d]]).concat();
    let vertices = [&corners[..], &[[5, 0, 0], [6, 0, 0], [5, 1, 0]]].concat();
    let depth_with = |missing: usize, more: &[[i32; 3]]| {
        let triangles = [&cube[missing..], more].concat();
        let body =
            format!(r#"{{"shape": "mesh", "vertices": {vertices:?}, "triangles": {triangles:?}}}"#);
        let mut scene = SceneReader::new(".")
            .scene(&format!(r#"{{"version": 1, "bodies": [{body}]}}"#))
            .unwrap();
        assert_eq!(scene.fill().unwrap().len(), 1);
        // The model file checks that a solid is closed.
        scene.bake().unwrap();
        let (_, body) = scene.world().bodies().next().unwrap();
        body.posed().closest_point([0.1, -0.3, 0.7]).unwrap().distance
    };
    let (apart, fin, wall) = ([8, 9, 10], [1, 3, 8], [0, 3, 7]);
    for (missing, more) in
        [(1, &[][..]), (0, &[apart]), (0, &[fin]), (0, &[wall]), (1, &[apart, fin, cube[7]])]
    {
        assert!(depth_with(missing, more) < -0.25, "{missing} {more:?}");
    }
    // With a whole side missing, it is a bin.
    assert!(depth_with(2, &[]) > 0.25);
}
