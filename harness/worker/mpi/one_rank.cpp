// Makes a worker the only rank of a job that no MPI has launched.
#include "worker/extension.hpp"

namespace kj::ranks {
namespace {

class OnlyRank final : public Extension {
 public:
  void adapt(std::span<kj_call> calls, const Setup& /*setup*/) override {
    for (kj_call& call : calls) call.mpi_comm = 0;  // MPI_COMM_WORLD
  }
};

}  // namespace
}  // namespace kj::ranks

kj::Extension* kj_extension() {
  static kj::ranks::OnlyRank rank;
  return &rank;
}

/// For kjudge_ranks.py. A lone rank waits for no other, so where it hung tells nothing.
extern "C" KJ_EXPORT void kj_note_call(const char* /*name*/) {}
