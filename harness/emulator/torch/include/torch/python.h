// See <torch/extension.h>.
#ifdef KJ_WHOLE_TORCH
#include_next <torch/python.h>
#else
#include <torch/extension.h>
#endif
