"""`make reference`: writes the reference from the code, and the included parts of other pages.

A test checks that they are up to date.
"""

import inspect
import os
import re
import textwrap
from functools import cached_property
from importlib import import_module
from pathlib import Path

import typer.main

from jetsmith.batch import Summary
from jetsmith.cli import build_app
from jetsmith.jets.observables import CATALOGUE, OPTIONS
from jetsmith.support.settings import Settings

DOCS = Path(__file__).parents[1]
NOTICE = "<!-- Written by `make reference`: change the code, not this. -->"
END = "<!-- End of what it writes. -->"
WIDTH = 84

# Each module under the name that users write, with its home and the page that shows its use.
MODULES = {
    "io": ("io", "reading.md"),
    "emd": ("emd", "emd.md"),
    "sim": ("sim", "generating.md"),
    "sim.strange": ("sim.strange", "detector.md#strange-tagging-quantities"),
    "tagging": ("tagging", "tagging.md"),
    "train": ("train", "training.md"),
    "tagging.learned": ("tagging.learned", "learned-clustering.md"),
    "stats": ("stats", "evaluating.md"),
    "topics": ("stats.topics", "topics.md"),
    "calibration": ("calibration", "calibration.md"),
    "plots": ("plots", "tutorial.md#judge-a-tagger"),
    "studies": ("studies", "studies.md"),
}
LISTS = ("Parameters", "Attributes", "Returns", "Yields", "Raises")


def table(header, rows):
    def line(cells):
        return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"

    return "\n".join([line(header), "|" + "---|" * len(header), *map(line, rows)])


def fenced(language, text):
    return f"```{language}\n{text}\n```"


def prose(text, up):
    """Docstring text as Markdown, on a page that lies `up` from the manual's folder."""
    text = re.sub(r"(?<!`)docs/([\w/-]+\.md)", rf"[\1]({up}\1)", text.replace("``", "`"))
    paragraphs = re.split(r"\n\s*\n", text.strip("\n"))
    return "\n\n".join(fenced("pycon", p) if p.startswith(">>>") else p for p in paragraphs)


def entries(section, up):
    """A section of names with indented meanings, as a list."""
    for head, body in re.findall(r"^(\S.*)\n?((?:[ ]+.*\n?|\n)*)", section, re.M):
        names = ", ".join(f"`{name}`" for name in head.split(", "))
        meaning = prose(" ".join(body.split()), up)
        yield f"- {names}: {meaning}" if meaning else f"- {names}"


def docstring(thing, up):
    """A NumPy-style docstring as Markdown."""
    intro, *parts = re.split(r"^(\w+)\n-{4,}\n", inspect.getdoc(thing) or "", flags=re.M)
    blocks = [prose(intro, up)]
    for title, body in zip(parts[::2], parts[1::2], strict=True):
        blocks += [f"**{title}**"]
        blocks += ["\n".join(entries(body, up)) if title in LISTS else prose(body, up)]
    return "\n\n".join(blocks)


def summary(thing):
    return " ".join(inspect.getdoc(thing).split("\n\n")[0].split())


def plain(value):
    is_plain = isinstance(value, str | int | float | tuple | None) and len(repr(value)) < 60
    return repr(value).replace("'", '"') if is_plain else "..."


def signature(name, function):
    words = []
    for parameter in inspect.signature(function).parameters.values():
        if parameter.kind is parameter.KEYWORD_ONLY and not any(w[0] == "*" for w in words):
            words.append("*")
        if parameter.default is not parameter.empty:
            words.append(f"{parameter.name}={plain(parameter.default)}".replace(" ", "\0"))
        elif parameter.name not in ("self", "cls"):
            words.append(str(parameter.replace(annotation=parameter.empty)))
    text = textwrap.fill(f"{name}({', '.join(words)})", WIDTH, subsequent_indent="    ")
    return fenced("python", text.replace("\0", " "))


def members(kind):
    """A class's public methods and properties, with those of its bases within jetsmith."""
    found = {}
    for base in reversed(kind.__mro__):
        if base.__module__.startswith("jetsmith"):
            found |= vars(base)
    for name, member in found.items():
        if name == "__call__" or not name.startswith("_"):
            yield name, member.__func__ if isinstance(member, classmethod) else member


def describe_settings(kind):
    def default(field):
        if field.is_required():
            return "required"
        return "" if field.default_factory or field.default is None else f"`{plain(field.default)}`"

    rows = [(f"`{field.alias or key}`", default(field)) for key, field in kind.model_fields.items()]
    return ["**Keys:** " + ", ".join(" = ".join(filter(None, row)) for row in rows) + "."]


def describe_class(kind, up):
    """Its fields, unless the docstring lists them, and its documented properties and methods."""
    is_listed = re.search(r"^(Attributes|Parameters)$", inspect.getdoc(kind), re.M)
    fields = [] if is_listed else list(inspect.get_annotations(kind))
    listed, methods = [], []
    for name, member in members(kind):
        if isinstance(member, property | cached_property) and member.__doc__:
            listed.append(f"- `{name}`: {summary(member)}")
        elif inspect.isfunction(member) and member.__doc__:
            methods += [f"### `{kind.__name__}.{name}`", signature(name, member)]
            methods += [docstring(member, up)]
    blocks = ["**Fields:** " + ", ".join(f"`{name}`" for name in fields) + "."] if fields else []
    return blocks + (["**Properties**", "\n".join(listed)] if listed else []) + methods


