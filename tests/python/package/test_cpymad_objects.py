"""A live MAD-X, against its own twiss and tracking."""

import numpy as np
import pytest
from cpymad.madx import Madx
from support import assert_close

import driftkick as dk

RING = """
beam, particle=ion, mass=3.7, charge=2, pc=5;
kf = 1 / 1.9; split = 0; kd := -kf * (1 + split); lq = 0.5;
int n := 4.5 + 10 * split; noise := gauss();
quad: quadrupole, l:=lq, apertype=rectangle, aperture={0.03, 0.02}, comments="a 'b'; stop";
qf: quad, k1:=kf; qd: quad, k1:=kd; b: rbend, l=1, angle=twopi / 16;
sx: multipole, knl:={0, 1e-3 * n * spare->k1 * quad->l, 0.1 * beam->charge};
spare: quadrupole, l=1, k1:=kf; h: hkicker; bpm: monitor;
cell: sequence, l=6, refer=entry;
  qf, at=0; h, at:=lq; b, at=1; sx, at=2.5; qd, at=3; b, at=4; bpm, at=5.9;
endsequence;
ring: sequence, l=48;
"""
RING += "".join(f"cell, at={3 + 6 * i};" for i in range(8)) + "endsequence;"
ERRORS = """
eoption, seed=3; select, flag=error, class=quad; ealign, dx:=1e-6 * gauss(), dpsi:=1e-5 * gauss();
select, flag=error, clear; select, flag=error, class=sx; efcomp, dkn:={0, 1e-3 * gauss()};
"""
pytestmark = pytest.mark.filterwarnings("ignore:.*have no effect")


@pytest.fixture
def madx():
    with Madx(stdout=False) as madx:
        madx.input(RING)
        yield madx


def assert_same_optics(ring, madx, tolerance=1e-9, **start):
    twiss, optics = madx.twiss(**start), ring.optics(**start)
    assert_close(optics.s, twiss.s[:-1], 1e-9)
    for name in ("betx", "bety", "mux", "muy", "x", "y"):
        scale = np.maximum(1, np.abs(twiss[name][:-1]))
        assert_close(optics[name] / scale, twiss[name][:-1] / scale, tolerance)


def test_matched_strengths_and_live_knobs(madx):
    madx.use("ring")
    madx.match(constraints=[{"range": "#e", "mux": 1.85, "muy": 1.2}], vary=["kf", "split"])
    ring = dk.from_cpymad(madx)
    assert ring["qf"][0].k1 == madx.globals.kf != 1 / 1.9
    assert ring.reference == dk.Reference(3.7e9, 2, madx.sequence.ring.beam.energy * 1e9)
    assert ring["qd"][0].aperture.max == (0.03, 0.02)
    for knobs in ({}, {"kf": 0.55}, {"split": 0.07}):
        madx.globals.update(knobs)
        ring.variables.update(knobs)
        assert_same_optics(ring, madx)


def test_errors_and_corrections_of_repeated_elements(madx):
    madx.input("seqedit, sequence=ring; flatten; endedit; use, sequence=ring;" + ERRORS)
    rough = dk.from_cpymad(madx)
    assert np.abs(rough.optics().x).max() > 1e-7
    assert_same_optics(rough, madx)
    madx.input("twiss; correct, plane=x, mode=svd, error=1e-12;")
    ring = dk.from_cpymad(madx)
    assert len(set(ring["h*"].kick[:, 0])) == 8
    assert_same_optics(ring, madx)


def test_madx_is_left_as_it_was(madx):
    with Madx(stdout=False) as twin:
        twin.input(RING)
        for each in (madx, twin):
            each.input("use, sequence=ring;" + ERRORS + "use, sequence=cell;")
        assert dk.from_cpymad(madx, "RING").length == pytest.approx(48)
        assert madx.sequence().name == "cell"
        assert list(madx.globals) == list(twin.globals)
        assert madx.globals.noise == twin.globals.noise


def test_an_edited_and_sliced_ring_tracks_as_in_madx(madx, device, tmp_path):
    (tmp_path / "pipe").write_text("0.01 0\n0 0.01\n-0.01 0\n0 -0.01\n")
    madx.chdir(str(tmp_path))
    madx.input("""
        m: marker, apertype="pipe"; use, sequence=ring;
        seqedit, sequence=ring; flatten; install, element=m, at=2.7; remove, element=h; endedit;""")
    with pytest.raises(dk.InputError, match=r"madx\.use\(sequence='ring'\)"):
        dk.from_cpymad(madx)
    madx.input("""
        select, flag=makethin, class=quad, slice=3; makethin, sequence=ring; use, sequence=ring;""")
    ring, beam = dk.from_cpymad(madx), dk.Beam(x=[1e-4], py=[1e-5], device=device)
    assert len(ring["m"][0].aperture.vertices) == 4
    madx.globals.kf = ring.variables["kf"] = 0.55
    assert_same_optics(ring, madx)
    madx.input("track, onepass, onetable; start, x=1e-4, py=1e-5; run, turns=2; endtrack;")
    ring.track(beam, 2)
    for name in ("x", "px", "y", "py"):
        assert_close(beam.table()[name], madx.table.tracksumm[name][-1:], 1e-11)


def test_what_cannot_be_carried_over_is_refused(madx):
    with pytest.raises(TypeError, match="Madx"):
        dk.from_cpymad(madx.sequence.ring)
    with pytest.raises(dk.InputError, match=r"madx\.use"):
        dk.from_cpymad(madx)
    with pytest.raises(dk.NotFoundError, match="cell, ring"):
        dk.from_cpymad(madx, "rung")
    madx.input("use, sequence=ring; split := 1e-3 * noise;")
    with pytest.raises(dk.InputError, match=r"gauss\(\)"):
        dk.from_cpymad(madx)
    madx.input("split = 0; lens: nllens, knll=1, cnll=1; one: line=(qf, lens); use, sequence=one;")
    with pytest.raises(dk.InputError, match="nllens 'lens'"):
        dk.from_cpymad(madx)


@pytest.mark.filterwarnings("ignore::driftkick.DriftkickWarning")
def test_the_atf2_line(data):
    with Madx(stdout=False) as madx:
        madx.call(str(data / "lattices/atf2-2006/ATF2-1.madx"))
        madx.input("beam, particle=electron, energy=1.3; use, sequence=atf2;")
        start = {"betx": 7.2, "alfx": 1.15, "bety": 2.9, "alfy": -1.7}
        assert_same_optics(dk.from_cpymad(madx), madx, 1e-6, **start)
