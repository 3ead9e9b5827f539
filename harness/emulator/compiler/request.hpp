// What kjudge-emulate-cuda was asked for, and how it runs g++.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace kj::emulator {

using Words = std::vector<std::string>;
Words operator+(Words left, const Words& right);

struct Request {
  std::string compiler = "g++";
  std::string headers;
  std::string prelude = "emulated/prelude.hpp";  ///< Included ahead of each source.
  std::string sanitizer, depfile, output;
  Words sources, compile_flags, link_flags;
  bool precompiles = false;     ///< The output is the prelude, precompiled.
  bool is_relocatable = false;  ///< The output will move together with the emulator.
};

struct CompileError {};

class ScratchFolder {
 public:
  explicit ScratchFolder(const std::string& output) : path_(output + ".parts") {
    std::filesystem::create_directories(path_);
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }
  std::string operator/(const std::string& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

/// Where the prelude and the libraries are.
std::filesystem::path emulator_folder();

std::string read_file(const std::filesystem::path& path);

/// Passes on what g++ says. Throws CompileError, or NotEmulated if that is why it failed.
void run_compiler(const Request& request, Words words, const ScratchFolder& scratch);

}  // namespace kj::emulator
