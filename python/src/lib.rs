//! The native part of the Python package. It takes flat, contiguous arrays that the Python part has
//! already broadcast, and writes into arrays that NumPy has allocated.

#![allow(missing_debug_implementations, reason = "only Python sees these types")]

mod arrays;
mod casters;
mod checker;
mod environments;
mod governor;
mod maps;
mod pictures;
mod rays;
mod robot;
mod scene;
mod shape;
mod surroundings;
mod threads;

/// Rust or C source that embeds the bytes of a model file. With a name, it is C.
#[pyo3::pyfunction]
fn source(bytes: &[u8], c_name: Option<&str>) -> pyo3::PyResult<String> {
    let file = standoff_import::ModelFile::from_bytes(bytes).map_err(arrays::refused)?;
    Ok(c_name.map_or_else(|| file.rust_source(), |name| file.c_header(name)))
}

#[pyo3::pymodule(gil_used = true)]
mod _native {
    #[pymodule_export]
    use crate::environments::{cast_in, closest_in};
    #[pymodule_export]
    use crate::rays::{Sensor, any_hit, cast, closest, contains, scan};
    #[pymodule_export]
    use crate::scene::Scene;
    #[pymodule_export]
    use crate::shape::Shape;
    #[pymodule_export]
    use crate::{
        checker::Checker, governor::Governor, maps::VoxelMap, pictures::draw, robot::Robot,
    };
    #[pymodule_export]
    use crate::{maps::read_points, source, threads::set_threads};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
