#!/bin/sh
# Installs both programs, the libraries that the predictor loads, the man pages and the shell
# completions: install.sh BUILD-FOLDER PREFIX
set -eu
built=$1 prefix=$2
mkdir -p "$prefix/bin" "$prefix/lib/backtrail" "$prefix/share/doc/backtrail"
install -s "$built/backtrail" "$built/backtrail-predict" "$prefix/bin"

# MKL loads the code for the processor at hand while it runs, so ldd does not list that.
torch=$(cd "$LIBTORCH/lib" && pwd -P)
for library in $(ldd "$built/backtrail-predict" | awk '{ print $3 }') \
  "$torch"/libmkl_def.so.* "$torch"/libmkl_avx*.so.* "$torch"/libmkl_mc3.so.* "$torch"/libmkl_vml_*.so.*; do
  real=$(realpath -qe "$library") || continue
  case $real in "$torch"/*) install -m 644 "$real" "$prefix/lib/backtrail" ;; esac
done
# One library may be asked for by several names.
for link in "$torch"/*.so*; do
  real=$(basename "$(realpath "$link")")
  if [ -L "$link" ] && [ -f "$prefix/lib/backtrail/$real" ]; then ln -sf "$real" "$prefix/lib/backtrail/${link##*/}"; fi
done

"$built/backtrail" man "$prefix/share/man/man1"
complete() { mkdir -p "$prefix/share/${2%/*}" && "$built/backtrail" completions "$1" >"$prefix/share/$2"; }
complete bash bash-completion/completions/backtrail
complete zsh zsh/site-functions/_backtrail
complete fish fish/vendor_completions.d/backtrail.fish
cp README.md LICENSE-MIT LICENSE-APACHE "$prefix/share/doc/backtrail"
echo "installed $prefix/bin/backtrail"
