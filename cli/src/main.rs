//! The `standoff` command: arguments, output files and progress. The geometry is in the libraries.

#![deny(unsafe_code)]

mod backend;
mod bake;
mod cast;
mod check_gpu;
mod draft;
mod draw;
mod fallback;
mod input;
mod map;
mod mass;
mod npy;
mod origin;
mod output;
mod pairs;
mod points;
mod report;
mod robot;
mod rows;
mod scan;
mod separation;
mod spots;
mod table;
mod values;

use std::process::ExitCode;

use clap::Parser;

/// Lidar scans, ray casts, separations and robot collision models
#[derive(Debug, Parser)]
#[command(name = "standoff", version)]
enum Command {
    /// Scan a scene with a spinning lidar or a depth camera
    Scan(scan::Scan),
    /// Cast a file of rays at a scene
    Cast(cast::Cast),
    /// Find the nearest surface and the signed distance for a file of points
    Points(points::Points),
    /// Find the signed separation of each pair of shapes in a file
    Separation(separation::Separation),
    /// Give each body's volume, mass, centre of mass and inertia
    Mass(mass::Mass),
    /// List the pairs of bodies that touch or are within a margin
    Pairs(pairs::Pairs),
    /// Draw a scene as an SVG, in exact back-to-front order
    Draw(draw::Draw),
    /// Write a scene and its trees as a model file (.standoff), or as Rust (.rs) or C (.h) that embeds it
    Bake(bake::Bake),
    /// Build a voxel map from depth pictures and their poses, as a model file or a PNG
    Map(map::Map),
    /// Check, plan for, guard, bake or look at a robot from a URDF or an MJCF
    #[command(subcommand)]
    Robot(robot::RobotCommand),
    /// Check that rays are watertight and right on this machine's GPU, and time them beside SIMD
    CheckGpu,
}

/// Mesa's drivers ask for a Wayland display when adapters are listed, and Wayland prints an error if this
/// variable is not set. With a folder that does not exist, it finds none and says nothing.
#[cfg(all(feature = "gpu", target_os = "linux"))]
#[expect(unsafe_code)]
fn quiet_wayland() {
    if std::env::var_os("XDG_RUNTIME_DIR").is_none() {
        // SAFETY: `main` calls this before any other thread starts.
        unsafe { std::env::set_var("XDG_RUNTIME_DIR", "/nonexistent") };
    }
}

fn main() -> ExitCode {
    #[cfg(all(feature = "gpu", target_os = "linux"))]
    quiet_wayland();
    let result = match Command::parse() {
        Command::Scan(command) => command.run(),
        Command::Cast(command) => command.run(),
        Command::Points(command) => command.run(),
        Command::CheckGpu => check_gpu::run(),
        Command::Separation(command) => command.run(),
        Command::Mass(command) => command.run(),
        Command::Pairs(command) => command.run(),
        Command::Draw(command) => command.run(),
        Command::Map(command) => command.run(),
        Command::Bake(command) => command.run(),
        Command::Robot(command) => command.run(),
    };
    match result {
        Err(error) if !output::is_closed_pipe(&error) => {
            report::note(format_args!("error: {error:#}"));
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}
