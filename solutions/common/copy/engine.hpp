// The CPU copy engine behind gather and scatter.
//
// Memory bounds a copy, and gives its full speed only to long runs, read ahead of their use and
// written with streaming stores, which spare reading the output first. Runs that are long already
// are streamed as they are, and dense parts that alternate are woven (weave.hpp). Everything else
// goes in tiles that have long runs on both sides: a tile is interleaved or transposed into a stage
// in the cache, while the tile before it is streamed out and the tile after it is prefetched.
#pragma once

#include <optional>
#include <vector>

#include "common/copy/plan.hpp"
#include "common/copy/weave.hpp"

namespace kj::copy {

class Engine {
 public:
  /// Needs no data pointers.
  Engine(const Call& call, Direction direction);

  /// `call` has the shapes and strides that the engine was made for.
  void run(const Call& call);

 private:
  struct alignas(line_bytes) Line {
    std::array<std::byte, line_bytes> bytes;
  };

  std::optional<Weave> weave_;
  Plan plan_;                 // Empty if there is a weave.
  std::vector<Line> stages_;  // Two for each thread.
};

}  // namespace kj::copy
