"""The common elements. Lengths are in m and strengths are MAD's; `fields` are any of Element's."""

import math
from collections.abc import Sequence
from typing import Any

from ._c import ffi, lib
from .element import Element


def marker(name: str, **fields: Any) -> Element:
    return Element("marker", name, **fields)


def monitor(name: str, **fields: Any) -> Element:
    """A marker at which recording costs least."""
    return Element("monitor", name, **fields)


def drift(name: str, length: float, **fields: Any) -> Element:
    return Element("drift", name, length, **fields)


def quadrupole(name: str, length: float, k1: float, **fields: Any) -> Element:
    """A positive k1 [1/m^2] focuses in x."""
    return Element("magnet", name, length, k1=k1, **fields)


def sextupole(name: str, length: float, k2: float, **fields: Any) -> Element:
    """k2 [1/m^3] is twice AT's H."""
    return Element("magnet", name, length, k2=k2, **fields)


def octupole(name: str, length: float, k3: float, **fields: Any) -> Element:
    return Element("magnet", name, length, k3=k3, **fields)


def bend(
    name: str, length: float, angle: float, rectangular: bool = False, **fields: Any
) -> Element:
    """Bends by `angle` [rad] over the arc `length`. Its faces are parallel if `rectangular`."""
    shape = lib.dk_element_rectangular_bend if rectangular else lib.dk_element_sector_bend
    element = Element.__new__(Element)
    element._build(shape(ffi.NULL, length, angle), name=name, **fields)
    return element


def multipole(
    name: str, knl: Sequence[float] = (), ksl: Sequence[float] = (), **fields: Any
) -> Element:
    """A thin one, from its integrated normal and skew strengths, dipole first."""
    normal, skew = ([k / math.factorial(n) for n, k in enumerate(ks)] for ks in (knl, ksl))
    return Element("thin_magnet", name, normal=normal, skew=skew, **fields)


def corrector(
    name: str, length: float = 0, hkick: float = 0, vkick: float = 0, **fields: Any
) -> Element:
    """The kicks add to px and py."""
    return Element("corrector", name, length, kick=(hkick, vkick), **fields)


def solenoid(name: str, length: float, ks: float, **fields: Any) -> Element:
    """ks = Bs / (B rho) [1/m]."""
    return Element("solenoid", name, length, solenoid=ks, **fields)


def cavity(
    name: str, voltage: float, frequency: float, length: float = 0, **fields: Any
) -> Element:
    """[V] and [Hz]. With no lag, zeta = 0 is stable above transition."""
    return Element("cavity", name, length, voltage=voltage, frequency=frequency, **fields)
