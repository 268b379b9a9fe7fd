//! The motion of the joints that takes a piece straight towards a plane, with no turning. A governor
//! slides by taking just that motion out of a command.
//!
//! It is the damped least-squares solution of J x = (n, 0), where J gives the piece's velocity and its
//! turning (Wampler, "Manipulator Inverse Kinematic Solutions Based on Vector Formulations and Damped
//! Least-Squares Methods", 1986): x = Jᵀ (J Jᵀ + λ I)⁻¹ (n, 0).

use super::draft::Draft;
use super::plane::Pull;
use super::survey::{Anchor, Survey};
use crate::math::Vec3;
use crate::robot::speed::Hinge;

/// A radian of turning counts as much as moving by this share of the robot's radius.
const TURNING: f32 = 0.2;

/// λ, as a share of the trace of J Jᵀ. It keeps the joints slow near a singular pose.
const DAMPING: f32 = 2e-4;

/// What it costs in the units of a budget: to solve, and for each hinge.
pub(super) const PRICE: u32 = 1500;
pub(super) const HINGE_PRICE: u32 = 500;

pub(super) type FindWayOut = fn(&Anchor, &Survey, &Draft, f32, &mut [Pull]);

/// Fills in `towards` for the pulls of a draft's plane, on a robot of this radius.
pub(super) fn find(
    anchor: &Anchor,
    survey: &Survey,
    draft: &Draft,
    radius: f32,
    pulls: &mut [Pull],
) {
    let (centre, mut pulls) = (draft.ball.centre, pulls.iter_mut());
    let mut way = WayOut { centre, radius, products: [[0.0; 6]; 6], solution: [0.0; 6] };
    anchor.each_hinge(survey, &mut |hinge| way.add(hinge));
    way.solve(draft.normal);
    anchor.each_hinge(survey, &mut |hinge| {
        if let Some(pull) = pulls.next() {
            pull.towards = way.part(hinge);
        }
    });
}

struct WayOut {
    centre: Vec3,
    radius: f32,
    /// The lower triangle of J Jᵀ.
    products: [[f32; 6]; 6],
    solution: [f32; 6],
}

impl WayOut {
    /// A hinge's column of J, and the unit of its joint that makes that about 1.
    fn column(&self, hinge: &Hinge) -> ([f32; 6], f32) {
        let axis = hinge.axis * hinge.gearing;
        let (linear, angular, unit) = match hinge.through {
            Some(through) => (axis.cross(self.centre - through) / self.radius, axis * TURNING, 1.0),
            None => (axis, Vec3::ZERO, self.radius),
        };
        ([linear.x, linear.y, linear.z, angular.x, angular.y, angular.z], unit)
    }

    fn add(&mut self, hinge: &Hinge) {
        let (column, _) = self.column(hinge);
        for (length, (row, factor)) in (1..).zip(self.products.iter_mut().zip(column)) {
            row.iter_mut().zip(column).take(length).for_each(|(sum, other)| *sum += factor * other);
        }
    }

    /// Solves for a direction, by elimination. The matrix is positive definite, so that needs no pivots.
    fn solve(&mut self, normal: Vec3) {
        let (matrix, mut right) =
            (&mut self.products, [normal.x, normal.y, normal.z, 0.0, 0.0, 0.0]);
        let damping = DAMPING * (0..6).map(|at| matrix[at][at]).sum::<f32>() + f32::MIN_POSITIVE;
        for pivot in 0..6 {
            matrix[pivot][pivot] += damping;
            for row in pivot + 1..6 {
                let factor = matrix[row][pivot] / matrix[pivot][pivot];
                for column in (pivot + 1..6).take_while(|&column| column <= row) {
                    matrix[row][column] -= factor * matrix[column][pivot];
                }
                right[row] -= factor * right[pivot];
            }
        }
        for pivot in (0..6).rev() {
            let later: f32 =
                (pivot + 1..6).map(|row| matrix[row][pivot] * self.solution[row]).sum();
            self.solution[pivot] = (right[pivot] - later) / matrix[pivot][pivot];
        }
    }

    /// One hinge's part of the motion.
    fn part(&self, hinge: &Hinge) -> f32 {
        let (column, unit) = self.column(hinge);
        unit * column.into_iter().zip(self.solution).map(|(a, b)| a * b).sum::<f32>()
    }
}
