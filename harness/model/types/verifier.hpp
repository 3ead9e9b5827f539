// What the engine needs of a problem whose reference works on whole tensors, as a Python one does.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "kjudge/problem.hpp"

namespace kj {

/// An element is right if it meets either.
struct References {
  Reference plain;
  Reference alternative{};  ///< May be empty. It is asked only of elements that `plain` rejects.
};

/// How closely bounds are derived.
enum class Effort : std::uint8_t {
  thorough,
  quick  ///< From two runs. The alternative then has the thorough ones.
};

class Verifier {
 public:
  enum class Method : std::uint8_t {
    derived_bounds,
    tolerances,
    function  ///< objection() replaces the comparison.
  };

  virtual ~Verifier() = default;

  [[nodiscard]] virtual Method method() const = 0;
  /// Why no solution can be judged, if the reference itself has shown that.
  [[nodiscard]] virtual std::optional<std::string> flaw() const = 0;
  [[nodiscard]] virtual bool draws_random_numbers() const = 0;

  /// Only derived bounds heed `precision`. `item` and `inputs` must outlive the result.
  virtual References references(const Case& item, Tensors inputs, const std::string& precision,
                                Effort effort) = 0;
  /// What is wrong with the outputs, if anything.
  virtual std::optional<std::string> objection(const Case& item, Tensors inputs, Tensors outputs,
                                               std::int64_t random_seed) = 0;
};

inline bool is_judged_by(const Problem& problem, Verifier::Method method) {
  return problem.verifier && problem.verifier->method() == method;
}

}  // namespace kj
