"""Follows a page of the manual as a reader would. CONTRIBUTING.md gives the rules."""

import glob
import re
import shlex
import subprocess
import tomllib
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import awkward as ak
import numpy as np
import typer.main
from typer.testing import CliRunner

import jetsmith as js
from jetsmith.cli import build_app

ROOT = Path(__file__).parents[2]
MOST_EVENTS = 50
PLAIN = {
    "jets": {"radius": 1.0, "min_pt": 350},
    "groom": {"trimmed": {"method": "trim"}, "sd": {"method": "soft_drop"}},
}
BLOCK = re.compile(r"^(<!-- not run: [^\n]+ -->\n)?```(python|sh|toml)\n(.*?)^```", re.M | re.S)


@dataclass(frozen=True)
class Block:
    language: str
    text: str
    line: int
    runs: bool

    @property
    def file(self):
        named = re.match(r"# (\S+\.toml)\n", self.text)
        return named[1] if named and self.language == "toml" else None


def blocks_of(page):
    text = page.read_text("utf-8")
    return [
        Block(found[2], found[3], text.count("\n", 0, found.start(3)), runs=not found[1])
        for found in BLOCK.finditer(text)
    ]


class Reader:
    """Works in the current folder. `names` are what the page's Python may take as given.

    `analyses` says what to lay a TOML block over, and its input, by a word of its first line.
    """

    def __init__(self, page, request):
        self.page, self.request = page, request
        self.names = {"js": js, "np": np, "ak": ak}
        self.analyses = {}
        self._outputs = (f"fragment-{number}.root" for number in count())

    def follow(self):
        blocks = blocks_of(self.page)
        for block in (block for block in blocks if block.file and block.runs):
            Path(block.file).write_text(block.text, "utf-8")
            users = [other for other in blocks if other.language != "toml" and other.runs]
            assert any(block.file in user.text for user in users), f"nothing runs {block.file}"
        for block in blocks:
            try:
                getattr(self, f"_{block.language}")(block)
            except Exception as error:
                error.add_note(f"in the example at {self.page}:{block.line}")
                raise

    def _python(self, block):
        code = compile("\n" * block.line + block.text, self.page, "exec")
        if block.runs:
            exec(code, self.names)

    def _toml(self, block):
        tables = tomllib.loads(block.text)
        if block.runs and not block.file:
            own = (its for key, its in self.analyses.items() if key in block.text.split("\n")[0])
            base, source = next(own, (PLAIN, "events.root"))
            js.run(overlaid(base, tables), source, next(self._outputs))

    def _sh(self, block):
        for line in block.text.replace("\\\n", " ").splitlines():
            match shlex.split(line, comments=True):
                case ["jetsmith", *words] if block.runs:
                    run_jetsmith(words)
                case ["jetsmith", command, *words]:
                    program = typer.main.get_command(build_app())
                    program.get_command(None, command).make_context(command, words)
                case ["cat" | "(cat" | "cp" | "echo" | "ls" | "mkdir", *_] if block.runs:
                    subprocess.run(["bash", "-c", line], check=True)
                case ["make", target, *_]:
                    assert f"\n{target}:" in (ROOT / "Makefile").read_text("utf-8"), line
                case ["python", script, *_] if script.endswith(".py"):
                    assert (ROOT / script).exists(), line


def overlaid(base, tables):
    """`tables`, with the other tables and taggers' keys of `base`."""
    taggers = {
        name: base.get("taggers", {}).get(name, {}) | keys
        for name, keys in tables.get("taggers", {}).items()
    }
    return base | tables | ({"taggers": taggers} if taggers else {})


def run_jetsmith(words):
    """In this process, which saves a second of imports for each command."""
    words = [path for word in words for path in sorted(glob.glob(word)) or [word]]  # noqa: PTH207
    if "-n" in words:
        words[words.index("-n") + 1] = str(MOST_EVENTS)
    *words, _, output = words if ">" in words else [*words, ">", "printed.txt"]
    result = CliRunner().invoke(build_app(), words, catch_exceptions=False)
    assert result.exit_code == 0, f"jetsmith {shlex.join(words)}\n{result.output}"
    Path(output).write_text(result.stdout, "utf-8")
