//! Link prediction and explained multi-hop answers over incomplete knowledge graphs.
//!
//! The modules follow the path of the data, and each uses only those declared before it.
//!
//! ```
//! use kgask_core::Model;
//! use kgask_core::answering::solve::Request;
//! use kgask_core::base::progress::SILENT;
//! use kgask_core::graph::{RawGraph, Split};
//! use kgask_core::learning::train::TrainOptions;
//!
//! let mut edges = RawGraph::default();
//! edges.add_edge(Split::Train, "imatinib", "binds", "ABL1");
//! edges.add_edge(Split::Train, "ABL1", "drives", "leukaemia");
//!
//! let options = TrainOptions { dim: Some(8), ..TrainOptions::default() };
//! let graph = options.build_graph(edges, Vec::new(), SILENT)?;
//! let model = Model::train(graph, &options, SILENT)?;
//!
//! let result = model.ask(r#"?drug : binds(?drug, ?gene), drives(?gene, "leukaemia")"#, &Request::default())?;
//! let best = &result.answers[0];
//! assert!(best.known && best.entity.name == "imatinib");
//! assert_eq!(best.proofs[0].edges().len(), 2);
//! # Ok::<(), kgask_core::Error>(())
//! ```

pub mod base;

pub mod graph;

pub mod input;

pub mod learning;

pub mod answering;

pub mod experiments;

pub mod output;

pub use base::error::{Error, Result};
pub use learning::model::Model;
