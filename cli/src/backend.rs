//! Choosing between the scalar, SIMD and GPU paths.

use anyhow::Result;
use standoff_core::Scene;
use standoff_core::bulk::{PairFinder, RayCaster, ScalarCaster, ScalarPairFinder};
use standoff_simd::{SimdCaster, SimdPairFinder};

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
        let ((caster, name), batch): (Named<dyn RayCaster>, _) =
            match self.on_gpu(count, a_core, |any| gpu::caster(any, scene)) {
                Some(caster) => (caster?, GPU_BATCH),
                None if self == Self::Scalar => {
                    ((Box::new(ScalarCaster::new(scene)?), "scalar".into()), CPU_BATCH)
                }
                None => ((Box::new(SimdCaster::new(scene)?), "simd".into()), CPU_BATCH),
            };
        Ok(Chosen { caster, name, batch })
    }

    pub fn pair_finder(self, bodies: u64) -> Result<Named<dyn PairFinder>> {
        match self.on_gpu(bodies, GPU_BODIES_A_CORE, gpu::pair_finder) {
            Some(finder) => finder,
            None if self == Self::Scalar => {
                Ok((Box::new(ScalarPairFinder::new()), "scalar".into()))
            }
            None => Ok((Box::new(SimdPairFinder::new()), "simd".into())),
        }
    }

    /// What `start` gives, if the GPU is to be used. It is told whether any adapter will do.
    fn on_gpu<T>(
        self,
        work: u64,
        work_a_core: u64,
        start: impl FnOnce(bool) -> Result<T>,
    ) -> Option<Result<T>> {
        let cores = std::thread::available_parallelism().map_or(1, usize::from) as u64;
        match self {
            Self::Gpu => Some(start(true)),
            Self::Auto if work >= work_a_core * cores => Some(start(false)).filter(Result::is_ok),
            _ => None,
        }
    }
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
