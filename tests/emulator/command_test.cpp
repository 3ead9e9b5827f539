// kjudge-emulate-cuda on source that it must turn away.
#include <gtest/gtest.h>
#include <sys/wait.h>

#include <cstdio>
#include <filesystem>
#include <fstream>
#include <string>

namespace {

namespace fs = std::filesystem;

struct Result {
  int status = 0;
  std::string output;
};

Result run(const std::string& command) {
  Result result;
  std::FILE* pipe = popen((command + " 2>&1").c_str(), "r");
  for (int c = 0; (c = std::fgetc(pipe)) != EOF;) result.output += static_cast<char>(c);
  const int status = pclose(pipe);
  result.status = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  return result;
}

bool has(const Result& result, const std::string& text) {
  return result.output.find(text) != std::string::npos;
}

struct Source {
  const char* name;
  const char* text;
  int status;
  const char* message;
};

class EmulateCommand : public testing::TestWithParam<Source> {};

TEST_P(EmulateCommand, GivesItsStatusAndReason) {
  const fs::path folder = fs::path(KJ_TEST_DIR) / "scratch" / GetParam().name;
  fs::create_directories(folder);
  std::ofstream(folder / "mine.cu") << GetParam().text;
  std::ofstream(folder / "outer.cuh") << "#include <cuda_bf16.h>\n#include <crt/mma.h>";
  std::ofstream(folder / "inner.cuh") << "\n#include <cutlass/not_installed.h>";
  const Result result = run("cd '" + folder.string() + "' && '" KJ_EMULATE "' mine.cu -o mine.so");
  fs::remove_all(folder);
  EXPECT_EQ(result.status, GetParam().status) << result.output;
  EXPECT_TRUE(has(result, GetParam().message)) << result.output;
}

const Source sources[] = {
    {"unused_headers",
     "#include <cusparse.h>\n#include <cuda_profiler_api.h>\n#include <cuda_fp4.h>\n#include "
     "<mma.h>",
     0, ""},
    {"toolkit_header_by_way_of_the_users", "#include \"outer.cuh\"", 77, "mine.cu:1: __hmma"},
    {"typo_that_a_toolkit_header_has_too", "__global__ void k() { y = 1; }", 1,
     "'y' was not declared"},
    {"library_call",
     "extern \"C\" int cusparseCreate(void*);\nint f() { return cusparseCreate(0); }", 77,
     "mine.cu:2: cusparseCreate"},
    {"library_not_installed", "\n#include \"inner.cuh\"", 77, "inner.cuh:2: CUTLASS"},
    {"intrinsic", "__global__ void k(int* x) {\n*x = __viaddmax_s32(*x, 1, 2); }", 77,
     "mine.cu:2: __viaddmax_s32"},
    {"host_uses_what_depends_on_the_pass",
     "#ifdef __CUDA_ARCH__\nconstexpr int n = 1;\n#else\nconstexpr int n = 2;\n#endif\n"
     "int f() { return n; }",
     77, "mine.cu:6: host code's use of n,"},
    {"alias_changes_meaning",
     "template <class T> struct Tile {};\nstruct Owner { using Tile = Tile<int>; };", 0, ""},
    {"unused_template", "template <int n> __global__ void k() { typo; }", 0, ""},
    {"used_template", "template <int n> __global__ void k() { typo; }\nauto* f = k<1>;", 1, "typo"},
    {"what_nvcc_does_not_permit", "__global__ void k(void* p) {\nint* q = p; }", 1,
     "mine.cu:2:10: error: invalid conversion"},
    {"extern_shared_of_two_types", "extern __shared__ int a[];\nextern __shared__ float a[];", 1,
     "a was declared with another type"},
    {"runtime_call", "\nvoid f(cudaGraph_t* g) { cudaGraphCreate(g, 0); }", 77,
     "mine.cu:2: cudaGraphCreate"},
    {"device_heap", "__global__ void k(void** p) { *p = malloc(4); }", 77,
     "allocation in device code"},
    {"missing_header", "#include \"cuda/nowhere.cuh\"", 1, "nowhere.cuh: No such file"},
    {"typo_after_rewrites",
     "__global__ void k(int)\n{\n__shared__ int a[2],\nb;\n}\nvoid f() "
     "{\nk\n<<<1,\n1>>>(\n0);\n__syncthread();\n}",
     1, "mine.cu:11:"},
    {"launch_without_arguments", "__global__ void k() {}\nvoid f() { k<<<1, 1>>>; }", 1,
     "mine.cu:2:"},
    {"unbalanced", "__global__ void k( { __shared__ int a[; k<<<1,", 1, "error"},
    {"lookalikes",
     "const char* text = \"k<<<1, 1>>>(); asm(\\\"x\\\")\"; // #include <cub/cub.cuh>\n"
     "const char* raw = R\"x(\" __shared__ int a; )\")x\";\nint big = 1'000;\n"
     "template <class T> struct A {};\ntemplate <class T> int operator<<(A<T>, int) { return 0; }\n"
     "int f(A<int> a) { return operator<<<int>(a, 1); }\n"
     "__global__ void k() { asm volatile(\"\" ::: \"memory\");\n#if 0\nasm(\"trap;\");\n#endif\n}",
     0, ""},
};

TEST(EmulateWithASmallToolkit, NeedsALibrarysHeaderOnlyIfItIsUsed) {
  const fs::path folder = fs::path(KJ_TEST_DIR) / "scratch" / "small_toolkit";
  if (fs::exists("/usr/include/cublas_v2.h"))
    GTEST_SKIP() << "cuBLAS is among the system's headers";
  fs::remove_all(folder);
  fs::create_directories(folder / "include");
  // A root without /usr/local, where the toolkit may be linked too.
  fs::create_directories(folder / "usr");
  fs::create_directory_symlink("/usr/include", folder / "usr/include");
  for (const fs::path& header : fs::directory_iterator(KJ_CUDA_INCLUDE)) {
    if (header.filename().string().starts_with("cublas")) continue;
    fs::create_symlink(header, folder / "include" / header.filename());
  }
  std::ofstream(folder / "mine.cu")
      << "#include <cublas_v2.h>\n#ifdef USE\ncublasHandle_t h;\n#endif";
  const std::string command = "cd '" + folder.string() +
                              "' && '" KJ_EMULATE
                              "' --headers=include --sysroot=. mine.cu -o mine.so";
  EXPECT_EQ(run(command).status, 0);
  const Result used = run(command + " -DUSE");
  fs::remove_all(folder);
  EXPECT_EQ(used.status, 77);
  EXPECT_TRUE(has(used, "mine.cu:3: cublasHandle_t, whose <cublas_v2.h>")) << used.output;
}

INSTANTIATE_TEST_SUITE_P(Sources, EmulateCommand, testing::ValuesIn(sources),
                         [](const auto& test) { return test.param.name; });

}  // namespace
