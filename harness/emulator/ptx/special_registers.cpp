// %laneid, %tid.x and their kin.
#include "emulator/ptx/program.hpp"
#include "emulator/runtime/scheduler.hpp"

namespace kj::emulator::interpreter {
namespace {

/// Rises at each reading, so that a timed wait ends, and ends alike in every run.
uint64_t read_clock() {
  static constinit thread_local uint64_t now = 0;
  return now += 1000;
}

uint64_t workspace() { return reinterpret_cast<std::uintptr_t>(grid_workspace()); }

struct Special {
  std::string_view name;
  uint64_t (*read)();
};

#define KJ_SPECIAL(name, value) {name, []() -> uint64_t { return value; }}
#define KJ_SPECIAL_XYZ(name, vector)                                    \
  KJ_SPECIAL(name ".x", (vector).x), KJ_SPECIAL(name ".y", (vector).y), \
      KJ_SPECIAL(name ".z", (vector).z)

constexpr Special specials[] = {
    KJ_SPECIAL_XYZ("%tid", threadIdx),
    KJ_SPECIAL_XYZ("%ntid", blockDim),
    KJ_SPECIAL_XYZ("%ctaid", blockIdx),
    KJ_SPECIAL_XYZ("%nctaid", gridDim),
    KJ_SPECIAL("%laneid", lane_id()),
    KJ_SPECIAL("%warpid",
               (threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)) / 32),
    KJ_SPECIAL("%nwarpid", 64),
    KJ_SPECIAL("%lanemask_eq", 1U << lane_id()),
    KJ_SPECIAL("%lanemask_lt", (1U << lane_id()) - 1),
    KJ_SPECIAL("%lanemask_le", (2U << lane_id()) - 1),
    KJ_SPECIAL("%lanemask_ge", ~0U << lane_id()),
    KJ_SPECIAL("%lanemask_gt", ~1U << lane_id()),
    KJ_SPECIAL("%dynamic_smem_size", dynamic_shared_bytes()),
    KJ_SPECIAL("%reserved_smem_offset_1", shared_offset(reserved_shared())),
    KJ_SPECIAL("%envreg1", workspace() >> 32),
    KJ_SPECIAL("%envreg2", low_bits(workspace(), 32)),
    {"%clock", read_clock},
    {"%clock64", read_clock},
    {"%globaltimer", read_clock},
};

}  // namespace

int find_special(std::string_view name) {
  const auto* found = std::ranges::find(specials, name, &Special::name);
  return found == std::end(specials) ? -1 : static_cast<int>(found - specials);
}

uint64_t read_special(uint64_t index) { return specials[index].read(); }

}  // namespace kj::emulator::interpreter
