#include "catalog/problems/python_reference.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "base/system/credentials.hpp"
#include "base/system/errors.hpp"
#include "base/system/machine.hpp"
#include "catalog/problems/oracle.hpp"
#include "catalog/toolchain/gpus.hpp"
#include "kjudge/standard.hpp"
#include "model/formats/json_values.hpp"
#include "model/tensors/elements.hpp"
#include "model/types/failure.hpp"

namespace kj {

using Json = nlohmann::json;

namespace {

// From so many bytes of inputs on, a GPU is worth its start and the copies.
constexpr std::int64_t least_gpu_bytes = 16 << 20;

Json question(const char* step, const Case& item) {
  Json request{{"step", step}, {"attrs", Json::object()}, {"inputs", Json::array()}};
  for (const auto& [name, value] : item.attrs) {
    // As text, because JSON has no infinity.
    if (const double* real = std::get_if<double>(&value)) {
      request["attrs"][name] = fmt::format("{}", *real);
    } else {
      std::visit([&, key = name](const auto& held) { request["attrs"][key] = held; }, value);
    }
  }
  for (const Input& input : item.inputs)
    request["inputs"].push_back({{"dtype", to_string(input.spec.dtype)},
                                 {"shape", input.spec.shape},
                                 {"strides", input.spec.strides}});
  return request;
}

// A request with tensors, which lie one after another in the oracle's memory.
class Exchange {
 public:
  Exchange(const char* step, const Case& item, Tensors inputs)
      : request(question(step, item)), item_(item) {
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const Input& input = item.inputs[i];
      request["inputs"][i] = place(input.spec, inputs[i].bytes());
      request["inputs"][i]["fill"] = input.is_given() ? "" : input.fill;
    }
  }

  /// Makes room for a tensor, which gets the values at `data` unless that is null.
  Json place(const TensorSpec& spec, const std::byte* data = nullptr) {
    const std::int64_t at = std::exchange(bytes, (bytes + spec.span_bytes() + 63) / 64 * 64);
    if (data != nullptr) sent_.emplace_back(at, std::span(data, spec.span_bytes()));
    return {{"dtype", to_string(spec.dtype)},
            {"shape", spec.shape},
            {"strides", spec.strides},
            {"bytes", spec.span_bytes()},
            {"at", at}};
  }

  Json ask(const ProblemSource& source) {
    Oracle& oracle = Oracle::of(source);
    memory_ = oracle.memory(bytes).data();
    for (const auto& [at, values] : sent_) std::ranges::copy(values, memory_ + at);
    try {
      return oracle.ask(request);
    } catch (const InvalidCase& error) {
      throw UsageError(fmt::format("case {}: {}", item_.name, error.what()));
    }
  }

  /// What the oracle left at a place.
  [[nodiscard]] std::span<const std::byte> at(const Json& place) const {
    return {memory_ + place["at"].get<std::int64_t>(), place["bytes"].get<std::size_t>()};
  }

  Json request;
  std::int64_t bytes = 0;

 private:
  const Case& item_;
  std::vector<std::pair<std::int64_t, std::span<const std::byte>>> sent_;
  std::byte* memory_ = nullptr;
};

bool is_inexact(DType dtype) { return is_floating(dtype) || is_complex(dtype); }

// One output. Inexact elements arrive as float64 or complex128, and the others as they are.
struct WholeAnswer {
  TensorSpec spec;
  double relative = 0, absolute = 0;
  std::vector<std::byte> values{};
  std::vector<std::byte> bounds{};  // Derived, as float64. Infinite outside the domain.

  [[nodiscard]] Expected at(Dims position) const {
    const std::int64_t index = offset_of(position, spec.strides);
    const std::int64_t size = element_bytes(spec.dtype);
    const std::byte* element = values.data() + index * size;
    if (!is_inexact(spec.dtype) && bounds.empty()) return Expected::copy_of(element, size);
    double derived = 0;
    if (!bounds.empty()) std::memcpy(&derived, &bounds[index * sizeof derived], sizeof derived);
    if (std::isinf(derived)) return Expected::any();
    const std::complex<double> value = read_number(spec.dtype, element);
    if (!std::isfinite(value.real())) return Expected::near(value, 0);
    return Expected::near(value,
                          derived + absolute + (relative == 0 ? 0 : relative * std::abs(value)));
  }
};

// Deriving holds about so many float64 copies of the tensors at once.
void require_room_to_derive(Tensors inputs, const std::vector<WholeAnswer>& answers) {
  constexpr std::int64_t bytes_per_element = 8 * sizeof(double);
  std::int64_t bytes = 0;
  for (const Tensor& input : inputs) bytes += bytes_per_element * input.count();
  for (const WholeAnswer& answer : answers) bytes += bytes_per_element * answer.spec.count();
  if (bytes < least_gpu_bytes || bytes <= available_memory_bytes()) return;
  throw Failure{Verdict::skipped,
                fmt::format("deriving its bounds needs about {} of memory, and {} is available "
                            "(--max-bytes scales it down)",
                            bytes_text(bytes), bytes_text(available_memory_bytes()))};
}

// The oracle's context would keep a solution from a GPU that takes one process at a time.
bool has_shareable_gpu() {
  const std::vector<GpuInfo>& gpus = device::gpus().found;
  return !gpus.empty() && gpus[0].compute_mode == "default";
}

}  // namespace

