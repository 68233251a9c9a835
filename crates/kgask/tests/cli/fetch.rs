//! `kgask fetch`, against a server on this machine.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::mpsc::{Receiver, channel};

use crate::Folder;

const PRIMEKG: &str =
    "relation,display_relation,x_index,x_id,x_type,x_name,x_source,y_index,y_id,y_type,y_name,y_source
indication,indication,1,DB1,drug,Aspirin,DrugBank,2,7,disease,pain,MONDO
";

/// Answers each request with the next of `responses`. Returns its address, and the first line of each request with
/// its range. A connection stays open unless its response says otherwise.
fn serve(responses: Vec<Vec<u8>>) -> (String, Receiver<String>) {
    let (listener, (requested, requests)) = (TcpListener::bind("127.0.0.1:0").unwrap(), channel());
    let address = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        let mut open = Vec::new();
        for (response, stream) in responses.into_iter().zip(listener.incoming()) {
            let mut stream = stream.unwrap();
            let head: Vec<String> =
                BufReader::new(&stream).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
            let range = head.iter().find_map(|line| Some(format!(" {}", line.to_lowercase().strip_prefix("range: ")?)));
            _ = requested.send(head[0].clone() + &range.unwrap_or_default());
            stream.write_all(&response).unwrap();
            open.extend((!String::from_utf8_lossy(&response).contains("Connection: close")).then_some(stream));
        }
    });
    (address, requests)
}

fn response(status: &str, length: usize, body: &[u8]) -> Vec<u8> {
    [format!("HTTP/1.1 {status}\r\nContent-Length: {length}\r\nConnection: close\r\n\r\n").as_bytes(), body].concat()
}

fn found(body: &[u8]) -> Vec<u8> {
    response("200 OK", body.len(), body)
}

#[test]
fn a_fetched_graph_is_kept_and_taken_by_name() {
    let (folder, (mirror, requests)) =
        (Folder::new(), serve(vec![response("302 Found\r\nLocation: /moved", 0, b""), found(PRIMEKG.as_bytes())]));
    assert!(folder.run(&["train", "primekg", "--out", "m"], "").2.contains("kgask fetch primekg"));
    for _ in 0..2 {
        let out = folder.ok(&["fetch", "primekg", "--mirror", &mirror, "--accept-changed"]);
        assert!(out.contains("Chandak") && out.contains("Terms:"));
    }
    assert_eq!(requests.try_iter().collect::<Vec<_>>(), ["GET /kg.csv HTTP/1.1", "GET /moved HTTP/1.1"]);
    folder.ok(&["train", "primekg", "--out", "m"]);
    assert_eq!(folder.json(&["ask", "m", r#"?x : indication(?x, "pain")"#])["answers"][0]["name"], "Aspirin");
}

#[test]
fn a_failed_download_leaves_nothing() {
    let cases = [
        ("primekg", response("404 Not Found", 0, b""), "404"),
        ("primekg", response("200 OK", 9999, PRIMEKG.as_bytes()), "cannot download"),
        ("biokg", found(b"<html>Please log in</html>"), "web page"),
        ("hetionet", found(b"\x1f\x8b altered"), "checksum"),
        ("primekg", found(PRIMEKG.as_bytes()), "may have changed it; to take it as it is now, give --accept-changed"),
    ];
    for (graph, response, cause) in cases {
        let folder = Folder::new();
        let (success, _, errors) = folder.run(&["fetch", graph, "--mirror", &serve(vec![response]).0], "");
        assert!(!success && errors.contains(cause), "{errors}");
        assert_eq!(std::fs::read_dir(folder.0.path().join("cache").join(graph)).unwrap().count(), 0);
    }
}

#[test]
fn a_stalled_or_broken_download_goes_on_where_it_was() {
    let (whole, length) = (PRIMEKG.as_bytes(), PRIMEKG.len());
    let stalls = [format!("HTTP/1.1 200 OK\r\nContent-Length: {length}\r\n\r\n").as_bytes(), &whole[..4]].concat();
    let breaks = response(
        &format!("206 Partial Content\r\nContent-Range: bytes 4-{}/{length}", length - 1),
        length - 4,
        &whole[4..50],
    );
    // The last server knows no ranges.
    let (folder, (mirror, requests)) = (Folder::new(), serve(vec![stalls, breaks, found(whole)]));
    folder.ok(&["fetch", "primekg", "--mirror", &mirror, "--accept-changed", "--timeout", "1"]);
    let ranges: Vec<String> = requests.try_iter().map(|line| line.replace("GET /kg.csv HTTP/1.1", "")).collect();
    assert_eq!(ranges, ["", " bytes=4-", " bytes=50-"]);
    assert_eq!(std::fs::read(folder.0.path().join("cache/primekg/kg.csv")).unwrap(), whole);
}

#[test]
fn the_proxy_in_the_environment_is_used() {
    let ((proxy, requests), (mirror, direct)) =
        (serve(vec![response("403 Forbidden", 0, b"")]), serve(vec![found(PRIMEKG.as_bytes())]));
    let folder = Folder::new();
    folder.command(&["fetch", "primekg", "--mirror", &mirror]).env("HTTP_PROXY", proxy).assert().failure();
    assert!(requests.try_recv().unwrap().contains(mirror.trim_start_matches("http://")) && direct.try_recv().is_err());
}

#[test]
fn hetionet_by_name_has_readable_and_symmetric_relations() {
    let folder = Folder::new();
    std::fs::create_dir_all(folder.0.path().join("cache/hetionet")).unwrap();
    folder.write("cache/hetionet/hetionet-v1.0-edges.sif.gz", "source\tmetaedge\ttarget\nGene::1\tGiG\tGene::2\n");
    folder
        .write("cache/hetionet/hetionet-v1.0-nodes.tsv", "id\tname\tkind\r\nGene::1\tA\tGene\r\nGene::2\tB\tGene\r\n");
    folder.ok(&["train", "hetionet", "--out", "m"]);
    assert!(folder.ok(&["ask", "m", r#"?x : interacts("B", ?x)"#]).contains("B -interacts-> A: known"));
}
