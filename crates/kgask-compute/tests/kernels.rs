//! Every set of kernels against the plain reference: those that this CPU runs, and with `scripts/test-gpu` the GPU's.

mod reference;

use kgask_compute::complex::{dot, norm};
use kgask_compute::{
    Batch, Candidates, Cpu, Device, Entities, Example, Hyper, Part, RankCount, Row, Tables, Target, Thinning, Trainer,
};
use rand::seq::{IndexedRandom, index};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;
use reference::Plain;

const RELATIONS: usize = 5;

fn subset(random: &mut Pcg64Mcg, of: usize, count: usize) -> Vec<u32> {
    let mut ids: Vec<u32> = index::sample(random, of, count).iter().map(|id| id as u32).collect();
    ids.sort_unstable();
    ids
}

fn random_weights(random: &mut Pcg64Mcg, dim: usize, rows: usize) -> Vec<f32> {
    let scale = 1.5 * (dim as f32).powf(-1.0 / 6.0);
    (0..2 * dim * rows).map(|_| random.random_range(-scale..scale)).collect()
}

/// A batch with its own memory.
struct Case {
    ids: Vec<u32>,
    bias: Vec<f32>,
    rows: Vec<(u32, u32, Vec<u32>, f32)>,
}

impl Case {
    fn new(random: &mut Pcg64Mcg, entities: usize, candidates: usize, rows: usize, sampled: bool) -> Self {
        let ids = subset(random, entities, candidates);
        let row = |at| {
            // The first row is a hub.
            let count = if at == 0 { 300 } else { random.random_range(1..=3) };
            let labels = ids.choose_multiple(random, count).copied().collect();
            (
                random.random_range(0..entities as u32),
                random.random_range(0..RELATIONS as u32),
                labels,
                random.random_range(0.2..1.0),
            )
        };
        let rows: Vec<(u32, u32, Vec<u32>, f32)> = (0..rows).map(row).collect();
        let bias = ids.iter().filter(|_| sampled).map(|id| 0.75 * (id % 3) as f32).collect();
        Self { ids, bias, rows }
    }

    fn with<T>(&self, work: impl FnOnce(Batch) -> T) -> T {
        let examples: Vec<Example> = (self.rows.iter())
            .map(|(head, relation, labels, share)| {
                let excluded = Some(*head).filter(|head| !labels.contains(head));
                Example { head: *head, relation: *relation, tails: Target { labels, share: *share, excluded } }
            })
            .collect();
        work(Batch { examples: &examples, candidates: Candidates { ids: &self.ids, bias: &self.bias }, thinning: None })
    }
}

fn tables(dim: usize, entities: usize) -> Tables {
    Tables { dim, entities, relations: RELATIONS }
}

fn trainer(device: Device, tables: Tables, random: &mut Pcg64Mcg) -> Box<dyn Trainer> {
    let (size, weights) = (2 * tables.dim, random_weights(random, tables.dim, tables.rows()));
    device.trainer(tables, &|row, vector| vector.copy_from_slice(&weights[size * row..][..size])).unwrap()
}

/// A complex vector for each entity, then for each relation.
fn weights(trainer: &dyn Trainer, tables: Tables) -> Vec<f32> {
    [Part::EntityWeights, Part::RelationWeights].map(|part| tables.unpadded(&trainer.state(part).unwrap())).concat()
}

fn cpus() -> impl Iterator<Item = Device> {
    Cpu::available().into_iter().map(Device::Cpu)
}

fn plain(dim: usize, entities: usize, weights: &[f32]) -> Plain {
    Plain { dim, entities, weights: weights.iter().map(|&weight| f64::from(weight)).collect() }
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

fn check_steps(device: Device, thinning: Option<Thinning>) {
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
        let mut trainer = trainer(device, tables, &mut random);
        let mut squares = vec![0.0; 2 * dim * (entities + RELATIONS)];
        // Adagrad's first step shows only the gradient's sign; the later ones show its size.
        for step in 0..3 {
            Case::new(&mut random, entities, candidates, rows, step == 1).with(|batch| {
                let before = plain(dim, entities, &weights(&*trainer, tables));
                trainer.step(Batch { thinning, ..batch }, hyper).unwrap();
                let (loss, expected, gradient) =
                    (trainer.take_loss().unwrap(), before.loss(batch, hyper).0, before.gradient(batch, hyper));
                let place = format!("{device}, shape {number}, step {step}");
                assert!(
                    (loss - expected).abs() <= tolerance * (1.0 + expected / 10.0),
                    "{place}: loss {loss}, not {expected}"
                );
                squares.iter_mut().zip(&gradient).for_each(|(square, slope)| *square += slope * slope);
                // In the last shape one row's terms cancel, and their errors in bf16 do not.
                let usual_size = gradient.iter().map(|slope| slope.abs()).sum::<f64>() / gradient.len() as f64;
                let least_size = if device.rounds() && number == shapes.len() - 1 { usual_size } else { 0.0 };
                for (at, after) in weights(&*trainer, tables).into_iter().enumerate() {
                    let size: f64 = f64::sqrt(squares[at]) + 1e-10;
                    let row = at - at % (2 * dim);
                    let row_size =
                        squares[row..row + 2 * dim].iter().fold(least_size, |most, square| most.max(square.sqrt()));
                    let moved = (before.weights[at] - f64::from(after)) / f64::from(hyper.rate);
                    assert!(
                        (moved - gradient[at] / size).abs() <= 1e-5 + 3.0 * tolerance * row_size / size,
                        "{place}, weight {at}: moved {moved}, not {}",
                        gradient[at] / size
                    );
                }
            });
        }
    }
}

