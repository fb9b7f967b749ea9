#!/usr/bin/env bash
# Tests the build's rules for layers. Usage: layers.sh BUILD_DIRECTORY
set -euo pipefail
source_directory=$(dirname "$0")/..
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# A layer may include its dependencies, and no other layer.
check_layer() { cmake -D DIRECTORY="$work/data" -D 'VISIBLE_LAYERS=data;common' -P "$source_directory/cmake/check-layer.cmake"; }
mkdir "$work/data"
printf '#include "%s"\n' common/support/key.h facelab/text.h >"$work/data/allowed.cc"
check_layer
echo '#include "pipeline/fitter.h"' >"$work/data/forbidden.h"
if check_layer 2>"$work/error"; then exit 1; fi
grep -q forbidden.h "$work/error"

# The engine key covers all of facelab's code that a worker can call: the hashed objects define
# every facelab symbol that they refer to, except the key itself.
mapfile -t objects < <(sed -n 's|^// ||p' "$1/framework/engine_key.cc")
list_symbols() { nm --demangle --just-symbols "$1" "${objects[@]}" | grep 'facelab::' | sort -u; }
list_symbols --defined-only >"$work/defined"
grep -q 'facelab::compute_jobs(' "$work/defined"
if grep -q 'facelab::write_report(' "$work/defined"; then exit 1; fi
diff <(echo 'facelab::engine_key()') <(list_symbols --undefined-only | comm -23 - "$work/defined")
