# All that a solution needs.
add_library(kjudge_headers INTERFACE)
target_include_directories(kjudge_headers INTERFACE include)
target_include_directories(kjudge_headers SYSTEM INTERFACE "${KJUDGE_DLPACK_INCLUDE}")

# All that a problem needs.
file(GLOB sources CONFIGURE_DEPENDS sdk/*.cpp)
add_library(kjudge_sdk STATIC ${sources})
target_include_directories(kjudge_sdk PRIVATE .)
target_compile_options(kjudge_sdk PRIVATE ${KJUDGE_KERNEL_FLAGS} -ffp-contract=off)
# With fmt inside it, a user's problem needs no other library.
target_link_libraries(kjudge_sdk PUBLIC kjudge_headers Threads::Threads PRIVATE fmt::fmt-header-only INTERFACE fmt::fmt)
set_target_properties(kjudge_sdk PROPERTIES ARCHIVE_OUTPUT_DIRECTORY "${KJUDGE_LIB_DIR}")

# What the judge and the workers share. The Python worker loads it into an interpreter that has no
# sanitizer runtime, so it is never instrumented.
set(no_sanitizers -fno-sanitize=all)
add_library(kjudge_protocol STATIC worker/protocol.cpp worker/calls.cpp worker/native_runner.cpp)
target_include_directories(kjudge_protocol PUBLIC .)
target_link_libraries(kjudge_protocol PUBLIC kjudge_headers ${CMAKE_DL_LIBS})

add_library(kjudge_worker SHARED worker/serve.cpp worker/containment.cpp worker/load_log.cpp)
target_link_libraries(kjudge_worker PRIVATE kjudge_protocol PkgConfig::seccomp)
set_target_properties(kjudge_worker PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${KJUDGE_LIB_DIR}")
if(KJUDGE_SANITIZE)
  target_compile_options(kjudge_protocol PRIVATE ${no_sanitizers})
  target_compile_options(kjudge_worker PRIVATE ${no_sanitizers})
  target_link_options(kjudge_worker PRIVATE ${no_sanitizers})
endif()

add_executable(kjudge-worker worker/main.cpp)
target_link_libraries(kjudge-worker PRIVATE kjudge_protocol kjudge_worker)
set_target_properties(kjudge-worker PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${KJUDGE_LIB_DIR}")

file(GLOB sources CONFIGURE_DEPENDS sandbox/confine/*.cpp)
add_executable(kjudge-confine ${sources})
target_include_directories(kjudge-confine PRIVATE .)
target_link_libraries(kjudge-confine PRIVATE PkgConfig::seccomp)
set_target_properties(kjudge-confine PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${KJUDGE_LIB_DIR}")
kjudge_join_folders(kjudge-confine)
if(KJUDGE_SANITIZE)
  target_compile_options(kjudge-confine PRIVATE ${no_sanitizers})
  target_link_options(kjudge-confine PRIVATE ${no_sanitizers})
endif()

function(kjudge_add_extension name)
  kjudge_add_module(extension_${name} "${KJUDGE_LIB_DIR}/extensions" ${name} ${ARGN})
  target_link_libraries(extension_${name} PRIVATE kjudge_protocol)
  if(KJUDGE_SANITIZE)
    target_compile_options(extension_${name} PRIVATE ${no_sanitizers})
    target_link_options(extension_${name} PRIVATE ${no_sanitizers})
  endif()
  add_dependencies(kjudge-worker extension_${name})
endfunction()

kjudge_add_extension(vector_target worker/vector_target.cpp)
target_link_libraries(extension_vector_target PRIVATE kjudge_highway)

file(GLOB scripts CONFIGURE_DEPENDS worker/python/*.py)
foreach(script IN LISTS scripts)
  cmake_path(GET script FILENAME name)
  configure_file("${script}" "${KJUDGE_LIB_DIR}/python/${name}" COPYONLY)
endforeach()

kjudge_add_module(kjudge_probe "${KJUDGE_LIB_DIR}" probe timing/probe/probe.cpp)
target_include_directories(kjudge_probe PRIVATE .)
target_link_libraries(kjudge_probe PRIVATE kjudge_headers kjudge_highway OpenMP::OpenMP_CXX)

# The judge.
set(folders building cases catalog checking comparing device history project ranking rendering reports running
            sandbox scope session shrinking statistics system tensors timing views)
list(TRANSFORM folders APPEND /*.cpp)
file(GLOB sources CONFIGURE_DEPENDS ${folders})
# One file uses simdjson, and only it is given simdjson's flags.
list(FILTER sources EXCLUDE REGEX "/reports/json_in\\.cpp$")
add_library(kjudge_json_in OBJECT reports/json_in.cpp)
target_include_directories(kjudge_json_in PRIVATE .)
target_link_libraries(kjudge_json_in PRIVATE simdjson::simdjson nlohmann_json::nlohmann_json fmt::fmt)
add_library(kjudge_core STATIC ${sources})
target_compile_definitions(kjudge_core PRIVATE "KJ_PROCESSOR=\"${CMAKE_SYSTEM_PROCESSOR}\"")
target_link_libraries(kjudge_core PUBLIC kjudge_sdk kjudge_protocol nlohmann_json::nlohmann_json
                      PRIVATE kjudge_json_in kjudge_highway kjudge_archive PkgConfig::re2 OpenSSL::Crypto Boost::headers)

file(GLOB sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(kjudge ${sources})
target_link_libraries(kjudge PRIVATE kjudge_core kjudge_highway Boost::program_options benchmark::benchmark)
set_target_properties(kjudge PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${KJUDGE_BIN_DIR}")
add_dependencies(kjudge kjudge-worker kjudge-confine kjudge_probe kjudge_stamp)

add_subdirectory(ranks)

add_subdirectory(device)

file(GLOB templates CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/templates/*/*")
foreach(template IN LISTS templates)
  configure_file("${PROJECT_SOURCE_DIR}/${template}" "${KJUDGE_SHARE_DIR}/${template}" COPYONLY)
endforeach()

# What the judge compiles a user's file against.
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/include" "${KJUDGE_SHARE_DIR}/include")
file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/include/kjudge" "${PROJECT_BINARY_DIR}/include/kjudge" SYMBOLIC)
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/solutions/common" "${KJUDGE_SHARE_DIR}/include/common" SYMBOLIC)

string(STRIP "${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_RELEASE}" flags)
add_custom_target(kjudge_stamp
  COMMAND "${CMAKE_COMMAND}" "-DOUTPUT=${KJUDGE_SHARE_DIR}/build.txt" "-DVERSION=${PROJECT_VERSION}"
          "-DCOMPILER=${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}" "-DFLAGS=${flags}"
          -P "${PROJECT_SOURCE_DIR}/cmake/stamp.cmake"
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}" COMMENT "Recording the commit" VERBATIM)
