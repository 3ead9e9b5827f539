// What the judge and a worker say to each other. The judge sends a Request to the stopped worker,
// resumes it, waits for the Reply and stops it again. Nothing tells a solution whether a call is
// timed, and the judge believes nothing in a Reply that a solution could gain by.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/system/descriptor.hpp"
#include "kjudge/case.hpp"
#include "model/types/counters.hpp"
#include "model/types/library.hpp"

namespace kj {

enum class Step : std::int32_t {
  load,     ///< Comes with a file that holds a LoadOrder.
  setup,    ///< Comes with files: a Setup, the inputs, the outputs and the table of returned
            ///< addresses.
  prepare,  ///< kj_prepare
  run,      ///< kj_run on each of the first `calls` slots. If it comes with files, the trace is
            ///< written to the first, and the last call's counts to any second. See Batch.
  release,  ///< kj_release, and the case's memory is unmapped.
  // These three are only for a solution on a device. None of its own code runs in them.
  send,   ///< The tensors of the first `calls` slots are copied to the device.
  flush,  ///< The device's cache is emptied.
  fetch,  ///< The outputs are copied back, and the inputs and canaries are checked.
};

struct Request {
  Step step = Step::load;
  std::int32_t calls = 0;
  std::int32_t passes = 1;  ///< See Batch, for this and the next.
  bool is_cut = false;
  double hold_s = 0;  ///< For run, on a GPU: the longest that it waits for the work to be queued.
};

/// The first three are KJ_OK, KJ_UNSUPPORTED and KJ_ERROR. python/kjudge_abi.py has a copy.
enum class Status : std::int32_t {
  ok,
  unsupported,
  error,
  skipped,
  not_a_solution,
  out_of_memory,
  wrong_result,
  fault,  ///< Sent from the handler of SIGSEGV or SIGBUS, just before the worker dies.
  violation,
};

enum class Access : std::int32_t { unknown, read, write };

/// Of a run on a device, for all its calls.
struct DeviceTimes {
  double events_s = 0;  ///< From the end of the hold until the devices were idle.
  double host_s = 0;    ///< Until the last call had returned.
  double held_s = 0;
};

struct Reply {
  Status status = Status::ok;
  std::int32_t device = kDLCPU;   ///< After load.
  std::uint64_t input_base = 0;   ///< After setup: where the worker mapped the inputs.
  std::uint64_t output_base = 0;  ///< Likewise the outputs.
  DeviceTimes times{};            ///< After run.
  std::array<char, 32> bus_id{};  ///< After load: the PCI address of its first GPU.
  std::uint64_t fault_address = 0;
  Access fault_access = Access::unknown;
  std::array<char, 4000> message{};
};

/// Thrown inside a worker to answer a request with other than Status::ok.
struct Refusal {
  Status status;
  std::string message;
};

struct LoadOrder {
  std::string solution;
  std::vector<int> cpus;
  std::vector<Library> libraries;
  std::vector<std::string> extensions;
};

/// Where one tensor lies in its shared memory. See Buffers.
struct TensorPlace {
  TensorSpec spec;
  std::int64_t span_bytes = 0;
  std::int64_t window_start = 0;
  std::int64_t window_size = 0;
  std::vector<std::int64_t> slots;
};

/// What a problem says of its calls, beyond their tensors and attrs.
struct CallRules {
  std::vector<int> in_place{};  ///< See Problem, for this and the next.
  std::vector<int> weights{};
  std::int64_t random_seed = 0;
  bool recompiles = false;  ///< What was compiled for earlier cases is dropped first.
};

struct Setup {
  int threads = 1;
  int slots = 1;
  Attrs attrs;
  std::vector<TensorPlace> inputs;
  std::vector<TensorPlace> outputs;
  CallRules rules;
};

/// A file in memory, to send with a request. Its offset is at its end.
Descriptor file_holding(const std::string& bytes);
Descriptor to_file(const LoadOrder& order);
Descriptor to_file(const Setup& setup);
void from_file(const Descriptor& file, LoadOrder& order);
void from_file(const Descriptor& file, Setup& setup);

/// To an empty file of the judge's.
void write_counts(const Descriptor& file, const std::vector<LineCounts>& lines);
/// Nothing if none were written. Throws wire::Malformed, as the solution can write there too.
std::optional<std::vector<LineCounts>> read_counts(const Descriptor& file);

/// False if the other side has gone.
bool send_request(int channel, Request request, std::span<const int> files);
bool receive_request(int channel, Request& request, std::vector<Descriptor>& files);

/// The whole of a shared file.
Mapping map_whole(const Descriptor& file, int protection);

}  // namespace kj
