#!/bin/sh
# Installs those of some programs that are missing, as Debian's packages of the same names.
set -eu
missing=
for program; do command -v "$program" >/dev/null || missing="$missing $program"; done
[ "$missing" ] || exit 0
command -v apt-get >/dev/null || { echo "please install:$missing" >&2 && exit 1; }
[ "$(id -u)" = 0 ] && as_root= || as_root=sudo
$as_root apt-get update -qq
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $missing >/dev/null
