# The libraries that every build needs. run.sh installs them.

find_package(Threads REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(Boost 1.74 REQUIRED CONFIG COMPONENTS program_options)
find_package(fmt 9 REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(benchmark REQUIRED)
find_package(OpenSSL 3 REQUIRED COMPONENTS Crypto)
find_package(PkgConfig REQUIRED)
pkg_check_modules(highway REQUIRED libhwy>=1.0.3)
pkg_check_modules(seccomp REQUIRED IMPORTED_TARGET libseccomp>=2.5)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(archive REQUIRED IMPORTED_TARGET libarchive>=3.4)
add_library(kjudge_archive INTERFACE)
if(SKBUILD)
  # The shared library would bring XML and ICU, 13 MiB, into the wheel for formats that are never read.
  target_link_libraries(kjudge_archive INTERFACE -l:libarchive.a -Wl,--push-state,--as-needed
                        ${archive_STATIC_LIBRARIES} -Wl,--pop-state)
else()
  target_link_libraries(kjudge_archive INTERFACE PkgConfig::archive)
endif()
find_path(KJUDGE_DLPACK_INCLUDE dlpack/dlpack.h REQUIRED)

# Highway as the kernels use it. The fallback is the emulated 128-bit target, never the one-lane
# one; GCC before 12.3 compiles that target correctly only without strict aliasing.
add_library(kjudge_highway INTERFACE)
target_include_directories(kjudge_highway SYSTEM INTERFACE ${highway_INCLUDE_DIRS})
target_compile_options(kjudge_highway INTERFACE ${highway_CFLAGS_OTHER} -fno-strict-aliasing)
set(disabled_targets "HWY_SSSE3")
if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  # Kernels keep vectors in arrays and structs, where scalable ones cannot go.
  set(disabled_targets "HWY_SVE+HWY_SVE2+HWY_SVE_256+HWY_SVE2_128+HWY_RVV")
endif()
if(KJUDGE_SANITIZE)
  # An instrumented kernel takes minutes to compile for each target, so only this CPU's is built.
  target_compile_options(kjudge_highway INTERFACE ${KJUDGE_NATIVE_FLAGS} -DHWY_COMPILE_ONLY_STATIC)
endif()
target_compile_definitions(kjudge_highway INTERFACE HWY_BROKEN_EMU128=0 "HWY_DISABLED_TARGETS=(${disabled_targets})")
