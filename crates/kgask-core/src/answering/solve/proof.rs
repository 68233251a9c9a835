//! Why an entity is an answer: the query's own shape, with entities in place of its variables.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Grounds;
use crate::base::words::show_score;
use crate::graph::{EntityId, Graph, Split, Triple, Value, Values, merged};
use crate::learning::calibrate::MOST_LIKELY;

/// An entity in a proof.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Mention {
    /// Its id.
    pub id: String,
    /// Its name, or its id if it has none.
    pub name: String,
    /// Its kind.
    pub kind: String,
    /// Its number of edges. A proof through a hub says little.
    pub degree: usize,
    /// How many in a hundred of its kind have fewer edges.
    pub degree_percentile: u8,
    /// The variable that it is the value of, if it lies between the query's entities and the answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub variable: Option<String>,
    /// The other columns of its row in a node file.
    #[serde(default, skip_serializing_if = "Values::is_empty")]
    pub properties: Values,
}

impl Mention {
    pub(crate) fn new(graph: &Graph, entity: EntityId) -> Self {
        let (id, name, kind) = (graph.id(entity).into(), graph.name(entity).into(), graph.kind(entity).into());
        Self {
            id,
            name,
            kind,
            degree: graph.degree(entity, Split::EVERYTHING),
            degree_percentile: graph.degree_percentile(entity),
            variable: None,
            properties: graph.properties(entity),
        }
    }
}

/// One edge of a proof.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Edge {
    /// Its truth.
    pub score: f32,
    /// Whether the graph holds it.
    pub known: bool,
    /// Whether the score is only the usual rate, because an end has no edge of this relation at all.
    pub no_data: bool,
    /// The relation's name.
    pub relation: String,
    /// Its readable second name, if it has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub alias: Option<String>,
    /// Where it starts.
    pub head: Mention,
    /// Where it ends.
    pub tail: Mention,
    /// If it is known: the other columns of its rows. A property that differs between them has a list of its values.
    #[serde(default, skip_serializing_if = "Values::is_empty")]
    pub properties: Values,
    /// The same row by row, if there are several.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub records: Vec<Values>,
    /// If it is predicted: the probability that the degrees of its ends alone would give it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by_degree: Option<f32>,
    /// If it is predicted and reasons were asked for. An unlikely edge under `not` has none.
    #[serde(flatten)]
    pub grounds: Option<Grounds>,
}

/// A tree whose root has the answer's score.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(tag = "type", rename_all = "lowercase")]
#[allow(missing_docs, reason = "every node has a score, and its parts or its words")]
pub enum Proof {
    /// All of the parts.
    And { score: f32, children: Vec<Proof> },
    /// Any of the parts.
    Or { score: f32, children: Vec<Proof> },
    /// The opposite of its one part. Where that part is only the likeliest of many cases, the note says so.
    Not {
        score: f32,
        children: Vec<Proof>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        note: Option<String>,
    },
    /// An edge, known or predicted.
    Edge(Box<Edge>),
    /// Something that is plainly true or false and is no edge: a comparison, or that nothing fits a variable.
    Fact { score: f32, text: String },
}

impl Proof {
    /// The node's truth.
    pub fn score(&self) -> f32 {
        match self {
            Self::And { score, .. } | Self::Or { score, .. } | Self::Not { score, .. } | Self::Fact { score, .. } => {
                *score
            }
            Self::Edge(edge) => edge.score,
        }
    }

    /// The node's parts.
    pub fn children(&self) -> &[Self] {
        match self {
            Self::And { children, .. } | Self::Or { children, .. } | Self::Not { children, .. } => children,
            Self::Edge(_) | Self::Fact { .. } => &[],
        }
    }

    /// All its edges.
    pub fn edges(&self) -> Vec<&Edge> {
        if let Self::Edge(edge) = self { vec![edge] } else { self.children().iter().flat_map(Self::edges).collect() }
    }

    /// The predicted edges that deserve reasons. `is_against` holds under an odd number of `not`s.
    pub(super) fn edges_to_explain(&mut self, is_against: bool) -> Vec<&mut Edge> {
        /// An edge that must be absent, and is less likely than this, hardly changes the answer.
        const WORTH_A_WARNING: f32 = 0.1;
        match self {
            Self::And { children, .. } | Self::Or { children, .. } => {
                children.iter_mut().flat_map(|child| child.edges_to_explain(is_against)).collect()
            }
            Self::Not { children, .. } => {
                children.iter_mut().flat_map(|child| child.edges_to_explain(!is_against)).collect()
            }
            Self::Edge(edge) if edge.by_degree.is_some() && (!is_against || edge.score >= WORTH_A_WARNING) => {
                vec![edge]
            }
            Self::Edge(_) | Self::Fact { .. } => Vec::new(),
        }
    }

    /// How many times likelier the predicted edges that carry it are than their degrees alone would make them.
    pub fn lift(&self) -> Option<f64> {
        let lift = |edge: &Edge| Some(f64::from(edge.score) / f64::from(edge.by_degree?.max(f32::MIN_POSITIVE)));
        self.supporting_edges().into_iter().filter_map(lift).reduce(|a, b| (a * b).min(f64::MAX))
    }