def describe(prefix, name, thing, up):
    blocks = [f"## `{name}`"]
    if not inspect.isclass(thing):
        return [*blocks, signature(f"{prefix}.{name}", thing), docstring(thing, up)]
    if issubclass(thing, Settings):
        return [*blocks, docstring(thing, up), *describe_settings(thing)]
    if "Parameters\n" in inspect.getdoc(thing):  # users make these; others are handed to them
        blocks.append(signature(f"{prefix}.{name}", thing))
    return [*blocks, docstring(thing, up), *describe_class(thing, up)]


def public(module):
    """A module's functions, then its classes."""
    things = {name: getattr(module, name) for name in sorted(module.__all__)}
    callables = [(name, thing) for name, thing in things.items() if callable(thing)]
    return dict(sorted(callables, key=lambda item: inspect.isclass(item[1])))


def contents(things):
    rows = [(f"[`{name}`](#{name.lower()})", summary(thing)) for name, thing in things]
    return table(["name", "in short"], rows)


def python_page(title, prefix, things, intro, up):
    functions = [item for item in things.items() if not inspect.isclass(item[1])]
    blocks = [f"# {title}", NOTICE, *intro, *([contents(functions)] if len(functions) > 1 else [])]
    for name, thing in things.items():
        blocks += describe(prefix, name, thing, up)
    return blocks


def python_pages():
    on_top = public(import_module("jetsmith")) | {"Summary": Summary}
    rows = []
    for name, (home, guide) in MODULES.items():
        module = import_module(f"jetsmith.{home}")
        things = {key: thing for key, thing in public(module).items() if on_top.get(key) != thing}
        intro = [docstring(module, "../../"), f"[The manual](../../{guide}) shows its use."]
        page = f"python/{name.replace('.', '-')}.md"
        yield page, python_page(f"`js.{name}`", f"js.{name}", things, intro, "../../")
        rows.append((f"[`js.{name}`]({page})", summary(module)))
    intro = [
        "Everything is reached through `import jetsmith as js`. Units are GeV, mm and radians."
        " `threads` is by default every core that the job may use, and `progress` is a function"
        " to call with a stage, how much of it is done, and its total.",
        table(["module", "in short"], rows),
        "These functions and [`Tagger`](#tagger) are in `js` itself:",
    ]
    yield "python.md", python_page("Python API", "js", on_top, intro, "../")


def option_row(option):
    names = ", ".join([*sorted(option.opts, key=len), *option.secondary_opts])
    spelled = option.metavar if option.param_type_name == "argument" else names
    if option.param_type_name == "option" and not option.is_flag:
        spelled += f" {option.metavar}"
    meaning, _, default = option.help.partition(" [default: ")
    if option.required:
        default = "required"
    elif option.secondary_opts and option.default is not None:
        default = f"`{(option.opts if option.default else option.secondary_opts)[0]}`"
    elif option.default is not None and option.default is not False:
        default = f"`{option.default}`"
    return f"`{spelled}`", default.removesuffix("]"), meaning


def commands_page():
    program = typer.main.get_command(build_app())
    commands = {name: program.get_command(None, name) for name in program.list_commands(None)}
    rows = [(f"[`{name}`](#jetsmith-{name})", it.short_help) for name, it in commands.items()]
    blocks = ["# Commands", NOTICE, "`jetsmith COMMAND --help` prints the same."]
    blocks += [table(["command", "does"], rows)]
    for name, command in commands.items():
        arguments = [p for p in command.params if p.param_type_name == "argument"]
        options = [p for p in command.params if p not in arguments]
        words = [p.metavar if p.required else f"[{p.metavar}]" for p in arguments]
        words += [f"{min(p.opts, key=len)} {p.metavar}" for p in options if p.required]
        usage = fenced("text", " ".join(["jetsmith", name, *words, "[OPTIONS]"]))
        blocks += [f"## `jetsmith {name}`", usage, inspect.cleandoc(command.help)]
        blocks += [table(["option", "default", "meaning"], map(option_row, arguments + options))]
    return blocks


def observables_page(text):
    """The page with its table replaced."""
    rows = [
        (f"`{name}`", ", ".join(key for key in OPTIONS if key in entry.uses), entry.definition)
        for name, entry in CATALOGUE.items()
    ]
    before, after = text.split(NOTICE)[0], text.split(END)[1]
    return f"{before}{NOTICE}\n\n{table(['name', 'options', 'definition'], rows)}\n\n{END}{after}"


def anchor(heading):
    return re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")


def section(link):
    """The text under one heading of a page, with its links as seen from the manual's folder."""
    page, wanted = link.split("#")
    parts = re.split(r"^#{2,} (.+)\n", (DOCS / page).read_text("utf-8"), flags=re.M)
    text = dict(zip(map(anchor, parts[1::2]), parts[2::2], strict=True))[wanted]

    def moved(target):
        return os.path.normpath(Path(page).parent / target[0]) if target[0] else page

    return re.sub(r"(?<=\]\()(?!https?:)[^)#]*", moved, text.strip())


def with_inclusions(text):
    start = r"(<!-- Included by `make reference` from (\S+) -->)"
    return re.sub(
        f"{start}.*?{END}", lambda m: f"{m[1]}\n\n{section(m[2])}\n\n{END}", text, flags=re.S
    )


def pages():
    """The text of each generated file, by its path."""
    made = {"commands.md": commands_page(), **dict(python_pages())}
    texts = {DOCS / "reference" / name: "\n\n".join(blocks) + "\n" for name, blocks in made.items()}
    for name, rewrite in (("observables.md", observables_page), ("validation.md", with_inclusions)):
        texts[DOCS / name] = rewrite((DOCS / name).read_text("utf-8"))
    return texts


if __name__ == "__main__":
    for path, text in pages().items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")
