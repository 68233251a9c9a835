"""The time of a default study of Hetionet, and of a large sample of its queries, in epochs of training."""

import json
import re
import shutil
import statistics
import subprocess
import time

from common import RELEASE, SPLITS, Graphs, kgask, table

SYMMETRIC = ["--symmetric", "CrC,DrD,GcG,GiG"]


def study(graphs: Graphs) -> None:
    trained = graphs.train("hetionet", graphs.work / "short.kgask", *SYMMETRIC, "--reg", "0.03", "--epochs", "3")
    epoch = statistics.median(map(float, re.findall(r"([\d.]+) s, [\d.]+ M scores", trained.log)))

    start = time.perf_counter()
    command = [RELEASE / "kgask", "sample", *graphs.files("hetionet"), *SYMMETRIC, "--count", "5000", "--quiet"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as sampler:
        lines, size = map(int, subprocess.check_output(["wc", "-lc"], stdin=sampler.stdout).split())
    sampling = time.perf_counter() - start

    folder, edges = graphs.work / "study", [graphs.file("hetionet", split) for split in SPLITS]
    shutil.rmtree(folder, ignore_errors=True)
    done = kgask("study", *edges, *graphs.nodes("hetionet"), *SYMMETRIC, "--name", "Hetionet", "--out", folder)
    rows: list[list[object]] = [
        ["An epoch at dim 256", f"{epoch:.1f} s", 1, ""],
        [f"`sample`: {lines:,} queries, {size / 1e6:.0f} MB", f"{sampling:.1f} s", f"{sampling / epoch:.1f}", ""],
        ["`study`", f"{done.seconds:.0f} s", f"{done.seconds / epoch:.0f}", f"{done.megabytes:.0f} MB"],
    ]
    table(["Job", "Time", "In epochs", "Memory"], rows)
    print("\n" + "\n".join(re.findall(r"the study will take .*|dim \d+, reg .*", done.log)))

    results = json.loads((folder / "results.json").read_text())
    solvers = [mean["solver"] for mean in results["means"]]
    shapes = [*results["shapes"], {"name": f"mean of {len(results['mean_of'])}", "solvers": results["means"]}]

    def row(shape: dict[str, list[dict[str, object]]]) -> list[object]:
        own = {result["solver"]: result for result in shape["solvers"]}
        parts = [own.get(solver, {}).get("all") for solver in solvers]
        parts += [own["exact"]["partly_known"], own["exact"]["fully_predicted"]]
        return [
            shape["name"],
            *("{mrr:.3f} / {hits10:.3f}".format(**it) if isinstance(it, dict) else "" for it in parts),
        ]

    table(["MRR / Hits@10", *solvers, "exact, partly known", "exact, fully predicted"], map(row, shapes))
