"""`device="cuda"`, on the emulator."""

import os
import pathlib
import subprocess
import sys

import pytest

import kgask

ROOT = pathlib.Path(__file__).parents[2]

SCRIPT = """
import os
import kgask
edges, nodes = kgask.example_graph()
model = kgask.train(edges, nodes=nodes, dim=8, reg=0.03, epochs=3, device="cuda")
assert abs(model.evaluate(score="raw", device="cuda")["mrr"] - model.evaluate(score="raw")["mrr"]) < 0.02
if os.fork() == 0:
    try:
        kgask.train(edges, dim=8, reg=0.03, epochs=1, device="cuda")
    except kgask.DeviceError as error:
        os._exit(0 if "spawn" in str(error) else 1)
    os._exit(1)
assert os.wait()[1] == 0
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the emulator and NVIDIA's wheels are for Linux")
def test_the_engine_finds_the_compiler_in_its_wheel():
    emulator = subprocess.check_output(ROOT / "scripts" / "build-emulator", text=True).strip()
    environment = os.environ | {"LD_LIBRARY_PATH": emulator, "KGASK_CUDA_PATH": emulator}
    done = subprocess.run([sys.executable, "-c", SCRIPT], env=environment, capture_output=True, text=True)
    assert done.returncode == 0 and "on the GPU (an emulator)" in done.stderr, done.stderr


def test_a_missing_gpu_is_a_device_error(model, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    edges, _ = kgask.example_graph()
    for call in (lambda **on: kgask.train(edges, **on), lambda **on: kgask.study(edges, "study", **on), model.evaluate):
        with pytest.raises(kgask.DeviceError, match="cannot use a GPU"):
            call(device="cuda")
        with pytest.raises(kgask.SettingError, match="cuda"):
            call(device="gpu")
