"""Libraries that take long to load are imported where they are used, so that commands and servers start quickly."""

import subprocess
import sys

SLOW_TO_LOAD = {"huggingface_hub", "mcp", "onnxruntime", "openai", "openpyxl", "rattler", "scipy.special"}
PROGRAM = "import sys, django; django.setup(); import qaproject.cli, qaproject.urls; print(*sys.modules)"


def test_the_routes_and_the_command_load_no_slow_library():
    loaded = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True, check=True).stdout.split()
    assert "scoring.pipeline.judges" in loaded
    assert SLOW_TO_LOAD.isdisjoint(loaded), SLOW_TO_LOAD.intersection(loaded)
