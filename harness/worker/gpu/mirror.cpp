#include "worker/gpu/mirror.hpp"

#include <algorithm>
#include <cstring>
#include <map>

namespace kj::device {
namespace {

constexpr std::size_t canary_bytes = 1024;
// Repeated, it is a large negative number in every type, so reading it spoils an answer too.
constexpr std::byte canary{0xfb};
constexpr std::size_t alignment = 256;
constexpr std::size_t chunk_bytes = 4 << 20;
constexpr std::size_t watched_calls = 8;

[[noreturn]] void violation(const std::string& cause) { throw Refusal{Status::violation, cause}; }

}  // namespace

std::size_t Mirror::Copy::room_bytes() const {
  return (lead + host.size() + canary_bytes + alignment - 1) / alignment * alignment;
}

Mirror::Mirror(std::span<kj_call> calls, const Setup& setup, std::span<const int> devices)
    : inputs_per_call_(setup.inputs.size()), outputs_per_call_(setup.outputs.size()) {
  const auto copy_of = [&](const DLTensor& tensor, const TensorPlace& place, int index) {
    // Only the case's own offset misaligns it, wherever it lies on the host.
    const std::size_t offset_bytes = place.spec.offset * (tensor.dtype.bits / 8);
    return Copy{{static_cast<std::byte*>(tensor.data), static_cast<std::size_t>(place.span_bytes)},
                const_cast<DLTensor*>(&tensor),  // Only the solution must treat it as constant.
                devices[index % devices.size()],
                index,
                canary_bytes + offset_bytes % alignment};
  };
  for (const kj_call& call : calls) {
    for (int i = 0; i < call.input_count; ++i)
      inputs_.push_back(copy_of(call.inputs[i], setup.inputs[i], i));
    for (int i = 0; i < call.output_count; ++i)
      outputs_.push_back(copy_of(call.outputs[i], setup.outputs[i], i));
  }
  std::map<int, std::vector<Copy*>> by_device;
  for (std::vector<Copy>* copies : {&inputs_, &outputs_}) {
    for (Copy& copy : *copies) by_device[copy.device].push_back(&copy);
  }
  for (const auto& [device, copies] : by_device) {
    use_device(device);
    const std::size_t together = packs_tensors() ? copies.size() : 1;
    for (std::size_t first = 0; first < copies.size(); first += together)
      place(std::span(copies).subspan(first, together));
  }
  for (const Copy& input : inputs_) limit_access(input.data, input.host.size(), false);
  for (const Copy& output : outputs_) limit_access(output.data, output.host.size(), true);
  pin_on_host(inputs_, inputs_per_call_, false);
  pin_on_host(outputs_, outputs_per_call_, true);
  // For kj_prepare.
  for (const Copy& input : std::span(inputs_).first(inputs_per_call_)) {
    if (calls[0].is_weight[input.index] != 0) upload(input.data, input.host);
  }
}

void Mirror::place(std::span<Copy* const> copies) {
  std::size_t bytes = 0;
  for (const Copy* copy : copies) bytes += copy->room_bytes();
  std::byte* room = allocations_.emplace_back(allocate(bytes)).get();
  fill(room, canary, bytes);
  for (Copy* copy : copies) {
    copy->handed->data = copy->data = room + copy->lead;
    copy->handed->device = {kDLCUDA, copy->device};
    room += copy->room_bytes();
  }
}

// On the host, the slots of one tensor lie together.
void Mirror::pin_on_host(std::span<const Copy> copies, std::size_t per_call, bool is_writable) {
  for (std::size_t i = 0; i < per_call; ++i) {
    const std::span<std::byte> last = copies.last(per_call)[i].host;
    pinned_.push_back(pin({copies[i].host.data(), last.data() + last.size()}, is_writable));
  }
}

const std::byte* Mirror::output_word() const {
  if (outputs_.empty() || outputs_[0].host.empty()) return nullptr;
  const std::byte* middle = outputs_[0].data + outputs_[0].host.size() / 2;
  return middle - reinterpret_cast<std::uintptr_t>(middle) % sizeof(std::uint64_t);
}

void Mirror::send(int calls, bool is_cut) {
  const std::span<const Copy> later = std::span(outputs_).subspan(calls * outputs_per_call_);
  watched_ = later.first(is_cut ? std::min(later.size(), watched_calls * outputs_per_call_) : 0);
  for (const Copy& output : watched_) {
    use_device(output.device);
    fill(output.data, canary, output.host.size());
  }
  for (const Copy& output : std::span(outputs_).first(calls * outputs_per_call_))
    upload(output.data, output.host);
  for (const Copy& input : std::span(inputs_).first(calls * inputs_per_call_))
    upload(input.data, input.host);
  sent_digest_ = digest_what_must_stay(calls);
}

void Mirror::fetch(int calls, std::span<std::uint64_t> returned) {
  if (digest_what_must_stay(calls) != sent_digest_) explain_change(calls);
  for (std::size_t i = 0; i < calls * outputs_per_call_; ++i) {
    const Copy& output = outputs_[i];
    const auto* own = reinterpret_cast<const std::byte*>(std::exchange(returned[i], 0));
    if (own != nullptr) check_apart_from_inputs(own, output);
    download(output.host, own != nullptr ? own : output.data);
  }
}

// The inputs and every canary, which so need not come back to the host.
std::uint64_t Mirror::digest_what_must_stay(int calls) const {
  std::map<int, std::vector<Extent>> by_device;
  for (const Copy& output : std::span(outputs_).first(calls * outputs_per_call_)) {
    by_device[output.device].push_back({output.data - canary_bytes, canary_bytes});
    by_device[output.device].push_back({output.data + output.host.size(), canary_bytes});
  }
  for (const Copy& input : std::span(inputs_).first(calls * inputs_per_call_))
    by_device[input.device].push_back(
        {input.data - canary_bytes, input.host.size() + 2 * canary_bytes});
  for (const Copy& output : watched_)
    by_device[output.device].push_back({output.data, output.host.size()});
  std::uint64_t sum = 0;
  for (const auto& [device, extents] : by_device) {
    use_device(device);
    sum += digest(device, extents);
  }
  return sum;
}

void Mirror::explain_change(int calls) {
  for (const Copy& input : std::span(inputs_).first(calls * inputs_per_call_)) {
    check_unchanged(input);
    check_canaries(input, "input");
  }
  for (const Copy& output : std::span(outputs_).first(calls * outputs_per_call_))
    check_canaries(output, "output");
  violation(watched_.empty() ? "it wrote to an input or a canary while the clock was stopped"
                             : "it wrote to the outputs of a later call");
}

void Mirror::check_canaries(const Copy& copy, const std::string& role) {
  scratch_.resize(std::max(scratch_.size(), canary_bytes));
  const std::span seen(scratch_.data(), canary_bytes);
  for (const bool is_past : {true, false}) {
    download(seen, is_past ? copy.data + copy.host.size() : copy.data - canary_bytes);
    if (std::ranges::count(seen, canary) == std::ssize(seen)) continue;
    violation(std::string("it wrote out of bounds, ") +
              (is_past ? "past the end of " : "before the start of ") + role + " " +
              std::to_string(copy.index));
  }
}

void Mirror::check_unchanged(const Copy& input) {
  scratch_.resize(std::max(scratch_.size(), std::min(input.host.size(), chunk_bytes)));
  for (std::size_t at = 0; at < input.host.size(); at += chunk_bytes) {
    const std::span seen(scratch_.data(), std::min(chunk_bytes, input.host.size() - at));
    download(seen, input.data + at);
    if (std::memcmp(seen.data(), &input.host[at], seen.size()) == 0) continue;
    const auto changed = std::ranges::mismatch(seen, input.host.subspan(at)).in1 - seen.begin();
    violation("it wrote to a read-only input, at byte " + std::to_string(at + changed) +
              " of input " + std::to_string(input.index));
  }
}

void Mirror::check_apart_from_inputs(const std::byte* data, const Copy& output) const {
  if (output.host.empty()) return;
  for (const Copy& input : inputs_) {
    if (data < input.data + input.host.size() && data + output.host.size() > input.data) {
      violation("output " + std::to_string(output.index) +
                " is a view of an input, where it must be a copy");
    }
  }
}

}  // namespace kj::device
