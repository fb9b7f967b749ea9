#!/usr/bin/env bash
# Usage: demo_installation.sh PREFIX
# Tests an installation of the build that scripts/demo produces, after its source tree was removed.
set -euo pipefail

script_directory=$(cd "$(dirname "$0")" && pwd)
prefix=$1
work_directory=$(mktemp -d)
trap 'rm -rf "$work_directory"' EXIT
PATH=$prefix/bin:$PATH "$script_directory/installation.sh" --installed >"$work_directory/log" 2>&1 ||
  { cat "$work_directory/log"; exit 1; }
# The optional plugins were not built, so the error must explain how to install them.
for experiment in 'datasets: synthetic, preprocess: dlib-resnet' 'datasets: {synthetic: {align: 9x9, eyes: detect}}'; do
  "$prefix/bin/facelab" check - <<<"{$experiment, methods: dcv}" 2>"$work_directory/log" && exit 1
  grep -q scripts/add-dlib "$work_directory/log"
done
"$prefix/bin/facelab" check - <<<'{datasets: synthetic, preprocess: sface, methods: none}' 2>"$work_directory/log" && exit 1
grep -q scripts/add-onnx "$work_directory/log"
echo "The installation works without its source."
