#include "catalog/toolchain/compile.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "base/system/credentials.hpp"
#include "base/system/hash.hpp"
#include "base/system/machine.hpp"
#include "base/system/paths.hpp"
#include "base/system/process.hpp"
#include "base/system/shortage.hpp"
#include "catalog/sandbox/grants.hpp"
#include "catalog/sandbox/sandboxed_process.hpp"

namespace kj {
namespace {

constexpr double compile_timeout_s = 300;
constexpr std::size_t diagnostics_bytes = 8000;
constexpr int not_emulated_status = 77;  // From kjudge-emulate-cuda.

std::string first_error(const std::string& diagnostics) {
  for (const std::string& line : split(diagnostics, '\n')) {
    for (const std::string_view sign : {"error", "undefined reference", "cannot find"}) {
      if (line.find(fmt::format(" {}", sign)) != std::string::npos) return line.substr(0, 400);
    }
  }
  return "";
}

// g++ would take a .c file for C++, and knows few extensions in upper case.
Words inputs_of(const std::vector<fs::path>& sources) {
  Words words;
  for (const fs::path& source : sources)
    append(words, {"-x", extension_of(source) == ".c" ? "c" : "c++", source, "-x", "none"});
  return words;
}

std::string run_compiler(const Compilation& job, const Words& inputs, const Words& step,
                         const ScratchFolder& scratch) {
  Launch launch{{job.compiler}, {{"TMPDIR", scratch.path()}, {"LC_ALL", "C"}}};
  if (!job.sandbox) launch.environment.insert(job.environment.begin(), job.environment.end());
  for (const Words* part : {&job.flags, &inputs, &step})
    launch.arguments.insert(launch.arguments.end(), part->begin(), part->end());
  if (job.sandbox) launch = confined(launch, *job.sandbox, scratch.path());
  const double timeout_s = job.sandbox ? job.sandbox->info.limits.compile_s : compile_timeout_s;
  Finished finished = run_to_end(launch, timeout_s);
  finished.output = without_credentials(finished.output);
  if (finished.succeeded()) return finished.output;
  if (const auto shortage = shortage_of(finished, job.sandbox != nullptr))
    throw machine_fault("the machine stopped the compiler: " + *shortage);
  if (finished.ending && finished.ending->status == not_emulated_status)
    throw Failure{Verdict::skipped, std::string(trim(finished.output))};
  std::string cause = first_error(finished.output);
  if (!finished.ending) cause = fmt::format("the compiler did not finish within {} s", timeout_s);
  if (cause.empty()) cause = "the compiler " + finished.ending->text();
  throw Failure{.verdict = Verdict::compile_error,
                .cause = cause,
                .output = finished.output.substr(0, diagnostics_bytes)};
}

// One line for each file: its hash, a space and its path.
std::string fingerprints(const std::set<std::string>& files) {
  std::string text;
  for (const std::string& file : files)
    text += fmt::format("{} {}\n", sha256(read_if_present(file)), file);
  return text;
}

bool is_current(const std::string& recorded) {
  std::set<std::string> files;
  for (const std::string& line : split(trim(recorded), '\n'))
    files.insert(line.substr(line.find(' ') + 1));
  return !recorded.empty() && fingerprints(files) == recorded;
}

// The linker ends its dependency file with one "FILE:" line for each file that it read. Some
// linkers escape spaces and some do not.
std::set<std::string> linked_files(const std::string& dependencies, const ScratchFolder& scratch) {
  std::set<std::string> files;
  for (std::string line : split(dependencies, '\n')) {
    if (!line.ends_with(':')) continue;
    line.pop_back();
    if (!fs::exists(line)) std::erase(line, '\\');
    if (!line.starts_with(scratch.path().string())) files.insert(fs::absolute(line));
  }
  return files;
}

// The files in a compiler's rules for make.
std::set<std::string> prerequisites(const std::string& rules) {
  std::set<std::string> files;
  std::string word;
  for (std::size_t i = 0; i < rules.size(); ++i) {
    const std::string_view pair = std::string_view(rules).substr(i, 2);
    if (pair == "\\ " || pair == "\\#" || pair == "$$") {
      word += rules[++i];
    } else if (rules[i] != ' ' && rules[i] != '\n') {
      word += rules[i];
    } else {
      if (!word.empty() && fs::is_regular_file(word)) files.insert(fs::absolute(word));
      word.clear();
    }
  }
  return files;
}

// The object's name covers the recorded files too, so that a run in progress keeps its own object.
fs::path object_for(const fs::path& record, const std::string& recorded) {
  return record.parent_path() /
         fmt::format("{}-{}.so", record.stem().string(), sha256(recorded).substr(0, 16));
}

// Only then does the working directory decide what is built.
bool may_use_relative_paths(const Compilation& job) {
  const auto is_suspect = [](const std::string& word) {
    if (word == "-c" || word == "-isystem") return false;  // The latter's folder is the next word.
    for (const std::string_view harmless : {"/",           "-I/",         "-L/",
                                            "-D",          "-O",          "-g",
                                            "-l",          "-m",          "-std=",
                                            "-fno-",       "-fopenmp",    "-fPIC",
                                            "-Wl,-z,",     "-Wl,-B",      "-pthread",
                                            "-idirafter/", "--sanitize=", "--compiler=/",
                                            "--headers=/", "--expt-",     "--extended-lambda",
                                            "-Xptxas=-v",  "-arch="}) {
      if (word.starts_with(harmless)) return false;
    }
    return true;
  };
  return std::ranges::any_of(job.flags, is_suspect) ||
         std::ranges::any_of(job.libraries, is_suspect);
}

// `text` stands for whatever decides the object and is not among the recorded files.
fs::path record_for(const Compilation& job, const fs::path& cache, const std::string& text) {
  const std::string key = sha256(
      join({job.compiler, compiler_version({job.compiler}),
            may_use_relative_paths(job) ? fs::current_path() : "", environment("LIBRARY_PATH"),
            join(job.flags, "\n"), join(job.libraries, "\n"), text,
            // What was built outside a sandbox may hold a file that was read there.
            job.sandbox ? describe_sandbox(job.sandbox->info) : ""},
           "\n\n"));
  return cache / (key.substr(0, 32) + ".linked");
}

// A source file among the libraries is compiled too, but leaves no trace in the linker's list.
bool links_sources(const Compilation& job) {
  for (const fs::path word : job.libraries) {
    if (contains({".c", ".cpp", ".cc", ".cxx", ".s", ".S"}, word.extension().string())) return true;
  }
  return false;
}

std::optional<fs::path> reusable(const Compilation& job, const fs::path& record) {
  const std::string recorded = read_if_present(record);
  fs::path object = object_for(record, recorded);
  if (!links_sources(job) && is_current(recorded) && fs::exists(object)) return object;
  return std::nullopt;
}

fs::path keep(const fs::path& draft, const fs::path& record, const std::set<std::string>& files) {
  if (!fs::exists(draft))
    throw Failure{Verdict::compile_error, "with these flags the compiler makes no shared object"};
  const std::string recorded = fingerprints(files);
  fs::rename(draft, object_for(record, recorded));
  write_file(record, recorded);
  return object_for(record, recorded);
}

}  // namespace

void bind_to(Compilation& job, const Solution& solution,
             const std::shared_ptr<const Sandbox>& sandbox) {
  job.sources_hash = solution.source_hash;
  job.environment = solution.environment;
  if (fs::is_directory(solution.source)) job.flags.push_back("-I" + solution.source.string());
  if (sandbox && !solution.is_trusted)
    job.sandbox = std::make_shared<const Sandbox>(for_compiler(*sandbox, job.compiler, solution));
}

Words include_flags() {
  return {"-I" + include_folder().string(), "-I" + (share_folder() / "include").string(),
          "-isystem", vendor_folder() / "include"};
}

Words find_compiler(Language language) {
  const char* variable = language == Language::c ? "CC" : "CXX";
  std::string name = environment(variable);
  if (name.empty()) name = language == Language::c ? "cc" : "c++";
  // It may be a path with a space, or a command such as "ccache g++".
  Words words = find_program(name) ? Words{name} : split(trim(name), ' ');
  if (const auto program = find_program(words[0])) {
    words[0] = *program;
    std::erase(words, "");
    return words;
  }
  throw Failure{Verdict::skipped,
                fmt::format("there is no compiler '{}' (install g++, or set {})", name, variable)};
}

std::string compiler_version(Words compiler) {
  compiler.emplace_back("--version");
  return first_line(run_to_end({compiler}, compile_timeout_s).output);
}

fs::path compile_cached(const Compilation& job) {
  const fs::path cache = build_cache_folder();
  const ScratchFolder scratch(cache);
  // With -dD the text also holds the predefined macros, and so what -march=native meant.
  const fs::path preprocessed = scratch.path() / "preprocessed";
  std::string texts;
  for (const fs::path& source : job.sources) {
    run_compiler(job, inputs_of({source}),
                 {"-E", "-dD", "-fno-working-directory", "-o", preprocessed}, scratch);
    texts += sha256(read_file(preprocessed));
  }
  const fs::path record = record_for(job, cache, texts);
  if (const auto object = reusable(job, record)) return *object;

  const fs::path draft = scratch.path() / "solution.so";
  const fs::path dependencies = scratch.path() / "linked";
  Words step{"-shared", "-o", draft, "-Xlinker", "--dependency-file=" + dependencies.string()};
  append(step, job.libraries);
  for (const std::string& word : job.libraries) {
    // So that a shared library is found again when the solution is loaded.
    fs::path folder;
    if (word.starts_with("-L") && word.size() > 2) folder = fs::absolute(word.substr(2));
    if (!word.starts_with('-') && fs::is_directory(word)) folder = fs::absolute(word);
    if (!word.starts_with('-') && word.find(".so") != std::string::npos)
      folder = fs::absolute(word).parent_path();
    if (!folder.empty()) append(step, {"-Xlinker", "-rpath=" + folder.string()});
  }
  run_compiler(job, inputs_of(job.sources), step, scratch);
  return keep(draft, record, linked_files(read_if_present(dependencies), scratch));
}

fs::path compile_tracked(const Compilation& job, const Tracking& tracking) {
  const fs::path cache = build_cache_folder();
  const Words sources(job.sources.begin(), job.sources.end());
  const fs::path record = record_for(
      job, cache,
      join({join(sources, "\n"), job.sources_hash, cpu_model(), environment("CPATH")}, "\n"));
  if (const auto object = reusable(job, record)) return *object;

  const ScratchFolder scratch(cache);
  const std::string draft = scratch.path() / "solution.so";
  const std::string included = scratch.path() / "included";
  const std::string linked = scratch.path() / "linked";
  Words step = tracking.flags;
  append(step, {"-o", draft, tracking.list_option + included,
                tracking.for_linker("--dependency-file=" + linked)});
  append(step, job.libraries);
  const std::string printed = run_compiler(job, sources, step, scratch);
  std::set<std::string> files = prerequisites(read_if_present(included));
  files.erase(draft);
  files.merge(linked_files(read_if_present(linked), scratch));
  files.insert(job.compiler);
  files.insert(sources.begin(), sources.end());
  fs::path object = keep(draft, record, files);
  write_file(fs::path(object).replace_extension(".log"), printed);
  return object;
}

}  // namespace kj
