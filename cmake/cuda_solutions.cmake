# Shipped CUDA solutions: solutions/NAME/X.cu, or X/*.cu. In lib/kjudge/solutions/NAME/ they become
#
#   X.cuda          the recipe, by which the judge knows the solution
#   emulated/X.so   for the emulator                               (target NAME_X)
#   X.so, X.log     by nvcc, and what ptxas said of its kernels    (target NAME_X_nvcc)
#
# An X that does not start with "cuda" is a peer that wraps a library: its kernels may spill, and the
# build goes on if it does not compile. A problem's build.cmake names libraries, from cublas, cufft and
# mpi, for one solution or all:
#
#   set(KJUDGE_CUDA_LIBRARIES cufft mpi)
#   set(KJUDGE_CUDA_LIBRARIES_cublas cublas)
#
# Nothing is given a path to NVIDIA's libraries. The judge finds those that the recipe says it `needs`,
# and where X.so cannot run it compiles the recipe's `sources` with the machine's own nvcc.

set(KJUDGE_NVCC AUTO CACHE STRING "Build the CUDA solutions with nvcc: ON, OFF, or AUTO for a wheel or where a GPU is present")
set(KJUDGE_CUDA_ARCHITECTURES "80;90" CACHE STRING "What nvcc builds for, oldest first. Later GPUs run the PTX of the last")

# Sets KJUDGE_GPU_MISSING and KJUDGE_NVCC_MISSING to a reason, or to nothing.
macro(kjudge_find_cuda_tools)
  set(KJUDGE_GPU_MISSING "")
  if(KJUDGE_CUDA AND KJUDGE_CUDA_INCLUDE)
    cmake_path(GET KJUDGE_CUDA_INCLUDE PARENT_PATH kjudge_toolkit)
    foreach(kjudge_name cudart cublas cufft)
      find_library(KJUDGE_CUDA_${kjudge_name} ${kjudge_name} HINTS "${kjudge_toolkit}" PATH_SUFFIXES lib64 lib)
    endforeach()
    find_program(KJUDGE_NVCC_PROGRAM nvcc HINTS "${kjudge_toolkit}/bin")
  endif()
  if(NOT KJUDGE_CUDA)
    set(KJUDGE_GPU_MISSING "kjudge was configured with KJUDGE_CUDA=OFF")
  elseif(NOT KJUDGE_CUDA_cudart OR NOT KJUDGE_NVCC_PROGRAM)
    set(KJUDGE_GPU_MISSING "kjudge was built without the CUDA Toolkit (install it, and build again)")
  else()
    cmake_path(GET KJUDGE_CUDA_cudart PARENT_PATH KJUDGE_CUDA_LIBRARY_DIR)
  endif()

  set(KJUDGE_NVCC_MISSING "${KJUDGE_GPU_MISSING}")
  if(KJUDGE_NVCC_MISSING AND KJUDGE_NVCC AND NOT KJUDGE_NVCC STREQUAL "AUTO")
    message(FATAL_ERROR "KJUDGE_NVCC is ${KJUDGE_NVCC}, but ${KJUDGE_NVCC_MISSING}")
  elseif(NOT KJUDGE_NVCC_MISSING AND (NOT KJUDGE_NVCC OR (KJUDGE_NVCC STREQUAL "AUTO" AND NOT SKBUILD
                                                          AND NOT EXISTS /dev/nvidiactl AND NOT EXISTS /dev/dxg)))
    set(KJUDGE_NVCC_MISSING "it was not built for a GPU")
  endif()
endmacro()
kjudge_find_cuda_tools()

# So that messages and debugging information name no folder of this machine.
set(KJUDGE_PREFIX_MAPS "-ffile-prefix-map=${PROJECT_BINARY_DIR}=." "-ffile-prefix-map=${PROJECT_SOURCE_DIR}=."
    "-ffile-prefix-map=${KJUDGE_CUDA_INCLUDE}=/cuda-toolkit")

