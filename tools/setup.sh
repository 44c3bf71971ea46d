#!/bin/sh
# Installs what is missing, and says so. Usage: setup.sh build|test|lint|NAME VENV, for a tools/requirements/NAME.txt
# `setup.sh system` installs only what building needs from the system, and never calls sudo.
# System packages come from apt, if it is there; Python packages go into the virtual environment VENV.
set -eu
cd "$(dirname "$0")/.."
mode=$1
venv=${2-}
missing=

program() { command -v "$1" >/dev/null 2>&1 || missing="$missing $2"; }
header() { echo "#include <$1>" | ${CC:-cc} -E -x c - >/dev/null 2>&1 || missing="$missing $2"; }

install_missing() {
  [ -n "$missing" ] || return 0
  if ! command -v apt-get >/dev/null 2>&1; then
    echo "setup: install these first (Debian's names):$missing" >&2
    exit 1
  fi
  sudo=
  [ "$(id -u)" = 0 ] || sudo=sudo
  if [ -n "$sudo" ] && [ "$mode" = system ]; then
    echo "setup: run this first: sudo apt-get install$missing" >&2
    exit 1
  fi
  echo "setup: installing with apt:$missing"
  $sudo apt-get update -qq
  # shellcheck disable=SC2086
  $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing >/dev/null
}

# The packages of a file. Those without a version get that of requirements.txt.
install_python() {
  stamp="$venv/installed-$(cat requirements.txt "$1" | cksum | cut -d ' ' -f 1)"
  [ ! -e "$stamp" ] || return 0
  echo "setup: installing into $venv: $(grep -v '^#' "$1" | tr '\n' ' ')"
  [ -x "$venv/bin/python" ] || python3 -m venv "$venv"
  awk -F == 'NR == FNR { if (NF > 1) own[$1]; next } !($1 in own)' "$1" requirements.txt >"$venv/constraints.txt"
  "$venv/bin/python" -m pip install --quiet --disable-pip-version-check --constraint "$venv/constraints.txt" -r "$1"
  touch "$stamp"
}

find_build_packages() {
  program cc build-essential
  program make make
  program pkg-config pkgconf
  program flex flex
  program bison bison
  program protoc-c protobuf-c-compiler
  header protobuf-c/protobuf-c.h libprotobuf-c-dev
  header jansson.h libjansson-dev
  header sqlite3.h libsqlite3-dev
  header xgboost/c_api.h libxgboost-dev
  header graphviz/gvc.h libgraphviz-dev
  header gmp.h libgmp-dev
  header unicode/utf8.h libicu-dev
}

case $mode in
system)
  find_build_packages
  install_missing
  ;;
build)
  find_build_packages
  header cmocka.h libcmocka-dev
  python3 -c 'import ensurepip, venv' 2>/dev/null || missing="$missing python3-venv"
  install_missing
  install_python requirements.txt
  # Fixed names for Z3's header and library and for ONNX's .proto, whatever the version of Python.
  packages=$(cd "$venv" && echo lib/python*/site-packages)
  ln -sfn "$packages/z3" "$venv/z3"
  ln -sfn "$packages/onnx" "$venv/onnx"
  ;;
test)
  program chromium chromium
  program valgrind valgrind
  install_missing
  ;;
lint)
  program clang-format clang-format
  program clang-tidy clang-tidy
  install_missing
  ;;
*)
  if [ "$1" = inductor ]; then
    program c++ g++
    program openssl openssl
  fi
  install_missing
  install_python "tools/requirements/$1.txt"
  ;;
esac
