// `doctor`: what the machine can do, how steadily, and what it lacks.
#include <fmt/format.h>

#include <algorithm>

#include "app/cli/command.hpp"
#include "app/cli/job_options.hpp"
#include "app/cli/parts.hpp"
#include "app/judging/provenance.hpp"
#include "base/system/cpu_clock.hpp"
#include "base/system/machine.hpp"
#include "base/system/process_group.hpp"
#include "catalog/toolchain/gpus.hpp"
#include "engine/backends/cpu/backend.hpp"
#include "engine/backends/gpu/ceilings.hpp"
#include "engine/backends/gpu/known_work.hpp"
#include "model/tensors/buffers.hpp"
#include "report/rendering/tone.hpp"
#include "report/views/terminal.hpp"

namespace kj {
namespace {

constexpr double noisy_spread = 0.05;

void say(const std::string& label, const std::string& text, Tone tone = Tone::plain) {
  print(fmt::format("  {:<15} {}\n", label, paint(text, tone, wants_color(stdout))));
}

void heading(const std::string& text) {
  print(paint(text, Tone::bold, wants_color(stdout)) + "\n");
}

void show_machine(const Settings& settings) {
  const MachineInfo machine = describe_machine(settings.cpus, "");
  const BuildInfo build = describe_build();
  heading("Machine");
  say("cpu",
      fmt::format("{}, {} usable, {} of cache", machine.cpu,
                  counted(std::ssize(machine.cpus), "CPU"), bytes_text(machine.cache_bytes)));
  say("vector targets", join(vector_targets(), ", "));
  say("memory", fmt::format("{} available of {}", bytes_text(available_memory_bytes()),
                            bytes_text(machine.memory_bytes)));
  say("load average", fmt::format("{:.2f}", machine.load_average));
  const std::string governor(trim(read_if_present(
      fmt::format("/sys/devices/system/cpu/cpu{}/cpufreq/scaling_governor", settings.cpus[0]))));
  if (!governor.empty())
    say("governor",
        governor == "performance" ? governor : governor + " (performance gives steadier times)");
  say("kjudge",
      fmt::format("{}, commit {}, built by {}", build.version, build.commit, build.compiler));
}

// What Linux does and gVisor does not.
void show_kernel(const Settings& settings) {
  heading("Kernel");
  const auto probed = [](const std::string& label, bool works, const std::string& usual,
                         const std::string& otherwise) {
    say(label, works ? usual : otherwise, works ? Tone::plain : Tone::warning);
  };
  probed("CPU time", cpu_clock_tick_s() < 1e-4, "exact",
         fmt::format("comes in ticks of {}, so a solution's threads can work that long unnoticed",
                     seconds_text(cpu_clock_tick_s())));
  probed("memory use", has_memory_by_kind(), "told by kind, with its peak",
         "has no peak, so extra memory is only what a call leaves allocated");
  probed("seals", seals_hold(), "keep the inputs read-only",
         "are ignored, so the inputs are hashed before and after each sample");
  probed("pinning", pinning_holds(settings.cpus[0]), "holds",
         "is ignored, so expect noisier CPU times");
}

void show_gpu(const Job& job) {
  heading("GPU");
  say("device", device::describe(device::gpus().found.at(job.build.cuda.gpu.value_or(0))));
  Settings settings = job.settings;
  settings.cache = CacheRule::cold;
  try {
    std::vector<Ceilings> known;
    const Ceilings ceilings = device::gpu_ceilings(0, job.build, settings, known);
    say("ceilings", render_ceilings(ceilings));
    for (const device::Finding& finding :
         device::judge_clock(device::read_known_work(job.build, settings, ceilings)))
      say(finding.label, finding.text, finding.is_off ? Tone::warning : Tone::plain);
  } catch (const Failure& failure) {
    say("clock", "not tested: " + failure.cause, Tone::warning);
  }
}

void show_timing(const Settings& settings) {
  std::vector<Ceilings> known;
  say("ceilings", render_ceilings(cpu_ceilings(last_level_cache_bytes() / 4, settings, known)));
  say("hand-over", seconds_text(median(sample_hand_over(settings).values)) + " of every sample");
  std::vector<double> times = sample_fixed_work(settings).values;
  std::ranges::sort(times);
  const double spread = (times[times.size() * 9 / 10] - times[times.size() / 10]) / median(times);
  say("noise",
      fmt::format(
          "the middle 80% of samples of fixed work span {:.1f}%{}", 100 * spread,
          spread > noisy_spread ? ": expect wide intervals, and stop other work if you can" : ""),
      spread > noisy_spread ? Tone::warning : Tone::plain);
}

ExitStatus doctor(const Arguments& arguments) {
  if (!arguments.positional().empty())
    throw UsageError("doctor takes only options, not '" + arguments.positional()[0] + "'");
  Job job = parse_job(arguments, {});
  show_machine(job.settings);
  show_kernel(job.settings);
  if (job.build.cuda.takes_cpu) heading("Timing");
  for (const int threads : job.build.cuda.takes_cpu ? job.thread_counts : std::vector<int>{}) {
    job.settings.threads = threads;
    try {
      show_timing(job.settings);
    } catch (const Failure& failure) {
      throw std::runtime_error(failure.cause);
    }
  }
  if (job.build.cuda.takes_cuda && !job.build.cuda.emulates()) show_gpu(job);
  heading("Parts");
  for (const std::string& name : part_names()) {
    const Part part = find_part(name, job.build);
    say(name, part.is_present ? part.detail : "missing: " + part.detail,
        part.is_present ? Tone::plain : Tone::warning);
  }
  return exit_ok;
}

Command doctor_command() {
  Options options = machine_options();
  options.push_back(
      {"device", "cpu|cuda[:N]", "measure only this device (default: the CPU and the first GPU)"});
  return {"doctor",
          "",
          "Measure the machine's ceilings and noise, test a GPU's clock, and say what is missing",
          "doctor --threads 1,2",
          options,
          doctor};
}

const CommandEntry doctor_entry(110, doctor_command);

}  // namespace
}  // namespace kj
