// distributed_irfft2: its windows and reference in this process, then its solutions on real ranks.
#include <gtest/gtest.h>

#include <cmath>
#include <numbers>

#include "catalog/problems/problems.hpp"
#include "kjudge/distribution.hpp"
#include "support/kjudge.hpp"

namespace kj::test {
namespace {

using Index = std::int64_t;
using Complex = std::complex<double>;

const Problem& problem() { return load_problem("distributed_irfft2"); }

Case resolved(Case item) {
  problem().resolve(item);
  return item;
}

Case random_case(Index seed) {
  Random random{Noise(seed)};
  return resolved(problem().random_case(random));
}

Case plain_case(const Input& x) {
  return resolved({.attrs = {{"dim", Shape{-2, -1}}, {"norm", "ortho"}}, .inputs = {x}});
}

// An input, or a rank's slice of one.
class Held {
 public:
  Held(const WindowReader& read, Shard shard)
      : shard_(std::move(shard)), memory_(shard_.spec.span_bytes() / sizeof(Complex) + 1) {
    read(0, shard_.origin, shard_.spec.over(memory_.data()));
  }

  Complex at(Dims position) {
    const Tensor tensor = shard_.spec.over(memory_.data());
    if (tensor.dtype == DType::complex128) return tensor.view<Complex>().at(position);
    return tensor.view<std::complex<float>>().at(position);
  }

