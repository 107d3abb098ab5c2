#!/bin/sh
# Makes sure that there is a Chromium to test the report in: the one that CHROMIUM names, or Debian's.
set -eu
command -v "${CHROMIUM:-chromium}" >/dev/null && exit
[ "$(id -u)" = 0 ] && as_root= || as_root=sudo
if command -v apt-get >/dev/null; then
  $as_root apt-get update -qq
  $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends chromium >/dev/null
else
  echo "the test of the report needs Chromium; install it, or set CHROMIUM to a browser like it" >&2
  exit 1
fi
