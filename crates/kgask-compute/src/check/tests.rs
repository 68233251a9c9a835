//! Every set of kernels against the plain reference: those that this CPU runs, and with `scripts/test-gpu` the GPU's.

use rand::SeedableRng;
use rand_pcg::Pcg64Mcg;

use super::cases::{Case, RELATIONS, plain, random_weights, stored, subset, tables, trainer, weights};
use super::{CHECKS, training};
use crate::complex::{dot, norm};
use crate::{Batch, Cpu, Device, Entities, Hyper, Part, Row, Thinning};

fn cpus() -> impl Iterator<Item = Device> {
    Cpu::available().into_iter().map(Device::Cpu)
}

#[test]
fn the_reference_gradient_matches_finite_differences() {
    let mut random = Pcg64Mcg::seed_from_u64(1);
    let hyper = Hyper { rate: 0.1, reg: 0.07, relation_prediction: 0.6 };
    let mut model = plain(3, 12, &random_weights(&mut random, 3, 12 + RELATIONS));
    Case::new(&mut random, 12, 10, 4, true).with(|batch| {
        for (at, slope) in model.gradient(batch, hyper).into_iter().enumerate() {
            let [above, below] = [1e-5, -2e-5].map(|shift| {
                model.weights[at] += shift;
                let (entropy, penalty) = model.loss(batch, hyper);
                entropy + penalty
            });
            model.weights[at] += 1e-5;
            assert!(((above - below) / 2e-5 - slope).abs() < 1e-6, "weight {at}");
        }
    });
}

#[test]
fn every_check_passes_on_the_cpu() {
    for cpu in cpus() {
        for check in CHECKS {
            (check.run)(cpu).unwrap_or_else(|failure| panic!("{cpu}, {}: {failure}", check.name));
        }
    }
}

#[test]
fn thinned_steps_with_draws_enough_for_all_match_the_reference() {
    cpus().for_each(|cpu| training::steps(cpu, Some(Thinning { draws: 1 << 40, seed: 0 })).unwrap());
}

/// With Adagrad's sums far above any squared gradient, a step is the gradient times a constant.
#[test]
fn thinned_gradients_are_noisy_and_right_on_average() {
    const STEPS: u64 = 200;
    const ROOT_OF_SQUARES: f32 = 1000.0;
    let (tables, hyper) = (tables(5, 500), Hyper { rate: ROOT_OF_SQUARES, reg: 0.05, relation_prediction: 0.0 });
    let mut case = Case::new(&mut Pcg64Mcg::seed_from_u64(4), 500, 450, 70, true);
    case.rows.remove(0);
    for cpu in cpus() {
        let start = || trainer(cpu, tables, &mut Pcg64Mcg::seed_from_u64(5)).unwrap();
        let before = weights(&*start(), tables).unwrap();
        let exact = case.with(|batch| plain(5, 500, &before).gradient(batch, hyper));
        let (mut means, mut noise) = (vec![0.0; exact.len()], 0.0);
        for seed in 0..STEPS {
            let mut trainer = start();
            for part in [Part::EntitySquares, Part::RelationSquares] {
                let squares = vec![ROOT_OF_SQUARES.powi(2); tables.rows_of(part).len() * tables.width()];
                trainer.restore(part, &squares).unwrap();
            }
            let thinning = Some(Thinning { draws: 8, seed: seed << 32 });
            case.with(|batch| trainer.step(Batch { thinning, ..batch }, hyper)).unwrap();
            for (at, after) in weights(&*trainer, tables).unwrap().into_iter().enumerate() {
                let slope = f64::from(before[at] - after);
                means[at] += slope / STEPS as f64;
                noise += (slope - exact[at]).powi(2) / STEPS as f64;
            }
        }
        // Without a bias, the mean's squared error is that of one step over the number of steps.
        let error: f64 = means.iter().zip(&exact).map(|(mean, exact)| (mean - exact).powi(2)).sum();
        assert!(noise > 1.0 && error < 1.5 * noise / STEPS as f64, "{cpu}: error {error}, noise {noise}");
    }
}

#[test]
fn scores_match_the_reference_and_do_not_depend_on_their_neighbours() {
    for (dim, heads, tails) in [(1, 1, 1), (5, 2, 3), (16, 7, 17), (37, 9, 50), (256, 33, 21)] {
        let mut random = Pcg64Mcg::seed_from_u64(dim as u64);
        let (words, relation, reference) = stored(&mut random, dim, 60);
        let (entities, heads, tails) =
            (Entities { words: &words, dim }, subset(&mut random, 60, heads), subset(&mut random, 60, tails));
        for cpu in Cpu::available() {
            let run = |heads: &[u32], tails: &[u32]| {
                let mut scores = vec![0.0; heads.len() * tails.len()];
                cpu.scores(entities, &cpu.queries(entities, heads.iter().copied(), &relation), tails, &mut scores);
                let mut probabilities = scores.clone();
                cpu.probabilities(&mut probabilities, &vec![-1.0; heads.len()], &vec![0.25; tails.len()], 0.9);
                scores.into_iter().zip(probabilities).collect::<Vec<_>>()
            };
            for (at, (score, probability)) in run(&heads, &tails).into_iter().enumerate() {
                let (head, tail) = (heads[at % heads.len()], tails[at / heads.len()]);
                let expected = reference.score([head as usize, 60, tail as usize]);
                assert!((f64::from(score) - expected).abs() < 1e-5, "{}", cpu.name());
                assert!((f64::from(probability) - (1.0 / (1.0 + (0.75 - expected).exp())).min(0.9)).abs() < 1e-5);
                assert_eq!(run(&[head], &[tail]), [(score, probability)]);
            }
        }
    }
}

