#include "engine/process/output_snapshot.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <cstring>

namespace kj {
namespace {

constexpr int snapshotd_calls = 3;

Buffers snapshotd_outputs(const Shape& shape) {
  return {TensorRole::output, {contiguous(DType::uint8, shape)}, snapshotd_calls, Alignment::tight};
}

TEST(OutputSnapshot, SeesALateWriteToAnyCallsOutput) {
  const Buffers outputs = snapshotd_outputs({1001});
  const OutputSnapshot snapshot(outputs, snapshotd_calls, Noise(1), getpid(), {});
  for (int slot = 0; slot < snapshotd_calls; ++slot) {
    const OutputSnapshot::View before = snapshot.take();
    EXPECT_EQ(snapshot.take(), before);
    std::memset(outputs.tensors(slot)[0].bytes(), 1, 1001);
    EXPECT_NE(snapshot.take(), before) << slot;
  }
}

TEST(OutputSnapshot, SeesATensorThatIsReturnedOrWrittenLate) {
  const Buffers outputs = snapshotd_outputs({5});
  std::array<std::uint64_t, 1> returned{};
  std::array<char, 8> tensor{};
  const OutputSnapshot snapshot(outputs, 1, Noise(1), getpid(), returned);
  const OutputSnapshot::View unreturned = snapshot.take();
  returned[0] = reinterpret_cast<std::uintptr_t>(tensor.data());
  const OutputSnapshot::View unwritten = snapshot.take();
  EXPECT_NE(unwritten, unreturned);
  tensor[5] = 1;  // Not a part of it.
  EXPECT_EQ(snapshot.take(), unwritten);
  tensor[4] = 1;
  EXPECT_NE(snapshot.take(), unwritten);
}

TEST(OutputSnapshot, LeavesAnEmptyOutputAlone) {
  const Buffers outputs = snapshotd_outputs({0});
  EXPECT_EQ(OutputSnapshot(outputs, snapshotd_calls, Noise(1), getpid(), {}).take(),
            OutputSnapshot::View{});
}

}  // namespace
}  // namespace kj
