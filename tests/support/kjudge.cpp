#include "support/kjudge.hpp"

#include <gtest/gtest.h>
#include <sys/wait.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/system/files.hpp"
#include "base/system/paths.hpp"
#include "base/system/text.hpp"

namespace kj::test {
namespace {

struct ScratchRoot {
  ScratchRoot() {
    std::string pattern = fs::temp_directory_path() / "kjudge-test-XXXXXX";
    if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot make " + pattern);
    path = pattern;
  }
  ScratchRoot(const ScratchRoot&) = delete;
  ScratchRoot& operator=(const ScratchRoot&) = delete;
  ~ScratchRoot() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }

  fs::path path;
};

}  // namespace

Node Node::parse(const std::string& text) {
  Node node;
  node.value_ = std::make_shared<const nlohmann::json>(nlohmann::json::parse(text));
  return node;
}

Node Node::operator[](const std::string& path) const {
  const nlohmann::json::json_pointer pointer("/" + path);
  Node node;
  if (value_ && value_->contains(pointer)) node.value_ = {value_, &value_->at(pointer)};
  return node;
}

std::string Node::text() const {
  if (!value_) return "";
  return value_->is_string() ? value_->get<std::string>() : value_->dump();
}

double Node::number() const {
  if (!value_) throw std::runtime_error("a number is missing from the document");
  return value_->get<double>();
}

std::vector<Node> Node::items() const {
  std::vector<Node> nodes(value_ ? value_->size() : 0);
  for (std::size_t i = 0; i < nodes.size(); ++i) nodes[i].value_ = {value_, &value_->at(i)};
  return nodes;
}

std::vector<Node> Ran::results(const std::string& solution) const {
  std::vector<Node> nodes = report["results"].items();
  std::erase_if(nodes, [&](const Node& node) {
    return !solution.empty() && node["solution"].text() != solution;
  });
  return nodes;
}

int Ran::count(const std::string& verdict, const std::string& solution) const {
  return static_cast<int>(std::ranges::count(
      results(solution), verdict, [](const Node& node) { return node["verdict"].text(); }));
}

bool Ran::all_pass() const {
  return status == 0 && count("pass") > 0 && count("pass") == std::ssize(results());
}

std::ostream& operator<<(std::ostream& stream, const Ran& run) {
  return stream << "exit status " << run.status << "\n" << run.out << run.err;
}

Ran shell(const std::string& script) {
  const fs::path out = scratch() / ".out";
  const fs::path err = scratch() / ".err";
  const std::string whole =
      "cd " + shell_word(scratch().string()) +
      "; unset KJUDGE_COMMAND KJUDGE_RESULTS; export PATH=" + shell_word(built("bin")) +
      ":$PATH KJUDGE_CACHE=" + shell_word(built("test-cache")) + "\n" + script;
  const std::string command = "bash " + shell_word(write(".script", whole)) + " </dev/null >" +
                              shell_word(out.string()) + " 2>" + shell_word(err.string());
  const int status = std::system(command.c_str());
  return {
      WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), read(out), read(err), {}};
}

namespace {

// Tests run side by side, and kjudge rightly gives no time while another has the CPUs.
bool was_crowded_out(const Ran& run) {
  return run.out.find("CPUs nearly all the time") != std::string::npos;
}

}  // namespace

Ran kjudge(Words arguments, const std::map<std::string, std::string>& environment) {
  const fs::path report = scratch() / ".report.json";
  fs::remove(report);
  if (!arguments.empty() &&
      contains({"check", "run", "ab", "rank", "compare", "tune"}, arguments[0])) {
    if (!contains(arguments, "--json")) arguments.insert(arguments.begin() + 1, {"--json", report});
    if (!contains(arguments, "--shrink-to") && !contains({"compare", "tune"}, arguments[0]))
      arguments.insert(arguments.begin() + 1, "--no-shrink");
    if (!contains(arguments, "--seed") && contains({"check", "run"}, arguments[0]))
      arguments.insert(arguments.begin() + 1, {"--seed", "1"});
  }
  std::string script;
  for (const auto& [name, value] : environment)
    script.append(name).append("=").append(shell_word(value)).append(" ");
  script += "kjudge";
  for (const std::string& argument : arguments) script.append(" ").append(shell_word(argument));
  for (int attempts_left = 3;;) {
    Ran run = shell(script);
    if (fs::exists(report)) run.report = Node::parse(read(report));
    if (--attempts_left == 0 || !was_crowded_out(run)) return run;
    fs::remove(report);
  }
}

fs::path scratch() {
  static const ScratchRoot root;
  const testing::TestInfo* test = testing::UnitTest::GetInstance()->current_test_info();
  fs::path folder =
      root.path /
      (test == nullptr ? "outside" : std::string(test->test_suite_name()) + "." + test->name());
  fs::create_directories(folder);
  return folder;
}

std::string write(const std::string& name, const std::string& content) {
  const fs::path path = scratch() / name;
  fs::create_directories(path.parent_path());
  std::FILE* file = std::fopen(path.c_str(), "we");
  if (file == nullptr) throw std::runtime_error("cannot write " + path.string());
  std::fwrite(content.data(), 1, content.size(), file);
  std::fclose(file);
  return path;
}

std::string read(const fs::path& path) { return read_file(path); }

std::string source(const std::string& relative) {
  return fs::read_symlink(built("tests/source")) / relative;
}
std::string built(const std::string& relative) {
  return fs::read_symlink("/proc/self/exe").parent_path().parent_path() / relative;
}

bool is_required(const std::string& name) {
  return contains(split(environment("KJUDGE_TEST_REQUIRE"), ','), name);
}

bool has_part(const std::string& name) {
  if (is_required(name)) return true;
  const Ran ran = kjudge({"check", "argmin", "--solution", "baseline", "--filter",
                          "^first-tie-wins$", "--require", name});
  EXPECT_TRUE(ran.status == 0 || ran.err.find("is required") != std::string::npos) << ran;
  return ran.status == 0;
}

}  // namespace kj::test
