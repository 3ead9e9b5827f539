// `serve`: the process behind a kjudge.Judge, which runs `check` and `run` again and again, and
// keeps the problem, its answers and the fork servers between them.
//
// Standard input is a socket. A request is a line with a count of bytes, and then so many bytes of
// words, each ended by NUL: "open", "check" or "run", and that command's arguments. A reply is a
// line of JSON, as is the greeting that comes first. app/python/kjudge/_server.py is the other
// side.
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <iostream>
#include <nlohmann/json.hpp>
#include <set>

#include "app/cli/command.hpp"
#include "app/cli/job_options.hpp"
#include "app/cli/judge.hpp"
#include "app/cli/judging.hpp"
#include "app/cli/problem_options.hpp"
#include "app/serving/cause.hpp"
#include "app/serving/source_folder.hpp"
#include "base/system/credentials.hpp"
#include "base/system/interrupt.hpp"
#include "base/system/reaper.hpp"
#include "catalog/problems/solutions.hpp"
#include "engine/execution/kept_answers.hpp"
#include "engine/process/fork_servers.hpp"
#include "engine/self_test.hpp"
#include "model/reports/conclusion.hpp"
#include "model/reports/marks.hpp"
#include "model/reports/report_file.hpp"

namespace kj {
namespace {

constexpr std::size_t most_request_bytes = 16 << 20;
constexpr std::size_t most_remembered_tests = 64;

// Nothing once the other side has hung up.
std::optional<Words> read_request() {
  std::string line;
  if (!std::getline(std::cin, line)) return std::nullopt;
  const std::size_t size = parse_number<std::size_t>(line).value_or(0);
  if (size == 0 || size > most_request_bytes) throw UsageError("a request is malformed");
  std::string bytes(size, '\0');
  if (!std::cin.read(bytes.data(), std::ssize(bytes))) return std::nullopt;
  bytes.pop_back();
  return split(bytes, '\0');
}

void send_reply(const nlohmann::json& reply) {
  const std::string line =
      reply.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
  for (std::string_view rest = line; !rest.empty();) {
    const ssize_t sent = send(STDIN_FILENO, rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent <= 0) return;
    rest.remove_prefix(sent);
  }
}

nlohmann::json error_reply(const char* kind, const std::exception& error) {
  return {{"error", kind}, {"message", printable(without_credentials(error.what()))}};
}

class Session {
 public:
  Session() {
    for (const Command& command : all_commands()) {
      if (command.name != "check" && command.name != "run") continue;
      options_[command.name] = command.options;
      for (const Option& option : command.options) {
        if (std::ranges::count(options_["open"], option.name, &Option::name) == 0)
          options_["open"].push_back(option);
      }
    }
  }

  [[nodiscard]] nlohmann::json greeting() const {
    nlohmann::json reply{{"folder", sources_.path()}};
    for (const auto& [command, options] : options_) {
      for (const Option& option : options)
        reply["options"][command][option.long_name()] = {{"value", option.value},
                                                         {"repeatable", option.repeatable}};
    }
    return reply;
  }

  /// After a reply with "is_last", the process may be in no state to go on.
  nlohmann::json answer(const Words& words) {
    try {
      if (words.empty() || !options_.contains(words[0])) throw UsageError("a request is malformed");
      Arguments arguments({words.begin() + 1, words.end()}, options_.at(words[0]));
      name_problems_at_paths(arguments, "PROBLEM");
      open_catalog(arguments);
      return words[0] == "open" ? open(arguments) : judge_one(arguments, words);
    } catch (const ProblemFault& error) {
      return error_reply("problem", error);
    } catch (const UsageError& error) {
      return error_reply("usage", error);
    } catch (const std::exception& error) {
      nlohmann::json reply = error_reply("machine", error);
      reply["is_last"] = true;
      return reply;
    }
  }

 private:
  nlohmann::json open(const Arguments& arguments) {
    const Job job = parse_job(arguments, arguments.positional());
    require_parts(arguments, job);
    plan_cases(job.selection, job.settings.seed);
    answers_.emplace(job.settings.seed);
    return nlohmann::json::object();
  }

  // All that the problem's test of itself depends on.
  static Words without_solution(Words words) {
    std::erase_if(words, [](const std::string& word) { return word.starts_with("--solution="); });
    return words;
  }

  // The problem tests itself only on cases that are new, such as those scaled for the emulator.
  Judgement judge_and_test(const Arguments& arguments, const Words& words) {
    if (tested_.size() == most_remembered_tests) tested_.clear();
    std::set<std::string>& tested = tested_[without_solution(words)];
    Serving serving{{program_name()}, SelfTest::none};
    append(serving.command, words);
    if (!tested.empty()) {
      Judgement judgement = judge_solutions(arguments, words[0] == "run", serving);
      if (std::ranges::all_of(judgement.report.results,
                              [&](const Result& one) { return tested.contains(one.case_hash); }))
        return judgement;
    }
    serving.self_test = SelfTest::whole;
    Judgement judgement = judge_solutions(arguments, words[0] == "run", serving);
    // A baseline that is named is judged, and not tested.
    if (judgement.report.complete && !contains(arguments.all("solution"), baseline_name)) {
      for (const Result& result : judgement.report.results) tested.insert(result.case_hash);
    }
    return judgement;
  }

  nlohmann::json judge_one(const Arguments& arguments, const Words& words) {
    forget_build_commands();
    const Judgement judgement = judge_and_test(arguments, words);
    const Report& report = judgement.report;
    for (const ProblemPlan& plan : judgement.plans) {
      for (const Solution& solution : plan.solutions) sources_.note_judged(solution);
    }
    if (answers_) answers_->age();

    const Cause cause = first_cause(report, judgement.plans);
    nlohmann::json reply{{"report", to_json(report)},
                         {"kind", to_string(cause.verdict)},
                         {"case", cause.case_name},
                         {"cause", cause.text},
                         {"mark", printable(mark_of(group_of(report.results)))}};
    try {
      if (judgement.error) std::rethrow_exception(judgement.error);
    } catch (const UsageError&) {
      if (conclusion_of(report).verdict != RunVerdict::fail) throw;
    } catch (const std::exception&) {
      reply["is_last"] = true;  // The report says why.
    }
    return reply;
  }

  std::map<std::string, Options> options_;
  SourceFolder sources_;
  ForkServers servers_;
  std::optional<KeptAnswers> answers_;
  std::map<Words, std::set<std::string>> tested_;  // The hashes of cases, by the request.
};

ExitStatus serve(const Arguments& arguments) {
  int type = 0;
  socklen_t size = sizeof type;
  if (!arguments.positional().empty() ||
      getsockopt(STDIN_FILENO, SOL_SOCKET, SO_TYPE, &type, &size) != 0)
    throw UsageError("`serve` is started by the Python package (use kjudge.Judge)");
  // This comes after the reaper has been let go, and so leaves no orphan to a parent that, as the
  // first process of a container, might never wait for it.
  std::atexit([] {
    while (wait(nullptr) > 0) {
    }
  });
  start_reaper();
  defer_interrupts();
  Session session;
  send_reply(session.greeting());
  while (const std::optional<Words> request = read_request()) {
    const nlohmann::json reply = session.answer(*request);
    send_reply(reply);
    if (reply.contains("is_last")) return exit_inconclusive;
  }
  return exit_ok;
}

Command serve_command() {
  return {"serve", "", "Judge solutions one after another, for the Python package",
          "serve", {}, serve};
}

const CommandEntry serve_entry(125, serve_command);

}  // namespace
}  // namespace kj