#[test]
fn training_steps_match_the_reference() {
    cpus().for_each(|cpu| check_steps(cpu, None));
}

#[test]
fn thinned_steps_with_draws_enough_for_all_match_the_reference() {
    cpus().for_each(|cpu| check_steps(cpu, Some(Thinning { draws: 1 << 40, seed: 0 })));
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
        let start = || trainer(cpu, tables, &mut Pcg64Mcg::seed_from_u64(5));
        let before = weights(&*start(), tables);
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
            for (at, after) in weights(&*trainer, tables).into_iter().enumerate() {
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

/// Neither the number of threads matters, nor whether the host waits after each step, nor a move to a new trainer.
fn check_steadiness(device: Device) {
    let (tables, hyper) = (tables(20, 2000), Hyper { rate: 0.1, reg: 0.03, relation_prediction: 1.0 });
    let train = |threads: usize, moves: bool| {
        let mut random = Pcg64Mcg::seed_from_u64(2);
        let mut current = trainer(device, tables, &mut random);
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            for step in 0..20 {
                let case = Case::new(&mut random, 2000, 1800 - 80 * step, 150, false);
                let thinning = (step % 2 == 1).then_some(Thinning { draws: 16, seed: step as u64 });
                case.with(|batch| current.step(Batch { thinning, ..batch }, hyper)).unwrap();
                current.average(0.5).unwrap();
                if moves {
                    let mut next = device.trainer(tables, &|_, _| ()).unwrap();
                    Part::ALL.into_iter().for_each(|part| next.restore(part, &current.state(part).unwrap()).unwrap());
                    current = next;
                }
            }
        });
        Part::ALL.map(|part| current.state(part).unwrap().into_owned())
    };
    assert!(train(1, false) == train(5, true));
}

#[test]
fn training_is_steady() {
    check_steadiness(Device::Cpu(Cpu::default()));
}

fn check_averages(device: Device) {
    let (tables, mut random) = (tables(37, 11), Pcg64Mcg::seed_from_u64(3));
    let mut trainer = trainer(device, tables, &mut random);
    let expected: Vec<f32> = weights(&*trainer, tables).iter().map(|weight| 0.625 * weight).collect();
    [0.5, 0.25].into_iter().for_each(|share| trainer.average(share).unwrap());
    let (averaged, (entities, relations)) = (trainer.averaged_weights().unwrap(), expected.split_at(2 * 37 * 11));
    assert!(averaged.relations.iter().zip(relations).all(|(found, expected)| (found - expected).abs() < 1e-6));
    assert_eq!((averaged.entities, averaged.relations.len()), (words(entities, 37), relations.len()));

    let mut broken = device.trainer(tables, &|_, vector| vector.fill(f32::NAN)).unwrap();
    broken.average(1.0).unwrap();
    assert!(!Entities { words: &broken.averaged_weights().unwrap().entities, dim: 37 }.is_finite());
}

#[test]
fn averages_are_rounded_to_the_nearest() {
    check_averages(Device::Cpu(Cpu::default()));
}

fn words(vectors: &[f32], dim: usize) -> Vec<u32> {
    vectors.chunks(2 * dim).flat_map(|row| (0..dim).map(move |k| Entities::word(row[k], row[dim + k]))).collect()
}