const Json& PythonReference::reply_to(const char* step, const Case& item, const Json& more) {
  Json request = question(step, item);
  request.update(more);
  const std::string key = request.dump(-1, ' ', false, Json::error_handler_t::replace);
  if (!replies_.contains(key)) {
    try {
      replies_[key] = Oracle::of(source_).ask(Json::parse(key));
    } catch (const InvalidCase& error) {
      replies_[key] = {{"invalid", error.what()}};
    } catch (const Failure& failure) {
      throw InvalidCase(failure.cause);
    }
  }
  const Json& reply = replies_[key];
  if (reply.contains("invalid")) throw InvalidCase(reply["invalid"].get<std::string>());
  return reply;
}

std::vector<TensorSpec> PythonReference::outputs(const Case& item) {
  const Json& reply = reply_to("outputs", item);
  std::vector<TensorSpec> specs;
  for (std::size_t i = 0; i < reply["outputs"].size(); ++i) {
    const int input = reply["in_place"][i];
    const TensorSpec& spec = specs.emplace_back(
        input >= 0 ? item.inputs[input].spec : parse_input(reply["outputs"][i], "").spec);
    if (method() == Method::tolerances && is_inexact(spec.dtype) &&
        !described_["tolerances"].contains(to_string(spec.dtype)))
      throw InvalidCase("TOLERANCES has no entry for an output of " + to_string(spec.dtype));
  }
  return specs;
}

std::vector<int> PythonReference::in_place(const Case& item) {
  return reply_to("outputs", item)["in_place"];
}

std::optional<Shape> PythonReference::free_sizes(const Case& item) {
  const Json& sizes = reply_to("sizes", item)["sizes"];
  return sizes.is_null() ? std::nullopt : std::optional(sizes.get<Shape>());
}

std::vector<Shape> PythonReference::shapes_at(const Case& item, const Shape& sizes) {
  return reply_to("shapes", item, {{"sizes", sizes}})["shapes"];
}

double PythonReference::operations(const Case& item) {
  return reply_to("operations", item)["operations"];
}

void PythonReference::adjust(const Case& item, Tensors inputs, Noise content) {
  Exchange exchange("adjust", item, inputs);
  exchange.request["seed"] = content.below(-1, 1 << 30);
  exchange.ask(source_);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (!item.inputs[i].is_given())
      std::ranges::copy(exchange.at(exchange.request["inputs"][i]), inputs[i].bytes());
  }
}

bool PythonReference::is_in_domain(const Case& item, Tensors inputs) {
  return Exchange("domain", item, inputs).ask(source_)["inside"];
}

std::optional<std::string> PythonReference::flaw() const {
  if (described_["flaw"].is_null()) return std::nullopt;
  return described_["flaw"].get<std::string>();
}

References PythonReference::references(const Case& item, Tensors inputs,
                                       const std::string& precision, Effort effort) {
  Exchange exchange("reference", item, inputs);
  Json& request = exchange.request;
  request.update({{"precision", precision},
                  {"thorough", effort == Effort::thorough},
                  {"gpu", exchange.bytes >= least_gpu_bytes && has_shareable_gpu()},
                  {"outputs", Json::array()},
                  {"bounds", Json::array()}});
  const auto answers = std::make_shared<std::vector<WholeAnswer>>();
  for (const TensorSpec& spec : outputs(item)) {
    const DType wide = is_complex(spec.dtype)    ? DType::complex128
                       : is_floating(spec.dtype) ? DType::float64
                                                 : spec.dtype;
    const Json tolerance =
        described_["tolerances"].value(to_string(spec.dtype), Json::array({0, 0}));
    answers->push_back({contiguous(wide, spec.shape), tolerance[0], tolerance[1]});
    request["dtypes"].push_back(to_string(spec.dtype));
    request["outputs"].push_back(exchange.place(answers->back().spec));
    request["bounds"].push_back(exchange.place(contiguous(DType::float64, spec.shape)));
  }
  if (method() == Method::derived_bounds && !request["gpu"].get<bool>())
    require_room_to_derive(inputs, *answers);
  const Json reply = exchange.ask(source_);
  const auto copy_of = [&](const Json& place) {
    return std::vector(exchange.at(place).begin(), exchange.at(place).end());
  };
  for (std::size_t i = 0; i < answers->size(); ++i) {
    (*answers)[i].values = copy_of(request["outputs"][i]);
    if (reply["bounded"][i].get<bool>()) (*answers)[i].bounds = copy_of(request["bounds"][i]);
  }
  References found{
      [answers](int output, Dims position) { return (*answers)[output].at(position); }};
  if (reply["rough"].get<bool>()) {
    const Memo<Reference> thorough(1, [this, &item, inputs, precision](std::int64_t) {
      return references(item, inputs, precision, Effort::thorough).plain;
    });
    found.alternative = [thorough](int output, Dims position) {
      return thorough[0](output, position);
    };
  }
  return found;
}

std::optional<std::string> PythonReference::objection(const Case& item, Tensors inputs,
                                                      Tensors outputs, std::int64_t random_seed) {
  Exchange exchange("verify", item, inputs);
  exchange.request.update({{"seed", random_seed}, {"outputs", Json::array()}});
  const std::vector<TensorSpec> specs = this->outputs(item);
  for (std::size_t i = 0; i < specs.size(); ++i)
    exchange.request["outputs"].push_back(exchange.place(specs[i], outputs[i].bytes()));
  const Json objection = exchange.ask(source_)["objection"];
  if (objection.is_null()) return std::nullopt;
  return without_credentials(objection.get<std::string>());
}

}  // namespace kj
