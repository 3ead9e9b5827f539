#include "catalog/problems/suite_problem.hpp"

#include <fmt/format.h>

#include "base/system/errors.hpp"
#include "catalog/problems/defaults.hpp"
#include "catalog/problems/oracle.hpp"
#include "catalog/problems/python_problem.hpp"
#include "catalog/problems/python_reference.hpp"
#include "model/formats/json_values.hpp"
#include "model/types/suite.hpp"
#include "model/types/task.hpp"

namespace kj {
namespace {

Case suite_case(const nlohmann::json& described, const std::string& name) {
  Case item{name,
            {{"test", described["attrs"]["test"].get<std::int64_t>()},
             {"sizes", described["attrs"]["sizes"].get<Shape>()}}};
  for (const nlohmann::json& input : described["inputs"])
    item.inputs.push_back(parse_input(input, ""));
  return item;
}

class SuiteReference final : public PythonReference, public SuiteProblem {
 public:
  using PythonReference::PythonReference;

  /// What its reference does, whatever the values.
  const nlohmann::json& outline(const Case& item) { return reply_to("outputs", item); }

  std::optional<Case> scaled(const Case& item, SizeLimits limits) override {
    const nlohmann::json& found =
        reply_to("scale", item,
                 {{"bytes", limits.bytes.value_or(0)}, {"work", limits.work.value_or(0)}})["case"];
    if (found.is_null()) return std::nullopt;
    Case smaller = suite_case(found, item.name);
    smaller.suite = item.suite;
    return smaller;
  }

  std::string changed_sizes(const Case& item) override { return outline(item)["note"]; }

  std::optional<SizeDoubt> size_doubt(const Case& item, const std::string& source) override {
    const nlohmann::json& reply = reply_to("size_doubt", item, {{"source", source}});
    if (reply["reason"].is_null()) return std::nullopt;
    SizeDoubt doubt{reply["reason"], std::nullopt};
    if (!reply["case"].is_null()) doubt.item = suite_case(reply["case"], item.name);
    return doubt;
  }
};

// The quick suite times the first and the last benchmark, and only checks the others.
void add_tests(const nlohmann::json& tests, Problem& problem) {
  std::vector<Case> checked, timed;
  for (const nlohmann::json& test : tests)
    (test["timed"].get<bool>() ? timed : checked)
        .push_back(suite_case(test["case"], test["case"]["name"]));
  for (std::size_t i = 1; i + 1 < timed.size(); ++i) {
    checked.push_back(timed[i]);
    timed[i].suite = Suite::full;
  }
  problem.edge_cases = [checked] { return checked; };
  problem.benchmarks = [timed] { return timed; };
  problem.random_case = [](Random&) -> Case {
    throw std::logic_error("a suite has its own cases");
  };
}

}  // namespace

void describe_suite_problem(const ProblemSource& source, Problem& problem) {
  const nlohmann::json described = Oracle::of(source).ask({{"step", "describe"}});
  const auto suite = std::make_shared<SuiteReference>(source, described);
  bind_python_reference(suite, true, problem);
  problem.summary = described["summary"];
  problem.peers = {compiled_peer_name};
  problem.attrs = {{"test", AttrKind::integer, 0},
                   {"sizes", AttrKind::list, Shape{}},
                   {"written", AttrKind::list},
                   {"is_random", AttrKind::flag}};
  problem.fills = {suite_fill};
  if (described["has_free_inputs"].get<bool>()) problem.planted_fills = default_python_fills();
  append(problem.fills, problem.planted_fills);
  problem.resolve = [suite](Case& item) {
    const nlohmann::json& outline = suite->outline(item);
    item.attrs["written"] = outline["written"].get<Shape>();
    item.attrs["is_random"] = outline["is_random"].get<bool>();
  };
  problem.cost = [suite, &problem](const Case& item) {
    Cost cost = cost_of_touching(problem, item);
    cost.bytes_read += suite->outline(item)["weight_bytes"].get<double>();
    cost.operations = suite->outline(item)["operations"];
    return cost;
  };
  problem.free_sizes = nullptr;
  try {
    add_tests(described["tests"], problem);
  } catch (const InvalidCase& error) {
    throw UsageError(fmt::format("{}: {}", source.origin.string(), error.what()));
  }
}

}  // namespace kj
