# The libraries that are opened on first use (support/library.h) rather than linked. Each gives the
# host its headers and KALUA_SONAME_<NAME>, and adds its file to `lazy_libraries`.

foreach(name edit zip png16)
  string(TOUPPER ${name} NAME)
  pkg_check_modules(${NAME} REQUIRED lib${name})
  find_library(${NAME}_FILE ${name} HINTS ${${NAME}_LIBDIR} REQUIRED)
  execute_process(COMMAND ${CMAKE_COMMAND} -E env LC_ALL=C ${CMAKE_OBJDUMP} -p ${${NAME}_FILE}
                  OUTPUT_VARIABLE headers)
  if(NOT headers MATCHES "SONAME +([^\n]+)")
    message(FATAL_ERROR "${${NAME}_FILE} is not a shared library")
  endif()
  add_compile_definitions(KALUA_SONAME_${NAME}="${CMAKE_MATCH_1}")
  include_directories(SYSTEM ${${NAME}_INCLUDE_DIRS})
  list(APPEND lazy_libraries ${${NAME}_FILE})
endforeach()
