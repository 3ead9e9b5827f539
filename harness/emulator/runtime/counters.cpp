#include "emulator/runtime/counters.hpp"

#include <map>
#include <unordered_map>

#include "emulator/runtime/device.hpp"
#include "emulator/runtime/sanitizers.hpp"

namespace kj::emulator {

bool is_counting = false;

namespace {

// Never destroyed, since a solution's static destructors may still call.
auto& in_kernels = *new std::unordered_map<const void*, Counts>;
auto& on_host = *new std::map<Origin, Counts>;

void add(Counts& sum, const Counts& more) {
  for (const auto field :
       {&Counts::global_load_requests, &Counts::global_load_sectors, &Counts::global_store_requests,
        &Counts::global_store_sectors, &Counts::shared_requests, &Counts::shared_bank_conflicts,
        &Counts::atomics, &Counts::barriers, &Counts::divergent_branches, &Counts::launches,
        &Counts::copied_bytes, &Counts::library_calls}) {
    sum.*field += more.*field;
  }
}

}  // namespace

Counts& counts_at(const void* caller) { return in_kernels[caller]; }

Counts& counts_at(const Origin& origin) { return on_host[origin]; }

}  // namespace kj::emulator

using namespace kj::emulator;

bool kj_emulator_start_counting() {
  const std::lock_guard lock(api_mutex());
  in_kernels.clear();
  on_host.clear();
  return is_counting = !sanitizer::has_any();
}

void kj_emulator_stop_counting(LineVisitor visit, void* context) {
  const std::lock_guard lock(api_mutex());
  is_counting = false;
  std::map<Place, Counts> lines;
  for (const auto& [caller, counts] : in_kernels) add(lines[place_of(caller)], counts);
  for (const auto& [origin, counts] : on_host) add(lines[place_of(origin)], counts);
  in_kernels.clear();
  on_host.clear();
  for (const auto& [place, counts] : lines) visit(place.file.c_str(), place.line, counts, context);
}
