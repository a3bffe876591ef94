# What each task needs from Debian and from conda-forge, and installing what is missing.

tools=${XDG_CACHE_HOME:-$HOME/.cache}/kalua-dev

declare -A debian_packages=(
  [build]="gcc libc6-dev cmake ninja-build pkg-config luajit libluajit-5.1-dev ocl-icd-opencl-dev
           pocl-opencl-icd libedit-dev libxxhash-dev libpng-dev libzip-dev zlib1g-dev"
  [test]="git file dpkg-dev make tmux luarocks lua-busted lua-dkjson clang-15 llvm-spirv-15
          libclblast-dev libopenmpi-dev openmpi-bin python3-numpy"
  [drivers]="oclgrind"
  [lint]="git clang-format clang-tidy lua-check shellcheck shfmt libopenmpi-dev"
  [bench]="git libclblast-dev"
  [coverage]="gcovr"
)

declare -A conda_packages=(
  [lint]="stylua lua-language-server ruff"
  [pocl]="pocl-cpu"
  [intel]="intel-opencl-rt"
  [peers]="numpy>=2 scipy pyopencl mako"
)

say() { echo "dev: $*" >&2; }

die() {
  say "$@"
  exit 1
}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# need_debian TASK: where there is no apt, lists the packages on a first build and carries on.
need_debian() {
  local wanted missing
  mapfile -t wanted < <(xargs -n 1 <<<"${debian_packages[$1]}")
  if ! command -v apt-get >/dev/null; then
    [[ -x $root/build/kalua ]] || say "install your system's equivalents of: ${wanted[*]}"
    return 0
  fi
  mapfile -t missing < <(printf '%s\n' "${wanted[@]}" | grep -vxFf <(
    dpkg-query -Wf '${db:Status-Status} ${Package}\n' "${wanted[@]}" 2>/dev/null |
      sed -n 's/^installed //p'
  ))
  ((${#missing[@]})) || return 0
  say "installing ${missing[*]}"
  as_root apt-get update -qq >&2 || say "going on with the package lists as they are"
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --no-install-recommends "${missing[@]}" >&2
  # CMake remembers the optional libraries that it did not find.
  rm -f "$root"/build*/CMakeCache.txt
}

# need_conda NAME: makes the environment $tools/NAME, unless it holds every package already.
need_conda() {
  local prefix=$tools/$1 wanted package complete=true
  read -ra wanted <<<"${conda_packages[$1]}"
  for package in "${wanted[@]}"; do
    compgen -G "$prefix/conda-meta/${package%%[<=>]*}-[0-9]*.json" >/dev/null || complete=false
  done
  $complete && return 0
  command -v micromamba >/dev/null ||
    die "${wanted[*]}: these come from conda-forge. Install micromamba (its manual lists the" \
      "ways; with conda: conda install -c conda-forge micromamba), and put it on the PATH."
  say "installing ${wanted[*]} in $prefix"
  micromamba create -q -y -p "$prefix" -c conda-forge "${wanted[@]}" >&2
}

# Points the specs and the benchmarks at the Python that has NumPy 2, if it is installed.
find_python() {
  if [[ -x $tools/peers/bin/python ]]; then
    export KALUA_PYTHON=${KALUA_PYTHON:-$tools/peers/bin/python}
  fi
}
