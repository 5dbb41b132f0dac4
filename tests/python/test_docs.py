"""The docs' commands and the examples run, against an installed copy.

Blocks marked `sh` are run in order, one page at a time; those marked `shell` build or install."""

import itertools
import os
import re
import subprocess
import sys

import pytest
from support import BUILD, ROOT, run

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    if "DK_SANITIZE:BOOL=ON" in (BUILD / "CMakeCache.txt").read_text():
        pytest.skip("a plain program cannot load a sanitized library")
    prefix = tmp_path_factory.mktemp("prefix")
    subprocess.run(["cmake", "--install", BUILD, "--prefix", prefix], check=True)
    return prefix


def blocks_of(page):
    blocks = re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    run_ones = (block for block in blocks if block[0] in ("c", "sh", "python"))
    for language, group in itertools.groupby(run_ones, key=lambda block: block[0]):
        texts = [text for _, text in group]
        yield from (
            (language, text) for text in (["".join(texts)] if language == "python" else texts)
        )


@pytest.mark.parametrize(
    "page",
    [p for p in PAGES if re.search("```(sh|python)\n", p.read_text())],
    ids=lambda page: page.name,
)
def test_commands(page, prefix, tmp_path):
    """A block of C is the file example.c, for the commands after it. Python's blocks in a row are
    one script."""
    for folder in ("examples", "tests"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    (tmp_path / "build").symlink_to(prefix / "bin")
    environment = {
        **os.environ,
        "PATH": f"{prefix}/bin:{os.environ['PATH']}",
        "PKG_CONFIG_PATH": str(next(prefix.glob("lib*/**/pkgconfig"))),
        "CMAKE_PREFIX_PATH": str(prefix),
        "PYTHONPATH": str(BUILD / "python"),
        "DRIFTKICK_PYTHON": sys.executable,
        "MPLBACKEND": "agg",
    }
    for language, text in blocks_of(page):
        if language == "c":
            (tmp_path / "example.c").write_text(text)
        if language in ("sh", "python"):
            command = ["sh", "-ec"] if language == "sh" else [sys.executable, "-c"]
            subprocess.run([*command, text], check=True, cwd=tmp_path, env=environment)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists()


@pytest.mark.parametrize("command", ["track", "optics", "convert"])
def test_every_option_is_documented(command):
    options = re.findall(r"^  (--[\w-]+)", run(command, "--help").stdout, re.MULTILINE)
    pages = [ROOT / "docs" / f"{name}.md" for name in ("command-line", command)]
    text = "".join(page.read_text() for page in pages if page.exists())
    assert len(options) > 10
    assert [name for name in options if name not in text] == []


def test_every_pass_method_is_documented():
    readers = "".join(path.read_text() for path in (ROOT / "src/lattice/formats").glob("*.c"))
    methods = re.findall(r'\{"(\w+(?:Pass|_pass))"', readers)
    text = "".join((ROOT / "docs" / f"{name}-files.md").read_text() for name in ("at", "lattice"))
    assert len(methods) > 20
    assert [name for name in methods if name not in text] == []
