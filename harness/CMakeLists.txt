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
kjudge_join_folders(kjudge_sdk)
set_target_properties(kjudge_sdk PROPERTIES ARCHIVE_OUTPUT_DIRECTORY "${KJUDGE_LIB_DIR}")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.[ch]pp *.[ch] *.cu *.cuh)
add_custom_command(OUTPUT layers.checked
  COMMAND "${CMAKE_COMMAND}" "-DROOT=${CMAKE_CURRENT_SOURCE_DIR}" -P "${PROJECT_SOURCE_DIR}/cmake/layers.cmake"
  COMMAND "${CMAKE_COMMAND}" -E touch layers.checked
  DEPENDS ${sources} "${PROJECT_SOURCE_DIR}/cmake/layers.cmake" COMMENT "Checking the layers" VERBATIM)
add_custom_target(kjudge_layers DEPENDS layers.checked)

# A layer is all the sources in its folder and below, but those of its programs.
function(kjudge_add_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/harness/(app/cli|engine/agent)/")
  add_library(kjudge_${name} STATIC ${sources})
  target_include_directories(kjudge_${name} PUBLIC .)
  target_link_libraries(kjudge_${name} ${ARGN})
  set_target_properties(kjudge_${name} PROPERTIES UNITY_BUILD ${KJUDGE_UNITY} UNITY_BUILD_BATCH_SIZE 0)
endfunction()

function(kjudge_add_program name folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE ${ARGN})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${KJUDGE_BIN_DIR}")
  kjudge_join_folders(${name})
endfunction()

kjudge_add_layer(base PUBLIC kjudge_sdk PRIVATE kjudge_highway PkgConfig::re2 OpenSSL::Crypto Boost::headers)
kjudge_add_layer(model PUBLIC kjudge_base nlohmann_json::nlohmann_json PRIVATE PkgConfig::re2)
kjudge_add_layer(catalog PUBLIC kjudge_model kjudge_protocol PRIVATE kjudge_archive PkgConfig::re2 Boost::headers)
kjudge_add_layer(engine PUBLIC kjudge_catalog PRIVATE OpenSSL::Crypto Boost::headers)
kjudge_add_layer(report PUBLIC kjudge_model PRIVATE PkgConfig::re2 Boost::headers)
kjudge_add_layer(app PUBLIC kjudge_engine kjudge_report PRIVATE PkgConfig::re2 Boost::headers)
target_compile_definitions(kjudge_catalog PRIVATE "KJ_PROCESSOR=\"${CMAKE_SYSTEM_PROCESSOR}\"")

kjudge_add_program(kjudge-rank engine/agent kjudge_engine)
kjudge_add_program(kjudge app/cli kjudge_app kjudge_highway Boost::program_options benchmark::benchmark)
# These touch no large tensor, and take over twice as long to compile at -O2.
foreach(target kjudge_catalog kjudge_report kjudge_app kjudge kjudge-rank)
  target_compile_options(${target} PRIVATE "$<IF:$<BOOL:${KJUDGE_SANITIZE}>,-O0,$<$<CONFIG:Release>:-O1>>")
endforeach()
if(KJUDGE_SANITIZE)
  target_compile_options(kjudge_base PRIVATE -O0)
endif()
add_subdirectory(worker)

# All that it takes to judge a compiled solution on a CPU.
add_custom_target(kjudge_on_cpu ALL)
add_dependencies(kjudge_on_cpu kjudge kjudge_layers kjudge-worker extension_vector_target kjudge_probe kjudge_stamp)

# The Python package. The wheel has it at its top as well.
file(GLOB package CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/app/python" app/python/kjudge/*.py app/python/kjudge/py.typed)
foreach(file IN LISTS package)
  configure_file("app/python/${file}" "${KJUDGE_LIB_DIR}/api/${file}" COPYONLY)
endforeach()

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
