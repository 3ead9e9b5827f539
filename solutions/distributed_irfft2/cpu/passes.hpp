// The passes of transforms, compiled for each instruction set.
#pragma once

#include <memory>
#include <span>

#include "block.hpp"
#include "distributed_irfft2/plan.hpp"
#include "prefetcher.hpp"
#include "schedule.hpp"

namespace irfft2 {

/// One line of the first pass: a row of the full spectrum, given as the row of x and its mirror
/// row.
template <class T>
struct Line {
  const std::complex<T>* front;
  const std::complex<T>* mirror;
  Index plane, pair;  ///< Within the blocks that are being made.
};

/// Where the second pass writes.
template <class T>
struct Result {
  T* data;
  std::span<const Index> plane_offsets;
};

/// Several threads may use it at once, each with its own `thread` number.
template <class T>
class Passes : public Pinned {
 public:
  /// Transforms up to panel_lanes lines into `blocks`, which has one block for each rank.
  virtual void along_rows(std::span<const Line<T>> lines, std::span<const Block<T>> blocks,
                          Prefetcher prefetcher, int thread) const = 0;

  /// How many calls of along_columns finish the planes of `block`.
  [[nodiscard]] virtual Index column_tasks(const Block<T>& block) const = 0;
  /// `blocks` are for this rank's columns, and between them have every pair. They are followed in
  /// memory by at least panel_lanes more numbers.
  virtual void along_columns(Index task, std::span<const Block<T>> blocks, const Result<T>& result,
                             int thread) const = 0;
};

/// Both passes at once, on whole planes. Threads may share it in the same way.
template <class T>
class PlanePass : public Pinned {
 public:
  /// For each rank, `spectra` has its rows of the planes and `results` gets its columns, densely.
  virtual void run(kj::Slice planes, std::span<const std::complex<T>* const> spectra,
                   std::span<T* const> results, int thread) const = 0;
};

/// The transform of one long row whose result is real. Threads may share it too.
template <class T>
class RealRowPass : public Pinned {
 public:
  static constexpr Index shortest = 32 * panel_lanes<T>;

  /// From W/2 + 1 adjacent numbers to W.
  virtual void run(const std::complex<T>* spectrum, T* row, int thread) const = 0;
};

/// The makers of the passes, in one instruction set. A geometry outlives what is made from it.
template <class T>
struct PassMakers {
  std::unique_ptr<Passes<T>> (*passes)(const Geometry&, const Schedule&);
  std::unique_ptr<PlanePass<T>> (*plane_pass)(const Geometry&);
  std::unique_ptr<RealRowPass<T>> (*real_row_pass)(const Geometry&);
};

/// Those for the best set that this CPU has.
template <class T>
PassMakers<T> pass_makers();

}  // namespace irfft2
