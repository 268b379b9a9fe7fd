//! What a ray finds, and the forms in which callers want it.

use standoff_core::internal::{Instance, Surface, Want, is_closer};
use standoff_core::{Hit, Ray, Vec3};

use super::scene::WideScene;
use super::tree::Face;

/// In place of an instance, a miss. In place of a face, a hit that is not on a triangle.
pub(super) const NOTHING: u32 = u32::MAX;

/// Fills the places for surfaces until there is a hit.
pub(super) const NO_SURFACE: Surface = Surface::new(0.0, Vec3::ZERO);

/// The best hit so far.
#[derive(Clone, Copy)]
pub(super) struct Found {
    pub distance: f32,
    pub instance: u32,
    /// A place in the mesh's `faces`.
    pub face: u32,
}

impl Found {
    pub const MISS: Self = Self { distance: f32::INFINITY, instance: NOTHING, face: NOTHING };

    #[inline(always)]
    pub fn beats<const N: usize>(&self, old: &Self, scene: &WideScene<N>) -> bool {
        scene.snapshot.beats((self.distance, self.instance), (old.distance, old.instance))
    }
}

/// One ray's answer.
pub(super) trait Answer: Copy + Default + Send {
    const WANT: Want = Want::Closest;
    const HAS_NORMAL: bool = false;

    /// How far a ray of this reach must still look for a better answer.
    fn limit(&self, reach: f32) -> f32;

    /// Takes a hit in the frame of an instance, if it is better.
    fn offer(&mut self, instance: &Instance, ray: &Ray, surface: &Surface);

    /// Unlike copying a constant, this need write only a tag.
    fn set_miss(&mut self);

    fn set_face(&mut self, instance: &Instance, ray: &Ray, distance: f32, face: &Face);

    /// `surface` is the hit in the instance's frame, if it is not on a face.
    fn set<const N: usize>(
        &mut self,
        scene: &WideScene<N>,
        ray: &Ray,
        found: Found,
        surface: &Surface,
    );
}

impl Answer for bool {
    const WANT: Want = Want::Any;

    #[inline(always)]
    fn limit(&self, reach: f32) -> f32 {
        if *self { -1.0 } else { reach }
    }

    #[inline(always)]
    fn offer(&mut self, _: &Instance, _: &Ray, _: &Surface) {
        *self = true;
    }

    #[inline(always)]
    fn set_miss(&mut self) {
        *self = false;
    }

    #[inline(always)]
    fn set_face(&mut self, _: &Instance, _: &Ray, _: f32, _: &Face) {
        *self = true;
    }

    #[inline(always)]
    fn set<const N: usize>(&mut self, _: &WideScene<N>, _: &Ray, found: Found, _: &Surface) {
        *self = found.instance != NOTHING;
    }
}

impl Answer for f32 {
    #[inline(always)]
    fn limit(&self, reach: f32) -> f32 {
        if *self < reach { *self } else { reach }
    }

    #[inline(always)]
    fn offer(&mut self, _: &Instance, _: &Ray, surface: &Surface) {
        *self = self.limit(surface.distance);
    }

    #[inline(always)]
    fn set_miss(&mut self) {
        *self = f32::INFINITY;
    }

    #[inline(always)]
    fn set_face(&mut self, _: &Instance, _: &Ray, distance: f32, _: &Face) {
        *self = distance;
    }

    #[inline(always)]
    fn set<const N: usize>(&mut self, _: &WideScene<N>, _: &Ray, found: Found, _: &Surface) {
        *self = if found.instance == NOTHING { f32::INFINITY } else { found.distance };
    }
}

impl Answer for Option<Hit> {
    const HAS_NORMAL: bool = true;

    #[inline(always)]
    fn limit(&self, reach: f32) -> f32 {
        self.map_or(reach, |hit| hit.distance)
    }

    #[inline(always)]
    fn offer(&mut self, instance: &Instance, ray: &Ray, surface: &Surface) {
        let new = (surface.distance, instance.rank());
        if self
            .is_none_or(|old| is_closer(new, (old.distance, (old.body.index() as u32, old.part))))
        {
            set_solid(self, instance, *ray, surface);
        }
    }

    #[inline(always)]
    fn set_miss(&mut self) {
        *self = None;
    }

    #[inline(always)]
    fn set_face(&mut self, instance: &Instance, ray: &Ray, distance: f32, face: &Face) {
        *self = Some(instance.triangle_hit(ray, distance, face.triangle, face.normal));
    }

    #[inline(always)]
    fn set<const N: usize>(
        &mut self,
        scene: &WideScene<N>,
        ray: &Ray,
        found: Found,
        surface: &Surface,
    ) {
        if found.instance == NOTHING {
            return *self = None;
        }
        let (instance, tree) = scene.instance(found.instance);
        match tree.and_then(|tree| tree.faces.get(found.face as usize)) {
            Some(face) => self.set_face(instance, ray, found.distance, face),
            None => set_solid(self, instance, *ray, surface),
        }
    }
}

#[inline(never)]
fn set_solid(hit: &mut Option<Hit>, instance: &Instance, ray: Ray, surface: &Surface) {
    *hit = Some(instance.hit(&ray, &surface.outside(&instance.frame)));
}
