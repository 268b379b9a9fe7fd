//! Compiles the ray shader for an AMD card that need not be there, with its stack in each kind of
//! memory. Mesa's driver prints the registers, instructions and waves; `docs/gpu.md` has the command.

use ash::vk;
use naga::back::{pipeline_constants, spv};
use naga::valid::{Capabilities, ValidationFlags, Validator};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Each place for the stack, and the edits of `stack.wgsl` that put it there.
const STACKS: [(&str, &[(&str, &str)]); 3] = [
    ("scratch, as shipped", &[]),
    ("registers", &[("SHORT_STACK = 33u", "SHORT_STACK = 24u")]),
    (
        "workgroup memory",
        &[
            ("SHORT_STACK = 33u", "SHORT_STACK = 24u"),
            (
                "var<private> short_stack: array<Waiting, SHORT_STACK>;",
                "var<workgroup> short_stack: array<Waiting, SHORT_STACK * GROUP>; var<private> lane: u32;",
            ),
            ("short_stack[depth]", "short_stack[depth * GROUP + lane]"),
            (
                "let number = ray_number(id.x);",
                "lane = id.x % GROUP; let number = ray_number(id.x);",
            ),
        ],
    ),
];

/// The uniform buffer and the storage buffers.
const BINDINGS: u32 = 9;

fn spirv(source: &str, filled: bool) -> Result<Vec<u32>> {
    let module = naga::front::wgsl::parse_str(source)?;
    let info = Validator::new(ValidationFlags::all(), Capabilities::empty()).validate(&module)?;
    let flags = [("FILLED", filled), ("RESUMING", false), ("COUNTING", false)];
    let constants =
        flags.into_iter().map(|(name, flag)| (name.to_owned(), f64::from(flag))).collect();
    let (module, info) = pipeline_constants::process_overrides(&module, &info, None, &constants)?;
    Ok(spv::write_vec(&module, &info, &Default::default(), None)?)
}

/// Makes a pipeline on the first Vulkan device. wgpu cannot, since it wants a queue that runs.
fn compile(code: &[u32]) -> Result<()> {
    let binding = |binding| {
        let kind = if binding == 0 {
            vk::DescriptorType::UNIFORM_BUFFER
        } else {
            vk::DescriptorType::STORAGE_BUFFER
        };
        let layout = vk::DescriptorSetLayoutBinding::default().binding(binding).descriptor_count(1);
        layout.descriptor_type(kind).stage_flags(vk::ShaderStageFlags::COMPUTE)
    };
    let bindings: Vec<_> = (0..BINDINGS).map(binding).collect();
    let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
    let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
    // SAFETY: each object is made from live ones, with a module that naga has validated and a layout
    // that has all its bindings. Nothing is destroyed before the process ends.
    unsafe {
        let entry = Box::leak(Box::new(ash::Entry::load()?));
        let instance = entry.create_instance(
            &vk::InstanceCreateInfo::default().application_info(&application),
            None,
        )?;
        let card =
            *instance.enumerate_physical_devices()?.first().ok_or("there is no Vulkan device")?;
        let device = instance.create_device(
            card,
            &vk::DeviceCreateInfo::default().queue_create_infos(&queues),
            None,
        )?;
        let sets = [device.create_descriptor_set_layout(
            &vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings),
            None,
        )?];
        let layout = device.create_pipeline_layout(
            &vk::PipelineLayoutCreateInfo::default().set_layouts(&sets),
            None,
        )?;
        let module =
            device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(code), None)?;
        let stage = vk::PipelineShaderStageCreateInfo::default()
            .stage(vk::ShaderStageFlags::COMPUTE)
            .module(module)
            .name(c"cast_rays");
        let pipeline = vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout);
        device
            .create_compute_pipelines(vk::PipelineCache::null(), &[pipeline], None)
            .map_err(|(_, error)| error)?;
    }
    Ok(())
}

fn main() -> Result<()> {
    for (place, edits) in STACKS {
        let mut source = standoff_gpu::shaders::rays();
        for (old, new) in edits {
            assert!(source.contains(old), "the shader no longer has `{old}`");
            source = source.replace(old, new);
        }
        for (scene, filled) in [("meshes", false), ("with solids", true)] {
            eprintln!("== stack in {place}; {scene}");
            compile(&spirv(&source, filled)?)?;
        }
    }
    Ok(())
}
