//! The checks of a [`Scan`](crate::Scan).

use rand::SeedableRng;
use rand_pcg::Pcg64Mcg;

use super::cases::{stored, subset};
use super::{Outcome, require};
use crate::{Device, Entities, RankCount, Row};

/// Ranks, normalisers and draws are those of the reference's scores.
pub fn row_statistics(device: Device) -> Outcome {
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
            (device.scan(Entities { words: &words, dim }, &ids)?, if device.rounds() { 0.03 } else { 1e-4 });
        let ranks = scan.ranks(&rows, &rows.iter().map(|row| row.known).collect::<Vec<_>>())?;
        let softmaxes = scan.softmaxes(&rows, &vec![2000.0; rows.len()], &vec![0.5; rows.len()])?;
        for (at, row) in rows.iter().enumerate() {
            let open = || ids.iter().copied().filter(|&tail| is_open(row, tail));
            for (&tail, rank) in row.known.iter().zip(&ranks[at]) {
                require!(rank.is_some() == (ids.contains(&tail) && tail != row.head));
                let above =
                    |margin: f64| open().filter(|&other| score(row, other) > score(row, tail) + margin).count() as u32;
                require!(rank.is_none_or(|rank| above(slack) <= rank.ahead && rank.ahead + rank.tied <= above(-slack)));
            }
            let unknown: f64 = open().map(|tail| score(row, tail).exp()).sum();
            let all: f64 = ids.iter().filter(|&&tail| tail != row.head).map(|&tail| score(row, tail).exp()).sum();
            for (found, sum) in [(softmaxes[at].unknown, unknown), (softmaxes[at].all, all)] {
                require!((f64::from(found).exp() - sum).abs() <= slack * sum);
            }
            for &tail in &ids {
                let expected = if is_open(row, tail) { 2000.0 * score(row, tail).exp() / unknown } else { 0.0 };
                let drawn = softmaxes[at].drawn.iter().filter(|&&drawn| drawn == tail).count() as f64;
                require!((drawn - expected).abs() <= expected.min(1.0).ceil() + expected * slack);
            }
        }
    }
    Ok(())
}

/// Entity n is the real number n mod 4, so the scores from entity 1 take four values.
pub fn ties(device: Device) -> Outcome {
    let (words, ids): (Vec<u32>, Vec<u32>) = (0..1000).map(|id| (Entities::word((id % 4) as f32, 0.0), id)).unzip();
    let rows = [Row { head: 1, relation: &[1.0, 0.0], known: &[4, 6, 7, 11], excluded: Some(2) }; 20];
    let ranks = device.scan(Entities { words: &words, dim: 1 }, &ids)?.ranks(&rows, &[&[4, 6, 7][..]; 20]);
    let expected = [(746, 249), (248, 248), (0, 248)].map(|(ahead, tied)| Some(RankCount { ahead, tied }));
    require!(ranks? == [expected; 20]);
    Ok(())
}
