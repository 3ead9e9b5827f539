# The notices of what an installation holds of other people's work: headers, code that is compiled in,
# and the libraries that a wheel bundles. They are the distribution's own files.

function(kjudge_add_notice name)
  file(GLOB files ${ARGN})
  if(NOT files)
    message(STATUS "This system has no notice of ${name} to install")
    return()
  endif()
  list(GET files 0 file)
  file(REAL_PATH "${file}" file)
  install(FILES "${file}" DESTINATION share/doc/kjudge/notices RENAME ${name}.txt)
endfunction()

# scripts/wheel.sh holds every library that it bundles to these names.
foreach(kjudge_notice benchmark=libbenchmark-dev boost=libboost1*-dev crypto=libssl-dev dlpack=libdlpack-dev
        fftw3=libfftw3-dev fmt=libfmt-dev gomp=libgomp1 hwy=libhwy-dev nlohmann-json=nlohmann-json3-dev
        seccomp=libseccomp-dev re2=libre2-dev absl=libabsl-dev archive=libarchive-dev
        acl=libacl1 bz2=libbz2-1.0 lz4=liblz4-1 lzma=liblzma5 nettle=nettle-dev z=zlib1g zstd=libzstd1)
  string(REPLACE = ";" kjudge_notice "${kjudge_notice}")
  list(POP_FRONT kjudge_notice kjudge_name kjudge_package)
  kjudge_add_notice(${kjudge_name} "/usr/share/doc/${kjudge_package}/copyright")
endforeach()

# The texts that those refer to.
foreach(kjudge_name Apache-2.0 GPL-2 GPL-3 LGPL-2.1 LGPL-3)
  kjudge_add_notice(${kjudge_name} /usr/share/common-licenses/${kjudge_name})
endforeach()

if(KJUDGE_EMULATOR)
  # The package of GCC's runtime has the notice of all of GCC.
  kjudge_add_notice(backtrace /usr/share/doc/libgcc-s1/copyright)
endif()
if(KJUDGE_CUDA_INCLUDE)
  cmake_path(GET KJUDGE_CUDA_INCLUDE PARENT_PATH kjudge_toolkit)
  kjudge_add_notice(cuda "${kjudge_toolkit}/EULA.txt" "${kjudge_toolkit}/*/nvidia_cuda_runtime*/licenses/*"
                    "/usr/share/doc/cuda-cudart-*/copyright")
  kjudge_add_notice(cccl "${kjudge_toolkit}/*/nvidia_cuda_cccl*/licenses/*" "/usr/share/doc/cuda-cccl-*/copyright")
endif()
