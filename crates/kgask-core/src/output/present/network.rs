//! The proofs and reasons of some answers as one network, for Cytoscape, Neo4j, Gephi and networkx.

use std::collections::{BTreeMap, BTreeSet};

use maud::{Markup, PreEscaped, html};

use crate::answering::solve::{Answer, Answers, Edge, Mention, Proof};
use crate::base::sheet::{Cell, Holds};
use crate::graph::Values;
use crate::row;

/// The part that an edge plays for some answer.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    /// It is a step of the answer's proof.
    Proof,
    /// It stands under a `not`, so it counts against the answer.
    Against,
    /// It lies on a path that explains a predicted edge.
    Reason,
    /// It is the known edge that a predicted one is most like.
    Similar,
}

impl Role {
    fn word(self) -> &'static str {
        ["proof", "against", "reason", "similar"][self as usize]
    }
}

struct Link<'a> {
    edge: &'a Edge,
    roles: BTreeSet<Role>,
    /// The names of the answers that it plays a part for.
    answers: Vec<&'a str>,
}

struct Node<'a> {
    entity: &'a Mention,
    /// The best answer that it is a value of.
    answer: Option<&'a Answer>,
}

/// Each entity and each edge of some results, once.
pub struct Network<'a> {
    first: &'a Answers,
    nodes: BTreeMap<&'a str, Node<'a>>,
    /// By head, relation and tail.
    links: BTreeMap<[&'a str; 3], Link<'a>>,
}

/// Rows, with the heading and the type of each column.
pub struct Rows {
    /// Each column's heading, and what it holds.
    pub columns: Vec<(String, Holds)>,
    /// The cells of each row.
    pub rows: Vec<Vec<Cell>>,
}

impl Rows {
    fn new(columns: &[(&str, Holds)]) -> Self {
        Self { columns: columns.iter().map(|&(name, holds)| (name.into(), holds)).collect(), rows: Vec::new() }
    }

    /// Adds a column for each property of any row. One whose name is taken gets `property_` before it.
    fn add_properties(&mut self, of_rows: &[&Values]) {
        let names: BTreeSet<&String> = of_rows.iter().flat_map(|values| values.keys()).collect();
        for name in names {
            let mut heading = name.clone();
            while self.columns.iter().any(|(taken, _)| taken.eq_ignore_ascii_case(&heading)) {
                heading.insert_str(0, "property_");
            }
            self.columns.push((heading, Holds::Text));
            for (cells, values) in self.rows.iter_mut().zip(of_rows) {
                cells.push(values.get(name).map(ToString::to_string).into());
            }
        }
    }
}

impl<'a> Network<'a> {
    /// The network of one query's lists, of which there is at least one.
    pub fn of(results: &'a [Answers]) -> Self {
        let mut network = Self { first: &results[0], nodes: BTreeMap::new(), links: BTreeMap::new() };
        for answer in results.iter().flat_map(|result| &result.answers) {
            for entity in [&answer.entity].into_iter().chain(&answer.values) {
                network.node(entity).answer.get_or_insert(answer);
            }
            for proof in &answer.proofs {
                network.add_proof(proof, Role::Proof, answer);
            }
        }
        network
    }

