# The reference, the baseline and one peer use FFTW, and every solution uses MPI.
pkg_check_modules(fftw REQUIRED IMPORTED_TARGET fftw3>=3.3 fftw3f>=3.3)
target_link_libraries(problem_distributed_irfft2 PRIVATE PkgConfig::fftw)

foreach(target starter_distributed_irfft2 distributed_irfft2_baseline distributed_irfft2_cpu distributed_irfft2_fftw_mpi)
  target_link_libraries(${target} PRIVATE kjudge_mpi)
endforeach()

if(KJUDGE_HAS_MPI)
  foreach(library fftw3_mpi fftw3f_mpi)
    find_library(KJUDGE_${library} ${library} HINTS "${fftw_fftw3_LIBDIR}" REQUIRED)
    target_link_libraries(distributed_irfft2_fftw_mpi PRIVATE "${KJUDGE_${library}}")
  endforeach()
else()
  set_target_properties(distributed_irfft2_fftw_mpi PROPERTIES EXCLUDE_FROM_ALL TRUE)
endif()
foreach(library fftw3_omp fftw3f_omp)
  find_library(KJUDGE_${library} ${library} HINTS "${fftw_fftw3_LIBDIR}" REQUIRED)
endforeach()
foreach(solution baseline fftw_mpi)
  target_link_libraries(distributed_irfft2_${solution} PRIVATE "${KJUDGE_fftw3_omp}" "${KJUDGE_fftw3f_omp}" PkgConfig::fftw)
endforeach()

set(KJUDGE_CUDA_LIBRARIES cufft mpi)
