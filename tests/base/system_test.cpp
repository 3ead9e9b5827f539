// Reading the machine, and other people's text.
#include <gtest/gtest.h>

#include "base/system/machine.hpp"
#include "base/system/process_group.hpp"
#include "kjudge/random.hpp"
#include "support/kjudge.hpp"

namespace kj {
namespace {

using test::scratch;
using test::write;

TEST(Topology, PrefersThePhysicalCoresOfOneNodeWithinTheQuota) {
  // Two nodes of two cores; CPU n + 4 is the second thread of CPU n.
  write("sys/devices/system/node/online", "0-1\n");
  write("sys/devices/system/node/node0/cpulist", "0-1,4-5\n");
  write("sys/devices/system/node/node1/cpulist", "2-3,6-7\n");
  for (int cpu = 0; cpu < 8; ++cpu) {
    write("sys/devices/system/cpu/cpu" + std::to_string(cpu) + "/topology/thread_siblings_list",
          std::to_string(cpu % 4) + "," + std::to_string(cpu % 4 + 4) + "\n");
  }
  const Cpus allowed{1, 2, 3, 5, 6, 7};
  EXPECT_EQ(find_topology(allowed, scratch()).cpus, (Cpus{2, 3, 1, 5, 6, 7}));
  EXPECT_EQ(find_topology(allowed, scratch()).default_threads, 2);

  write("proc/self/cgroup", "0::/outer/inner\n");
  write("sys/fs/cgroup/outer/cpu.max", "150000 100000\n");
  write("sys/fs/cgroup/outer/inner/cpu.max", "max 100000\n");
  EXPECT_EQ(find_topology(allowed, scratch()).default_threads, 1);
}

TEST(Memory, StaysWithinTheCgroupOfEitherVersion) {
  write("proc/meminfo", "MemTotal: 9000 kB\nMemAvailable:    8000 kB\n");
  EXPECT_EQ(available_memory_bytes(scratch()), 8000 * 1024);

  write("proc/self/cgroup", "0::/job\n");
  write("sys/fs/cgroup/job/memory.max", "5000\n");
  write("sys/fs/cgroup/job/memory.current", "3000\n");
  write("sys/fs/cgroup/job/memory.stat", "anon 2000\ninactive_file 600\nactive_file 400\n");
  EXPECT_EQ(available_memory_bytes(scratch()), 3000);

  // In a container the process's own group is mounted at the top.
  write("proc/self/cgroup", "4:memory:/docker/abc\n");
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", "700\n");
  write("sys/fs/cgroup/memory/memory.usage_in_bytes", "200\n");
  EXPECT_EQ(available_memory_bytes(scratch()), 500);
}

TEST(Text, AnyBytesSurviveTheShellAsOneWord) {
  Random random(Noise(7));
  std::string script = "printf '%s\\0'";
  std::string expected;
  for (int trial = 0; trial < 300; ++trial) {
    std::string word(random.below(8), ' ');
    for (char& c : word)
      c = random.chance(0.3) ? static_cast<char>(random.between(1, 255))
                             : random.pick(std::string_view("'\\\"$`! a1*~;"));
    EXPECT_EQ(printable(shell_word(word)), shell_word(word));
    script += " " + shell_word(word);
    expected += word + '\0';
  }
  EXPECT_EQ(test::shell(script).out, expected);
}

TEST(Text, QuantitiesHaveThreeDigits) {
  EXPECT_EQ(seconds_text(0.002214), "2.21 ms");
  EXPECT_EQ(seconds_text(0.0009997), "1.00 ms");
  EXPECT_EQ(seconds_text(150e-9), "150 ns");
  EXPECT_EQ(bytes_text(3 << 19), "1.5 MiB");
}

}  // namespace
}  // namespace kj
