#include "app/tune/variants.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "app/judging/builds.hpp"
#include "base/system/errors.hpp"
#include "base/system/interrupt.hpp"
#include "catalog/sources/solution_folder.hpp"
#include "catalog/toolchain/defines.hpp"

namespace kj {
namespace {

constexpr std::size_t most_variants = 1000;

// A comma inside brackets belongs to its value, as in (8,16).
Words values_in(const std::string& name, std::string_view text) {
  Words values(1);
  int depth = 0;
  for (const char c : text) {
    depth += c == '(' || c == '[' || c == '{' ? 1 : c == ')' || c == ']' || c == '}' ? -1 : 0;
    if (c == ',' && depth == 0) {
      values.emplace_back();
    } else {
      values.back() += c;
    }
  }
  if (depth != 0) throw UsageError(fmt::format("--param {}: its brackets do not match", name));
  for (std::string& value : values) value = std::string(trim(value));
  for (const std::string& value : values) {
    if (value.empty() || printable(value) != value)
      throw UsageError(fmt::format("--param {}: a value is empty, or is not plain text", name));
    if (std::ranges::count(values, value) > 1)
      throw UsageError(fmt::format("--param {} has the value {} twice", name, value));
  }
  return values;
}

bool is_named_in(const Solution& solution, const std::string& name) {
  const RE2 word("\\b" + name + "\\b", RE2::Latin1);
  return std::ranges::any_of(files_of(solution), [&](const fs::path& file) {
    return RE2::PartialMatch(read_file(file), word);
  });
}

void require_tunable(const Solution& solution, const std::vector<Parameter>& parameters) {
  if (solution.language == Language::shared_object || is_built_in(solution) ||
      solution.role == Role::baseline || solution.environment.contains(reference_variable))
    throw UsageError(
        fmt::format("{} is not built with --flags, so it cannot be tuned: give "
                    "--solution a C, C++, CUDA or Python source of your own",
                    solution.argument));
  if (solution.language != Language::python) return;
  const std::string source = read_file(sources_of(solution)[0]);
  for (const auto& [name, values] : parameters) {
    if (!assigns_at_top_level(source, name))
      throw UsageError(
          fmt::format("{0} has no parameter {1}: it needs a line such as `{1} = {2}` "
                      "at its top level, whose value each variant replaces",
                      solution.argument, name, values[0]));
  }
}

// `stride` variants lie between one value of the parameter and the next.
bool changes_code(const std::vector<Variant>& variants, std::size_t stride, std::size_t values) {
  for (std::size_t i = 0; i < variants.size(); ++i) {
    const Solution& own = variants[i].solution;
    const Solution& first = variants[i - i / stride % values * stride].solution;
    // Python's variants are all one file.
    if (own.unusable || own.language == Language::python || own.hash != first.hash) return true;
  }
  return false;
}

}  // namespace

std::vector<Parameter> parse_parameters(const Words& texts, const Words& flags) {
  if (texts.empty()) throw UsageError("name what to tune, as in: --param TILE=8,16,32");
  static const RE2 form(R"((?s)\s*([A-Za-z_]\w*)\s*=(.*))", RE2::Latin1);
  std::vector<Parameter> parameters;
  std::size_t variants = 1;
  for (const std::string& text : texts) {
    std::string name, values;
    if (!RE2::FullMatch(text, form, &name, &values))
      throw UsageError(
          fmt::format("--param takes NAME=VALUE,..., such as TILE=8,16,32, not '{}'", text));
    if (std::ranges::count(parameters, name, &Parameter::name) > 0)
      throw UsageError(fmt::format("--param {} is given twice: list its values in one", name));
    if (defines_in(flags).contains(name))
      throw UsageError(fmt::format("both --flags and --param set {}: drop one", name));
    parameters.push_back({name, values_in(name, values)});
    variants *= parameters.back().values.size();
    if (variants > most_variants)
      throw UsageError(fmt::format("the values make more than {} variants: tune fewer at a time",
                                   most_variants));
  }
  return parameters;
}

std::string Variant::flags() const {
  Words words = defines;
  for (std::string& word : words)
    RE2::GlobalReplace(&word, RE2(R"([ "'\\])", RE2::Latin1), R"(\\\0)");
  return join(words, " ");
}

std::vector<Variant> build_variants(const Job& job, const Problem& problem,
                                    const Solution& solution,
                                    const std::vector<Parameter>& parameters, Words& notes,
                                    Progress& progress) {
  require_tunable(solution, parameters);
  std::vector<Variant> variants{{solution}};
  for (const auto& [name, values] : parameters) {
    for (const Variant& partial : std::exchange(variants, {})) {
      for (const std::string& value : values)
        variants.emplace_back(partial).defines.push_back(fmt::format("-D{}={}", name, value));
    }
  }
  progress.begin("Building " + counted(std::ssize(variants), "variant"), std::ssize(variants));
  for (Variant& variant : variants) {
    throw_if_interrupted();
    progress.update(&variant - variants.data(), variant.flags());
    Words settings = variant.defines;
    for (std::string& setting : settings) setting.erase(0, 2);
    variant.solution.name += "[" + join(settings, ",") + "]";
    Job own = job;
    append(own.build.flags, variant.defines);
    build_for(variant.solution, problem, own);
  }
  std::size_t stride = variants.size();
  for (const auto& [name, values] : parameters) {
    stride /= values.size();
    if (values.size() < 2 || changes_code(variants, stride, values.size())) continue;
    if (!is_named_in(solution, name))
      throw UsageError(
          fmt::format("{} has no parameter {}: it never uses that macro", solution.argument, name));
    notes.push_back(
        fmt::format("Every value of {0} builds to the same code. If the source defines "
                    "{0} itself, put that inside #ifndef {0}.",
                    name));
  }
  return variants;
}

}  // namespace kj
