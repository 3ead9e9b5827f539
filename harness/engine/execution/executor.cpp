#include "engine/execution/executor.hpp"

namespace kj {

void Outcome::finish(PreparedSolution* prepared) {
  if (prepared == nullptr) return;
  try {
    const Usage last = prepared->finish();
    usage = {std::max(usage.prepare_s, last.prepare_s),
             std::max(usage.extra_memory_bytes, last.extra_memory_bytes), last.ranks,
             std::max(usage.compile_s, last.compile_s)};
  } catch (Failure& caught) {
    caught.cause = "in kj_release: " + caught.cause;
    if (!failure || !is_fault(failure->verdict)) failure = caught;
  }
}

}  // namespace kj
