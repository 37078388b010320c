# What the scripts for other platforms share. They run on Debian 12 for x86-64, with Python 3.11.
# Each sets `platform` and then sources this file.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Given MIXWELL_WORK, the tools and the build stay there, and a later run only does what is new.
if [ -n "${MIXWELL_WORK:-}" ]; then
  root=$(realpath -m "$MIXWELL_WORK")
else
  root=$(mktemp -d)
  trap 'rm -rf "$root"' EXIT
fi
work=$root/$platform
mkdir -p "$work"
ccache=$(command -v ccache || true)

step() { printf '\n== %s: %s (%d s)\n' "$platform" "$1" "$SECONDS"; }

# Runs a function unless it has succeeded in this work folder before.
once() {
  [ ! -e "$work/$1.done" ] || return 0
  "$1"
  touch "$work/$1.done"
}

debian_packages() {
  dpkg -s "$@" >/dev/null 2>&1 && return
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

# Makes $work/py, with micromamba.
conda_environment() {
  MAMBA_ROOT_PREFIX=$root/mamba micromamba create -qy -p "$work/py" \
    --override-channels -c conda-forge "$@" >/dev/null
}

# Makes a script of the standard input.
executable() { { echo '#!/bin/sh' && cat; } >"$1" && chmod +x "$1"; }

# Results are compared with those of the mixwell in the active environment.
native_python=$(command -v python3)
tools=$root/tools
if [ ! -x "$tools/bin/meson" ]; then
  python3 -m venv "$tools"
  "$tools/bin/pip" install -q --no-compile uv
  "$tools/bin/uv" pip install -q -p "$tools" build meson-python cython ninja patchelf
fi
export PATH=$tools/bin:$PATH

# Installs the wheels for a target, such as aarch64-manylinux_2_28. Under any other name,
# Hypothesis would take the folder for our own code, and spend minutes reading it.
libraries_for() {
  uv pip install -q -p "$tools" --target "$work/site-packages" --only-binary :all: --python-platform "$@"
}

# Builds $work/dist/*.whl with $work/cross.ini, given the wheel's platform and any more options.
build_wheel() {
  rm -rf "$work/dist"
  _PYTHON_HOST_PLATFORM=$1 "$tools/bin/python" -m build --wheel --no-isolation -o "$work/dist" \
    -Cbuild-dir="$work/build" -Csetup-args=--cross-file="$work/cross.ini" \
    -Csetup-args=-Dpython.allow_limited_api=true -Ccompile-args=-j"${MIXWELL_JOBS:-$(nproc)}" \
    "${@:2}" >"$work/build.log" 2>&1 || { tail -n 60 "$work/build.log"; exit 1; }
  ls "$work/dist"
}

# Meson refuses to reuse a build folder whose cross file has a new time.
write_if_changed() { cat >"$1.new" && { cmp -s "$1.new" "$1" || cp "$1.new" "$1"; }; }

# Makes $work/zig-cc, zig-c++ and zig-ar for a target. zig keeps a cache of its own.
zig_for() {
  uv pip install -q -p "$tools" 'ziglang~=0.17.1'
  local zig
  zig=$(echo "$tools"/lib/python3*/site-packages/ziglang/zig)
  export ZIG_GLOBAL_CACHE_DIR=$root/zig ZIG_LOCAL_CACHE_DIR=$root/zig
  for tool in cc c++; do executable "$work/zig-$tool" <<<"exec $zig $tool -target $1 \"\$@\""; done
  executable "$work/zig-ar" <<<"exec $zig ar \"\$@\""
}

# Given Meson's names for the system and the processor.
zig_cross_file() {
  write_if_changed "$work/cross.ini" <<END
[binaries]
c = '$work/zig-cc'
cpp = '$work/zig-c++'
ar = '$work/zig-ar'
cython = 'cython'
[properties]
needs_exe_wrapper = true
[host_machine]
system = '$1'
cpu_family = '$2'
cpu = '$2'
endian = 'little'
END
}

run_tests() { run_python -m pytest -q -p no:cacheprovider -rsfE "$@"; }

compare_results() {
  step "Results, against this machine's"
  if ! "$native_python" -c "import mixwell._core" 2>/dev/null; then
    native_python=$tools/bin/python
    uv pip install -q -p "$tools" --reinstall-package mixwell ".[plot,ml,predict]"
  fi
  "$native_python" -m bench.platforms "$work/python" "$@"
}

# Does what the script's arguments ask, through the script's `run_python`.
run_mode() {
  case ${1:-all} in
  build) ;;
  pytest) run_tests "${@:2}" ;;
  quick)
    compare_results --quick
    step "The commands, and the reference values"
    run_tests tests/test_system.py
    run_tests -m "not slow" tests/test_runtime.py tests/io/test_numbers.py \
      tests/diagnostics/test_posterior_reference.py
    ;;
  all)
    compare_results
    step "The commands, and the quick tests"
    run_tests tests/test_system.py
    run_tests -m "not slow" --ignore tests/test_system.py
    ;;
  *) echo "unknown mode $1; give build, quick, all, or pytest and its arguments" >&2 && exit 2 ;;
  esac
  step "Done"
}
