"""MATLAB plugins, run in Octave: function resolution and parameter declarations."""

from pathlib import Path

GRID = {"datasets": {"synthetic": {"people": 3, "size": "14x16"}}, "protocol": {"first": {"train_per_class": 3}}}
OPTIONS = ("--plugin-dir", "p", "--no-report", "--threads", 1)


def write_function(workspace, path, body, header=""):
    workspace.write_file(path, f"{header}function result = {Path(path).stem.replace('-', '_')}()\n{body}\nend\n")


def test_plugin_and_helper_functions_are_not_shadowed(workspace):
    # facelab_serve.m has a local function named check.
    for name in ("leading", "check"):
        body = "result.fit = @(X, y, options) eye(size(X, 2), get_count() + get_offset());"
        write_function(workspace, f"p/{name}.m", body, f"% facelab method: {name}\n")
    write_function(workspace, "p/get_count.m", "result = 2;")
    write_function(workspace, "leading.m", "result.fit = @(X, y, options) eye(size(X, 2), 7);")
    write_function(workspace, "get_count.m", "result = 9;")
    write_function(workspace, "get_offset.m", "result = 1;")  # Defined only in the working directory.
    workspace.run_experiment({**GRID, "methods": ["leading", "check"]}, *OPTIONS)
    assert list(workspace.read_table("results").dimensions) == [3, 3]


def test_invalid_file_name_error_suggests_valid_name(workspace):
    write_function(workspace, "p/first-two.m", "result.fit = @(X, y, options) X';", "% facelab method: first-two\n")
    assert (
        "Rename the file first_two.m"
        in workspace.run_experiment({**GRID, "methods": "first-two"}, *OPTIONS, expected_status=2).stderr
    )


def test_strings_infinity_and_class_names_are_passed_to_fit(workspace):
    # Octave has no string class. This is a mock of what "text" creates in MATLAB.
    workspace.write_file(
        "p/string.m",
        """classdef string
  properties
    text
  end
  methods
    function self = string(text), self.text = text; end
    function result = isstring(self), result = true; end
    function result = char(self), result = self.text; end
  end
end
""",
    )
    workspace.write_file(
        "p/echoing.m",
        """% facelab method: echoing
function plugin = echoing()
  plugin.parameters.kernel = string('linear');
  plugin.parameters.mode = {string('fast'), string('exact')};
  plugin.parameters.note = '';
  plugin.parameters.limit = Inf;
  plugin.fit = @fit;
end
function W = fit(X, y, options)
  name = options.class_names{y(end)};
  fprintf('<%s %s %s %g %s>\\n', options.kernel, options.mode, options.note, options.limit, name);
  W = X';
end
""",
    )
    methods = ["echoing", {"echoing": {"kernel": "rbf", "mode": "exact", "note": "a", "limit": float("-inf")}}]
    output = workspace.run_experiment({**GRID, "methods": methods}, *OPTIONS).stderr
    assert "<linear fast  Inf synthetic3>" in output
    assert "<rbf exact a -Inf synthetic3>" in output
