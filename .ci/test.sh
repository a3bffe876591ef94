# Running the specs: on one driver, on all of them, under the sanitizers, and for coverage.
#
# Tags in a spec's name choose where it runs:
#   #slow, #once   only in the default configuration (large; or the same on any driver)
#   #grind         also under Oclgrind, which interprets kernels: keep these small

logs=$root/build/logs
other_drivers=(gpu-shape pocl7 intel oclgrind)
repeated=(--exclude-tags "slow,once")
launcher=()

# specs BUILD_FOLDER [BUSTED ARGS]
specs() {
  export KALUA_BUILD=$root/$1 KALUA_CACHE_DIR=${KALUA_CACHE_DIR:-$tools/kernels}
  shift
  find_python
  (cd "$root" && "${launcher[@]}" "$KALUA_BUILD/kalua" --spec "$@")
}

on_default() { specs build "$@"; }

on_gpu-shape() { KALUA_TRAITS=gpu specs build "${repeated[@]}" "$@"; }

on_pocl7() { OCL_ICD_VENDORS=$tools/pocl/etc/OpenCL/vendors specs build "${repeated[@]}" "$@"; }

on_intel() { OCL_ICD_VENDORS=$tools/intel/etc/OpenCL/vendors specs build "${repeated[@]}" "$@"; }

# Oclgrind exits 0 whatever it finds, so its log decides. That goes through a pipe, because each
# process that a spec starts would empty a file.
on_oclgrind() {
  local findings=$logs/oclgrind-findings.log
  launcher+=(oclgrind --data-races --check-api --max-errors 20 --log /dev/fd/9)
  {
    KALUA_TRAITS=gpu specs build --tags grind "${repeated[@]}" "$@" 9>&1 >&8 | cat >"$findings"
  } 8>&1 || return
  if [[ -s $findings ]]; then
    cat "$findings"
    die "Oclgrind reported the errors above"
  fi
}

on_sanitize() {
  ASAN_OPTIONS=allocator_may_return_null=1:handle_sigfpe=0:use_sigaltstack=0 \
    LSAN_OPTIONS=suppressions=$root/.ci/leaks.supp:print_suppressions=0 \
    UBSAN_OPTIONS=print_stacktrace=1 specs build-sanitize "${repeated[@]}" "$@"
}

on_lint() { lint_command; }

on_install() { "$root/.ci/install-check"; }

# Installs and builds what the configurations need, so that they can then run side by side.
prepare() {
  need_debian test
  local name
  for name; do
    case $name in
      pocl7) need_conda pocl ;;
      intel) need_conda intel ;;
      oclgrind) need_debian drivers ;;
      sanitize) build_sanitized ;;
      lint) need_linters ;;
      default | gpu-shape | install) ;;
      *) die "there is no configuration '$name'; choose from ${other_drivers[*]}" ;;
    esac
  done
  build
  mkdir -p "$logs"
}

# Runs one configuration into its log, and leaves "PASSED FAILED SKIPPED" in its tally. A crash,
# a hang or a failure outside any spec counts as one failed.
run_logged() {
  local name=$1 status=0 start=$SECONDS passed failed errors skipped
  local launcher=(timeout --foreground --kill-after 10 40m)
  shift
  ("on_$name" "$@") >"$logs/$name.log" 2>&1 </dev/null || status=$?
  read -r passed _ _ failed _ _ errors _ _ skipped _ < <(
    grep -aE '^[0-9]+ success(es)? / ' "$logs/$name.log" | tail -n 1
  ) || true
  failed=$((failed + errors))
  if ((status != 0 && failed == 0)); then failed=1; fi
  echo "$((passed)) $failed $((skipped))" >"$logs/$name.tally"
  printf '\n== %s (%d s, exit status %d)\n%s\n' \
    "$name" $((SECONDS - start)) "$status" "$(<"$logs/$name.log")"
}

# run_configurations "NAMES" [BUSTED ARGS]: two at a time, then the total.
run_configurations() {
  local names name
  read -ra names <<<"$1"
  shift
  prepare "${names[@]}"
  rm -f "$logs"/*.tally
  for name in "${names[@]}"; do
    if (($(jobs -rp | wc -l) >= 2)); then wait -n; fi
    run_logged "$name" "$@" &
  done
  wait
  echo
  for name in "${names[@]}"; do cat "$logs/$name.tally" || echo 0 1 0; done | awk '
    { passed += $1; failed += $2; skipped += $3 }
    END { printf "%d passed, %d failed, %d skipped\n", passed, failed, skipped; exit (failed > 0) }'
}

test_command() {
  local name=default
  case ${1:-} in
    --all-drivers)
      run_configurations "default ${other_drivers[*]}" "${@:2}"
      return
      ;;
    --sanitize) name=sanitize && shift ;;
    --on) name=${2:?--on needs a name} && shift 2 ;;
  esac
  prepare "$name"
  "on_$name" "$@"
}

# The sanitizers come late, when the default configuration has filled the kernel cache.
ci_command() {
  need_conda peers
  run_configurations "default lint ${other_drivers[*]} sanitize install"
}

coverage_command() {
  need_debian test
  need_debian coverage
  build_covered
  local folder=$root/build-coverage status=0
  find "$folder" -name '*.gcda' -delete
  specs build-coverage --exclude-tags slow "$@" || status=$?
  KALUA_TRAITS=gpu specs build-coverage "${repeated[@]}" "$@" || status=$?
  mkdir -p "$folder/report"
  gcovr --root "$root" --filter "$root/host/" --txt - \
    --html-details "$folder/report/index.html" "$folder"
  say "line by line: $folder/report/index.html"
  return "$status"
}
