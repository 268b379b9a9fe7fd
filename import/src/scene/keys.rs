//! A body as a scene file spells it.

use serde::{Deserialize, Serialize};

use crate::ImportError;

/// Declares the keys that belong to one shape or another, so that each is listed once.
macro_rules! keys {
    ($($key:ident: $kind:ty,)*) => {
        /// Coordinates are `Real`: they are read as `f64`, so that an origin can be subtracted, and
        /// written as the `f32` that they have become.
        #[derive(Default, Deserialize, Serialize)]
        #[serde(deny_unknown_fields, expecting = "a body such as {\"shape\": \"sphere\", \"radius\": 1}")]
        pub(super) struct Keys<Real> {
            #[serde(skip_serializing_if = "Option::is_none")]
            pub name: Option<String>,
            pub shape: String,
            #[serde(skip_serializing_if = "Option::is_none")]
            pub position: Option<[Real; 3]>,
            #[serde(skip_serializing_if = "Option::is_none")]
            pub rotation: Option<[Real; 4]>,
            #[serde(skip_serializing_if = "Option::is_none")]
            pub layers: Option<u32>,
            $(#[serde(skip_serializing_if = "Option::is_none")] pub $key: Option<$kind>,)*
        }

        impl<Real> Keys<Real> {
            /// Refuses a key that is left after the shape has taken its own.
            pub fn none_left(&self) -> Result<(), ImportError> {
                $(if self.$key.is_some() {
                    let (key, shape) = (stringify!($key), &self.shape);
                    return Err(ImportError::new(format!("`{key}` has no use in this {shape}")));
                })*
                Ok(())
            }
        }
    };
}

keys! {
    radius: f32,
    half_height: f32,
    half_extents: [f32; 3],
    radii: [f32; 3],
    width: f32,
    height: f32,
    depth: f32,
    major_radius: f32,
    minor_radius: f32,
    points: Vec<[Real; 3]>,
    parts: Vec<Keys<Real>>,
    file: String,
    scale: Scale,
    vertices: Vec<[Real; 3]>,
    triangles: Vec<[u32; 3]>,
    solid: bool,
    heights: Vec<Vec<f32>>,
    spacing: [f32; 2],
    holes: Vec<[usize; 2]>,
}

#[derive(Clone, Copy, Deserialize, Serialize)]
#[serde(untagged, expecting = "`scale` is one number or three")]
pub(super) enum Scale {
    Even(f64),
    EachAxis([f64; 3]),
}
