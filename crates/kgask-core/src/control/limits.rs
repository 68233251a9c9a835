//! The sizes past which kgask refuses its input. `docs/limits.md` lists them for users.

/// Bytes in one row of an input file.
pub const ROW_BYTES: usize = 16 << 20;
/// Bytes in an id or a relation's name.
pub const ID_BYTES: usize = 10_000;
/// Rows of edges. Both directions of each must fit a 32-bit offset.
pub const EDGES: usize = 1_000_000_000;
/// Relations in a graph.
pub const RELATIONS: usize = 20_000;
/// Complex numbers in a vector.
pub const DIM: usize = 4096;
/// Bytes in a query.
pub const QUERY_BYTES: usize = 1 << 20;
/// Conditions in a query.
pub const QUERY_ATOMS: usize = 200;
/// Levels of parentheses, `not` and `known` in a query.
pub const QUERY_DEPTH: usize = 32;
/// Proofs of one answer.
pub const PROOFS: usize = 100;
/// Queries of one shape in a study, which holds their answers in memory.
pub const STUDY_QUERIES: usize = 100_000;
