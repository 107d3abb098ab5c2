#!/bin/sh
# The main job from end to end, on the recorded book market: demo.sh FOLDER
set -eu
out=$1
mkdir -p "$out"
failure='CLIENT.*.*.error.#'

show() {
  printf '\n== %s\n$ backtrail' "$1" && shift
  for word; do case $word in *[\*\#\{\ ]*) printf " '%s'" "$word" ;; *) printf ' %s' "$word" ;; esac; done
  echo
  backtrail "$@"
}

show "A purchase that failed, as one timeline" query traces/dying-seller
show "Its cause" diagnose traces/dying-seller --target "$failure"
show "Learn from recorded runs" train traces/train.csv.gz --target "$failure" --model "$out/market.model"
show "Warn of the error in a run that the model never saw" predict traces/dying-seller --model "$out/market.model"
show "How many sellers within 540 ms?" plot load traces/sweep.log.gz \
  --from 'CLIENT.{c}.searchBook.#' --to 'CLIENT.{c}.receivedSaleConfirmation.#' \
  --up 'SELLER.*.connectToSystem.#' --down 'SELLER.*.isDestroyed.#' --limit 540ms -o "$out/load.svg"
show "All of it as one page" report traces/dying-seller --target "$failure" --baseline traces/passing.csv.gz \
  --spec specs/purchase.toml --model "$out/market.model" -o "$out/report.html"
