//! The faces of one `<geometry>`.

use glam::DVec3;

use super::elements::{Ids, Node, fault, numbers, required, whole};
use crate::ImportError;
use crate::mesh::surface::{Surface, SurfaceBuilder, fan_corners, strip_corners};

/// The elements that hold faces. The others hold lines.
const FACE_SETS: [&str; 5] = ["triangles", "polylist", "polygons", "trifans", "tristrips"];

pub(super) fn read<'a>(geometry: Node<'a>, ids: &Ids<'a>) -> Result<Surface, ImportError> {
    let mut surface = SurfaceBuilder::default();
    if geometry.child("spline").is_some() {
        return Ok(surface.finish());
    }
    let mesh = required(geometry, "mesh")?;
    // Exporters write empty sets, and then often no vertices either.
    let sets = mesh.children.iter().filter(|set| FACE_SETS.contains(&set.tag));
    let sets: Vec<_> = sets.filter(|set| index_lists(set).next().is_some()).collect();
    if !sets.is_empty() {
        let positions = positions(mesh, ids)?;
        for set in sets {
            read_set(set, &positions, &mut surface)?;
        }
    }
    Ok(surface.finish())
}

/// A set's lists of indices, `<p>`, and its polygons with holes, `<ph>`.
fn index_lists(set: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    set.children.iter().filter(|list| list.tag == "ph" || list.tag == "p" && !list.text.is_empty())
}

fn read_set(
    set: Node,
    positions: &[DVec3],
    surface: &mut SurfaceBuilder,
) -> Result<(), ImportError> {
    // A corner has an index for each distinct offset, and only the vertex's is used.
    let offset = whole(input(set, "VERTEX")?, "offset", 0)?;
    let mut stride = 1;
    for input in set.all("input") {
        stride = stride.max(whole(input, "offset", 0)?.saturating_add(1));
    }
    let corners_of = |list: Node| {
        // Exporters write −1 for a missing texture coordinate.
        let indices: Vec<i32> = numbers(list)?;
        if !indices.len().is_multiple_of(stride) {
            return Err(fault(list, "the last corner lacks some of its indices"));
        }
        let position = |corner: &[i32]| {
            let found = usize::try_from(corner[offset]).ok().and_then(|i| positions.get(i));
            found
                .copied()
                .ok_or_else(|| fault(list, format!("there is no vertex {}", corner[offset])))
        };
        indices.chunks(stride).map(position).collect::<Result<Vec<_>, _>>()
    };
    let sizes = if set.tag == "polylist" { numbers(required(set, "vcount")?)? } else { Vec::new() };
    for list in index_lists(set) {
        let added = if list.tag == "ph" {
            let (mut corners, mut holes) = (corners_of(required(list, "p")?)?, Vec::new());
            for hole in list.all("h").filter(|hole| !hole.text.is_empty()) {
                holes.push(corners.len());
                corners.extend(corners_of(hole)?);
            }
            surface.polygon(&corners, &holes)
        } else {
            add_faces(set.tag, &corners_of(list)?, &sizes, surface)
        };
        added.map_err(|error| fault(set, error))?;
    }
    Ok(())
}

/// Adds the faces that one list of corners makes in a set of this `kind`.
fn add_faces(
    kind: &str,
    mut corners: &[DVec3],
    polylist_sizes: &[usize],
    surface: &mut SurfaceBuilder,
) -> Result<(), ImportError> {
    let uneven = || ImportError::new("the indices do not add up to the faces");
    let mut linked = |places: fn(usize) -> [usize; 3]| {
        let mut triangles = (0..corners.len().saturating_sub(2)).map(places);
        triangles.try_for_each(|triangle| surface.triangle(triangle.map(|place| corners[place])))
    };
    match kind {
        "trifans" => linked(fan_corners),
        "tristrips" => linked(strip_corners),
        "triangles" => match corners.as_chunks() {
            (triangles, []) => triangles.iter().try_for_each(|&corners| surface.triangle(corners)),
            _ => Err(uneven()),
        },
        "polylist" => {
            for &size in polylist_sizes {
                surface.polygon(corners.split_off(..size).ok_or_else(uneven)?, &[])?;
            }
            if corners.is_empty() { Ok(()) } else { Err(uneven()) }
        }
        _ => surface.polygon(corners, &[]),
    }
}

fn input<'a>(node: Node<'a>, semantic: &str) -> Result<Node<'a>, ImportError> {
    node.all("input")
        .find(|input| input.attribute("semantic") == Some(semantic))
        .ok_or_else(|| fault(node, format!("it has no {semantic} input")))
}

fn positions<'a>(mesh: Node<'a>, ids: &Ids<'a>) -> Result<Vec<DVec3>, ImportError> {
    let source = ids.source(input(required(mesh, "vertices")?, "POSITION")?, "source", mesh)?;
    let accessor = required(required(source, "technique_common")?, "accessor")?;
    let own_array = source.child("float_array");
    let array = own_array.map_or_else(|| ids.source(accessor, "float_array", source), Ok)?;
    let values: Vec<f64> = numbers(array)?;
    let too_few = || fault(accessor, "a position needs three numbers");
    // Each `<param>` stands for one number of a record, and one with no name is to be skipped.
    let is_named = |param: Node| param.attribute("name").is_some_and(|name| !name.is_empty());
    let named = accessor.all("param").enumerate().filter(|(_, param)| is_named(param));
    let [x, y, z] = match named.map(|(place, _)| place).collect::<Vec<_>>()[..] {
        [] => [0, 1, 2],
        [x, y, z, ..] => [x, y, z],
        _ => return Err(too_few()),
    };
    let (offset, stride) = (whole(accessor, "offset", 0)?, whole(accessor, "stride", 1)?);
    let position =
        |record: &[f64]| Some(DVec3::new(*record.get(x)?, *record.get(y)?, *record.get(z)?));
    let records = values.get(offset..).unwrap_or_default().chunks(stride.max(1));
    let positions: Option<_> =
        records.take(whole(accessor, "count", u32::MAX)?).map(position).collect();
    positions.ok_or_else(too_few)
}
