// A case: the attrs and the description of the inputs for one call of a solution.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

#include "kjudge/random.hpp"
#include "kjudge/tensor.hpp"

namespace kj {

/// A case breaks its problem's statement. Say what is wrong and what would be right; the harness
/// adds the file and line.
struct InvalidCase : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct TensorSpec {
  DType dtype = DType::float32;
  Shape shape;
  Shape strides;            ///< In elements, never negative.
  std::int64_t offset = 0;  ///< Elements past an aligned address.

  [[nodiscard]] std::size_t rank() const { return shape.size(); }
  [[nodiscard]] std::int64_t count() const { return element_count(shape); }
  /// `dim` may be negative.
  [[nodiscard]] std::int64_t size(std::int64_t dim) const { return shape[wrap_dim(dim, rank())]; }
  /// From the first element to the end of the last, gaps included.
  [[nodiscard]] std::int64_t span_bytes() const;
  /// What reading every element once must fetch: dimensions with stride 0 count once.
  [[nodiscard]] std::int64_t distinct_bytes() const;
  /// A view of `data`, which refers to this object's shape and strides.
  [[nodiscard]] Tensor over(void* data) const { return {{shape, strides}, dtype, data}; }
};

TensorSpec contiguous(DType dtype, Shape shape);
/// Without gaps, with the dimensions laid out in `order`, outermost first.
TensorSpec permuted(DType dtype, Shape shape, Dims order);
/// Often contiguous; else in any order, with gaps, misaligned and, if allowed, with strides of 0.
TensorSpec random_layout(Random& random, DType dtype, Shape shape, bool allow_zero_strides = true);
/// False only if it is sure that no two elements share an address, strides of 0 aside.
bool may_overlap(const Layout& layout);

/// "[2, 3]"
std::string to_string(Dims dims);
/// `dim` counted from the front. Throws InvalidCase if a tensor of `rank` has no such dimension.
std::size_t checked_dim(std::int64_t dim, std::size_t rank);
/// The shape that both broadcast to, if there is one.
std::optional<Shape> broadcast(Dims first, Dims second);

/// Elements in row-major order, whatever the strides.
using Values = std::shared_ptr<const std::vector<std::byte>>;

struct Input {
  TensorSpec spec;
  std::string fill{};  ///< Names a generator. The harness replaces an empty one by the default.
  Values values{};  ///< If set, the harness writes these and the generator leaves the tensor alone.

  [[nodiscard]] bool is_given() const { return values != nullptr; }
};

/// An input with fixed real `values`, in row-major order, rounded to the dtype.
Input given(TensorSpec spec, const std::vector<double>& values);

/// Booleans, integers, lists, reals and text:  {{"dim", 1}, {"s", Shape{4, 6}}, {"p", 2.0}}
using AttrValue = std::variant<bool, std::int64_t, Shape, double, std::string>;

struct Attrs : std::map<std::string, AttrValue, std::less<>> {
  using map::map;

  [[nodiscard]] bool has(const std::string& name) const { return contains(name); }
  [[nodiscard]] bool flag(const std::string& name) const { return std::get<bool>(at(name)); }
  [[nodiscard]] std::int64_t integer(const std::string& name) const {
    return std::get<std::int64_t>(at(name));
  }
  [[nodiscard]] const Shape& list(const std::string& name) const {
    return std::get<Shape>(at(name));
  }
  [[nodiscard]] double real(const std::string& name) const { return std::get<double>(at(name)); }
  [[nodiscard]] const std::string& text(const std::string& name) const {
    return std::get<std::string>(at(name));
  }
};

/// `full` has all of `quick`. `gpu` has the edge cases of `quick`, and benchmarks of its own.
enum class Suite : std::uint8_t { quick, full, gpu };

struct Case {
  std::string name{};
  Attrs attrs{};
  std::vector<Input> inputs{};
  Suite suite = Suite::quick;  ///< The smallest suite that has this case.
  int ranks = 0;               ///< For a distributed problem; 0 leaves the choice to --ranks.
};

}  // namespace kj
