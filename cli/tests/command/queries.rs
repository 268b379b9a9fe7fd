use std::f64::consts::PI;

use serde_json::json;

use crate::{Folder, assert_near, csv_rows, json_lines};

#[test]
fn separation_answers_each_line() {
    let folder = Folder::new();
    let answers = json_lines(folder.run("separation samples/pairs.jsonl"));
    assert_eq!(answers.len(), 2);
    for (answer, known) in answers.iter().zip([1.0, -0.25]) {
        let [value, lower, upper] =
            ["separation", "lower", "upper"].map(|key| answer[key].as_f64().unwrap());
        assert_near(value, known);
        assert!(lower <= known && known <= upper);
    }
    let vectors = ["normal", "point_a", "point_b"].map(|key| answers[0][key].clone());
    assert_eq!(json!(vectors), json!([[1.0, 0.0, 0.0], [1.0, 0.0, 0.0], [2.0, 0.0, 0.0]]));

    let line = r#"{"note": 1, "a": {"shape": "mesh", "file": "walls.obj"}, "b": {"shape": "sphere", "radius": 1, "position": [5, 5, 3]}}"#;
    folder.put("pairs.jsonl", format!("\u{feff}{line}\r\n\r\n"));
    assert_near(
        json_lines(folder.run("separation pairs.jsonl"))[0]["separation"].as_f64().unwrap(),
        2.0,
    );
    folder.put("pairs.jsonl", format!("{line}\n{}", line.replace("radius", "radios")));
    folder.refuses("separation pairs.jsonl", "pairs.jsonl: line 2: body b: unknown field `radios`");
}

#[test]
fn mass_is_given_for_each_body() {
    let folder = Folder::new();
    let answers = json_lines(folder.run("mass room.json --density 2"));
    assert_eq!((&answers[0]["body"], &answers[1]["body"]), (&json!(0), &json!("ball")));
    assert_near(answers[0]["volume"].as_f64().unwrap(), 1000.0);
    assert_near(answers[0]["center_of_mass"][2].as_f64().unwrap(), 5.0);
    assert_near(answers[0]["bounding_radius"].as_f64().unwrap(), 75f64.sqrt());
    assert_near(answers[1]["mass"].as_f64().unwrap(), 8.0 / 3.0 * PI);
    assert_near(answers[1]["inertia"][1][1].as_f64().unwrap(), 0.4 * 8.0 / 3.0 * PI);
    folder.refuses("mass room.json --density -1", "above zero");
    folder.put("open.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
    folder.refuses("mass open.obj --density 1", "open.obj: body 0: the mesh is open");
}

#[test]
fn pairs_equal_brute_force_in_the_order_of_the_bodies() {
    let folder = Folder::new();
    let center =
        |i: usize| [i * 37 % 101, i * 53 % 103, i * 71 % 107].map(|step| step as f64 / 8.0);
    let layers = |i: usize| i % 3 + 1;
    let ball =
        |i| json!({"shape": "sphere", "radius": 0.5, "position": center(i), "layers": layers(i)});
    folder
        .scene("balls.json", &(0..400).map(|i| ball(i).to_string()).collect::<Vec<_>>().join(","));
    let gap =
        |a, b| (0..3).map(|k| (center(a)[k] - center(b)[k]).powi(2)).sum::<f64>().sqrt() - 1.0;
    let all = (0..400).flat_map(|a| (a + 1..400).map(move |b| (a, b)));
    let known: Vec<_> =
        all.filter(|&(a, b)| layers(a) & layers(b) != 0 && gap(a, b) <= 1.3).collect();
    assert!(known.len() > 100);
    for backend in ["scalar", "simd"] {
        let rows =
            csv_rows(folder.run(&format!("pairs balls.json --margin 1.3 --backend {backend}")));
        assert_eq!(rows.len(), known.len());
        for (row, &(a, b)) in rows.iter().zip(&known) {
            assert_eq!((row[0].parse(), row[1].parse()), (Ok(a), Ok(b)));
            assert_near(row[2].parse().unwrap(), gap(a, b));
        }
    }
    assert_eq!(folder.run("pairs room.json"), "a,b,separation\n");
    folder.refuses("pairs room.json --margin -1", "negative");
}
