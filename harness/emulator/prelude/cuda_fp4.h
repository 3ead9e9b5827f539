// The toolkit's header as a host compiler sees it.
#pragma once

#include <cuda_fp6.h>

// clang-format off
#include "emulated/begin_host_view.hpp"
#include_next <cuda_fp4.h>
#include "emulated/end_host_view.hpp"
// clang-format on
