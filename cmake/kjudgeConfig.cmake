# find_package(kjudge) gives:
#
#   kjudge::headers   for a solution
#   kjudge::sdk       for a problem
#   kjudge::kjudge    the program

if(TARGET kjudge::headers)
  return()
endif()

include(CMakeFindDependencyMacro)
find_dependency(Threads)

# Where /lib is a link to /usr/lib, this file may have been found through the link.
get_filename_component(kjudge_PREFIX "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(kjudge_PREFIX "${kjudge_PREFIX}/../../.." ABSOLUTE)

add_library(kjudge::headers INTERFACE IMPORTED)
set_target_properties(kjudge::headers PROPERTIES
  INTERFACE_INCLUDE_DIRECTORIES "${kjudge_PREFIX}/include;${kjudge_PREFIX}/share/kjudge/include;${kjudge_PREFIX}/lib/kjudge/vendor/include"
  INTERFACE_COMPILE_FEATURES cxx_std_20)

add_library(kjudge::sdk STATIC IMPORTED)
set_target_properties(kjudge::sdk PROPERTIES
  IMPORTED_LOCATION "${kjudge_PREFIX}/lib/kjudge/libkjudge_sdk.a"
  IMPORTED_LINK_INTERFACE_LANGUAGES CXX
  INTERFACE_INCLUDE_DIRECTORIES "${kjudge_PREFIX}/lib/kjudge/vendor/sdk-include"
  INTERFACE_COMPILE_DEFINITIONS FMT_HEADER_ONLY=1
  INTERFACE_LINK_LIBRARIES "kjudge::headers;Threads::Threads")

add_executable(kjudge::kjudge IMPORTED)
set_target_properties(kjudge::kjudge PROPERTIES IMPORTED_LOCATION "${kjudge_PREFIX}/bin/kjudge")
