//! What users move between threads, or share among them, can be.

use standoff_core::bulk::BulkError;
use standoff_core::{Mask, Pose, Sensor};
use standoff_gpu::{Gpu, GpuCaster, GpuPairFinder};
use standoff_import::robot::{RobotModel, RobotReader};
use standoff_import::{ImportError, MeshData, SceneFile, SceneReader};
use standoff_simd::{SimdCaster, SimdPairFinder};

const fn shared<T: Send + Sync>() {}

const _: () = {
    shared::<(SimdCaster, SimdPairFinder, BulkError)>();
    shared::<(Gpu, GpuCaster, GpuPairFinder)>();
    shared::<(RobotModel, RobotReader, ImportError, MeshData, SceneFile, SceneReader)>();
};

/// A multi-threaded executor can run the futures.
fn _spawnable(
    mut caster: GpuCaster<'static>,
    mut finder: GpuPairFinder,
    sensor: Sensor<'static>,
) -> impl Send {
    async move {
        caster.update_async(&standoff_core::World::new()).await?;
        caster.scan_async(&sensor, Pose::IDENTITY, Mask::ALL, &mut []).await?;
        finder.pairs_async(&[], &mut Vec::new()).await
    }
}
