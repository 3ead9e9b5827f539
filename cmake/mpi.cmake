# Open MPI, which is optional. Only the extension that joins several ranks is built against it: the
# shipped solutions are built against harness/worker/mpi/one_rank/, and run on either. Sets KJUDGE_HAS_MPI.

option(KJUDGE_MPI "Use Open MPI if it is installed" ON)

set(KJUDGE_HAS_MPI OFF)
if(KJUDGE_MPI)
  find_package(MPI COMPONENTS C)
endif()
if(KJUDGE_MPI AND MPI_C_FOUND)
  file(STRINGS "${MPI_C_HEADER_DIR}/mpi.h" is_open_mpi REGEX "define OPEN_MPI ")
  if(is_open_mpi)
    set(KJUDGE_HAS_MPI ON)
  endif()
endif()

add_subdirectory(harness/worker/mpi/one_rank)

if(NOT KJUDGE_HAS_MPI)
  message(STATUS "No Open MPI: distributed problems will run on one rank only")
  return()
endif()

add_library(kjudge_open_mpi INTERFACE)
target_link_libraries(kjudge_open_mpi INTERFACE MPI::MPI_C)
target_compile_definitions(kjudge_open_mpi INTERFACE OMPI_SKIP_MPICXX=1)
