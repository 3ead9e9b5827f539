#include "report/views/failure_page.hpp"

#include <fmt/format.h>

#include "report/rendering/page.hpp"
#include "report/views/summary.hpp"

namespace kj {
namespace {

constexpr std::size_t most_failures_of_one = 3;
constexpr int most_open_failures = 5;
constexpr std::size_t most_listed_failures = 20;

// A path for each shade, with a stroke for each run of bins that have it.
std::string bins_svg(const Words& lines, int height_px, const std::string& label) {
  std::map<char, std::string> strokes;
  for (std::size_t row = 0; row < lines.size(); ++row) {
    const std::string& line = lines[row];
    for (std::size_t start = 0, end = 0; start < line.size(); start = end) {
      end = std::min(line.find_first_not_of(line[start], start), line.size());
      if (line[start] != '0')
        strokes[line[start]] += fmt::format("M{} {}.5h{}", start, row, end - start);
    }
  }
  std::string paths;
  for (const auto& [digit, path] : strokes)
    paths += fmt::format(R"(<path opacity="{:.2f}" d="{}"/>)", 0.28 + 0.08 * (digit - '0'), path);
  return fmt::format(
      R"(<div>{0}</div><svg height="{1}" viewBox="0 0 {2} {3}" preserveAspectRatio="none" )"
      R"(role="img" aria-label="{0}">{4}</svg>)",
      label, height_px, lines[0].size(), lines.size(), paths);
}

std::string error_map_html(const ErrorMap& map, int output) {
  constexpr int strip_px = 12, most_plane_px = 160;
  const auto range_of = [&](std::size_t d) {
    return fmt::format("dimension {} (0 to {})", d, map.shape[d] - 1);
  };
  std::vector<std::size_t> dims = map.long_dims();
  std::string plane;
  if (!map.plane.empty()) {
    plane =
        bins_svg(map.plane, std::min(strip_px * static_cast<int>(map.plane.size()), most_plane_px),
                 fmt::format("Down: {}. Across: {}", range_of(dims[dims.size() - 2]),
                             range_of(dims.back())));
    dims.resize(dims.size() - 2);
  }
  std::string strips;
  for (const std::size_t d : dims)
    strips += bins_svg({map.strips[d]}, strip_px, "Along " + range_of(d));
  return fmt::format(
      "<figure class=\"map\"><figcaption>Wrong elements of output {}, {}</figcaption>{}{}"
      "<div>The stronger the red, the more of a part is wrong.</div></figure>\n",
      output, to_string(map.shape), strips, plane);
}

}  // namespace

std::string failure_html(const Result& result, bool is_open, const std::string& id) {
  const std::optional<BadElement>& element = result.failure->element;
  return html_details(
      failure_title(result),
      fmt::format("<div class=\"failure\"{}>{}{}</div>", id.empty() ? "" : " id=\"" + id + "\"",
                  html_block(failure_details(result, true)),
                  element && element->map ? error_map_html(*element->map, element->output) : ""),
      is_open);
}

std::string failures_html(const std::vector<ResultGroup>& problems, bool is_brief,
                          bool is_verbose) {
  std::vector<ResultGroup> by_solution;
  for (const ResultGroup& problem : problems) append(by_solution, faults_by_solution(problem));
  std::ranges::stable_partition(by_solution,
                                [](const ResultGroup& faults) { return faults[0]->can_fail_run; });
  std::string listed, folded;
  const std::size_t most_listed = is_brief ? 0 : most_listed_failures;
  for (std::size_t place = 0; place < by_solution.size(); ++place) {
    const ResultGroup& faults = by_solution[place];
    std::string& html = place < most_listed ? listed : folded;
    const std::size_t shown =
        is_verbose ? faults.size() : std::min(faults.size(), is_brief ? 1 : most_failures_of_one);
    for (std::size_t i = 0; i < shown; ++i)
      html += failure_html(
          *faults[i], i == 0 && faults[i]->can_fail_run && !is_brief && place < most_open_failures);
    if (shown < faults.size())
      html += html_paragraph(
          fmt::format("{} failed {} more.", faults[0]->solution, faults.size() - shown));
  }
  if (folded.empty()) return listed;
  const auto more = static_cast<std::int64_t>(by_solution.size() - most_listed);
  return listed +
         html_details(counted(more, is_brief ? "solution" : "more solution") + " failed", folded);
}

}  // namespace kj
