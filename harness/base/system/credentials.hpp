// Keeps the environment's tokens and passwords from the code that is judged, and out of reports.
#pragma once

#include <string>
#include <string_view>

#include "base/system/text.hpp"

namespace kj {

/// By its name, or because it is a URL with a password.
bool is_credential(const std::string& name, const std::string& value);

/// From now on children get these variables whatever they look like, in a sandbox too.
void pass_on_variables(const Words& names);
bool is_passed_on(std::string_view name);

/// `text` with the value of each credential replaced by its name in brackets.
std::string without_credentials(std::string text);

/// A line for bash, without credentials.
std::string shell_command(Words words);

}  // namespace kj
