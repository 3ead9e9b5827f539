// The toolkit's header as a host compiler sees it, and the functions that it has for devices only.
#pragma once

// clang-format off
#include "emulated/begin_host_view.hpp"
#include_next <cuda_fp16.h>
#include "emulated/end_host_view.hpp"
// clang-format on

#include "emulated/short_float.hpp"

KJ_SHORT_FLOAT(__half, __half2, half, "f16")
