//! Tables as databases and programs write them. All are made up, in the shapes of real ones.

use std::sync::Arc;

use kgask_core::base::progress::SILENT;
use kgask_core::graph::{Graph, GraphOptions, RawGraph, Split};
use kgask_core::input::audit::{Audit, Topic};
use kgask_core::input::read::{EdgeOptions, Input, Sources};
use parquet::data_type::{ByteArray, ByteArrayType, FixedLenByteArray, FixedLenByteArrayType, Int32Type, Int64Type};
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};

use crate::formats::{about, graph, zip};
use crate::reading::{read, read_as};
use crate::{Heard, build};

pub fn rows(raw: &RawGraph) -> String {
    raw.splits[0].iter().map(|&triple| raw.texts(triple).join(" ")).collect::<Vec<_>>().join("; ")
}

/// Options as they are typed on a command line, or as the core's own messages spell them, which is TOML.
pub fn options(typed: &str) -> EdgeOptions {
    if typed.starts_with(char::is_alphabetic) {
        let table: toml::Table = format!("options = {{ {typed} }}").parse().unwrap();
        return table["options"].clone().try_into().unwrap();
    }
    let mut options = EdgeOptions::default();
    for option in typed.split("--").skip(1) {
        let (name, value) = option.trim().split_once(' ').unwrap();
        let value = value.trim_matches('\'');
        match name {
            "columns" => options.columns = value.split(',').map(String::from).collect(),
            "relation-name" => options.relation_name = Some(value.into()),
            "where" => options.filter = Some(value.parse().unwrap()),
            "properties" => options.properties = value.split(',').map(String::from).collect::<Vec<_>>().into(),
            _ => panic!("{name}"),
        }
    }
    options
}

fn read_with(text: &str, typed: &str) -> Result<String, String> {
    let mut raw = RawGraph::default();
    let read = raw.read_edges(Input::new("edges", text.as_bytes()).unwrap(), Split::Train, &options(typed), SILENT);
    read.map(|()| rows(&raw)).map_err(|error| error.to_string())
}

/// Reads the files, which have these names and contents, in a folder of their own.
pub fn read_files(files: &[(&str, &str)], edges: &[&str], nodes: &[&str], heard: &Heard) -> Result<RawGraph, String> {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    let paths = |names: &[&str]| names.iter().map(|name| folder.path().join(name)).collect();
    let sources = Sources { edges: paths(edges), nodes: paths(nodes), ..Sources::default() };
    sources.read(heard).map_err(|error| error.to_string().replace(&format!("{}/", folder.path().display()), ""))
}

/// Each table is its start and then rows with `{}` for their number. It is tried with two rows, and with more than any
/// sample holds.
#[test]
fn an_unclear_table_stops_at_any_size_with_an_option_that_reads_it() {
    let cases = [
        ("compound\ttarget\tinteraction\tsource\n", "c{}\tG{}\tblocks\tSomeDB", "c1 blocks G1"),
        ("claim_name\tgene_id\tgene_name\taction_type\tdrug_id\n", "x{}\th:{}\tG{}\tagonist\td:{}", "h:1 agonist d:1"),
        ("gene_id\tgene_symbol\tterm_id\tterm_name\n", "{}\tG{}\tT:{}\tsign {}", "1 linked_to T:1"),
        ("# Made up\n#\n# DrugName\tDrugID\tDiseaseName\tDiseaseID\n#\n", "n{}\tC{}\tm{}\tD{}", "C1 linked_to D1"),
        ("#drug_id\tdrug_name\tgene_id\n", "D{}\tname {}\tG{}", "D1 linked_to G1"),
        ("protein1 protein2 combined_score\n", "9.P{}1 9.P{}2 90{}", "9.P11 linked_to 9.P12"),
        ("", "9.P{}1 9.P{}2 90{}", "9.P11 linked_to 9.P12"),
        ("", "KIN{}\tSUB{}\t0.{}", "KIN1 linked_to SUB1"),
        ("", "a{}\tb{}", "a1 linked_to b1"),
        ("gene,disease\n", "g{},d{}", "g1 linked_to d1"),
        ("source,target,weight\n", "a{},b{},0.5", "a1 linked_to b1"),
        ("source,target,label\n", "a{},b{},1", "a1 linked_to b1"),
        ("Source,Target,Type\n", "a{},b{},Directed", "a1 linked_to b1"),
        ("drug,verb,gene\n", "d{},binds,g{}", "d1 binds g1"),
        ("wirkstoff,wie,ziel\n", "d{},hemmt,g{}", "d1 hemmt g1"),
        ("gen\tkennung\tkurz\twie\tstoff\n", "G{}\th:{}\tg{}\tagonist\tD{}", "G1 agonist D1"),
        ("", "G{}\th:{}\tg{}\tagonist\tD{}", "G1 agonist D1"),
        ("300\n", "{} 7{} 0", "1 0 71"),
        ("Source,Target,Type,Label\n", "a{},b{},Directed,", "a1 linked_to b1"),
        ("", "d{}\tg{}\tbinds", "d1 binds g1"),
        ("", "binds\td{}\tg{}", "d1 binds g1"),
        ("from\trelation\tto\n", "row{}\ta{}\tr\tb{}", "a1 r b1"),
    ];
    for (start, row, first) in cases {
        for count in [2, 300] {
            let body: String = (1..=count).map(|number| row.replace("{}", &number.to_string()) + "\n").collect();
            let text = format!("{start}{body}");
            let error = read(&text).expect_err(&text);
            let shown = row.replace("{}", "1").replace(['\t', ','], " | ");
            assert!(error.contains("Its first rows") && error.contains(shown.split(' ').next().unwrap()), "{error}");
            let advised = read_with(&text, error.split('`').nth(1).unwrap()).expect(&error);
            assert_eq!((advised.split("; ").next(), advised.split("; ").count()), (Some(first), count), "{error}");
        }
    }
}

