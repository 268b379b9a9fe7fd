//! This processor gives the bits that the Cortex-M4F image does.

mod panda {
    include!("../../firmware-example/panda/model.rs");
}
#[path = "../../firmware-example/src/random.rs"]
mod random;
#[path = "../../firmware-example/src/same_bits.rs"]
mod same_bits;

#[test]
fn every_digest_is_the_recorded_one() {
    let mut found = same_bits::EXPECTED;
    found
        .iter_mut()
        .zip(same_bits::digests().unwrap())
        .for_each(|(entry, digest)| entry.1 = digest);
    assert!(found == same_bits::EXPECTED, "if core changed on purpose, record these: {found:?}");
}
