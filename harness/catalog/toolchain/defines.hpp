// The macros that compiler flags define. A Python solution takes them too.
#pragma once

#include <map>

#include "model/types/solution.hpp"

namespace kj {

/// Lines of NAME=VALUE, for worker/python/kjudge_defines.py.
inline constexpr const char* defines_variable = "KJUDGE_DEFINES";

/// From -DNAME=VALUE, -D NAME=VALUE and -DNAME, which is 1. The last of a name counts.
std::map<std::string, std::string> defines_in(const Words& flags);

/// True if a line of the Python source starts by assigning to `name`, which is an identifier.
bool assigns_at_top_level(const std::string& python, const std::string& name);

/// Gives a Python solution those defines whose names its main file assigns to.
void pass_defines(Solution& solution, const Words& flags);

}  // namespace kj