#[test]
fn one_row_is_enough_to_doubt() {
    for text in ["TP53\tMDM2\t0.9", "TP53\tMDM2\t950", "drug\ttarget\taction", "d1\tg1\tbinds"] {
        assert!(read(text).unwrap_err().contains("Its first rows"), "{text}");
    }
}

#[test]
fn a_named_relation_reads_pairs_without_further_options() {
    for text in ["protein1 protein2 score\nP1 P2 900\n", "P1\tP2\n", "gene,disease\nP1,P2\n", "w,from,to\n1,P1,P2\n"] {
        assert_eq!(read_with(text, "--relation-name r").as_deref(), Ok("P1 r P2"), "{text}");
    }
    let names = "insulin receptor\tkidney disease\nKIT\tasthma\n";
    assert_eq!(read_with(names, "--relation-name r").unwrap(), "insulin receptor r kidney disease; KIT r asthma");
    assert_eq!(read_with("head,relation,tail\na,s,b\n", "--relation-name r").unwrap(), "a s b");
    assert_eq!(read_with("head,relation,tail\na,s,b\n", "--relation-name r --columns head,tail").unwrap(), "a r b");
}

#[test]
fn tables_with_one_reading_are_read() {
    let texts = [
        "\"from\"\t\"relation\"\t\"to\"\n\"4\"\t\"a\"\t\"r\"\t\"b\"\n\"2\"\t\"c\"\t\"r\"\t\"d\"\n",
        "from relation to\n1 a r b\n2 c r d\n",
        "from,relation,to,\n1,a,r,b,\n2,c,r,d,\n",
        "from\trelation\tto\tnote\n1\ta\tr\tb\t\"x\ty\"\n2\tc\tr\td\tz\n",
        "\"from\";\"to\";\"relation\"\n\"1\";\"a\";\"b\";\"r\"\n\"2\";\"c\";\"d\";\"r\"\n",
        "Source,Target,Type,Id,Label\na,b,Directed,0,r\nc,d,Undirected,1,r\n",
        "head_id,head_label,relation_id,relation_label,tail_id,tail_label\n0,a,0,r,1,b\n2,c,0,r,3,d\n",
        "gene,disease,relation\na,b,r\nc,d,r\n",
        "!made by hand\n!\na\tr\tb\nc\tr\td\n",
        "2\na r b\nc r d\n",
        "#subject\tpredicate\tobject\na\tr\tb\nc\tr\td\n",
        "id,source,source_name,target,type\n1,a,x,b,r\n2,c,y,d,r\n",
    ];
    for text in texts {
        assert_eq!(read(text).as_deref(), Ok("a r b; c r d"), "{text}");
    }
    assert_eq!(read("drug1\ttreats\tdisease1\ndrug2\tcauses\tdisease2\n").unwrap().split("; ").count(), 2);
    assert_eq!(read("Q1\tP31\tQ5\nQ2\tP17\tQ6\n").unwrap(), "Q1 P31 Q5; Q2 P17 Q6");
    assert_eq!(read("aspirin\tbinds\t5743\n").unwrap(), "aspirin binds 5743");
    assert_eq!(read_as("g.sif", b"a\tpp\tb\nc\tpp\td\te\tf\ng\n", None).unwrap(), "a pp b; c pp d; c pp e; c pp f");
    assert_eq!(read_as("g.sif", b"g\na  pp b c\n", None).unwrap(), "a pp b; a pp c");
}

