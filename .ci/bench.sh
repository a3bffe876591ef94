# Running the benchmarks, after installing the peers or building the revision that they ask for.

# Builds a git revision in a folder of its own, kept for the next time, and prints that folder.
build_revision() {
  local commit tree
  commit=$(git -C "$root" rev-parse --verify --quiet "$1^{commit}") ||
    die "--compare: '$1' is no git revision"
  tree=$root/build-revisions/$commit
  if [[ ! -d $tree ]]; then
    mkdir -p "$tree.partial"
    git -C "$root" archive "$commit" | tar -x -C "$tree.partial"
    mv "$tree.partial" "$tree"
  fi
  build_tree "$tree" "$tree/build"
  echo "$tree"
}

bench_command() {
  need_debian bench
  build
  local arguments=() baseline
  while (($#)); do
    [[ $1 != --compare=* ]] || set -- --compare "${1#*=}" "${@:2}"
    case $1 in
      --compare)
        baseline=$(set -e && build_revision "${2:?--compare needs a git revision}")
        arguments+=(--compare "$baseline/bench/main.lua" --with "$baseline/build/kalua" --label "$2")
        shift
        ;;
      --peers)
        [[ -n ${KALUA_PYTHON:-} ]] || (need_conda peers) || say "going on with python3"
        arguments+=("$1")
        ;;
      *) arguments+=("$1") ;;
    esac
    shift
  done
  find_python
  exec "$root/build/kalua" "$root/bench/main.lua" "${arguments[@]}"
}

survey_command() {
  build
  need_conda peers
  find_python
  exec "$root/build/kalua" "$root/bench/survey/main.lua" --peers --seconds 0.02 "$@"
}
