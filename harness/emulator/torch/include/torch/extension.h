// The precompiled prelude has <torch/types.h>. The rest of this header takes a minute to compile,
// so an extension gets it only if it does not compile without.
#pragma once

#ifdef KJ_WHOLE_TORCH
#include_next <torch/extension.h>
#else

namespace pybind11 {
using arg = kj::pytorch::Keyword;
using module = kj::pytorch::Module;
using module_ = module;
}  // namespace pybind11
namespace py = pybind11;

namespace torch {
template <class Function>
Function* wrap_pybind_function(Function* function) {
  return function;
}
}  // namespace torch

#define PYBIND11_MODULE(name, variable) \
  extern "C" [[gnu::visibility("default")]] void kj_module_block(kj::pytorch::Module& variable)
#endif
