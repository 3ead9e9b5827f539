// The picture of where an output is wrong.
#include "engine/verify/error_bins.hpp"
#include "support/fixtures.hpp"

namespace kj::test {
namespace {

TEST(ErrorMap, BinsOfUnequalSizeAreFullOnlyIfEveryElementIsWrong) {
  const Shape shape{2, 1, 3, 33};
  ErrorBins first, second;
  for (std::int64_t column = 0; column < 33; ++column) first.add(Shape{1, 0, 2, column}, shape);
  for (std::int64_t column = 1; column < 33; ++column) second.add(Shape{0, 0, 2, column}, shape);
  first.merge(second);
  first.merge({});
  const ErrorMap map = first.map();
  EXPECT_EQ(map.strips, (Words{"33", "3", "008", "2" + std::string(31, '3')}));
  EXPECT_EQ(map.plane,
            (Words{std::string(32, '0'), std::string(32, '0'), "6" + std::string(31, '9')}));
}

TEST(ErrorMap, AReportAndItsPageShowAMissedRemainder) {
  SKIP_WITHOUT("numpy");
  write("twice.py", "import numpy\nCASES = [[(3, 10)]]\ndef reference(x): return 2 * x\n");
  write("mine.py", "import numpy\ndef solution(x):\n  y = 2 * x\n  y[1:, 8:] = 1e9\n  return y\n");
  const Ran ran = kjudge({"check", "twice", "--problems-dir", "twice.py", "--solution", "mine.py",
                          "--filter", "3x10$", "--html", "page.html"});
  EXPECT_EQ(ran.first("element/map/plane"), R"(["0000000000","0000000099","0000000099"])") << ran;
  EXPECT_CONTAINS(read(scratch() / "page.html"), R"(d="M8 1.5h2M8 2.5h2")");
}

}  // namespace
}  // namespace kj::test
