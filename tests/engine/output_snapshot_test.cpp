#include "engine/process/output_snapshot.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <cstring>

namespace kj {
namespace {

constexpr int glimpsed_calls = 3;

Buffers glimpsed_outputs(const Shape& shape) {
  return {Role::output, {contiguous(DType::uint8, shape)}, glimpsed_calls, Placement::tight};
}

TEST(Glimpse, SeesALateWriteToAnyCallsOutput) {
  const Buffers outputs = glimpsed_outputs({1001});
  const Glimpse glimpse(outputs, glimpsed_calls, Noise(1), getpid(), {});
  for (int slot = 0; slot < glimpsed_calls; ++slot) {
    const Glimpse::View before = glimpse.take();
    EXPECT_EQ(glimpse.take(), before);
    std::memset(outputs.tensors(slot)[0].bytes(), 1, 1001);
    EXPECT_NE(glimpse.take(), before) << slot;
  }
}

TEST(Glimpse, SeesATensorThatIsReturnedOrWrittenLate) {
  const Buffers outputs = glimpsed_outputs({5});
  std::array<std::uint64_t, 1> returned{};
  std::array<char, 8> tensor{};
  const Glimpse glimpse(outputs, 1, Noise(1), getpid(), returned);
  const Glimpse::View unreturned = glimpse.take();
  returned[0] = reinterpret_cast<std::uintptr_t>(tensor.data());
  const Glimpse::View unwritten = glimpse.take();
  EXPECT_NE(unwritten, unreturned);
  tensor[5] = 1;  // Not a part of it.
  EXPECT_EQ(glimpse.take(), unwritten);
  tensor[4] = 1;
  EXPECT_NE(glimpse.take(), unwritten);
}

TEST(Glimpse, LeavesAnEmptyOutputAlone) {
  const Buffers outputs = glimpsed_outputs({0});
  EXPECT_EQ(Glimpse(outputs, glimpsed_calls, Noise(1), getpid(), {}).take(), Glimpse::View{});
}

}  // namespace
}  // namespace kj
