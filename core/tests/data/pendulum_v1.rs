// The robot "pendulum", baked by `standoff robot bake`. Do not edit.
// 1 pairs of links are checked. It takes 1333 bytes of flash.

/// The number of joint positions in a pose.
#[rustfmt::skip]
#[allow(dead_code, missing_docs, clippy::all, clippy::pedantic)]
pub const JOINTS: usize = 1;

/// The length of a checker's storage.
#[rustfmt::skip]
#[allow(dead_code, missing_docs, clippy::all, clippy::pedantic)]
pub const SLOTS: usize = ROBOT.slots_needed();

/// Each joint's place in a pose.
#[rustfmt::skip]
#[allow(dead_code, missing_docs, clippy::all, clippy::pedantic)]
pub mod joint {
    pub const SWING: usize = 0;
}

/// Each link.
#[rustfmt::skip]
#[allow(dead_code, missing_docs, clippy::all, clippy::pedantic)]
pub mod link {
    pub const STAND: ::standoff_core::robot::LinkId = ::standoff_core::baked::v1::link_id(0);
    pub const ROD: ::standoff_core::robot::LinkId = ::standoff_core::baked::v1::link_id(1);
}

/// The model.
#[rustfmt::skip]
#[allow(dead_code, missing_docs, clippy::all, clippy::pedantic)]
pub static ROBOT: ::standoff_core::robot::Robot<'static> = {
    use ::standoff_core::baked::v1;
    static JOINT_LIST: [v1::Joint; 1] = [
        v1::joint([0, 5], [f32::NEG_INFINITY, f32::INFINITY]),
    ];
    static FRAMES: [v1::Frame; 1] = [
        v1::frame(0, [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0], [0.0, 0.0, 0.0]], false, 0, [1.0, 0.0]),
    ];
    static LINKS: [v1::Link; 2] = [
        v1::link([5, 10], 0, [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0], [0.0, 0.0, 0.0]], [0, 2], [[2.1261537e-6, -1.9545519e-6, 0.33554497], [6.357106e-7, -1.4161528e-6, -0.24951415]], 0.10048685),
        v1::link([10, 13], 1, [[1.0, -0.0, 0.0], [0.0, 1.0, 0.0], [-0.0, 0.0, 1.0], [-0.0, -0.0, -0.0]], [2, 5], [[0.89308566, -0.0012670123, 0.03698761], [0.17997998, 0.0009102903, 0.09179386]], 0.117650874),
    ];
    static PAIRS: [[u16; 2]; 1] = [
        [0, 1],
    ];
    static COLLIDERS: [v1::Collider<'static>; 5] = [
        v1::cylinder([[1.0, 0.0, 0.0], [0.0, 0.0, 1.0], [0.0, -1.0, 0.0], [0.0, 0.0, 0.0]], 0.1, 0.1),
        v1::capsule([[1.0, 0.0, 0.0], [0.0, 0.0, 1.0], [0.0, -1.0, 0.0], [0.0, 0.0, -0.2]], 0.05, 0.1),
        v1::cuboid([[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0], [0.5, 0.0, 0.0]], [0.35, 0.02, 0.02]),
        v1::sphere([[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0], [0.9, 0.0, 0.0]], 0.08),
        v1::hull([[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0], [0.5, 0.0, 0.1]], &VERTICES_0, &TABLE_0, [[-0.081, -0.081, -0.081], [0.081, 0.081, 0.081]]),
    ];
    static VERTICES_0: [[f32; 3]; 20] = [
        [-0.05, -0.05, -0.05], [-0.05, -0.05, 0.05], [-0.05, 0.05, -0.05],
        [-0.05, 0.05, 0.05], [0.05, -0.05, -0.05], [0.05, -0.05, 0.05],
        [0.05, 0.05, -0.05], [0.05, 0.05, 0.05], [0.0, -0.031, -0.081],
        [-0.031, -0.081, 0.0], [-0.081, 0.0, -0.031], [0.0, -0.031, 0.081],
        [-0.031, 0.081, 0.0], [0.081, 0.0, -0.031], [0.0, 0.031, -0.081],
        [0.031, -0.081, 0.0], [-0.081, 0.0, 0.031], [0.0, 0.031, 0.081],
        [0.031, 0.081, 0.0], [0.081, 0.0, 0.031],
    ];
    static TABLE_0: [u16; 122] = [
        2, 26, 30, 34, 38, 42, 46, 50, 54, 58, 62, 66, 70, 74, 78, 82, 86, 90, 94, 98, 102, 106, 110, 114,
        118, 122, 4, 13, 15, 19, 5, 13, 15, 19, 6, 13, 18, 19, 7, 13, 18, 19, 0, 9, 10, 16, 1, 9,
        10, 16, 2, 10, 12, 16, 3, 10, 12, 16, 2, 12, 14, 18, 6, 12, 14, 18, 3, 12, 17, 18, 7, 12,
        17, 18, 0, 8, 9, 15, 4, 8, 9, 15, 1, 9, 11, 15, 5, 9, 11, 15, 1, 11, 16, 17, 3, 11,
        16, 17, 5, 11, 17, 19, 7, 11, 17, 19, 0, 8, 10, 14, 2, 8, 10, 14, 4, 8, 13, 14, 6, 8,
        13, 14,
    ];
    v1::robot("swingstandrod", &JOINT_LIST, &FRAMES, &LINKS, &COLLIDERS, &PAIRS)
};
