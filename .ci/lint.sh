# The formatters and linters, on the files named or else on all that git would track.

need_linters() {
  need_debian lint
  need_conda lint
}

# Sorts the files into the arrays c, lua, python and shell, as paths from the root.
classify() {
  local files=() file
  if (($#)); then mapfile -t files < <(realpath --relative-to "$root" "$@"); fi
  cd "$root" || exit
  c=() lua=() python=() shell=()
  while read -r file; do
    [[ -f $file ]] || continue
    case $file in
      *.c | *.h | *.cl) c+=("$file") ;;
      *.lua | *.rockspec | .busted | .luacheckrc) lua+=("$file") ;;
      *.py) python+=("$file") ;;
      *.sh | dev | .ci/run) shell+=("$file") ;;
    esac
  done < <(git ls-files --cached --others --exclude-standard -- "${files[@]}")
}

ruff() { RUFF_NO_CACHE=true "$tools/lint/bin/ruff" --quiet "$@"; }
shfmt() { command shfmt --indent 2 --case-indent "$@"; }

# Prints a file as StyLua lays it out. conda-forge's build knows only Lua 5.1, so LuaJIT's 64-bit
# literals pass through it as names of the same length: 5LL as LL5.
styled() {
  local number='(0x[0-9a-fA-F]+|[0-9]+)'
  sed -E "s/\b$number(U?LL)\b/\2\1/g" "$1" | "$tools/lint/bin/stylua" --stdin-filepath "$1" - |
    sed -E "s/\b(U?LL)$number\b/\2\1/g"
}

check_lua_layout() {
  local file status=0
  for file; do styled "$file" | diff -u --label "$file" "$file" - || status=1; done
  return "$status"
}

format_lua() {
  local file text
  for file; do
    text=$(styled "$file") || die "cannot format $file"
    [[ $text == "$(<"$file")" ]] || printf '%s\n' "$text" >"$file"
  done
}

# The sources among the files that the build compiles; headers are checked through them.
tidy() {
  local file
  for file; do
    if grep -qF "/$file\"" build/compile_commands.json; then echo "$file"; fi
  done | xargs -r -n 1 -P "$(nproc)" clang-tidy -p build --quiet \
    --extra-arg=-Wno-unknown-warning-option 2> >(grep -v ' generated\.$' >&2)
}

# The type checker reads the whole project; only what it says about these files counts.
check_types() {
  local report
  report=$("$tools/lint/bin/lua-language-server" --check . --checklevel Warning \
    --logpath build/logs/types --metapath "$tools/lua-meta" | tr '\r' '\n' | sed 's/\x1b\[[0-9;]*m//g')
  grep -q 'Diagnosis complete' <<<"$report" || die "the type check did not finish: $report"
  ! grep -A 1 -Ff <(printf '%s:\n' "$@") <<<"$report"
}

# check FILES_ARRAY COMMAND...: runs it on the files, if any, and notes a failure.
check() {
  local -n chosen=$1
  shift
  ((${#chosen[@]} == 0)) || ("$@" "${chosen[@]}") || failures+=("$1")
}

lint_command() {
  need_linters
  build
  classify "$@"
  local failures=()
  check c clang-format --dry-run --Werror
  check c luajit .ci/layers.lua
  check c tidy
  check lua check_lua_layout
  check lua luacheck --quiet --formatter plain
  check lua check_types
  check python ruff format --diff
  check python ruff check
  check shell shfmt --diff
  check shell shellcheck
  ((${#failures[@]} == 0)) || die "not passed: ${failures[*]} (./dev format mends the layout)"
  say "lint passed"
}

format_command() {
  need_linters
  classify "$@"
  local failures=()
  check c clang-format -i
  check lua format_lua
  check python ruff format
  check shell shfmt --write
  ((${#failures[@]} == 0))
}
