// argmin is bound by memory: it reads each element once and does little with it. To keep up, every
// dtype is compared as integer keys (keys-inl.hpp) by vector kernels that read four streams at
// once, for adjacent elements (long_rows, short_rows) or adjacent lines (columns, narrow_columns).
// Other layouts are folded or packed into those. plan.cpp chooses, and cuts the lines themselves
// between threads when there are too few to go round.
#include <kjudge/solution.hpp>
#include <utility>

#include "argmin/cpu/plan.hpp"
#include "argmin/cpu/rearrange.hpp"

namespace argmin {
namespace {

// Aligned so that no two threads write to one cache line.
struct alignas(128) ThreadState {
  Scratch scratch;
  // Where results compete: those of the current panel, and the best so far.
  MinimaBuffer candidates;
  Minimum best = no_minimum;
};

class Argmin {
 public:
  Argmin(const kj::Tensor& x, std::optional<std::size_t> dim, int threads)
      : dtype_(x.dtype),
        element_bytes_(kj::element_bytes(x.dtype)),
        kernels_(kernels_for(x.dtype)),
        plan_(make_plan(x, dim, threads)),
        parts_(plan_.loops[0].size),
        threads_(plan_.threads) {
    for (ThreadState& thread : threads_) {
      if (plan_.strategy == Strategy::fold) thread.scratch = scratch_for_fold(element_bytes_);
      if (plan_.strategy == Strategy::pack_rows || plan_.strategy == Strategy::pack_columns) {
        thread.scratch = scratch_for_pack();
      }
      if (plan_.delivery == Delivery::least) thread.candidates.resize(plan_.panel_lines);
    }
    if (plan_.delivery == Delivery::rearranged) rearrangement_.emplace(plan_.results);
    if (plan_.delivery != Delivery::least && (rearrangement_ || parts_ > 1)) {
      results_.resize(parts_ * plan_.result_count, parts_ > 1);
    }
  }

  void run(const std::byte* data, Index* out) {
    if (plan_.delivery == Delivery::least) {
      *out = least_of_all(data);
      return;
    }
    const Minima results =
        results_.indices.empty() ? Minima{out, nullptr, plan_.bypass_cache} : results_.view();
    run_loops(plan_.loops, plan_.threads, [&](int thread, const Cursor& at) {
      reduce(panel_at(data, at), at, results.from(at.out_offset()), threads_[thread].scratch);
    });
    for (Index part = 1; part < parts_; ++part) {
      results.merge(results.from(part * plan_.result_count), plan_.result_count,
                    part * plan_.panel_length);
    }
    if (rearrangement_) {
      rearrangement_->run(results.indices, out, plan_.threads);
    } else if (results.indices != out) {
      std::copy_n(results.indices, plan_.result_count, out);
    }
  }

 private:
  [[nodiscard]] Panel panel_at(const std::byte* data, const Cursor& at) const {
    const Index first_line = at.position(plan_.across_loop) * plan_.panel_lines;
    const Index first_step = at.position(0) * plan_.panel_length;
    return {.dtype = dtype_,
            .element_bytes = element_bytes_,
            .data = data + at.offset() * element_bytes_,
            .end = data + plan_.span_bytes,
            .lines = std::min(plan_.panel_lines, plan_.across.size - first_line),
            .line_stride = plan_.across.stride,
            .length = std::min(plan_.panel_length, plan_.along.size - first_step),
            .step = plan_.along.stride};
  }

  [[nodiscard]] Stack stack_at(const Cursor& at) const {
    const Index first = at.position(plan_.across_loop - 1) * plan_.stack_panels;
    return {std::min(plan_.stack_panels, plan_.stacked.size - first), plan_.stacked.stride};
  }

  void reduce(const Panel& panel, const Cursor& at, Minima minima, Scratch& scratch) const {
    switch (plan_.strategy) {
      case Strategy::rows: return kernels_.rows(panel, minima);
      case Strategy::columns: return kernels_.columns(panel, minima);
      case Strategy::narrow_columns: return kernels_.narrow_columns(panel, stack_at(at), minima);
      case Strategy::fold: return fold(panel, minima, kernels_, scratch);
      case Strategy::pack_rows: return pack_rows(panel, minima, kernels_, scratch);
      case Strategy::pack_columns: return pack_columns(panel, minima, kernels_, scratch);
    }
  }

  // The logical index at which the line of result `number` starts.
  [[nodiscard]] Index line_origin(Index number) const {
    Index origin = 0;
    for (const Axis& axis : plan_.results) {
      origin += number / axis.stride % axis.size * axis.out_stride;
    }
    return origin;
  }

  Index least_of_all(const std::byte* data) {
    run_loops(plan_.loops, plan_.threads, [&](int thread, const Cursor& at) {
      ThreadState& state = threads_[thread];
      const Panel panel = panel_at(data, at);
      const Minima found = state.candidates.view();
      reduce(panel, at, found, state.scratch);
      const Index part = at.position(0);
      for (Index line = 0; line < panel.lines; ++line) {
        Minimum candidate = found.get(line);
        candidate.index = (part * plan_.panel_length + candidate.index) * plan_.along.out_stride;
        // Most lose even without the line's origin, which takes divisions.
        if (state.best < candidate) continue;
        candidate.index += line_origin(at.out_offset() - part * plan_.result_count + line);
        state.best = std::min(state.best, candidate);
      }
    });
    Minimum best = no_minimum;
    for (ThreadState& state : threads_)
      best = std::min(best, std::exchange(state.best, no_minimum));
    return best.index;
  }

  kj::DType dtype_;
  Index element_bytes_;
  Kernels kernels_;
  Plan plan_;
  Index parts_;  // Into which each line is cut.
  std::vector<ThreadState> threads_;
  MinimaBuffer results_;  // Empty if they go straight to the output.
  std::optional<Rearrangement> rearrangement_;
};

}  // namespace
}  // namespace argmin

int kj_prepare(kj_call* raw) {
  return kj::prepare(raw, [](const kj::Call& call) -> std::unique_ptr<argmin::Argmin> {
    const kj::Tensor x = call.input(0);
    if (x.count() == 0) return nullptr;
    std::optional<std::size_t> dim;
    if (call.has("dim") && x.rank() > 0) dim = kj::wrap_dim(call.integer("dim"), x.rank());
    return std::make_unique<argmin::Argmin>(x, dim, call.threads());
  });
}

int kj_run(const kj_call* raw) {
  if (raw->state == nullptr) return KJ_OK;  // There are no outputs.
  kj::Call(raw).state<argmin::Argmin>().run(static_cast<const std::byte*>(raw->inputs[0].data),
                                            static_cast<argmin::Index*>(raw->outputs[0].data));
  return KJ_OK;
}

void kj_release(kj_call* raw) { kj::release<argmin::Argmin>(raw); }