/// Integer products scale each vector by its length, so no size of weight may overflow them or vanish.
#[test]
fn scans_keep_their_precision_whatever_the_lengths() {
    for (dim, cpu) in [1, 64, 4096].into_iter().flat_map(|dim| Cpu::available().into_iter().map(move |cpu| (dim, cpu)))
    {
        let sizes = [0.0, 1e-6, -1.0, 3e4];
        let flat = sizes.iter().flat_map(|&size| vec![Entities::word(size, size); dim]);
        let peaked =
            sizes.iter().flat_map(|&size| (0..dim).map(move |k| Entities::word(if k == 0 { size } else { 0.0 }, 0.0)));
        let (words, ids): (Vec<u32>, Vec<u32>) = (flat.chain(peaked).collect(), (0..8).collect());
        let (entities, one) = (Entities { words: &words, dim }, [vec![1.0; dim], vec![0.0; dim]].concat());
        let rows: Vec<Row> = (0..8).map(|head| Row { head, relation: &one, known: &[], excluded: None }).collect();
        crate::CpuScan::new(cpu, entities, &ids).fold(
            &rows,
            || (),
            |(), head, scores| {
                for (tail, score) in scores.iter().enumerate() {
                    let [head, tail] = [head, tail].map(|id| entities.vector(id as u32));
                    let allowed = 4e-3 * norm(&head) * norm(&tail);
                    assert!((score - dot(&head, &tail)).abs() <= allowed, "{}, dim {dim}: {score}", cpu.name());
                }
            },
        );
    }
}

#[test]
fn leaders_are_the_best_of_their_row_and_bound_the_rest() {
    for (dim, count, candidates, least) in [(2, 9, 5, 7), (20, 100, 64, 0), (65, 300, 203, 3), (3, 700, 650, 12)] {
        let mut random = Pcg64Mcg::seed_from_u64(dim as u64);
        let (words, relation, reference) = stored(&mut random, dim, count);
        let (ids, known) = (subset(&mut random, count, candidates), subset(&mut random, count, 3));
        let rows: Vec<Row> =
            (0..9).map(|head| Row { head, relation: &relation, known: &known, excluded: Some(head) }).collect();
        let column_bias: Vec<f32> = ids.iter().map(|&id| (id % 3) as f32 - 4.0).collect();
        for (cpu, threshold) in Cpu::available().into_iter().flat_map(|cpu| [-1.0, 50.0].map(|it| (cpu, it))) {
            let scan = crate::CpuScan::new(cpu, Entities { words: &words, dim }, &ids);
            let selection = crate::Selection { row_bias: &[1.0; 9], column_bias: &column_bias, threshold, least };
            for (row, leaders) in rows.iter().zip(scan.leaders(&rows, selection)) {
                let (mut listed, mut others) = (Vec::new(), Vec::new());
                for (at, &id) in ids.iter().enumerate().filter(|(_, id)| **id != row.head && !known.contains(id)) {
                    let logit = reference.score([row.head as usize, count, id as usize]) as f32 + 1.0 + column_bias[at];
                    if leaders.positions.contains(&(at as u32)) { &mut listed } else { &mut others }.push(logit);
                }
                assert!(leaders.positions.is_sorted() && listed.len() == leaders.positions.len());
                assert!(listed.len() >= least || others.is_empty());
                assert!(listed.len() <= least || listed.iter().all(|&logit| logit > threshold - 0.3));
                let best_other = others.into_iter().fold(f32::NEG_INFINITY, f32::max);
                assert!(best_other <= threshold && (best_other..=best_other + 0.3).contains(&leaders.rest));
                assert!(listed.iter().all(|&logit| logit > best_other - 0.3));
            }
        }
    }
}

mod gpu {
    use super::{CHECKS, Device};

    #[test]
    #[ignore = "needs a GPU"]
    fn every_check_passes() {
        let gpu = Device::Gpu(crate::Gpu::open().unwrap());
        for check in CHECKS {
            (check.run)(gpu).unwrap_or_else(|failure| panic!("{}: {failure}", check.name));
        }
    }
}
