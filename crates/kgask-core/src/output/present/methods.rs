//! How a model was made, as the methods paragraph of a paper.

use std::io::{self, Write};

use serde::Serialize;

use super::Shown;
use crate::base::sheet::Cell;
use crate::base::words::{counted, grouped, word};
use crate::graph::{InputFile, Split};
use crate::learning::calibrate::DEFAULT_MISSING;
use crate::learning::model::{Model, Provenance};
use crate::learning::train::Summary;
use crate::row;

const COMPLEX: &str = "Trouillon T, Welbl J, Riedel S, Gaussier É, Bouchard G (2016). Complex embeddings for simple link prediction. ICML.";
const N3: &str =
    "Lacroix T, Usunier N, Obozinski G (2018). Canonical tensor decomposition for knowledge base completion. ICML.";
const RELATION_PREDICTION: &str = "Chen Y, Minervini P, Riedel S, Stenetorp P (2021). Relation prediction as an auxiliary training objective for improving multi-relational graph representations. AKBC.";
const PATHS: &str = "Himmelstein DS, Baranzini SE (2015). Heterogeneous network edge prediction: a data integration approach to prioritize disease-associated genes. PLoS Computational Biology 11(7): e1004259.";
const CQD: &str =
    "Arakelyan E, Daza D, Minervini P, Cochez M (2021). Complex query answering with neural link predictors. ICLR.";

/// All that a paper should say about a model.
#[derive(Serialize)]
pub struct Methods<'a> {
    /// The model's id, which saved results give too.
    pub model: &'a str,
    /// The version that made it, and its files.
    #[serde(flatten)]
    pub provenance: &'a Provenance,
    /// Its settings.
    pub training: &'a Summary,
    /// The same in words.
    pub paragraph: String,
    /// The works that the paragraph cites.
    pub references: Vec<String>,
}

impl Model {
    /// How it was made, and what to cite.
    pub fn methods(&self) -> Methods<'_> {
        let (provenance, training) = (self.provenance(), self.summary());
        let mut sentences = vec![self.graph_sentence(), self.training_sentence(), self.probability_sentence()];
        for (number, update) in training.updates.iter().enumerate() {
            sentences.push(format!(
                "The model was then updated without retraining, by adding {} and removing {}{}.",
                counted(update.added_edges, "edge"),
                grouped(update.removed_edges),
                provenance.updates.get(number).map(|files| read_from(files)).unwrap_or_default(),
            ));
        }
        sentences.push("Queries were answered by Continuous Query Decomposition (Arakelyan et al. 2021).".into());

        let mut references = vec![COMPLEX];
        references.extend((!training.imported).then_some(N3));
        references.extend((!training.imported && training.relation_prediction > 0.0).then_some(RELATION_PREDICTION));
        references.extend(self.truth().has_paths().then_some(PATHS));
        references.push(CQD);
        references.extend(provenance.inputs.iter().filter_map(|file| file.credit.as_deref()));
        references.dedup();
        let references = references.into_iter().map(String::from).collect();
        Methods { model: self.id(), provenance, training, paragraph: sentences.join(" "), references }
    }

    fn graph_sentence(&self) -> String {
        let (graph, provenance) = (self.graph(), self.provenance());
        let program = provenance.version.as_ref().map_or("kgask".into(), |version| format!("kgask {version}"));
        let edges = counted(Split::ALL.into_iter().map(|split| graph.edge_count(split)).sum(), "edge");
        let (entities, relations) =
            (counted(graph.entity_count(), "entity"), counted(graph.relations().len(), "relation"));
        let symmetric: Vec<&str> =
            graph.relations().filter(|(_, own)| own.symmetric).map(|(_, own)| &own.name[..]).collect();
        let symmetric = match &symmetric[..] {
            [] => String::new(),
            names => format!(" These relations were treated as symmetric: {}.", names.join(", ")),
        };
        format!(
            "Predictions were made with {program} (model {}) on a knowledge graph of {entities}, {relations} and {edges}{}.{symmetric}",
            self.id(),
            read_from(&provenance.inputs),
        )
    }

    fn training_sentence(&self) -> String {
        let Summary { dim, reg, rate, epochs, seed, negatives, relation_prediction, .. } = *self.summary();
        if self.summary().imported {
            return format!(
                "ComplEx embeddings (Trouillon et al. 2016) of dimension {dim} were trained elsewhere and imported."
            );
        }
        let mut settings = vec![
            format!("{} recipe", word(self.summary().recipe)),
            format!("Adagrad with learning rate {rate}"),
            counted(epochs, "epoch"),
        ];
        settings
            .extend((negatives > 0).then(|| format!("{} sampled from large kinds", counted(negatives, "negative"))));
        if relation_prediction > 0.0 {
            settings.push(format!("relation prediction with weight {relation_prediction} (Chen et al. 2021)"));
        }
        settings
            .extend(self.summary().started_from.iter().map(|id| format!("starting from the weights of model {id}")));
        format!(
            "ComplEx embeddings (Trouillon et al. 2016) of dimension {dim} were trained with an N3 penalty of weight {reg} \
             (Lacroix et al. 2018; {}, seed {seed}).",
            settings.join(", ")
        )
    }

    fn probability_sentence(&self) -> String {
        let (graph, training) = (self.graph(), self.summary());
        let scores = match self.truth().has_paths() {
            true => {
                "Their scores were combined with degree-weighted counts of paths of two and three edges (Himmelstein and Baranzini 2015)"
            }
            false => "Their scores were combined with the degrees of the entities",
        };
        if !training.calibrated {
            return format!("{scores}. There were too few edges to calibrate the result as a probability.");
        }
        let learned =
            if self.has_learned_validation_edges() { " The final embeddings also learned those edges." } else { "" };
        let tested = match graph.edge_count(Split::Test) {
            0 => String::new(),
            count => format!(" Another {} were held out for testing.", counted(count, "edge")),
        };
        format!(
            "{scores} and calibrated as probabilities on {}, assuming that {:.0}% of all true edges are missing at random.{learned}{tested}",
            counted(graph.edge_count(Split::Valid), "held-out edge"),
            100.0 * training.missing.unwrap_or(DEFAULT_MISSING),
        )
    }
}

/// A clause that names the files, or nothing if there are none.
fn read_from(files: &[InputFile]) -> String {
    let describe = |file: &InputFile| {
        let mut facts = vec![word(file.role)];
        facts.extend(file.filter.iter().map(|filter| format!("rows where {filter}")));
        facts.push(file.sha256.as_ref().map_or("a table in memory".into(), |sum| format!("SHA-256 {sum}")));
        format!("{} ({})", file.name, facts.join("; "))
    };
    match &files.iter().map(describe).collect::<Vec<_>>()[..] {
        [] => String::new(),
        [only] => format!(", read from {only}"),
        [others @ .., last] => format!(", read from {} and {last}", others.join(", ")),
    }
}

impl Shown for Methods<'_> {
    const HEADINGS: &'static [&'static str] = &["name", "role", "sha256", "where", "update"];

    fn rows(&self) -> Vec<Vec<Cell>> {
        let mut rows = Vec::new();
        for (update, files) in [&self.provenance.inputs].into_iter().chain(&self.provenance.updates).enumerate() {
            for InputFile { name, role, sha256, filter, .. } in files {
                rows.push(row![name, word(role), sha256.as_ref(), filter.as_ref(), (update > 0).then_some(update)]);
            }
        }
        rows
    }

    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "{}\n", self.paragraph)?;
        self.references.iter().try_for_each(|reference| writeln!(out, "{reference}"))
    }
}
