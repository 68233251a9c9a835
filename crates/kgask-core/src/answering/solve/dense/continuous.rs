//! CQD-CO: each variable is a free vector, and Adam maximises the query's truth less the vectors' N3 penalty.

use kgask_compute::complex::{add_conjugate_product, add_n3_gradient, add_product, dot, n3};
use kgask_compute::sigmoid;
use rand::RngExt;
use rand_distr::StandardNormal;

use super::row::RawRow;
use super::{Solved, Step, Steps, check_tree, combine, refuse};
use crate::Result;
use crate::answering::query::{Hop, NodeId, Op, Plan, Query, Var};
use crate::answering::solve::{Scaling, TNorm};
use crate::base::random::{Stream, rng};
use crate::graph::EntityId;
use crate::learning::model::Truth;

const METHOD: &str = "the continuous method";
const RATE: f32 = 0.1;
const MOMENTUM: f32 = 0.9;
const SQUARE_MOMENTUM: f32 = 0.999;
const MOST_STEPS: i32 = 1000;
/// The search ends when a step changes the objective by less than this.
const TOLERANCE: f32 = 1e-7;

pub(in crate::answering::solve) fn continuous<'a>(truth: Truth, query: &'a Query, t_norm: TNorm) -> Result<Solved<'a>> {
    let plan = &query.plan;
    check_tree(plan, METHOD)?;
    check(plan, plan.root, Var::ANSWER, false)?;
    // Every query starts from the same random vectors, so that no answer depends on what else is asked.
    let mut random = rng(0, Stream::Continuous, 0);
    let mut start = || (0..2 * truth.embedding().dim).map(|_| 1e-3 * random.sample::<f32, _>(StandardNormal)).collect();
    let vectors = query.variables.iter().map(|_| start()).collect();
    let mut search =
        Search { truth, plan, t_norm, vectors, scores: vec![0.0; plan.len()], truths: vec![0.0; plan.len()] };
    if query.variables.len() > 1 {
        search.optimise();
    }

    let (graph, embedding, mut steps) = (truth.graph, truth.embedding(), Steps::new());
    let scores = combine(plan, plan.root, t_norm, graph.entity_count(), &mut |node| {
        let Op::Hop(hop) = plan.op(node) else { unreachable!("the plan is a tree") };
        let (source, range) = (search.explain(hop, &mut steps), graph.range(hop.directed));
        let before = hop.var.map_or(1.0, |_| search.scores[hop.source]);
        let (mut scores, mut own) = (vec![0.0; graph.entity_count()], vec![None; graph.entity_count()]);
        let mut raw = embedding.dot(&search.query(hop), range);
        // Sigmoids of good scores are all near 1, so an intersection of them would rank by its weakest part alone.
        let excluded = graph.excluded(hop.directed, source).filter(|_| hop.var.is_none());
        for (entity, &truth) in
            range.iter().zip(RawRow::new(&mut raw, range, excluded).truths(embedding.cpu, Scaling::Minmax))
        {
            (scores[entity.index()], own[entity.index()]) = (t_norm.and(before, truth), Some(Step { source, truth }));
        }
        steps.insert(node, own);
        scores
    });
    Ok(Solved { plan, scores, steps })
}

/// Refuses what has no gradient, or would need a minimum inside the maximum.
fn check(plan: &Plan, node: NodeId, var: Var, negated: bool) -> Result<()> {
    match plan.op(node) {
        Op::Hop(Hop { var: None, .. }) => Ok(()),
        Op::Hop(_) if negated => refuse(METHOD, "it has a variable that occurs only inside `not`"),
        &Op::Hop(Hop { var: Some(inner), source, .. }) => check(plan, source, inner, negated),
        Op::Set(_) if var != Var::ANSWER => {
            refuse(METHOD, "a free vector cannot be held to a set or a kind of entities")
        }
        op => {
            op.inputs().into_iter().try_for_each(|input| check(plan, input, var, negated || matches!(op, Op::Not(_))))
        }
    }
}

struct Search<'a> {
    truth: Truth<'a>,
    plan: &'a Plan,
    t_norm: TNorm,
    /// For each variable.
    vectors: Vec<Vec<f32>>,
    /// For each node at the current vectors: its score, and for a hop the truth of its own atom.
    scores: Vec<f32>,
    truths: Vec<f32>,
}

