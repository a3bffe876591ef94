# Read by cpack. dpkg-shlibdeps sees only what is linked, so the packages of the libraries that are
# opened on first use are looked up here.

foreach(library ${CPACK_LAZY_LIBRARIES})
  get_filename_component(library ${library} REALPATH)
  string(REGEX REPLACE "^/usr" "*" pattern ${library}) # dpkg may know it under /lib
  execute_process(COMMAND dpkg-query --search ${pattern} OUTPUT_VARIABLE owner)
  if(NOT owner MATCHES "^([^:]+):")
    message(FATAL_ERROR "no Debian package has ${library}")
  endif()
  string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", ${CMAKE_MATCH_1}")
endforeach()
