//! The layouts that graphs are published in. All files here are made up, after their makers' descriptions.

use std::io::{Cursor, Write};
use std::sync::Arc;

use kgask_core::base::progress::SILENT;
use kgask_core::graph::{Graph, RawGraph, Split};
use kgask_core::input::read::{Input, read_list};
use parquet::data_type::{ByteArray, ByteArrayType, Int64Type};
use parquet::file::writer::SerializedFileWriter;

use crate::build;
use crate::reading::{gzip, read, read_as};

pub fn graph(name: &str, edges: impl AsRef<[u8]>, nodes: Option<&[u8]>) -> Graph {
    let mut raw = RawGraph::default();
    nodes.iter().for_each(|&nodes| raw.read_nodes(Input::new(name, nodes).unwrap(), SILENT).unwrap());
    raw.read_edges(Input::new(name, edges.as_ref()).unwrap(), Split::Train, &Default::default(), SILENT).unwrap();
    build(raw)
}

/// The id, name and kind of what `text` finds.
pub fn about<'a>(graph: &'a Graph, text: &str) -> [&'a str; 3] {
    let entity = graph.find_entity(text, &[]).unwrap();
    [graph.id(entity), graph.name(entity), graph.kind(entity)]
}

pub fn zip(members: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in members {
        archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(text.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn tar_gz(members: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (name, text) in members {
        let mut header = tar::Header::new_gnu();
        header.set_size(text.len() as u64);
        archive.append_data(&mut header, name, text.as_bytes()).unwrap();
    }
    gzip(archive.into_inner().unwrap())
}

#[test]
fn zstd_and_spaces_and_extra_columns() {
    assert_eq!(read(zstd::encode_all(&b"a\tr\tb\n"[..], 1).unwrap()).unwrap(), "a r b");
    assert_eq!(read("a pp b\nc pd d\n").unwrap(), "a pp b; c pd d");
    assert_eq!(read_as("train_sample.csv", b"a\tr\tb\t\t1\tSTRING\nc\tr\td\n", None).unwrap(), "a r b; c r d");
    assert_eq!(read("PAR1\tr\tb\n").unwrap(), "PAR1 r b");
}

#[test]
fn kgx_takes_the_predicate_and_drops_what_is_negated() {
    let tabbed = "id\trelation\tpredicate\tnegated\tsubject\tobject\n1\tRO:1\tbiolink:treats\t\ta\tb\n2\tRO:1\tbiolink:treats\tTrue\ta\tc\n";
    let lines = r#"{"id": 1, "relation": "RO:1", "object": "b", "predicate": "biolink:treats", "subject": "a"}
        {"subject": "a", "predicate": "biolink:treats", "object": "c", "negated": true}"#;
    assert_eq!([read(tabbed).unwrap(), read(lines).unwrap()], ["a biolink:treats b"; 2]);
    assert!(read(tabbed.replace("True", "perhaps")).unwrap_err().contains("line 3"));
    assert_eq!(read(r#"{"subject": 7.0, "predicate": "r", "object": 7}"#).unwrap(), "7.0 r 7");

    let nodes = br#"{"id": "a", "name": "aspirin", "category": ["biolink:NamedThing", "biolink:Drug"], "synonym": ["ASA", "Bayer"]}"#;
    let graph = graph("kgx", tabbed, Some(nodes));
    assert_eq!(about(&graph, "bayer"), ["a", "aspirin", "biolink:Drug"]);
    assert!(graph.find_relation("treats").is_ok());
}

#[test]
fn primekg_is_keyed_by_index_and_names_its_entities() {
    let table = "relation,display_relation,x_index,x_id,x_type,x_name,x_source,y_index,y_id,y_type,y_name,y_source
        disease_protein,associated with,1,5258,disease,\"autism, childhood\",MONDO,2,5258,gene/protein,ABC,NCBI
        disease_protein,associated with,2,5258,gene/protein,ABC,NCBI,1,5258,disease,\"autism, childhood\",MONDO";
    let whole = graph("kg.csv", table, None);
    assert_eq!(
        [about(&whole, "MONDO:5258"), about(&whole, "abc")],
        [["1", "autism, childhood", "disease"], ["2", "ABC", "gene/protein"]]
    );
    assert!(whole.relations().all(|(_, relation)| relation.symmetric));
    assert_eq!(read("relation,x_id,x_type,y_id,y_type\nr,5,disease,5,gene\n").unwrap(), "disease:5 r gene:5");
}

#[test]
fn neo4j_headers_and_id_spaces() {
    assert_eq!(read(":START_ID,source,:END_ID,:TYPE,type\na,x,b,BINDS,y\n").unwrap(), "a BINDS b");
    let graph = graph(
        "neo4j",
        ":START_ID(Drug),:END_ID(Gene),:TYPE\n1,1,BINDS\n",
        Some(b"drugId:ID(Drug),name:string,:LABEL\n1,aspirin,Drug;Approved\n"),
    );
    assert_eq!((graph.entity_count(), about(&graph, "aspirin")), (2, ["Drug:1", "aspirin", "Drug"]));
}

#[test]
fn rdf_labels_become_names_and_other_literals_are_left_out() {
    let turtle = r#"@prefix : <http://e.org/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
        :a rdfs:label "Aspirine"@fr, "aspirin"@en ; :mass 180 ; :binds :b, [ :in <c> ] ."#;
    let expected = "http://e.org/a http://e.org/binds http://e.org/b; _:f0b0 http://e.org/in c; http://e.org/a http://e.org/binds _:f0b0";
    assert_eq!(read(turtle).unwrap(), expected);
    assert_eq!(about(&graph("g.ttl", turtle, None), "aspirine")[..2], ["http://e.org/a", "aspirin"]);
    assert_eq!(about(&graph("g", "http://e.org/a,r,b", Some(turtle.as_bytes())), "aspirin")[0], "http://e.org/a");
    assert_eq!(read("<urn:a> <urn:r> <urn:b> .\n").unwrap(), "urn:a urn:r urn:b");
    assert!(
        read_as("g.nt", b"<urn:a> <urn:r> <urn:b> .\n\n<urn:a> <urn:r> .\n", None)
            .unwrap_err()
            .starts_with("g.nt, line 3")
    );
}

#[test]
fn parquet_with_nulls_lists_numbers_and_several_row_groups() {
    let schema = "message edges { optional binary from (UTF8); required int64 to; optional group label (LIST) { repeated group list { required binary element (UTF8); } } }";
    let file = |heads: &[&str], present: &[i16]| {
        let schema = Arc::new(parquet::schema::parser::parse_message_type(schema).unwrap());
        let mut writer = SerializedFileWriter::new(Vec::new(), schema, Default::default()).unwrap();
        let texts = |texts: &[&str]| texts.iter().map(|&text| ByteArray::from(text)).collect::<Vec<_>>();
        for first in [1, 3] {
            let mut group = writer.next_row_group().unwrap();
            for at in 0..3 {
                let mut column = group.next_column().unwrap().unwrap();
                match at {
                    0 => column.typed::<ByteArrayType>().write_batch(&texts(heads), Some(present), None),
                    1 => column.typed::<Int64Type>().write_batch(&[first, first + 1], None, None),
                    _ => column.typed::<ByteArrayType>().write_batch(
                        &texts(&["r", "s", "t"]),
                        Some(&[2, 2, 2]),
                        Some(&[0, 0, 1]),
                    ),
                }
                .unwrap();
                column.close().unwrap();
            }
            group.close().unwrap();
        }
        writer.into_inner().unwrap()
    };
    let whole = file(&["a", "b"], &[1, 1]);
    assert_eq!(read(&whole).unwrap(), "a r 1; b s|t 2; a r 3; b s|t 4");
    assert!(read(file(&["a"], &[1, 0])).unwrap_err().starts_with("edges, line 2: the head is empty"));
    assert!(read(&whole[..whole.len() - 9]).unwrap_err().starts_with("cannot read edges"));
}

#[test]
fn a_label_column_is_a_kind_if_it_repeats_and_else_a_name() {
    let edges = "from,to,label\na,b,r\nc,d,r\n";
    assert_eq!(about(&graph("g", edges, Some(b"id,label\na,DRG\nb,GEN\nc,DRG\nd,GEN\n")), "a"), ["a", "a", "DRG"]);
    assert_eq!(about(&graph("g", edges, Some(b"id,label\na,aspirin\nb,PTGS1\n")), "a")[1], "aspirin");
}

#[test]
fn workbooks_with_titles_numbers_dates_and_several_sheets() {
    let workbook = |sheets: &[&str], with_date: bool| {
        let mut workbook = rust_xlsxwriter::Workbook::new();
        for name in sheets {
            let sheet = workbook.add_worksheet().set_name(*name).unwrap();
            sheet.write(0, 0, "My graph").unwrap().write_row(2, 1, ["Head", "Relation", "Tail"]).unwrap();
            sheet.write_row(3, 1, ["007", name]).unwrap().write(3, 3, 7157).unwrap();
            if with_date {
                sheet
                    .write_row(4, 1, ["a", "r"])
                    .unwrap()
                    .write_with_format(4, 3, 45537, &rust_xlsxwriter::Format::new().set_num_format("d-mmm"))
                    .unwrap();
            }
        }
        read(workbook.save_to_buffer().unwrap())
    };
    assert_eq!(
        [workbook(&["r"], false).unwrap(), workbook(&["old", "Edges"], false).unwrap()],
        ["007 r 7157", "007 Edges 7157"]
    );
    assert!(workbook(&["one", "two"], false).unwrap_err().contains(r#"["one", "two"]"#));
    assert!(workbook(&["r"], true).unwrap_err().starts_with("edges, line 5: the tail is a date"));

    let mut list = rust_xlsxwriter::Workbook::new();
    list.add_worksheet().write_column(0, 0, ["a", "b"]).unwrap();
    assert_eq!(read_list(Input::new("list", &list.save_to_buffer().unwrap()[..]).unwrap()).unwrap(), ["a", "b"]);
}

#[test]
fn the_biokg_zip_brings_names_kinds_and_symmetry() {
    let archive = zip(&[
        ("biokg.metadata.drug.tsv", "DB1\tNAME\tacetylsalicylic_acid\nDB1\tTYPE\t\n"),
        ("biokg.properties.drug.tsv", "DB1\tDRUG_ATC\tB01\n"),
        ("biokg.links.tsv", "DB1\tDPI\tP1\nP1\tPPI\tP2\n"),
        ("biokg.metadata.protein.tsv", "P1\tNAME\tPGH1\nP1\tSPECIES\tMOUSE\nP2\tSPECIES\tHUMAN\nP2\tNAME\tPGH1\n"),
    ]);
    let graph = graph("biokg.zip", archive, None);
    assert_eq!(
        [about(&graph, "acetylsalicylic acid"), about(&graph, "pgh1_human")],
        [["DB1", "acetylsalicylic acid", "Drug"], ["P2", "PGH1_HUMAN", "Protein"]]
    );
    assert_eq!(
        graph.relations().map(|(_, it)| (&it.name[..], it.symmetric)).collect::<Vec<_>>(),
        [("DPI", false), ("PPI", true)]
    );
}

#[test]
fn archives_give_their_edge_file_or_say_what_they_hold() {
    let drkg = tar_gz(&[
        ("._drkg.tsv", "\0"),
        ("embed/entities.tsv", "x\t0\n"),
        ("drkg.tsv", "Compound::DB1\tr\tGene::2\n"),
        ("relation_glossary.tsv", "a\tb\tc\n"),
    ]);
    assert_eq!(read(&drkg).unwrap(), "Compound::DB1 r Gene::2");
    assert!(read(&drkg[..drkg.len() - 6]).unwrap_err().starts_with("cannot read edges"));
    assert_eq!(read(zip(&[("README.txt", "Hello"), ("mine/graph.csv", "a,r,b\n")])).unwrap(), "a r b");
    assert!(
        read(zip(&[("train.tsv", "a\tr\tb\n"), ("test.tsv", "a\tr\tc\n")]))
            .unwrap_err()
            .contains(r#"["train.tsv", "test.tsv"]"#)
    );
    let kgx = tar_gz(&[
        ("kg_edges.tsv", "subject\tpredicate\tobject\na\tr\tb\n"),
        ("kg_nodes.tsv", "id\tname\na\taspirin\n"),
    ]);
    assert_eq!(about(&graph("kg.tar.gz", kgx, None), "aspirin")[0], "a");
}

#[test]
fn common_mistakes_are_named() {
    for (text, cause) in [
        ("version https://git-lfs.github.com/spec/v1\noid sha256:1\n", "Git LFS"),
        ("\n<!DOCTYPE html>\n", "web page"),
        ("[\n {\"subject\": 1}]", "JSON array"),
        ("<urn:a> <urn:r> <urn:b> <urn:graph> .\n", "N-Quads"),
        ("Prefix(:=<urn:x#>)\nOntology(<urn:x>)", "OWL"),
        (r#"{ "@context": {}, "@graph": [] }"#, "JSON-LD"),
    ] {
        assert!(read(text).unwrap_err().contains(cause));
    }
}