impl Search<'_> {
    fn anchor(&self, hop: &Hop) -> EntityId {
        let Op::Set(entities) = self.plan.op(hop.source) else {
            unreachable!("a hop with no variable starts at an entity")
        };
        entities[0]
    }

    /// The source's vector times the relation.
    fn query(&self, hop: &Hop) -> Vec<f32> {
        let embedding = self.truth.embedding();
        let Some(var) = hop.var else {
            return embedding.table().query(self.anchor(hop).0, embedding.relation(hop.directed));
        };
        let mut query = vec![0.0; 2 * embedding.dim];
        add_product(&self.vectors[var.0], embedding.relation(hop.directed), &mut query);
        query
    }

    /// Whether the node only keeps or drops entities, which it can do once the answer is an entity again.
    fn is_filter(&self, node: NodeId) -> bool {
        !matches!(self.plan.op(node), Op::Hop(_))
            && self.plan.op(node).inputs().into_iter().all(|input| self.is_filter(input))
    }

    fn forward(&mut self, node: NodeId, var: Var) -> f32 {
        let t_norm = self.t_norm;
        self.scores[node] = match self.plan.op(node) {
            Op::Hop(hop) => {
                self.truths[node] = sigmoid(dot(&self.query(hop), &self.vectors[var.0]));
                t_norm.and(hop.var.map_or(1.0, |inner| self.forward(hop.source, inner)), self.truths[node])
            }
            _ if self.is_filter(node) => 1.0,
            Op::Not(inner) => 1.0 - self.forward(*inner, var),
            Op::Or(parts) => parts.iter().fold(0.0, |score, &part| {
                if self.is_filter(part) { score } else { t_norm.or(score, self.forward(part, var)) }
            }),
            op => op.inputs().into_iter().fold(1.0, |score, part| t_norm.and(score, self.forward(part, var))),
        };
        self.scores[node]
    }

    /// Adds `slope` times the gradient of the node's score.
    fn backward(&self, node: NodeId, var: Var, slope: f32, gradients: &mut [Vec<f32>]) {
        match self.plan.op(node) {
            Op::Hop(hop) => {
                let truth = self.truths[node];
                let [of_source, of_truth] =
                    self.t_norm.and_slopes(hop.var.map_or(1.0, |_| self.scores[hop.source]), truth);
                let of_score = slope * of_truth * truth * (1.0 - truth);
                gradients[var.0].iter_mut().zip(self.query(hop)).for_each(|(sum, part)| *sum += of_score * part);
                if let Some(inner) = hop.var {
                    let of_query: Vec<f32> = self.vectors[var.0].iter().map(|part| of_score * part).collect();
                    add_conjugate_product(
                        &of_query,
                        self.truth.embedding().relation(hop.directed),
                        &mut gradients[inner.0],
                    );
                    self.backward(hop.source, inner, slope * of_source, gradients);
                }
            }
            Op::Not(inner) => self.backward(*inner, var, -slope, gradients),
            op => {
                // a or b = 1 − ((1 − a) and (1 − b)), and the two changes of sign cancel.
                let side =
                    |part: NodeId| if matches!(op, Op::Or(_)) { 1.0 - self.scores[part] } else { self.scores[part] };
                let parts = op.inputs();
                for &part in &parts {
                    let others = parts
                        .iter()
                        .filter(|&&other| other != part)
                        .fold(1.0, |all, &other| self.t_norm.and(all, side(other)));
                    self.backward(part, var, slope * self.t_norm.and_slopes(others, side(part))[1], gradients);
                }
            }
        }
    }

    fn optimise(&mut self) {
        let reg = self.truth.summary().reg;
        let zeros = vec![vec![0.0; 2 * self.truth.embedding().dim]; self.vectors.len()];
        let (mut means, mut squares, mut previous) = (zeros.clone(), zeros.clone(), f32::INFINITY);
        for step in 1..=MOST_STEPS {
            let objective = self.forward(self.plan.root, Var::ANSWER)
                - reg * self.vectors.iter().map(|vector| n3(vector)).sum::<f32>();
            if (objective - previous).abs() < TOLERANCE || step == MOST_STEPS {
                return;
            }
            previous = objective;
            let mut gradients = zeros.clone();
            self.backward(self.plan.root, Var::ANSWER, 1.0, &mut gradients);
            let (rate, unbias) = (RATE / (1.0 - MOMENTUM.powi(step)), 1.0 / (1.0 - SQUARE_MOMENTUM.powi(step)));
            for (((vector, gradient), means), squares) in
                self.vectors.iter_mut().zip(&mut gradients).zip(&mut means).zip(&mut squares)
            {
                add_n3_gradient(vector, -reg, gradient);
                for (((part, slope), mean), square) in vector.iter_mut().zip(&*gradient).zip(means).zip(squares) {
                    *mean = MOMENTUM * *mean + (1.0 - MOMENTUM) * slope;
                    *square = SQUARE_MOMENTUM * *square + (1.0 - SQUARE_MOMENTUM) * slope * slope;
                    *part += rate * *mean / ((*square * unbias).sqrt() + 1e-8);
                }
            }
        }
    }

    /// The entity that stands for the hop's source. Records the steps that lead to it.
    fn explain(&self, hop: &Hop, steps: &mut Steps) -> EntityId {
        let Some(var) = hop.var else { return self.anchor(hop) };
        let mut pending = vec![hop.source];
        while let Some(node) = pending.pop() {
            match self.plan.op(node) {
                Op::Hop(inner) => {
                    let source = self.explain(inner, steps);
                    steps.insert(node, vec![Some(Step { source, truth: self.truths[node] })]);
                }
                op => pending.extend(op.inputs()),
            }
        }
        let candidates = self.truth.graph.fitting_at(hop.directed.inverse());
        self.truth.embedding().nearest(&self.vectors[var.0], candidates).expect("every relation has an edge")
    }
}
