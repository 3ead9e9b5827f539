// A large copy between dense parts and a dense whole in which they alternate, such as channels-last
// images joined along their channels. Each vector of an output is blended or shuffled from a few
// loads and streamed from its register, with no stage. The pattern of those loads repeats every few
// pixels, so one period of it is kept as a table.
#pragma once

#include <optional>
#include <vector>

#include "common/copy/blends.hpp"
#include "common/copy/geometry.hpp"

namespace kj::copy {

class Weave {
 public:
  /// Empty unless `partition` has that form, with runs that suit it. Needs no data pointers.
  static std::optional<Weave> of(const Partition& partition);

  void run(const kj_call& call, int threads);

 private:
  /// One part: a run of bytes in each pixel of the whole.
  struct Strand {
    Region region;
    std::int64_t start, run_bytes;
  };

  /// Where an output's byte comes from, and how many bytes of its run are left.
  struct Origin {
    Moving<const std::byte> address;
    std::int64_t bytes_left;
  };

  bool find_strands(const Partition& partition);
  void copy_plainly(const kj_call& call, std::int64_t first_pixel, std::int64_t end_pixel) const;
  [[nodiscard]] Origin origin_of(const kj_call& call, const Strand* output,
                                 std::int64_t byte) const;
  /// Of a byte of the whole.
  [[nodiscard]] const Strand& strand_at(std::int64_t byte) const;
  [[nodiscard]] int shuffles_needed() const;
  void add_blend(const kj_call& call, const Strand* output, std::int64_t byte);
  void add_shuffles(const kj_call& call, const Strand* output, std::int64_t byte);
  void add_lines(const kj_call& call, const Strand* output);
  void set_prefetches(const kj_call& call);

  bool is_gather_ = false;
  Region whole_;
  std::vector<Strand> strands_;
  std::int64_t pixels_ = 0, pixel_bytes_ = 0;
  std::int64_t period_ = 0;  // In pixels: whole lines of every part.
  Pattern pattern_;          // Remade for each call, as it follows the outputs' alignment.
};

}  // namespace kj::copy
