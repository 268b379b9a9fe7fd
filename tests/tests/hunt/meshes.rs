//! Shapes on and inside meshes.

use standoff_core::{Pose, Shape, Solid};
use standoff_tests::Rng;
use standoff_tests::reference::wide;

use crate::cad::{Layout, Model, placed};
use crate::convex::put_at;
use crate::random::{self, magnitude, narrow, pick};
use crate::{STEP, Tally, hunt, rounded_up};

const BATCH: usize = 100;

/// A gap of this many steps of the lengths involved is too wide for rounding to hide.
const PLAINLY_CLEAR: f64 = 200.0;

fn pairs(layout: Layout, rng: &mut Rng, tally: &mut Tally) {
    let model = Model::new(layout, random::scale(rng), rng);
    let hollow = Shape::from(model.mesh.clone());
    let solid = match model.mesh.clone().into_solid() {
        Ok(solid) => Shape::from(solid),
        Err(error) => return tally.require(false, || format!("{error}: {model:?}")),
    };
    let other_size = model.size * magnitude(rng, -7.0, 0.5);
    let convex = random::convex(rng, other_size);
    let other_model = Model::new(Layout::one_shell(rng), other_size, rng);
    let other_mesh = Shape::from(other_model.mesh.clone());

    for _ in 0..BATCH {
        let pose = random::pose(rng, model.size);
        let (sample, kind) = (model.inside(rng), rng.below(4));
        if kind == 0 {
            let sample = model.outside(rng);
            let target = placed(pose, sample.point);
            let room = sample.room - target.distance(wide(narrow(target)));
            let Ok(ball) = Solid::sphere((0.5 * room) as f32).map(Shape::from) else { continue };
            let clear = !solid.at(pose).is_within(&ball.at(Pose::at(narrow(target)).unwrap()), 0.0);
            tally.count(clear);
            tally.require(clear || 0.5 * room < PLAINLY_CLEAR * STEP * model.size, || {
                format!("a ball {room} outside is not clear, at {}: {model:?}", sample.point)
            });
            continue;
        }

        // A point of the other shape goes on the surface, or inside.
        let on_surface = kind == 1 || sample.room <= 0.0;
        let (mesh, local, room) = match on_surface {
            true => (pick(rng, [&hollow, &solid]), model.surface_point(rng), 0.0),
            false => (&solid, sample.point, sample.room),
        };
        let target = placed(pose, local);
        let (other, (other_pose, reached)) = if rng.below(16) == 0 {
            let turn = random::rotation(rng);
            let offset = placed(turn.into(), other_model.surface_point(rng));
            let pose = Pose::new(narrow(target - offset), turn).unwrap();
            (&other_mesh, (pose, wide(pose.position()) + offset))
        } else {
            (&convex, put_at(&convex, target, random::direction(rng), rng))
        };
        let most = (reached.distance(target) - room).max(0.0);
        let (a, b) = (mesh.at(pose), other.at(other_pose));
        let (one, two) = pick(rng, [(&a, &b), (&b, &a)]);
        let touches = match rng.below(16) {
            0 => f64::from(one.separation(two).lower) <= most,
            _ => one.is_within(two, rounded_up(most)),
        };
        tally.count(!touches);
        tally.require(touches, || {
            format!("clear of a shape of size {other_size:e}, {room:e} deep at {local}: {model:?}")
        });
    }
}

#[test]
fn shapes_on_or_in_one_shell_are_never_clear() {
    hunt(2.5, |rng, tally| pairs(Layout::one_shell(rng), rng, tally));
}

#[test]
fn shapes_on_or_in_many_shells_are_never_clear() {
    hunt(2.0, |rng, tally| pairs(Layout::many_shells(rng), rng, tally));
}
