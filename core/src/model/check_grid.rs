//! Checks the voxel maps and the height fields of a model file.

use super::check::{Check, require};
use crate::Shape;
use crate::shape::stored::{GridRecord, ShapeRecord};

pub(super) fn check_grids(check: &Check) -> Option<()> {
    let (file, list) = (check.model.file, check.model.header.grids(check.model.file.words));
    let starts = (list.start..).step_by(size_of::<GridRecord>() / 4);
    check.claim::<GridRecord>(list)?.iter().zip(starts).try_for_each(|(record, data)| {
        check.claim::<u32>(record.words)?;
        check.claim::<f32>(record.heights)?;
        require(
            match file.shape(&ShapeRecord { kind: record.kind, size: crate::Vec3::ZERO, data })? {
                Shape::Voxels(voxels) => voxels.bits().is_sound(),
                Shape::HeightField(field) => field.is_sound(),
                _ => false,
            },
        )
    })
}
