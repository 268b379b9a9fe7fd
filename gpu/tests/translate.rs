//! Every shader translates to Metal's and DirectX's languages, which needs neither of them here.

use naga::back::{hlsl, msl, pipeline_constants};
use naga::valid::{Capabilities, ValidationFlags, Validator};
use standoff_gpu::shaders;

/// Translates each entry point, with each `override` set to `flag`. Returns how many there are.
fn translate(source: &str, flag: bool) -> usize {
    let module = naga::front::wgsl::parse_str(source)
        .unwrap_or_else(|error| panic!("{}", error.emit_to_string(source)));
    let info =
        Validator::new(ValidationFlags::all(), Capabilities::empty()).validate(&module).unwrap();
    let constants = module
        .overrides
        .iter()
        .map(|(_, it)| (it.name.clone().unwrap(), f64::from(flag)))
        .collect();
    for entry in &module.entry_points {
        let chosen = Some((entry.stage, entry.name.as_str()));
        let (module, info) =
            pipeline_constants::process_overrides(&module, &info, chosen, &constants).unwrap();

        // Metal 2.1 is older than any system that wgpu supports.
        let options = msl::Options { lang_version: (2, 1), ..Default::default() };
        let (metal, report) =
            msl::write_string(&module, &info, &options, &Default::default()).unwrap();
        assert!(
            report.entry_point_names.iter().all(Result::is_ok) && metal.contains("kernel void"),
            "{}",
            entry.name
        );

        let (mut direct, options, pipeline) =
            (String::new(), hlsl::Options::default(), Default::default());
        let report = hlsl::Writer::new(&mut direct, &options, &pipeline)
            .write(&module, &info, None)
            .unwrap();
        assert!(
            report.entry_point_names.iter().all(Result::is_ok) && direct.contains("[numthreads("),
            "{}",
            entry.name
        );
    }
    module.entry_points.len()
}

#[test]
fn every_entry_point_becomes_msl_and_hlsl() {
    for flag in [false, true] {
        assert_eq!(translate(&shaders::rays(), flag), 1);
    }
    assert!(shaders::pairs().iter().all(|source| translate(source, false) > 0));
}
