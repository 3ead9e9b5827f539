# These libraries talk to the sanitizers and switch stacks under them, so they are never instrumented.
get_directory_property(options COMPILE_OPTIONS)
list(FILTER options EXCLUDE REGEX "sanitize|asan")
set_directory_properties(PROPERTIES COMPILE_OPTIONS "${options}" LINK_OPTIONS "")
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-O2>")

foreach(kind RUNTIME LIBRARY ARCHIVE)
  set(CMAKE_${kind}_OUTPUT_DIRECTORY "${KJUDGE_EMULATOR_DIR}")
endforeach()
include_directories(..)
include_directories(SYSTEM "${KJUDGE_CUDA_INCLUDE}")

file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" prelude/* torch/*)
foreach(header IN LISTS headers)
  configure_file(${header} "${KJUDGE_EMULATOR_DIR}/${header}" COPYONLY)
endforeach()

# Many sources include these and use nothing of them, so a toolkit that lacks them will do.
foreach(name cublas cublas_v2 cublasLt cudnn cufft curand curand_kernel cusolverDn cusparse cuda_profiler_api)
  file(CONFIGURE OUTPUT "${KJUDGE_EMULATOR_DIR}/prelude/absent/${name}.h" CONTENT "// Found only if the real one is not.\n")
endforeach()

file(GLOB sources CONFIGURE_DEPENDS compiler/*.cpp)
add_executable(kjudge_emulate_cuda ${sources})
set_target_properties(kjudge_emulate_cuda PROPERTIES OUTPUT_NAME kjudge-emulate-cuda)
target_link_libraries(kjudge_emulate_cuda PRIVATE fmt::fmt Boost::headers)

file(GLOB sources CONFIGURE_DEPENDS hooks/*.cpp)
add_library(kjudge_hooks STATIC ${sources})
target_compile_options(kjudge_hooks PRIVATE -fno-plt)

file(GLOB sources CONFIGURE_DEPENDS runtime/*.cpp ptx/*.cpp)
add_library(kjudge_cudart SHARED ${sources})
target_include_directories(kjudge_cudart INTERFACE ..)
target_include_directories(kjudge_cudart SYSTEM INTERFACE "${KJUDGE_CUDA_INCLUDE}")
target_compile_definitions(kjudge_cudart PRIVATE "KJ_BACKTRACE_HEADER=\"${backtrace_header}\"")
# The toolkit's declarations say nothing of visibility, so the list of exports does.
set_target_properties(kjudge_cudart PROPERTIES CXX_VISIBILITY_PRESET default LINK_DEPENDS
                      "${CMAKE_CURRENT_SOURCE_DIR}/runtime/exports.map")
target_compile_options(kjudge_cudart PRIVATE -fno-semantic-interposition -fno-plt -ftls-model=initial-exec)
target_link_options(kjudge_cudart PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/runtime/exports.map"
                    LINKER:--no-undefined,-z,nodelete)
target_link_libraries(kjudge_cudart PRIVATE Boost::context fmt::fmt backtrace ${CMAKE_DL_LIBS})

add_custom_target(kjudge_emulator)
add_dependencies(kjudge_emulator kjudge_emulate_cuda kjudge_hooks kjudge_cudart)

# The stand-ins for cuBLAS, cuFFT and NCCL are loaded only by solutions that call them. FFTW is GPL, so the
# harness must never link the one for cuFFT.
function(kjudge_add_stand_in name)
  add_library(kjudge_${name} SHARED libraries/${name}.cpp)
  set_target_properties(kjudge_${name} PROPERTIES CXX_VISIBILITY_PRESET default)
  target_link_libraries(kjudge_${name} PUBLIC kjudge_cudart PRIVATE ${ARGN})
  add_dependencies(kjudge_emulator kjudge_${name})
endfunction()

if(EXISTS "${KJUDGE_CUDA_INCLUDE}/cublas_v2.h")
  kjudge_add_stand_in(cublas)
  file(GLOB sources CONFIGURE_DEPENDS libraries/cublas_*.cpp)
  target_sources(kjudge_cublas PRIVATE ${sources})
endif()

pkg_check_modules(emulator_fftw QUIET IMPORTED_TARGET fftw3 fftw3f)
if(emulator_fftw_FOUND AND EXISTS "${KJUDGE_CUDA_INCLUDE}/cufft.h")
  kjudge_add_stand_in(cufft PkgConfig::emulator_fftw)
  target_sources(kjudge_cufft PRIVATE libraries/cufft_transform.cpp)
endif()

find_path(KJUDGE_NCCL_INCLUDE nccl.h HINTS "${KJUDGE_CUDA_INCLUDE}")
if(KJUDGE_NCCL_INCLUDE)
  kjudge_add_stand_in(nccl kjudge_mpi)
  target_include_directories(kjudge_nccl SYSTEM PUBLIC "${KJUDGE_NCCL_INCLUDE}")
endif()
