#!/bin/sh
# Draws the pictures of docs/charts.md again, with the commands that the page shows.
set -eu
project=$(pwd)
folder=$(mktemp -d)
ln -s "$project/traces" "$folder/traces"
sed -n 's/^\(\$ \)\{0,1\}\(backtrail .*\)/\2/p' docs/charts.md | (cd "$folder" && sh -eu)
mv "$folder"/*.png docs/images
rm -r "$folder"
