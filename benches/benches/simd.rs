//! Scalar against SIMD, for each kernel and for bulk rays and pairs, as Markdown tables.
//!
//! With `STANDOFF_CHART=FILE` it also draws the speed-ups as an SVG.

use std::fmt::Write;
use std::hint::black_box;

use standoff_benches::{Stage, race, rounds, threads, wanted};
use standoff_core::bulk::{PairFinder, RayCaster, ScalarCaster, ScalarPairFinder};
use standoff_core::{Aabb, Mask, RaySpan, Sphere};
use standoff_simd::{Aabb4, Ray4, SimdCaster, SimdPairFinder, Sphere4};
use standoff_tests::layouts::Layout;
use standoff_tests::{Rng, shapes};

/// Few enough to stay in the first-level cache.
const ITEMS: usize = 512;
/// Each is tested against every item, so that no branch can be learnt by heart.
const PROBES: usize = 256;

/// A bar's label, and its speed-up over two baselines or with two widths.
type Bar = (String, [f64; 2]);
type Bars = Vec<Bar>;

/// A caster with an output of its own.
type Path<T> = (Box<dyn RayCaster<'static> + Send>, Vec<T>);

/// Times one kernel three ways, each writing one number for each item. "One at a time" is an inlined
/// call with `black_box` on each input; the plain loop may be vectorised by the compiler.
fn kernel<P: Sync, T: Copy + Sync, P4, T4: Sync>(
    name: &str,
    (probes, items): (&[P], &[T]),
    scalar: impl Fn(&P, &T) -> f32 + Sync,
    (splat, pack): (impl Fn(&P) -> P4 + Sync, impl Fn([T; 4]) -> T4),
    wide: impl Fn(&P4, &T4) -> [f32; 4] + Sync,
) -> Bar {
    let packed: Vec<_> = items.as_chunks().0.iter().copied().map(pack).collect();
    let [mut a, mut b, mut c] = [[0.0; ITEMS]; 3];
    let each_probe = |out: &mut [f32; ITEMS], run: &dyn Fn(&P, &mut [f32; ITEMS])| {
        probes.iter().for_each(|probe| run(probe, black_box(out)))
    };
    let times = race(&mut [
        &mut || {
            each_probe(&mut a, &|probe, out| {
                out.iter_mut()
                    .zip(items)
                    .for_each(|(out, item)| *out = scalar(black_box(probe), black_box(item)))
            })
        },
        &mut || {
            each_probe(&mut b, &|probe, out| {
                out.iter_mut().zip(items).for_each(|(out, item)| *out = scalar(probe, item))
            })
        },
        &mut || {
            each_probe(&mut c, &|probe, out| {
                let probe = splat(probe);
                out.as_chunks_mut()
                    .0
                    .iter_mut()
                    .zip(&packed)
                    .for_each(|(out, four)| *out = wide(&probe, four));
            });
        },
    ]);
    assert!(a == b && b == c, "{name}: the three ways disagree");
    let [single, plain, wide] = [0, 1, 2].map(|way| times[way] * 1e9 / (ITEMS * PROBES) as f64);
    println!(
        "| {name} | {single:.2} | {plain:.2} | {wide:.2} | {:.1} | {:.1} |",
        single / wide,
        plain / wide
    );
    (name.into(), [single / wide, plain / wide])
}

fn kernels() -> Bars {
    println!(
        "| kernel, ns a test | one at a time | plain loop | four-wide | × one at a time | × plain loop |\n|---|---|---|---|---|---|"
    );
    let rng = &mut Rng(1);
    let rays: Vec<_> = (0..ITEMS).map(|_| shapes::ray(3.0, 1.0, rng)).collect();
    let boxes: Vec<_> = (0..ITEMS)
        .map(|_| Aabb::around([rng.vector(-2.0, 2.0), rng.vector(-2.0, 2.0)]).unwrap())
        .collect();
    let balls: Vec<_> = (0..ITEMS)
        .map(|_| Sphere::new(rng.vector(-1.5, 1.5), rng.range(0.5, 1.5)).unwrap())
        .collect();
    let entry = |span: Option<RaySpan>| span.map_or(f32::INFINITY, |span| span.entry);
    let (some_rays, some_boxes, some_balls) = (&rays[..PROBES], &boxes[..PROBES], &balls[..PROBES]);
    // Probes that are not among the items, so that no distance is exactly zero.
    let other_balls: Vec<_> =
        some_balls.iter().map(|ball| Sphere::new(-ball.center(), ball.radius()).unwrap()).collect();
    vec![
        kernel(
            "one ray, four boxes",
            (some_rays, &boxes),
            |ray, aabb| entry(ray.aabb_span(aabb)),
            (Ray4::splat, Aabb4::new),
            |ray, boxes| ray.aabb_spans(boxes).entries(),
        ),
        kernel(
            "four rays, one box",
            (some_boxes, &rays),
            |aabb, ray| entry(ray.aabb_span(aabb)),
            (Aabb4::splat, Ray4::new),
            |aabb, rays| rays.aabb_spans(aabb).entries(),
        ),
        kernel(
            "one ray, four spheres",
            (some_rays, &balls),
            |ray, ball| entry(ray.sphere_span(ball)),
            (Ray4::splat, Sphere4::new),
            |ray, balls| ray.sphere_spans(balls).entries(),
        ),
        kernel(
            "four rays, one sphere",
            (some_balls, &rays),
            |ball, ray| entry(ray.sphere_span(ball)),
            (Sphere4::splat, Ray4::new),
            |ball, rays| rays.sphere_spans(ball).entries(),
        ),
        kernel(
            "sphere, four spheres",
            (&other_balls, &balls),
            Sphere::separation,
            (Sphere4::splat, Sphere4::new),
            Sphere4::separation,
        ),
        kernel(
            "box, four boxes",
            (some_boxes, &boxes),
            |a, b| a.separation(b).separation,
            (Aabb4::splat, Aabb4::new),
            Aabb4::separation,
        ),
    ]
}

/// Runs `work` on the scalar path, on four lanes, on the widest, and on the widest with two threads.
fn bulk_row<P: Send + ?Sized>(
    name: String,
    count: usize,
    paths: [Box<P>; 4],
    work: impl Fn(&mut P) + Sync,
) -> Bar {
    let ([mut scalar, mut four, mut widest, mut threaded], one, two) =
        (paths, threads(1), threads(2));
    let mut run_widest = || one.install(|| work(&mut widest));
    let times = race(&mut [
        &mut || work(&mut scalar),
        &mut || one.install(|| work(&mut four)),
        &mut run_widest,
    ]);
    // A best time on two cores needs both to be undisturbed at once, so best times would understate
    // the gain. The median of side-by-side runs does not.
    let pairs = rounds(&mut [&mut run_widest, &mut || two.install(|| work(&mut threaded))], 21);
    let mut gains: Vec<_> = pairs.iter().map(|round| round[0] / round[1]).collect();
    gains.sort_by(f64::total_cmp);
    let [scalar, four, widest] = [0, 1, 2].map(|path| count as f64 / times[path] / 1e6);
    println!(
        "| {name} | {scalar:.1} | {four:.1} | {widest:.1} | {:.1} | {:.2} |",
        widest / scalar,
        gains[gains.len() / 2]
    );
    (name, [widest / scalar, four / scalar])
}

fn bulk() -> Bars {
    println!(
        "\n| work, millions a second | scalar | four lanes | widest lanes | × scalar | two threads × one |\n|---|---|---|---|---|---|"
    );
    let mut bars = Bars::new();
    for stage in Stage::all() {
        let world = shapes::world_of(stage.mesh.clone());

        fn paths<T: Clone>(
            world: &standoff_core::Scene<'static>,
            output: Vec<T>,
        ) -> [Box<Path<T>>; 4] {
            let [four, widest, threaded] =
                [SimdCaster::four_wide, SimdCaster::new, SimdCaster::new]
                    .map(|new| Box::new(new(world).unwrap()));
            let casters: [Box<dyn RayCaster + Send>; 4] =
                [Box::new(ScalarCaster::new(world).unwrap()), four, widest, threaded];
            casters.map(|caster| Box::new((caster, output.clone())))
        }
        let (rays, (_, camera, pose)) = (&stage.scattered, stage.sensors[0]);
        let scattered = paths(&world, vec![None; rays.len()]);
        bars.push(bulk_row(
            format!("{}, scattered rays", stage.name),
            rays.len(),
            scattered,
            |(caster, hits)| caster.cast(rays, Mask::ALL, hits).unwrap(),
        ));
        let scans = paths(&world, vec![0.0; camera.ray_count()]);
        bars.push(bulk_row(
            format!("{}, camera ranges", stage.name),
            camera.ray_count(),
            scans,
            |(caster, ranges)| caster.scan(&camera, pose, Mask::ALL, ranges).unwrap(),
        ));
    }
    bars
}

fn pairs() -> Bars {
    let row = |layout: Layout| {
        let proxies = layout.proxies(300_000, 1);
        let finders: [Box<dyn PairFinder + Send>; 4] = [
            Box::new(ScalarPairFinder::new()),
            Box::new(SimdPairFinder::four_wide()),
            Box::new(SimdPairFinder::new()),
            Box::new(SimdPairFinder::new()),
        ];
        bulk_row(format!("boxes paired, {layout:?}"), proxies.len(), finders, |finder| {
            finder.pairs(&proxies, black_box(&mut Vec::new())).unwrap()
        })
    };
    Layout::ALL.into_iter().map(row).collect()
}

fn chart(groups: [(&str, [&str; 2], &[Bar]); 2]) -> Result<String, std::fmt::Error> {
    const COLORS: [&str; 2] = ["#1f5fa8", "#e39a2d"];
    const LEFT: f64 = 200.0;
    let (mut body, mut y) = (String::new(), 10);
    for (title, legend, bars) in groups {
        let scale = 440.0 / bars.iter().flat_map(|bar| bar.1).fold(1.0, f64::max);
        write!(body, r#"<text x="10" y="{}" font-weight="bold">{title}</text>"#, y + 14)?;
        for (index, (name, color)) in legend.iter().zip(COLORS).enumerate() {
            write!(
                body,
                r#"<text x="{}" y="{}" fill="{color}">■ {name}</text>"#,
                340 + 180 * index,
                y + 14
            )?;
        }
        for (name, ratios) in bars {
            y += 30;
            write!(
                body,
                r#"<text x="{}" y="{}" text-anchor="end">{name}</text>"#,
                LEFT - 8.0,
                y + 16
            )?;
            for ((ratio, color), top) in ratios.iter().zip(COLORS).zip([y, y + 12]) {
                write!(
                    body,
                    r#"<rect x="{LEFT}" y="{top}" width="{:.0}" height="11" fill="{color}"/>"#,
                    ratio * scale
                )?;
                writeln!(
                    body,
                    r#"<text x="{:.0}" y="{}" font-size="11">{ratio:.1}×</text>"#,
                    LEFT + 4.0 + ratio * scale,
                    top + 10
                )?;
            }
        }
        y += 45;
    }
    let open = format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="700" height="{y}" font-family="sans-serif" font-size="13">"#
    );
    Ok(format!("{open}\n<rect width=\"700\" height=\"{y}\" fill=\"white\"/>\n{body}</svg>\n"))
}

fn main() {
    let kernels = if wanted("kernels") { kernels() } else { Bars::new() };
    let mut bulk = if wanted("rays") { bulk() } else { Bars::new() };
    if wanted("pairs") {
        // The chart has room for one layout.
        bulk.extend(pairs().into_iter().take(1));
    }
    if let Some(file) = std::env::var_os("STANDOFF_CHART") {
        let groups = [
            ("Four-wide kernels against scalar", ["one at a time", "plain loop"], &kernels[..]),
            ("Bulk work against scalar, one thread", ["widest lanes", "four lanes"], &bulk[..]),
        ];
        std::fs::write(file, chart(groups).unwrap()).unwrap();
    }
}
