#include "emulator/compiler/instrumentation.hpp"

namespace kj::emulator {

// With no sanitizer, ThreadSanitizer's instrumentation is kept without its library: the calls that
// it puts before each load and store go to the emulator's own checks (hooks/accesses.cpp).
Words instrumentation(const std::string& sanitizer) {
  if (sanitizer == "thread") return {"-fsanitize=thread", "-Wno-tsan"};
  if (sanitizer == "address") {
    // A GPU defines shifts by the whole width. Alignment and null go to the emulator's handler.
    return {"-fsanitize=address,undefined", "-fno-sanitize=vptr,shift", "-fno-sanitize-recover=all",
            "-fsanitize-recover=alignment,null",
            "--param=asan-instrumentation-with-call-threshold=0"};
  }
  return {"-fsanitize=thread,alignment", "-Wno-tsan", "--param=tsan-instrument-func-entry-exit=0",
          "--param=tsan-distinguish-volatile=1",
          // For the counters: a vector stays one access, and code stays in the source's order.
          "-fsanitize-coverage=trace-pc", "-fno-tree-sra", "-fno-thread-jumps",
          "-fno-reorder-blocks"};
}

}  // namespace kj::emulator
