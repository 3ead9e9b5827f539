// Undoes begin_host_view.hpp.
#undef this
#pragma pop_macro("NV_IF_ELSE_TARGET")
#pragma pop_macro("__CUDA_ARCH__")
#pragma pop_macro("__CUDACC__")
