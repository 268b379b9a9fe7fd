//! Choosing between the scalar, SIMD and GPU paths.

use anyhow::Result;
use standoff_core::bulk::{BulkError, PairFinder, RayCaster, ScalarCaster, ScalarPairFinder};
use standoff_core::{Scene, World};
use standoff_simd::{SimdCaster, SimdPairFinder};

use crate::check_gpu;
use crate::fallback::{self, Fallback};

/// Rays cast in one call on the CPU: enough to keep every core busy, in some 25 MB.
pub const CPU_BATCH: usize = 1 << 18;
/// The same on a GPU: four of its own batches, so that two are nearly always in flight.
const GPU_BATCH: usize = 1 << 21;

// `auto` looks for a GPU only when the work would take the SIMD path longer than the few hundred
// milliseconds that a device takes to start. These are estimates: GPU speed is unmeasured.

/// 0.4 s at some 10 million scattered rays a second.
const GPU_RAYS_A_CORE: u64 = 4_000_000;
/// 0.4 s at the 50 million a second of a scan.
const GPU_PIXELS_A_CORE: u64 = 20_000_000;
/// The rays of a smaller picture are so far apart that they run as slowly as scattered ones.
const FINE_PICTURE: u64 = 4096;
/// 0.4 s at some 4 million boxes a second.
const GPU_BODIES_A_CORE: u64 = 1_600_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Backend {
    /// A hardware GPU for large work, else SIMD
    Auto,
    /// One ray or box at a time on one thread
    Scalar,
    /// SIMD on all cores
    Simd,
    /// Any GPU adapter, even a software one
    Gpu,
}

/// Something that does the work, and what to call it.
pub type Named<T> = (Box<T>, String);

/// The work that a caster is wanted for.
#[derive(Clone, Copy)]
pub enum Rays {
    Scattered(u64),
    Scans { pixels: u64, scans: u64 },
}

/// A caster, what to call it, and how many rays to give it at a time.
pub struct Chosen {
    pub caster: Box<dyn RayCaster<'static>>,
    pub name: String,
    pub batch: usize,
}

impl Backend {
    pub fn caster(self, scene: &Scene<'static>, rays: Rays) -> Result<Chosen> {
        let (count, a_core) = match rays {
            Rays::Scans { pixels, scans } if pixels >= FINE_PICTURE => {
                (pixels * scans, GPU_PIXELS_A_CORE)
            }
            Rays::Scans { pixels, scans } => (pixels * scans, GPU_RAYS_A_CORE),
            Rays::Scattered(count) => (count, GPU_RAYS_A_CORE),
        };
        let on_cpu = |caster, name: &str| Chosen { caster, name: name.into(), batch: CPU_BATCH };
        match self {
            Self::Scalar => Ok(on_cpu(Box::new(ScalarCaster::new(scene)?), "scalar")),
            Self::Gpu => {
                let (caster, name) = gpu::caster(true, scene)?;
                Ok(Chosen { caster, name, batch: GPU_BATCH })
            }
            Self::Simd | Self::Auto => {
                let simd = Box::new(SimdCaster::new(scene)?);
                Ok(match self.try_gpu(count, a_core, || checked_caster(scene)) {
                    Some((gpu, name)) => Chosen {
                        caster: Box::new(Fallback::new(gpu, simd)),
                        name,
                        batch: GPU_BATCH,
                    },
                    None => on_cpu(simd, "simd"),
                })
            }
        }
    }

    pub fn pair_finder(self, bodies: u64) -> Result<Named<dyn PairFinder>> {
        let simd = Box::new(SimdPairFinder::new());
        Ok(match (self, self.try_gpu(bodies, GPU_BODIES_A_CORE, || gpu::pair_finder(false))) {
            (_, Some((gpu, name))) => (Box::new(Fallback::new(gpu, simd)), name),
            (Self::Gpu, _) => gpu::pair_finder(true)?,
            (Self::Scalar, _) => (Box::new(ScalarPairFinder::new()), "scalar".into()),
            (Self::Simd | Self::Auto, _) => (simd, "simd".into()),
        })
    }

    /// What `start` gives, if `auto` is to use a GPU for this much work. To have none is no news.
    fn try_gpu<T>(
        self,
        work: u64,
        work_a_core: u64,
        start: impl FnOnce() -> Result<T>,
    ) -> Option<T> {
        let cores = std::thread::available_parallelism().map_or(1, usize::from) as u64;
        if self != Self::Auto || work < work_a_core * cores || cfg!(not(feature = "gpu")) {
            return None;
        }
        let is_news =
            |error: &anyhow::Error| !matches!(error.downcast_ref(), Some(BulkError::NoAdapter(_)));
        let started = fallback::without_panic(start).unwrap_or_else(|error| Err(error.into()));
        started.map_err(|error| is_news(&error).then(|| fallback::say(error))).ok()
    }
}

/// A caster on a card that lets no ray through in a brief check. A driver may reorder the arithmetic
/// that keeps rays watertight, as Metal's fast math does.
fn checked_caster(scene: &Scene<'static>) -> Result<Named<dyn RayCaster<'static>>> {
    let (mut caster, name) = gpu::caster(false, &World::new())?;
    check_gpu::briefly(&mut *caster)?;
    caster.update(scene)?;
    Ok((caster, name))
}

#[cfg(feature = "gpu")]
mod gpu {
    use standoff_gpu::{Gpu, GpuCaster, GpuPairFinder};

    use super::{Named, PairFinder, RayCaster, Result, Scene};

    pub fn caster(any: bool, scene: &Scene<'static>) -> Result<Named<dyn RayCaster<'static>>> {
        let (gpu, name) = open(any)?;
        Ok((Box::new(GpuCaster::new(&gpu, scene)?), name))
    }

    pub fn pair_finder(any: bool) -> Result<Named<dyn PairFinder>> {
        let (gpu, name) = open(any)?;
        Ok((Box::new(GpuPairFinder::new(&gpu)?), name))
    }

    fn open(any: bool) -> Result<(Gpu, String)> {
        let gpu = if any { Gpu::new() } else { Gpu::hardware() }?;
        let name = format!("gpu, {}", gpu.name());
        Ok((gpu, name))
    }
}

#[cfg(not(feature = "gpu"))]
mod gpu {
    use super::{Named, PairFinder, RayCaster, Result, Scene};

    const LEFT_OUT: &str = "this standoff was built without its `gpu` feature: use --backend simd";

    pub fn caster(_: bool, _: &Scene<'static>) -> Result<Named<dyn RayCaster<'static>>> {
        anyhow::bail!(LEFT_OUT)
    }

    pub fn pair_finder(_: bool) -> Result<Named<dyn PairFinder>> {
        anyhow::bail!(LEFT_OUT)
    }
}
