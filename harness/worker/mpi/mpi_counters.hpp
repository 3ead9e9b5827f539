// Shared memory on which a worker notes what it does with MPI, for its agent to read once the
// worker has stopped or died. The agent wipes it before each order.
#pragma once

#include <array>
#include <cstdint>

namespace kj::ranks {

struct MpiCounters {
  using Name = std::array<char, 64>;

  std::int32_t is_starting;   ///< In the harness's own MPI_Init.
  std::int32_t has_returned;  ///< And waits for the other ranks to.
  Name call;                  ///< Empty outside any.
  std::int64_t bytes_sent;
  std::int64_t messages_sent;
  // Of the collectives on MPI_COMM_WORLD:
  std::int64_t collectives;
  std::uint64_t collectives_hash;
  Name last_collective;
  std::array<char, 512> last_words;  ///< Why the worker ended itself.
};

/// In a worker: its counters.
MpiCounters& own_counters();

}  // namespace kj::ranks
