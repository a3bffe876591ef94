# Building with CMake: the plain build, and the instrumented ones beside it.

# build_tree SOURCE FOLDER [CMAKE OPTIONS]: says nothing when there is nothing to do.
build_tree() {
  local source=$1 folder=$2
  shift 2
  need_debian build
  if [[ ! -f $folder/CMakeCache.txt || ! -f $folder/build.ninja ]]; then
    say "building in $folder"
    cmake -S "$source" -B "$folder" -G Ninja --log-level=WARNING "$@" >/dev/null
  fi
  local output
  output=$(ninja -C "$folder" 2>&1) || die "the build failed:"$'\n'"$output"
  if [[ $output == *warning:* ]]; then echo "$output" >&2; fi
}

build() {
  build_tree "$root" "$root/build"
}

build_sanitized() {
  build_tree "$root" "$root/build-sanitize" \
    -DCMAKE_C_FLAGS="-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer"
}

build_covered() {
  build_tree "$root" "$root/build-coverage" -DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_FLAGS=--coverage
}
