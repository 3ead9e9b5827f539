#include "engine/timing/probes.hpp"

#include "base/system/paths.hpp"
#include "engine/timing/measure.hpp"
#include "kjudge/generate.hpp"

namespace kj {
namespace {

constexpr std::int64_t arithmetic_operations_per_thread = 1 << 28;
constexpr std::int64_t warm_bytes_per_thread = 8 << 20;

// The attr `kernel` says whether the input is read or copied, or `operations` are done instead.
const Problem& probe_problem() {
  static const Problem problem{
      .name = "probe",
      .summary = "",
      .attrs = {{"kernel", AttrKind::text},
                {"operations", AttrKind::integer},
                {"laps", AttrKind::integer}},
      .outputs =
          [](const Case& item) {
            return std::vector(item.attrs.text("kernel") == "copy" ? 1 : 0, item.inputs[0].spec);
          },
      .generator = [](const Case&, Noise) -> Generator {
        return [](Noise content, Tensors inputs) {
          generate(inputs[0].view<std::int64_t>(),
                   [key = content.bits(0)](std::int64_t i) { return key + i; });
        };
      },
      .reference = [](const Case&, Tensors inputs) -> Reference {
        return [x = inputs[0].view<const std::int64_t>()](int, Dims position) {
          return Expected::exactly(x.at(position));
        };
      },
      // Overstated, so that few elements are spot-checked: the probes are the harness's own.
      .cost =
          [](const Case& item) {
            return Cost{.bytes_read = 1e3 * static_cast<double>(item.inputs[0].spec.span_bytes())};
          }};
  return problem;
}

}  // namespace

Probe cpu_probe(const std::string& kernel, std::int64_t footprint_bytes, const Settings& settings) {
  if (kernel != "read" && kernel != "copy")
    return {kernel, arithmetic_operations_per_thread * settings.threads, 1};
  const double rough_rate = settings.threads * (settings.cache == CacheRule::cold ? 20e9 : 200e9);
  const std::int64_t laps =
      settings.cache == CacheRule::cold
          ? 1
          : std::max<std::int64_t>(settings.threads * warm_bytes_per_thread / footprint_bytes, 1);
  return {kernel, footprint_bytes, static_cast<double>(footprint_bytes * laps) / rough_rate, laps};
}

Task task_of(const Probe& probe) {
  const std::int64_t bytes = probe.kernel == "read"   ? probe.amount
                             : probe.kernel == "copy" ? probe.amount / 2
                                                      : 0;
  return make_task(probe_problem(), {.attrs = {{"kernel", probe.kernel},
                                               {"operations", bytes > 0 ? 0 : probe.amount},
                                               {"laps", probe.laps}},
                                     .inputs = {{contiguous(DType::int64, {bytes / 8})}}});
}

Solution cpu_prober() { return {.loadable = library_folder() / "probe.so"}; }

Solution variant_of(Solution prober, int variant) {
  prober.environment[probe_variant_variable] = std::to_string(variant);
  return prober;
}

Settings without_limits(Settings settings) {
  settings.timeout_s = 60;
  settings.memory_limit_bytes = std::numeric_limits<std::int64_t>::max();
  settings.vector_target.clear();
  settings.sandbox.reset();
  settings.save_outputs.clear();
  return settings;
}

Failure unmeasured(const Failure& failure) {
  return {Verdict::skipped, "the roofline could not be measured: " + failure.cause};
}

ProbeTime time_probe(const Probe& probe, const Solution& prober, int variants,
                     const Settings& settings, int workers, int rounds) {
  std::vector<Solution> probers(variants);
  Solutions entered(variants);
  for (int variant = 0; variant < variants; ++variant)
    entered[variant] = &(probers[variant] = variant_of(prober, variant));
  WorkerPool pool(without_limits(settings));
  const std::vector<Timed> all =
      measure(task_of(probe), entered, {.rounds = rounds, .rough_s = probe.rough_s}, {workers},
              pool)
          .timed;
  for (const Timed& timed : all) {
    if (timed.failure) throw unmeasured(*timed.failure);
  }
  const Timed& best = *std::ranges::min_element(
      all, {}, [](const Timed& timed) { return median(timed.samples.values); });
  return {{static_cast<int>(best.solution - probers.data()), best.batch},
          median(best.samples.values),
          best.samples,
          best.counted};
}

}  // namespace kj
