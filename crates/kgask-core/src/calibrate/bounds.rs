//! The greatest predicted logit from each entity by each relation, which lets the solver skip most rows and columns.

use kgask_compute::{Row, Scan};

use super::Calibration;
use crate::control::Observer;
use crate::embedding::Embedding;
use crate::graph::{EntityId, Graph, Lists, RelationId, Split};

/// Pairs that are always worth scoring: under a second's work.
const FREE_PAIRS: usize = 1 << 28;

/// Bounds the cheapest relations first, for about the work of a third of a full epoch.
pub(super) fn measure(
    graph: &Graph,
    embedding: &Embedding,
    calibration: &Calibration,
    observer: &dyn Observer,
) -> Lists<f32> {
    let pairs = |id: RelationId| graph.range(id.backward()).len() * graph.range(id.forward()).len();
    let budget = FREE_PAIRS
        + graph.directions().map(|directed| graph.rows(directed).len() * graph.range(directed).len()).sum::<usize>();
    let mut chosen: Vec<RelationId> = graph.relations().map(|(id, _)| id).filter(|&id| pairs(id) > 0).collect();
    chosen.sort_by_key(|&id| pairs(id));
    let mut total = 0;
    chosen.retain(|&id| {
        let affordable = total + pairs(id) <= budget;
        total += if affordable { pairs(id) } else { 0 };
        affordable
    });

    let (mut bounds, mut done) = (vec![Vec::new(); 2 * graph.relations().len()], 0);
    for id in chosen {
        let (forward, backward) = (id.forward(), id.backward());
        let row = |&head: &EntityId| Row {
            relation: calibration.relation(forward),
            ..embedding.row(graph, forward, head, graph.tails(forward, head, Split::Train))
        };
        let rows: Vec<Row> = graph.range(backward).iter().map(row).collect();
        let scan = Scan::new(embedding.cpu, embedding.table(), EntityId::raw(graph.range(forward)));
        let maxima = scan.maxima(&rows, &calibration.biases(graph, forward), &calibration.biases(graph, backward));
        (bounds[forward.index()], bounds[backward.index()]) = (maxima.rows, maxima.columns);
        done += pairs(id);
        observer.progress("indexing predictions", done as f64 / total as f64);
    }
    bounds.into_iter().collect()
}
