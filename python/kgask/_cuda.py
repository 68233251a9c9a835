"""Where the extras `kgask[cuda]` and `kgask[cuda12]` put NVIDIA's libraries."""

import importlib.util
import os
from typing import Literal

Device = Literal["auto", "cpu", "cuda"]

# The wheels for CUDA 13 share a folder. Those for CUDA 12 have one each.
WHEELS = ["cu13", "cuda_nvrtc", "cublas"]


def library_folders() -> list[str]:
    package = importlib.util.find_spec("nvidia")
    roots = (package and package.submodule_search_locations) or ()
    return [os.path.join(root, wheel, "lib") for wheel in WHEELS for root in roots]
