"""Libraries that take long to load are imported where they are used, so that commands and servers start quickly."""

import subprocess
import sys

SLOW_TO_LOAD = {"huggingface_hub", "mcp", "onnxruntime", "openai", "openpyxl", "rattler", "scipy.special"}


def loaded_by(module):
    program = f"import sys, django; django.setup(); import qaproject.cli, {module}; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", program], text=True).split())


def test_the_routes_and_the_command_load_no_slow_library():
    loaded = loaded_by("qaproject.urls")
    assert "scoring.pipeline.judges" in loaded
    assert SLOW_TO_LOAD.isdisjoint(loaded), SLOW_TO_LOAD.intersection(loaded)


def test_importing_calls_loads_no_judge():
    loaded = loaded_by("scoring.management.commands.import_calls")
    assert "scoring.intake.ingest" in loaded
    assert not loaded & {"numpy", "scoring.judge.evidence", "httpcore2"}
