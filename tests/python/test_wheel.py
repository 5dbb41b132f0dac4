"""The wheel of `make wheel`, in a new virtual environment outside the checkout."""

import os
import re
import subprocess
import sys
from pathlib import Path

import h5py
import pytest
from support import RING, ROOT, run, table

BUNCH = ("--bunch", 50, "--sigma", "x=1e-3,y=1e-4,delta=1e-3", "--turns", 20)


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    if not os.environ.get("DRIFTKICK_DIST"):
        pytest.skip("DRIFTKICK_DIST does not name a folder with a wheel")
    (wheel,) = Path(os.environ["DRIFTKICK_DIST"]).resolve().glob("driftkick-*.whl")
    venv = tmp_path_factory.mktemp("wheel") / "a venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    pip = [sys.executable, "-m", "pip", "--python", venv / "bin/python"]
    subprocess.run([*pip, "install", "--quiet", "--no-compile", wheel], check=True)
    return venv


@pytest.fixture(scope="module")
def package(venv):
    return next(venv.glob("lib/*/site-packages/driftkick"))


@pytest.fixture
def call(venv, tmp_path):
    """Run a program of the environment, which is not activated, and return what it prints."""

    def call(program, *arguments):
        command = [venv / "bin" / program, *map(str, arguments)]
        return subprocess.check_output(command, text=True, cwd=tmp_path, env={"PATH": os.defpath})

    return call


@pytest.mark.parametrize(
    "arguments",
    [
        ("track", RING, *BUNCH),
        ("track", RING, "--bunch", 50, "--radiation", "quantum", "--turns", 5),
        ("optics", ROOT / "examples/fodo.madx", "--json"),
        ("optics", RING, "--radiation", "mean", "--rf", "on", "--json"),
    ],
    ids=["track", "equilibrium", "optics", "optics-6d"],
)
def test_command_has_the_bits_of_this_build(call, arguments):
    options = ("--device", "cpu") if arguments[0] == "track" else ()
    assert call("driftkick", *arguments, *options) == run(*arguments, *options).stdout


def test_bundled_libraries_read_and_write(call, tmp_path):
    for name in ("ring.mat", "ring.pals.yaml"):
        call("driftkick", "convert", RING, "-o", name)
        assert (
            call("driftkick", "track", name, *BUNCH) == run("track", tmp_path / name, *BUNCH).stdout
        )
    call("driftkick", "track", RING, *BUNCH, "-o", "beam.h5")
    with h5py.File(tmp_path / "beam.h5") as file:
        assert "openPMD" in file.attrs


def test_package_tracks(call, package):
    script = f"""
import driftkick as dk
beam = dk.Beam([[1e-3], [0], [1e-4], [0], [0], [0]])
dk.load({str(RING)!r}).track(beam, 20)
print(dk.__path__[0], float(beam.x[0]), sep="\\n")"""
    folder, x = call("python", "-c", script).splitlines()
    alone = ("--bunch", 1, "--sigma", "x=0", "--mean", "x=1e-3,y=1e-4", "--turns", 20)
    assert Path(folder) == package
    assert float(x) == table(run("track", RING, *alone).stdout)["x"][0]


def test_command_plots_with_the_environments_python(call, tmp_path):
    call("driftkick", "optics", RING, "-o", "twiss.tfs")
    call("driftkick", "plot", "twiss.tfs", "-o", "twiss.png")
    assert (tmp_path / "twiss.png").read_bytes().startswith(b"\x89PNG")


def test_command_starts_without_the_package(call):
    loaded = call("python", "-c", "import sys, _driftkick_command; print(*sys.modules)").split()
    assert not {"driftkick", "numpy"} & set(loaded)


def test_nothing_is_taken_from_the_machine_but_what_manylinux_allows(package):
    listing = subprocess.check_output(["ldd", package / "bin/driftkick"], text=True)
    paths = [Path(path).resolve() for path in re.findall(r"=> (.*) \(", listing)]
    outside = {path.name.split(".")[0] for path in paths if package.parent not in path.parents}
    assert "libc" in outside
    assert outside <= {"libc", "libm", "libdl", "librt", "libpthread", "libgcc_s", "libz"}


def test_c_program_builds_against_the_wheel(package, tmp_path):
    configure = ["cmake", "-S", ROOT / "examples", "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={package}"]
    subprocess.run(configure, check=True)
    subprocess.run(["cmake", "--build", tmp_path], check=True)
    assert b"step 4" in subprocess.check_output([tmp_path / "scan", RING])
