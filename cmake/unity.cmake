# Most of a file's compile time goes to the headers that its neighbours include too. With KJUDGE_UNITY,
# which run.sh sets, each layer of the harness and each other folder is compiled as one file, so the
# private names in it must differ.

option(KJUDGE_UNITY "Compile each layer of the harness, and each other folder, as one file" OFF)

function(kjudge_join_folders)
  if(NOT KJUDGE_UNITY)
    return()
  endif()
  foreach(target IN LISTS ARGN)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
    get_target_property(sources ${target} SOURCES)
    foreach(source IN LISTS sources)
      cmake_path(GET source PARENT_PATH folder)
      cmake_path(GET folder FILENAME group)
      set_source_files_properties("${source}" TARGET_DIRECTORY ${target} PROPERTIES UNITY_GROUP "${group}")
    endforeach()
  endforeach()
endfunction()
