#include "catalog/toolchain/mpi.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>

#include "base/system/paths.hpp"

namespace kj::ranks {
namespace {

constexpr const char* library_name = "libmpi.so.40";
constexpr const char* advice =
    "install Open MPI 3 or later, such as Debian's openmpi-bin and libopenmpi-dev, and put it on "
    "PATH; one rank needs none";

struct OpenMpi {
  std::string why_none;
  fs::path programs{}, libraries{}, headers{};
};

fs::path one_rank_folder() { return library_folder() / "one_rank"; }

// mpirun may be another MPI's, but only Open MPI has ompi_info.
OpenMpi look_for_open_mpi() {
  if (!fs::exists(library_folder() / "extensions/mpi.so"))
    return {"kjudge was built without Open MPI (install libopenmpi-dev and build again)"};
  const std::optional<fs::path> info = find_program("ompi_info");
  if (!info) return {fmt::format("there is no Open MPI ({})", advice)};
  const Finished said = run_to_end(
      {{*info, "--parsable", "--path", "bindir", "--path", "libdir", "--path", "incdir"}}, 60);
  if (!said.succeeded()) return {fmt::format("{} does not work ({})", info->string(), advice)};
  return {"", field(said.output, "path:bindir"), field(said.output, "path:libdir"),
          field(said.output, "path:incdir")};
}

const OpenMpi& open_mpi() {
  static const OpenMpi found = look_for_open_mpi();
  return found;
}

fs::path find_mpirun() {
  if (!has_mpi()) throw Failure{Verdict::skipped, open_mpi().why_none};
  // On Debian, plain mpirun is whichever MPI the system prefers.
  for (const char* name : {"mpirun.openmpi", "mpirun"}) {
    if (const auto program = find_program(open_mpi().programs / name)) return *program;
  }
  throw Failure{Verdict::skipped, fmt::format("there is no mpirun ({})", advice)};
}

Words launcher_command(const Settings& settings) {
  const std::string count = std::to_string(settings.ranks);
  Words words = settings.launcher;
  if (words.empty()) {
    words = {find_mpirun(), "--oversubscribe", "--bind-to", "none"};
    if (settings.hostfile.empty()) append(words, {"--host", "localhost:" + count});
  }
  constexpr std::string_view blank = "{ranks}";
  const bool has_count = join(words, " ").find(blank) != std::string::npos;
  for (std::string& word : words) boost::replace_all(word, blank, count);
  if (!settings.hostfile.empty()) append(words, {"--hostfile", settings.hostfile});
  if (!has_count) append(words, {"-n", count});
  words[0] = find_program(words[0]).value_or(words[0]);
  return words;
}

}  // namespace

bool has_mpi() { return open_mpi().why_none.empty(); }

std::string mpi_version() {
  const fs::path mpirun = find_mpirun();
  return first_line(run_to_end({{mpirun, "--version"}}, 60).output);
}

void build_with_mpi(Solution& solution, BuildOptions options) {
  const bool is_whole = !is_built_in(solution) && has_mpi() &&
                        fs::exists(open_mpi().headers / "mpi.h") &&
                        fs::exists(open_mpi().libraries / "libmpi.so");
  const fs::path headers = is_whole ? open_mpi().headers : one_rank_folder();
  append(options.problem_flags, {"-I" + headers.string(), "-DOMPI_SKIP_MPICXX=1"});
  options.libraries.push_back(is_whole ? open_mpi().libraries / "libmpi.so"
                                       : one_rank_folder() / library_name);
  if (options.sandbox && has_mpi()) {
    const fs::path prefix = open_mpi().programs.parent_path();
    append(solution.readable, {open_mpi().libraries, headers, prefix / "share/openmpi",
                               prefix / "share/pmix", prefix / "etc/openmpi-mca-params.conf"});
  }
  build_solution(solution, options);
  std::optional<Failure>& failure = solution.unusable;
  if (is_whole || !failure || failure->cause.find("MPI_") == std::string::npos) return;
  failure->verdict = Verdict::skipped;
  failure->cause = fmt::format(
      "kjudge's own mpi.h has only the common calls (install Open MPI with its headers, such as "
      "Debian's libopenmpi-dev): {}",
      failure->cause);
}

bool needs_mpi(const Solution& solution, const Settings& settings) {
  // A user's solution may make any call, so it gets the whole library where there is one.
  return settings.ranks > 1 || settings.has_other_hosts() || (!is_built_in(solution) && has_mpi());
}

void make_rank(Solution& solution, const Settings& settings) {
  const bool uses_mpi = needs_mpi(solution, settings);
  // First, so that the ranks meet before any other extension starts a clock.
  solution.extensions.insert(
      solution.extensions.begin(),
      library_folder() / "extensions" / (uses_mpi ? "mpi.so" : "one_rank.so"));
  if (uses_mpi) {
    // Where it is not in that folder, as on Debian, the loader knows it.
    const fs::path own = open_mpi().libraries / library_name;
    solution.libraries.insert(solution.libraries.begin(),
                              {fs::exists(own) ? own.string() : library_name});
  } else if (solution.language != Language::python) {  // PyTorch may bring an MPI of its own.
    solution.libraries.insert(solution.libraries.begin(), {one_rank_folder() / library_name});
  }
}

Launch launch_of_agents(const Settings& settings, bool uses_mpi, const Words& addresses) {
  Words agent{library_folder().parent_path().parent_path() / "bin/kjudge-rank"};
  append(agent, addresses);
  if (!uses_mpi) return {agent, {{own_rank_variable, "0"}}};
  find_mpirun();  // Whatever the launcher, workers need the library.
  // It may have to log in to other hosts.
  Launch launch{.arguments = launcher_command(settings), .inherits = Inherits::everything};
  append(launch.arguments, agent);
  launch.environment = {{"OMPI_ALLOW_RUN_AS_ROOT", "1"},
                        {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"},
                        // Workers are killed, and never call MPI_Finalize.
                        {"OMPI_MCA_orte_allowed_exit_without_sync", "1"}};
  // On one machine there is no network to probe for, which is most of MPI's start-up.
  if (!settings.has_other_hosts() && environment("OMPI_MCA_pml").empty() &&
      environment("OMPI_MCA_btl").empty())
    launch.environment.insert({{"OMPI_MCA_pml", "ob1"}, {"OMPI_MCA_btl", "self,vader"}});
  return launch;
}

}  // namespace kj::ranks
