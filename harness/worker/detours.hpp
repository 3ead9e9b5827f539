// Stand-ins for functions of any signature, which report the call and then jump to the function.
#pragma once

#include <functional>

namespace kj {

/// Gets the first two arguments that travel in integer registers. It may run on any thread.
using CallObserver = std::function<void(void* first, void* second)>;

/// It lasts as long as the process. Null once there are thousands, and on an architecture other
/// than x86-64 and arm64.
void* make_detour(void* function, CallObserver observer);

}  // namespace kj
