//! Files as people save them.

use std::io::Write;

use kgask_core::base::progress::SILENT;
use kgask_core::graph::{RawGraph, Split};
use kgask_core::input::read::{EdgeOptions, Input, read_list};
use proptest::prelude::*;

use crate::{build, cases};

/// The rows as `a r b; c r d`, or the error.
pub fn read_as(name: &str, bytes: &[u8], columns: Option<[&str; 3]>) -> Result<String, String> {
    let (mut raw, options) = (RawGraph::default(), EdgeOptions::with_columns(columns.as_ref().map_or(&[], |it| it)));
    Input::new(name, bytes)
        .and_then(|input| raw.read_edges(input, Split::Train, &options, SILENT))
        .map_err(|error| error.to_string())?;
    let row = |triple: &kgask_core::graph::Triple| {
        [raw.entities.text(triple.head.0), raw.relations.text(triple.relation.0), raw.entities.text(triple.tail.0)]
            .join(" ")
    };
    Ok(raw.splits[0].iter().map(row).collect::<Vec<_>>().join("; "))
}

pub fn read(text: impl AsRef<[u8]>) -> Result<String, String> {
    read_as("edges", text.as_ref(), None)
}

pub fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn saved_forms_give_the_clean_graph() {
    let utf16: Vec<u8> = "\u{feff}a\tbinds\tb\r\nc\tbinds\td\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        "a\tbinds\tb\nc\tbinds\td",
        "a,binds,b\r\n\r\nc,binds,d\r\n,,\r\n",
        "a;binds;b\rc;binds;d\r",
        "\u{feff}Head,Relation,Tail\na,binds,b\nc,binds,d\n",
        "\"a\"\t\"binds\"\t\"b\"\n\"c\"\t\"binds\"\t\"d\"\n",
        "\"source\",\"target\",\"type\"\n\"a\",\"b\",\"binds\"\n\"c\",\"d\",\"binds\"\n",
        " a , \"binds\" , b \nc,binds,d\n",
        "My graph, second try\n\n# made today\nsubject;predicate;object;note\na;binds;b;\"x;\ny\"\nc;binds;d;\n",
        "# a comment, with, commas\na\tbinds\tb\n# another\nc\tbinds\td\t0.9\textra\n",
        ",head,relation,tail\n0,a,binds,b\n1,c,binds,d\n",
        "sep=;\na;binds;b\nc;binds;d\n",
        "note\thead\trelation\ttail\tmore\n\"x\ty\"\ta\tbinds\tb\t\"one\n\ntwo\"\n\"5 in\tc\tbinds\td\t\n",
        "0,a,binds,b\n1,c,binds,d\n",
        "head\trelation\ttail\na\tbinds\tb\nhead\trelation\ttail\nc\tbinds\td\n",
        "id\tsubject\trelation\tobject\tpredicate\n1\ta\tRO:1\tb\tbinds\n2\tc\tRO:1\td\tbinds\n",
    ];
    let others = [utf16, [gzip("a\tbinds\tb\n"), gzip("c\tbinds\td\n")].concat()];
    for bytes in texts.into_iter().map(Vec::from).chain(others) {
        assert_eq!(read(&bytes).as_deref(), Ok("a binds b; c binds d"), "{}", String::from_utf8_lossy(&bytes));
    }
}

#[test]
fn quotes_and_separators_inside_names_survive() {
    assert_eq!(read("x\tr\ty\na\tr\t\"b\nc\tr\td\"\n").unwrap(), "x r y; a r \"b; c r d\"");
    assert_eq!(read("\"a\tr\tb\nc\tr\td\"\n").unwrap(), "\"a r b; c r d\"");
    assert_eq!(read("\"2,4-D \"\"ester\"\"\",r,\"\"\"b\"\"\"\n").unwrap(), "2,4-D \"ester\" r \"b\"");
    assert_eq!(read("1,2,3-x\tr\ta;b;c\n#1\tr\tb\n").unwrap(), "1,2,3-x r a;b;c; #1 r b");
}

