//! `describe`, `similar` and `paths`.

use kgask_core::answering::explore::Extent;
use kgask_core::answering::solve::{Filter, Request};
use kgask_core::base::stop::Stop;
use kgask_core::graph::{EntityId, Graph, Split};

use crate::PHARMACOLOGY;
use crate::solvers::SMALL_MODELS;

fn extent(top: usize) -> Extent {
    Extent::new(top, Stop::default())
}

/// The strength of each path of two or three edges, by trying every edge.
fn strengths(graph: &Graph, so_far: &mut Vec<EntityId>, strength: f64, end: EntityId, found: &mut Vec<f64>) {
    let here = so_far[so_far.len() - 1];
    if here == end || so_far.len() == 4 {
        return found.extend((here == end && so_far.len() > 2).then_some(strength));
    }
    for step in graph.directions() {
        let tails = graph.tails(step, here, Split::EVERYTHING);
        for &next in tails {
            if !so_far.contains(&next) {
                let degrees = tails.len() * graph.tails(step.inverse(), next, Split::EVERYTHING).len();
                so_far.push(next);
                strengths(graph, so_far, strength / (degrees as f64).sqrt(), end, found);
                so_far.pop();
            }
        }
    }
}

#[test]
fn paths_are_all_simple_paths_of_two_or_three_edges() {
    for model in SMALL_MODELS.iter().map(|truths| &truths.model) {
        let graph = model.graph();
        for (start, end) in graph.entities().zip(graph.entities().skip(3)) {
            let (found, mut expected) =
                (model.paths(graph.id(start), graph.id(end), &extent(1000)).unwrap(), Vec::new());
            strengths(graph, &mut vec![start], 1.0, end, &mut expected);
            assert_eq!((found.path_count, found.type_count), (expected.len(), found.types.len()));
            assert!(found.types.is_sorted_by(|a, b| a.strength >= b.strength));
            assert!(
                (found.types.iter().map(|own| own.strength).sum::<f64>() - expected.iter().sum::<f64>()).abs() < 1e-4
            );
        }
    }
}

#[test]
fn a_description_has_every_edge_and_the_predictions_of_its_queries() {
    let found = PHARMACOLOGY.describe("imatinib", &extent(2)).unwrap();
    assert_eq!(found.relations.iter().map(|own| own.known_count).sum::<usize>(), found.entity.degree);
    for own in &found.relations {
        let asked =
            PHARMACOLOGY.ask(&own.query, &Request { top: Some(2), filter: Filter::Novel, ..Request::default() });
        assert!(
            asked.unwrap().answers.iter().map(|answer| &answer.entity.id).eq(own.predicted.iter().map(|end| &end.id))
        );
    }
}

#[test]
fn the_similar_are_the_nearest_of_the_same_kind() {
    let (graph, found) = (PHARMACOLOGY.graph(), PHARMACOLOGY.similar("ivacaftor", &extent(3)).unwrap());
    let vector = |entity| PHARMACOLOGY.embedding().entity(entity);
    let dot = |a, b| vector(a).iter().zip(vector(b)).map(|(a, b)| a * b).sum::<f32>();
    let own = graph.find_entity("ivacaftor", &[]).unwrap();
    let peers = graph.entities().filter(|&other| other != own && graph.kind(other) == graph.kind(own));
    let mut cosines: Vec<f32> =
        peers.map(|other| dot(own, other) / (dot(own, own) * dot(other, other)).sqrt()).collect();
    cosines.sort_by(|a, b| b.total_cmp(a));
    assert!(
        found.similar.len() == 3
            && found.similar.iter().zip(cosines).all(|(own, cosine)| (own.cosine - cosine).abs() < 1e-2)
    );
    assert!(found.similar[0].shared.iter().any(|shared| shared.names.contains(&"CFTR modulator".into())));
}
