kjudge_add_extension(one_rank one_rank.cpp)

if(KJUDGE_HAS_MPI)
  kjudge_add_extension(mpi extension.cpp wrappers.cpp)
  target_link_libraries(extension_mpi PRIVATE kjudge_open_mpi Boost::headers)
  # The judge finds the library, and has the worker load it first.
  set_target_properties(extension_mpi PROPERTIES SKIP_BUILD_RPATH ON)
else()
  file(REMOVE "${KJUDGE_LIB_DIR}/extensions/mpi.so")
endif()
