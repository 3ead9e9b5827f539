#include "catalog/problems/python_problem.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <nlohmann/json.hpp>

#include "base/system/errors.hpp"
#include "catalog/problems/case_file.hpp"
#include "catalog/problems/defaults.hpp"
#include "catalog/problems/oracle.hpp"
#include "catalog/problems/python_reference.hpp"
#include "kjudge/standard.hpp"
#include "model/formats/json_values.hpp"
#include "model/tensors/inputs.hpp"

namespace kj {
namespace {

std::vector<AttrSpec> python_attrs(const nlohmann::json& described) {
  std::vector<AttrSpec> attrs;
  for (const nlohmann::json& attr : described) {
    AttrSpec& spec = attrs.emplace_back(AttrSpec{attr["name"], attr["kind"].get<AttrKind>()});
    if (!attr["default"].is_null()) spec.default_value = parse_attr(attr["default"], spec);
  }
  return attrs;
}

// By two calls on a small case.
bool is_fill_in_domain(const std::string& fill, const Task& small, PythonReference& python) {
  const Buffers inputs(TensorRole::input, small.input_specs(), 2, Alignment::aligned);
  InputMaker maker(small, 0);
  maker.use_fill(fill);
  try {
    maker.fill(inputs, 2, "domain");
  } catch (const UsageError&) {
    return false;
  }
  return python.is_in_domain(maker.item(), inputs.tensors(0)) &&
         python.is_in_domain(maker.item(), inputs.tensors(1));
}

void drop_fills_outside_domain(const Task& small, PythonReference& python, Problem& problem) {
  // The first is what is timed. If it is outside too, this test says nothing of the others.
  if (!is_fill_in_domain(problem.fills[0], small, python)) return;
  Words kept{problem.fills[0]};
  std::copy_if(problem.fills.begin() + 1, problem.fills.end(), std::back_inserter(kept),
               [&](const std::string& fill) { return is_fill_in_domain(fill, small, python); });
  problem.fills = kept;
}

}  // namespace

void bind_python_reference(const std::shared_ptr<PythonReference>& python, bool adjusts,
                           Problem& problem) {
  problem.verifier = python;
  problem.outputs = [python](const Case& item) { return python->outputs(item); };
  problem.in_place = [python](const Case& item) { return python->in_place(item); };
  problem.free_sizes = [python](const Case& item) { return python->free_sizes(item); };
  problem.shapes_at = [python](const Case& item, const Shape& sizes) {
    return python->shapes_at(item, sizes);
  };
  problem.reference = [python](const Case& item, Tensors inputs) {
    return python->references(item, inputs, "", Effort::thorough).plain;
  };
  problem.cost = [python, &problem](const Case& item) {
    Cost cost = cost_of_touching(problem, item);
    cost.operations = python->operations(item);
    return cost;
  };
  problem.generator = [python, adjusts](const Case& item, Noise fixed) -> Generator {
    return [python, adjusts, &item, standard = standard_generator(item, fixed)](Noise content,
                                                                                Tensors inputs) {
      standard(content, inputs);
      if (adjusts) python->adjust(item, inputs, content);
    };
  };
}

void describe_python_problem(const ProblemSource& source, Problem& problem) {
  const nlohmann::json described = Oracle::of(source).ask({{"step", "describe"}});
  const auto python = std::make_shared<PythonReference>(source, described);
  problem.name = source.name;
  problem.summary = described["summary"];
  problem.weights = described["weights"].get<std::vector<int>>();
  if (described["compiles"].get<bool>()) problem.peers = {compiled_peer_name};
  const Words stated_fills = described["fills"].get<Words>();
  require_standard_fills(stated_fills, source.plugin.string());
  problem.fills = stated_fills.empty() ? default_python_fills() : stated_fills;
  bind_python_reference(python, described["adjusts"].get<bool>(), problem);
  std::vector<Case> cases;
  try {
    problem.attrs = python_attrs(described["attrs"]);
    for (const nlohmann::json& object : described["cases"])
      cases.push_back(parse_case(object, source.plugin.parent_path(), &problem).item);
  } catch (const InvalidCase& error) {
    throw UsageError(
        fmt::format("{}: CASES[{}]: {}", source.plugin.string(), cases.size(), error.what()));
  }
  problem.benchmarks = [cases] { return cases; };
  if (const std::optional<Case> small =
          stated_fills.empty() ? modest_case(problem, cases[0]) : std::nullopt)
    drop_fills_outside_domain(make_task(problem, *small), *python, problem);
  add_standard_timed_fills(problem);
}

std::string python_statement(const ProblemSource& source) {
  const nlohmann::json texts = Oracle::of(source).ask({{"step", "texts"}});
  return fmt::format("# {}\n\n{}\n", source.name, texts["statement"].get<std::string>());
}

std::string python_starter(const ProblemSource& source) {
  std::string text = source.suite ? "" : read_file(source.plugin);
  // Without CASES, the copy is not taken for another problem.
  RE2::GlobalReplace(&text, RE2(R"(\bCASES\b)", RE2::Latin1), "TIMED_CASES");
  return text + Oracle::of(source).ask({{"step", "texts"}})["starter"].get<std::string>();
}

}  // namespace kj