#[test]
fn denied_rows_are_left_out_and_counted_wherever_they_stand() {
    let cases = [
        ("predicate_modifier", "", "Not"),
        ("qualifier", "", "NOT"),
        ("qualifiers", "weakly", "NOT|weakly"),
        ("negative", "False", "True"),
        ("is_negated", "0", "1"),
        ("label", "1", "0"),
        ("label", "1", "-1"),
        ("truth", "yes", "no"),
    ];
    for (heading, fact, denial) in cases {
        for facts in [1, 300] {
            let text = format!(
                "subject\tpredicate\tobject\t{heading}\n{}a\tr\tc\t{denial}\n",
                format!("a\tr\tb\t{fact}\n").repeat(facts)
            );
            let heard = Heard::default();
            let raw = read_files(&[("e", &text)], &["e"], &[], &heard).unwrap();
            assert!(!rows(&raw).contains('c') && heard.notes().contains("1 denied row left out"), "{heading}");
        }
    }
    let late = format!(
        "{}{}",
        r#"{"subject": "a", "predicate": "r", "object": "b"}
"#
        .repeat(1500),
        r#"{"subject": "a", "predicate": "r", "object": "c", "negated": true}"#
    );
    assert!(!read(late).unwrap().contains('c'));
    let table = "from\tto\tqualifier\na\tb\tNOT\na\tc\t\n";
    assert_eq!(read_with(table, "--relation-name has --where from != z").unwrap(), "a has c");
    assert_eq!(read_with(table, "--relation-name lacks --where qualifier = NOT").unwrap(), "a lacks b");

    for (fact, denial) in [("1", "-1"), ("true", "false"), ("", "NOT")] {
        let text = format!("{}a\tr\tc\t{denial}\n", format!("a\tr\tb\t{fact}\n").repeat(300));
        let error = read_with(&text, "--columns 1,2,3").unwrap_err();
        assert!(error.starts_with("edges, line 301: column 4 has"), "{error}");
        let [some, all] = [1, 3].map(|at| read_with(&text, error.split('`').nth(at).unwrap()).unwrap());
        assert!(!some.contains('c') && all.ends_with("a r c"));
    }
}

