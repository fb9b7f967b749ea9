#!/usr/bin/env bash
# Installs a build, relocates the installation, and builds and runs plugins against it.
# Usage: installation.sh BUILD_DIRECTORY, or installation.sh --installed to test the facelab on PATH.
set -euo pipefail

export FACELAB_PYTHON=${FACELAB_PYTHON:-/usr/bin/python3}
work_directory=$(mktemp -d)
trap 'rm -rf "$work_directory"' EXIT
if [[ $1 != --installed ]]; then
  cmake --install "$1" --prefix "$work_directory/first" >/dev/null
  mv "$work_directory/first" "$work_directory/moved prefix"
  PATH="$work_directory/moved prefix/bin:$PATH"
fi
prefix=$(dirname "$(dirname "$(command -v facelab)")")
cd "$work_directory"
facelab plugins lda | grep -F "File: $prefix/lib/facelab/"
facelab run "$prefix/share/facelab/experiments/demo.yaml"
test -s results/demo/report.html

build_and_run_plugin() {
  (
    cd "$1"
    cmake -B build >/dev/null
    cmake --build build >/dev/null
    facelab check-plugin "build/$1.so"
    if [[ $1 == my-measure ]]; then
      facelab run experiment.yaml --plugin-dir build
      grep -q ",$1,0\." results/experiment/measure_intervals.csv
    else
      facelab run experiment.yaml --plugin-dir build --no-report
      grep -q "$1.*,ok," results/experiment/results.csv
    fi
  )
}

for kind in method classifier noise preprocessor reader detector measure; do
  facelab new-plugin "$kind" "my-$kind" >/dev/null
  build_and_run_plugin "my-$kind"
done

extract_counts() { grep -o ',ok,.*' "$1/results.csv" | cut -d, -f6,8,9; }

# The tutorial's code is the first code block of each language on its page.
extract_code_block() {
  awk "/^\`\`\`/ && inside {exit} inside; /^\`\`\`$1/ {inside = 1}" "$prefix/share/doc/facelab/tutorial.md"
}
facelab new-plugin method mmc >/dev/null
extract_code_block cpp >mmc/mmc.cc
extract_code_block yaml >mmc/experiment.yaml
test "$(wc -l <mmc/mmc.cc)" -lt 30
build_and_run_plugin mmc

# The same method in Python and in MATLAB must give the same counts.
for script in python:py matlab:m; do
  mkdir "${script%:*}"
  extract_code_block "${script%:*}" >"${script%:*}/mmc.${script#*:}"
  facelab check-plugin "${script%:*}"/mmc.*
  facelab run mmc/experiment.yaml --plugin-dir "${script%:*}" --out "results/${script%:*}" --no-report
  cmp <(extract_counts "results/${script%:*}") <(extract_counts mmc/results/experiment)
done
PYTHONPATH=$prefix/lib/python3/dist-packages PATH=/absent "$FACELAB_PYTHON" -B -c \
  'import facelab; assert len(facelab.run({"datasets": "synthetic", "methods": "dcv"}, report=False).results) == 10'

cd mmc
export FACELAB_PLUGIN_PATH=$PWD/build
facelab run experiment.yaml
test -s results/experiment/pictures/basis-images-mmc-synthetic.png
printf 'datasets: synthetic\nmethods: {mmc: {tune: {dimensions: [5, 19]}}}\n' >one.yaml
facelab train one.yaml --out mmc.model
