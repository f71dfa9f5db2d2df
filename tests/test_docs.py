"""The manual is run as a reader would run it, and its links are followed."""

import doctest
import inspect
import re
import runpy
import shlex
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pytest

import mifuzzy
from mifuzzy.cli import main

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ mifuzzy (.*)", re.MULTILINE)
LINK = re.compile(r"""(?:\]\(|<img src=")(?!https?:)([^)"#]*)#?([^)"]*)""")


def text_of(page):
    return page.read_text(encoding="utf-8")


def runnable_blocks(page):
    """Yield each block's language and code, which keeps its line numbers for tracebacks."""
    text = text_of(page)
    for block in BLOCK.finditer(text):
        language, code = block.groups()
        if language in ("python", "pycon") or (language == "console" and COMMAND.search(code)):
            yield language, "\n" * text.count("\n", 0, block.start(2)) + code


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", text_of(page)), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def name_of(page):
    return page.name


@pytest.mark.filterwarnings("ignore:FigureCanvasAgg is non-interactive")
@pytest.mark.parametrize("page", [p for p in PAGES if any(runnable_blocks(p))], ids=name_of)
def test_the_code_of_a_page_runs_in_order(page, tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    request.addfinalizer(lambda: plt.close("all"))
    names = {"__name__": "__main__"}
    for language, code in runnable_blocks(page):
        if language == "python":
            exec(compile(code, page, "exec"), names)
        elif language == "pycon":
            check_docstring_example(code, page)
        else:
            for line in COMMAND.findall(code.replace("\\\n", " ")):
                assert main(shlex.split(line, comments=True)) == 0, line


def check_docstring_example(code, page):
    names = {"np": np} | {name: getattr(mifuzzy, name) for name in mifuzzy.__all__}
    example = doctest.DocTestParser().get_doctest(code, names, page.name, str(page), 0)
    assert doctest.DocTestRunner(verbose=False).run(example).failed == 0


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_and_pictures_resolve(page):
    broken = []
    for path, anchor in LINK.findall(BLOCK.sub("", text_of(page))):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{path}#{anchor}".rstrip("#"))
    assert broken == []


def test_the_readme_leads_to_every_page():
    linked = {ROOT / path for path, _ in LINK.findall(text_of(ROOT / "README.md"))}
    assert [page.name for page in ROOT.glob("docs/*.md") if page not in linked] == []


@pytest.fixture(scope="module")
def builder():
    return runpy.run_path(str(ROOT / "docs" / "build_api.py"))


def test_the_api_reference_is_current(builder):
    assert text_of(ROOT / "docs" / "api.md") == builder["page"](), "Run `make docs`."


def test_every_public_estimator_and_function_has_an_example(builder):
    """The examples run as the blocks of the API reference."""
    docstrings = {
        name: thing.__doc__
        for name, thing in builder["public_names"](mifuzzy)
        if not inspect.isclass(thing) or hasattr(thing, "fit")
    }
    assert {"AutoRuleClassifier", "read_bags", "plot.rules"} <= docstrings.keys()
    example = re.compile(r"Examples\s+-+\s+>>> ")
    assert [name for name, text in docstrings.items() if not example.search(text)] == []


def test_the_manual_names_every_option_of_every_command(capsys):
    page = text_of(ROOT / "docs" / "commands.md")
    named = set(re.findall(r"--([\w-]+)", page))

    def help_of(*command):
        assert main([*command, "--help"]) == 0
        return capsys.readouterr().out

    listed = re.findall(r"^. ([a-z]+)  ", help_of(), re.MULTILINE)
    assert "fit" in listed
    assert sorted(re.findall(r"^## ([a-z]+)$", page, re.MULTILINE)) == sorted(listed)
    for command in listed:
        options = set(re.findall(r"^. [ *]*--([\w-]+)", help_of(command), re.MULTILINE))
        assert options or command == "demo"
        assert {o for o in options if not {o, f"no-{o}"} & named} == set(), command
