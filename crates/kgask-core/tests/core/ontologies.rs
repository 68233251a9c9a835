//! Ontologies, annotations and gene sets. All are made up.

use crate::Heard;
use crate::downloads::read_files;
use crate::formats::{about, graph};
use crate::reading::{read, read_as};

const OBO: &str = r#"format-version: 1.2
! a comment

[Term]
id: X:1
name: N-{2-yl}amide
namespace: things
creation_date: last week
alt_id: X:10
synonym: "the \"first\"" EXACT []
synonym: "vague" BROAD []
is_a: X:2 {source="x"} ! second
relationship: B:50 X:2 ! second
relationship: near X:3

[Term]
id: X:2
name: second ! a comment

[Term]
id: X:3
name: obsolete third
is_a: X:2
is_obsolete: true

[Typedef]
id: B:50
name: part of
is_a: B:51
"#;

const JSON: &str = r#"{ "graphs": [{ "nodes": [
    {"id": "@X_1", "lbl": "N-{2-yl}amide", "type": "CLASS", "meta": {
        "synonyms": [{"pred": "hasExactSynonym", "val": "the \"first\""}, {"pred": "hasBroadSynonym", "val": "vague"}],
        "basicPropertyValues": [{"pred": "o#hasOBONamespace", "val": "things"}, {"pred": "o#hasAlternativeId", "val": "X:10"}]}},
    {"id": "@X_2", "lbl": "second"}, {"id": "@X_3", "meta": {"deprecated": true}},
    {"id": "@B_50", "lbl": "part of", "type": "PROPERTY"}],
  "edges": [{"sub": "@X_1", "pred": "is_a", "obj": "@X_2"}, {"sub": "@X_1", "pred": "@B_50", "obj": "@X_2"},
    {"sub": "@X_3", "pred": "is_a", "obj": "@X_2"}, {"sub": "@B_50", "pred": "subPropertyOf", "obj": "@B_51"}]
}]}"#;

#[test]
fn obo_and_its_json_give_the_same_terms_and_edges() {
    for text in [OBO.to_owned(), OBO.replace('\n', "\r\n"), JSON.replace('@', "http://purl.obolibrary.org/obo/")] {
        assert_eq!(read(&text).unwrap(), "X:1 is_a X:2; X:1 part_of X:2");
        for graph in [graph("o", &text, None), graph("o", "X:1,r,X:2", Some(text.as_bytes()))] {
            assert_eq!(
                [about(&graph, "the \"first\""), about(&graph, "X:10")],
                [["X:1", "N-{2-yl}amide", "things"]; 2]
            );
            assert!(about(&graph, "second")[0] == "X:2" && graph.find_entity("vague", &[]).is_err());
        }
    }
    assert!(read(OBO.replace("near X:3", "near")).unwrap_err().starts_with("edges, line 14: this is not a clause"));
    assert!(read(&JSON[..300]).unwrap_err().contains("not OBO Graph JSON"));
}

#[test]
fn gaf_gives_its_qualifiers_as_relations_and_leaves_out_what_is_denied() {
    let row = |id: &str, qualifier: &str| {
        format!(
            "DB\t{id}\tSYM{id}\t{qualifier}\tGO:1\tPMID:9\tIDA\t\tP\tlong\tA|B{id}\tprotein\ttaxon:1\t20200101\tme\t\t\n"
        )
    };
    let text = format!("!gaf-version: 2.2\n!\n{}{}{}", row("1", "enables"), row("2", "NOT|enables"), row("DB:3", ""));
    assert_eq!(read(&text).unwrap(), "DB:1 enables GO:1; DB:3 involved_in GO:1");
    assert_eq!(about(&graph("a", &text, None), "B1"), ["DB:1", "SYM1", "protein"]);
    assert_eq!(
        read_as("a", text.replace("\t\tGO", "\tacts\tGO").as_bytes(), Some(["3", "4", "5"])).unwrap(),
        "SYM1 enables GO:1; SYMDB:3 acts GO:1"
    );
    assert!(read(text + "DB\t4\n").unwrap_err().starts_with("edges, line 6: this row has 2 fields"));
}

#[test]
fn gene_sets_link_each_member_to_its_set() {
    let text = b"UP\thttp://example.org/up\tA\tB\t\nEMPTY\tna\n\nDOWN\tgoing down\tB,1.0\n";
    assert_eq!(read_as("s.gmt", text, None).unwrap(), "A member_of UP; B member_of UP; B member_of DOWN");
    assert_eq!(about(&graph("s.gmt", text, None), "going down")[0], "DOWN");
    assert!(read_as("s.gmt", b"UP,na,A,B\n", None).unwrap_err().contains("with tabs between them"));
}

#[test]
fn owl_restrictions_are_named_as_unsupported() {
    let (heard, turtle) =
        (Heard::default(), "@prefix owl: <http://www.w3.org/2002/07/owl#> . <a> <sub> [ owl:onProperty <p> ] .");
    read_files(&[("o.ttl", turtle)], &["o.ttl"], &[], &heard).unwrap();
    assert!(heard.warnings().contains("OWL restrictions are not supported"));
}
