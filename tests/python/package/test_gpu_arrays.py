"""A beam's arrays in CuPy and PyTorch. These need a GPU."""

import gc

import numpy as np
import pytest
from package_support import load, output_of
from support import devices, sample

import driftkick as dk

pytestmark = pytest.mark.skipif("cuda:0" not in devices(), reason="there is no GPU")

DRIFT = dk.Lattice(dk.drift("D", 2))
SPIN = """extern "C" __global__ void spin() {
    for (long long began = clock64(); clock64() - began < 200000000;);
}"""


class Cupy:
    def __init__(self, way):
        self.library = cupy = pytest.importorskip("cupy")
        self.share = getattr(cupy, way)
        self.address = lambda array: array.data.ptr
        self.host = cupy.asnumpy
        self.stream = lambda: cupy.cuda.Stream(non_blocking=True)
        self.delay = lambda: cupy.RawKernel(SPIN, "spin")((1,), (1,), ())


class Torch:
    def __init__(self, way):
        self.library = torch = pytest.importorskip("torch")
        self.share = getattr(torch, way)
        self.address = torch.Tensor.data_ptr
        self.host = lambda tensor: tensor.cpu().numpy()
        self.stream = lambda: torch.cuda.stream(torch.cuda.Stream())
        self.delay = lambda: torch.cuda._sleep(200_000_000)


@pytest.fixture(params=["Cupy.asarray", "Cupy.from_dlpack", "Torch.as_tensor", "Torch.from_dlpack"])
def peer(request):
    name, way = request.param.split(".")
    return globals()[name](way)


def test_memory_is_shared(peer):
    beam = dk.Beam(sample(100), device="cuda")
    block, px, causes = map(peer.share, (beam.coordinates, beam.px, beam.lost_cause))
    assert (
        peer.address(px) == peer.address(block) + 800 == beam.px.__cuda_array_interface__["data"][0]
    )
    block[:] = 0
    px[:2] = 1e-3
    px[2] = 5
    DRIFT.track(beam)
    assert list(peer.host(block)[0, :2]) == [2e-3, 2e-3]
    assert list(peer.host(causes)[:4]) == [0, 0, 2, 0]
    assert np.array_equal(peer.host(peer.share(beam.lost_turn)), beam.lost_turn.get())


def test_memory_lives_as_long_as_its_last_user(peer):
    free = pytest.importorskip("cupy").cuda.runtime.memGetInfo
    with dk.Beam.gaussian(2e7, mean={"x": 0.5}, device="cuda") as beam:
        x = peer.share(beam.x)
    del beam
    gc.collect()
    with dk.Beam.gaussian(2e7, device="cuda"):
        assert list(peer.host(x[-2:])) == [0.5, 0.5]
    before = free()[0]
    del x
    assert free()[0] - before > 5e8  # of 1.1e9; other tests use the card too


def test_work_on_another_stream_comes_first(peer):
    beam = dk.Beam.gaussian(1000, device="cuda")
    DRIFT.track(beam)
    for count in 1, 2, 3:  # the first compiles, and so waits anyway
        with peer.stream():
            px = peer.share(beam.px)
            peer.delay()
            px += 1e-3
            del px
            DRIFT.track(beam)
            assert peer.host(peer.share(beam.x))[-1] == pytest.approx(1e-3 * count * (count + 1))


def test_a_beam_from_arrays_on_the_gpu(peer):
    block = peer.share(dk.Beam(sample(10), device="cuda").coordinates)
    for device in "cpu", "cuda":
        beam = dk.Beam(block[:, ::2], device=device)
        beam.y = block[0, :5]
        assert np.array_equal(beam.table().x, sample(10)[0, ::2])
        assert np.array_equal(beam.table().y, sample(10)[0, :5])


def test_nothing_is_copied_in_silence():
    x = dk.Beam(x=[1, 2], device="cuda").x
    with pytest.raises(TypeError, match=r"\.get\(\)"):
        np.asarray(x)
    with pytest.raises((RuntimeError, BufferError), match="device"):
        np.from_dlpack(x)
    assert list(np.from_dlpack(x, device="cpu")) == [1, 2]


def test_a_copy_to_the_host_can_be_refused():
    x = dk.Beam(x=[1, 2], device="cuda").x
    with pytest.raises(BufferError):
        np.from_dlpack(x, device="cpu", copy=False)


def test_an_automatic_beam_comes_back_to_its_views():
    ring, sizes = load(), {"x": 1e-4}
    beam, twin = (dk.Beam.gaussian(5e5, sizes, device=device) for device in ("auto", "cuda"))
    ring.track(beam, 300)
    assert beam.device == "cuda:0"
    x = beam.x
    ring.track(beam, 300)
    ring.track(twin, 600)
    assert beam.device.startswith("cpu")
    assert np.array_equal(x, twin.x.get())
    del x
    assert ring.track(beam, 300).beam.device == "cuda:0"


def test_leaving_while_the_gpu_wakes():
    script = """
def stop(fraction):
    raise SystemExit
ring.track(dk.Beam.gaussian(20_000), 1e6, progress=stop)
"""
    assert output_of(script) == ("", "")
