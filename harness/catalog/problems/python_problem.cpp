#include "catalog/problems/python_problem.hpp"

#include <fmt/format.h>

#include <cstring>
#include <nlohmann/json.hpp>

#include "catalog/problems/case_file.hpp"
#include "catalog/problems/oracle.hpp"
#include "kjudge/standard.hpp"
#include "model/formats/json_values.hpp"

namespace kj {
namespace {

using Json = nlohmann::json;

Json question(const char* step, const Case& item) {
  Json request{{"step", step}, {"attrs", Json::object()}, {"inputs", Json::array()}};
  for (const auto& [name, value] : item.attrs) {
    // As text, because JSON has no infinity.
    if (const double* real = std::get_if<double>(&value)) {
      request["attrs"][name] = fmt::format("{}", *real);
    } else {
      std::visit([&, key = name](const auto& held) { request["attrs"][key] = held; }, value);
    }
  }
  for (const Input& input : item.inputs)
    request["inputs"].push_back(
        {{"dtype", to_string(input.spec.dtype)}, {"shape", input.spec.shape}});
  return request;
}

// Lays tensors out, one after another, in the oracle's memory.
struct MemoryLayout {
  std::int64_t bytes = 0;

  std::int64_t take(std::int64_t more) {
    return std::exchange(bytes, (bytes + more + 63) / 64 * 64);
  }
};

class PythonProblem {
 public:
  PythonProblem(ProblemSource source, Json tolerances)
      : source_(std::move(source)), tolerances_(std::move(tolerances)) {}

  std::vector<TensorSpec> outputs(const Case& item) {
    const Json request = question("outputs", item);
    const std::string key = request.dump();
    if (const auto known = outputs_.find(key); known != outputs_.end()) return known->second;
    std::vector<TensorSpec> specs;
    const Json reply = Oracle::of(source_).ask(request);
    for (const Json& output : reply["outputs"]) {
      const TensorSpec& spec = specs.emplace_back(parse_input(output, "").spec);
      if (is_inexact(spec.dtype) && !tolerances_.contains(to_string(spec.dtype)))
        throw InvalidCase("TOLERANCES has no entry for an output of " + to_string(spec.dtype));
    }
    return outputs_[key] = specs;
  }

  void adjust(const Case& item, Tensors inputs) {
    MemoryLayout layout;
    const Json request = with_places("adjust", item, layout);
    const std::byte* memory = send_inputs(request, item, inputs, layout);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (item.inputs[i].is_given()) continue;
      std::memcpy(inputs[i].data, memory + request["inputs"][i]["at"].get<std::int64_t>(),
                  item.inputs[i].spec.span_bytes());
    }
  }

  Reference reference(const Case& item, Tensors inputs) {
    auto answers = std::make_shared<std::vector<Answer>>();
    MemoryLayout layout;
    Json request = with_places("reference", item, layout);
    for (const TensorSpec& spec : outputs(item)) {
      const Json tolerance = tolerances_.value(to_string(spec.dtype), Json::array({0, 0}));
      answers->push_back({spec, tolerance[0], tolerance[1], {}});
      request["outputs"].push_back({{"shape", spec.shape},
                                    {"dtype", to_string(spec.dtype)},
                                    {"at", layout.take(spec.count() * answers->back().size())}});
    }
    const std::byte* memory = send_inputs(request, item, inputs, layout);
    for (std::size_t i = 0; i < answers->size(); ++i) {
      Answer& answer = (*answers)[i];
      const std::byte* first = memory + request["outputs"][i]["at"].get<std::int64_t>();
      answer.values.assign(first, first + answer.spec.count() * answer.size());
    }
    return [answers](int output, Dims position) { return (*answers)[output].at(position); };
  }

 private:
  static bool is_inexact(DType dtype) { return is_floating(dtype) || is_complex(dtype); }

  // Inexact elements arrive as float64 or complex128, and the others as they are.
  struct Answer {
    TensorSpec spec;
    double relative, absolute;
    std::vector<std::byte> values;

