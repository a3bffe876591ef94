# `cmake --install`, and the Debian packages that `cpack` makes of it.

include(GNUInstallDirs)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME main)

# Under /usr luajit looks for modules in a folder that its distribution chose, and under any other
# prefix in lib/lua/5.1. The prefix is known only when installing, so the choice is made then.
set(KALUA_MODULE_DIR lib/lua/5.1 CACHE STRING "Where kalua.so goes, under any prefix but /usr")
pkg_get_variable(system_modules luajit INSTALL_CMOD)
string(REGEX REPLACE "^/usr/(local/)?" "" system_modules "${system_modules}")
set(choose_modules "
  set(modules \"${KALUA_MODULE_DIR}\")
  if(CMAKE_INSTALL_PREFIX MATCHES /usr/?$)
    set(modules \"${system_modules}\")
  endif()")
install(CODE "${choose_modules}")
set(module_destination "\${modules}")

install(TARGETS kalua RUNTIME DESTINATION ${CMAKE_INSTALL_BINDIR})
install(TARGETS kalua_module LIBRARY DESTINATION ${module_destination})
install(FILES docs/kalua.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(DIRECTORY ${generated}/annotations DESTINATION ${CMAKE_INSTALL_DATADIR}/kalua)
install(DIRECTORY docs examples DESTINATION ${CMAKE_INSTALL_DOCDIR} PATTERN kalua.1 EXCLUDE)
install(FILES README.md CHANGELOG.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright)

if(TARGET kalua_mpi)
  install(CODE "${choose_modules}" COMPONENT mpi)
  install(TARGETS kalua_mpi LIBRARY DESTINATION ${module_destination} COMPONENT mpi)
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The kalua project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Lua-scriptable host for OpenCL kernels and device arrays")
set(CPACK_PACKAGE_DESCRIPTION "Runs bounds-checked OpenCL C kernels and parallel algorithms on GPUs
and CPUs, from LuaJIT scripts or a prompt.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "pocl-opencl-icd | opencl-icd")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "lua-busted, luajit, oclgrind, kalua-mpi")
# The MPI module is a package of its own, so that the main one needs no MPI.
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_MAIN_PACKAGE_NAME kalua)
set(CPACK_DEBIAN_MAIN_DESCRIPTION ${CPACK_PACKAGE_DESCRIPTION})
set(CPACK_DEBIAN_MPI_DESCRIPTION "Runs kalua on several processes and machines, as kalua.mpi.")
set(CPACK_DEBIAN_MPI_PACKAGE_DEPENDS "kalua (= ${PROJECT_VERSION})")
set(CPACK_DEBIAN_MPI_PACKAGE_RECOMMENDS mpi-default-bin)
set(CPACK_DEBIAN_MPI_PACKAGE_SUGGESTS "")
set(CPACK_LAZY_LIBRARIES ${lazy_libraries})
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_LIST_DIR}/package.cmake)
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
