//! The two curves of a test on outside labels.

use std::path::Path;

use maud::html;

use super::canvas::{Axis, colour};
use super::charts::{self, Line};
use crate::base::files::Output;
use crate::base::sheet::ending_of;
use crate::experiments::evaluate::{LabelMetrics, Threshold};
use crate::{Error, Result};

/// Points that lie nearer to the last one than this share of an axis are not drawn.
const FINEST: f64 = 0.002;

/// A file for the ROC curve and the curve of precision and recall.
pub struct CurveFile(Output);

impl CurveFile {
    /// Checks that it can be written.
    pub fn new(path: &Path) -> Result<Self> {
        match ending_of(path).as_str() {
            "svg" => Ok(Self(Output::new(path)?)),
            _ => Err(Error::input(path, None, "the curves are drawn as SVG, so the name must end in .svg")),
        }
    }

    /// Draws the curves of the model and of its baselines, side by side.
    pub fn write(&self, metrics: &LabelMetrics) -> Result<()> {
        let (mut roc, mut precision_recall) = (Vec::new(), Vec::new());
        for (at, (name, own)) in metrics.scorers().into_iter().enumerate() {
            let line = |area: f64, points: Vec<[f64; 2]>| Line {
                name: format!("{name}: {area:.3}"),
                colour: colour(at),
                is_dashed: false,
                points: thinned(points),
            };
            let rates = own.curve.iter().map(|point| [point.false_positive_rate, point.recall]);
            roc.push(line(own.figures.auroc, [[0.0; 2]].into_iter().chain(rates).collect()));
            precision_recall.push(line(own.figures.auprc, steps(&own.curve)));
        }
        let chance = |points: Vec<[f64; 2]>| Line { name: "chance".into(), colour: colour(3), is_dashed: true, points };
        let share = metrics.positives as f64 / (metrics.positives + metrics.negatives) as f64;
        roc.push(chance(vec![[0.0; 2], [1.0; 2]]));
        precision_recall.push(chance(vec![[0.0, share], [1.0, share]]));

        let axis = |title: &str| Axis::covering(title, 0.0, 1.0);
        let left =
            charts::lines("ROC curve, with AUROC", &axis("false positive rate"), &axis("true positive rate"), &roc);
        let right =
            charts::lines("Precision and recall, with AUPRC", &axis("recall"), &axis("precision"), &precision_recall);
        let both = html! {
            svg xmlns="http://www.w3.org/2000/svg" width="1000" height="345" viewBox="0 0 1000 345" {
                desc { "Model " (metrics.model_id) }
                rect width="100%" height="100%" fill="white" {}
                (left) g transform="translate(500 0)" { (right) }
            }
        };
        self.0.write(|out| writeln!(out, "{}", both.0))
    }
}

/// Each gain in recall is drawn at the precision that it ends with, so the area under the line is the AUPRC.
fn steps(curve: &[Threshold]) -> Vec<[f64; 2]> {
    let (mut points, mut recall) = (Vec::new(), 0.0);
    for point in curve {
        if point.recall > recall {
            points.extend([[recall, point.precision], [point.recall, point.precision]]);
            recall = point.recall;
        }
    }
    points
}

fn thinned(mut points: Vec<[f64; 2]>) -> Vec<[f64; 2]> {
    let last = points.last().copied();
    points.dedup_by(|[x, y], [kept_x, kept_y]| (*x - *kept_x).abs().max((*y - *kept_y).abs()) < FINEST);
    points.extend(last);
    points
}
