"""Fill a folder with a first corpus for each fuzzer: seed.py FOLDER"""

import shutil
import sys
from pathlib import Path

import at
import scipy.io

ROOT = Path(__file__).resolve().parents[2]
lattices, particles, packs = (Path(sys.argv[1]) / name for name in ("lattice", "particles", "pack"))
for folder, pattern in ((lattices, "line.*"), (particles, "beam-*.??[sv]"), (packs, "*.packed")):
    folder.mkdir(parents=True, exist_ok=True)
    for path in (ROOT / "tests/data").glob(pattern):
        shutil.copy(path, folder)
(particles / "madx").write_text('# title\n"X [m]";PX;Y;PY;T;PT;NUMBER\r\n1,5;0;0;0;1D-3;0,1;4\r\n')

for path in (ROOT / "tests/data/languages").iterdir():
    shutil.copy(path, lattices)

cell = at.load_lattice(ROOT / "examples/ring.json")
for index in (0, 6, 12):
    line = cell[index : index + 1]
    at.tilt_elem(line[0], 0.1)
    line.save(str(lattices / f"{index}.json"))
    line.save(str(lattices / f"{index}.mat"))
ring = scipy.io.loadmat(lattices / "6.mat")["RING"]
scipy.io.savemat(lattices / "packed.mat", {"RING": ring}, do_compression=True)
