#include "model/types/call_trace.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/system/errors.hpp"

namespace kj {
namespace {

void merge_traced(std::vector<Traced>& whole, const std::vector<Traced>& more) {
  for (const Traced& one : more) {
    const auto known = std::ranges::find_if(whole, [&](const Traced& other) {
      return other.name == one.name && other.library == one.library;
    });
    if (known == whole.end()) {
      whole.push_back(one);
    } else {
      known->count = std::max(known->count, one.count);
    }
  }
}

}  // namespace

void merge_trace(std::optional<CallTrace>& whole, const CallTrace& more) {
  if (!whole) whole.emplace();
  merge_traced(whole->kernels, more.kernels);
  merge_traced(whole->library_calls, more.library_calls);
  append_new(whole->answer_from, more.answer_from);
  whole->sees_launches = whole->sees_launches || more.sees_launches;
}

std::string first_names(const Words& names, std::size_t most) {
  if (names.size() <= most) return join(names, ", ");
  return fmt::format("{} and {} more",
                     join({names.begin(), names.begin() + static_cast<int>(most)}, ", "),
                     names.size() - most);
}

Words names_in(const std::vector<Traced>& traced) {
  Words names(traced.size());
  std::ranges::transform(traced, names.begin(), &Traced::name);
  return names;
}

Words library_names() {
  Words names(traced_libraries.size());
  std::ranges::transform(traced_libraries, names.begin(), &TracedLibrary::name);
  return names;
}

Words parse_libraries(const Words& names) {
  static const std::map<std::string, std::string> aliases{
      {"pytorch", "torch"}, {"aten", "torch"},    {"cublaslt", "cublas"}, {"lapack", "blas"},
      {"mkl", "blas"},      {"openblas", "blas"}, {"fftw3", "fftw"}};
  const Words known = library_names();
  Words meant;
  for (const std::string& given : names) {
    for (const std::string& word : split(given, ',')) {
      std::string name = lower_case(trim(word));
      if (aliases.contains(name)) name = aliases.at(name);
      if (!contains(known, name)) {
        throw UsageError(
            fmt::format("kjudge cannot see calls of '{}', so it cannot forbid them "
                        "(it can forbid: {})",
                        trim(word), join(known, ", ")));
      }
      if (!contains(meant, name)) meant.push_back(name);
    }
  }
  return meant;
}

std::optional<Failure> forbidden_call(const CallTrace& trace, const Words& forbidden) {
  for (const std::string& library : forbidden) {
    std::vector<Traced> calls = trace.library_calls;
    std::erase_if(calls, [&](const Traced& call) { return call.library != library; });
    if (!calls.empty())
      return Failure{Verdict::violation, fmt::format("it called {}, and {} is forbidden",
                                                     first_names(names_in(calls)), library)};
  }
  return std::nullopt;
}

}  // namespace kj
