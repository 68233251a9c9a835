//! The sizes past which kgask refuses its input. `docs/limits.md` lists them for users.

/// Bytes in one row of an input file.
pub const ROW_BYTES: usize = 16 << 20;
/// Bytes in an id or a relation's name.
pub const ID_BYTES: usize = 10_000;
/// Rows of edges. Both directions of each must fit a 32-bit offset.
pub const EDGES: usize = 1_000_000_000;
/// Relations in a graph.
pub const RELATIONS: usize = 20_000;
/// Properties of edges, and of entities.
pub const PROPERTIES: usize = 1000;
/// Bytes that either take once they are compressed. They must fit a 32-bit offset.
pub const PROPERTY_BYTES: usize = 4_000_000_000;
/// Complex numbers in a vector.
pub const DIM: usize = 4096;
/// Bytes in a query.
pub const QUERY_BYTES: usize = 1 << 20;
/// Conditions in a query.
pub const QUERY_ATOMS: usize = 200;
/// Levels of parentheses, `not` and `known` in a query.
pub const QUERY_DEPTH: usize = 32;
/// Words and signs in Cypher or SPARQL, without the constants.
pub const QUERY_WORDS: usize = 1000;
/// Bytes of a regular expression once it is compiled.
pub const PATTERN_BYTES: usize = 1 << 20;
/// How often a query names a relation, those in its paths included.
pub const QUERY_RELATIONS: usize = 1000;
/// Known rows that a query with several answer variables may hold.
pub const ROWS: usize = 20_000_000;
/// Proofs of one answer.
pub const PROOFS: usize = 100;
/// Queries of one shape in a study, which holds their answers in memory.
pub const STUDY_QUERIES: usize = 100_000;
/// Steps of work for one query, its proofs included. A step takes about a nanosecond.
pub const QUERY_STEPS: u64 = 12_000_000_000;

/// In calibration, samples of `size` stand in for a kind of more than `above` entities.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Sampling {
    pub above: usize,
    pub size: usize,
}

impl Default for Sampling {
    fn default() -> Self {
        Self { above: 1 << 16, size: 1 << 13 }
    }
}

impl Sampling {
    /// How many entities of such a range a row is scored against at once.
    pub(crate) fn scored(self, range: usize) -> usize {
        if range > self.above { self.size } else { range }
    }
}

/// How much work and space a model's probabilities may take. Small values let a test reach them with a small graph.
#[derive(Clone, Copy, Debug)]
pub struct Budgets {
    /// Which kinds calibration samples.
    pub sampling: Sampling,
    /// The scores that indexing may compute, for each that calibration computes.
    pub scans_per_calibration: f64,
    /// The scores that it may compute in any case.
    pub free_scores: usize,
    /// The index lists at least this many predictions from each entity that it scans.
    pub listed_per_row: usize,
    /// It also lists a relation's likeliest pairs, about this many for each of its edges.
    pub listed_per_edge: usize,
    /// Small relations have all their pairs listed, up to this many in all.
    pub listed_whole: usize,
}

impl Default for Budgets {
    fn default() -> Self {
        Self {
            sampling: Sampling::default(),
            scans_per_calibration: 1.1,
            free_scores: 1 << 31,
            listed_per_row: 12,
            listed_per_edge: 2,
            listed_whole: 600_000,
        }
    }
}
