// See <torch/extension.h>.
#ifdef KJ_WHOLE_TORCH
#include_next <pybind11/pybind11.h>
#else
#include <torch/extension.h>
#endif
