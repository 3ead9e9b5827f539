#include "catalog/problems/case_file.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/system/errors.hpp"
#include "catalog/problems/problems.hpp"
#include "model/formats/json_records.hpp"
#include "model/formats/json_values.hpp"

namespace kj {
namespace {

using Json = nlohmann::json;

template <class Parse>
auto parse_tensors(const Json& list, const std::string& key, const std::string& role,
                   const fs::path& folder, Parse parse) {
  if (!list.is_array()) throw InvalidCase(fmt::format("\"{}\" must be a list of tensors", key));
  std::vector<decltype(parse(list, folder))> tensors;
  for (const Json& object : list) {
    try {
      tensors.push_back(parse(object, folder));
    } catch (const InvalidCase& error) {
      throw InvalidCase(fmt::format("{} {}: {}", role, tensors.size(), error.what()));
    }
  }
  return tensors;
}

const Problem& problem_of(const Json& object, const Problem* assumed) {
  if (const Json* named = member(object, "problem")) {
    const std::string name = parse_text(*named, "problem");
    if (assumed != nullptr && name == assumed->name) return *assumed;
    if (!contains(problem_names(), name))
      throw InvalidCase(unknown_name("problem", name, problem_names()));
    return load_problem(name);
  }
  if (assumed == nullptr)
    throw InvalidCase("\"problem\" is missing (add it, or name one problem on the command line)");
  return *assumed;
}

Attrs parse_attrs(const Json& object, const Problem& problem) {
  Words known;
  for (const AttrSpec& spec : problem.attrs) known.push_back(spec.name);
  require_keys(object, known, "attr");
  Attrs attrs;
  for (const AttrSpec& spec : problem.attrs) {
    if (const Json* value = member(object, spec.name.c_str()))
      attrs[spec.name] = parse_attr(*value, spec);
  }
  return attrs;
}

void require_expect_fits(const Task& task) {
  if (task.expect.size() != task.outputs.size()) {
    throw InvalidCase(fmt::format("expect has {}, but the case has {}",
                                  counted(std::ssize(task.expect), "tensor"),
                                  counted(std::ssize(task.outputs), "output")));
  }
  for (const Input& input : task.item.inputs) {
    if (!input.is_given() && input.spec.count() > 0)
      throw InvalidCase(
          "expect needs every input to have values: generated ones change with the seed");
  }
  for (std::size_t i = 0; i < task.expect.size(); ++i) {
    const TensorSpec& written = task.expect[i].spec;
    const TensorSpec& output = task.outputs[i];
    if (written.dtype != output.dtype || written.shape != output.shape) {
      throw InvalidCase(fmt::format("expect {} has dtype and shape {} {}, but the output is {} {}",
                                    i, to_string(written.dtype), to_string(written.shape),
                                    to_string(output.dtype), to_string(output.shape)));
    }
    for (std::size_t d = 0; task.expect[i].has_strides && output.count() > 0 && d < output.rank();
         ++d) {
      if (output.shape[d] != 1 && written.strides[d] != output.strides[d]) {
        throw InvalidCase(fmt::format("expect {} has strides {}, but the output's layout is {}", i,
                                      to_string(written.strides), to_string(output.strides)));
      }
    }
  }
}

}  // namespace

Task parse_case(const Json& object, const fs::path& folder, const Problem* assumed) {
  require_keys(object, {"problem", "name", "attrs", "inputs", "expect", "ranks"}, "key");
  const Problem& problem = problem_of(object, assumed);
  Case item;
  if (const Json* name = member(object, "name"))
    item.name = name->is_number() ? name->dump() : parse_text(*name, "name");
  if (const Json* attrs = member(object, "attrs")) item.attrs = parse_attrs(*attrs, problem);
  if (const Json* ranks = member(object, "ranks")) {
    const std::int64_t count = parse_integer(*ranks, "ranks");
    if (count < 1 || count > limits::ranks)
      throw InvalidCase(fmt::format("ranks {} is out of range (use 1..{})", count, limits::ranks));
    item.ranks = static_cast<int>(count);
  }
  if (member(object, "inputs") == nullptr) throw InvalidCase("\"inputs\" is missing");
  item.inputs = parse_tensors(object["inputs"], "inputs", "input", folder, parse_input);

  Task task = make_task(problem, std::move(item));
  if (const Json* expect = member(object, "expect")) {
    task.expect = parse_tensors(*expect, "expect", "expect", folder, parse_expected);
    require_expect_fits(task);
  }
  return task;
}

std::vector<Task> read_case_file(const fs::path& path, const Problem* assumed) {
  std::vector<Task> tasks;
  read_json_records(path, [&](const Json& object, int line) {
    try {
      tasks.push_back(parse_case(object, path.parent_path(), assumed));
    } catch (const InvalidCase& error) {
      throw UsageError(fmt::format("{}:{}: {}", path.string(), line, error.what()));
    }
    Task& task = tasks.back();
    task.kind = CaseKind::file;
    task.file = path.string();
    task.line = line;
    if (task.item.name.empty())
      task.item.name = fmt::format("{}-{}", path.stem().string(), tasks.size());
  });
  if (tasks.empty()) throw UsageError(path.string() + ":1: the file is empty: it holds no cases");
  return tasks;
}

}  // namespace kj
