import re
from pathlib import Path

import pytest

import jetsmith.sim
from jetsmith.sim import DetectorSettings, load_card

CMS_TEXT = (Path(jetsmith.sim.card.__file__).with_name("cards") / "cms.toml").read_text("utf-8")


def test_a_card_needs_only_what_differs_from_its_base(tmp_path):
    (tmp_path / "strong.toml").write_text('base = "ATLAS"\nsolenoid.field = 6')
    (tmp_path / "mine.toml").write_text('base = "strong.toml"\n[v0]\nk_short_efficiency = 0.8')
    card, atlas = load_card(str(tmp_path / "mine.toml")), load_card("atlas")
    assert (card.solenoid.field, card.solenoid.radius, card.v0.k_short_efficiency) == (6, 1150, 0.8)
    assert (card.hcal, card.v0.max_radius) == (atlas.hcal, 500)
    for given in ("mine.toml", {"base": "mine.toml"}):
        assert DetectorSettings(card=given).relative_to(tmp_path).load_card() == card


def test_a_card_saved_on_windows_is_the_same_card(tmp_path):
    path = tmp_path / "card.toml"
    path.write_text(CMS_TEXT, encoding="utf-8-sig", newline="\r\n")
    assert load_card(str(path)) == load_card("cms")


def test_the_shipped_tower_grids():
    cms, atlas = load_card("cms"), load_card("atlas")
    assert cms.ecal.ring_edges[:2] == pytest.approx([0.0174, 0.0348])
    assert cms.hcal.ring_edges[-5:] == pytest.approx([4.175, 4.35, 4.525, 4.7, 5])
    assert atlas.hcal.ring_edges[25:31] == pytest.approx([2.6, 2.8, 3.0, 3.2, 3.3, 3.5])
    assert atlas.hcal.ring_cells[25:31] == [36, 18, 18, 18, 36, 18]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            'base = "cms"\n[solenoid]\nfeild = 2',
            "solenoid: unknown key 'feild'; did you mean 'field'",
        ),
        ('bse = "cms"', "did you mean 'base'"),
        ('base = "cmss"', "did you mean 'cms'"),
        ("base = 3", "base must be the name"),
        ('base = "card.toml"', "its own base"),
        ("[solenoid]\nfield = 2", 'begin with base = "cms"'),
        ('base = "cms"\nversion = 2', "version"),
        ('base = "cms"\nsolenoid.radius = 1.29', "solenoid.radius: should be greater"),
        ('base = "cms"\nsolenoid.radius = 1800', "must not fall"),
        ('base = "cms"\nsolenoid.field = nan', "solenoid.field"),
        ('base = "cms"\nin_flight.track_radius = true', "in_flight.track_radius"),
        ('base = "cms"\nv0.k_short_efficiency = 40', "less than or equal to 1"),
        ('base = "cms"\nmuons.efficiency.min_pt = [10, 20]', "1 lists (max_abs_eta) of 2 (min_pt)"),
        ('base = "cms"\ntracker.muon.efficiency.max_abs_eta = [2, 4]', "no resolution there"),
        ('base = "cms"\nhcal.towers = [{edges = [2, 1], phi_cells = 9}]', "1 follows 2"),
        ('base = "cms"\necal.towers = [{edges = [5], rings = 999, phi_cells = 99999}]', "at most"),
        ('base = "cms"\nb_tag.b = [0.7]', "each need 5 values"),
        ('base = "cms"\n[solenoid', "not valid TOML"),
    ],
)
def test_mistakes_in_a_card_are_named(tmp_path, text, message):
    (tmp_path / "card.toml").write_text(text)
    with pytest.raises(ValueError, match=re.escape(message)):
        load_card(str(tmp_path / "card.toml"))


def test_a_card_that_is_not_there():
    with pytest.raises(FileNotFoundError, match=r"no card mine\.toml"):
        load_card("mine.toml")
    with pytest.raises(ValueError, match="did you mean 'atlas'"):
        load_card("altas")
