//! Rows, other languages, enrichment, and the commands that need no query.

use crate::Folder;

const CYPHER: &str = "MATCH (d:Drug)-[:targets]->(p {name: $protein}) RETURN d.name AS drug, p.name ORDER BY drug";

#[test]
fn a_translation_asks_the_same_as_its_cypher() {
    let folder = Folder::with_model();
    let rows = folder.ok(&["select", "m", CYPHER, "--param", "protein=CFTR"]);
    assert!(rows.starts_with("drug\tp.name\n") && rows.contains("ivacaftor\tCFTR\n"), "{rows}");
    let own = folder.ok(&["ask", "m", CYPHER, "--param", "protein=CFTR", "--show-query"]);
    assert_eq!(folder.ok(&["select", "m", &own]), rows);
    let known = folder.json(&["ask", "m", &own, "--known", "--top", "all"]);
    assert_eq!(known["answers"].as_array().unwrap().len(), rows.lines().count() - 1);
    let (success, _, errors) = folder.run(&["select", "m", "OPTIONAL MATCH (a)-->(b) RETURN a"], "");
    assert!(!success && errors.contains("OPTIONAL MATCH is outside"), "{errors}");
}

#[test]
fn a_batch_mixes_languages_and_counts() {
    let folder = Folder::with_model();
    let lines = [
        r#"{"query": "count(?d) : targets(?d, \"CFTR\")"}"#,
        r#"{"query": "SELECT ?d { ?d <targets> <protein:CFTR> }"}"#,
    ];
    folder.write("q.jsonl", &lines.join("\n"));
    let out = folder.ok(&["ask", "m", "--queries", "q.jsonl", "--known"]);
    let results: Vec<serde_json::Value> = out.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(results[0]["totals"][0], results[1]["answers"].as_array().unwrap().len());
}

#[test]
fn enrichment_prints_its_test_and_its_members() {
    let folder = Folder::with_model();
    folder.write("hits.txt", "JAK1\nJAK2\nJAK3\n");
    let ask = ["ask", "m", "?w : participates_in($hits, ?w)", "--list", "hits=hits.txt", "--rank-by", "enrichment"];
    let result = folder.json(&[&ask[..], &["--known"]].concat());
    let best = &result["answers"][0]["enrichment"];
    assert!(result["test"]["chance"] == "hypergeometric" && best["q"].as_f64().unwrap() < 0.05, "{result}");
    assert_eq!(best["overlap"], best["members"].as_array().unwrap().len() as f64);
    for (edges, test) in [(&["--known"][..], "\thypergeometric\t"), (&[], "\tlike-degree\t")] {
        let table = folder.ok(&[&ask[..], edges, &["--format", "tsv"]].concat());
        assert!(table.starts_with("rank\toverlap\texpected\t") && table.contains(test), "{table}");
    }
}

#[test]
fn the_prompt_explores_as_the_commands_do() {
    let folder = Folder::with_model();
    for (command, typed) in [
        (&["describe", "m", "imatinib"][..], ":describe imatinib\n"),
        (&["similar", "m", "imatinib"], ":similar imatinib\n"),
        (&["paths", "m", "tofacitinib", "psoriasis"], ":paths tofacitinib, psoriasis\n"),
    ] {
        let (printed, (_, at_prompt, _)) = (folder.ok(command), folder.run(&["ask", "m"], typed));
        assert!(printed.lines().count() > 3 && at_prompt.contains(printed.trim()), "{printed}\n{at_prompt}");
    }
}
