"""Each task page of the manual starts with an example, which must run unmodified."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

SOURCE_DIRECTORY = Path(__file__).parents[2]
README = (SOURCE_DIRECTORY / "README.md").read_text()
TASK_INDEX = README.split("## Manual")[1].split("Look up")[0]
TASK_PAGES = sorted(set(re.findall(r"docs/([\w-]+\.md)", TASK_INDEX)))


def write_example_inputs(directory):
    """Creates the input files that the examples assume in `directory`."""
    data_directory = Path(os.environ["FACELAB_DATA"])
    (directory / "experiments").symlink_to(SOURCE_DIRECTORY / "experiments")
    for person in ["01", "02", "03"]:
        (directory / "staff" / person).mkdir(parents=True)
        for file in (data_directory / "imm").glob(f"{person}-*"):
            shutil.copy(file, directory / "staff" / person)
        shutil.copytree(data_directory / f"orl/s{int(person)}", directory / "photos" / person)
    rng = np.random.default_rng(1)
    table = pd.DataFrame(rng.normal(size=(30, 250)), [f"p{i}" for i in range(30)]).add_prefix("gene")
    table.to_csv(directory / "expression.csv")
    pd.DataFrame({"diagnosis": 15 * ["ill", "well"]}, table.index).to_csv(directory / "patients.csv")


@pytest.mark.skipif("FACELAB_DATA" not in os.environ, reason="FACELAB_DATA is not set")
@pytest.mark.parametrize("page", sorted(set(TASK_PAGES) - {"verification.md"}))  # test_lfw.py runs that one.
def test_first_example_runs(workspace, page, request):
    preamble, language, code = re.search(
        r"(?s)(.*?)```(\w+)\n(.*?)```", (SOURCE_DIRECTORY / "docs" / page).read_text()
    ).groups()
    assert preamble.count("\n") <= 12, "the example should come first"
    if "sface" in code:
        request.getfixturevalue("onnx_plugins")
    write_example_inputs(workspace.directory)
    if language == "yaml":
        workspace.run_experiment(code, "--no-report")
        assert "ok" in set(workspace.read_table("results").status)
    elif code.startswith("# facelab classifier: svc"):
        workspace.write_file("plugins/svc.py", code)
        workspace.run_experiment(
            "datasets: synthetic\nmethods: lda\nclassifiers: svc", "--no-report", "--plugin-dir", "plugins"
        )
    else:
        subprocess.run({"sh": ["bash", "-ec"], "python": [sys.executable, "-c"]}[language] + [code], check=True)


def test_readme_lists_every_page_and_links_resolve():
    assert len(TASK_PAGES) > 15
    for page in [
        SOURCE_DIRECTORY / "README.md",
        SOURCE_DIRECTORY / "CHANGELOG.md",
        *(SOURCE_DIRECTORY / "docs").glob("*.md"),
    ]:
        assert page.parent == SOURCE_DIRECTORY or f"docs/{page.name}" in README
        prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
        for target, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", prose):
            file = page.parent / target if target else page
            assert file.exists(), f"{page.name}: {target}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", file.read_text(), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings], (
                    f"{page.name}: {target}#{anchor}"
                )