    /// The edges that carry the proof: none under `not`, and under `or` those of the best part.
    pub fn supporting_edges(&self) -> Vec<&Edge> {
        match self {
            Self::Edge(edge) => vec![edge],
            Self::And { children, .. } => children.iter().flat_map(Self::supporting_edges).collect(),
            Self::Or { children, .. } => children
                .iter()
                .rev()
                .max_by(|a, b| a.score().total_cmp(&b.score()))
                .map(Self::supporting_edges)
                .unwrap_or_default(),
            Self::Not { .. } | Self::Fact { .. } => Vec::new(),
        }
    }

    /// The score of a `not` in words that cannot be taken for the score of its part.
    pub(crate) fn show_falsity(score: f32) -> String {
        match score {
            0.0 => "fails: it does hold".into(),
            1.0 => "it does not hold".into(),
            _ => format!("{} chance that it does not hold", show_score(score)),
        }
    }

    /// Makes the root agree to the last bit with the solver, which multiplies in another order.
    pub(super) fn set_score(&mut self, exact: f32) {
        match self {
            Self::And { score, .. } | Self::Or { score, .. } | Self::Not { score, .. } | Self::Fact { score, .. } => {
                *score = exact
            }
            Self::Edge(edge) => edge.score = exact,
        }
    }
}

/// The properties, with those first that say where an edge comes from.
pub(crate) fn provenance_first(properties: &Values) -> Vec<(&String, &Value)> {
    const PROVENANCE: [&str; 8] =
        ["source", "publication", "pubmed", "pmid", "reference", "evidence", "confidence", "score"];
    let mut all: Vec<_> = properties.iter().collect();
    all.sort_by_key(|(name, _)| {
        let place = PROVENANCE.iter().position(|word| name.to_lowercase().contains(word));
        (place.unwrap_or(PROVENANCE.len()), name.eq_ignore_ascii_case("id"))
    });
    all
}

/// The properties on one line.
fn show_properties(properties: &Values) -> String {
    const MOST_SHOWN: usize = 8;
    const MOST_CHARACTERS: usize = 100;
    let all = provenance_first(properties);
    let mut shown = Vec::new();
    for (name, value) in all.iter().take(MOST_SHOWN) {
        let text = value.to_string();
        shown.push(match text.char_indices().nth(MOST_CHARACTERS) {
            Some((end, _)) => format!("{name}: {}…", &text[..end]),
            None => format!("{name}: {text}"),
        });
    }
    shown.extend((all.len() > MOST_SHOWN).then(|| format!("{} more", all.len() - MOST_SHOWN)));
    shown.join("; ")
}

impl Edge {
    pub(super) fn known(graph: &Graph, triple: Triple) -> Self {
        let Triple { head, relation, tail } = triple;
        let records = graph.records(triple);
        let (properties, records) = (merged(&records), if records.len() > 1 { records } else { Vec::new() });
        let (relation, [head, tail]) = (graph.relation(relation), [head, tail].map(|end| Mention::new(graph, end)));
        let (relation, alias) = (relation.name.clone(), relation.alias.clone());
        Self {
            score: 1.0,
            known: true,
            no_data: false,
            relation,
            alias,
            head,
            tail,
            properties,
            records,
            by_degree: None,
            grounds: None,
        }
    }

    /// The name of its relation that is easiest to read.
    pub fn verb(&self) -> &str {
        self.alias.as_ref().unwrap_or(&self.relation)
    }

    /// Where its score comes from.
    pub fn status(&self) -> String {
        match (self.known, self.no_data) {
            (true, _) if self.score == 1.0 && self.properties.is_empty() => "known".into(),
            (true, _) if self.score == 1.0 => format!("known ({})", show_properties(&self.properties)),
            (true, _) => format!("known, scored {}", show_score(self.score)),
            (_, true) => format!("no data, usual rate {}", show_score(self.score)),
            _ if self.score == 0.0 => "no such edge".into(),
            _ => format!("predicted {}", show_score(self.score)),
        }
    }

    /// The status of its negation. Beside a `not`, the edge's own score would be read as the opposite of what it is.
    pub fn absence(&self) -> String {
        // Rounding must not make a likely absence look certain.
        let chance = show_score((1.0 - self.score).min(MOST_LIKELY));
        match (self.known, self.no_data) {
            (true, _) => "fails: the edge is known".into(),
            (_, true) => format!("{chance} chance that the edge is absent, by the usual rate"),
            _ if self.score == 0.0 => "holds: no such edge".into(),
            _ => format!("{chance} chance that the edge is absent"),
        }
    }

    fn as_atom(&self) -> String {
        format!("{}({}, {})", self.relation, self.head.name, self.tail.name)
    }
}

/// The proof on one line.
impl fmt::Display for Proof {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let part = |part: &Self| if part.children().len() > 1 { format!("({part})") } else { part.to_string() };
        let parts: Vec<String> = self.children().iter().map(part).collect();
        match self {
            Self::And { .. } => f.write_str(&parts.join(" and ")),
            Self::Or { .. } => f.write_str(&parts.join(" or ")),
            Self::Not { children, note, score } => {
                let note = note.as_ref().map(|note| format!("; {note}")).unwrap_or_default();
                match &children[0] {
                    Self::Edge(edge) => write!(f, "not {} [{}{note}]", edge.as_atom(), edge.absence()),
                    inner => write!(f, "not ({inner}) [{}{note}]", Self::show_falsity(*score)),
                }
            }
            Self::Edge(edge) => write!(f, "{} [{}]", edge.as_atom(), edge.status()),
            Self::Fact { score, text } => write!(f, "{text} [{}]", *score == 1.0),
        }
    }
}
