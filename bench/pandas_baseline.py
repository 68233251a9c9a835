"""Prints the seconds that pandas takes to read an edge file and number its entities and relations."""

import sys
import time

import pandas as pd

start = time.perf_counter()
edges = pd.read_csv(sys.argv[1], sep="\t", header=None, dtype=str, keep_default_na=False)
pd.factorize(pd.concat([edges[0], edges[2]]))
pd.factorize(edges[1])
print(time.perf_counter() - start)
