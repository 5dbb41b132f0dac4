"""The examples in Python run, and show what they say."""

import nbclient
import nbformat
import numpy as np
from package_support import output_of
from support import BUILD, ROOT

EXAMPLES = ROOT / "examples"


def test_the_beam_is_lost_at_the_third_order_resonance():
    printed = output_of((EXAMPLES / "working_point.py").read_text())[0]
    rows = printed.replace("%", "").split("survivors")[1].split()
    tunes, survivors = np.array(rows, float).reshape(-1, 2).T
    assert abs(tunes[survivors.argmin()] - 7 / 3) < 0.02
    assert survivors.min() < 50 < 90 < survivors[0]


def test_the_notebook(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(BUILD / "python"))
    notebook = nbformat.read(EXAMPLES / "tour.ipynb", as_version=4)
    nbclient.execute(notebook, cwd=EXAMPLES, timeout=300)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum("image/png" in output.get("data", {}) for output in outputs) == 5
    assert any("fractional tune 0.23" in output.get("text", "") for output in outputs)
