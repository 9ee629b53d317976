import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jetsmith.support.expressions import MAX_CHARACTERS, Expression
from jetsmith.support.settings import Settings

X = np.array([0.5, 2.0, -3.0], dtype=np.float32)
N = np.array([1, 2, 7], dtype=np.uint8)
FLAG = np.array([True, False, True])
VALUES = {"x": X, "n": N, "flag": FLAG, "met.pt": 10 * X}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1 + 2 * x ** 2 / 4", [1.125, 3, 5.5]),
        ("-x ** 2", [-0.25, -4, -9]),
        ("n - 2", [-1, 0, 5]),
        ("n % 2 + n // 2", [1, 1, 4]),
        ("flag + flag", [2, 0, 2]),
        ("0 < x < 1", [True, False, False]),
        ("x > 0 and not flag or n == 7", [False, True, True]),
        ("x > 0 && !flag || n != 1", [False, True, True]),
        ("(x > 0) & ~flag | (n == 7)", [False, True, True]),
        ("where(x > 0, log(x), 0)", [np.log(0.5), np.log(2), 0]),
        ("clip(met.pt, -1, 10)", [5, 10, -1]),
        ("max(x, 1) * min(n, 2)", [1, 4, 2]),
        ("bit(n, 1)", [False, True, True]),
        ("delta_phi(x, 3)", [-2.5, -1, 2 * np.pi - 6]),
        ("sqrt(x) / 0", [np.inf, np.inf, np.nan]),
        ("  x\r\n\t+ pi ", X.astype(float) + np.pi),
        ("9 ** 9 ** 9 ** 9", np.inf),
        ("1" + "0" * 400, np.inf),
        ("+".join(["x"] * 900), 900 * X),
    ],
    ids=lambda value: str(value)[:30],
)
def test_values(text, expected):
    np.testing.assert_allclose(Expression(text).evaluate(VALUES), expected)


def test_nan_fails_a_condition():
    assert Expression("log(x)").holds(VALUES).tolist() == [True, True, False]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("x +", "invalid syntax"),
        ("x = 1", "== compares"),
        ("x ^ 2", r"\*\*"),
        ("x > 1 & n < 2", "write 'and'"),
        ("n & 2", r"bit\(x, n\)"),
        ("sqr(x)", "did you mean 'sqrt'"),
        ("falg", "did you mean 'flag'"),
        ("log(x, 2)", "takes 1"),
        ("x # comment\n + 1", "'#'"),
        ("open('file')", "no meaning"),
        ("x.__class__", "unknown name"),
        ("x.sum()", "only numbers"),
        ("x[0]", "only numbers"),
        ("[n for n in x]", "only numbers"),
        ("x in n", "only numbers"),
        ("1j", "only numbers"),
        ("(" * 4000 + "x" + ")" * 4000, "nested"),
        ("-" * 9000 + "x", "nested"),
        ("x" * (MAX_CHARACTERS + 1), "characters"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_faults_name_their_cause(text, message):
    with pytest.raises(ValueError, match=message):
        Expression(text).evaluate(VALUES)


WORDS = "x|n|flag|1|2.5|+|-|*|**|/|%|(|)|,|.|<|==|&|~|and|not|if|else|log|where|[|]|:|\0|é"


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(WORDS.split("|")), max_size=8))
def test_any_text_gives_values_or_a_value_error(words):
    try:
        result = Expression(" ".join(words)).evaluate(VALUES)
    except ValueError:
        return
    assert result.shape in [(), (3,)]


def test_it_travels_in_settings_and_to_workers():
    class Cut(Settings):
        where: Expression

    cut = Cut.parse({"where": "x > 1"})
    assert Cut.model_validate_json(cut.model_dump_json()) == cut
    assert pickle.loads(pickle.dumps(cut.where)) == cut.where
    with pytest.raises(ValueError, match=r"where: .*must be text"):
        Cut.parse({"where": 3})


def test_event_numbers_are_exact_in_all_64_bits():
    columns = {"event": np.array([2**63 + 1, 2**63 + 2, 5], np.uint64)}
    for text, expected in [
        ("event % 2 == 1", [True, False, True]),
        ("event // 2 % 2 == 1", [False, True, False]),
        ("bit(event, 63)", [True, True, False]),
        ("event == 9223372036854775809", [True, False, False]),
    ]:
        assert Expression(text).holds(columns).tolist() == expected
    with pytest.raises(ValueError, match="would be rounded"):
        Expression("(event + 1) % 2 == 0").holds(columns)
