//! Copies shapes out of a model file, for a desktop that wants to own them.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use super::write_shapes::{Key, key};
use crate::separation::Piecewise;
use crate::shape::{Interior, Slice};
use crate::{Cloud, Compound, Error, HeightField, Hull, HullTree, Mesh, Part, Shape, Voxels};

/// Copies shapes to the heap. Shapes that shared their data still do.
#[derive(Debug, Default)]
pub struct ShapeCopier(BTreeMap<Key, Shape<'static>>);

impl ShapeCopier {
    /// A copy of `shape` that borrows nothing. Every shape given to one copier must outlive it.
    pub fn copy(&mut self, shape: &Shape) -> Result<Shape<'static>, Error> {
        let (Some(key), Some(parts)) = (key(shape)?, shape.parts()) else {
            return self.copy_part(shape);
        };
        if let Some(known) = self.0.get(&key) {
            return Ok(known.clone());
        }
        let listed = shape.cloned_parts().unwrap_or_default();
        let copies =
            listed.iter().map(|part| Ok(Part::new(self.copy_part(&part.shape)?, part.pose)));
        let mut compound =
            Compound::with_no_tree(copies.collect::<Result<Vec<_>, Error>>()?.into())?;
        compound.nodes = owned(parts.tree().nodes);
        Ok(self.0.entry(key).or_insert(compound.into()).clone())
    }

    fn copy_part(&mut self, shape: &Shape) -> Result<Shape<'static>, Error> {
        let Some(key) = key(shape)? else { return unshared(shape) };
        let copy = match self.0.get(&key) {
            Some(known) => known.clone(),
            None => self.0.entry(key).or_insert(unshared(shape)?).clone(),
        };
        Ok(match (copy, shape) {
            (Shape::Mesh(copy), Shape::Mesh(mesh)) => copy.scaled(mesh.scale)?.into(),
            (Shape::HullTree(copy), Shape::HullTree(tree)) => {
                HullTree { mirror: tree.mirror, ..copy }.into()
            }
            (Shape::Voxels(copy), Shape::Voxels(voxels)) => {
                Voxels { is_walled: voxels.is_walled, ..copy }.into()
            }
            (copy, _) => copy,
        })
    }
}

/// A new copy of a shape that is not a compound. A mesh's scale is left off.
fn unshared(shape: &Shape) -> Result<Shape<'static>, Error> {
    Ok(match shape {
        Shape::Solid(solid) => (*solid).into(),
        Shape::Hull(hull) => Shape::Hull(Hull {
            vertices: owned(&hull.vertices),
            triangles: owned(&hull.triangles),
            planes: owned(&hull.planes),
            table: owned(&hull.table),
            bounds: hull.bounds,
            most_tried: hull.most_tried,
        }),
        Shape::Mesh(mesh) => {
            let nodes = mesh.full_tree()?.into_owned().into();
            let mut copy = Mesh::from_parts(
                owned(&mesh.vertices),
                owned(&mesh.triangles),
                nodes,
                Piecewise::SOLVER,
            );
            copy.interior = mesh.interior.as_ref().map(|interior| Interior {
                senses: owned(&interior.senses),
                common_sense: interior.common_sense,
                has_volume: interior.has_volume,
            });
            copy.into()
        }
        Shape::Cloud(cloud) => Shape::Cloud(Cloud {
            points: owned(&cloud.points),
            nodes: owned(&cloud.nodes),
            radius: cloud.radius,
            digest: cloud.digest,
            piecewise: Piecewise::SOLVER,
        }),
        Shape::HullTree(tree) => Shape::HullTree(HullTree {
            nodes: owned(&tree.nodes),
            hulls: owned(&tree.hulls),
            vertices: owned(&tree.vertices),
            step: tree.step,
            mirror: tree.mirror,
            piecewise: Piecewise::SOLVER,
        }),
        Shape::Voxels(voxels) => {
            Voxels::new(owned(&voxels.words), voxels.lattice, voxels.digest).into()
        }
        Shape::HeightField(field) => {
            let HeightField { sides, spacing, floor, digest, as_grid, .. } = *field;
            let (heights, words) = (owned(&field.heights), owned(&field.words));
            HeightField { heights, words, sides, spacing, floor, digest, as_grid }.into()
        }
        Shape::Compound(_) | Shape::BakedCompound(_) => return Err(Error::NestedCompound),
        Shape::Custom(_) => return Err(Error::CannotStore),
    })
}

fn owned<T: Clone>(items: &[T]) -> Slice<'static, T> {
    items.to_vec().into()
}
