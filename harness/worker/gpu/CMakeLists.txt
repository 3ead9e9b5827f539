# The worker's side of the device path, the GPU lister and the roofline's kernels.

file(WRITE "${KJUDGE_SHARE_DIR}/cuda.txt"
     "emulator-missing: ${KJUDGE_EMULATOR_MISSING}\ngpu-missing: ${KJUDGE_GPU_MISSING}\n")

foreach(file probe.cu global_timer.cuh)
  configure_file(kernels/${file} "${KJUDGE_SHARE_DIR}/kernels/${file}" COPYONLY)
endforeach()
kjudge_add_recipe(kjudge_cuda_probe STEM "${KJUDGE_LIB_DIR}/cuda_probe" ROOT "${CMAKE_CURRENT_SOURCE_DIR}"
                  NOT_EMULATED "it measures a GPU" SOURCES "${CMAKE_CURRENT_SOURCE_DIR}/kernels/probe.cu")

if(NOT KJUDGE_EMULATOR AND KJUDGE_GPU_MISSING)
  return()
endif()
include_directories(SYSTEM "${KJUDGE_CUDA_INCLUDE}")

# One set of objects serves the GPU and the emulator, so what CI runs is what a GPU runs.
add_library(kjudge_device OBJECT extension.cpp mirror.cpp runtime.cpp stopwatch.cpp
            thread_hold.cpp)
target_link_libraries(kjudge_device PRIVATE kjudge_protocol)
kjudge_leave_uninstrumented(kjudge_device)

if(KJUDGE_EMULATOR)
  kjudge_add_extension(cuda_emulated emulator.cpp)
  target_link_libraries(extension_cuda_emulated PRIVATE kjudge_device kjudge_cudart)
endif()

if(KJUDGE_GPU_MISSING)
  return()
endif()

# It links neither the driver nor the runtime. The worker first loads the machine's driver and the
# solution's own runtime, of CUDA 12 or later, and only calls that all of those have may be used.
kjudge_add_extension(cuda gpu.cpp)
target_link_libraries(extension_cuda PRIVATE kjudge_device)

# The worker's own kernels, as PTX that is marked for CUDA 12.0 and Volta, so that any driver of such
# a runtime takes it. ptxas refuses it if it uses anything later.
set(ptx "${KJUDGE_LIB_DIR}/extensions/cuda.ptx")
add_custom_command(
  OUTPUT "${ptx}"
  COMMAND "${KJUDGE_NVCC_PROGRAM}" -std=c++20 -ptx -arch=compute_75 "-I${PROJECT_SOURCE_DIR}/harness"
          "${CMAKE_CURRENT_SOURCE_DIR}/kernels/sampling.cu" -o sampling.ptx
  COMMAND sed -i -e "s/^\\.version .*/.version 8.0/" -e "s/^\\.target .*/.target sm_70/" sampling.ptx
  COMMAND "${KJUDGE_NVCC_PROGRAM}" -cubin -arch=sm_75 sampling.ptx -o sampling.cubin
  COMMAND "${CMAKE_COMMAND}" -E copy sampling.ptx "${ptx}"
  DEPENDS kernels/sampling.cu kernels/sampling.hpp kernels/global_timer.cuh COMMENT "Building the worker's kernels" VERBATIM)
add_custom_target(kjudge_cuda_ptx ALL DEPENDS "${ptx}")
add_dependencies(extension_cuda kjudge_cuda_ptx)

add_executable(kjudge-gpus lister/main.cpp)
target_link_libraries(kjudge-gpus PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(kjudge-gpus PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${KJUDGE_LIB_DIR}")
kjudge_leave_uninstrumented(kjudge-gpus)
add_dependencies(kjudge kjudge-gpus)
