// The prelude leaves this out of <torch/types.h>, since it would add seconds to every compile.
#ifndef KJ_WITHOUT_TORCH_LIBRARY
#include_next <torch/library.h>
#endif
