use standoff_core::Vec3;

use crate::{Folder, assert_near, json_lines};

const CROSS: &str = r#"{"shape": "box", "half_extents": [2, 0.5, 0.5], "name": "beam"},
    {"shape": "box", "half_extents": [0.25, 0.25, 2], "position": [0, 0.5, 0]}"#;

#[test]
fn polygons_come_farthest_first_and_add_up_to_their_faces() {
    let folder = Folder::new();
    folder.scene("cross.json", CROSS);
    for (eye, nearest) in [("0,-9,0", -0.5), ("0,9,0", 0.75)] {
        folder.run(&format!("draw cross.json --eye {eye} -o cross.jsonl"));
        let lines = json_lines(folder.get("cross.jsonl"));
        assert!(lines.iter().any(|line| line["piece"] == true));
        let (mut area, mut last_on_axis) = (0.0, None);
        for line in &lines {
            assert_eq!(line["body"] == "beam", line["id"].as_u64().unwrap() < 6);
            let points: Vec<[f32; 3]> = serde_json::from_value(line["points"].clone()).unwrap();
            let [a, b, c, _] = <[_; 4]>::try_from(points).unwrap().map(Vec3::from);
            area += (b - a).cross(c - a).length();
            if a.x * c.x < 0.0 && a.z * c.z < 0.0 {
                last_on_axis = Some(a.y);
            }
        }
        assert_near(area.into(), 18.0 + 8.5);
        assert_eq!(last_on_axis, Some(nearest));
    }
}

#[test]
fn every_polygon_of_an_svg_is_within_the_picture() {
    let folder = Folder::new();
    folder.scene("empty.json", "");
    for (line, least) in [
        ("samples/scene.json", 1000),
        ("room.json --eye -1,1,1 --look-at 3,0,0", 100),
        ("empty.json", 0),
    ] {
        let text = folder.run(&format!("draw {line}"));
        let svg = roxmltree::Document::parse(&text).unwrap();
        let size = ["width", "height"]
            .map(|side| svg.root_element().attribute(side).unwrap().parse::<f32>().unwrap());
        let outlines: Vec<_> =
            svg.descendants().filter_map(|node| node.attribute("points")).collect();
        assert!(outlines.len() >= least);
        for (number, limit) in
            outlines.iter().flat_map(|points| points.split([' ', ','])).zip(size.iter().cycle())
        {
            assert!((0.0..=*limit).contains(&number.parse().unwrap()), "{line}: {number}");
        }
    }
}
