# The CUDA emulator (docs/cuda.md). It needs the toolkit's headers, g++ and Boost.Context; without
# them KJUDGE_EMULATOR is false, KJUDGE_EMULATOR_MISSING says why, and the rest builds as usual.
#
# All of it goes in lib/kjudge/emulator/, where kjudge-emulate-cuda finds the other parts.

option(KJUDGE_CUDA "Build the CUDA parts where the toolkit is found" ON)
set(KJUDGE_EMULATOR_DIR "${KJUDGE_LIB_DIR}/emulator")
set(KJUDGE_EMULATOR FALSE)

# Builds OUTPUT, a shared object for the emulator, from .cu SOURCES. OPTIONS go to g++; LIBRARIES are
# full paths or -l flags. SANITIZE is address or thread. If a PEER does not compile, OUTPUT is left
# empty and the build goes on.
function(kjudge_add_emulated target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "EXCLUDE_FROM_ALL" "OUTPUT;SANITIZE;PEER" "SOURCES;OPTIONS;LIBRARIES")
  list(TRANSFORM arg_SANITIZE PREPEND --sanitize=)
  cmake_path(GET arg_OUTPUT PARENT_PATH folder)
  file(MAKE_DIRECTORY "${folder}")
  set(depfile "${CMAKE_CURRENT_BINARY_DIR}/${target}.d")
  set(launcher "")
  if(KJUDGE_CCACHE)
    set(launcher "KJUDGE_COMPILER_LAUNCHER=${KJUDGE_CCACHE}")
  endif()
  set(excuse "")
  if(arg_PEER)
    set(excuse sh -c [[file=$1 && rule="$0: $2" && shift 2 && "$@" || (echo "$rule" >"$file" && : >"$0")]]
               "${arg_OUTPUT}" "${depfile}" "${CMAKE_CURRENT_FUNCTION_LIST_FILE}")
  endif()
  add_custom_command(
    OUTPUT "${arg_OUTPUT}"
    COMMAND ${excuse} "${CMAKE_COMMAND}" -E env ${launcher} $<TARGET_FILE:kjudge_emulate_cuda> ${arg_SANITIZE}
            "--compiler=${CMAKE_CXX_COMPILER}" "--headers=${KJUDGE_CUDA_INCLUDE}"
            "--depfile=${depfile}" ${arg_SOURCES} -o "${arg_OUTPUT}" "-I${PROJECT_SOURCE_DIR}/harness/include"
            "-idirafter${KJUDGE_DLPACK_INCLUDE}" -Wall -Wextra "$<$<BOOL:${KJUDGE_WERROR}>:-Werror>"
            ${arg_OPTIONS} ${arg_LIBRARIES}
    DEPENDS ${arg_SOURCES} kjudge_emulate_cuda kjudge_hooks
    DEPFILE "${depfile}"
    COMMENT "Building ${target} for the CUDA emulator"
    COMMAND_EXPAND_LISTS VERBATIM)
  set(all ALL)
  if(arg_EXCLUDE_FROM_ALL)
    set(all "")
  endif()
  add_custom_target(${target} ${all} DEPENDS "${arg_OUTPUT}")
  add_dependencies(${target} kjudge_emulator)
endfunction()

if(NOT KJUDGE_CUDA)
  set(KJUDGE_EMULATOR_MISSING "kjudge was configured with KJUDGE_CUDA=OFF")
  return()
endif()

find_path(KJUDGE_CUDA_INCLUDE cuda_runtime_api.h
          HINTS ${CUDAToolkit_ROOT} ENV CUDAToolkit_ROOT ENV CUDA_HOME ENV CUDA_PATH
          PATHS /usr/local/cuda /opt/cuda PATH_SUFFIXES include)
find_package(Boost 1.74 QUIET CONFIG OPTIONAL_COMPONENTS context)
execute_process(COMMAND "${CMAKE_CXX_COMPILER}" -print-file-name=include/backtrace.h
                OUTPUT_VARIABLE backtrace_header OUTPUT_STRIP_TRAILING_WHITESPACE)
if(NOT KJUDGE_CUDA_INCLUDE OR NOT EXISTS "${KJUDGE_CUDA_INCLUDE}/crt/host_defines.h")
  set(KJUDGE_EMULATOR_MISSING "the CUDA Toolkit's headers were not found (docs/cuda.md says how to get them)")
elseif(NOT CMAKE_CXX_COMPILER_ID STREQUAL GNU OR NOT IS_ABSOLUTE "${backtrace_header}")
  set(KJUDGE_EMULATOR_MISSING "the CUDA emulator needs g++ with its libbacktrace")
elseif(NOT TARGET Boost::context)
  set(KJUDGE_EMULATOR_MISSING "the CUDA emulator needs Boost.Context (libboost-context-dev)")
else()
  set(KJUDGE_EMULATOR TRUE)
  add_subdirectory(harness/emulator)
endif()
if(NOT KJUDGE_EMULATOR)
  message(STATUS "No CUDA emulator: ${KJUDGE_EMULATOR_MISSING}")
endif()
