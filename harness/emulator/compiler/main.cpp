// kjudge-emulate-cuda: builds .cu files into a shared object that runs on the emulator.
#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cctype>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <vector>

#include "emulator/compiler/limits.hpp"
#include "emulator/compiler/rewrite.hpp"

namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

constexpr int compile_error_status = 1;
constexpr int usage_status = 2;
constexpr int not_emulated_status = 77;
constexpr const char* usage =
    "usage: kjudge-emulate-cuda [--sanitize=address|thread] [--depfile=FILE] [--relocatable] "
    "[--compiler=G++] [--headers=CUDA_INCLUDE_DIR] SOURCE.cu... -o OUTPUT.so [G++ OPTIONS...]";

struct CompileError {};

std::string usual_headers() {
  const char* home = std::getenv("CUDA_HOME");
  return fs::path(home != nullptr ? home : "/usr/local/cuda") / "include";
}

struct Request {
  std::string compiler = "g++";
  std::string headers = usual_headers();
  std::string sanitizer, depfile, output;
  Words sources, compile_flags, link_flags;
  bool is_relocatable = false;  ///< The output will move together with the emulator.
};

bool is_source(const fs::path& word) {
  std::string kind = word.extension();
  std::ranges::transform(kind, kind.begin(), [](unsigned char c) { return std::tolower(c); });
  return kind == ".cu" || kind == ".cpp" || kind == ".cc" || kind == ".cxx";
}

Request parse(const Words& words) {
  Request request;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    if (word == "--sanitize=address" || word == "--sanitize=thread") {
      request.sanitizer = word.substr(word.find('=') + 1);
    } else if (word.starts_with("--depfile=")) {
      request.depfile = word.substr(word.find('=') + 1);
    } else if (word.starts_with("--compiler=")) {
      request.compiler = word.substr(word.find('=') + 1);
    } else if (word.starts_with("--headers=")) {
      request.headers = word.substr(word.find('=') + 1);
    } else if (word == "--relocatable") {
      request.is_relocatable = true;
    } else if (word.starts_with("--sanitize") || word == "--help") {
      throw std::invalid_argument(usage);
    } else if (word == "-o" && i + 1 < words.size()) {
      request.output = words[++i];
    } else if (is_source(word) && !word.starts_with('-')) {
      request.sources.push_back(word);
    } else if (word.starts_with("-l") || word.starts_with("-L") || word.starts_with("-Wl,") ||
               word.ends_with(".so") || word.ends_with(".a") || word.ends_with(".o") ||
               word.find(".so.") != std::string::npos) {
      request.link_flags.push_back(word);
    } else {
      request.compile_flags.push_back(word);
    }
  }
  if (request.sources.empty() || request.output.empty()) throw std::invalid_argument(usage);
  return request;
}

Words operator+(Words left, const Words& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

std::string read_file(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

class ScratchFolder {
 public:
  explicit ScratchFolder(const std::string& output) : path_(output + ".parts") {
    fs::create_directories(path_);
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }
  std::string operator/(const std::string& name) const { return path_ / name; }

 private:
  fs::path path_;
};

// Passes on what g++ says, unless it failed only because something is not emulated.
void run_compiler(const Request& request, Words words, const ScratchFolder& scratch) {
  const char* launcher = std::getenv("KJUDGE_COMPILER_LAUNCHER");
  words =
      (launcher != nullptr ? Words{launcher, request.compiler} : Words{request.compiler}) + words;
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  const std::string log = scratch / "diagnostics";
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, 2, log.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), words[0]);
  int status = 1;
  waitpid(child, &status, 0);

  const std::string diagnostics = read_file(log);
  if (status != 0) kj::emulator::check_diagnostics(diagnostics, request.headers);
  fmt::print(stderr, "{}", diagnostics);
  if (status != 0) throw CompileError();
}

// With no sanitizer, ThreadSanitizer's instrumentation is kept without its library: the calls that
// it puts before each load and store go to the emulator's own checks (hooks/accesses.cpp).
Words instrumentation(const std::string& sanitizer) {
  if (sanitizer == "thread") return {"-fsanitize=thread", "-Wno-tsan"};
  if (sanitizer == "address") {
    // A GPU defines shifts by the whole width. Alignment and null go to the emulator's handler.
    return {"-fsanitize=address,undefined", "-fno-sanitize=vptr,shift", "-fno-sanitize-recover=all",
            "-fsanitize-recover=alignment,null",
            "--param=asan-instrumentation-with-call-threshold=0"};
  }
  return {"-fsanitize=thread,alignment", "-Wno-tsan", "--param=tsan-instrument-func-entry-exit=0",
          "--param=tsan-distinguish-volatile=1"};
}

