# The .deb that `cpack` makes.

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The kjudge maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "check, time, compare and rank compute kernels")
set(CPACK_PACKAGE_DESCRIPTION "kjudge tells whether a compute kernel is right, how fast it is, and whether
that changed. It runs solutions in C, C++, CUDA and Python.")
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS ${CMAKE_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS})
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
if(KJUDGE_NATIVE_FLAGS)
  # Its baselines may not run on another CPU, so it must not pass for the portable package.
  set(CPACK_DEBIAN_PACKAGE_VERSION "${PROJECT_VERSION}+native")
endif()

# Shared libraries are found by dpkg-shlibdeps. These are what kjudge compiles with and launches.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS "${KJUDGE_VENDOR_DIR}/lib" ${KJUDGE_CUDA_LIBRARY_DIR})
set(CPACK_DEBIAN_PACKAGE_DEPENDS "g++ (>= 4:12)")
if(KJUDGE_HAS_MPI)
  string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", libopenmpi-dev, openmpi-bin")
endif()
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "git, python3, python3-venv")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, cmake")

include(CPack)