#[test]
fn conditions_choose_rows() {
    let table = "head,relation,tail,score,from where,ok\na,r,b,900,\"x|y\",TRUE\nc,r,d,150,x,no\ne,r,,NA,z,\n";
    let heads = |condition: &str| read_with(table, &format!("--where {condition}"));
    for (condition, expected) in [
        ("score >= 700", "a r b"),
        ("score < 7e2", "c r d"),
        ("tail != \"\", not ok = true", "c r d"),
        ("`from where` = y or (score = 150 and head contains c)", "a r b; c r d"),
    ] {
        assert_eq!(heads(condition).as_deref(), Ok(expected), "{condition}");
    }
    assert!(heads("head > 5").unwrap_err().starts_with("edges, line 2: head is \"a\", which cannot be compared"));
    assert!(heads("scores > 5").unwrap_err().contains("the columns are [\"head\""));
    assert!(read(table).unwrap_err().contains(r#"line 4: the tail is empty; `where = "\"tail\" != \"\""`"#));
    for faulty in ["score", "score >", "a = \"b", "(a = 1", "a = 1 b", &"(".repeat(5000)] {
        assert!(faulty.parse::<kgask_core::graph::Condition>().is_err(), "{faulty}");
    }
}

#[test]
fn the_audit_flags_placeholders() {
    let findings = Audit::of(&graph("g", "a\tr\tNULL\nb\tr\t-\nGene::\tr\tNA\nGene::1\tr\tNAT2\n", None)).findings;
    let fact = &findings.iter().find(|finding| finding.topic == Topic::Placeholders).unwrap().fact;
    assert!(fact.ends_with(r#": "-", "Gene::", "NA", "NULL"."#), "{fact}");
}

#[test]
fn an_archives_false_edges_are_left_out_and_a_second_column_may_be_a_kind() {
    let members = [
        ("g/edges.csv", "G:1\tr\tA:1\t\tdb\n"),
        ("g/TN_edges.csv", "G:1\tr\tA:2\t\tdb\n"),
        ("g/nodes.csv", "G:1\tGENE\nA:1\tANATOMY\n"),
    ];
    let graph = graph("all.zip", zip(&members), None);
    assert_eq!((graph.entity_count(), about(&graph, "G:1")), (2, ["G:1", "G:1", "GENE"]));
}

#[test]
fn neo4j_exports_have_a_header_apart_or_nodes_among_their_edges() {
    let files =
        [("h.csv", ":START_ID;weight:double;:END_ID;:TYPE"), ("1.csv", "a;0.5;b;R\n"), ("2.csv", "c;0.1;d;R\n")];
    let heard = Heard::default();
    assert_eq!(rows(&read_files(&files, &["h.csv", "1.csv", "2.csv"], &[], &heard).unwrap()), "a R b; c R d");
    assert!(heard.notes().contains("properties: weight"));
    assert!(read_files(&files, &["h.csv"], &[], &heard).err().unwrap().starts_with("h.csv: the file is empty"));

    let graph = graph(
        "apoc",
        "_id,_labels,name,_start,_end,_type\n7,:Drug:Old,quinine,,,\n8,:Disease,malaria,,,\n,,,7,8,TREATS\n",
        None,
    );
    assert_eq!((graph.edge_count(Split::Train), about(&graph, "quinine")), (1, ["7", "quinine", "Drug"]));
}

#[test]
fn kgx_qualifiers_split_a_relation_and_the_narrowest_category_is_the_kind() {
    let edge = |direction: &str| {
        format!(
            r#"{{"subject": "c", "predicate": "biolink:affects", "object": "g", "object_aspect_qualifier": "abundance", "object_direction_qualifier": "{direction}"}}"#
        )
    };
    let nodes = br#"{"id": "g", "category": ["biolink:BiologicalEntity", "biolink:GeneOrGeneProduct", "biolink:Gene", "biolink:ThingWithTaxon"]}
        {"id": "c", "category": ["biolink:PhysicalEssence", "biolink:ChemicalEntity"]}"#;
    let graph = graph("kgx", [edge("increased"), edge("decreased")].join("\n"), Some(nodes));
    let names: Vec<&str> = graph.relations().map(|(_, relation)| relation.name.as_str()).collect();
    assert_eq!(names, ["biolink:affects_decreased_abundance", "biolink:affects_increased_abundance"]);
    assert_eq!([about(&graph, "g")[2], about(&graph, "c")[2]], ["biolink:Gene", "biolink:ChemicalEntity"]);
}

fn parquet(schema: &str, mut write: impl FnMut(usize, &mut SerializedColumnWriter)) -> Vec<u8> {
    let schema = Arc::new(parquet::schema::parser::parse_message_type(schema).unwrap());
    let mut writer = SerializedFileWriter::new(Vec::new(), schema, Default::default()).unwrap();
    let (mut group, mut at) = (writer.next_row_group().unwrap(), 0);
    while let Some(mut column) = group.next_column().unwrap() {
        write(at, &mut column);
        column.close().unwrap();
        at += 1;
    }
    group.close().unwrap();
    writer.into_inner().unwrap()
}

fn write_text(column: &mut SerializedColumnWriter, text: &str) {
    column.typed::<ByteArrayType>().write_batch(&[ByteArray::from(text)], None, None).unwrap();
}

#[test]
fn parquet_ids_are_as_written_and_names_may_be_nested() {
    let unsigned =
        "message m { required int64 from (UINT_64); required binary type (UTF8); required int32 to (UINT_32); }";
    let file = parquet(unsigned, |at, column| match at {
        0 => _ = column.typed::<Int64Type>().write_batch(&[-1], None, None).unwrap(),
        1 => write_text(column, "r"),
        _ => _ = column.typed::<Int32Type>().write_batch(&[-2], None, None).unwrap(),
    });
    assert_eq!(read(file).unwrap(), "18446744073709551615 r 4294967294");

    let decimal = "message m { required fixed_len_byte_array(9) from (DECIMAL(20,0)); required binary type (UTF8); required int32 to (DECIMAL(5,2)); }";
    let file = parquet(decimal, |at, column| match at {
        0 => {
            _ = column
                .typed::<FixedLenByteArrayType>()
                .write_batch(&[FixedLenByteArray::from(vec![0, 0, 0, 0, 0, 0, 0, 1, 2])], None, None)
                .unwrap()
        }
        1 => write_text(column, "r"),
        _ => _ = column.typed::<Int32Type>().write_batch(&[-7], None, None).unwrap(),
    });
    assert_eq!(read(file).unwrap(), "258 r -0.07");

    let nested = "message m { required binary id (UTF8); required binary label (UTF8); required group properties { required binary name (UTF8); } }";
    let as_json =
        "message m { required binary id (UTF8); required binary label (UTF8); required binary properties (UTF8); }";
    for (schema, name) in [(nested, "quinine"), (as_json, r#"{"name": "quinine"}"#)] {
        let nodes = parquet(schema, |at, column| write_text(column, ["a", "DRG", name][at]));
        assert_eq!(about(&graph("g", "a,r,b", Some(&nodes)), "quinine"), ["a", "quinine", "DRG"]);
    }
}

#[test]
fn a_folder_of_parts_is_one_table_and_any_other_folder_is_refused() {
    let heard = Heard::default();
    let header = "head,relation,tail\n";
    let mut files = vec![
        ("t/_SUCCESS", ""),
        ("t/part-1.csv", header),
        ("t/part-2.csv", "head,relation,tail\nc,r,d\n"),
        ("t/part-0.csv", "head,relation,tail\na,r,b\n"),
    ];
    assert_eq!(rows(&read_files(&files, &["t"], &[], &heard).unwrap()), "a r b; c r d");
    files.push(("t/test.csv", "e,r,f"));
    assert!(read_files(&files, &["t"], &[], &heard).err().unwrap().contains("\"test.csv\", which is no part"));
}

#[test]
fn a_node_with_no_edge_keeps_its_name() {
    let nodes = b"id,name,kind,synonyms\n1,ABC,Gene,\n2,XYZ,Gene,ABC|OLD\n3,KIT,Gene,\n4,Kit,Gene,\n5,cough,Sign,\n6,Cough,Effect,\n";
    let graph = graph("g", "2,r,5\n3,r,5\n", Some(nodes));
    for name in ["ABC", "abc", "Kit"] {
        assert!(graph.find_entity(name, &[]).unwrap_err().to_string().contains("which has no edge"), "{name}");
    }
    assert_eq!(["old", "KIT", "kit", "Cough"].map(|name| about(&graph, name)[0]), ["2", "3", "3", "5"]);
}

#[test]
fn a_name_in_place_of_an_id_is_that_entity_unless_it_is_shared() {
    let heard = Heard::default();
    let mut files = [
        ("n", "id,name\nG:1,KIT\nD:1,pain\nS:1,pain\n"),
        ("1", "G:1,r,D:1\n"),
        ("2", "head,relation,tail,by\nnew,s,KIT,me\n"),
    ];
    let graph = build(read_files(&files, &["1", "2"], &["n"], &heard).unwrap());
    assert_eq!((graph.entity_count(), about(&graph, "KIT")[0]), (3, "G:1"));
    assert_eq!(graph.records(crate::triple(&graph, "new", "s", "G:1")).len(), 1);
    files[2].1 = "new,s,pain\n";
    assert!(read_files(&files, &["1", "2"], &["n"], &heard).err().unwrap().contains(r#"["D:1", "S:1"]"#));
}

#[test]
fn a_relation_whose_rows_are_all_undirected_is_symmetric() {
    let mut raw = RawGraph::default();
    let text = "from,to,relation,undirected\na,b,r,true\na,b,s,true\nb,c,s,false\n";
    raw.read_edges(Input::new("e", text.as_bytes()).unwrap(), Split::Train, &Default::default(), SILENT).unwrap();
    let graph = Graph::build(raw, &GraphOptions::default(), SILENT).unwrap();
    assert_eq!(graph.relations().map(|(_, relation)| relation.symmetric).collect::<Vec<_>>(), [true, false]);
}
