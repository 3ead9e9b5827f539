// Follows the prelude when a source is preprocessed as nvcc's pass for the host would see it.
#undef __CUDA_ARCH__
