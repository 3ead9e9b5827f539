# Code for the other processes. Of it, the judge links only kjudge_protocol.

# The Python worker loads these into an interpreter that has no sanitizer runtime.
function(kjudge_leave_uninstrumented)
  foreach(target IN LISTS ARGN)
    target_compile_options(${target} PRIVATE $<$<BOOL:${KJUDGE_SANITIZE}>:-fno-sanitize=all>)
    target_link_options(${target} PRIVATE $<$<BOOL:${KJUDGE_SANITIZE}>:-fno-sanitize=all>)
  endforeach()
endfunction()

add_library(kjudge_protocol STATIC protocol.cpp calls.cpp native_runner.cpp trace_file.cpp)
target_include_directories(kjudge_protocol PUBLIC ..)
target_link_libraries(kjudge_protocol PUBLIC kjudge_headers ${CMAKE_DL_LIBS} PRIVATE Boost::headers)

add_library(kjudge_confinement STATIC confine/confine.cpp confine/landlock.cpp confine/system_calls.cpp)
target_include_directories(kjudge_confinement PUBLIC ..)
target_link_libraries(kjudge_confinement PRIVATE PkgConfig::seccomp)
kjudge_join_folders(kjudge_confinement)

add_library(kjudge_worker SHARED serve.cpp containment.cpp load_log.cpp forked.cpp tracer.cpp detours.cpp
            imports.cpp launches.cpp)
target_link_libraries(kjudge_worker PRIVATE kjudge_protocol kjudge_confinement PkgConfig::seccomp Boost::headers)
set_target_properties(kjudge_worker PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${KJUDGE_LIB_DIR}")
kjudge_leave_uninstrumented(kjudge_protocol kjudge_worker)

add_executable(kjudge-worker main.cpp)
target_link_libraries(kjudge-worker PRIVATE kjudge_protocol kjudge_worker)
set_target_properties(kjudge-worker PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${KJUDGE_LIB_DIR}")

add_executable(kjudge-confine confine/main.cpp)
target_link_libraries(kjudge-confine PRIVATE kjudge_confinement)
set_target_properties(kjudge-confine PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${KJUDGE_LIB_DIR}")
kjudge_leave_uninstrumented(kjudge_confinement kjudge-confine)

function(kjudge_add_extension name)
  kjudge_add_module(extension_${name} "${KJUDGE_LIB_DIR}/extensions" ${name} ${ARGN})
  target_link_libraries(extension_${name} PRIVATE kjudge_protocol)
  kjudge_leave_uninstrumented(extension_${name})
endfunction()

kjudge_add_extension(vector_target vector_target.cpp)
target_link_libraries(extension_vector_target PRIVATE kjudge_highway)

file(GLOB scripts CONFIGURE_DEPENDS python/*.py)
foreach(script IN LISTS scripts)
  cmake_path(GET script FILENAME name)
  configure_file("${script}" "${KJUDGE_LIB_DIR}/python/${name}" COPYONLY)
endforeach()

kjudge_add_module(kjudge_probe "${KJUDGE_LIB_DIR}" probe probe/probe.cpp)
target_include_directories(kjudge_probe PRIVATE ..)
target_link_libraries(kjudge_probe PRIVATE kjudge_headers kjudge_highway OpenMP::OpenMP_CXX)
# Instrumented, it would add seconds to every test that times anything.
kjudge_leave_uninstrumented(kjudge_probe)

add_subdirectory(mpi)
add_subdirectory(gpu)
