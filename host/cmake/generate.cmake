# What the build makes from lua/ and kernels/: the documentation, and the C file that embeds both.

set(generated ${PROJECT_BINARY_DIR}/generated)
set(help_data lua/kalua/internal/topics.lua)
file(GLOB_RECURSE lua_files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} lua/*.lua)
file(GLOB_RECURSE kernel_files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
     kernels/*.cl kernels/*.h)
file(GLOB reference_tool tools/reference/*.lua)

add_custom_command(
  OUTPUT ${generated}/${help_data} ${generated}/reference.md
  COMMAND ${CMAKE_COMMAND} -E make_directory
          ${generated}/lua/kalua/internal ${generated}/annotations
  COMMAND ${CMAKE_COMMAND} -E env LUA_PATH=./?.lua
          ${LUAJIT_PROGRAM} tools/reference/main.lua ${generated} ${lua_files}
  DEPENDS ${reference_tool} ${lua_files}
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
  COMMENT "Reading the doc comments"
  VERBATIM)

add_custom_target(reference
  COMMAND ${CMAKE_COMMAND} -E copy ${generated}/reference.md ${PROJECT_SOURCE_DIR}/docs
  DEPENDS ${generated}/reference.md
  COMMENT "Writing docs/reference.md")

add_custom_command(
  OUTPUT embedded_files.c
  COMMAND ${LUAJIT_PROGRAM} ${PROJECT_SOURCE_DIR}/host/cmake/embed.lua embedded_files.c
          ${PROJECT_SOURCE_DIR} ${generated} ${lua_files} ${kernel_files} ${help_data}
  DEPENDS host/cmake/embed.lua ${lua_files} ${kernel_files} ${generated}/${help_data}
  COMMENT "Embedding lua/ and kernels/"
  VERBATIM)
