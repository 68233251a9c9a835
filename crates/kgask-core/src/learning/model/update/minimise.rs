//! The minimum of a smooth convex function, by L-BFGS (Nocedal 1980).

use std::collections::VecDeque;

use kgask_compute::complex::{dot, norm};

/// The earlier steps that stand in for the curvature.
const REMEMBERED: usize = 8;
/// A step must gain this share of what its slope promises.
const LEAST_GAIN: f32 = 1e-4;
const MOST_HALVINGS: usize = 12;

/// One step, and how the gradient changed over it.
struct Secant {
    step: Vec<f32>,
    change: Vec<f32>,
    curvature: f32,
}

/// Moves `point` downhill for so many steps at most. `function` returns its value and writes its gradient.
pub(super) fn minimise(point: &mut Vec<f32>, steps: usize, function: impl Fn(&[f32], &mut [f32]) -> f32) {
    let (mut gradient, mut next_gradient) = (vec![0.0; point.len()], vec![0.0; point.len()]);
    let (mut value, mut secants) = (function(point, &mut gradient), VecDeque::new());
    for _ in 0..steps {
        let mut step = downhill(&gradient, &secants);
        let mut halvings = 0;
        loop {
            let next: Vec<f32> = point.iter().zip(&step).map(|(part, step)| part + step).collect();
            let next_value = function(&next, &mut next_gradient);
            if next_value < value + LEAST_GAIN * dot(&gradient, &step) {
                (*point, value) = (next, next_value);
                break;
            }
            halvings += 1;
            if halvings > MOST_HALVINGS {
                return;
            }
            step.iter_mut().for_each(|part| *part /= 2.0);
        }
        let change: Vec<f32> = next_gradient.iter().zip(&gradient).map(|(next, last)| next - last).collect();
        let curvature = dot(&step, &change);
        if curvature > 0.0 {
            secants.push_front(Secant { step, change, curvature });
            secants.truncate(REMEMBERED);
        }
        std::mem::swap(&mut gradient, &mut next_gradient);
    }
}

/// The step that the `secants`, newest first, expect to reach the minimum. With none, it has length 1.
fn downhill(gradient: &[f32], secants: &VecDeque<Secant>) -> Vec<f32> {
    let add = |sum: &mut [f32], weight: f32, vector: &[f32]| {
        sum.iter_mut().zip(vector).for_each(|(sum, part)| *sum += weight * part);
    };
    let (mut step, mut weights): (Vec<f32>, _) = (gradient.iter().map(|slope| -slope).collect(), Vec::new());
    for secant in secants {
        let weight = dot(&secant.step, &step) / secant.curvature;
        add(&mut step, -weight, &secant.change);
        weights.push(weight);
    }
    let scale = match secants.front() {
        Some(newest) => newest.curvature / dot(&newest.change, &newest.change),
        None => norm(gradient).max(f32::MIN_POSITIVE).recip(),
    };
    step.iter_mut().for_each(|part| *part *= scale);
    for (secant, weight) in secants.iter().zip(weights).rev() {
        let correction = weight - dot(&secant.change, &step) / secant.curvature;
        add(&mut step, correction, &secant.step);
    }
    step
}

#[cfg(test)]
mod tests {
    #[test]
    fn it_finds_the_bottom_of_a_narrow_valley() {
        let (steepness, bottom) = ([1.0, 30.0, 900.0], [3.0, -2.0, 0.5]);
        let mut point = vec![0.0; 3];
        super::minimise(&mut point, 30, |point, gradient| {
            let mut value = 0.0;
            for at in 0..3 {
                gradient[at] = steepness[at] * (point[at] - bottom[at]);
                value += gradient[at] * (point[at] - bottom[at]) / 2.0;
            }
            value
        });
        assert!(point.iter().zip(bottom).all(|(found, wanted)| (found - wanted).abs() < 1e-2), "{point:?}");
    }
}