if(NOT KJUDGE_NVCC_MISSING)
  execute_process(COMMAND "${KJUDGE_NVCC_PROGRAM}" --version OUTPUT_VARIABLE KJUDGE_NVCC_VERSION)
  string(REGEX MATCH "release [^\n]*" KJUDGE_NVCC_VERSION "${KJUDGE_NVCC_VERSION}")
  set(KJUDGE_NVCC_FLAGS -std=c++20 -O3 --expt-relaxed-constexpr --extended-lambda)
  foreach(kjudge_number IN LISTS KJUDGE_CUDA_ARCHITECTURES)
    list(APPEND KJUDGE_NVCC_FLAGS -gencode=arch=compute_${kjudge_number},code=sm_${kjudge_number})
  endforeach()
  list(GET KJUDGE_CUDA_ARCHITECTURES -1 kjudge_number)
  list(APPEND KJUDGE_NVCC_FLAGS -gencode=arch=compute_${kjudge_number},code=compute_${kjudge_number})
endif()

# Builds STEM.so and STEM.log. With KJUDGE_WERROR, a spill or any use of local memory is an error, and
# so is a PEER that does not build.
function(kjudge_add_nvcc target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "STEM;PEER" "SOURCES;OPTIONS;LIBRARIES")
  set(flags ${KJUDGE_NVCC_FLAGS} -Xptxas=-v -Xcompiler=-fPIC,-fvisibility=hidden
            "-I${PROJECT_SOURCE_DIR}/harness/include" "-Xcompiler=-idirafter${KJUDGE_DLPACK_INCLUDE}" ${arg_OPTIONS})
  if(arg_PEER)
    # CUB's messages name its headers.
    file(REAL_PATH "${KJUDGE_CUDA_INCLUDE}" headers)
    list(APPEND flags "-Xcompiler=-ffile-prefix-map=${headers}=/cuda-toolkit")
  endif()
  set(compile [["$@" 2>"$0.log" || ! cat "$0.log"]])
  set(link [["$@" -o "$0"]])
  if(KJUDGE_WERROR AND NOT arg_PEER)
    list(APPEND flags -Xptxas=--warn-on-spills,--warn-on-local-memory-usage,--warning-as-error --Werror=all-warnings)
  elseif(arg_PEER AND NOT KJUDGE_WERROR)
    # The errors stand in for the object, so the link fails too and leaves no STEM.so.
    set(compile [["$@" 2>"$0.log" || cp "$0.log" "$0"]])
    set(link [["$@" -o "$0" 2>/dev/null || rm -f "$0"]])
  endif()
  set(folder "${PROJECT_BINARY_DIR}/nvcc/${target}")
  file(MAKE_DIRECTORY "${folder}")
  set(objects "")
  foreach(source IN LISTS arg_SOURCES)
    cmake_path(GET source STEM name)
    set(object "${folder}/${name}.o")
    add_custom_command(
      OUTPUT "${object}"
      COMMAND sh -c "${compile}" "${object}" ${CMAKE_CUDA_COMPILER_LAUNCHER}
              "${KJUDGE_NVCC_PROGRAM}" ${flags} -MD -MF "${object}.d" -c "${source}" -o "${object}"
      DEPENDS "${source}" DEPFILE "${object}.d" COMMENT "Building ${target}: ${name}.cu" VERBATIM)
    list(APPEND objects "${object}")
  endforeach()
  list(TRANSFORM objects APPEND .log OUTPUT_VARIABLE logs)
  add_custom_command(
    OUTPUT "${arg_STEM}.log"
    COMMAND sh -c "${link}" "${arg_STEM}.so" "${CMAKE_CXX_COMPILER}" -shared -Wl,-z,defs ${objects} ${arg_LIBRARIES}
    COMMAND cat ${logs} > "${arg_STEM}.log"
    DEPENDS ${objects} kjudge_mpi COMMENT "Linking ${target}" VERBATIM)
  add_custom_target(${target} ALL DEPENDS "${arg_STEM}.log")
endfunction()

