# Its name is that of Open MPI's library from version 3 to 5, so whichever a worker has loaded first
# serves a solution.
set(KJUDGE_ONE_RANK_DIR "${KJUDGE_LIB_DIR}/one_rank" PARENT_SCOPE)
add_library(kjudge_mpi SHARED mpi.cpp)
target_include_directories(kjudge_mpi PUBLIC . PRIVATE ../../..)
if(KJUDGE_SANITIZE)
  target_compile_options(kjudge_mpi PRIVATE -fno-sanitize=all)
  target_link_options(kjudge_mpi PRIVATE -fno-sanitize=all)
endif()
set_target_properties(kjudge_mpi PROPERTIES PREFIX "" OUTPUT_NAME libmpi SUFFIX .so.40
                      LIBRARY_OUTPUT_DIRECTORY "${KJUDGE_LIB_DIR}/one_rank")
configure_file(mpi.h "${KJUDGE_LIB_DIR}/one_rank/mpi.h" COPYONLY)
