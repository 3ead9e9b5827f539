# One test program for each folder, and one for each problem. CTest runs each test on its own.

find_package(GTest REQUIRED)
include(GoogleTest)

file(CREATE_LINK "${PROJECT_SOURCE_DIR}" "${CMAKE_CURRENT_BINARY_DIR}/source" SYMBOLIC)
# Tests spend their time in kjudge, not in themselves.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-O0>")

file(GLOB sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${sources})
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC kjudge_app GTest::gtest_main)

function(kjudge_add_test name)
  add_executable(${name} ${ARGN})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
  target_link_libraries(${name} PRIVATE test_support)
  kjudge_join_folders(${name})
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES PROPERTIES TIMEOUT 900)
endfunction()

file(GLOB files CONFIGURE_DEPENDS problems/*_test.cpp)
foreach(file IN LISTS files)
  cmake_path(GET file STEM name)
  kjudge_add_test(${name} "${file}")
endforeach()

# The folders mirror the harness's layers.
file(GLOB_RECURSE folders CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *_test.cpp)
list(TRANSFORM folders REPLACE "/[^/]*$" "")
list(REMOVE_DUPLICATES folders)
list(REMOVE_ITEM folders emulator problems)
foreach(folder IN LISTS folders)
  string(REPLACE / _ name ${folder})
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*_test.cpp)
  kjudge_add_test(${name}_test ${sources})
endforeach()
add_subdirectory(emulator)

add_executable(check_seeds bounds/check_seeds.cpp)
target_link_libraries(check_seeds PRIVATE kjudge_app)
set_target_properties(check_seeds PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")

if(KJUDGE_EMULATOR AND NOT KJUDGE_GPU_MISSING AND NOT KJUDGE_SANITIZE)
  add_subdirectory(engine/gpu/mock)
endif()
target_link_libraries(catalog_sandbox_test PRIVATE PkgConfig::seccomp)

# The tests have kjudge compile these. The target only gives the linter and editors their flags.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS solutions/*.cpp solutions/*.c)
if(sources)
  add_library(test_solutions OBJECT EXCLUDE_FROM_ALL ${sources})
  target_include_directories(test_solutions PRIVATE "${PROJECT_SOURCE_DIR}/solutions")
  target_link_libraries(test_solutions PRIVATE kjudge_headers OpenMP::OpenMP_CXX $<TARGET_NAME_IF_EXISTS:kjudge_open_mpi>)
endif()
