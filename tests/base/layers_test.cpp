// The build's check of the harness's includes, on small trees.
#include <gtest/gtest.h>

#include "base/system/text.hpp"
#include "support/kjudge.hpp"

namespace kj::test {
namespace {

Ran check_layers(const std::map<std::string, std::string>& includes) {
  fs::remove_all(scratch() / "tree");
  for (const auto& [file, included] : includes)
    write("tree/" + file, included.empty() ? "" : "#include " + included + "\n");
  return shell("cmake -DROOT=tree -P " + shell_word(source("cmake/layers.cmake")));
}

TEST(Layers, IncludesMayPointDown) {
  const Ran ran = check_layers({{"app/a.cpp", "\"engine/x/b.hpp\""},
                                {"engine/x/b.hpp", "\"engine/y/c.hpp\""},
                                {"engine/y/c.hpp", "<vector>"}});
  EXPECT_EQ(ran.status, 0) << ran;
}

TEST(Layers, AnIncludeThatPointsUpIsRefusedHoweverItIsWritten) {
  for (const char* written : {"\"engine/b.hpp\"", "<engine/b.hpp>", "\"../engine/b.hpp\""}) {
    for (const std::string layer : {"model", "report", "emulator"}) {
      const Ran ran = check_layers({{layer + "/a.cpp", written}, {"engine/b.hpp", ""}});
      EXPECT_NE(ran.status, 0);
      EXPECT_CONTAINS(ran.err, layer + "/a.cpp includes engine/b.hpp");
    }
  }
  EXPECT_CONTAINS(check_layers({{"extras/a.cpp", ""}}).err, "in no layer");
}

TEST(Layers, ACycleOfFoldersIsRefusedAtAnyDepth) {
  const Ran three = check_layers({{"engine/k/x/a.hpp", "\"engine/k/y/deep/b.hpp\""},
                                  {"engine/k/y/deep/b.hpp", ""},
                                  {"engine/k/y/c.hpp", "\"engine/k/z/d.hpp\""},
                                  {"engine/k/z/d.hpp", "\"engine/k/x/a.hpp\""}});
  EXPECT_NE(three.status, 0);
  EXPECT_CONTAINS(three.err, "engine/k/x -> engine/k/y -> engine/k/z -> engine/k/x");
  const Ran with_parent = check_layers(
      {{"engine/a.hpp", "\"engine/x/b.hpp\""}, {"engine/x/b.hpp", "\"engine/a.hpp\""}});
  EXPECT_CONTAINS(with_parent.err, "form a cycle");
}

}  // namespace
}  // namespace kj::test
