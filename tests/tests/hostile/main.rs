//! Hostile numbers through every entry point: no panic, no hang, no NaN and no false "clear".

mod bsp;
mod files;
mod numbers;
mod probe;
mod robots;
mod shapes;
mod sizes;
mod volumes;
mod worlds;
