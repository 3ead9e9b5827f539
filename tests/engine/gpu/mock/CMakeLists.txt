# What install.sh takes for the driver, the CUDA runtime and NVML.
set(folder "${PROJECT_BINARY_DIR}/tests/mock")
kjudge_add_emulated(mock_kernels OUTPUT "${folder}/libmock_kernels.so" SOURCES "${CMAKE_CURRENT_SOURCE_DIR}/kernels.cu"
                    OPTIONS "-I${PROJECT_SOURCE_DIR}/harness" LIBRARIES -Wl,-soname,libmock_kernels.so)

add_library(mock_driver SHARED driver.cpp nvml.cpp runtime.cpp)
set_target_properties(mock_driver PROPERTIES PREFIX "" OUTPUT_NAME libcuda SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY "${folder}"
                      CXX_VISIBILITY_PRESET default SKIP_BUILD_RPATH ON)
target_link_libraries(mock_driver PRIVATE kjudge_cudart "${folder}/libmock_kernels.so" ${CMAKE_DL_LIBS})
add_dependencies(mock_driver mock_kernels)

add_custom_target(mock_machine COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/install.sh" "${PROJECT_BINARY_DIR}"
                  WORKING_DIRECTORY "${folder}" COMMENT "Making the mock GPU machine" VERBATIM)
add_dependencies(mock_machine mock_driver kjudge_product)
add_dependencies(engine_gpu_test mock_machine)
