// The closed sets that solutions, cases and results are told apart by.
#pragma once
#include "kjudge/case.hpp"

namespace kj {

enum class Device : std::uint8_t { cpu, cuda, cuda_emulated };
constexpr auto names_of(Device) { return std::array{"cpu", "cuda", "cuda-emulated"}; }

enum class CacheRule : std::uint8_t { cold, warm };
constexpr auto names_of(CacheRule) { return std::array{"cold", "warm"}; }

constexpr auto names_of(Suite) { return std::array{"quick", "full", "gpu"}; }

/// What a solution is there for.
enum class Role : std::uint8_t {
  candidate,
  baseline,  ///< Speed-ups on its device are over it.
  peer       ///< Another library's way. Unless it is named, its failure does not fail a run.
};

inline constexpr std::string_view baseline_name = "baseline";

/// That of a trusted solution which its problem does not list as a peer.
constexpr Role role_of_name(std::string_view name) {
  return name == baseline_name || name == "cuda_baseline" ? Role::baseline : Role::candidate;
}

enum class CaseKind : std::uint8_t {
  edge,
  random,     ///< Drawn from the seed.
  benchmark,  ///< Timed, as is the next.
  file        ///< From --case or --timed.
};

/// A number follows it in the name of a random case.
inline constexpr std::string_view random_case_prefix = "random-";

}  // namespace kj
