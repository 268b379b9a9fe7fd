//! What every command promises about its output.

use std::io::Read;
use std::process::Stdio;

use serde_json::json;

use crate::{Folder, csv_rows};

#[test]
fn a_failure_leaves_the_old_output_and_nothing_else() {
    let folder = Folder::new();
    folder.put("rays.csv", format!("ox,oy,oz,dx,dy,dz\n{}oops", "0,0,0,1,0,0\n".repeat(270_000)));
    for name in ["hits.csv", "hits.npy"] {
        folder.put(name, "old");
        let before = folder.path("").read_dir().unwrap().count();
        folder.refuses(&format!("cast room.json rays.csv -o {name}"), "line 270002");
        assert_eq!(folder.get(name), b"old");
        assert_eq!(folder.path("").read_dir().unwrap().count(), before);
    }
    folder.refuses("pairs room.json -o nowhere/pairs.csv", "nowhere/pairs.csv: cannot write");
    folder.refuses("pairs gone.json", "gone.json: ");
}

#[test]
#[cfg(unix)]
fn output_goes_through_a_link_with_the_usual_permissions() {
    let folder = Folder::new();
    folder.run("pairs room.json -o new.csv");
    let permissions = |name| folder.path(name).metadata().unwrap().permissions();
    assert_eq!(permissions("new.csv"), permissions("room.json"));
    folder.put("old.csv", "old");
    std::os::unix::fs::symlink("old.csv", folder.path("link.csv")).unwrap();
    folder.run("pairs room.json -o link.csv");
    assert_eq!(folder.get("old.csv"), folder.get("new.csv"));
}

#[test]
fn a_closed_pipe_ends_the_command_quietly() {
    let folder = Folder::new();
    let ball = r#"{"shape": "sphere", "radius": 1}"#;
    folder.scene("balls.json", &[ball; 1500].join(","));
    folder.put("rays.csv", format!("ox,oy,oz,dx,dy,dz\n{}", "0,0,0,9,0,0\n".repeat(20_000)));
    folder.put("pairs.jsonl", format!("{{\"a\": {ball}, \"b\": {ball}}}\n").repeat(5000));
    for line in [
        "cast room.json rays.csv",
        "separation pairs.jsonl",
        "mass balls.json --density 1",
        "pairs balls.json",
        "draw samples/scene.json",
        "scan room.json --at 0,1,2 -o -",
    ] {
        let mut child =
            folder.command(line).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
        let output = child.wait_with_output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success() && !message.contains("error"), "{line}: {message}");
    }
}

#[test]
fn names_stay_text() {
    let folder = Folder::new();
    let names = ["=1+1", "a, \"b\"\n</title><script>&\u{1}"];
    let ball =
        |i: usize| json!({"shape": "sphere", "radius": 1, "name": names[i], "position": [i, 0, 0]});
    folder.scene("odd.json", &format!("{},{}", ball(0), ball(1)));
    let pair = &csv_rows(folder.run("pairs odd.json"))[0];
    assert_eq!((&pair[0], &pair[1]), ("'=1+1", names[1]));
    let text = folder.run("draw odd.json");
    let svg = roxmltree::Document::parse(&text).unwrap();
    let title = names[1].replace('\u{1}', "\u{fffd}");
    assert!(
        svg.descendants().any(|node| node.has_tag_name("title") && node.text() == Some(&title))
    );
}

#[test]
fn an_output_that_is_an_input_is_refused() {
    let folder = Folder::new();
    folder.put("rays.csv", "ox,oy,oz,dx,dy,dz\n0,0,0,1,0,0\n");
    folder.put("poses.csv", "waist,shoulder,elbow,wrist,grip\n0,0,0,0,0\n");
    folder.put("pairs.jsonl", "");
    let header = "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty float y\n\
        property float z\nelement face 1\nproperty list uchar int vertex_indices\nend_header\n";
    folder.put("sheet.ply", format!("{header}0 0 0\n1 0 0\n0 1 0\n3 0 1 2\n"));
    folder.scene("sheet.json", r#"{"shape": "mesh", "file": "sheet.ply"}"#);
    std::fs::hard_link(folder.path("rays.csv"), folder.path("alias.csv")).unwrap();
    for (line, output) in [
        ("cast room.json rays.csv", "./rays.csv"),
        ("cast room.json rays.csv", "alias.csv"),
        ("scan sheet.json --size 1x1", "sheet.ply"),
        ("mass room.json --density 1", "room.json"),
        ("separation pairs.jsonl", "pairs.jsonl"),
        ("robot check samples/arm.urdf --joints poses.csv", "poses.csv"),
    ] {
        let before = folder.get(output);
        folder.refuses(&format!("{line} -o {output}"), "the output is also an input");
        assert_eq!(folder.get(output), before);
    }
    let rays = std::fs::File::open(folder.path("rays.csv")).unwrap();
    let piped = folder.command("cast room.json - -o rays.csv").stdin(rays).output().unwrap();
    assert!(String::from_utf8_lossy(&piped.stderr).contains("also an input"));
}

#[test]
#[cfg(unix)]
fn a_signal_leaves_no_draft() {
    use std::os::unix::process::ExitStatusExt;

    let folder = Folder::new();
    folder.put("out.jsonl", "old");
    let files = || folder.path("").read_dir().unwrap().count();
    let before = files();
    for signal in [signal_hook::consts::SIGINT, signal_hook::consts::SIGTERM] {
        // It waits for its input with its draft open.
        let mut command = folder.command("separation - -o out.jsonl");
        let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
        let _input = child.stdin.take();
        while files() == before {
            assert_eq!(child.try_wait().unwrap(), None);
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
        let kill = format!("kill -{signal} {}", child.id());
        assert!(std::process::Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        assert_eq!(child.wait().unwrap().signal(), Some(signal));
        assert_eq!((files(), folder.get("out.jsonl")), (before, b"old".to_vec()));
    }
}
