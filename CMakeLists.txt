cmake_minimum_required(VERSION 3.25)
project(kjudge VERSION 0.1.0 LANGUAGES C CXX)

option(KJUDGE_TESTS "Build the tests" ON)
option(KJUDGE_WERROR "Treat compiler warnings as errors" OFF)
option(KJUDGE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(KJUDGE_NATIVE "Let the compiler tune baselines and peers for this machine's CPU" ON)

include(cmake/toolchain.cmake)
include(cmake/dependencies.cmake)
include(cmake/vendor.cmake)
include(cmake/plugins.cmake)
include(cmake/product.cmake)
include(cmake/unity.cmake)

include(cmake/mpi.cmake)
include(cmake/cuda.cmake)
include(cmake/cuda_solutions.cmake)
add_subdirectory(harness)
kjudge_add_problems()

kjudge_add_product_target()
# What the tour's first line needs.
add_custom_target(kjudge_first_stop)
add_dependencies(kjudge_first_stop kjudge_on_cpu problem_argmin argmin_baseline argmin_cpu)
include(cmake/install.cmake)
include(cmake/notices.cmake)
include(cmake/package.cmake)

add_executable(bare_loop EXCLUDE_FROM_ALL tools/bare_loop.cpp)
target_link_libraries(bare_loop PRIVATE kjudge_headers ${CMAKE_DL_LIBS})

add_executable(common_protocol EXCLUDE_FROM_ALL tools/common_protocol.cpp)
target_link_libraries(common_protocol PRIVATE kjudge_engine)
set_target_properties(common_protocol PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${KJUDGE_BIN_DIR}")

# Others compile these. The target only gives the linter and editors their flags.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS examples/*.cpp templates/*.cpp tools/*.c)
add_library(loose_sources OBJECT EXCLUDE_FROM_ALL ${sources})
target_link_libraries(loose_sources PRIVATE kjudge_headers OpenMP::OpenMP_CXX)
target_compile_definitions(loose_sources PRIVATE [[KERNEL=""]] SHARE=0)

if(KJUDGE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
