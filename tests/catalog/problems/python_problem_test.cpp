// Problems that are a Python function.
#include <set>

#include "base/system/text.hpp"
#include "support/fixtures.hpp"
#include "support/schema.hpp"

namespace kj::test {
namespace {

TEST(PythonProblem, ANewOneIsJudgedAndTimedAgainstItsOwnFunction) {
  SKIP_WITHOUT("torch");
  ASSERT_EQ(
      shell("kjudge new --problem squares --language python && kjudge new squares --output mine.py")
          .status,
      0);
  write("half.py",
        "import torch\ndef solution(x, dim):\n    return (x.half().float() ** "
        "2).sum(dim).contiguous()\n");
  const Ran ran = kjudge({"run", "--solution", "mine.py", "--solution", "half.py", "--filter",
                          "normal|transposed|-is-17|random-1|dim0$", "--threads", "1", "--workers",
                          "2", "--rounds", "1"});
  EXPECT_EQ(ran.count("pass", "mine"), std::ssize(ran.results("mine"))) << ran;
  EXPECT_EQ(ran.results("mine").back()["speedup/over"].text(), "baseline");
  EXPECT_GT(ran.count("wrong_answer", "half"), 0);
  const Ran widened = kjudge(
      {"check", "--solution", "half.py", "--filter", "normal|-is-17", "--precision", "fp16"});
  EXPECT_TRUE(widened.all_pass()) << widened;
  EXPECT_EQ(widened.report["precision"].text(), "fp16");
  EXPECT_EQ(schema_errors(widened.report), "");
}

const std::string numpy_problem = R"("""The logarithm less a shift, and where it is largest."""
import numpy as np
TOLERANCES = {np.float32: (1e-6, 1e-6)}
CASES = [{"name": "one", "inputs": [(40, 50)], "attrs": {"shift": 2}}]
def adjust(x):
    return np.abs(x) + 1
def reference(x, shift=0.5):
    return np.log(x) - shift, np.argmax(x, 1)
)";

TEST(PythonProblem, ItMayUseNumpyAdjustItsInputsAndHaveSeveralOutputs) {
  SKIP_WITHOUT("numpy");
  write("logs.py", numpy_problem);
  const Ran ran = kjudge({"check", "--problems-dir", ".", "--random-cases", "10"});
  EXPECT_TRUE(ran.all_pass()) << ran;
  EXPECT_CONTAINS(kjudge({"describe", "logs", "--problems-dir", "logs.py"}).out,
                  "- float32: rtol 1e-06, atol 1e-06");
  // The reference is beyond the reach of a solution that patches the library.
  write("patch.py",
        "import numpy as np\nnp.log = np.sqrt\ndef solution(x, shift):\n    return "
        "np.ascontiguousarray(np.log(x) - shift), np.argmax(x, 1)\n");
  EXPECT_EQ(kjudge({"check", "logs", "--problems-dir", ".", "--solution", "patch.py", "--filter",
                    "^one$"})
                .first("verdict"),
            "wrong_answer");
}

TEST(PythonProblem, ABadOneIsRefusedWithItsLine) {
  SKIP_WITHOUT("numpy");
  const std::vector<std::pair<std::string, std::string>> refusals{
      {"1 / 0\n", "logs.py:9: ZeroDivisionError"},
      {"CASES = []\n", "must define CASES"},
      {"CASES = ()\n", "must define CASES"},
      {"INPUTS = {'y': {}}\n", "INPUTS names 'y'"},
      {"INPUTS = {'x': {'rnage': (0, 1)}}\n", "some of the keys ['range'"},
      {"INPUTS = {'x': {'distribution': 'normal'}}\n", "the distribution of x"},
      {"CASES = [[('N', 'N/3')]]\n", "N has no value"},
      {"CASES = [{'inputs': [('N', 'N/3')], 'sizes': {'N': 8}}]\n", "not all whole numbers"},
      {"INPUT = {}\n", "did you mean INPUTS"},
      {"CASES = [(8, 16), (16, 4)]\n", "an input must be a shape or a dict, not 8"},
      {"BACKWARD = True\n", "needs a PyTorch reference"},
      {"TOLERANCES = {'float64': (0, 0)}\n", "no entry for an output of float32"},
      {"CASES = [[(40,)]]\n", "CASES[0]: "},
      {"FILLS = ['nromal']\n", "did you mean 'normal'"}};
  for (const auto& [more, cause] : refusals) {
    write("logs.py", numpy_problem + more);
    EXPECT_TRUE(is_refused(kjudge({"check", "--problems-dir", "."}), cause));
  }
}

// Writes NumPy files, and judges the solutions on the problem `own`.
Ran judge_own(const std::string& problem, const std::map<std::string, std::string>& solutions,
              Words arguments = {"check"}) {
  write("own.py", "import numpy as np\n" + problem + "\n");
  append(arguments, {"own", "--problems-dir", "."});
  for (const auto& [file, text] : solutions)
    append(arguments,
           {"--solution",
            write(file, (file.ends_with(".py") ? "import numpy as np\n" : "") + text + "\n")});
  return kjudge(arguments);
}

bool passes_all(const Ran& ran, const std::string& solution) {
  return !ran.results(solution).empty() &&
         ran.count("pass", solution) == std::ssize(ran.results(solution));
}

const Words quick_run{"run", "--threads",      "1", "--workers", "2", "--rounds",
                      "1",   "--random-cases", "10"};

TEST(PythonProblem, AFaultOfItsOwnIsNotLaidOnASolution) {
  SKIP_WITHOUT("numpy");
  const std::string start = "CASES = [[(30, 400)]]\ndef reference(x): return ";
  const std::map<std::string, std::string> causes{
      {"x * (np.random.random(x.shape) < 0.5).astype(x.dtype)",
       "not repeatable: it draws random numbers"},
      {"x + next(count)\ncount = iter(range(10**9))", "not repeatable: two runs"},
      {"x + next(count) * (x.size > 9000)\ncount = iter(range(10**9))\nTOLERANCES = {'float32': "
       "(1e-6, 1e-6)}",
       "not repeatable: in a second run on case 30x400"},
      {"x @ x.T\nTOLERANCES = {'float32': (1e-7, 0)}", "Remove TOLERANCES"},
      {"np.tanh(x)\nTOLERANCES = {'float32': (0, 2)}", "an output of zeros passes with every fill"},
      {"x * np.float32(1.001)\nTOLERANCES = {'float32': (1e-2, 0)}", "a copy of an input passes"},
      {"(x + 10**9 - 10**9)\nFILLS = ['normal']", "an output of zeros passes"},
      {"np.ones_like(x)", "the answer to other inputs passes"},
      {"x + 1\ndef verify(inputs, outputs): pass", "`verify` must return False"}};
  for (const auto& [rest, cause] : causes) {
    const Ran ran = judge_own(start + rest, {{"wrong.py", "def solution(x): return -x"}});
    EXPECT_EQ(ran.status, 2) << rest << ran;
    EXPECT_CONTAINS(ran.err, "the problem own is at fault");
    EXPECT_CONTAINS(ran.err, cause);
    EXPECT_TRUE(ran.results().empty()) << rest;
  }
  // Only some fills tell these from their input or another answer. The last is its input.
  for (const char* rest : {"x.clip(-20, 20)", "(x * x).mean()\nTOLERANCES = {'float32': (0.1, 0)}",
                           "x.sum() > 0\nFILLS = ['normal']", "x.copy()"}) {
    const Ran ran = judge_own(start + rest, {}, {"check", "--random-cases", "0"});
    EXPECT_TRUE(ran.all_pass()) << ran;
  }
}

const std::string rotation = R"(
def rotated(x, cos, sin):
    a, b = x[..., 0::2], x[..., 1::2]
    return np.stack([a * cos - b * sin, a * sin + b * cos], -1).reshape(x.shape)
)";

TEST(PythonProblem, TiedSizesStayTiedInEveryCaseAndWhenShrunk) {
  SKIP_WITHOUT("numpy");
  const std::string start = rotation + "reference = rotated\n";
  const std::string tied = rotation +
                           "def solution(x, cos, sin):\n assert cos.shape == (x.shape[1], "
                           "x.shape[2] / 2)\n return np.ascontiguousarray(rotated(x, cos, sin))";
  for (const std::string cases : {"CASES = [[(4, 20, 64), (20, 32), (20, 32)]]",
                                  "CASES = [{'inputs': [('B', 'S', 'D'), ('S', 'D/2'), ('S', "
                                  "'D/2')], 'sizes': {'B': 8, 'S': 8, 'D': 16}}]"}) {
    const Ran ran =
        judge_own(start + cases, {{"tied.py", tied}, {"wide.py", tied + " * (x.shape[2] < 10)"}},
                  {"check", "--shrink-to", "small"});
    EXPECT_TRUE(passes_all(ran, "tied")) << ran;
    EXPECT_GT(ran.results("tied").size(), 80U);
    EXPECT_EQ(ran.count("crash"), 0);
    EXPECT_CONTAINS(ran.out, R"("shape":[1,1,10])");
  }
}

TEST(PythonProblem, InputsAreAsDeclaredAndIndicesCoverTheirRange) {
  SKIP_WITHOUT("numpy");
  const Ran ran = judge_own(R"(
CASES = [{"name": "large", "inputs": [("V", 2), {"shape": ("N",), "dtype": "int64"}, ("N",), ("N",), ("N",), ("N",)], "sizes": {"V": 50000, "N": 1024}}]
INPUTS = {"share": {"range": (0.25, 0.5)}, "offset": {"distribution": ("normal", 50, 0.1)}, "twice": {"make": lambda share: 2 * share}}
def reference(table, index, share, offset, twice, size): return table[index, 0] * share + offset + twice + np.sqrt(size))",
                            {{"looks.py", R"(from own import reference
def solution(table, index, share, offset, twice, size):
    assert 0 <= index.min() and index.max() < len(table) and size.min() >= 0
    assert 0.25 <= share.min() and share.max() <= 0.5 and (twice == 2 * share).all()
    if len(table) == 50000:
        print("seen", len(set(index)) > 1000 and index.max() > 49000, round(offset.mean()), table.min() < 0)
    return reference(table, index, share, offset, twice, size))"}},
                            {"check", "--show-output"});
  EXPECT_TRUE(ran.all_pass()) << ran;
  EXPECT_CONTAINS(ran.err, "seen True 50 True");
  const Ran shrunk = judge_own(
      "CASES = [[(90, 5), {'shape': (40,), 'dtype': 'int64'}]]\ndef reference(table, index): "
      "return table[index]",
      {{"early.py", "def solution(table, index): return np.ascontiguousarray(table[index % 16])"}},
      {"check", "--shrink-to", "small"});
  EXPECT_EQ(shrunk.status, 1) << shrunk;
  EXPECT_CONTAINS(shrunk.out, "shrunk to");
  EXPECT_EQ(shrunk.report["complete"].text(), "true");
}

TEST(PythonProblem, TrialRunsFindEachInputsRange) {
  SKIP_WITHOUT("numpy");
  write("own.py", R"(import numpy as np
def of(dtype): return {"shape": (30,), "dtype": dtype}
CASES = [[(30, 200), (30, 200), of("int32"), of("int32"), of("uint8"), of("int64")]]
def reference(x, v, length, packed, byte, target, ignore_index=-100):
    picked = x[np.arange(len(x)), np.where(target == ignore_index, 0, target)]
    x /= np.sqrt(v)
    return picked, v * (np.arange(x.shape[1]) < length[:, None]), (packed >> 4) + byte
)");
  const Ran ran = kjudge({"describe", "own", "--problems-dir", "."});
  for (const char* line :
       {"- v: float32 [30, 200]; from 0 to inf\n",
        "- length: int32 [30]; from 1 to below x.shape[1]+1\n",
        "- packed: int32 [30]; from -2147483648 to below 2147483648\n",
        "- byte: uint8 [30]; from 0 to below 256\n",
        "- target: int64 [30]; from 0 to below x.shape[1]; at times ignore_index\n",
        "Attrs: ignore_index (int, by default -100)."})
    EXPECT_CONTAINS(ran.out, line) << ran;
  ASSERT_EQ(kjudge({"new", "own", "--problems-dir", ".", "--output", "mine.py"}).status, 0);
  const Ran started = kjudge(
      {"check", "own", "--problems-dir", ".", "--solution", "mine.py", "--random-cases", "5"});
  EXPECT_TRUE(started.all_pass()) << started;
}

TEST(PythonProblem, AKernelMayTakeAnAttrAsAFloat) {
  SKIP_WITHOUT("numpy");
  const Ran ran =
      judge_own("CASES = [[(900,)]]\ndef reference(x, beta=0.9999): return x * (1 - beta)",
                {{"floats.py", "def solution(x, beta): return x * (1 - np.float32(beta))"},
                 {"halves.py", "def solution(x, beta): return x * (1 - np.float16(beta))"}});
  EXPECT_TRUE(passes_all(ran, "floats")) << ran;
  EXPECT_GT(ran.count("wrong_answer", "halves"), 0);
}

TEST(PythonProblem, AFillOutsideTheDomainIsLeftOut) {
  SKIP_WITHOUT("numpy");
  const Ran ran = judge_own(
      "CASES = [[(9, 9), (9, 4)]]\ndef reference(a, b): return np.linalg.solve(a, b)", {});
  EXPECT_TRUE(ran.all_pass()) << ran;
  std::set<std::string> names;
  for (const Node& result : ran.results()) names.insert(result["case"].text());
  EXPECT_TRUE(names.contains("huge") && !names.contains("sparse"));
}

const std::string c_update = R"(#include <kjudge/solution.hpp>
#include <vector>
int kj_prepare(kj_call* call) {
  if (call->inputs[0].data != nullptr || call->is_weight[0] || !call->is_weight[1]) return KJ_ERROR;
  const DLTensor& w = call->inputs[1];
  auto* packed = new float[w.shape[0]];
  for (long i = 0; i < w.shape[0]; ++i) packed[i] = static_cast<float*>(w.data)[i * w.strides[0]];
  call->state = packed;
  return KJ_OK;
}
void kj_release(kj_call* call) { delete[] static_cast<float*>(call->state); }
int kj_run(const kj_call* call) {
  const DLTensor& x = call->inputs[0];
  for (long i = 0; i < x.shape[0]; ++i)
    for (long j = 0; j < x.shape[1]; ++j)
      static_cast<float*>(x.data)[i * x.strides[0] + j * x.strides[1]] *= static_cast<float*>(call->state)[j];
  return x.data == call->outputs[0].data ? KJ_OK : KJ_ERROR;
})";

const std::string update_problem =
    "CASES = [[(30, 50), (50,)]]\nINPUTS = {'w': {'weight': True}}\ndef reference(x, w): x *= w";

TEST(PythonProblem, AnUpdateInPlaceIsRefreshedForEachCallAndWeightsCanBePacked) {
  SKIP_WITHOUT("numpy");
  Words arguments = quick_run;
  append(arguments, {"--cache", "warm"});
  const Ran ran = judge_own(update_problem,
                            {{"native.cpp", c_update},
                             {"packs.py",
                              "def prepare(x, w):\n assert x is None\n return w.copy()\ndef "
                              "solution(x, w, state):\n x *= state\n return x"},
                             {"copies.py", "def solution(x, w): return x * w"},
                             {"spoils.py", "def solution(x, w):\n x *= w\n w[0] = 0"}},
                            arguments);
  for (const char* name : {"native", "packs"}) {
    EXPECT_TRUE(passes_all(ran, name)) << ran;
    EXPECT_TRUE(ran.results(name).back()["time/median_s"].exists());
  }
  EXPECT_CONTAINS(ran.results("copies").back()["cause"].text(), "input 0 must be updated in place");
  EXPECT_EQ(ran.results("spoils").back()["verdict"].text(), "violation");
  EXPECT_CONTAINS(kjudge({"describe", "own", "--problems-dir", "."}).out,
                  "- x: float32 [30, 50]; updated in place");
}

TEST(PythonProblem, ACudaKernelUpdatesInPlaceAndReadsWeightsOnTheDevice) {
  SKIP_WITHOUT("numpy");
  if (is_sanitized) GTEST_SKIP() << "the sanitizer build has no emulator";
  SKIP_WITHOUT("cuda-emulator");
  const Ran ran = judge_own(update_problem, {{"update.cu", R"(#include <kjudge/solution.h>
__global__ void pack(float* to, const float* w, long stride) { to[blockIdx.x] = w[blockIdx.x * stride]; }
__global__ void scale(float* x, long rows, long columns, const float* w) { x[blockIdx.x * rows + blockIdx.y * columns] *= w[blockIdx.y]; }
int kj_prepare(kj_call* call) {
  const DLTensor& w = call->inputs[1];
  cudaMalloc(&call->state, 4 * w.shape[0]);
  pack<<<w.shape[0], 1>>>((float*)call->state, (float*)w.data, w.strides[0]);
  return KJ_OK;
}
void kj_release(kj_call* call) { cudaFree(call->state); }
int kj_run(const kj_call* call) {
  const DLTensor& x = call->inputs[0];
  scale<<<dim3(x.shape[0], x.shape[1]), 1, 0, (cudaStream_t)call->cuda_stream>>>((float*)x.data, x.strides[0], x.strides[1], (float*)call->state);
  return KJ_OK;
})"}},
                            {"check", "--device", "cuda-emulated", "--filter", "transposed|30x50"});
  EXPECT_TRUE(ran.all_pass()) << ran;
}

TEST(PythonProblem, VerifyReplacesTheComparison) {
  SKIP_WITHOUT("numpy");
  const std::string problem = "CASES = [[(16, 50)]]\ndef reference(x): return x.argmax(1)\n";
  const std::map<std::string, std::string> solutions{
      {"later.py", "def solution(x): return x.shape[1] - 1 - x[:, ::-1].argmax(1)"},
      {"least.py", "def solution(x): return x.argmin(1)"},
      {"wild.py", "def solution(x): return x.argmax(1) + 10**6"}};
  EXPECT_GT(judge_own(problem, solutions).count("wrong_answer", "later"), 0);
  const Ran ran = judge_own(problem + R"(def verify(inputs, outputs):
    (x,), (places,) = inputs, outputs
    return (x[np.arange(len(x)), places] == x.max(1)).all() or "it is not the largest")",
                            solutions, quick_run);
  EXPECT_TRUE(passes_all(ran, "later")) << ran;
  EXPECT_EQ(ran.results("least").back()["cause"].text(),
            "verify rejects the outputs: it is not the largest");
  EXPECT_CONTAINS(ran.results("wild").back()["cause"].text(), "own.py:6: IndexError");
}

TEST(PythonProblem, TheReferenceAndTheSolutionDrawTheSameRandomNumbers) {
  SKIP_WITHOUT("numpy");
  const Ran ran = judge_own(
      R"(CASES = [[(16, 50)]]
def reference(x): return np.where(np.random.random(x.shape) < 0.5, 2 * x, 0)
def verify(inputs, outputs): return outputs[0] == reference(*inputs))",
      {{"same.py", "def solution(x, out): out[...] = 2 * x * (np.random.random(x.shape) < 0.5)"},
       {"other.py", "def solution(x, out): out[...] = 2 * x * (np.random.random(x.shape) > 0.5)"}},
      quick_run);
  EXPECT_TRUE(passes_all(ran, "same")) << ran;
  EXPECT_EQ(ran.results("other").back()["verdict"].text(), "wrong_answer");
}

TEST(PythonProblem, AModulesGradientsAreCountedAndTimedBesideTorchCompile) {
  SKIP_WITHOUT("torch");
  write("layer.py",
        "import torch\nCASES = [[(32, 48)]]\nBACKWARD = ['input']\nreference = torch.nn.Linear(48, "
        "24)\n");
  const Ran ran = kjudge({"run", "layer", "--problems-dir", ".", "--filter", "32x48", "--threads",
                          "1", "--rounds", "1"});
  ASSERT_TRUE(ran.all_pass()) << ran;
  const Node peer = ran.results("torch_compile").at(0);
  EXPECT_EQ(peer["peer"].text(), "true");
  EXPECT_EQ(peer["speedup/over"].text(), "baseline");
  EXPECT_EQ(peer["roofline/operations"].number(), 2 * 2 * 32 * 48 * 24);
}

}  // namespace
}  // namespace kj::test
