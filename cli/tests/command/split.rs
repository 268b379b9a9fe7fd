//! `--split`: the objects of a mesh file as bodies.

use crate::{Folder, csv_rows};

#[test]
fn hits_and_clouds_name_the_objects() {
    let folder = Folder::new();
    let wall = |x: i32| format!("v {x} -9 -9\nv {x} 9 -9\nv {x} 0 9\nf -3 -2 -1\n");
    folder.put("two.obj", format!("o back\n{}o front wall\n{}", wall(-1), wall(1)));
    folder.put("rays.csv", "ox,oy,oz,dx,dy,dz\n0,0,0,2,0,0\n0,0,0,-2,0,0\n");
    let bodies = |line| csv_rows(folder.run(line)).iter().map(|row| row[0].to_owned()).collect();
    let bodies: [Vec<_>; 2] =
        ["cast two.obj rays.csv", "cast two.obj rays.csv --split"].map(bodies);
    assert_eq!(bodies, [["0", "0"], ["front wall", "back"]]);

    folder.run("scan two.obj --split --at 0,0,0 --look-at 1,0,0 --size 1x1 -o cloud.ply");
    let cloud = folder.get("cloud.ply");
    assert!(String::from_utf8_lossy(&cloud).contains("comment body 1 front wall\n"));
    assert_eq!(cloud.last_chunk(), Some(&1u32.to_le_bytes()));
    folder.refuses("cast room.json rays.csv --split", "only a mesh file can be split");
}
