#include "app/cli/outputs.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "app/cli/command.hpp"
#include "app/cli/overwriting.hpp"
#include "report/views/formats.hpp"

namespace kj {

Options page_options() {
  return {{"markdown", "FILE", "write the report as Markdown too"},
          {"html", "FILE", "write it as one HTML page too"}};
}

Outputs::Outputs(const Arguments& arguments, const std::optional<fs::path>& json, Words inputs) {
  for (const Words& more :
       {arguments.positional(), arguments.all("thresholds"), arguments.all("anchor")})
    append(inputs, more);
  if (json) paths_by_format_["json"] = *json;
  for (const Option& option : page_options()) {
    if (const auto path = arguments.text(option.name)) paths_by_format_[option.name] = *path;
  }
  Words taken;
  for (const auto& [format, path] : paths_by_format_) {
    std::error_code unresolved;
    const fs::path real = fs::weakly_canonical(fs::absolute(path), unresolved);
    if (contains(taken, real.string()) && !unresolved)
      throw UsageError(path.string() + " is given for two formats");
    taken.push_back(real);
    prepare_output(path, format, inputs);
  }
}

std::FILE* Outputs::screen() const {
  return std::ranges::any_of(paths_by_format_,
                             [](const auto& entry) { return entry.second == "-"; })
             ? stderr
             : stdout;
}

void Outputs::save_so_far(const Report& report) const {
  for (const auto& [format, path] : paths_by_format_) {
    if (path != "-" && (fs::is_regular_file(path) || !fs::exists(path)))
      write_file(path, render_as(format, {report}));
  }
}

void Outputs::deliver(const Report& report) const {
  for (const auto& [format, path] : paths_by_format_) {
    const std::string text = render_as(format, {report});
    if (path == "-") {
      print(text);
    } else {
      write_file(path, text);
      print(fmt::format("Report: {}\n", printable(path.string())), screen());
    }
  }
}

}  // namespace kj
