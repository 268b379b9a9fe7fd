use npyz::{Order, WriteOptions, WriterBuilder};

use crate::{Folder, csv_rows, data};

const RAYS: &str = "ox,oy,oz,dx,dy,dz\n0,0,0,9,0,0\n0,1,-2,-9,0,0\n0,0,0,1.5,0,0\n3,0,0,0,0,1e-4\n";
const HITS: &str = "body,triangle,distance,x,y,z,nx,ny,nz,inside
ball,,2.0,2.0,0.0,0.0,-1.0,0.0,0.0,false
0,0,5.0,-5.0,1.0,-2.0,1.0,0.0,0.0,false
,,,,,,,,,
ball,,0.0,3.0,0.0,0.0,0.0,0.0,-1.0,true
";

fn npy<T: npyz::AutoSerialize>(
    shape: &[u64],
    order: Order,
    values: impl IntoIterator<Item = T>,
) -> Vec<u8> {
    let mut bytes = Vec::new();
    let options = WriteOptions::new().default_dtype().shape(shape).order(order);
    let mut writer = options.writer(&mut bytes).begin_nd().unwrap();
    writer.extend(values).unwrap();
    writer.finish().unwrap();
    bytes
}

#[test]
fn each_ray_gets_a_row() {
    let folder = Folder::new();
    folder.put("rays.csv", RAYS);
    for backend in ["auto", "scalar", "simd"] {
        assert_eq!(folder.run(&format!("cast room.json rays.csv --backend {backend}")), HITS);
    }
    assert_eq!(&csv_rows(folder.run("cast room.json rays.csv --mask 0b01"))[0][2], "5.0");
    folder.run("cast room.json rays.csv -o hits.npy");
    let (shape, hits) = folder.array::<f64>("hits.npy");
    assert_eq!(shape, [4, 10]);
    assert_eq!(hits[..10], [1.0, -1.0, 2.0, 2.0, 0.0, 0.0, -1.0, 0.0, 0.0, 0.0]);
    assert_eq!(hits[20..23], [-1.0, -1.0, f64::INFINITY]);
    folder.put("none.csv", "ox,oy,oz,dx,dy,dz");
    assert!(csv_rows(folder.run("cast room.json none.csv")).is_empty());
}

#[test]
fn csv_as_people_save_it_gives_the_clean_result() {
    let folder = Folder::new();
    let reversed =
        |line: &str| format!("note,{}\n", line.rsplit(',').collect::<Vec<_>>().join(","));
    let utf16 = format!("\u{feff}{RAYS}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [
        format!("\u{feff}{}", RAYS.replace('\n', "\r\n")).into_bytes(),
        format!("\n{}", RAYS.replace('\n', "\n\n,,,,,\n  \n")).into_bytes(),
        RAYS.replace(',', " , ").to_uppercase().into_bytes(),
        RAYS.lines().map(reversed).collect::<String>().into_bytes(),
        RAYS.replace(',', "\t").into_bytes(),
        format!("sep=;\n{}", RAYS.replace(',', ";")).replace('\n', "\r\n").into_bytes(),
        format!("My \"rays, 2026,,,,\n\n{RAYS}").into_bytes(),
        utf16,
    ] {
        folder.put("rays.csv", bytes);
        assert_eq!(folder.run("cast room.json rays.csv"), HITS);
    }
}

#[test]
fn bad_csv_is_refused_with_its_line_and_cause() {
    let folder = Folder::new();
    for (text, expected) in [
        (RAYS.replace(',', " "), "not spaces"),
        (
            format!("Rays\n\n{}", RAYS.replace(',', ";").replace("1.5", "1,5")),
            "line 6: column `dx`",
        ),
        (RAYS.replace("dz", "z"), "no column `dz`: add it"),
        (
            format!("0,0,0,1,0,0\n{RAYS}"),
            "line 1: there is no column `ox`: a row above the numbers",
        ),
        (RAYS.replace("dz", "dz,DZ").replace("dz", "Dz"), "two columns"),
        (RAYS.replace("1.5", "1,5"), "rays.csv: line 4: the row has more fields"),
        (RAYS.replace("1.5", "nan").replace('\n', "\r\n"), "rays.csv: line 4: column `dx`"),
        (
            RAYS.replace("1.5", "0").replace('\n', "\n\n"),
            "rays.csv: line 7: the direction has zero length",
        ),
        (RAYS.replace(",1e-4", ""), "line 5: column `dz`"),
        (format!("{RAYS}\"{}", "0".repeat(2 << 20)), "longer than"),
        (String::new(), "empty"),
    ] {
        folder.put("rays.csv", text);
        folder.refuses("cast room.json rays.csv", expected);
    }
}

#[test]
fn npy_of_either_width_and_order_is_read_across_batches() {
    const COUNT: usize = 300_000;
    let folder = Folder::new();
    let height = |row: usize| (row % 1000) as f32 / 256.0;
    let value = |row, column| [0.0, 0.0, height(row), 0.0, 0.0, 9.0][column];
    let by_row = (0..6 * COUNT).map(|i| value(i / 6, i % 6));
    let by_column = (0..6 * COUNT).map(|i| f64::from(value(i % COUNT, i / COUNT)));
    let shape = [COUNT as u64, 6];
    for bytes in [npy(&shape, Order::C, by_row), npy(&shape, Order::Fortran, by_column)] {
        folder.put("rays.NPY", bytes);
        folder.run("cast room.json rays.NPY -o hits.npy");
        let distances = folder.array::<f64>("hits.npy").1.into_iter().skip(2).step_by(10);
        assert!(distances.eq((0..COUNT).map(|row| f64::from(5.0 - height(row)))));
    }
}

#[test]
fn bad_npy_is_refused() {
    let folder = Folder::new();
    let whole = npy(&[100, 6], Order::C, [1.0f64; 600]);
    for (bytes, expected) in [
        (npy(&[2, 3], Order::C, [1.0f32; 6]), "must be N×6"),
        (npy(&[1, 6], Order::C, [1i32; 6]), "float32 or float64"),
        (npy(&[1, 6], Order::C, [f32::NAN; 6]), "rays.npy: row 0"),
        (whole[..200].to_vec(), "claims 100 rows"),
        (whole[..4000].to_vec(), "end too soon"),
        (b"\x93NUMPY\x02\x00\xff\xff\xff\xff".to_vec(), "header is too long"),
    ] {
        folder.put("rays.npy", bytes);
        folder.refuses("cast room.json rays.npy", expected);
    }
}

#[test]
#[ignore = "needs STANDOFF_DATA"]
fn reference_rays_are_answered() {
    for (mesh, name) in [("warehouse.stl", "warehouse"), ("stanford-bunny.obj", "stanford-bunny")] {
        let scene = standoff_import::read_scene(data(&format!("meshes/{mesh}"))).unwrap();
        let tolerance = 2e-5 * scene.world().aabb().unwrap().half_extents().length();
        let cases = csv_rows(std::fs::read(data(&format!("cases/rays-{name}.csv"))).unwrap());
        let hits = csv_rows(
            Folder::new().run(&format!("cast data/meshes/{mesh} data/cases/rays-{name}.csv")),
        );
        assert_eq!(hits.len(), cases.len());
        for (hit, case) in hits.iter().zip(&cases) {
            match (hit[2].parse::<f32>(), case[6].parse::<f32>()) {
                (Ok(found), Ok(known)) => assert!((found - known).abs() <= tolerance, "{case:?}"),
                _ => assert_eq!(hit[2], case[6]),
            }
        }
    }
}