#[test]
fn faults_name_the_file_the_line_and_the_cause() {
    let unusual = format!("drug,verb,gene\n{}", (0..9).map(|at| format!("d{at},binds,g{at}\n")).collect::<String>());
    let cases: [(&[u8], &str); 11] = [
        (b"source,target,weight\na,b,0.5\n", r#"edges: its columns ["source", "target", "weight"] do not include"#),
        (b"a\tr\tb\n\nc\tr\n", "edges, line 3: this row has 2 fields, but needs 3"),
        (b"a,r,b\r\n\r\n\r\nc,r\r\n", "edges, line 4: this row has 2 fields"),
        (b"a\tr\tb\n\tr\tc\n", "edges, line 2: the head is empty"),
        (b"a,r,b\n2,4-D,r,b\n", "edges, line 2: this row has 4 fields where others have 3"),
        (b"a,r,\"b\nc,r,d\"\n", "edges, line 1: the tail holds a line break"),
        (b"a\tr\tb\nSj\xf6gren\tr\tb\n", "edges, line 2: this is not UTF-8"),
        (b"head,relation,tail\n", "edges: the file is empty"),
        (b"a,b;c,d;e\n", "edges: its fields could be separated by commas or by semicolons"),
        (b"\x1f\x8b\x08", "cannot read edges"),
        (unusual.as_bytes(), "edges, line 1: this looks like a header"),
    ];
    for (bytes, expected) in cases {
        assert!(read(bytes).is_err_and(|error| error.starts_with(expected)), "{expected}: {:?}", read(bytes));
    }
}

#[test]
fn columns_can_be_chosen_by_name_or_number() {
    assert_eq!(read_as("e", b"Gene,Drug,How\ng,d,binds\n", Some(["drug", "how", "gene"])).unwrap(), "d binds g");
    assert_eq!(read_as("e", b"d,g,binds\n", Some(["1", "3", "2"])).unwrap(), "d binds g");
    assert!(
        read_as("e", b"head,relation,tail\na,r,b\n", Some(["1", "2", "9"])).unwrap_err().contains("has only 3 columns")
    );
    let relation_last: String = (0..100).map(|at| format!("d{at}\tg{at}\tbinds\n")).collect();
    assert!(read(relation_last).unwrap_err().contains(r#"columns = ["1","3","2"]"#));
}

#[test]
fn one_id_with_two_names_is_found_by_either() {
    let mut raw = crate::raw(&["D1 r D2"]);
    raw.read_nodes(
        Input::new(
            "nodes",
            &b"kind,ID,Name,synonyms\r\nDrug,D1,aspirin,ASA|Bayer\r\nDrug,D1,acetylsalicylic acid,\r\n"[..],
        )
        .unwrap(),
        SILENT,
    )
    .unwrap();
    let graph = build(raw);
    for name in ["Aspirin", "asa", "acetylsalicylic acid"] {
        let entity = graph.find_entity(name, &[]).unwrap();
        assert_eq!((graph.id(entity), graph.name(entity), graph.kind(entity)), ("D1", "aspirin", "Drug"));
    }
}

#[test]
fn a_node_file_with_no_usual_id_column_is_keyed_by_its_first_or_by_its_name() {
    for (nodes, name) in [("drugbank,type,name\nD1,Drug,aspirin\n", "aspirin"), ("name,type,note\nD1,Drug,x\n", "D1")] {
        let mut raw = crate::raw(&["D1 r D2"]);
        raw.read_nodes(Input::new("nodes", nodes.as_bytes()).unwrap(), SILENT).unwrap();
        let graph = build(raw);
        let entity = graph.entity_with_id("D1").unwrap();
        assert_eq!((graph.name(entity), graph.kind(entity)), (name, "Drug"));
    }
}

#[test]
fn a_list_is_one_entry_to_a_line_or_a_table_column() {
    for text in ["2,4-D\r\nb\r\n", "\"2,4-D\"\n\n b\n", "id\n2,4-D\nb", "note,id\nx,\"2,4-D\"\ny,b\n"] {
        assert_eq!(read_list(Input::new("list", text.as_bytes()).unwrap()).unwrap(), ["2,4-D", "b"], "{text}");
    }
}

proptest! {
    #![proptest_config(cases(1000))]

    #[test]
    fn written_csv_reads_back(rows in prop::collection::vec(["[a-z\"'é=][a-z,;\" |]{0,6}[a-z\"]", "[a-z]{2}", "[a-z\",]{1,4}"], 1..6), separator in "[,;]") {
        let mut writer = csv::WriterBuilder::new().delimiter(separator.as_bytes()[0]).from_writer(Vec::new());
        writer.write_record(["head", "relation", "tail"]).unwrap();
        rows.iter().for_each(|row| writer.write_record(row).unwrap());
        prop_assert_eq!(read(writer.into_inner().unwrap()), Ok(rows.iter().map(|row| row.join(" ")).collect::<Vec<_>>().join("; ")));
    }

    #[test]
    fn no_bytes_make_a_reader_panic(bytes in prop_oneof![prop::collection::vec(any::<u8>(), 0..60), "(head|tail|type|id|[a0#\" ,;|\t\r\n]){0,40}".prop_map(Vec::from)]) {
        let nodes = Input::new("edges", &bytes[..]).and_then(|input| RawGraph::default().read_nodes(input, SILENT)).map_err(|error| error.to_string());
        for error in [read(&bytes).err(), nodes.err()].into_iter().flatten() {
            prop_assert!(error.contains("edges"));
        }
    }
}
