//! The scalar and SIMD bulk paths, and the four-wide kernels.

mod kernels;
mod pairs;
mod rays;
mod threads;
