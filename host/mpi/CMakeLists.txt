# kalua_mpi.so, the only part of kalua that links to MPI. It is left out where there is none.

find_package(MPI COMPONENTS C)
if(NOT MPI_C_FOUND)
  message(STATUS "No MPI was found, so kalua.mpi is left out")
  return()
endif()

add_library(kalua_mpi MODULE cores.c job.c message.c module.c)
target_include_directories(kalua_mpi PRIVATE ..)
target_include_directories(kalua_mpi SYSTEM PRIVATE ${LUAJIT_INCLUDE_DIRS})
target_link_libraries(kalua_mpi PRIVATE MPI::MPI_C)
# It holds an exit handler, so it must outlive the Lua state.
target_link_options(kalua_mpi PRIVATE LINKER:-z,nodelete)
set_target_properties(kalua_mpi PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                                           INSTALL_RPATH_USE_LINK_PATH ON)
