use std::collections::BTreeMap;
use std::io;

use kgask_core::Model;
use kgask_core::graph::Listing;
use serde::Serialize;

use crate::Outcome;
use crate::cli::{Export, Exported};
use crate::output::{self, Cell, Format, row};

pub fn run(args: Export) -> Outcome {
    let model = Model::load(&args.model)?;
    let (graph, embedding) = (model.graph(), model.embedding());
    let directions = graph
        .relations()
        .flat_map(|(id, it)| [(&it.name[..], "forward", id.forward()), (&it.name[..], "inverse", id.backward())]);
    match args.what {
        Exported::Entities => {
            let rows =
                graph.entities().map(|it| ([graph.id(it), graph.name(it), graph.kind(it)], embedding.entity(it)));
            write_vectors(args.format, ["id", "name", "kind"], embedding.dim(), rows)?;
        }
        Exported::Relations => {
            let rows = directions
                .map(|(name, direction, directed)| ([name, direction], embedding.relation(directed).to_vec()));
            write_vectors(args.format, ["relation", "direction"], embedding.dim(), rows)?;
        }
        Exported::Mask => {
            let mut sheet = output::sheet(args.format, &["relation", "direction", "id"])?;
            for (name, direction, directed) in directions {
                for id in graph.range(directed).iter().map(|&entity| graph.id(entity)) {
                    let json = serde_json::json!({ "relation": name, "direction": direction, "id": id });
                    sheet.write(&json, || [row![name, direction, id]])?;
                }
            }
            sheet.finish()?;
        }
        Exported::Known => write_listing(args.format, graph.list_edges(&args.relation)?)?,
        Exported::Nodes => write_listing(args.format, graph.list_nodes())?,
        Exported::Edges => {
            let edges = model.predicted_edges(&args.relation, args.min_score)?;
            let mut sheet =
                output::sheet(args.format, &["head", "relation", "tail", "score", "head_name", "tail_name"])?;
            for edge in edges {
                sheet.write(&edge, || {
                    [row![edge.head, edge.relation, edge.tail, edge.score, edge.head_name, edge.tail_name]]
                })?;
            }
            sheet.finish()?;
        }
    }
    Ok(())
}

fn write_listing(format: Format, Listing { headings, rows }: Listing) -> io::Result<()> {
    let mut sheet = output::sheet(format, &headings)?;
    for texts in rows {
        let pairs = headings.iter().zip(&texts).filter(|(_, text)| format == Format::Json && !text.is_empty());
        sheet.write(&pairs.collect::<BTreeMap<_, _>>(), || [texts.iter().map(Cell::from).collect()])?;
    }
    sheet.finish()
}

#[derive(Serialize)]
struct Vector<'a> {
    #[serde(flatten)]
    labels: BTreeMap<&'a str, &'a str>,
    re: &'a [f32],
    im: &'a [f32],
}

fn write_vectors<'a, const N: usize>(
    format: Format,
    headings: [&str; N],
    dim: usize,
    rows: impl Iterator<Item = ([&'a str; N], Vec<f32>)>,
) -> io::Result<()> {
    let parts = ["re", "im"].into_iter().flat_map(|part| (0..dim).map(move |k| format!("{part}{k}")));
    let mut sheet = output::sheet(format, &headings.into_iter().map(String::from).chain(parts).collect::<Vec<_>>())?;
    for (labels, vector) in rows {
        let json =
            Vector { labels: headings.into_iter().zip(labels).collect(), re: &vector[..dim], im: &vector[dim..] };
        sheet.write(&json, || {
            [labels.into_iter().map(Cell::from).chain(vector.iter().map(|&part| part.into())).collect()]
        })?;
    }
    sheet.finish()
}
