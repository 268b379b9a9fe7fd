//! The command, end to end.

mod cases;
mod cast;
mod draw;
mod files;
mod logs;
mod maps;
mod mjcf;
mod moving;
mod origin;
mod queries;
mod robot;
mod scan;
mod sensors;
mod split;

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

/// A scratch folder to run the command in.
struct Folder(tempfile::TempDir);

impl Folder {
    /// With `room.json`: a ball of radius 1 at x = 3, on layer 2, in a cube of half-width 5.
    fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        let corner = |i: u32| format!("v {} {} {}\n", i / 4 * 10, i / 2 % 2 * 10, i % 2 * 10);
        let faces = "f 1 3 4 2\nf 5 6 8 7\nf 1 2 6 5\nf 3 7 8 4\nf 1 5 7 3\nf 2 4 8 6\n";
        folder.put("walls.obj", (0..8).map(corner).collect::<String>() + faces);
        folder.scene(
            "room.json",
            r#"{"shape": "mesh", "file": "walls.obj", "position": [-5, -5, -5]},
            {"shape": "sphere", "radius": 1, "position": [3, 0, 0], "name": "ball", "layers": 2}"#,
        );
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn put(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), bytes).unwrap();
    }

    fn get(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    fn scene(&self, name: &str, bodies: &str) {
        self.put(name, format!(r#"{{"version": 1, "bodies": [{bodies}]}}"#));
    }

    /// In `line`, a word that starts with `samples/` or `data/` names a file in that folder.
    fn command(&self, line: &str) -> Command {
        let argument = |word: &str| match word.split_once('/') {
            Some(("samples", _)) => Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(word),
            Some(("data", file)) => data(file),
            _ => word.into(),
        };
        let mut command = Command::new(env!("CARGO_BIN_EXE_standoff"));
        command.current_dir(self.0.path()).args(line.split(' ').map(argument));
        command
    }

    /// The standard output of a run that succeeds.
    fn run(&self, line: &str) -> String {
        let output = self.command(line).output().unwrap();
        assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// The standard error of a run that succeeds.
    fn messages(&self, line: &str) -> String {
        let output = self.command(line).output().unwrap();
        assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stderr).unwrap()
    }

    /// Checks that a run fails, without a panic, and says `expected`.
    fn refuses(&self, line: &str, expected: &str) {
        let output = self.command(line).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(matches!(output.status.code(), Some(1 | 2)), "{line}: {message}");
        assert!(message.contains(expected), "{line}: {message}");
    }

    fn array<T: npyz::Deserialize>(&self, name: &str) -> (Vec<u64>, Vec<T>) {
        let file = npyz::NpyFile::new(std::io::Cursor::new(self.get(name))).unwrap();
        (file.shape().to_vec(), file.into_vec().unwrap())
    }
}

fn data(file: &str) -> PathBuf {
    let folder = std::env::var_os("STANDOFF_DATA").expect("STANDOFF_DATA is set");
    Path::new(&folder).join(file)
}

fn json_lines(text: impl AsRef<[u8]>) -> Vec<Value> {
    let lines = str::from_utf8(text.as_ref()).unwrap().lines();
    lines.map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn csv_rows(text: impl AsRef<[u8]>) -> Vec<csv::StringRecord> {
    csv::Reader::from_reader(text.as_ref()).records().map(Result::unwrap).collect()
}

#[track_caller]
fn assert_near(value: f64, expected: f64) {
    assert!(
        (value - expected).abs() <= 1e-4 * expected.abs().max(1.0),
        "{value} against {expected}"
    );
}
