//! Conversions to and from `mint`, and `serde` for the validated types.

#[cfg(feature = "mint")]
mod with_mint {
    use crate::{Error, Quat, Vec3};

    macro_rules! vectors {
        ($($name:ident),*) => {$(
            impl From<mint::$name<f32>> for Vec3 {
                fn from(mint::$name { x, y, z }: mint::$name<f32>) -> Self {
                    Self { x, y, z }
                }
            }

            impl From<Vec3> for mint::$name<f32> {
                fn from(Vec3 { x, y, z }: Vec3) -> Self {
                    Self { x, y, z }
                }
            }
        )*};
    }
    vectors!(Vector3, Point3);

    impl mint::IntoMint for Vec3 {
        type MintType = mint::Vector3<f32>;
    }

    impl TryFrom<mint::Quaternion<f32>> for Quat {
        type Error = Error;
        fn try_from(mint::Quaternion { v, s }: mint::Quaternion<f32>) -> Result<Self, Error> {
            Self::new(v.x, v.y, v.z, s)
        }
    }

    impl From<Quat> for mint::Quaternion<f32> {
        fn from(rotation: Quat) -> Self {
            rotation.to_array().into()
        }
    }

    impl mint::IntoMint for Quat {
        type MintType = mint::Quaternion<f32>;
    }
}

#[cfg(feature = "serde")]
mod with_serde {
    use serde::de::Error as _;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use crate::{Aabb, Capsule, Interval, Obb, Pose, Quat, Ray, Segment, Sphere, Triangle, Vec3};

    /// Writes a type as its accessors, and reads it back through its constructor.
    macro_rules! validated {
        ($($name:ident { $($field:ident: $kind:ty),* } => $make:expr;)*) => {$(
            const _: () = {
                #[derive(Serialize, Deserialize)]
                #[serde(deny_unknown_fields)]
                struct Fields {
                    $($field: $kind),*
                }

                impl Serialize for $name {
                    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                        Fields { $($field: self.$field()),* }.serialize(serializer)
                    }
                }

                impl<'de> Deserialize<'de> for $name {
                    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                        let Fields { $($field),* } = Fields::deserialize(deserializer)?;
                        $make.map_err(D::Error::custom)
                    }
                }
            };
        )*};
    }

    validated! {
        Pose { position: Vec3, rotation: Quat } => Pose::new(position, rotation);
        Interval { min: f32, max: f32 } => Interval::new(min, max);
        Aabb { min: Vec3, max: Vec3 } => Aabb::new(min, max);
        Sphere { center: Vec3, radius: f32 } => Sphere::new(center, radius);
        Segment { start: Vec3, end: Vec3 } => Segment::new(start, end);
        Capsule { segment: Segment, radius: f32 } => Capsule::new(segment.start, segment.end, radius);
        Obb { center: Vec3, axes: [Vec3; 3], half_extents: Vec3 } => Obb::new(center, axes, half_extents);
        Triangle { corners: [Vec3; 3] } => Triangle::new(corners[0], corners[1], corners[2]);
        Ray { origin: Vec3, direction: Vec3, near: f32, reach: f32 } =>
            Ray::new(origin, direction, reach).and_then(|ray| ray.with_near(near));
    }
}
