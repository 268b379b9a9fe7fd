//! The manual's table: a row for each kind of work, a column for each peer, and the range of the
//! ratios over the meshes or shapes.

use std::sync::Mutex;

struct Ratio {
    kind: String,
    peer: String,
    value: f64,
}

static RATIOS: Mutex<Vec<Ratio>> = Mutex::new(Vec::new());

/// The name of a work is what it is done on, then a comma, then its kind.
pub fn record(work: &str, peer: &str, value: f64) {
    let kind = work.split_once(", ").map_or(work, |(_, kind)| kind);
    RATIOS.lock().unwrap().push(Ratio { kind: kind.into(), peer: peer.into(), value });
}

pub fn print() {
    let ratios = RATIOS.lock().unwrap();
    let peers = distinct(ratios.iter().map(|ratio| &*ratio.peer));
    println!("\n| work | {} |\n|---|{}", peers.join(" | "), "---|".repeat(peers.len()));
    for kind in distinct(ratios.iter().map(|ratio| &*ratio.kind)) {
        let cell = |peer: &&str| {
            let values = ratios.iter().filter(|ratio| ratio.kind == kind && ratio.peer == *peer);
            let mut values: Vec<_> = values.map(|ratio| ratio.value).collect();
            values.sort_by(f64::total_cmp);
            match values[..] {
                [] => String::new(),
                [only] => format!("{only:.2}"),
                [least, .., most] => format!("{least:.2} to {most:.2}"),
            }
        };
        println!("| {kind} | {} |", peers.iter().map(cell).collect::<Vec<_>>().join(" | "));
    }
}

fn distinct<'n>(names: impl Iterator<Item = &'n str>) -> Vec<&'n str> {
    let mut seen = std::collections::HashSet::new();
    names.filter(|name| seen.insert(*name)).collect()
}
