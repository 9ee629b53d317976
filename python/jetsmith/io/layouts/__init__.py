"""One module per kind of file. Which one a file is, its columns say."""

from jetsmith.io.layouts.base import Fields, Layout
from jetsmith.io.layouts.delphes import Delphes
from jetsmith.io.layouts.hepmc import HepMC
from jetsmith.io.layouts.jetclass import JetClass
from jetsmith.io.layouts.mapped import Mapped
from jetsmith.io.layouts.mod import MOD
from jetsmith.io.layouts.nanoaod import NanoAOD
from jetsmith.io.layouts.own import OwnEvents, OwnJets
from jetsmith.io.layouts.padded import EnergyFlow, TopTagging
from jetsmith.io.layouts.physlite import Physlite
from jetsmith.io.settings import InputSettings
from jetsmith.io.tables import Table

__all__ = ["Fields", "Layout", "recognise"]

_KNOWN: tuple[type[Layout], ...] = (
    OwnEvents,
    OwnJets,
    HepMC,
    NanoAOD,
    Physlite,
    Delphes,
    JetClass,
    MOD,
    EnergyFlow,
    TopTagging,
)


def recognise(table: Table, settings: InputSettings, stored: str | None) -> Layout:
    known = next((layout for layout in _KNOWN if layout.recognises(table)), None)
    if known is None:
        return Mapped(table, settings, stored)
    if settings.mappings:
        # A mapping onto a known layout must not lose its weights and event numbers.
        return Mapped(table, settings, stored, beneath=known(table, InputSettings(), None))
    return known(table, settings, stored)
