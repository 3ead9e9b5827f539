// kjudge away from its checkout: installed, moved, packaged, found by CMake and completed by bash.
#include <gtest/gtest.h>

#include "base/system/text.hpp"
#include "catalog/toolchain/build.hpp"
#include "support/kjudge.hpp"

namespace kj::test {
namespace {

// Installs in one place and moves to another. The script runs in an empty folder, with an empty
// home.
Ran installed(const std::string& script) {
  return shell("set -e; cmake --install " + shell_word(built("")) + R"( --prefix first >/dev/null
mv first 'moved, at last'; prefix=$PWD/'moved, at last'; mkdir work home; cd work
export PATH=$prefix/bin:$PATH HOME=$PWD/../home; unset KJUDGE_CACHE XDG_CACHE_HOME
)" + script);
}

TEST(Install, AMovedPrefixRunsTheMainJobAndIsNotWrittenTo) {
  const Ran ran = installed(R"sh(
touch ../before
kjudge new argmin --output mine.cpp
kjudge run argmin --solution mine.cpp --solution cpu --filter '^small' --json report.json
echo "changed: $(find "$prefix" -newer ../before)."
echo "home:" $(cd ~ && find . -mindepth 1 -maxdepth 2).
)sh");
  ASSERT_EQ(ran.status, 0) << ran;
  EXPECT_CONTAINS(ran.out, "changed: .\nhome: ./.cache ./.cache/kjudge.\n");
  const Node report = Node::parse(read(scratch() / "work/report.json"));
  EXPECT_GT(report["results/0/time/median_s"].number(), 0);
  for (const Node& solution : report["solutions"].items())
    EXPECT_EQ(solution["flags"].text().find(built("")), std::string::npos);
}

TEST(Install, NothingLeadsBackToTheCheckoutOrTheBuild) {
  if (is_sanitized) GTEST_SKIP() << "its debugging information names the build folder";
  write("trees", built("") + "\n" + fs::path(source("x")).parent_path().string() + "/\n");
  const Ran ran = installed(R"(
cd "$prefix"
{ find . -xtype l -printf 'broken link %p\n'
  find . -type l -printf '%l\n' | grep '^/'
  grep -rlFf ../trees .
  find . -type f -executable -exec readelf -d {} + 2>/dev/null | grep PATH | grep '[[:]/'
} || true
ls share/kjudge/include/common/copy/engine.hpp include/kjudge/solution.h
)");
  EXPECT_EQ(ran.out, "include/kjudge/solution.h\nshare/kjudge/include/common/copy/engine.hpp\n")
      << ran;
}

TEST(Install, ThePagesHaveNoDeadLinks) {
  const Ran ran = installed(R"sh(
cd "$prefix"
grep -roP --include='*.md' '\]\(\K[^):# ,]+(?=[)#])' . | while IFS=: read -r page target; do
  if [[ -e ${page%/*}/$target ]]; then echo live; else echo "$page: $target"; fi
done | sort -u
)sh");
  EXPECT_EQ(ran.out, "live\n") << ran;
}

TEST(Install, ThePrefixHasEveryHeaderThatItsOwnInclude) {
  const Ran ran = installed(R"(
cat >mine.cpp <<'TEXT'
#include <kjudge/solution.hpp>
#include <hwy/highway.h>
int kj_run(const kj_call* call) {
  std::snprintf(call->message, 99, "%d", hwy::SupportedTargets() != 0);
  return KJ_UNSUPPORTED;
}
TEXT
kjudge check argmin --solution mine.cpp --libs -lhwy --flags "-MD -MF $PWD/included" --filter '^first-tie-wins$' >&2 || true
grep -o '[^ ]*/\(dlpack\.h\|highway\.h\)' included | sed 's|.*/lib/kjudge/||' | sort -u
)");
  EXPECT_EQ(ran.out, "vendor/include/dlpack/dlpack.h\nvendor/include/hwy/highway.h\n") << ran;
  EXPECT_CONTAINS(ran.err, "1 unsupported");
}

TEST(Install, AMovedPrefixFindsItsPythonWorker) {
  SKIP_WITHOUT("numpy");
  const Ran ran =
      installed("KJUDGE_PYTHON=" + shell_word(find_python("").value_or("").string()) +
                R"( kjudge check argmin --solution numpy_argmin --filter '^first-tie-wins$'
find "$prefix" -name __pycache__ -printf 'litter\n'
)");
  EXPECT_EQ(ran.status, 0) << ran;
  EXPECT_EQ(ran.out.find("litter"), std::string::npos);
}

TEST(Install, AMovedPrefixFindsItsRanks) {
  SKIP_WITHOUT("mpi");
  const Ran ran = installed(
      "kjudge check distributed_irfft2 --solution cpu --filter '^random-1$' --require mpi");
  EXPECT_EQ(ran.status, 0) << ran;
}

TEST(Install, AMovedPrefixFindsItsEmulator) {
  SKIP_WITHOUT("cuda-emulator");
  const Ran ran = installed(R"(
cp -r "$prefix"/share/kjudge/solutions/argmin/cuda* .; mv cuda_baseline.cu mine.cu
for how in "cuda" "mine.cu" "cuda_baseline --sanitize thread"; do
  kjudge check argmin --device cuda-emulated --filter '^first-tie-wins$' --solution $how
done
)");
  EXPECT_EQ(ran.status, 0) << ran;
}

TEST(Install, FindPackageLeadsIntoTheMovedPrefix) {
  write("CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.25)
project(mine CXX)
find_package(kjudge 0.1 REQUIRED)
file(GENERATE OUTPUT parts CONTENT "$<TARGET_FILE:kjudge::kjudge>\n$<TARGET_FILE:kjudge::sdk>\n")
)");
  const Ran ran = installed(R"sh(
cmake -S .. -B . -G Ninja -DCMAKE_PREFIX_PATH="$prefix" >&2
while read -r file; do test -f "$file"; echo "${file#"$prefix"}"; done <parts
)sh");
  EXPECT_EQ(ran.out, "/bin/kjudge\n/lib/kjudge/libkjudge_sdk.a\n") << ran;
}

TEST(Package, TheDebNamesWhatItNeeds) {
  if (is_sanitized) GTEST_SKIP() << "the plain build runs this";
  SKIP_UNLESS("tools", shell("command -v dpkg-shlibdeps && command -v file").status == 0);
  const Ran ran = shell("set -e; cpack --config " + shell_word(built("CPackConfig.cmake")) + R"( >&2
dpkg-deb --field kjudge_*.deb Depends
dpkg-deb --extract kjudge_*.deb root
root/usr/bin/kjudge check argmin --solution cpu --filter '^first-tie-wins$'
ls root/usr/share/bash-completion/completions/kjudge
)");
  EXPECT_EQ(ran.status, 0) << ran;
  for (const char* package : {"g++", "libseccomp2", "libgomp1", "libstdc++6"})
    EXPECT_CONTAINS(ran.out, package);
}

// What Tab would offer at the end of `line`.
std::string offered(const std::string& line) {
  return shell(
             "source " + shell_word(built("share/bash-completion/completions/kjudge")) +
             "\nCOMP_LINE=" + shell_word(line) +
             R"(; COMP_POINT=${#COMP_LINE}; _kjudge kjudge "${COMP_LINE##*[ =]}"; echo "${COMPREPLY[*]}")")
      .out;
}

TEST(Completion, OffersCommandsProblemsOptionsValuesAndFiles) {
  write("cpu fast.cpp", "");
  EXPECT_EQ(offered("kjudge des"), "describe\n");
  EXPECT_EQ(offered("kjudge help doc"), "doctor\n");
  EXPECT_EQ(offered("kjudge run channels_"), "channels_last_gather channels_last_scatter\n");
  EXPECT_EQ(offered("kjudge run argmin --sui"), "--suite\n");
  EXPECT_EQ(offered("kjudge run argmin --suite "), "quick full gpu\n");
  EXPECT_EQ(offered("kjudge run argmin --suite=f"), "full\n");
  EXPECT_EQ(offered("kjudge run argmin --solution cp"), "cpu cpu fast.cpp\n");
  EXPECT_EQ(offered("kjudge run argmin --seed "), "\n");
  EXPECT_EQ(offered("kjudge nonsense "), "\n");
}

}  // namespace
}  // namespace kj::test