/// Stored entities and one relation, with the reference that holds the same numbers.
fn stored(random: &mut Pcg64Mcg, dim: usize, count: usize) -> (Vec<u32>, Vec<f32>, Plain) {
    let weights = random_weights(random, dim, count + 1);
    let (entities, relation) = weights.split_at(2 * dim * count);
    let words = words(entities, dim);
    let rounded: Vec<f32> = (0..count as u32)
        .flat_map(|id| Entities { words: &words, dim }.vector(id))
        .chain(relation.iter().copied())
        .collect();
    (words, relation.to_vec(), plain(dim, count, &rounded))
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
        kgask_compute::CpuScan::new(cpu, entities, &ids).fold(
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

fn check_row_statistics(device: Device) {
    for (dim, count, candidates, heads) in
        [(2, 9, 5, 1), (20, 100, 64, 13), (65, 300, 203, 110), (3, 700, 650, 5), (2, 4200, 30, 4200), (1, 3, 2, 3)]
    {
        let mut random = Pcg64Mcg::seed_from_u64(dim as u64);
        let (words, relation, reference) = stored(&mut random, dim, count);
        let (ids, heads) = (subset(&mut random, count, candidates), subset(&mut random, count, heads));
        let known: Vec<Vec<u32>> = heads.iter().map(|_| subset(&mut random, count, 3)).collect();
        let rows: Vec<Row> = heads
            .iter()
            .zip(&known)
            .map(|(&head, known)| Row { head, relation: &relation, known, excluded: Some(head) })
            .collect();
        let score = |row: &Row, tail: u32| reference.score([row.head as usize, count, tail as usize]);
        let is_open = |row: &Row, tail: u32| tail != row.head && !row.known.contains(&tail);
        let (mut scan, slack) =
            (device.scan(Entities { words: &words, dim }, &ids).unwrap(), if device.rounds() { 0.03 } else { 1e-4 });
        let ranks = scan.ranks(&rows, &rows.iter().map(|row| row.known).collect::<Vec<_>>()).unwrap();
        let softmaxes = scan.softmaxes(&rows, &vec![2000.0; rows.len()], &vec![0.5; rows.len()]).unwrap();
        for (at, row) in rows.iter().enumerate() {
            let open = || ids.iter().copied().filter(|&tail| is_open(row, tail));
            for (&tail, rank) in row.known.iter().zip(&ranks[at]) {
                assert_eq!(rank.is_some(), ids.contains(&tail) && tail != row.head);
                let above =
                    |margin: f64| open().filter(|&other| score(row, other) > score(row, tail) + margin).count() as u32;
                assert!(rank.is_none_or(|rank| above(slack) <= rank.ahead && rank.ahead + rank.tied <= above(-slack)));
            }
            let unknown: f64 = open().map(|tail| score(row, tail).exp()).sum();
            let all: f64 = ids.iter().filter(|&&tail| tail != row.head).map(|&tail| score(row, tail).exp()).sum();
            for (found, sum) in [(softmaxes[at].unknown, unknown), (softmaxes[at].all, all)] {
                assert!((f64::from(found).exp() - sum).abs() <= slack * sum);
            }
            for &tail in &ids {
                let expected = if is_open(row, tail) { 2000.0 * score(row, tail).exp() / unknown } else { 0.0 };
                let drawn = softmaxes[at].drawn.iter().filter(|&&drawn| drawn == tail).count() as f64;
                assert!((drawn - expected).abs() <= expected.min(1.0).ceil() + expected * slack);
            }
        }
    }
}

#[test]
fn row_statistics_match_the_reference() {
    cpus().for_each(check_row_statistics);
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
            let scan = kgask_compute::CpuScan::new(cpu, Entities { words: &words, dim }, &ids);
            let selection =
                kgask_compute::Selection { row_bias: &[1.0; 9], column_bias: &column_bias, threshold, least };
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

/// Entity n is the real number n mod 4, so the scores from entity 1 take four values.
fn check_ties(device: Device) {
    let (words, ids): (Vec<u32>, Vec<u32>) = (0..1000).map(|id| (Entities::word((id % 4) as f32, 0.0), id)).unzip();
    let rows = [Row { head: 1, relation: &[1.0, 0.0], known: &[4, 6, 7, 11], excluded: Some(2) }; 20];
    let ranks = device.scan(Entities { words: &words, dim: 1 }, &ids).unwrap().ranks(&rows, &[&[4, 6, 7][..]; 20]);
    let expected = [(746, 249), (248, 248), (0, 248)].map(|(ahead, tied)| Some(RankCount { ahead, tied }));
    assert_eq!(ranks.unwrap(), [expected; 20]);
}

#[test]
fn ties_are_counted() {
    cpus().for_each(check_ties);
}

mod gpu {
    use kgask_compute::{Device, Gpu, compile_kernels};

    fn gpu() -> Device {
        Device::Gpu(Gpu::open().unwrap())
    }

    #[test]
    #[ignore = "needs NVRTC"]
    fn kernels_compile_for_each_generation() {
        for capability in [(8, 0), (8, 9), (9, 0), (10, 0), (12, 0)] {
            assert!(compile_kernels(capability).unwrap().starts_with(b"\x7fELF"));
        }
    }

    #[test]
    #[ignore = "needs a GPU"]
    fn training_steps_match_the_reference() {
        super::check_steps(gpu(), None);
    }

    #[test]
    #[ignore = "needs a GPU"]
    fn training_is_steady() {
        super::check_steadiness(gpu());
    }

    #[test]
    #[ignore = "needs a GPU"]
    fn averages_are_rounded_to_the_nearest() {
        super::check_averages(gpu());
    }

    #[test]
    #[ignore = "needs a GPU"]
    fn row_statistics_match_the_reference() {
        super::check_row_statistics(gpu());
    }

    #[test]
    #[ignore = "needs a GPU"]
    fn ties_are_counted() {
        super::check_ties(gpu());
    }
}
