"""Measures kgask beside its baselines in one run, and prints Markdown tables. docs/performance.md has the method."""

import argparse
import gzip
import json
import random
import statistics
import subprocess
import sys
from functools import cached_property
from pathlib import Path
from typing import Any

import doubt
import earlier
import efforts
import exchange
import faults
import features
import gpu
import hidden
import interfaces
import limits
import scale
import steady
import study
import trust
import updating
from common import BENCH, RELEASE, SPLITS, Graphs, epochs, kgask, run, table

GRAPHS = [
    "hetionet",
    "fb15k-237",
    "nell995",
    "wn18rr",
    "umls",
    "biokg/ddi_minerals",
    "biokg/dpi_fda",
    "biokg/dep_fda_exp",
]
QUERY_GRAPHS = GRAPHS[:3]
PAPER_EPOCHS = 4
# These need a GPU, and --earlier.
OPTIONAL = ["gpu", "earlier", "training_times"]


def write_synthetic_primekg(path: Path, rows: int = 8_100_000, entities: int = 129_375) -> None:
    """PrimeKG's columns and size, with each edge stored both ways."""
    draw = random.Random(0)
    nodes = [f'{at},{at // 10},type{at % 10},"made-up entity, number {at}",SOURCE' for at in range(entities)]
    with path.open("w") as table:
        table.write(
            "relation,display_relation,x_index,x_id,x_type,x_name,x_source,y_index,y_id,y_type,y_name,y_source\n"
        )
        for _ in range(rows // 2):
            kind = draw.randrange(30)
            x, y = (nodes[10 * int(draw.random() ** 3 * (entities // 10)) + end] for end in (kind % 10, kind // 3))
            table.write(f"relation_{kind},shown as {kind},{x},{y}\nrelation_{kind},shown as {kind},{y},{x}\n")


def write_synthetic_cited(path: Path, rows: int = 8_000_000, entities: int = 200_000) -> None:
    """Five properties, of which the id and the publications hardly ever repeat."""
    draw = random.Random(0)
    with path.open("w") as table:
        table.write("subject\tpredicate\tobject\tid\tsource\tpublications\tconfidence\tapproved\n")
        for _ in range(rows):
            head, tail = (int(draw.random() ** 2 * entities) for _ in range(2))
            cited = "|".join(f"PMID:{draw.randrange(10**7, 4 * 10**7)}" for _ in range(1 + head % 3))
            about = f"uuid:{draw.getrandbits(128):032x}\tinfores:db{tail % 40}\t{cited}\t{draw.random():.3f}"
            table.write(f"A:{head}\trelation_{(head + tail) % 20}\tB:{tail}\t{about}\t{tail % 2 == 0}\n")


class Bench(Graphs):
    @cached_property
    def baseline(self) -> Any:
        figures = json.loads(run(sys.executable, "-B", self.baseline_script).out)
        print(f"\nBaseline: {figures}")
        return figures

    def links(self) -> None:
        """Trains each graph with no tuning options. The later parts use these models."""

        def row(graph: str) -> list[object]:
            trained = self.train(graph, self.model(graph))
            settings, test = json.loads(trained.out), self.evaluate(self.model(graph))
            raw = self.evaluate(self.model(graph), "--score", "raw")["mrr"]
            metrics = [f"{test[name]:.3f}" for name in ("mrr", "mrr_by_relation", "hits1", "hits10")]
            megabytes = [f"{size:.0f} MB" for size in (trained.megabytes, self.model(graph).stat().st_size / 2**20)]
            figures = [*metrics, f"{raw:.3f}", f"{trained.seconds:.1f} s", *megabytes]
            return [Path(graph).name, settings["reg"], settings["epochs"], *figures]

        metrics = ["Test MRR", "By relation", "Hits@1", "Hits@10", "Raw MRR"]
        table(["Graph", "reg", "Epochs", *metrics, "Time", "Memory", "File"], map(row, GRAPHS))

    def training(self) -> None:
        paper = PAPER_EPOCHS * self.baseline["paper_epoch_s"]

        def row(name: str, *options: str) -> list[object]:
            model = self.work / "short.kgask"
            trained = self.train("hetionet", model, "--dim", "256", "--reg", "0.03", "--epochs", "3", *options)
            seconds, work = statistics.median_low((epoch.seconds, epoch.million_scores) for epoch in epochs(trained))
            mrr = self.evaluate(model, "--split", "valid", "--score", "raw")["mrr"]
            whole = [f"{mrr:.3f}", f"{trained.seconds:.1f} s", f"{paper / trained.seconds:,.0f}x"]
            return [name, f"{work:,.0f} M", f"{seconds:.1f} s", *whole]

        headings = ["Softmax", "Scores an epoch", "Epoch", "Valid MRR", "Whole process", "Sooner"]
        table(headings, [row("sampled (default)"), row("full (`--negatives 0`)", "--negatives", "0")])

    def latency(self) -> None:
        model, queries, beam = self.model("hetionet"), self.file("hetionet", "test-queries"), self.baseline["beam_ms"]
        times = json.loads(run(RELEASE / "examples" / "latency", model, queries).out)
        with gzip.open(queries, "rt") as lines:
            by_shape = [(json.loads(line), line) for line in lines]

        def per_query_in_batch(shape: str, *options: str) -> float:
            batch = [line for parsed, line in by_shape if parsed["shape"] == shape] * 10
            (self.work / "batch.jsonl").write_text("".join(batch))
            return 1e3 * kgask("ask", model, "--queries", self.work / "batch.jsonl", *options).seconds / len(batch)

        def row(name: str, milliseconds: dict[str, float]) -> list[object]:
            return [name, *(f"{milliseconds[shape]:.2f} ({beam[shape] / milliseconds[shape]:.0f}x)" for shape in beam)]

        rows: list[list[object]] = [["PyTorch beam", *(f"{milliseconds:.1f}" for milliseconds in beam.values())]]
        rows += [row(f"`{case}`", {shape: times[case][shape]["median"] for shape in beam}) for case in times]
        for case in ("exact", "exact --novel"):
            rows.append(row(f"`{case}`, 99th percentile", {shape: times[case][shape]["p99"] for shape in beam}))
            rows.append(
                row(f"`{case}`, batch", {shape: per_query_in_batch(shape, *case.split()[1:]) for shape in beam})
            )
        table(["Milliseconds", *beam], rows)
        paths = [parsed["query"] for parsed, _ in by_shape if parsed["shape"] == "2p"][:51]
        whole = 1e3 * statistics.median(kgask("ask", model, query).seconds for query in paths)
        print(f"\nA whole `kgask ask` process for a 2p query: {whole:.0f} ms")

    def queries(self) -> None:
        for graph in QUERY_GRAPHS:
            result = self.evaluate(self.model(graph), "--queries", self.file(graph, "test-queries"))
            columns = {**result["shapes"], "mean": result}
            rows = [[name, *(f"{column[name]:.3f}" for column in columns.values())] for name in ("mrr", "hits3")]
            for part in ("partly_known", "fully_predicted"):
                cells = (f"{column[part]['mrr']:.3f}" if column[part]["count"] else "" for column in columns.values())
                rows.append([f"mrr, {part.replace('_', ' ')}", *cells])
            table([graph, *columns], rows)

    def calibration(self) -> None:
        bins = {graph: self.evaluate(self.model(graph), "--calibration")["bins"] for graph in QUERY_GRAPHS[:2]}
        headings = ["Found / promised", *(f"{one['above']} to {one['up_to']}" for one in bins["hetionet"])]
        table(headings, ([graph, *(f"{one['ratio']:.2f}" for one in own)] for graph, own in bins.items()))

    def reading(self) -> None:
        edges, wide = self.work / "hetionet.tsv", self.work / "synthetic-primekg.csv"
        edges.write_bytes(b"".join(gzip.decompress(self.file("hetionet", split).read_bytes()) for split in SPLITS))
        ours = min(run(RELEASE / "examples" / "reading", edges).seconds for _ in range(5))
        theirs = min(float(run(sys.executable, BENCH / "pandas_baseline.py", edges).out) for _ in range(5))
        write_synthetic_primekg(wide)
        large = kgask("inspect", wide)
        write_synthetic_cited(wide)
        cited = kgask("inspect", wide)
        wide.unlink()
        rows = [
            ["Hetionet, pandas `read_csv` and `factorize`", f"{theirs:.2f} s", ""],
            ["Hetionet, read and indexed", f"{ours:.2f} s ({theirs / ours:.1f}x)", ""],
            ["Synthetic table like PrimeKG's, `inspect`", f"{large.seconds:.1f} s", f"{large.megabytes:.0f} MB"],
            ["Synthetic table with five properties, `inspect`", f"{cited.seconds:.1f} s", f"{cited.megabytes:.0f} MB"],
        ]
        table(["Job", "Time", "Memory"], rows)

    def published(self, per_shape: int = 500) -> None:
        """The published methods on FB15k-237, each shape's settings chosen on validation queries."""
        model = self.model("fb15k-237")

        def hits3(split: str, shape: str, options: str, most: int | None) -> float:
            with gzip.open(self.file("fb15k-237", f"{split}-queries"), "rt") as lines:
                own = [line for line in lines if json.loads(line)["shape"] == shape]
            (self.work / "shape.jsonl").write_text("".join(own[:: max(1, len(own) // (most or len(own)))]))
            arguments: list[str | Path] = ["--queries", self.work / "shape.jsonl", "--split", split, *options.split()]
            return float(self.evaluate(model, *arguments)["hits3"])

        def row(name: str, variants: list[str]) -> list[object]:
            found = []
            for shape in shapes:
                # Raw scores are no truth values, so the product cannot take their union.
                usable = [one for one in variants if "u" not in shape or "raw --t-norm product" not in one]
                sample = per_shape // 5 if shape == "3p" else per_shape
                best = max(usable, key=lambda options: hits3("valid", shape, options, sample))
                found.append(hits3("test", shape, best, 2 * sample))
            means = [statistics.mean(found), statistics.mean(found[1:])]
            return [name, *(f"{value:.3f}" for value in found + means)]

        shapes, t_norms = ["1p", "2p", "3p", "2i", "3i", "ip", "pi", "2u", "up"], ["product", "godel"]
        beams = [f"--method beam --scaling {s} --t-norm {t}" for s in ("raw", "sigmoid", "minmax") for t in t_norms]
        methods = {"published beam": beams, "continuous": [f"--method continuous --t-norm {t}" for t in t_norms]}
        table(["Hits@3", *shapes, "mean", "without 1p"], (row(*method) for method in methods.items()))


def main() -> None:
    own = [Bench.links, Bench.training, Bench.latency, Bench.queries, Bench.calibration, Bench.reading, Bench.published]
    others = [study.study, doubt.evaluator, doubt.ablation, doubt.leak, exchange.betae, exchange.pykeen]
    others += [interfaces.single_queries, interfaces.python_batches, interfaces.load]
    others += [hidden.hidden, steady.steady, limits.limits, earlier.earlier, efforts.training_times, efforts.thorough]
    others += [scale.scale, scale.wide, features.features, faults.kills, faults.update_kills, gpu.gpu]
    others += [updating.new_compounds, updating.new_words, updating.updates]
    others += [trust.outside_labels, trust.expected_hits]
    parts: dict[str, Any] = {part.__name__: part for part in [*own, *others]}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with a folder of splits for each graph")
    parser.add_argument("--work", type=Path, default=BENCH.parent / "target" / "bench", help="where models are kept")
    parser.add_argument("--baseline", type=Path, default=BENCH / "pytorch_baseline.py", help="another baseline script")
    parser.add_argument("--earlier", type=Path, help="the kgask program of an earlier version, to compare with")
    parser.add_argument("--only", nargs="+", choices=parts, default=[name for name in parts if name not in OPTIONAL])
    arguments = parser.parse_args()
    subprocess.run(
        ["cargo", "build", "--release", "-p", "kgask", "-p", "kgask-bench", "--bins", "--examples"],
        cwd=BENCH,
        check=True,
    )
    arguments.work.mkdir(parents=True, exist_ok=True)
    bench = Bench(arguments.data, arguments.work, arguments.baseline, arguments.earlier)
    for part in arguments.only:
        parts[part](bench)


if __name__ == "__main__":
    main()
