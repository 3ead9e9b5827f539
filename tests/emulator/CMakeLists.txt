# The emulator's own tests. KJUDGE_SANITIZE does not change the emulator, so that build skips them.
if(NOT KJUDGE_EMULATOR OR KJUDGE_SANITIZE)
  return()
endif()
find_package(GTest REQUIRED)
set(here "${CMAKE_CURRENT_BINARY_DIR}")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${here}")
add_custom_target(emulator_tests)

foreach(name ASAN TSAN)
  string(TOLOWER "lib${name}.so" file)
  execute_process(COMMAND "${CMAKE_CXX_COMPILER}" -print-file-name=${file}
                  OUTPUT_VARIABLE KJUDGE_${name}_LIBRARY OUTPUT_STRIP_TRAILING_WHITESPACE)
endforeach()

# Adds a test that runs these files from programs/, built in the given mode.
add_executable(run_programs run_programs.cpp)
set_target_properties(run_programs PROPERTIES ENABLE_EXPORTS ON)
target_link_libraries(run_programs PRIVATE kjudge_cudart GTest::gtest ${CMAKE_DL_LIBS})
set(address_environment "LD_PRELOAD=${KJUDGE_ASAN_LIBRARY}" ASAN_OPTIONS=detect_leaks=0)
set(thread_environment "LD_PRELOAD=${KJUDGE_TSAN_LIBRARY}" TSAN_OPTIONS=halt_on_error=1:atexit_sleep_ms=0)
function(kjudge_add_programs mode)
  list(TRANSFORM ARGN REPLACE ".+" "${CMAKE_CURRENT_SOURCE_DIR}/programs/\\0.cu" OUTPUT_VARIABLE sources)
  string(REPLACE plain "" sanitizer ${mode})
  kjudge_add_emulated(programs_${mode} OUTPUT "${here}/programs_${mode}.so" SOURCES ${sources}
                      LIBRARIES -Wl,-z,undefs SANITIZE ${sanitizer})
  add_test(NAME emulator.programs.${mode}
           COMMAND "${CMAKE_COMMAND}" -E env ${${mode}_environment} $<TARGET_FILE:run_programs> "${here}/programs_${mode}.so")
  add_dependencies(emulator_tests run_programs programs_${mode})
endfunction()

file(GLOB programs CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/programs" programs/*.cu)
list(TRANSFORM programs REPLACE "[.]cu$" "")
foreach(library cublas cufft)
  if(NOT TARGET kjudge_${library})
    list(REMOVE_ITEM programs ${library})
  endif()
endforeach()
list(REMOVE_ITEM programs side_by_side)
kjudge_add_programs(plain ${programs})
# A module apart, since the others have shared variables that keep their blocks on one thread.
kjudge_add_emulated(programs_side_by_side OUTPUT "${here}/programs_side_by_side.so"
                    SOURCES "${CMAKE_CURRENT_SOURCE_DIR}/programs/side_by_side.cu" LIBRARIES -Wl,-z,undefs)
add_test(NAME emulator.programs.side_by_side COMMAND run_programs "${here}/programs_side_by_side.so")
add_dependencies(emulator_tests programs_side_by_side)
kjudge_add_programs(address language arithmetic)
kjudge_add_programs(thread language)

# The toolkit's C++ libraries are slow to compile, so they are a module apart.
if(EXISTS "${KJUDGE_CUDA_INCLUDE}/cccl/cub/cub.cuh")
  set(sources toolkit/groups.cu toolkit/algorithms.cu)
  if(EXISTS "${KJUDGE_CUDA_INCLUDE}/curand_kernel.h")
    list(APPEND sources toolkit/random.cu)
  endif()
  list(TRANSFORM sources PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/")
  kjudge_add_emulated(programs_libraries OUTPUT "${here}/programs_libraries.so" SOURCES ${sources} LIBRARIES -Wl,-z,undefs)
  add_test(NAME emulator.programs.libraries COMMAND run_programs "${here}/programs_libraries.so")
  add_dependencies(emulator_tests run_programs programs_libraries)
endif()

add_executable(emulator_command_test command_test.cpp)
target_link_libraries(emulator_command_test PRIVATE GTest::gtest_main)
target_compile_definitions(emulator_command_test PRIVATE "KJ_TEST_DIR=\"${here}\"" "KJ_CUDA_INCLUDE=\"${KJUDGE_CUDA_INCLUDE}\""
                           "KJ_EMULATE=\"$<TARGET_FILE:kjudge_emulate_cuda>\"")
add_dependencies(emulator_command_test kjudge_emulator)
add_test(NAME emulator.command COMMAND emulator_command_test)
add_dependencies(emulator_tests emulator_command_test)

if(TARGET kjudge_nccl AND KJUDGE_HAS_MPI)
  add_executable(emulator_nccl_test nccl_test.cpp)
  target_link_libraries(emulator_nccl_test PRIVATE kjudge_nccl kjudge_open_mpi GTest::gtest)
  add_test(NAME emulator.nccl COMMAND "${MPIEXEC_EXECUTABLE}" ${MPIEXEC_NUMPROC_FLAG} 3 $<TARGET_FILE:emulator_nccl_test>)
  # Open MPI is loaded first, as in a worker, or else the MPI for one rank would be.
  set_tests_properties(emulator.nccl PROPERTIES TIMEOUT 120 ENVIRONMENT
    "LD_PRELOAD=${MPI_mpi_LIBRARY};OMPI_ALLOW_RUN_AS_ROOT=1;OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1;OMPI_MCA_rmaps_base_oversubscribe=1;PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe")
  add_dependencies(emulator_tests emulator_nccl_test)
endif()
