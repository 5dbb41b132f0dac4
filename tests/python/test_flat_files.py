"""trackcpp's two dialects, against the same elements in pyAT. The codes differ only in how a pole
face depends on delta, so a line with faces is tracked on momentum."""

import at
import numpy as np
import pytest
from support import AT, ROOT, TRACKCPP, assert_close, coordinates, line_of, pyat, sample, track

DATA = ROOT / "tests" / "data"


def test_keyword_dialect(device):
    quadrupole = at.Multipole("qf", 0.3, [0, 0.01, 0], [0, 1.5, 8], NumIntSteps=7)
    at.shift_elem(quadrupole, 2e-4, -1e-4)
    quadrupole.R1 = np.eye(6) + np.diag([0.01, 0, 0, 0], 2)
    matrix = np.eye(6)
    matrix[1, 0], matrix[5, 4] = -0.2, 0.05
    line = line_of(
        at.Drift("d1", 0.5),
        quadrupole,
        at.Dipole("b1", 1, 0.1, -0.3, EntranceAngle=0.04, ExitAngle=0.06, NumIntSteps=9),
        at.Corrector("ch", 0.2, [1e-4, -2e-4]),
        at.M66("id", matrix),
        at.RFCavity("rf", 0, 2e6, 5e8, 1, 3e9, PhaseLag=0.1, PassMethod="CavityPass"),
    )
    line[2].update(FullGap=0.03, FringeInt1=0.5, FringeInt2=0.4)
    start = sample(8, (1e-3, 1e-4, 1e-3, 1e-4, 0, 1e-2))
    end = track(DATA / "line.txt", start, TRACKCPP, *device)
    assert_close(coordinates(end, TRACKCPP), pyat(line, start)[0], 1e-15)


def test_tracy_dialect(device):
    quadrupole = at.Multipole("qf", 0.3, [0, 0.01, 0], [0, 1.5, 8], NumIntSteps=7)
    at.shift_elem(quadrupole, 2e-4, -1e-4)
    at.tilt_elem(quadrupole, np.radians(2.5))
    faces = {"EntranceAngle": np.radians(2), "ExitAngle": np.radians(3)}
    line = line_of(
        at.Drift("d1", 0.5),
        quadrupole,
        at.Dipole("b1", 2, 0.1, -0.3, NumIntSteps=9, **faces),
        at.ThinMultipole("ch", [-2e-4], [1e-4]),
    )
    start = sample(8, (1e-3, 1e-4, 1e-3, 1e-4, 0, 1e-2))
    end = track(DATA / "line.tracy", start, AT, *device)
    assert_close(coordinates(end, AT), pyat(line, start)[0], 1e-15)


@pytest.mark.parametrize("name", ["line.txt", "line.tracy"])
def test_the_chamber_counts_only_when_asked(name, device):
    start = np.transpose([[0.011, 0, 0, 0, 0, 0], [0, 0, -0.011, 0, 0, 0], [0.009, 0, 0, 0, 0, 0]])
    assert list(track(DATA / name, start, AT, *device)["lost_element"]) == [-1, -1, -1]
    end = track(DATA / name, start, AT, "--apertures", "on", *device)
    assert list(end["lost_element"]) == [1, 1, -1]


@pytest.mark.parametrize(("shape", "lost"), [(0, [-1, -1]), (1, [0, 0]), (2, [-1, 0])])
def test_chamber_shapes_about_a_drift_with_frames(shape, lost, tmp_path):
    """A rectangle, a rhombus and an ellipse, which are checked after the shift."""
    (tmp_path / "line.txt").write_text(
        "% energy 510998.94999616 eV\n% vchamber_on true\nfam_name d\npass_method drift_g2l_pass\n"
        f"t_in 0.006 0 0 0 0 0\nvchamber {shape}\nhmax 0.01\nvmax 0.02\n"
    )
    start = np.transpose([[0, 0, 0.012, 0, 0, 0], [0, 0, 0.018, 0, 0, 0]])
    assert list(track(tmp_path / "line.txt", start, AT)["lost_element"]) == lost
