//! Mesh files as programs write them, and as they get damaged.

mod collada;
mod gltf;
mod obj;
mod ply;
mod seams;
mod stl;

use standoff_core::{Mesh, Shape, Vec3};
use standoff_import::{ImportError, MeshData, SceneFile, SceneReader, read_mesh};

fn read(name: &str, bytes: impl AsRef<[u8]>) -> Result<MeshData, ImportError> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), bytes).unwrap();
    read_mesh(folder.path().join(name))
}

fn refusal(name: &str, bytes: impl AsRef<[u8]>) -> String {
    let error = read(name, bytes).unwrap_err();
    assert!(error.file().unwrap().ends_with(name));
    format!("{}: {}", error.place().unwrap_or_default(), error.cause())
}

/// The file as a body for each node or object.
fn split(name: &str, bytes: impl AsRef<[u8]>) -> SceneFile {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), bytes).unwrap();
    SceneReader::new(folder.path()).splitting().read(name).unwrap()
}

fn names(scene: &SceneFile) -> Vec<&str> {
    scene.world().bodies().map(|(body, _)| scene.name(body).unwrap_or_default()).collect()
}

fn mesh_of(scene: &SceneFile, index: usize) -> &Mesh<'static> {
    let (_, body) = scene.world().bodies().nth(index).unwrap();
    let Shape::Mesh(mesh) = body.shape() else { panic!("not a mesh") };
    mesh
}

/// Checks that the bodies, posed, have the triangles of the file that was read as one mesh.
fn assert_same_triangles(scene: &SceneFile, whole: &MeshData) {
    let posed = scene.world().bodies().enumerate().flat_map(|(index, (_, body))| {
        let mesh = mesh_of(scene, index);
        let corners = (0..).map_while(|index| mesh.triangle(index)).flat_map(|it| it.corners());
        corners.map(|corner| body.pose().transform_point(corner))
    });
    let posed: Vec<_> = posed.collect();
    assert_eq!(posed.len(), 3 * whole.triangles().len());
    for (point, &corner) in posed.iter().zip(whole.triangles().as_flattened()) {
        assert!((*point - whole.vertices()[corner as usize]).length() < 1e-5, "{point:?}");
    }
}

/// Each triangle's area, along its normal.
fn areas(mesh: &MeshData) -> impl Iterator<Item = Vec3> {
    mesh.triangles().iter().map(|triangle| {
        let [a, b, c] = triangle.map(|index| mesh.vertices()[index as usize]);
        (b - a).cross(c - a) * 0.5
    })
}

fn assert_spans(mesh: &MeshData, low: [f32; 3], high: [f32; 3], tolerance: f32) {
    let corner =
        |pick: fn(Vec3, Vec3) -> Vec3| mesh.vertices().iter().copied().reduce(pick).unwrap();
    let (least, most) = (corner(Vec3::min), corner(Vec3::max));
    let error = (least - low.into()).length().max((most - high.into()).length());
    assert!(error <= tolerance, "{least:?} to {most:?}");
}

const SQUARE: &str = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nf 1 2 3\nf 1 3 4\n";

fn square() -> MeshData {
    read("square.obj", SQUARE).unwrap()
}

#[test]
#[ignore = "needs STANDOFF_DATA"]
fn real_files_match_their_descriptions() {
    let folder = std::path::PathBuf::from(std::env::var_os("STANDOFF_DATA").unwrap());
    let mesh = |name: &str| read_mesh(folder.join("meshes").join(name)).unwrap();
    for (name, triangles) in [
        ("warehouse.stl", 15_003),
        ("boxes.DAE", 224),
        ("stanford-bunny.obj", 69_451),
        ("fandisk.obj", 12_946),
        ("spot.obj", 5_856),
    ] {
        assert_eq!(mesh(name).triangles().len(), triangles, "{name}");
    }
    assert_spans(&mesh("boxes.DAE"), [-0.498, -0.751, 0.348], [0.498, 0.751, 1.823], 1e-3);
}
