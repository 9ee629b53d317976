"""Parses the text of one HepMC event into a generator record in GeV and mm.

HepMC3's own reader takes a damaged number for zero and a cut event for the end of the file.
Here every number and every count in the event's header is checked.
"""

import re
from dataclasses import dataclass

import numpy as np

from jetsmith.io.columns import Array, Records

_MOMENTUM = ("px", "py", "pz", "energy", "mass")
_POSITION = ("vx", "vy", "vz", "vt")
_GEV = {b"GEV": 1.0, b"MEV": 1e-3}
_MM = {b"MM": 1.0, b"CM": 10.0}

_PARTICLE_LINES = re.compile(rb"\nP ([^\r\n]*)")
_VERTEX_LINES = re.compile(rb"\nV ([^\r\n]*)")
_KINDS_OF_LINES = re.compile(rb"\n([PV]) ")
# Version 3 lists a vertex's incoming particles, and gives its position only if it has moved.
_VERTICES_3 = re.compile(rb"\nV (-\d+) \S+ \[(\d*)[^\]\n]*\](?: @ ([^\r\n]*))?")


@dataclass(frozen=True)
class Event:
    number: int
    weight: float
    record: Records


@dataclass(frozen=True)
class _Particles:
    numbers: Array  # a row for each: PDG code, px, py, pz, energy, mass, status
    mothers: Array
    positions: Array


def parse_event(text: bytes, version: int) -> Event:
    """`text` starts with the line break before the event's E line."""
    text = text.partition(b"\nHepMC::")[0]
    header = _words(text, b"E")
    if version == 2:
        weights_at = 11 + int(header[10])  # after the random number generator's state
        weights = header[weights_at + 1 :][: int(header[weights_at])]
        particles = _version_2(text, vertex_count=int(header[7]))
    else:
        weights = _words(text, b"W")
        particles = _version_3(text, particle_count=int(header[2]), origin=header[4:])
    energy_unit, length_unit = [unit.upper() for unit in _words(text, b"U")] or (b"GEV", b"MM")
    if energy_unit not in _GEV or length_unit not in _MM:
        raise ValueError("its units are not GEV or MEV, and MM or CM")
    record = _record(particles, _GEV[energy_unit], _MM[length_unit])
    return Event(int(header[0]), float(weights[0]) if weights else 1.0, record)


def no_particles() -> Records:
    return _record(_Particles(np.empty((0, 7)), np.empty(0), np.empty((0, 4))), 1, 1)


def _record(particles: _Particles, gev: float, mm: float) -> Records:
    code, *momentum, status = particles.numbers.T
    whole = {"pdg_id": code, "status": status, "mother": particles.mothers}
    return Records(
        {name: values * gev for name, values in zip(_MOMENTUM, momentum, strict=True)}
        | {name: values.astype(np.int32) for name, values in whole.items()}
        | {name: x * mm for name, x in zip(_POSITION, particles.positions.T, strict=True)}
    )


def _version_2(text: bytes, *, vertex_count: int) -> _Particles:
    """Each V line is followed by its orphans, which come in from nowhere, and its products."""
    vertices = _numbers(_VERTEX_LINES.findall(text), 8)
    particles = _numbers(_PARTICLE_LINES.findall(text), 11)
    orphans, products = vertices[:, 6:].T
    is_vertex = np.frombuffer(b"".join(_KINDS_OF_LINES.findall(text)), dtype="S1") == b"V"
    followers = np.diff(np.flatnonzero(is_vertex), append=len(is_vertex)) - 1
    is_whole = np.array_equal(followers, orphans + products) and followers.sum() == len(particles)
    if len(vertices) != vertex_count or not is_whole:
        raise ValueError("it does not have the vertices and particles that it announces")
    order = np.argsort(particles[:, 0], kind="stable")
    particles, below = particles[order], np.repeat(np.arange(len(vertices)), followers)[order]
    barcodes, ends_at = vertices[below, 0], particles[:, 10]
    is_orphan = ends_at == barcodes
    mothers = np.where(is_orphan, -1, _first_row(ends_at, barcodes))
    positions = np.where(is_orphan[:, None], 0, vertices[below, 2:6])
    return _Particles(particles[:, 1:8], mothers, positions)


def _version_3(text: bytes, *, particle_count: int, origin: list[bytes]) -> _Particles:
    """Each P line names its parent: a vertex if negative, or else its only mother."""
    particles = _numbers(_PARTICLE_LINES.findall(text), 9)
    if len(particles) != particle_count or np.any(particles[:, 0] != np.arange(len(particles)) + 1):
        raise ValueError(f"it has {len(particles)} of {particle_count} particles, or not in order")
    vertices = _VERTICES_3.findall(text)
    # The last row stands for "no vertex".
    table = _numbers([b"%s %s %s" % (v, m or b"0", at or b"0 0 0 0") for v, m, at in vertices], 6)
    table = np.vstack([table, np.zeros(6)])
    parents = particles[:, 1]
    vertex = np.where(parents < 0, _first_row(table[:-1, 0], parents), -1)
    mothers = np.where(parents < 0, table[vertex, 1], parents).astype(np.int64) - 1
    if np.any((mothers < -1) | (mothers >= particle_count)):
        raise ValueError("a particle's mother does not exist")
    start = _numbers([b" ".join(origin)], 4)[0] if origin else np.zeros(4)
    return _Particles(particles[:, 2:], mothers, _inherited(table[vertex, 2:], mothers, start))


def _inherited(positions: Array, mothers: Array, start: Array) -> Array:
    """Give a particle without a position that of its nearest ancestor with one, or `start`."""
    source = np.append(np.where(positions.any(axis=1), np.arange(len(mothers)), mothers), -1)
    for _ in range(len(source).bit_length()):  # each step doubles the generations looked back
        source = source[source]
    inherited: Array = np.vstack([positions, start])[source[:-1]]
    return inherited


def _first_row(keys: Array, wanted: Array) -> Array:
    """The first row at which `keys` holds each wanted value, or -1."""
    values, rows = np.unique(np.append(keys, np.inf), return_index=True)
    found = np.searchsorted(values, wanted).clip(max=len(values) - 1)
    return np.where(values[found] == wanted, rows[found], -1)


def _words(text: bytes, kind: bytes) -> list[bytes]:
    """What follows the letter on the first line of a kind."""
    line = re.search(rb"\n%s ([^\n]*)" % kind, text)
    return line[1].split() if line else []


def _numbers(lines: list[bytes], columns: int) -> Array:
    if not any(lines):
        return np.empty((0, columns))
    return np.loadtxt(lines, usecols=range(columns), ndmin=2, comments=None, encoding="ascii")
