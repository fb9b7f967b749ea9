"""methods.tex states what the run did, and nothing that it did not."""

from pathlib import Path

import pytest

TUNED_LDA = {"tune": {"dimensions": [2, 5]}}


@pytest.mark.parametrize(
    ("sections", "expected_phrases", "absent_phrases"),
    [
        (
            {"methods": "dcv", "protocol": "leave-one-out"},
            ["DCV on synthetic faces (96 images of 12 people)", "No noise was added.", "No parameter was tuned."],
            ["Holm", "repeats", "permutation"],
        ),
        (
            {"methods": [{"lda": TUNED_LDA}, "dcv"], "noise": {"gaussian": {"sigma": [0, 0.1, 0.2]}}},
            [
                "on the test images was Gaussian noise",
                "0.1 and 0.2",
                "the dimensions of LDA by accuracy in cross-validation on the training data, without the test noise",
                "with the best in accuracy by a two-sided paired t-test over classes and repeats",
            ],
            ["No noise", "No parameter", "imagecorruptions"],
        ),
        (
            {
                "methods": ["lda", "dcv"],
                "protocol": {"k-fold": {"folds": 2, "group_by": "pose"}},
                "report": {"reference": "dcv", "alpha": 0.01},
            },
            ["2 folds", "grouped by pose", "compared with DCV in accuracy", "significance level 0.01"],
            ["the best"],
        ),
        (
            {"methods": ["none", {"lda": TUNED_LDA}, "cva"], "protocol": {"pairs": {"folds": 3, "pairs_per_fold": 40}}},
            ["120 in 3 folds", "on the fold that sets the threshold", "t-test over identities and folds"],
            ["cross-validation", "CVA"],
        ),
        (
            {"methods": "dcv", "noise": {"imagenet-c": {"corruption": "fog", "severity": [1, 3], "apply_to": "both"}}},
            ["training and test images was ImageNet-C (corruption fog; severity 1 and 3)", "imagecorruptions"],
            ["No noise"],
        ),
        (
            {"methods": {"lda": {"dimensions": [2, 5]}}, "report": {"best_over": "dimensions"}},
            ["We evaluated LDA on", "dimensions is the best on the test results"],
            ["No parameter"],
        ),
    ],
)
def test_paragraph_describes_the_run(workspace, sections, expected_phrases, absent_phrases):
    report = {"figures": "overview", **sections.get("report", {})}
    dataset = {"synthetic": {"people": 12, "images": 8, "size": "32x32"}}
    workspace.run_experiment({"datasets": dataset, **sections, "report": report})
    text = Path("out/methods.tex").read_text()
    assert [phrase for phrase in expected_phrases if phrase not in text] == [], text
    assert [phrase for phrase in absent_phrases if phrase in text] == [], text
