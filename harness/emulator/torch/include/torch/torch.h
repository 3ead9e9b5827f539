// See <torch/extension.h>.
#ifdef KJ_WHOLE_TORCH
#include_next <torch/torch.h>
#else
#include <torch/extension.h>
#endif
