//! Compute shaders and their bindings.

use bytemuck::Pod;
use wgpu::{BufferBindingType, BufferUsages};

use crate::buffer::Buffer;
use crate::device::Gpu;

/// The room for one set of parameters: the coarsest alignment that a device may ask for.
const PARAMS_BYTES: u32 = 256;

/// How a shader uses a storage buffer.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Access {
    Read,
    Write,
}

/// A WGSL module whose entry points share their bindings: parameters at 0, then storage buffers.
pub(crate) struct Program {
    module: wgpu::ShaderModule,
    bindings: wgpu::BindGroupLayout,
    layout: wgpu::PipelineLayout,
}

impl Program {
    pub(crate) fn new(gpu: &Gpu, sources: &[&str], storage: &[Access]) -> Self {
        let device = gpu.device();
        let module = device.create_shader_module(wgpu::ShaderModuleDescriptor {
            label: Some("standoff"),
            source: wgpu::ShaderSource::Wgsl(sources.concat().into()),
        });
        let storage =
            storage.iter().map(|&it| BufferBindingType::Storage { read_only: it == Access::Read });
        let entries: Vec<_> = (0..)
            .zip([BufferBindingType::Uniform].into_iter().chain(storage))
            .map(|(binding, ty)| wgpu::BindGroupLayoutEntry {
                binding,
                visibility: wgpu::ShaderStages::COMPUTE,
                ty: wgpu::BindingType::Buffer {
                    ty,
                    has_dynamic_offset: binding == 0,
                    min_binding_size: None,
                },
                count: None,
            })
            .collect();
        let bindings = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
            label: None,
            entries: &entries,
        });
        let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            bind_group_layouts: &[Some(&bindings)],
            ..Default::default()
        });
        Self { module, bindings, layout }
    }

    /// Compiles one entry point, with values for the module's `override` constants.
    pub(crate) fn kernel(&self, gpu: &Gpu, entry: &str, constants: &[(&str, f64)]) -> Kernel {
        Kernel(gpu.device().create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some(entry),
            layout: Some(&self.layout),
            module: &self.module,
            entry_point: Some(entry),
            compilation_options: wgpu::PipelineCompilationOptions {
                constants,
                ..Default::default()
            },
            cache: None,
        }))
    }

    pub(crate) fn bind(&self, gpu: &Gpu, params: &Params, storage: &[&Buffer]) -> wgpu::BindGroup {
        let params = wgpu::BindingResource::Buffer(wgpu::BufferBinding {
            buffer: params.0.raw(),
            offset: 0,
            size: wgpu::BufferSize::new(PARAMS_BYTES.into()),
        });
        let storage = storage.iter().map(|buffer| buffer.raw().as_entire_binding());
        let entries: Vec<_> = (0..)
            .zip([params].into_iter().chain(storage))
            .map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource })
            .collect();
        gpu.device().create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &self.bindings,
            entries: &entries,
        })
    }
}

/// A compiled entry point.
#[derive(Clone)]
pub(crate) struct Kernel(wgpu::ComputePipeline);

impl Kernel {
    /// Runs `groups` workgroups, which see the parameters numbered `step`.
    pub(crate) fn run(
        &self,
        pass: &mut wgpu::ComputePass<'_>,
        bindings: &wgpu::BindGroup,
        step: u32,
        groups: u32,
    ) {
        pass.set_pipeline(&self.0);
        pass.set_bind_group(0, bindings, &[step * PARAMS_BYTES]);
        pass.dispatch_workgroups(groups, 1, 1);
    }
}

/// Numbered sets of parameters, so that the dispatches of one submission can differ.
pub(crate) struct Params(Buffer);

impl Params {
    pub(crate) fn new(gpu: &Gpu, steps: u32) -> Self {
        let usage = BufferUsages::UNIFORM | BufferUsages::COPY_DST;
        Self(Buffer::new(gpu, (steps * PARAMS_BYTES).into(), usage))
    }

    pub(crate) fn write<T: Pod>(&self, gpu: &Gpu, steps: impl IntoIterator<Item = T>) {
        const { assert!(size_of::<T>() <= PARAMS_BYTES as usize) };
        let mut bytes = Vec::new();
        for step in steps {
            bytes.extend_from_slice(bytemuck::bytes_of(&step));
            bytes.resize(bytes.len().next_multiple_of(PARAMS_BYTES as usize), 0);
        }
        gpu.queue().write_buffer(self.0.raw(), 0, &bytes);
    }
}
