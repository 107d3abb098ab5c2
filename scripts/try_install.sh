#!/bin/sh
# Tries each way to install, from outside the checkout and with a bare environment: try_install.sh ARCHIVE
set -eu
checkout=$(pwd) scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp -r traces "$scratch"
bare() { (cd "$scratch" && env -i "$@"); }

# Fails unless the program in a prefix diagnoses, and predicts or says how to get the predictor.
try() {
  bare "$1/bin/backtrail" diagnose traces/dying-seller 2>/dev/null | grep -q 'Cause 1: seller'
  bare "$1/bin/backtrail" train traces/train.csv.gz --target 'CLIENT.*.*.error.#' --model tried.model 2>&1 | grep -q "$2"
  echo "works: $3"
}

mkdir "$scratch/archive" && tar -xzf "$1" -C "$scratch/archive" --strip-components 1
if ldd "$scratch/archive/bin/backtrail-predict" | grep -F "$LIBTORCH"; then
  echo "the archive lacks these libraries" >&2 && exit 1
fi
try "$scratch/archive" precision "the archive"

make --silent install PREFIX="$scratch/made"
try "$scratch/made" precision "make install"

(cd "$scratch" && cargo install --quiet --locked --features predict --git "file://$checkout" --root full backtrail)
try "$scratch/full" precision "cargo install --features predict, from git"

cargo package --quiet --locked --no-verify --allow-dirty
mkdir "$scratch/crate" && tar -xzf "$CARGO_TARGET_DIR"/package/backtrail-*.crate -C "$scratch/crate" --strip-components 1
(cd "$scratch" && env -u LIBTORCH cargo install --quiet --locked --path crate --root plain)
try "$scratch/plain" "no predictor" "cargo install, from the crate"
