//! The work that one request may do, counted in steps so that the result does not depend on the machine.

use std::cell::Cell;

use crate::base::stop::Stop;

/// A part of the work on a request.
///
/// Each has a fixed share of the budget. If one could use what another left over, then asking for more answers, which
/// takes more work in one part, could lose answers in the next.
#[derive(Clone, Copy)]
pub(crate) enum Phase {
    KnownAnswers,
    /// Counting the known answers that lie the other way along a relation that looks symmetric.
    OtherWay,
    KnownScores,
    Predictions,
    /// This and the next happen once for the known answers, and once for the predicted ones.
    Ties,
    Proofs,
    /// Rows, counts or statistics, which have no proofs to pay for.
    Whole,
    /// One query of an evaluation, which is of no use if it is cut short.
    Evaluation,
}

impl Phase {
    const PARTS: u64 = 24;

    fn parts(self) -> u64 {
        match self {
            Self::KnownAnswers => 4,
            Self::OtherWay | Self::Ties => 1,
            Self::KnownScores | Self::Proofs => 3,
            Self::Predictions => 8,
            Self::Whole => Self::PARTS,
            Self::Evaluation => 4 * Self::PARTS,
        }
    }
}

/// What one thing costs, in steps of about a nanosecond.
pub(crate) mod cost {
    /// Following one edge, or passing over one entity of a list.
    pub const ENTRY: usize = 4;
    /// Finding an entity's row.
    pub const LOOKUP: usize = 40;
    /// Evaluating one node of the plan, whatever its size.
    pub const NODE: usize = 150;
    /// Keeping one row or path in memory. This is more than its time, so that the budget bounds memory too.
    pub const KEPT: usize = 200;
    /// Reading one block of properties.
    pub const RECORD_BLOCK: usize = 8000;
    /// Showing one edge of a proof.
    pub const SHOWN_EDGE: usize = 4000;

    /// Scoring all pairs of so many heads and tails. Each tail's vector is read from memory once for all the heads.
    pub fn block(heads: usize, tails: usize, dim: usize) -> usize {
        (heads + tails) * (LOOKUP / 4 + dim / 5) + heads * tails * (2 + dim / 20)
    }
}

pub(crate) struct Budget {
    /// For all phases together.
    total: u64,
    /// For the current phase.
    left: Cell<u64>,
    /// How often work was skipped in the current phase.
    cuts: Cell<usize>,
    stop: Stop,
}

impl Budget {
    /// Work with this budget must run inside a [`Stop::catch`].
    pub fn new(total: u64, phase: Phase, stop: &Stop) -> Self {
        let budget = Self { total, left: Cell::new(0), cuts: Cell::new(0), stop: stop.clone() };
        budget.begin(phase);
        budget
    }

    pub fn begin(&self, phase: Phase) {
        self.left.set((self.total / Phase::PARTS).saturating_mul(phase.parts()));
        self.cuts.set(0);
    }

    pub fn left(&self) -> u64 {
        self.left.get()
    }

    #[inline]
    pub fn spend(&self, steps: usize) {
        self.left.set(self.left.get().saturating_sub(steps as u64));
        self.stop.unwind_if_raised();
    }

    /// Pays for work that the caller skips if this is false. From then on, all such work is refused.
    #[inline]
    pub fn affords(&self, steps: usize) -> bool {
        self.spend(steps);
        let is_refused = self.left.get() == 0;
        self.cuts.set(self.cuts.get() + usize::from(is_refused));
        !is_refused
    }

    /// A result is complete if this was the same before and after it was computed.
    pub fn cuts(&self) -> usize {
        self.cuts.get()
    }

    /// Whether any work of this phase was skipped.
    pub fn was_cut(&self) -> bool {
        self.cuts() > 0
    }
}
