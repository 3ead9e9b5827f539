// Tensors that come from, and go back to, other programs.
#include "base/system/text.hpp"
#include "catalog/toolchain/build.hpp"
#include "support/fixtures.hpp"

namespace kj::test {
namespace {

Ran python(const std::string& script) {
  return shell(shell_word(find_python("").value_or("").string()) + " " +
               shell_word(write("script.py", script)));
}

TEST(RealData, TensorsFromPyTorchKeepTheirStridesAndComeBackTheSame) {
  SKIP_WITHOUT("torch");
  SKIP_UNLESS("safetensors", python("import safetensors").status == 0);
  const std::string tensors = R"(import numpy, torch, safetensors.torch as st
torch.manual_seed(0)
x = torch.randn(2, 3, 4, 5).bfloat16().to(memory_format=torch.channels_last)
y = torch.randn(7, 9).t()
)";
  ASSERT_EQ(
      python(
          tensors +
          R"(st.save_file({"x": x.contiguous(), "y": y.contiguous()}, "both.safetensors", {"x.strides": str(list(x.stride()))}))")
          .status,
      0);
  write(
      "cases.jsonl",
      R"({"problem": "channels_last_gather", "name": "a/b", "attrs": {"dim": 1}, "inputs": [{"file": "both.safetensors", "tensor": "x"}, {"file": "both.safetensors", "tensor": "x"}]}
{"problem": "argmin", "name": "t", "attrs": {"dim": 1}, "inputs": [{"file": "both.safetensors", "tensor": "y", "strides": [1, 9]}]}
{"problem": "argmin", "name": "made", "inputs": [{"dtype": "int16", "shape": [3, 50], "strides": [1, 3]}]})");
  const Ran ran =
      kjudge({"check", "--case", "cases.jsonl", "--solution", "cpu", "--save-outputs", "out"});
  ASSERT_TRUE(ran.all_pass()) << ran;
  const Ran read_back = python(tensors + R"(import glob
with st.safe_open(glob.glob("out/channels_last_gather/cpu/a_b-*.output0.safetensors")[0], "pt") as file:
    print(torch.equal(file.get_tensor("tensor"), torch.cat([x, x], 1)), file.metadata()["tensor.strides"])
load = lambda name: numpy.load(f"out/argmin/cpu/{name}0.npy")
print((load("t.output") == y.argmin(1).numpy()).all(), load("made.output") == load("made.input").argmin())
)");
  EXPECT_EQ(read_back.out, "True [120, 1, 30, 6]\nTrue True\n") << read_back;
}

std::string safetensors_of(const std::string& header, std::size_t data_bytes) {
  const std::uint64_t length = header.size();
  return std::string(reinterpret_cast<const char*>(&length), sizeof length) + header +
         std::string(data_bytes, '\0');
}

TEST(RealData, ABadSafetensorsFileIsRefusedWithItsCause) {
  const std::string tensor = R"({"dtype": "F32", "shape": [2], "data_offsets": [0, 8]})";
  const std::vector<std::pair<std::string, std::string>> refusals{
      {"", "not a safetensors file"},
      {safetensors_of(R"({"x": )" + tensor + "}", 7), "truncated"},
      {safetensors_of(R"({"x": )" + tensor + "}", 0).substr(0, 20), "truncated inside its header"},
      {safetensors_of(R"({"x": )" + tensor + R"(, "y": )" + tensor + "}", 8),
       "name one with \"tensor\" (x, y)"},
      {safetensors_of(R"({"x": {"dtype": "F6_E3M2", "shape": [2], "data_offsets": [0, 2]}})", 2),
       "'F6_E3M2' is not supported"},
      {safetensors_of(R"({"x": {"dtype": "F32", "shape": [3], "data_offsets": [0, 8]}})", 8),
       "do not fit float32 [3]"},
      {safetensors_of(R"({"x": 1})", 0), "malformed"}};
  write("case.json", R"({"problem": "argmin", "inputs": [{"file": "x.safetensors"}]})");
  for (const auto& [content, cause] : refusals) {
    write("x.safetensors", content);
    EXPECT_TRUE(is_refused(kjudge({"check", "--case", "case.json"}), cause));
  }
}

}  // namespace
}  // namespace kj::test
