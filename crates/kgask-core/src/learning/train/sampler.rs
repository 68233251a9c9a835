//! The candidates of a sampled softmax.

use rand::seq::index;

use crate::base::random::Rng;

/// Ascending entities, each with ln of how many it stands for.
pub(super) struct Sample {
    pub ids: Vec<u32>,
    pub bias: Vec<f32>,
}

pub(super) struct Sampler {
    /// A bit for each entity; all clear between batches.
    marks: Vec<u64>,
}

impl Sampler {
    pub fn new(entities: usize) -> Self {
        Self { marks: vec![0; entities.div_ceil(64)] }
    }

    /// The batch's own `tails`, and a uniform sample of `all` that is weighted to stand for the rest.
    pub fn draw(&mut self, all: &[u32], size: usize, tails: &[u32], random: &mut Rng) -> Sample {
        let mut mark = |id: u32| {
            let (word, bit) = (&mut self.marks[id as usize / 64], 1 << (id % 64));
            std::mem::replace(word, *word | bit) & bit == 0
        };
        tails.iter().for_each(|&tail| _ = mark(tail));
        let mut others: Vec<u32> =
            index::sample(random, all.len(), size).iter().map(|at| all[at]).filter(|&id| mark(id)).collect();
        others.sort_unstable();

        let mut ids = Vec::with_capacity(all.len().min(tails.len() + size));
        for (at, word) in (0..).zip(&mut self.marks) {
            while *word != 0 {
                ids.push(64 * at + word.trailing_zeros());
                *word &= *word - 1;
            }
        }
        let (mut others, weight) = (others.into_iter().peekable(), (all.len() as f32 / size as f32).ln());
        let bias = ids.iter().map(|id| others.next_if_eq(id).map_or(0.0, |_| weight)).collect();
        Sample { ids, bias }
    }
}