# Writes STEM.cuda and builds what goes with it. SOURCES lie under ROOT as they will under share/kjudge/.
# With NOT_EMULATED, which gives the reason, it is built for a GPU only.
function(kjudge_add_recipe target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "STEM;ROOT;PEER;NOT_EMULATED" "SOURCES;LIBRARIES")
  set(options "-I${PROJECT_SOURCE_DIR}/solutions")
  set(libraries "")
  set(emulator_missing "${arg_NOT_EMULATED}")
  if(NOT emulator_missing)
    set(emulator_missing "${KJUDGE_EMULATOR_MISSING}")
  endif()
  set(nvcc_missing "${KJUDGE_NVCC_MISSING}")
  set(nvcc_libraries "")
  set(needs "")
  foreach(library cudart ${arg_LIBRARIES})
    if(library STREQUAL "mpi")
      list(APPEND options "-I${PROJECT_SOURCE_DIR}/harness/worker/mpi/one_rank")
      list(APPEND libraries "${KJUDGE_ONE_RANK_DIR}/libmpi.so.40")
    elseif(library MATCHES "^(cudart|cublas|cufft)$")
      list(APPEND nvcc_libraries "${KJUDGE_CUDA_${library}}")
      file(GLOB versions "${KJUDGE_CUDA_${library}}.[0-9]*")
      string(REGEX MATCH "lib${library}\\.so\\.[0-9]+" name "${versions}")
      list(APPEND needs ${name})
      if(NOT name AND NOT nvcc_missing)
        set(nvcc_missing "kjudge was built without lib${library}")
      endif()
      if(NOT TARGET kjudge_${library} AND NOT emulator_missing)
        set(emulator_missing "the emulator was built without ${library}.h or its stand-in (see docs/cuda.md)")
      endif()
    else()
      message(FATAL_ERROR "${target}: unknown CUDA library '${library}' (use cublas, cufft or mpi)")
    endif()
  endforeach()

  cmake_path(GET arg_STEM PARENT_PATH folder)
  cmake_path(GET arg_STEM FILENAME name)
  if(NOT emulator_missing)
    kjudge_add_emulated(${target} OUTPUT "${folder}/emulated/${name}.so" PEER "${arg_PEER}" SOURCES ${arg_SOURCES}
                        OPTIONS --relocatable ${options} ${KJUDGE_PREFIX_MAPS} ${KJUDGE_NATIVE_FLAGS} LIBRARIES ${libraries})
    add_dependencies(${target} kjudge_mpi)
  endif()
  if(NOT nvcc_missing)
    kjudge_add_nvcc(${target}_nvcc STEM "${arg_STEM}" PEER "${arg_PEER}" SOURCES ${arg_SOURCES} OPTIONS ${options}
                    LIBRARIES ${libraries} ${nvcc_libraries})
  endif()
  string(REPLACE "${arg_ROOT}/" "" sources "${arg_SOURCES}")
  file(WRITE "${arg_STEM}.cuda"
       "sources: ${sources}\nneeds: ${needs}\nemulator-missing: ${emulator_missing}\nnvcc-missing: ${nvcc_missing}\n"
       "nvcc-version: nvcc ${KJUDGE_NVCC_VERSION}\nnvcc-flags: ${KJUDGE_NVCC_FLAGS}\n"
       "architectures: ${KJUDGE_CUDA_ARCHITECTURES}\n")
endfunction()

function(kjudge_add_cuda_solutions problem)
  file(GLOB stale "${KJUDGE_LIB_DIR}/solutions/${problem}/*.cuda")
  foreach(recipe IN LISTS stale)
    file(REMOVE "${recipe}")
  endforeach()
  file(GLOB entries CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/solutions/${problem}/*")
  foreach(entry IN LISTS entries)
    cmake_path(GET entry STEM name)
    set(sources "")
    if(entry MATCHES "\\.cu$")
      set(sources "${entry}")
    elseif(IS_DIRECTORY "${entry}")
      file(GLOB sources CONFIGURE_DEPENDS "${entry}/*.cu")
    endif()
    set(peer "")
    if(NOT name MATCHES "^cuda")
      set(peer PEER ON)
    endif()
    if(sources)
      kjudge_add_recipe(${problem}_${name} STEM "${KJUDGE_LIB_DIR}/solutions/${problem}/${name}" ROOT "${PROJECT_SOURCE_DIR}"
                        ${peer} SOURCES ${sources} LIBRARIES ${KJUDGE_CUDA_LIBRARIES} ${KJUDGE_CUDA_LIBRARIES_${name}})
    endif()
  endforeach()
endfunction()
