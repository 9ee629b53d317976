import json

import hist
import numpy as np
import pytest
import uproot
import yaml
from boost_histogram.serialization import to_uhi
from numpy.testing import assert_allclose
from scipy import stats
from uhi.io.json import default

from command_line import invoke
from jetsmith import topics
from jetsmith.io import TableWriter

EDGES = np.array([0, 20, 25, 30, 35, 40, 45, 50, 55, 60, 70, 100]) + 0.5
PURE = np.diff([stats.poisson(30).cdf(EDGES), stats.poisson(50).cdf(EDGES)])
COUNTS = np.rint(np.array([[0.8, 0.2], [0.3, 0.7]]) @ PURE * 1e5)
SHARES = COUNTS / COUNTS.sum(axis=1, keepdims=True)
ERRORS = SHARES / COUNTS**0.5
NAMES = ("forward", "central")
BINS = range(len(EDGES) - 1)


def jetsmith(*words):
    return invoke("topics", *words)


def assert_as_the_counts(*files, scale=1, **options):
    [outcome] = topics.measure(*files, **options).outcomes.values()
    expected = topics.fit(*(topics.Histogram(EDGES, c, scale * c**0.5) for c in COUNTS))
    found = outcome.fit
    assert_allclose(
        [found.fractions, found.errors], [expected.fractions, expected.errors], rtol=1e-4
    )


def long_table(widths=1):
    values, errors = SHARES / widths, ERRORS / widths
    rows = [
        f"{name},{EDGES[i]},{EDGES[i + 1]},{values[s, i]},{errors[s, i]},{2 * errors[s, i]}"
        for s, name in enumerate(NAMES)
        for i in BINS
    ]
    return "\n".join(["region,n_low,n_high,fraction,stat_error,total_error", *rows]) + "\n"


def wide_table():
    rows = [",".join(map(str, [i, *EDGES[i : i + 2], *SHARES[:, i], *ERRORS[:, i]])) for i in BINS]
    return "\n".join([",low,high,forward,central,forward_err,central_err", *rows])


def hepdata(*samples):
    def cell(s, i):
        error = float(ERRORS[s, i])
        stat = {"label": "stat", "asymerror": {"plus": 1.5 * error, "minus": -0.5 * error}}
        systematic = {"label": "sys", "symerror": f"{300 * error / SHARES[s, i]}%"}
        return {"value": float(SHARES[s, i]), "errors": [stat, systematic]}

    bins = [{"low": float(EDGES[i]), "high": float(EDGES[i + 1])} for i in BINS]
    variables = [
        {
            "header": {"name": "1/N dN/dn"},
            "qualifiers": [{"name": "jet", "value": NAMES[s]}, {"name": "SQRT(S)", "value": 13000}],
            "values": [cell(s, i) for i in BINS],
        }
        for s in samples
    ]
    independent = [{"header": {"name": "n"}, "values": bins}]
    return {"independent_variables": independent, "dependent_variables": variables}


@pytest.fixture
def write(tmp_path):
    def written(name, content):
        text = content if isinstance(content, str) else yaml.safe_dump(content)
        (tmp_path / name).write_bytes(text.encode())
        return str(tmp_path / name)

    return written


@pytest.mark.parametrize(
    "text",
    [
        long_table(),
        long_table(widths=np.diff(EDGES)),
        wide_table(),
        wide_table().replace("\n", "\n#######\n", 3),
        "\n".join(wide_table().splitlines()[:1] + wide_table().splitlines()[:0:-1]),
        "\n".join(
            f"{row},{'100,200' if line else 'pt_low,pt_high'}" + "\n,,,1/N,,,GeV,GeV" * (not line)
            for line, row in enumerate(long_table().splitlines())
        ),
        "\ufeffMultiplicities;;\r\n\r\n"
        + long_table().upper().replace(",", ";").replace(".", ",").replace("\n", "\r\n")
        + ";;\r\n",
        "# a comment, with commas\n" + long_table().replace(",", "\t").replace("_", " "),
        long_table().replace("forward", "1").replace("central", "2"),
        "n low,n high,forward,central\n"
        + "\n".join(f"{EDGES[i]},{EDGES[i + 1]},{COUNTS[0, i]},{COUNTS[1, i]}" for i in BINS),
    ],
    ids=[
        "long",
        "densities",
        "wide",
        "ruled",
        "downwards",
        "units",
        "spreadsheet",
        "tabs",
        "numbered",
        "counts",
    ],
)
def test_csv(write, text):
    assert_as_the_counts(write("table.csv", text))


def test_the_errors_and_the_order_of_the_samples_can_be_chosen(write):
    path = write("table.csv", long_table())
    assert_as_the_counts(path, error="total_error", scale=2)
    swapped = topics.measure(path, first="central", second="Forward").outcomes[""].fit
    assert_allclose(swapped.fractions, [0.7, 0.2], atol=0.01)


def test_hepdata(write):
    assert_as_the_counts(write("both.yaml", hepdata(0, 1)))
    apart = write("a.yaml", hepdata(0)), write("b.json", json.dumps(hepdata(1)))
    assert_as_the_counts(*apart)
    assert_as_the_counts(*apart, error=["stat", "sys"], scale=10**0.5)


def test_covariances_and_correlations(write):
    table = write("table.csv", long_table())
    rows = [[",".join(map(str, row)) for row in np.diag((3 * own) ** 2)] for own in ERRORS]
    files = [write(f"{s}.csv", "\n".join(own)) for s, own in enumerate(rows)]
    assert_as_the_counts(table, covariance=files, scale=3)
    cells = [(i, j) for i in BINS for j in BINS if j <= i]
    axes = [{"values": [{"value": float(EDGES[cell[k]])} for cell in cells]} for k in (0, 1)]
    unit = [{"values": [{"value": int(i == j)} for i, j in cells]}]
    path = write("c.yaml", {"independent_variables": axes, "dependent_variables": unit})
    assert_as_the_counts(table, covariance=[path, path])