    fn node(&mut self, entity: &'a Mention) -> &mut Node<'a> {
        self.nodes.entry(&entity.id).or_insert(Node { entity, answer: None })
    }

    fn add_proof(&mut self, proof: &'a Proof, role: Role, answer: &'a Answer) {
        match proof {
            // An edge that scores 0 is one that does not exist.
            Proof::Edge(edge) if edge.known || edge.score > 0.0 => self.add_edge(edge, role, answer),
            Proof::Not { children, .. } => {
                let opposite = if role == Role::Proof { Role::Against } else { Role::Proof };
                children.iter().for_each(|child| self.add_proof(child, opposite, answer));
            }
            _ => proof.children().iter().for_each(|child| self.add_proof(child, role, answer)),
        }
    }

    fn add_edge(&mut self, edge: &'a Edge, role: Role, answer: &'a Answer) {
        self.node(&edge.head);
        self.node(&edge.tail);
        let key = [&edge.head.id[..], &edge.relation, &edge.tail.id];
        let link = self.links.entry(key).or_insert(Link { edge, roles: BTreeSet::new(), answers: Vec::new() });
        link.roles.insert(role);
        if link.answers.last() != Some(&&answer.entity.name[..]) {
            link.answers.push(&answer.entity.name);
        }
        if let Some(grounds) = &edge.grounds {
            for step in grounds.reasons.iter().flat_map(|reason| &reason.paths).flatten() {
                self.add_edge(step, Role::Reason, answer);
            }
            for similar in &grounds.nearest {
                self.add_edge(similar, Role::Similar, answer);
            }
        }
    }

    /// A row for each edge. Cytoscape knows the first three headings.
    pub fn edges(&self) -> Rows {
        let mut table = Rows::new(&[
            ("source", Holds::Text),
            ("interaction", Holds::Text),
            ("target", Holds::Text),
            ("source_name", Holds::Text),
            ("source_kind", Holds::Text),
            ("target_name", Holds::Text),
            ("target_kind", Holds::Text),
            ("query", Holds::Text),
            ("model", Holds::Text),
        ]);
        let facts = self.edge_facts(&table);
        table.columns.splice(7..7, facts.columns);
        for (Link { edge: Edge { head, relation, tail, .. }, .. }, facts) in self.links.values().zip(facts.rows) {
            let ends = row![&head.id, relation, &tail.id, &head.name, &head.kind, &tail.name, &tail.kind];
            table.rows.push([ends, facts, super::table::origin_cells(self.first)].concat());
        }
        table
    }

    /// What is said of each edge besides its ends, under headings that `beside` does not have.
    fn edge_facts(&self, beside: &Rows) -> Rows {
        let own = [("status", Holds::Text), ("score", Holds::Score), ("role", Holds::Text), ("answers", Holds::Text)];
        let mut table = Rows::new(&own);
        for Link { edge, roles, answers } in self.links.values() {
            let status = match (edge.known, edge.no_data) {
                (true, _) if edge.properties.contains_key("assumed") => "assumed",
                (true, _) => "known",
                (false, true) => "no data",
                (false, false) => "predicted",
            };
            let roles: Vec<&str> = roles.iter().map(|role| role.word()).collect();
            table.rows.push(row![status, edge.score, roles.join("|"), answers.join("|")]);
        }
        table.columns.splice(0..0, beside.columns.clone());
        table.add_properties(&self.links.values().map(|link| &link.edge.properties).collect::<Vec<_>>());
        table.columns.drain(..beside.columns.len());
        table
    }

    /// A row for each entity, with its rank and score if it is an answer.
    pub fn nodes(&self) -> Rows {
        let mut table = Rows::new(&[
            ("id", Holds::Text),
            ("name", Holds::Text),
            ("kind", Holds::Text),
            ("degree", Holds::Count),
            ("answer", Holds::Text),
            ("rank", Holds::Count),
            ("score", Holds::Score),
        ]);
        for Node { entity, answer } in self.nodes.values() {
            let status = answer.map(|answer| if answer.known { "known" } else { "predicted" });
            let (rank, score) = (answer.map(|answer| answer.rank), answer.map(|answer| answer.score));
            table.rows.push(row![&entity.id, &entity.name, &entity.kind, entity.degree, status, rank, score]);
        }
        table.add_properties(&self.nodes.values().map(|node| &node.entity.properties).collect::<Vec<_>>());
        table
    }

    /// The whole network as GraphML.
    pub fn graphml(&self) -> String {
        let about = Rows {
            rows: vec![super::table::origin_cells(self.first)],
            ..Rows::new(&[("query", Holds::Text), ("model", Holds::Text)])
        };
        let relation = Rows::new(&[("interaction", Holds::Text)]);
        let (nodes, mut edges) = (self.nodes(), self.edge_facts(&relation));
        edges.columns.splice(0..0, relation.columns);
        for (cells, link) in edges.rows.iter_mut().zip(self.links.values()) {
            cells.insert(0, Cell::from(&link.edge.relation));
        }
        let document = html! {
            (PreEscaped("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"))
            graphml xmlns="http://graphml.graphdrawing.org/xmlns" {
                (keys("graph", &about)) (keys("node", &nodes)) (keys("edge", &edges))
                graph edgedefault="directed" {
                    (data("graph", &about.rows[0])) "\n"
                    @for (id, cells) in self.nodes.keys().zip(&nodes.rows) { node id=(id) { (data("node", cells)) } "\n" }
                    @for ([head, _, tail], cells) in self.links.keys().zip(&edges.rows) {
                        edge source=(head) target=(tail) { (data("edge", cells)) } "\n"
                    }
                }
            }
            "\n"
        };
        // XML has no way to write these characters.
        let is_forbidden = |it: char| it < ' ' && !"\t\n\r".contains(it) || matches!(it, '\u{fffe}' | '\u{ffff}');
        document.into_string().replace(is_forbidden, "\u{fffd}")
    }
}

/// GraphML declares each attribute of a graph, a node or an edge before its use.
fn keys(owner: &str, table: &Rows) -> Markup {
    let type_of = |holds: Holds| match holds {
        Holds::Text => "string",
        Holds::Count => "long",
        Holds::Number | Holds::Score => "double",
        Holds::Flag => "boolean",
    };
    html! { @for (at, (name, holds)) in table.columns.iter().enumerate() {
        "\n" key id={ (owner) (at) } for=(owner) "attr.name"=(name) "attr.type"=(type_of(*holds)) {}
    } }
}

fn data(owner: &str, cells: &[Cell]) -> Markup {
    html! { @for (at, cell) in cells.iter().enumerate().filter(|(_, cell)| !matches!(cell, Cell::Missing)) {
        data key={ (owner) (at) } { (cell.to_string()) }
    } }
}
