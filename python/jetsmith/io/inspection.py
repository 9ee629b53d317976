"""Says what a file holds, in the comments of an analysis that runs on it."""

import json
import re
import textwrap
from collections.abc import Iterable, Mapping
from typing import Any

from jetsmith.io.description import read_description
from jetsmith.io.guessing import guess_settings
from jetsmith.io.layouts.mapped import Mapped
from jetsmith.io.paths import expand_inputs
from jetsmith.io.settings import InputSettings
from jetsmith.io.source import Source, open_source
from jetsmith.jets.definition import read_info

_MOST_NAMES = 40
_MOST_COPIED = 3
_OBSERVABLES = ["multiplicity", "ptd", "d2"]
_OBSERVABLES_WITH_RADIUS = ["tau21", "tau32"]


def inspect(
    path: str, *, tree: str | None = None, stored: str | None = None, everything: bool = False
) -> str:
    """Return the TOML text. Long lists of names are cut short, unless `everything` is asked for."""
    path = expand_inputs(path)[0]
    given: dict[str, Any] = {"tree": tree} if tree else {}
    with open_source(path, InputSettings.parse(given), stored) as source:
        lines = _summary(source, None if everything else _MOST_NAMES)
        lines += _comment(f"warning: {source.doubt}") if source.doubt else []
        if not isinstance(source.reader, Mapped):
            return "\n".join([*lines, *_analysis(source, given, stored), ""])
        guessed = guess_settings(source.table)
    if not guessed:
        advice = "No branches look like momenta. Name them under [input.particles], as in"
        example = _comment('pt = "BRANCH", eta = "BRANCH", phi = "BRANCH", mass = "BRANCH".')
        return "\n".join([*lines, "#", *_comment(advice), *example, ""])
    lines += ["#", *_comment("The mapping, units and weight below are guesses: check them.")]
    with open_source(path, InputSettings.parse(given | guessed)) as source:
        return "\n".join([*lines, *_analysis(source, given | guessed, None), ""])


def _summary(source: Source, limit: int | None) -> list[str]:
    layout, held = source.reader, source.holds
    rows = "jets" if layout.one_jet else "events"
    lines = _comment(source.path)
    lines += _comment(f"{source.layout}; {source.table.container}; {source.entries:,} {rows}")
    if description := read_description(source.table):
        lines += _comment(f"format version {description.format_version}")
    lines.append("#")
    chosen = {"particles": layout.particle_name, "jets": layout.jet_name}
    main = [name for name in held if name.partition(".")[0] in chosen]
    for name in main:
        if name != "particles" or not layout.one_jet:
            title = name if chosen.get(name) in (None, "", name) else f"{name} ({chosen[name]})"
            fields = ["momentum", *held[name]] if name != "jets.vertices" else ["yes"]
            lines += _listing(title, fields, limit)
    if "particles" in held and source.only_jets:
        lines += _comment("The file has only its jets' constituents, not whole events to cluster.")
    for title, names in (("particles", layout.particle_choices), ("stored", layout.jet_choices)):
        lines += _listing(f"choices for {title}", names if len(names) > 1 else [], limit)
    lines += _listing("other collections", [name for name in held if name not in main], limit)
    return lines + _listing("branches", _other_branches(source), limit)


def _other_branches(source: Source) -> list[str]:
    """All of an unknown layout's branches; of a known one's, those with one number per event."""
    table = source.table
    if isinstance(source.reader, Mapped):
        return [name + "[]" * (table.depth(name) or 0) for name in table.after("")]
    if source.reader.one_jet:
        return []
    counters = re.compile(r"n[A-Z]\w*|\w+_size")
    return [n for n in table.names if source.reader.is_per_event(n) and not counters.fullmatch(n)]


def _analysis(source: Source, settings: Mapping[str, Any], stored: str | None) -> list[str]:
    jets: dict[str, Any]
    if not (stored or source.only_jets):
        jets = {"algorithm": "antikt", "radius": 0.4, "min_pt": 20}
        jets["observables"] = _OBSERVABLES + _OBSERVABLES_WITH_RADIUS
    elif "jets" in source.holds:
        jets = {"stored": source.reader.jet_name} | _for_stored_jets(source)
    else:
        return ["#", *_comment("The file has neither particles nor jets to analyse.")]
    return _table("input", settings) + _table("jets", jets)


def _for_stored_jets(source: Source) -> dict[str, Any]:
    jets = source.read(0, 0, ["jets.*"]).jets
    numbers = [name for name in source.holds["jets"] if jets[name].ndim == 2]
    labels = [name for name in numbers if name.lower().startswith(("label", "is_", "hard_pid"))]
    options: dict[str, Any] = {"branches": labels or numbers[:_MOST_COPIED]} if numbers else {}
    if "jets.constituents" in source.holds:
        has_radius = read_info(jets).radius is not None
        options["observables"] = _OBSERVABLES + _OBSERVABLES_WITH_RADIUS * has_radius
    return options


def _table(name: str, values: Mapping[str, Any]) -> list[str]:
    inner = {key: value for key, value in values.items() if isinstance(value, dict)}
    # JSON's strings, numbers and lists are TOML's too.
    lines = [
        f"{k} = {json.dumps(v, ensure_ascii=False)}" for k, v in values.items() if k not in inner
    ]
    lines = ["", f"[{name}]", *lines] if lines else []
    return lines + [line for key, table in inner.items() for line in _table(f"{name}.{key}", table)]


def _listing(title: str, names: Iterable[str], limit: int | None) -> list[str]:
    names = list(names)
    shown = names[:limit]
    if len(shown) < len(names):
        shown.append(f"and {len(names) - len(shown)} more (--all lists them)")
    return _comment(f"{title}: {', '.join(shown)}") if names else []


def _comment(text: str) -> list[str]:
    printable = "".join(letter if letter.isprintable() else "?" for letter in text)
    return textwrap.wrap(
        printable,
        100,
        initial_indent="# ",
        subsequent_indent="#     ",
        break_long_words=False,
        break_on_hyphens=False,
    )
