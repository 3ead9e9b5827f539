// Case files as people save them, and bad ones.
#include <algorithm>

#include "base/system/text.hpp"
#include "support/fixtures.hpp"

namespace kj::test {
namespace {

Ran check_file(const std::string& content) {
  write("cases.jsonl", content);
  return kjudge({"check", "--case", "cases.jsonl", "--solution", "baseline"});
}

std::string argmin_of(const std::string& input, const std::string& rest = "") {
  return R"({"problem": "argmin", "inputs": [{)" + input + "}]" + rest + "}";
}

// Its answer is [2, 1].
std::string matrix(const std::string& dtype = "float32",
                   const std::string& values = R"([3, "inf", "-inf", 1, "nan", 0])") {
  return argmin_of(
      R"("dtype": ")" + dtype + R"(", "shape": [2, 3], "values": )" + values,
      R"(, "attrs": {"dim": 1}, "expect": [{"dtype": "int64", "shape": [2], "values": [2, 1]}])");
}

std::string in_utf16(const std::string& ascii) {
  std::string bytes = "\xff\xfe";
  for (const char c : ascii) bytes.append({c, '\0'});
  return bytes;
}

TEST(CaseFile, FilesAsPeopleSaveThemAreTheSameCase) {
  const std::string clean = matrix();
  const std::string hash = check_file(clean).first("case_hash");
  ASSERT_NE(hash, "");
  std::string spread = clean;
  std::ranges::replace(spread, ' ', '\n');
  for (const std::string& content :
       {"\xef\xbb\xbf" + clean, "\r\n" + clean + "\r\n\r\n  \r\n", "[\n" + clean + "\n]\n", spread,
        in_utf16(clean + "\r\n"), matrix("torch.float32"), matrix("Float32"),
        matrix("float32", "[3, Infinity, -Infinity, 1, NaN, 0]"),
        matrix("float32", R"([[3.0, 1e99, "-Infinity"], [1, "NaN", 0]])")}) {
    const Ran ran = check_file(content);
    EXPECT_TRUE(ran.all_pass()) << content << ran;
    EXPECT_EQ(ran.first("case_hash"), hash) << content;
  }
}

TEST(CaseFile, NamesAreKeptAsTextAndToldApart) {
  const std::string named =
      argmin_of(R"("dtype": "int8", "shape": [3])", R"(, "name": "NaN \" Infinity {")");
  const Ran ran = check_file(named + "\n" + named + "\n" + matrix());
  EXPECT_EQ(ran.first("case"), "NaN \" Infinity {") << ran;
  EXPECT_EQ(ran.report["results/1/case"].text(), "NaN \" Infinity {#2");
  EXPECT_EQ(ran.report["results/2/case"].text(), "cases-3");
}

TEST(CaseFile, BadOnesAreRefusedWithLineAndCause) {
  const std::string floats = R"("dtype": "float32", "shape": )";
  const std::vector<std::pair<std::string, std::string>> faults{
      {argmin_of(floats + "[2, 2]", R"(, "attrs": {"dim": 4})"),
       "dim 4 is out of range for a 2-d input (use -2..1)"},
      {argmin_of(floats + "[2]", R"(, "attrs": {"dims": 0})"),
       "unknown attr 'dims'; did you mean 'dim'?"},
      {argmin_of(floats + "[2]", R"(, "attrs": {"dim": 0.5})"),
       "attr dim must be an integer, not 0.5"},
      {argmin_of(floats + "[2]", R"(, "expected": [])"),
       "unknown key 'expected'; did you mean 'expect'?"},
      {argmin_of(floats + "[2]", R"(, "ranks": 2)"), "argmin is not a distributed problem"},
      {argmin_of(floats + R"([2], "fill": "tie")"), "unknown fill 'tie'; did you mean 'ties'?"},
      {argmin_of(floats + R"([2], "shape": [3])"), "the key \"shape\" is given twice"},
      {argmin_of(floats + R"([3], "values": [1, 2])"),
       "input 0: shape [3] needs 3 values, but there are 2"},
      {argmin_of(floats + R"([2], "values": [1, null])"), "input 0: value 1 must be a number"},
      {argmin_of(floats + R"([2], "strides": [0], "values": [1, 2])"),
       "input 0: strides [0] make element [0] overlap another"},
      {argmin_of(floats + R"([2], "strides": [-1])"), "input 0: strides [-1] must not be negative"},
      {argmin_of(floats + R"([2], "strides": [9223372036854775807])"),
       "input 0: strides [9223372036854775807] are too large"},
      {argmin_of(floats + "[-2]"), "input 0: shape [-2] has a negative size"},
      {argmin_of(floats + "[4294967296, 4294967296, 0]"),
       "input 0: shape [4294967296, 4294967296, 0] is too large"},
      {argmin_of(floats + R"([4], "strides": [1000000000000])"),
       "the case is too large: it needs 10.9 TiB of memory"},
      {argmin_of(floats + "[1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1]"),
       "input 0: 17 dimensions are more than the limit of 16"},
      {argmin_of(floats + std::string(100'000, '[')), "the nesting is deeper than the limit of 32"},
      {argmin_of(R"("dtype": "flaot32", "shape": [2])"),
       "input 0: unknown dtype 'flaot32'; did you mean 'float32'?"},
      {argmin_of(R"("dtype": "int8", "shape": [1], "values": [200])"),
       "input 0: value 0 is 200, which is out of range for int8"},
      {argmin_of(R"("dtype": "int64", "shape": [1], "values": [9223372036854775808])"),
       "input 0: value 0 must be an integer that fits 64 bits"},
      {argmin_of(R"("file": "absent.npy")"), "input 0: absent.npy: cannot read it"},
      {matrix("float32", "[0, 1, 2, 1, 0, 2]"),
       "expect 0 disagrees with the reference: element [0] is given as 2, but the reference has 0"},
      {R"({"problem": "agrmin", "inputs": []})",
       "unknown problem 'agrmin'; did you mean 'argmin'?"},
      {R"({"problem": "argmin")", "invalid JSON"},
      {"shape,dim", "expected a JSON object"},
  };
  for (const auto& [line, cause] : faults) {
    EXPECT_TRUE(is_refused(check_file(matrix() + "\r\n\r\n" + line + "\r\n" + matrix()),
                           "cases.jsonl:3: " + cause));
  }
  EXPECT_TRUE(is_refused(check_file("\n"), "holds no cases"));
  EXPECT_TRUE(
      is_refused(check_file("{\n\"problem\":\n\"argmin\" \"x\"}"), "cases.jsonl:3: invalid JSON"));
}

// The int16 matrix [[5, 256, 3], [2, 9, -4]].
std::string npy(int version, bool big_endian, bool fortran_order) {
  const std::string header = std::string("{'descr': '") + (big_endian ? ">" : "<") +
                             "i2', 'fortran_order': " + (fortran_order ? "True" : "False") +
                             ", 'shape': (2, 3), }  \n";
  std::string bytes = std::string("\x93NUMPY") + static_cast<char>(version) + '\0' +
                      static_cast<char>(header.size());
  bytes += std::string(version == 1 ? 1 : 3, '\0') + header;
  for (const int value :
       fortran_order ? std::vector{5, 2, 256, 9, 3, -4} : std::vector{5, 256, 3, 2, 9, -4}) {
    bytes.append({static_cast<char>(big_endian ? value >> 8 : value),
                  static_cast<char>(big_endian ? value : value >> 8)});
  }
  return bytes;
}

Ran check_npy(const std::string& bytes) {
  write("data/x.npy", bytes);
  write(
      "data/case.json",
      argmin_of(
          R"("file": "x.npy")",
          R"(, "attrs": {"dim": 0}, "expect": [{"dtype": "int64", "shape": [3], "values": [1, 1, 1]}])"));
  return kjudge({"check", "--case", "data/case.json", "--solution", "baseline"});
}

TEST(CaseFile, NpyInEveryVersionOrderAndByteOrder) {
  const auto hash_with = [](const std::string& strides) {
    return check_file(
               argmin_of(
                   R"("dtype": "int16", "shape": [2, 3], "values": [5, 256, 3, 2, 9, -4], "strides": )" +
                       strides,
                   R"(, "attrs": {"dim": 0})"))
        .first("case_hash");
  };
  const Words hashes{hash_with("[3, 1]"), hash_with("[1, 2]")};
  for (int form = 0; form < 12; ++form) {
    const Ran ran = check_npy(npy(1 + form / 4, (form & 2) != 0, (form & 1) != 0));
    EXPECT_TRUE(ran.all_pass()) << form << ran;
    EXPECT_EQ(ran.first("case_hash"), hashes[form & 1]) << form;
  }
}

TEST(CaseFile, BrokenNpyIsRefused) {
  const std::string whole = npy(1, false, false);
  for (std::size_t size = 0; size < whole.size(); size += 7)
    EXPECT_TRUE(
        is_refused(check_npy(whole.substr(0, size)), "case.json:1: input 0: data/x.npy: it is"))
        << size;
  EXPECT_TRUE(is_refused(check_npy(npy(4, false, false)), "version 4 is not supported"));
  EXPECT_TRUE(is_refused(check_npy(std::string(whole).replace(whole.find("<i2"), 3, "|O8")),
                         "dtype 'O8' is not supported"));
}

}  // namespace
}  // namespace kj::test
