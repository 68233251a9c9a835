//! Every random choice, from one seed.

use rand::SeedableRng;

pub(crate) type Rng = rand_pcg::Pcg64Mcg;

/// The uses of randomness. Each has its own stream, so that a change to one leaves the others alone.
#[derive(Clone, Copy)]
pub(crate) enum Stream {
    HoldOut,
    Weights,
    Batches,
    Probe,
    Calibration,
    Continuous,
    Split,
    Queries,
    Bootstrap,
    Absorbing,
    Paths,
}

/// The generator for item `index` of a stream.
pub(crate) fn rng(seed: u64, stream: Stream, index: usize) -> Rng {
    let base = rand::Rng::next_u64(&mut Rng::seed_from_u64(seed));
    Rng::seed_from_u64(base ^ (stream as u64) << 56 ^ index as u64)
}
