#!/bin/sh
# Records this folder's traces again. `make debug` builds the programs that it runs.
set -eu
cd "$(dirname "$0")"
built=${CARGO_TARGET_DIR:-../target}/debug
market=$built/examples/marketplace
scratch=$(mktemp -d)
rm -rf cases dying-seller shopping signing

# Many runs in one small file, with a `run` column.
pack() {
  name=$1 && shift
  "$market" "$scratch/$name" "$@"
  "$built/backtrail" query "$scratch/$name" --run-by dir --format csv \
    --columns run,time,agent_type,agent,action,level,resource,message | gzip -9n >"$name.csv.gz"
}

for case in 1 2 3 4 5 6 7 8 9; do "$market" "cases/$case" --case $case; done
"$market" dying-seller --sellers 2 --clients 1 --fault seller-dies --seed 2
"$market" "$scratch/sweep" --sweep --sellers 500
"$built/backtrail" query "$scratch/sweep" --format keys | gzip -9n >sweep.log.gz
pack train --runs 150 --fault seller-dies --patience 400 --seed 1
pack test --runs 45 --fault seller-dies --patience 400 --seed 2
pack passing --runs 40 --patience 400 --seed 3
pack faults --runs 24 --every 1 --patience 800 --seed 4 --fault \
  seller-dies,seller-vanishes,seller-forgets,seller-stalls,seller-slow,directory-dies,directory-ignores,mailbox-loses
cp "$scratch/faults/labels.csv" faults-labels.csv
"$built/examples/shopping" shopping
"$built/examples/signing" signing
rm -r "$scratch"
