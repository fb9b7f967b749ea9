"""Reads a report's Markdown tables, and typesets its LaTeX files."""

import re
import subprocess
from pathlib import Path


def read_markdown_table(name):
    """Returns the text of each cell of out/tables/NAME.md, keyed by (block, row name, column)."""
    header, _, *rows = [
        line.strip("| ").split(" | ")
        for line in Path(f"out/tables/{name}.md").read_text().split("\n")
        if line.startswith("|")
    ]
    cells, block = {}, ""
    for row_name, *values in rows:
        block = block if values else row_name.strip("*")
        cells |= {(block, row_name, column): value for column, value in zip(header[1:], values)}
    return cells


def capture_stdout(*command, check=True):
    return subprocess.run(command, capture_output=True, text=True, errors="replace", check=check).stdout


def typeset(body, engine="pdflatex", preamble=""):
    """Typesets `body` as paper.pdf, a two-column article, and returns the log of the second pass."""
    Path("paper.tex").write_text(
        rf"\documentclass[twocolumn]{{article}}\usepackage{{booktabs,graphicx}}{preamble}"
        rf"\begin{{document}}{body}\end{{document}}"
    )
    for _ in range(2):
        log = capture_stdout(engine, "-halt-on-error", "-no-shell-escape", "paper.tex", check=False)
    return log


def typeset_and_check(body):
    """Typesets `body` with pdflatex, and returns the PDF's text.

    Asserts that there is no warning, that all fonts are embedded and not Type 3, and that no text is below 7 pt.
    """
    log = typeset(body)
    assert "Output written" in log and not re.search("Overfull|Underfull|[Ww]arning", log), log
    fonts = capture_stdout("pdffonts", "paper.pdf").splitlines()[2:]
    assert all(font.split()[-5] == "yes" and "Type 3" not in font for font in fonts)
    font_sizes = re.findall(
        r'<fontspec id="\d+" size="(\d+)"',
        capture_stdout("pdftohtml", "-xml", "-stdout", "-i", "-zoom", "3", "paper.pdf"),
    )
    assert min(map(int, font_sizes)) >= 3 * 7
    return " ".join(capture_stdout("pdftotext", "paper.pdf", "-").split())


def format_inputs(directory, *names):
    return "".join(rf"\input{{{directory}/{name}}}" for name in names)
