//! Work that starts on a GPU, and finishes on SIMD if that fails.

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

use standoff_core::bulk::{BulkError, PairFinder, RayCaster};
use standoff_core::{Hit, Mask, Pair, Pose, Proxy, Ray, Scene, Sensor, View};

use crate::report;

pub struct Fallback<T: ?Sized> {
    /// Until it has failed.
    gpu: Option<Box<T>>,
    simd: Box<T>,
}

pub fn say(cause: impl Display) {
    report::note(format_args!("warning: {cause:#}; the work goes on with SIMD"));
}

/// wgpu and its shader compiler panic at some failures of a driver.
pub fn without_panic<R>(work: impl FnOnce() -> R) -> Result<R, BulkError> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|_| BulkError::Device("its driver gave up".into()))
}

impl<T: ?Sized> Fallback<T> {
    pub fn new(gpu: Box<T>, simd: Box<T>) -> Self {
        Self { gpu: Some(gpu), simd }
    }

    /// `work` must write all of its output, since a failed try may have written some.
    fn run(
        &mut self,
        mut work: impl FnMut(&mut T) -> Result<(), BulkError>,
    ) -> Result<(), BulkError> {
        if let Some(gpu) = &mut self.gpu {
            match without_panic(|| work(gpu)).flatten() {
                Err(error @ (BulkError::Device(_) | BulkError::TooLarge { .. })) => say(error),
                done => return done,
            }
            self.gpu = None;
        }
        work(&mut self.simd)
    }
}

macro_rules! forward {
    ($($call:ident($($argument:ident: $kind:ty),*);)*) => {$(
        fn $call(&mut self, $($argument: $kind),*) -> Result<(), BulkError> {
            self.run(|path| path.$call($($argument),*))
        }
    )*};
}

impl RayCaster<'static> for Fallback<dyn RayCaster<'static>> {
    fn update(&mut self, scene: &Scene<'static>) -> Result<(), BulkError> {
        self.simd.update(scene)?;
        self.run(|caster| caster.update(scene))
    }

    forward! {
        cast(rays: &[Ray], mask: Mask, hits: &mut [Option<Hit>]);
        any_hit(rays: &[Ray], mask: Mask, blocked: &mut [bool]);
        distances(rays: &[Ray], mask: Mask, distances: &mut [f32]);
        scan(sensor: &Sensor, pose: Pose, mask: Mask, ranges: &mut [f32]);
        scan_hits(sensor: &Sensor, pose: Pose, mask: Mask, hits: &mut [Option<Hit>]);
        scan_views(sensor: &Sensor, views: &[View], mask: Mask, ranges: &mut [f32]);
        scan_views_hits(sensor: &Sensor, views: &[View], mask: Mask, hits: &mut [Option<Hit>]);
    }
}

impl PairFinder for Fallback<dyn PairFinder> {
    forward! {
        pairs(proxies: &[Proxy], pairs: &mut Vec<Pair>);
        pairs_between(a: &[Proxy], b: &[Proxy], pairs: &mut Vec<Pair>);
    }
}

#[cfg(test)]
mod tests {
    use standoff_core::bulk::ScalarCaster;
    use standoff_core::{Body, Solid, Vec3, World};

    use super::*;

    /// Misses with every ray, and then does what it is given.
    struct Faulty(fn() -> Result<(), BulkError>);

    impl RayCaster<'static> for Faulty {
        fn update(&mut self, _: &Scene<'static>) -> Result<(), BulkError> {
            Ok(())
        }

        fn cast(&mut self, _: &[Ray], _: Mask, hits: &mut [Option<Hit>]) -> Result<(), BulkError> {
            hits.fill(None);
            self.0()
        }

        fn any_hit(&mut self, _: &[Ray], _: Mask, blocked: &mut [bool]) -> Result<(), BulkError> {
            blocked.fill(false);
            self.0()
        }

        fn scan(&mut self, _: &Sensor, _: Pose, _: Mask, _: &mut [f32]) -> Result<(), BulkError> {
            self.0()
        }

        fn scan_hits(
            &mut self,
            _: &Sensor,
            _: Pose,
            _: Mask,
            _: &mut [Option<Hit>],
        ) -> Result<(), BulkError> {
            self.0()
        }
    }

    #[test]
    fn a_device_that_fails_or_panics_leaves_the_right_answer() {
        let mut world = World::new();
        world.add(Body::new(Solid::sphere(1.0).unwrap(), Pose::IDENTITY)).unwrap();
        let ray = Ray::new([-3.0, 0.0, 0.0], Vec3::X, 9.0).unwrap();
        for gpu in [Faulty(|| Err(BulkError::Device("lost".into()))), Faulty(|| panic!("lost"))] {
            let simd = Box::new(ScalarCaster::new(&world).unwrap());
            let (mut caster, mut found) =
                (Fallback::<dyn RayCaster>::new(Box::new(gpu), simd), [0.0]);
            caster.distances(&[ray], Mask::ALL, &mut found).unwrap();
            assert!(found == [2.0] && caster.gpu.is_none());
        }
    }

    #[test]
    fn the_brief_check_refuses_a_caster_that_leaks() {
        assert!(crate::check_gpu::briefly(&mut Faulty(|| Ok(()))).is_err());
        crate::check_gpu::briefly(&mut ScalarCaster::new(&World::new()).unwrap()).unwrap();
    }
}