    [[nodiscard]] std::int64_t size() const {
      return is_complex(spec.dtype) ? 16 : is_floating(spec.dtype) ? 8 : element_bytes(spec.dtype);
    }
    [[nodiscard]] Expected at(Dims position) const {
      const std::byte* element = values.data() + offset_of(position, spec.strides) * size();
      if (!is_inexact(spec.dtype)) return Expected::copy_of(element, size());
      std::array<double, 2> parts{};
      std::memcpy(parts.data(), element, size());
      const std::complex value(parts[0], parts[1]);
      return Expected::near(value, absolute + relative * std::abs(value));
    }
  };

  static Json with_places(const char* step, const Case& item, MemoryLayout& layout) {
    Json request = question(step, item);
    for (std::size_t i = 0; i < item.inputs.size(); ++i) {
      const TensorSpec& spec = item.inputs[i].spec;
      request["inputs"][i].update({{"strides", spec.strides},
                                   {"bytes", spec.span_bytes()},
                                   {"at", layout.take(spec.span_bytes())}});
    }
    return request;
  }

  const std::byte* send_inputs(const Json& request, const Case& item, Tensors inputs,
                               MemoryLayout layout) {
    Oracle& oracle = Oracle::of(source_);
    std::byte* memory = oracle.memory(layout.bytes).data();
    for (std::size_t i = 0; i < inputs.size(); ++i)
      std::memcpy(memory + request["inputs"][i]["at"].get<std::int64_t>(), inputs[i].data,
                  item.inputs[i].spec.span_bytes());
    try {
      oracle.ask(request);
    } catch (const InvalidCase& error) {
      throw UsageError(fmt::format("case {}: {}", item.name, error.what()));
    }
    return memory;
  }

  ProblemSource source_;
  Json tolerances_;
  std::map<std::string, std::vector<TensorSpec>> outputs_;
};

std::vector<AttrSpec> python_attrs(const Json& described) {
  std::vector<AttrSpec> attrs;
  for (const Json& attr : described) {
    AttrSpec& spec = attrs.emplace_back(AttrSpec{attr["name"], attr["kind"].get<AttrKind>()});
    if (!attr["default"].is_null()) spec.default_value = parse_attr(attr["default"], spec);
  }
  return attrs;
}

}  // namespace

void describe_python_problem(const ProblemSource& source, Problem& problem) {
  const Json described = Oracle::of(source).ask({{"step", "describe"}});
  const auto python = std::make_shared<PythonProblem>(source, described["tolerances"]);
  problem.name = source.name;
  problem.summary = described["summary"];
  problem.fills = described["fills"].get<Words>();
  for (const std::string& fill : problem.fills) {
    if (!contains(standard_fills(), fill))
      throw UsageError(source.plugin.string() + ": " +
                       unknown_name("fill", fill, standard_fills()));
  }
  add_standard_timed_fills(problem);
  problem.outputs = [python](const Case& item) { return python->outputs(item); };
  problem.reference = [python](const Case& item, Tensors inputs) {
    return python->reference(item, inputs);
  };
  if (described["adjusts"].get<bool>()) {
    problem.generator = [python](const Case& item, Noise fixed) -> Generator {
      return [python, &item, standard = standard_generator(item, fixed)](Noise content,
                                                                         Tensors inputs) {
        standard(content, inputs);
        python->adjust(item, inputs);
      };
    };
  }
  std::vector<Case> cases;
  try {
    problem.attrs = python_attrs(described["attrs"]);
    for (const Json& object : described["cases"])
      cases.push_back(parse_case(object, source.plugin.parent_path(), &problem).item);
  } catch (const InvalidCase& error) {
    throw UsageError(
        fmt::format("{}: CASES[{}]: {}", source.plugin.string(), cases.size(), error.what()));
  }
  problem.benchmarks = [cases] { return cases; };
}

std::string python_statement(const ProblemSource& source) {
  const Json described = Oracle::of(source).ask({{"step", "describe"}});
  std::string text =
      fmt::format("# {}\n\n{}\n\nEach element must be within atol + rtol * |expected|:\n\n",
                  source.name, described["statement"].get<std::string>());
  for (const auto& entry : described["tolerances"].items()) {
    text += fmt::format("- {}: rtol {:g}, atol {:g}\n", entry.key(), entry.value()[0].get<double>(),
                        entry.value()[1].get<double>());
  }
  return text;
}

}  // namespace kj