def test_stored_histograms(write, tmp_path):
    filled = {}
    for name, counts in zip(NAMES, COUNTS, strict=True):
        data = np.c_[counts, 4 * counts]
        filled[name] = hist.Hist(
            hist.axis.Variable(EDGES), storage=hist.storage.Weight(), data=data
        )
    with uproot.recreate(tmp_path / "h.root") as file:
        file.update(filled)
    stored = write("h.json", json.dumps({k: to_uhi(h) for k, h in filled.items()}, default=default))
    with TableWriter(tmp_path / "h.parquet") as writer:
        writer.write({"pt": np.ones(1)})
        writer.finish({}, filled)
    for path in (tmp_path / "h.root", tmp_path / "h.parquet", stored):
        assert_as_the_counts(*(f"{path}:{name}" for name in NAMES), scale=2)
        assert (
            "did you mean 'central'" in jetsmith(f"{path}:forward", "vs", f"{path}:centre").output
        )


def test_files_of_jets(jets, tmp_path):
    columns = {
        name: np.concatenate(getattr(jets, name))
        for name in ("score", "count", "eta", "weight", "quark")
    }
    columns["forward"] = np.repeat([1, 0], 40_000)
    columns |= dict.fromkeys(("pt", "phi", "mass"), np.ones(80_000))
    with TableWriter(path := tmp_path / "jets.root") as writer:
        writer.write(columns)
        writer.finish({})
    words = ["--observable", "score", "--first", "forward", "--show", "count", "--label", "quark"]
    slices = ["--slices", "eta", "--slice-edges", "0,0.3,0.6,1"]
    result = jetsmith(
        path, *words, *slices, "-o", tmp_path / "o.json", "--plot", tmp_path / "o.png"
    )
    assert result.exit_code == 0, result.output
    [stored] = json.loads((tmp_path / "o.json").read_text())["fits"]
    fit = topics.fit(*jets.score, weights=jets.weight)
    assert_allclose([stored["fractions"], stored["errors"]], [fit.fractions, fit.errors], rtol=1e-3)
    assert_allclose(
        stored["distributions"]["count"]["values"], fit.distributions(*jets.count).values, atol=1e-5
    )
    assert len(stored["slices"]["eta"]["fractions"]) == 3
    assert min(test["p_value"] for test in stored["independence"].values()) > 1e-3
    assert (tmp_path / "o.png").read_bytes().startswith(b"\x89PNG")
    apart = topics.measure(path, path, observable="score", first="forward", second="not forward")
    assert_allclose(apart.outcomes[""].fit.fractions, stored["fractions"])
    overlap = jetsmith(path, *words[:4], "--second", "eta > 0.5")
    assert "meet the conditions of both" in overlap.output


def test_the_atlas_multiplicities(public_data):
    path = public_data / "atlas-charged-multiplicity.csv"
    fits = [outcome.fit for outcome in topics.measure(path, trim=0.02).outcomes.values()]
    assert len(fits) == 14
    assert all("too alike" in fit.problem for fit in fits if fit.problem)
    assert [fit.problem for fit in fits[1:10]] == [None] * 9
    # Quarks have fewer tracks, lie further forward, and gain with pT.
    assert all(fit.rising for fit in fits[1:10])
    assert (np.diff([fit.fractions[0] for fit in fits[1:8]]) > 0).all()
    assert "not monotonic" in jetsmith(path).output


@pytest.mark.parametrize(
    ("name", "text", "words", "message"),
    [
        ("t.csv", long_table(), ["--error", "stats"], "did you mean 'stat_error'"),
        ("t.csv", long_table(), ["--first", "froward", "--second", "central"], "mean 'forward'"),
        ("t.csv", long_table(), ["--select", "pt > 1"], "does not apply to histograms"),
        ("t.csv", long_table().replace("central", "forward"), [], "which are the two samples"),
        (
            "t.csv",
            long_table().replace("central,35.5,40.5,", "central,35.5,40.5,x"),
            [],
            "line 17: 'x",
        ),
        (
            "t.csv",
            long_table().replace("central,35.5", "#"),
            ["--no-density"],
            "only one sample has the bin 35.5",
        ),
        ("t.csv", long_table().replace("central,35.5", "central,34.5"), [], "overlaps"),
        ("t.csv", long_table() + long_table().splitlines()[3], [], "twice"),
        ("t.csv", long_table(widths=3), [], "--density or --no-density"),
        ("t.csv", "n;a;b\n1;1,234;2,500\n2;3,000;5,100", ["--observable", "n"], "a decimal one"),
        ("t.csv", "a,b\n1,2\n", [], "bins' edges"),
        (
            "t.csv",
            "low,high,a,b\n#REF!,1,5,6\n1,2,7,8\n2,3,9,4",
            [],
            "line 2: '#REF!' is not a number",
        ),
        ("t.csv", "low,high,a,b\n0,1,9,8\n1,2,2 844,1 000\n2,3,3 100,4 000", [], "a is '2 844'"),
        ("t.csv", "", [], "columns' names"),
        ("t.yaml", "a: [", [], "not valid YAML"),
        ("t.yaml", "dependent_variables: [1]", [], "lacks the key 'independent_variables'"),
    ],
    ids=lambda given: "" if "\n" in given else None,
)
def test_mistakes_are_named(write, name, text, words, message):
    result = jetsmith(write(name, text), *words)
    assert (result.exit_code, message in result.output) == (1, True), result.output
