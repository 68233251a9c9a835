//! The checks of a [`Trainer`](crate::Trainer).

use rand::SeedableRng;
use rand_pcg::Pcg64Mcg;

use super::cases::{Case, RELATIONS, plain, tables, trainer, weights, words};
use super::{Outcome, require};
use crate::{Batch, Device, Entities, Fault, Hyper, Part, Thinning};

/// A step moves each weight as the reference's gradient says.
pub fn steps(device: Device, thinning: Option<Thinning>) -> Outcome {
    let shapes = [
        (1, 3, 1, 1),
        (2, 4, 2, 3),
        (7, 40, 33, 65),
        (32, 150, 97, 130),
        (33, 450, 401, 20),
        (100, 60, 59, 64),
        (3, 1400, 1300, 9),
    ];
    for (number, (dim, entities, candidates, rows)) in shapes.into_iter().enumerate() {
        let mut random = Pcg64Mcg::seed_from_u64(number as u64);
        let hyper = Hyper { rate: 0.05, reg: 0.05, relation_prediction: [0.0, 0.5][number % 2] };
        let tolerance = if device.rounds() { 2e-2 } else { 2e-5 };
        let tables = tables(dim, entities);
        let mut trainer = trainer(device, tables, &mut random)?;
        let mut squares = vec![0.0; 2 * dim * (entities + RELATIONS)];
        // Adagrad's first step shows only the gradient's sign; the later ones show its size.
        for step in 0..3 {
            Case::new(&mut random, entities, candidates, rows, step == 1).with(|batch| {
                let before = plain(dim, entities, &weights(&*trainer, tables)?);
                trainer.step(Batch { thinning, ..batch }, hyper)?;
                let (loss, expected, gradient) =
                    (trainer.take_loss()?, before.loss(batch, hyper).0, before.gradient(batch, hyper));
                let place = format!("{device}, shape {number}, step {step}");
                require!(
                    (loss - expected).abs() <= tolerance * (1.0 + expected / 10.0),
                    "{place}: loss {loss}, not {expected}"
                );
                squares.iter_mut().zip(&gradient).for_each(|(square, slope)| *square += slope * slope);
                // In the last shape one row's terms cancel, and their errors in bf16 do not.
                let usual_size = gradient.iter().map(|slope| slope.abs()).sum::<f64>() / gradient.len() as f64;
                let least_size = if device.rounds() && number == shapes.len() - 1 { usual_size } else { 0.0 };
                for (at, after) in weights(&*trainer, tables)?.into_iter().enumerate() {
                    let size: f64 = f64::sqrt(squares[at]) + 1e-10;
                    let row = at - at % (2 * dim);
                    let row_size =
                        squares[row..row + 2 * dim].iter().fold(least_size, |most, square| most.max(square.sqrt()));
                    let moved = (before.weights[at] - f64::from(after)) / f64::from(hyper.rate);
                    require!(
                        (moved - gradient[at] / size).abs() <= 1e-5 + 3.0 * tolerance * row_size / size,
                        "{place}, weight {at}: moved {moved}, not {}",
                        gradient[at] / size
                    );
                }
                Ok(())
            })?;
        }
    }
    Ok(())
}

/// Neither the number of threads matters, nor whether the host waits after each step, nor a move to a new trainer.
pub fn steadiness(device: Device) -> Outcome {
    let (tables, hyper) = (tables(20, 2000), Hyper { rate: 0.1, reg: 0.03, relation_prediction: 1.0 });
    let train = |moves: bool| -> Result<Vec<Vec<f32>>, Fault> {
        let mut random = Pcg64Mcg::seed_from_u64(2);
        let mut current = trainer(device, tables, &mut random)?;
        for step in 0..20 {
            let case = Case::new(&mut random, 2000, 1800 - 80 * step, 150, false);
            let thinning = (step % 2 == 1).then_some(Thinning { draws: 16, seed: step as u64 });
            case.with(|batch| current.step(Batch { thinning, ..batch }, hyper))?;
            current.average(0.5)?;
            if moves {
                let mut next = device.trainer(tables, &|_, _| ())?;
                for part in Part::ALL {
                    next.restore(part, &current.state(part)?)?;
                }
                current = next;
            }
        }
        Part::ALL.into_iter().map(|part| Ok(current.state(part)?.into_owned())).collect()
    };
    let pool = |threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().expect("threads can be started");
    require!(pool(1).install(|| train(false))? == pool(5).install(|| train(true))?, "two runs gave different weights");
    Ok(())
}

/// Averages are rounded to the nearest, and a NaN stays one.
pub fn averages(device: Device) -> Outcome {
    let (tables, mut random) = (tables(37, 11), Pcg64Mcg::seed_from_u64(3));
    let mut trainer = trainer(device, tables, &mut random)?;
    let expected: Vec<f32> = weights(&*trainer, tables)?.iter().map(|weight| 0.625 * weight).collect();
    trainer.average(0.5)?;
    trainer.average(0.25)?;
    let (averaged, (entities, relations)) = (trainer.averaged_weights()?, expected.split_at(2 * 37 * 11));
    require!(averaged.relations.iter().zip(relations).all(|(found, expected)| (found - expected).abs() < 1e-6));
    require!(averaged.entities == words(entities, 37) && averaged.relations.len() == relations.len());

    let mut broken = device.trainer(tables, &|_, vector| vector.fill(f32::NAN))?;
    broken.average(1.0)?;
    require!(!Entities { words: &broken.averaged_weights()?.entities, dim: 37 }.is_finite());
    Ok(())
}
