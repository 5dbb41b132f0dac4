"""Builds a proton ring, and scans a tune knob across the third-order resonance."""

import numpy as np

import driftkick as dk

CELLS = 8

gap = dk.drift("gap", 1.25)
dipole = dk.bend("dipole", 3, np.pi / CELLS, rectangular=True)
pipe = dk.Aperture.ellipse(0.06, 0.04)
cell = [
    [dk.quadrupole("qf", 0.5, k1=0.52, aperture=pipe), gap, dipole, gap],
    [dk.quadrupole("qd", 0.5, k1=-0.50, aperture=pipe), gap, dipole, gap],
]
ring = dk.Lattice(
    [dk.multipole("sextupole", [0, 0, 1.0]), cell * CELLS], particle="proton", energy=1.4e9
)
ring.fit(["qf", "qd"], tune=(2.29, 1.84))
print(ring.optics())

# A knob that raises the horizontal tune by its value, and leaves the vertical one.
step = ring.copy().fit(["qf", "qd"], tune=(2.30, 1.84))
per_tune = (step.after - step.before) / 0.01
knob = ring.knob({("qf", "k1"): per_tune[0], ("qd", "k1"): per_tune[1]})

print("\ntune x   survivors")
for change in np.linspace(0, 0.08, 9):
    knob.value = change
    beam = dk.Beam.matched(ring, 1000, emittance=4e-6)
    ring.track(beam, turns=1000)
    print(f"{ring.tunes()[0]:.4f}   {beam.alive.mean():.1%}")
