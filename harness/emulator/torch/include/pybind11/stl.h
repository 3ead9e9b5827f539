// See <torch/extension.h>.
#ifdef KJ_WHOLE_TORCH
#include_next <pybind11/stl.h>
#else
#include <torch/extension.h>
#endif