// g++ leaves its -ffile-prefix-map out of the places that the alignment checks record, so it is
// applied to the lines that name the files.
std::string with_prefixes_mapped(std::string text, const Words& flags) {
  for (const std::string& flag : flags) {
    if (!flag.starts_with("-ffile-prefix-map=")) continue;
    const std::size_t first = flag.find('=') + 1;
    const std::size_t last = flag.rfind('=');
    boost::replace_all(text, " \"" + flag.substr(first, last - first) + "/",
                       " \"" + flag.substr(last + 1) + "/");
  }
  return text;
}

void build(const Request& request) {
  const fs::path home = fs::read_symlink("/proc/self/exe").parent_path();
  const ScratchFolder scratch(request.output);
  const Words flags = Words{"-std=c++20", "-O1", "-finline-small-functions", "-g1", "-fPIC",
                            "-fno-plt", "-fvisibility=hidden", "-fno-strict-aliasing",
                            "-fno-math-errno", "-fstack-clash-protection", "-U_FORTIFY_SOURCE",
                            // By this name the runtime knows lines that are not the solution's.
                            "-ffile-prefix-map=" + request.headers + "=/cuda-toolkit"} +
                      instrumentation(request.sanitizer) + request.compile_flags +
                      Words{"-Wno-unknown-pragmas"};

  // Moving /usr/include forward would break the standard library's #include_next.
  const char* toolkit_option =
      fs::path(request.headers) == "/usr/include" ? "-idirafter" : "-isystem";

  Words objects;
  std::string dependencies;
  for (const std::string& source : request.sources) {
    const std::string unit = scratch / std::to_string(objects.size());
    run_compiler(request,
                 Words{"-isystem", home / "prelude"} + flags +
                     Words{toolkit_option, request.headers, "-include", "emulated/prelude.hpp",
                           "-E", "-ftrack-macro-expansion=0", "-MD", "-MF", unit + ".d", "-MT",
                           request.output, "-x", "c++", source, "-o", unit + ".ii"},
                 scratch);
    dependencies += read_file(unit + ".d");
    const std::string rewritten = kj::emulator::rewrite(read_file(unit + ".ii"));
    std::ofstream(unit + ".ii") << with_prefixes_mapped(rewritten, request.compile_flags);
    objects.push_back(unit + ".o");
    run_compiler(request, flags + Words{"-c", unit + ".ii", "-o", objects.back()}, scratch);
  }
  if (!request.depfile.empty()) std::ofstream(request.depfile) << dependencies;

  Words libraries =
      request.sanitizer.empty()
          ? Words{"-Wl,--wrap=memcpy,--wrap=memmove,--wrap=memset", home / "libkjudge_hooks.a"}
          : instrumentation(request.sanitizer);
  libraries.emplace_back("-Wl,--as-needed");
  for (const char* name : {"libkjudge_cufft.so", "libkjudge_nccl.so", "libkjudge_cudart.so"}) {
    if (fs::exists(home / name)) libraries.push_back(home / name);
  }
  const fs::path runtime =
      request.is_relocatable
          ? "$ORIGIN" / fs::relative(home, fs::absolute(request.output).parent_path())
          : home;
  run_compiler(request,
               Words{"-shared", "-o", request.output, "-Wl,--no-undefined,-z,nodelete",
                     "-Wl,--wrap=__assert_fail,--wrap=__ubsan_handle_type_mismatch_v1", "-Xlinker",
                     "-rpath=" + runtime.string()} +
                   objects + request.link_flags + libraries,
               scratch);
}

}  // namespace

int main(int count, char** words) {
  try {
    setenv("LC_ALL", "C", 1);  // The diagnostics are read.
    build(parse(Words(words + 1, words + count)));
    return 0;
  } catch (const kj::emulator::NotEmulated& reason) {
    std::fprintf(stderr, "%s\n", reason.what());
    return not_emulated_status;
  } catch (const CompileError&) {
    return compile_error_status;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return usage_status;
  }
}
