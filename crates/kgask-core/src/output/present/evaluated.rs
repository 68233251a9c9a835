//! The results of `eval`, for people and for tables.

use std::io::{self, Write};

use super::Shown;
use crate::base::sheet::{Cell, Format, Sheet};
use crate::base::words::{counted, grouped};
use crate::experiments::evaluate::{Discrimination, LabelMetrics};
use crate::graph::FEWEST_USEFUL;
use crate::learning::rank::{Judged, LinkMetrics, Metrics};
use crate::row;

fn write_table(out: &mut dyn Write, headings: &[&str], rows: Vec<Vec<Cell>>) -> io::Result<()> {
    let mut sheet = Sheet::new(out, Format::Table, headings)?;
    sheet.write(&(), || rows)?;
    sheet.finish()
}

impl LabelMetrics {
    /// The model and each baseline, with its name.
    pub fn scorers(&self) -> [(&'static str, &Discrimination); 3] {
        [
            ("model", &self.model),
            ("total degree", &self.baselines.total_degree),
            ("degree in the relation", &self.baselines.relation_degree),
        ]
    }
}

impl Shown for LabelMetrics {
    const HEADINGS: &[&str] = &["score", "metric", "value", "low", "high"];

    fn rows(&self) -> Vec<Vec<Cell>> {
        let mut rows = Vec::new();
        for (scorer, own) in self.scorers() {
            for ((metric, value), (_, [low, high])) in own.figures.named().into_iter().zip(own.intervals.named()) {
                rows.push(row![scorer, metric, value, low, high]);
            }
        }
        rows
    }

    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut rows: Vec<Vec<Cell>> = self.model.figures.named().into_iter().map(|(metric, _)| row![metric]).collect();
        for (_, own) in self.scorers() {
            let figures = own.figures.named().into_iter().zip(own.intervals.named());
            for (cells, ((_, value), (_, [low, high]))) in rows.iter_mut().zip(figures) {
                cells.push(format!("{value:.3} ({low:.3}–{high:.3})").into());
            }
        }
        write_table(out, &[&["(95% interval)"][..], &self.scorers().map(|(name, _)| name)].concat(), rows)?;
        let negatives = match self.positives_only {
            true => format!("all {} of their relations", counted(self.negatives, "other unknown pair")),
            false => counted(self.negatives, "negative"),
        };
        let chance = self.positives as f64 / (self.positives + self.negatives) as f64;
        let positives = counted(self.positives, "positive");
        writeln!(out, "\n{positives} against {negatives}. Chance gives an AUROC of 0.5 and an AUPRC of {chance:.4}.")?;
        if self.known.total() > 0 {
            let (pairs, positives) = (counted(self.known.total(), "labelled pair"), grouped(self.known.positives));
            writeln!(out, "Set apart {pairs} that the graph already holds, {positives} of them labelled true.")?;
        }
        Ok(())
    }

    fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

fn judged_row(name: &str, judged: &Judged) -> Vec<Cell> {
    let Metrics { mrr, hits1, hits3, hits10, count } = judged.metrics;
    let [low, high] = [0, 1].map(|end| judged.intervals.get("mrr").map(|ends| ends[end]));
    row![name, mrr, hits1, hits3, hits10, count, low, high, judged.by_degree.map(|it| it.mrr), judged.few_edges]
}

impl LinkMetrics {
    /// A row for each relation, in the order of [`Shown::HEADINGS`].
    pub(crate) fn relation_rows(&self) -> Vec<Vec<Cell>> {
        self.relations.iter().map(|(name, own)| judged_row(name, own)).collect()
    }
}

impl Shown for LinkMetrics {
    const HEADINGS: &[&str] =
        &["relation", "mrr", "hits1", "hits3", "hits10", "count", "mrr_low", "mrr_high", "mrr_by_degree", "few_edges"];

    fn rows(&self) -> Vec<Vec<Cell>> {
        let mean = Judged {
            metrics: Metrics::mean(self.relations.values().map(|own| own.metrics)),
            intervals: Default::default(),
            by_degree: Some(Metrics::mean(self.relations.values().filter_map(|own| own.by_degree))),
            ..self.overall
        };
        [self.relation_rows(), vec![judged_row("(mean of relations)", &mean), judged_row("(all)", &self.overall)]]
            .concat()
    }

    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut rows = self.rows();
        for cells in &mut rows {
            let has_few = matches!(cells.pop(), Some(Cell::Flag(true)));
            cells.push(has_few.then_some("few edges").into());
        }
        write_table(out, &[&Self::HEADINGS[..Self::HEADINGS.len() - 1], &[""]].concat(), rows)?;
        writeln!(
            out,
            "\nmrr_low and mrr_high are the MRR's 95% interval. mrr_by_degree always puts the best-connected candidate first."
        )?;
        if self.relations.values().any(|own| own.few_edges) {
            writeln!(out, "A figure that rests on fewer than {FEWEST_USEFUL} edges says little.")?;
        }
        Ok(())
    }
}
