// The interface of a problem plug-in: a shared object that exports kj_describe_problem.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kjudge/case.hpp"
#include "kjudge/expected.hpp"
#include "kjudge/random.hpp"
#include "kjudge/tensor.hpp"

namespace kj {

/// In the order of AttrValue's alternatives.
enum class AttrKind : std::uint8_t { flag, integer, list, real, text };

struct AttrSpec {
  std::string name;
  AttrKind kind;
  std::optional<AttrValue> default_value{};  ///< Without one the attr is optional.
  std::vector<std::string> choices{};        ///< For text: the values allowed.
};

/// The least that any correct solution must do.
struct Cost {
  double bytes_read = 0;
  double bytes_written = 0;
  double operations = 0;  ///< Floating-point, in the first input's precision; a multiply-add is 2.
  /// What a distributed problem deals out anew, so that each rank keeps only its own share of it.
  double bytes_redistributed = 0;
};

/// Writes every input that is not given, as a pure function of `content`. Given inputs are already
/// in place. Called once for each call of a solution, so it must be quick. It may keep costly
/// things between calls, and is never called from two threads at once.
using Generator = std::function<void(Noise content, Tensors inputs)>;

/// The right value of the element of output `output` at `position`. Called from several threads at
/// once, for all elements or for a few, so what is costly to set up should be set up on first use.
using Reference = std::function<Expected(int output, Dims position)>;

struct Distribution;
class Verifier;

/// Every function but `resolve` gets cases that `outputs` accepted, with defaults filled in. The
/// case and the tensors outlive the Generator or Reference made from them.
struct Problem {
  std::string name;
  std::string summary;
  std::vector<AttrSpec> attrs{};
  /// The generators that an input's `fill` may name. The first is the default, and is the timed
  /// distribution, but for `varied_fill`.
  std::vector<std::string> fills{};
  /// Every benchmark is also checked with each of these as the fill of all its inputs.
  std::vector<std::string> planted_fills{};
  /// Shipped solutions that wrap someone else's library. Their failures do not fail a run.
  std::vector<std::string> peers{};

  /// Optional: adds the attrs that are derived from the others. May throw InvalidCase.
  std::function<void(Case&)> resolve{};
  /// The outputs, each without gaps. Throws InvalidCase if the case breaks the statement.
  std::function<std::vector<TensorSpec>(const Case&)> outputs{};
  /// Optional: throws InvalidCase if given values break the statement.
  std::function<void(const Case&, Tensors inputs)> validate_values{};

  std::function<std::vector<Case>()> edge_cases{};
  /// A small case, checked in about a millisecond. The harness names it.
  std::function<Case(Random&)> random_case{};
  std::function<std::vector<Case>()> benchmarks{};

  /// `fixed` is the same for all calls on one case, for whatever the generator keeps between them.
  std::function<Generator(const Case&, Noise fixed)> generator{};
  std::function<Reference(const Case&, Tensors inputs)> reference{};
  std::function<Cost(const Case&)> cost{};

  /// Set only by a problem that runs on several ranks.
  std::shared_ptr<const Distribution> distribution{};

  /// Optional: the fill that stands in for the first in timed rounds. It should draw a Variation
  /// for each call. Neither it nor those of `planted_fills` need be among `fills`.
  std::string varied_fill{};

  /// Optional: for each output, the input that it updates in place, or -1. Such an output must have
  /// that input's TensorSpec. The reference sees the input as it was before the call.
  std::function<std::vector<int>(const Case&)> in_place{};
  /// The inputs that hold the same values in every call on a case, and which `kj_prepare` may read.
  std::vector<int> weights{};

  /// Optional, as a pair: the sizes of a case that can be chosen freely, if it has such; and the
  /// shapes of its inputs at about the given others, which may throw InvalidCase. Derived cases and
  /// shrinking use them. By default, each distinct size above 1 is free.
  std::function<std::optional<Shape>(const Case&)> free_sizes{};
  std::function<std::vector<Shape>(const Case&, const Shape& sizes)> shapes_at{};

  /// Set only by the harness, for a Python problem.
  std::shared_ptr<Verifier> verifier{};
};

}  // namespace kj

/// Defined once by each plug-in.
extern "C" __attribute__((visibility("default"))) void kj_describe_problem(kj::Problem& problem);
