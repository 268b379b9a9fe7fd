//! The back ends.

use pyo3::prelude::*;
use standoff_core::Scene;
use standoff_core::bulk::{BulkError, PairFinder, RayCaster, ScalarCaster, ScalarPairFinder};
use standoff_simd::{SimdCaster, SimdPairFinder};

use crate::arrays::refused;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Backend {
    Scalar,
    Simd,
    Gpu,
}

impl Backend {
    pub fn named(name: &str) -> PyResult<Self> {
        match name {
            "scalar" => Ok(Self::Scalar),
            "simd" => Ok(Self::Simd),
            "gpu" => Ok(Self::Gpu),
            _ => Err(refused(format_args!("backend: {name:?} is not 'scalar', 'simd' or 'gpu'"))),
        }
    }

    pub fn pair_finder(self) -> Result<Box<dyn PairFinder>, BulkError> {
        match self {
            Self::Scalar => Ok(Box::new(ScalarPairFinder::new())),
            Self::Simd => Ok(Box::new(SimdPairFinder::new())),
            Self::Gpu => gpu::pair_finder(),
        }
    }
}

pub enum Caster {
    /// Threads share it by cloning it.
    Simd(SimdCaster<'static>),
    /// It serves one call at a time.
    Single(Box<dyn RayCaster<'static> + Send>),
}

impl Caster {
    pub fn new(backend: Backend, scene: &Scene<'static>) -> Result<Self, BulkError> {
        Ok(match backend {
            Backend::Scalar => Self::Single(Box::new(ScalarCaster::new(scene)?)),
            Backend::Simd => Self::Simd(SimdCaster::new(scene)?),
            Backend::Gpu => Self::Single(gpu::caster(scene)?),
        })
    }

    pub fn rays(&mut self) -> &mut dyn RayCaster<'static> {
        match self {
            Self::Simd(caster) => caster,
            Self::Single(caster) => &mut **caster,
        }
    }
}

#[cfg(feature = "gpu")]
mod gpu {
    use std::sync::OnceLock;
    use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

    use standoff_gpu::{Gpu, GpuCaster, GpuPairFinder};

    use super::{BulkError, PairFinder, RayCaster, Scene};

    /// One device serves every scene, since opening several at once crashes some drivers.
    fn device() -> Result<&'static Gpu, BulkError> {
        static DEVICE: OnceLock<Result<Gpu, BulkError>> = OnceLock::new();
        static OPENED_BY: AtomicU32 = AtomicU32::new(0);
        let process = std::process::id();
        if OPENED_BY
            .compare_exchange(0, process, Relaxed, Relaxed)
            .is_err_and(|other| other != process)
        {
            return Err(BulkError::Device(
                "a GPU cannot be used after a fork: start workers with 'spawn'".into(),
            ));
        }
        DEVICE.get_or_init(Gpu::new).as_ref().map_err(BulkError::clone)
    }

    pub fn caster(scene: &Scene<'static>) -> Result<Box<dyn RayCaster<'static> + Send>, BulkError> {
        Ok(Box::new(GpuCaster::new(device()?, scene)?))
    }

    pub fn pair_finder() -> Result<Box<dyn PairFinder>, BulkError> {
        Ok(Box::new(GpuPairFinder::new(device()?)?))
    }
}

#[cfg(not(feature = "gpu"))]
mod gpu {
    use super::{BulkError, PairFinder, RayCaster, Scene};

    const LEFT_OUT: &str = "this package was built without its `gpu` feature";

    pub fn caster(_: &Scene<'static>) -> Result<Box<dyn RayCaster<'static> + Send>, BulkError> {
        Err(BulkError::NoAdapter(LEFT_OUT.into()))
    }

    pub fn pair_finder() -> Result<Box<dyn PairFinder>, BulkError> {
        Err(BulkError::NoAdapter(LEFT_OUT.into()))
    }
}
