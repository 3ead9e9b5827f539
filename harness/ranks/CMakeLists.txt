file(GLOB sources CONFIGURE_DEPENDS *.cpp)
target_sources(kjudge_core PRIVATE ${sources})

file(GLOB sources CONFIGURE_DEPENDS agent/*.cpp)
add_executable(kjudge-rank ${sources})
target_link_libraries(kjudge-rank PRIVATE kjudge_core)
set_target_properties(kjudge-rank PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${KJUDGE_BIN_DIR}")
add_dependencies(kjudge kjudge-rank kjudge_mpi)
configure_file(kjudge_ranks.py "${KJUDGE_LIB_DIR}/python/kjudge_ranks.py" COPYONLY)

kjudge_add_extension(one_rank extension/one_rank.cpp)

if(KJUDGE_HAS_MPI)
  kjudge_add_extension(mpi extension/extension.cpp extension/wrappers.cpp)
  target_link_libraries(extension_mpi PRIVATE kjudge_open_mpi Boost::headers)
  # The judge finds the library, and has the worker load it first.
  set_target_properties(extension_mpi PROPERTIES SKIP_BUILD_RPATH ON)
else()
  file(REMOVE "${KJUDGE_LIB_DIR}/extensions/mpi.so")
endif()
