//! Painter's order for polygons of any size.

use std::collections::BTreeSet;

use standoff_core::bsp::{Affine, Bsp, FixedBsp, Polygon, Thickness};

use crate::numbers::{cases, no_nan};

#[test]
fn every_accepted_polygon_is_painted() {
    let mut painted = 0;
    cases(4000, |it| {
        let mut polygons: Vec<Polygon> = Vec::new();
        for id in 0..it.rng.below(16) as u32 {
            let model = Affine::scaled(it.pose(), it.vector()).unwrap_or(Affine::IDENTITY);
            let model = [model, Affine::IDENTITY][it.rng.below(2)];
            let corners = (0..[0, 2, 3, 3, 3, 3, 4, 9][it.rng.below(8)]).map(|_| it.vector());
            polygons.extend(Polygon::new(id, corners, &model));
        }
        polygons.extend_from_within(..polygons.len() / 4);
        let thickness = Thickness::new(it.number()).unwrap_or_default();
        for pair in polygons.windows(2) {
            no_nan((pair[0].area(), pair[0].barycenter(), pair[0].normal()), pair);
            no_nan(pair[0].split(&pair[1], thickness).ok(), pair);
        }

        let ids = BTreeSet::from_iter(polygons.iter().map(Polygon::id));
        let (mut growing, mut fixed) = (Bsp::with_thickness(thickness), FixedBsp::<6>::new());
        if growing.build(polygons.clone()).is_ok() {
            let order = growing.back_to_front(it.vector()).flatten();
            assert_eq!(ids, order.map(|piece| no_nan(piece, &polygons).id()).collect());
            painted += ids.len();
        }
        if fixed.build(polygons).is_ok() {
            assert_eq!(ids, fixed.front_to_back(it.vector()).flatten().map(Polygon::id).collect());
        }
    });
    assert!(painted > 2000, "{painted}");
}
