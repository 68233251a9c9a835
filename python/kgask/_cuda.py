"""Where the extra `kgask[cuda]` puts NVIDIA's libraries."""

import importlib.util
import os
from typing import Literal

Device = Literal["auto", "cpu", "cuda"]


def library_folders() -> list[str]:
    wheels = importlib.util.find_spec("nvidia")
    return [os.path.join(root, "cu13", "lib") for root in (wheels and wheels.submodule_search_locations) or ()]
