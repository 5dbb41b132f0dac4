"""Threads, forks, signals and closed objects."""

import random
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from package_support import FODO, load, output_of, python
from support import sample

import driftkick as dk

FOR_EVER = 2_000_000_000


class EnoughError(Exception):
    pass


def test_threads_share_a_lattice_and_a_beam(device):
    ring = load()
    beams = [dk.Beam(sample(50), device=device, threads=1) for _ in range(5)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda beam: ring.track(beam, 2), beams[1:] * 10))
    ring.track(beams[0], 20)
    assert all(beam.table() == beams[0].table() for beam in beams)


def test_other_threads_run_meanwhile(device):
    """This one finds the lattice taken, which it could not if the run held the GIL."""
    ring, beam, done = load(), dk.Beam(sample(50), device=device), threading.Event()

    def wait(fraction):
        if done.is_set():
            raise EnoughError

    def edit_until_refused():
        while not run.done():
            ring[0].name = "edited"

    with ThreadPoolExecutor(1) as pool:
        run = pool.submit(ring.track, beam, FOR_EVER, progress=wait)
        try:
            with pytest.raises(dk.StateError, match="being tracked"):
                edit_until_refused()
            assert ring.copy().tunes() == ring.tunes()
            ring.close()
        finally:
            done.set()
        assert isinstance(run.exception(), EnoughError)
    assert beam.turn > 0


def test_a_callback_cannot_disturb_its_run():
    ring, beam, other = load(), dk.Beam(sample(50)), dk.Beam()

    def meddle(fraction):
        for call in beam.reset, beam.table, lambda: ring.track(beam), lambda: ring.append(ring[0]):
            with pytest.raises(dk.StateError):
                call()
        ring.track(other)
        assert "not readable" in repr(beam)
        beam.close()
        raise EnoughError

    with pytest.raises(EnoughError):
        ring.track(beam, FOR_EVER, progress=meddle)
    ring.append(ring[0])
    assert other.turn == 1


def test_anything_at_once(device):
    ring, beam = load(FODO), dk.Beam(sample(8), device=device)
    calls = [
        lambda: ring.track(beam, 2, monitors="bpm", tolerance=1e-4).record.table(),
        lambda: ring.optics().betx,
        lambda: ring["qf"].update(k1=0.521, steps=4),
        lambda: ring.variables.update(kqd=-0.501),
        lambda: ring.insert(3, dk.marker("m")),
        lambda: ring.copy().variables["kqf"],
        lambda: repr(ring[5]),
        lambda: (beam.x, beam.copy(), beam.reset(sample(8))),
    ]

    def work(seed):
        finished = 0
        for call in random.Random(seed).choices(calls, k=60):
            try:
                call()
                finished += 1
            except dk.StateError:
                pass
        return finished

    with ThreadPoolExecutor(4) as pool:
        assert min(pool.map(work, range(4))) > 20


def test_closed_objects_say_so(device):
    with load() as ring, dk.Beam(device=device) as beam:
        element, optics, result = ring[0], ring.optics(), ring.track(beam, record=True)
    calls = ring.optics, ring.copy, lambda: element.name, lambda: ring.track(dk.Beam())
    for call in *calls, beam.moments, lambda: beam.x, lambda: load().track(beam):
        with pytest.raises(dk.StateError, match="closed"):
            call()
    assert optics.table() == load().optics().table()
    assert list(result.record.name) == ["end"]
    assert repr((ring, beam)) == "(<Lattice, closed>, <Beam, closed>)"


def test_ctrl_c_stops_after_a_whole_turn(device, tmp_path):
    script = f"""
beam = dk.Beam.gaussian(50, {{"x": 1e-4}}, device={device!r})
twin = beam.copy()
options = dict(moments="moments.csv", every=99, progress=lambda _: print(flush=True))
try:
    ring.track(beam, {FOR_EVER}, start=7, **options)
except KeyboardInterrupt:
    ring.track(twin, beam.turn + 1, start=7)
    ring.track(beam)
    print(twin.table() == beam.table())
"""
    with python(script, cwd=tmp_path) as child:
        child.stdout.readline()
        child.send_signal(signal.SIGINT)
        assert child.communicate(timeout=60)[0].strip() == "True"
    assert list(tmp_path.iterdir()) == []


def test_a_stopped_run_keeps_its_records(device):
    def stop(fraction):
        raise EnoughError

    ring, beam = load(), dk.Beam(sample(5), device=device)
    twin, options = beam.copy(), {"record": True, "moments": True, "every": 1000}
    with pytest.raises(EnoughError) as stopped:
        ring.track(beam, 1e8, progress=stop, **options)
    kept, whole = stopped.value.run, ring.track(twin, beam.turn, **options)
    assert 0 < kept.turns == beam.turn
    assert (kept.record.table(), kept.moments.table()) == (
        whole.record.table(),
        whole.moments.table(),
    )


def test_a_signal_never_leaves_half_an_edit():
    script = """
def interrupt(*_):
    raise KeyboardInterrupt
signal.signal(signal.SIGALRM, interrupt)
for n in range(1, 200):
    own = ring.copy()
    try:
        signal.setitimer(signal.ITIMER_REAL, 1e-5 * n)
        own["QF1"].k1 = 1
        own["QF1"].tilt = 1
        del own["BPM"]
        signal.setitimer(signal.ITIMER_REAL, 0)
    except KeyboardInterrupt:
        pass
    assert len({*own["QF1"].k1}) == len({*own["QF1"].tilt}) == 1 and len(own) in (800, 880)
"""
    assert output_of(script)[0] == ""


def test_a_finaliser_in_a_cycle_can_use_its_objects():
    script = """
import gc
class Session:
    def __del__(self):
        print(self.ring.track(self.beam).beam.moments().count)
beam, session = dk.Beam.gaussian(10_000, device="cpu"), Session()
session.beam, session.ring, session.cycle = beam, ring, session
del beam, ring, session
gc.collect()
"""
    assert output_of(script)[0] == "10000\n"


def test_a_long_run_shows_a_bar():
    with python(f"ring.track(dk.Beam(), {FOR_EVER})") as child:
        assert "tracking:" in child.stderr.read(20)
        child.send_signal(signal.SIGINT)
        assert "KeyboardInterrupt" in child.communicate(timeout=60)[1]
    assert output_of("ring.track(dk.Beam(), 10)")[1] == ""


def test_a_forked_child(device):
    """It has its own copy of an idle beam, unless that is on a GPU, but not of a busy one."""
    script = f"""
import os, threading
idle, busy = (dk.Beam.gaussian(999, {{"x": 1e-4}}, device={device!r}) for _ in range(2))
ring.track(idle)
running = threading.Event()
arguments = busy, {FOR_EVER}
options = dict(progress=lambda _: running.set())
threading.Thread(target=ring.track, args=arguments, kwargs=options, daemon=True).start()
running.wait()
if os.fork() == 0:
    ring["QF1"].k1 *= 1.001
    for beam in idle, busy, dk.Beam.gaussian(999):
        try:
            print(ring.track(beam).beam.turn)
        except dk.DriftkickError as error:
            print(type(error).__name__, "fork" in str(error))
else:
    print(os.wait()[1])
"""
    idle = "DeviceError True" if device.startswith("cuda") else "2"
    assert output_of(script)[0].splitlines() == [idle, "StateError True", "1", "0"]
