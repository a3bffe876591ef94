cmake_minimum_required(VERSION 3.18)
project(kalua VERSION 0.1.0 LANGUAGES C)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wno-format-truncation)
add_compile_definitions(_GNU_SOURCE CL_TARGET_OPENCL_VERSION=300 CL_USE_DEPRECATED_OPENCL_1_2_APIS
                        KALUA_VERSION="${PROJECT_VERSION}")

find_package(PkgConfig REQUIRED)
find_package(OpenCL REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(LUAJIT REQUIRED IMPORTED_TARGET luajit)
find_program(LUAJIT_PROGRAM luajit REQUIRED)

include(host/cmake/libraries.cmake)
include(host/cmake/generate.cmake)

# Everything but the command: the executable and the Lua module are both made of it.
file(GLOB core_sources CONFIGURE_DEPENDS
     host/support/*.c host/compiler/*.c host/runtime/*.c host/formats/*.c host/bind/*.c)
add_library(kalua_core OBJECT ${core_sources} embedded_files.c)
target_include_directories(kalua_core PUBLIC host)
target_include_directories(kalua_core SYSTEM PUBLIC ${LUAJIT_INCLUDE_DIRS})
target_link_libraries(kalua_core PUBLIC OpenCL::OpenCL Threads::Threads m ${CMAKE_DL_LIBS})

file(GLOB cli_sources CONFIGURE_DEPENDS host/cli/*.c)
add_executable(kalua ${cli_sources})
target_link_libraries(kalua PRIVATE kalua_core PkgConfig::LUAJIT)

# The module holds exit handlers and driver callbacks, so it must outlive the Lua state.
add_library(kalua_module MODULE)
target_link_libraries(kalua_module PRIVATE kalua_core)
target_link_options(kalua_module PRIVATE LINKER:-z,nodelete)
set_target_properties(kalua_module PROPERTIES OUTPUT_NAME kalua PREFIX "")

# With clang, -DKALUA_FUZZ=ON makes a libFuzzer program fuzz_NAME of each spec/fuzz/NAME.c.
option(KALUA_FUZZ "Build the fuzzers, and everything else with their instrumentation" OFF)
if(KALUA_FUZZ)
  set(sanitizers -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
  target_compile_options(kalua_core PUBLIC ${sanitizers})
  target_link_options(kalua_core PUBLIC ${sanitizers})
  file(GLOB harnesses CONFIGURE_DEPENDS spec/fuzz/*.c)
  foreach(harness ${harnesses})
    get_filename_component(name ${harness} NAME_WE)
    add_executable(fuzz_${name} ${harness})
    target_link_libraries(fuzz_${name} PRIVATE kalua_core PkgConfig::LUAJIT)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  endforeach()
endif()

add_subdirectory(host/mpi)
include(host/cmake/install.cmake)
