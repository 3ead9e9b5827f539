// Registers an extension's functions as operators, which is how Python gets to call them.
#include <torch/library.h>

#include "emulated/torch/module.hpp"

namespace kj::pytorch {
namespace {

struct Call final : c10::OperatorKernel {
  explicit Call(std::function<void(c10::Stack&)> function) : run(std::move(function)) {}
  void operator()(const c10::OperatorHandle& /*op*/, c10::DispatchKeySet /*keys*/,
                  c10::Stack* stack) {
    run(*stack);
  }
  std::function<void(c10::Stack&)> run;
};

}  // namespace

void Module::add(const char* name, const Function& function) {
  std::vector<c10::Argument> parameters, results;
  for (const c10::TypePtr& type : function.parameters) {
    const std::size_t i = parameters.size();
    const Keyword keyword = i < function.keywords.size() ? function.keywords[i] : Keyword("");
    parameters.emplace_back(*keyword.name != 0 ? keyword.name : "arg" + std::to_string(i), type,
                            std::nullopt, keyword.preset);
  }
  if (function.result) results.emplace_back("", function.result);
  const std::string overload = "overload" + std::to_string(count_++);
  auto* library =
      new torch::Library(torch::Library::FRAGMENT, space_, std::nullopt, __FILE__, __LINE__);
  // The prefix keeps clear of what a namespace of operators has itself, such as `name`.
  library->def(c10::FunctionSchema(std::string("bound_") + name, overload, parameters, results),
               torch::CppFunction::makeFromBoxedFunctor(std::make_unique<Call>(function.run)));
  names_ += std::string(name) + " ";
}

}  // namespace kj::pytorch

/// Runs an extension's PYBIND11_MODULE block. Gives the functions' names, with spaces between.
extern "C" [[gnu::visibility("default")]] const char* kj_bind_module(
    const char* space, void (*block)(kj::pytorch::Module&)) {
  auto* module = new kj::pytorch::Module(space);
  block(*module);
  return module->names().c_str();
}