 private:
  Shard shard_;
  std::vector<Complex> memory_;
};

Shape draw_position(Random& random, const Box& box) {
  Shape position = box.origin;
  for (std::size_t d = 0; d < position.size(); ++d) position[d] += random.below(box.shape[d]);
  return position;
}

// By the definition that has no weights: the columns past W/2 are the conjugate mirror.
double direct_dft(const Case& item, Held& x, const Shape& position) {
  const TensorSpec& spec = item.inputs[0].spec;
  const std::size_t rows = wrap_dim(item.attrs.list("dim")[0], spec.rank());
  const std::size_t columns = wrap_dim(item.attrs.list("dim")[1], spec.rank());
  const Index height = item.attrs.list("s")[0];
  const Index width = item.attrs.list("s")[1];
  const Index points = height * width;
  long double sum = 0;
  Shape from = position;
  for (Index k = 0; k < height; ++k) {
    for (Index l = 0; l < width; ++l) {
      const bool mirrored = 2 * l > width;
      from[rows] = mirrored ? (height - k) % height : k;
      from[columns] = mirrored ? width - l : l;
      if (from[rows] >= spec.shape[rows] || from[columns] >= spec.shape[columns]) continue;
      const Complex value = mirrored ? std::conj(x.at(from)) : x.at(from);
      const Index turns = (k * position[rows] * width + l * position[columns] * height) % points;
      const long double angle = 2 * std::numbers::pi_v<long double> * turns / points;
      sum += value.real() * std::cos(angle) - value.imag() * std::sin(angle);
    }
  }
  if (item.attrs.text("norm") == "backward") sum /= points;
  if (item.attrs.text("norm") == "ortho") sum /= std::sqrt(static_cast<long double>(points));
  return static_cast<double>(sum);
}

TEST(Slices, AreInOrderWithTheLongerOnesFirst) {
  for (int ranks = 1; ranks <= 9; ++ranks) {
    for (Index count = 0; count <= 20; ++count) {
      Index next = 0;
      for (int rank = 0; rank < ranks; ++rank) {
        const Slice slice = slice_of(count, rank, ranks);
        EXPECT_EQ(slice.begin, next);
        EXPECT_EQ(slice.size, count / ranks + (rank < count % ranks ? 1 : 0));
        for (; next < slice.end(); ++next) EXPECT_EQ(owner_of(next, count, ranks), rank);
      }
      EXPECT_EQ(next, count);
    }
  }
}

TEST(Slices, KeepTheLayoutButLeaveNoRoomForOtherRanks) {
  EXPECT_EQ(shard_of(contiguous(DType::int8, {3, 10, 4}), 1, 2, 3).spec.strides, (Shape{12, 4, 1}));
  const Shard shard = shard_of({DType::int8, {5, 10, 4}, {0, 2, 25}, 7}, 1, 1, 3);
  EXPECT_EQ(shard.origin, (Shape{0, 4, 0}));
  EXPECT_EQ(shard.spec.shape, (Shape{5, 3, 4}));
  EXPECT_EQ(shard.spec.strides, (Shape{0, 2, 11}));
  EXPECT_EQ(shard.spec.offset, 7);
}

TEST(Irfft2, EachRanksInputIsItsSliceOfTheWhole) {
  std::vector<Case> cases{
      plain_case({{DType::complex64, {3, 9, 4}, {5, 2, 1}}, "planted"}),
      plain_case(given({DType::complex128, {4, 2}, {1, 5}}, {1, 2, 3, 4, 5, 6, 7, 8}))};
  for (Index seed = 0; seed < 60; ++seed) cases.push_back(random_case(seed));
  for (const Case& item : cases) {
    const WindowReader read = window_reader(problem(), item, Noise(1));
    const Shape& shape = item.inputs[0].spec.shape;
    Held whole(read, {contiguous(item.inputs[0].spec.dtype, shape), Shape(shape.size())});
    for (int rank = 0; rank < 3; ++rank) {
      const Shard shard = share_of(problem(), item, rank, 3).inputs[0];
      Held slice(read, shard);
      Shape local(shape.size());
      for (Index i = 0; i < shard.spec.count(); ++i, kj::advance(local, shard.spec.shape)) {
        Shape global = shard.origin;
        for (std::size_t d = 0; d < global.size(); ++d) global[d] += local[d];
        ASSERT_EQ(slice.at(local), whole.at(global)) << to_string(shape);
      }
    }
  }
}

TEST(Irfft2, ReferenceAgreesWithADirectDft) {
  Random random{Noise(2)};
  for (Index seed = 0; seed < 150; ++seed) {
    const Case item = random_case(seed);
    const Share share = share_of(problem(), item, static_cast<int>(seed % 3), 3);
    if (share.outputs[0].spec.count() == 0) continue;
    const WindowReader read = window_reader(problem(), item, Noise(seed));
    Held x(read, share_of(problem(), item, 0, 1).inputs[0]);
    const Reference reference = problem().distribution->reference(item, read, share.output_boxes());
    for (int i = 0; i < 3; ++i) {
      const Shape position = draw_position(random, share.outputs[0].box());
      const Expected expected = reference(0, position);
      // Only the share of the bound that is set aside for the reference.
      const double own = 0x1p-52 / (epsilon(item.inputs[0].spec.dtype) + 0x1p-52);
      EXPECT_NEAR(expected.value.real(), direct_dft(item, x, position), own * expected.bound)
          << "seed " << seed;
    }
  }
}

TEST(Irfft2, SpotCheckReadsOnePlaneOfAHugeInput) {
  const Case item = plain_case({contiguous(DType::complex64, {1'000'000'000'000, 16, 9}), "bell"});
  Random random{Noise(3)};
  const Box slice = share_of(problem(), item, 1, 4).outputs[0].box();
  const Box spot = problem().distribution->spot(item, 0, slice, random);
  EXPECT_EQ(spot.shape, (Shape{1, 16, 4}));

  Index elements = 0;
  const WindowReader read = window_reader(problem(), item, Noise(4));
  const auto counted = [&](int input, Dims origin, const Tensor& window) {
    elements += window.count();
    read(input, origin, window);
  };
  const Reference reference = problem().distribution->reference(item, counted, {spot});
  for (int i = 0; i < 20; ++i) EXPECT_GT(reference(0, draw_position(random, spot)).bound, 0);
  EXPECT_EQ(elements, 16 * 9);
}

TEST(Irfft2, RefusesCasesThatBreakTheStatement) {
  const auto refusal = [](const std::string& attrs, const std::string& input) {
    const Ran ran = kjudge({"check", "--case",
                            write("case.json", R"({"problem": "distributed_irfft2", "attrs": {)" +
                                                   attrs + R"(}, "inputs": [{)" + input + "}]}")});
    EXPECT_EQ(ran.status, 2) << ran;
    return ran.err;
  };
  const std::string plain = R"("dtype": "complex64", "shape": [4, 3])";
  EXPECT_CONTAINS(refusal("", R"("dtype": "float32", "shape": [4, 3])"), "use complex64");
  EXPECT_CONTAINS(refusal("", R"("dtype": "complex64", "shape": [4])"), "at least 2 dimensions");
  EXPECT_CONTAINS(refusal("", R"("dtype": "complex64", "shape": [4, 1])"), "s comes to [4, 0]");
  EXPECT_CONTAINS(refusal(R"("dim": [0, -2])", plain), "one dimension twice");
  EXPECT_CONTAINS(refusal(R"("dim": [0, 2])", plain), "out of range");
  EXPECT_CONTAINS(refusal(R"("s": [4, 4, 4])", plain), "needs 2 entries");
  EXPECT_CONTAINS(refusal(R"("input_rows": 2)", plain), "x has 4 rows");
  EXPECT_CONTAINS(
      refusal("", R"("dtype": "complex64", "shape": [1, 2], "values": [[1, 0], [0, "inf"]])"),
      "element 1 of x is not finite");
}

}  // namespace
}  // namespace kj::test
