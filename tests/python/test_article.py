"""The LaTeX files of several runs in one article: labels, included figures and names in any script."""

import os
import re
import shutil
from pathlib import Path

import pytest
import yaml
from report_files import capture_stdout, format_inputs, typeset, typeset_and_check

SMALL_EXPERIMENT = {
    "datasets": {"synthetic": {"people": 6, "images": 8, "size": "14x16"}},
    "methods": ["lda", "cva"],
    "report": {"figures": "overview"},
}


def read_labels(directory):
    text = "".join(Path(directory, kind, "overview.tex").read_text() for kind in ("tables", "figures"))
    return re.findall(r"\\label\{(.*)\}", text)


def make_named_experiment(names):
    return {**SMALL_EXPERIMENT, "methods": [{"lda": {"as": name}} for name in names]}


def test_main_experiment_and_ablation_typeset_in_one_article(workspace):
    dataset = {"orl": {"resize": "23x28"}} if os.environ.get("FACELAB_DATA") else SMALL_EXPERIMENT["datasets"]
    common = {"datasets": dataset, "protocol": {"holdout": {"train_per_class": 4, "repeats": 5}}}
    levels = [0, 0.1, 0.2, 0.3, 0.4]
    chains = [["standardize"], [{"median": {"size": [3, 5]}}, "standardize"], ["equalize"]]
    experiments = {
        "main": {
            "noise": [{"salt-pepper": {"probability": levels}}, {"occlusion": {"area": levels}}],
            "methods": [
                {"eigenfaces": {"tune": {"dimensions": [10, 20, 40]}}},
                {"lda": {"tune": {"regularization": [0.1, 1, 10]}}},
                "dcv",
                {"robust-coding": {"as": "λ-coding"}},
            ],
            "report": {"figures": "overview", "reference": "dcv", "where": {"noise_level": [0, 0.2, 0.4]}},
        },
        "ablation": {
            "noise": {"gaussian": {"sigma": [0, 0.2, 0.4]}},
            "methods": ["none", *({"none": {"preprocess": chain}} for chain in chains)],
            "report": {"figures": "overview"},
        },
    }
    body = ""
    for name, experiment in experiments.items():
        workspace.write_file(f"{name}.yaml", yaml.safe_dump({**common, **experiment}))
        workspace.run_facelab("run", f"{name}.yaml", "--out", f"results/{name}")
        body += rf"\section{{{name.title()}}}" + format_inputs(f"results/{name}", "methods")
        body += rf"See Table~\ref{{tab:{name}:overview}} and Figure~\ref{{fig:{name}:overview}}."
        body += format_inputs(f"results/{name}", "tables/overview", "figures/overview")
    # A search for the figure's file name would find this one first.
    shutil.copy("results/main/figures/overview.pdf", ".")
    text = typeset_and_check(body + format_inputs("results/main", "tables/tuned-values"))
    assert "See Table 1 and Figure 1." in text and "See Table 2 and Figure 2." in text
    included_files = re.findall(r"<use ([^>]*)>", Path("paper.log").read_text())
    assert set(included_files) == {f"results/{name}/figures/overview.pdf" for name in experiments}


def test_figure_is_included_from_its_own_directory(workspace, monkeypatch):
    workspace.run_experiment(SMALL_EXPERIMENT)
    monkeypatch.chdir("out/figures")
    assert "Figure 1" in typeset_and_check(r"\input{overview}")


def test_labels_differ_between_directories_and_from_earlier_runs(workspace):
    workspace.run_experiment(SMALL_EXPERIMENT)
    assert read_labels("out") == ["tab:e-out:overview", "fig:e-out:overview"]
    workspace.run_facelab("run", "e.yaml", "--out", "e/")
    assert read_labels("e") == ["tab:e:overview", "fig:e:overview"]

    workspace.run_experiment({**SMALL_EXPERIMENT, "methods": "dcv"})
    [earlier] = Path("out/earlier").iterdir()
    expected = [f"{kind}:e-out-{earlier.name}:overview" for kind in ("tab", "fig")]
    assert read_labels(earlier) == expected
    workspace.run_facelab("report", "out", "--run", earlier.name)
    assert read_labels(earlier) == expected
    assert not list(Path("out").rglob("*.edited-*"))


def test_symbols_and_latin_names_typeset_with_pdflatex(workspace):
    workspace.run_experiment(make_named_experiment(["α-β λ≤1 µm Ω", "Eskişehir İığçöü", "Wałęsa «þ»", "a_b 5% #{$}"]))
    log = typeset(format_inputs("out", "methods", "tables/overview", "figures/overview"))
    assert "Output written" in log and "Missing character" not in Path("paper.log").read_text(errors="replace")
    assert "≤" in capture_stdout("pdftotext", "paper.pdf", "-")


@pytest.mark.parametrize("name", ["Метод", "μέθοδος", "方法", "🙂"])
def test_pdflatex_error_names_the_engines_for_other_scripts(workspace, name):
    workspace.run_experiment(make_named_experiment([name, "b"]))
    for file in ("methods", "tables/overview"):
        assert "Use lualatex or xelatex, and a font" in typeset(format_inputs("out", file))


def test_greek_and_cyrillic_names_typeset_with_lualatex(workspace):
    if not capture_stdout("kpsewhich", "luaotfload.sty", check=False):
        pytest.skip("texlive-luatex is not installed")
    names = ["Метод", "μέθοδος", "Wałęsa"]
    workspace.run_experiment(make_named_experiment(names))
    preamble = r"\usepackage{fontspec}\setmainfont{Liberation Serif}"
    assert "Output written" in typeset(format_inputs("out", "tables/overview"), "lualatex", preamble)
    text = capture_stdout("pdftotext", "paper.pdf", "-")
    assert all(name in text for name in names)
