// `history` and `report`: what can be made of stored reports.
#include <fmt/format.h>

#include <algorithm>

#include "app/cli/command.hpp"
#include "app/cli/overwriting.hpp"
#include "app/eval/eval_results.hpp"
#include "report/analysis/policy.hpp"
#include "report/analysis/store.hpp"
#include "report/views/formats.hpp"
#include "report/views/history_view.hpp"

namespace kj {
namespace {

Archive open_archive(const Words& paths) {
  Archive archive = read_archive(paths);
  for (const std::string& refusal : archive.refusals)
    print("kjudge: left out " + printable(refusal) + "\n", stderr);
  return archive;
}

void emit(const std::string& path, const std::string& text) {
  path == "-" ? print(text) : write_file(path, text);
}

ExitStatus show_history(const Arguments& arguments) {
  if (arguments.positional().size() != 1) throw UsageError("name one folder of reports");
  const std::string& folder = arguments.positional()[0];
  GatePolicy policy;
  if (const auto threshold = arguments.text("threshold"))
    policy.add_threshold(*threshold, "--threshold");
  if (!policy.rules.empty())
    throw UsageError("history takes one --threshold for all cases, such as 5%");
  const Pattern filter(arguments.text("filter").value_or("^"), "--filter");
  const std::optional<std::string> json = arguments.text("json");
  std::FILE* screen = json == "-" ? stderr : stdout;
  for (const std::string& file : arguments.all("add"))
    print("Added " + printable(add_to_store(folder, file).string()) + "\n", screen);
  if (std::error_code absent; !fs::is_directory(folder, absent))
    throw UsageError(folder + ": there is no such folder");

  const Archive archive = open_archive({folder});
  if (json) prepare_output(*json, "json", {archive.files.begin(), archive.files.end()});
  std::vector<Series> series = series_of(archive.reports, policy.threshold);
  std::erase_if(series, [&](const Series& one) {
    return !filter.matches(one.latest.case_name) &&
           !filter.matches(
               join({one.latest.problem, one.latest.solution, one.latest.case_name}, "/"));
  });
  const bool color = wants_color(screen);
  for (auto first = series.begin(); first != series.end();) {
    const auto last = std::find_if(
        first, series.end(), [&](const Series& one) { return one.machine != first->machine; });
    print(paint(first->machine, Tone::bold, color) + "\n" +
              terminal_table(series_grid({first, last}), color) + "\n",
          screen);
    first = last;
  }
  const auto changed =
      std::ranges::count_if(series, [](const Series& one) { return !one.shifts.empty(); });
  print(fmt::format("{}, {} series, {} with a change\n",
                    counted(std::ssize(archive.reports), "report"), series.size(), changed),
        screen);
  if (json) emit(*json, series_json(series, archive.refusals));
  return exit_ok;
}

ExitStatus render_reports(const Arguments& arguments) {
  if (arguments.positional().empty())
    throw UsageError("name a report, several, or a folder of them");
  const std::string output = arguments.text("output").value_or("-");
  const std::string format =
      arguments.has("format") ? arguments.choice("format", format_names()) : format_for(output);
  const Archive archive = open_archive(arguments.positional());
  prepare_output(output, format, {archive.files.begin(), archive.files.end()});
  const Report latest = latest_of(archive);
  const std::vector<Series> series = archive.reports.size() > 1 && !latest.evaluation
                                         ? series_of(archive.reports, default_threshold)
                                         : std::vector<Series>{};
  emit(output, render_as(format, {latest, series, output == "-" && wants_color(stdout),
                                  arguments.has("verbose")}));
  if (const auto folder = arguments.text("eval-results")) {
    const Paths files = latest.evaluation ? write_eval_results(latest, *folder) : Paths{};
    if (files.empty()) throw UsageError("--eval-results needs an `eval` of KernelBench's problems");
    for (const fs::path& file : files)
      print("For KernelBench: " + printable(file.string()) + "\n", stderr);
  }
  return exit_ok;
}

Command history_command() {
  return {"history",
          "DIR",
          "Find the commits at which times changed, in a folder of reports",
          "history reports/ --add report.json",
          {{"add", "FILE", "first copy this report into the folder; repeatable", true},
           {"threshold", "PERCENT", "the smallest change to name (default: 3%)"},
           {"filter", "REGEX", "only where CASE or PROBLEM/SOLUTION/CASE matches"},
           {"json", "FILE", "write the series here; - for standard output"}},
          show_history};
}

Command report_command() {
  return {"report",
          "FILE...",
          "Render stored reports as a page, a chart, or for another tool",
          "report report.json --output report.html",
          {{"format,f", join(format_names(), "|"),
            "(default: by the extension of --output, or else table)"},
           {"output,o", "FILE", "where to write it (default: standard output)"},
           {"eval-results", "DIR", "for an `eval`, write KernelBench's eval_results.json here too"},
           {"verbose,v", "", "show every case and every failure"}},
          render_reports};
}

const CommandEntry history_entry(70, history_command);
const CommandEntry report_entry(90, report_command);

}  // namespace
}  // namespace kj
