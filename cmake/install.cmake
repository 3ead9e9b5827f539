# `cmake --install`. The build tree is laid out as a prefix and finds its parts relative to itself, so
# installing is copying it, with the sources that it links to in place of the links.

include(CMakePackageConfigHelpers)
set(kjudge_package_dir "${PROJECT_BINARY_DIR}/lib/cmake/kjudge")
configure_file(cmake/kjudgeConfig.cmake "${kjudge_package_dir}/kjudgeConfig.cmake" COPYONLY)
write_basic_package_version_file("${kjudge_package_dir}/kjudgeConfigVersion.cmake" COMPATIBILITY AnyNewerVersion)

foreach(kjudge_script packages.sh peers.sh)
  configure_file(scripts/${kjudge_script} "${KJUDGE_SHARE_DIR}/scripts/${kjudge_script}" COPYONLY)
endforeach()
configure_file(scripts/completion.bash "${PROJECT_BINARY_DIR}/share/bash-completion/completions/kjudge" COPYONLY)
# Shipped CUDA solutions are compiled again for --sanitize, and all of them are examples.
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/solutions" "${KJUDGE_SHARE_DIR}/solutions" SYMBOLIC)

# The modes are stated so that a strict umask at build time does not shut other users out.
set(kjudge_readable OWNER_READ OWNER_WRITE GROUP_READ WORLD_READ)
set(kjudge_runnable ${kjudge_readable} OWNER_EXECUTE GROUP_EXECUTE WORLD_EXECUTE)
set(CMAKE_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS ${kjudge_runnable})
set(kjudge_litter PATTERN __pycache__ EXCLUDE PATTERN "*.parts" EXCLUDE)

install(DIRECTORY "${KJUDGE_BIN_DIR}" DESTINATION . FILE_PERMISSIONS ${kjudge_runnable}
        PATTERN common_protocol EXCLUDE)
install(DIRECTORY "${PROJECT_BINARY_DIR}/lib" DESTINATION . ${kjudge_litter}
        REGEX "/(kjudge-[^/]*|[^/]*\\.so[.0-9]*)$" PERMISSIONS ${kjudge_runnable})
install(DIRECTORY "${PROJECT_BINARY_DIR}/share" DESTINATION . REGEX "/share/kjudge/(solutions|include/common)$" EXCLUDE)
install(DIRECTORY harness/include/kjudge DESTINATION include)
install(DIRECTORY solutions DESTINATION share/kjudge ${kjudge_litter} PATTERN "*.cmake" EXCLUDE)
install(DIRECTORY solutions/common DESTINATION share/kjudge/include PATTERN "*.cmake" EXCLUDE)
install(FILES README.md CHANGELOG.md DESTINATION share/doc/kjudge)
install(DIRECTORY docs examples DESTINATION share/doc/kjudge PATTERN build EXCLUDE)
install(FILES results/headline.json results/headline.md DESTINATION share/doc/kjudge/results)
install(DIRECTORY problems DESTINATION share/doc/kjudge FILES_MATCHING PATTERN README.md)

if(KJUDGE_NATIVE_FLAGS)
  install(CODE [[message(STATUS "The baselines are tuned for this CPU. For other machines, configure with -DKJUDGE_NATIVE=OFF")]])
endif()
