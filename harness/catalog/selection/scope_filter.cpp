#include "catalog/selection/scope_filter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>

#include "base/system/errors.hpp"
#include "model/formats/json_values.hpp"

namespace kj {
namespace {

// A broadcast tensor can be far larger once it is dense.
constexpr std::int64_t most_moved_bytes = 64 << 20;

TensorSpec laid_out(const TensorSpec& spec, const std::string& layout) {
  if (layout == "strided") return spec;
  Shape order(spec.rank());
  std::iota(order.begin(), order.end(), 0);
  if (layout == "channels_last" && (spec.rank() == 4 || spec.rank() == 5))
    std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  if (layout == "dense") order = stride_order(spec);
  TensorSpec moved = permuted(spec.dtype, spec.shape, order);
  moved.offset = spec.offset;
  return moved;
}

std::optional<AttrValue> scope_value(const std::string& text, const AttrSpec& spec) {
  if (lower_case(text) == "none") return std::nullopt;
  const nlohmann::json parsed = nlohmann::json::parse(lower_case(text), nullptr, false);
  const bool is_word = spec.kind == AttrKind::text || parsed.is_discarded();
  if (!spec.choices.empty() && !contains(spec.choices, text))
    throw InvalidCase(unknown_name(spec.name, text, spec.choices));
  return parse_attr(is_word ? nlohmann::json(printable(text)) : parsed, spec);
}

}  // namespace

ScopeFilter::ScopeFilter(const Scope* scope, const Problem& problem)
    : scope_(scope == nullptr ? Scope{} : *scope), problem_(problem) {
  Words known;
  for (const AttrSpec& spec : problem.attrs) known.push_back(spec.name);
  try {
    for (const std::string& name : scope_.dtypes) dtypes_.push_back(dtype_called(name));
    for (const auto& [name, values] : scope_.attrs) {
      const auto spec = std::ranges::find(problem.attrs, name, &AttrSpec::name);
      if (spec == problem.attrs.end()) throw InvalidCase(unknown_name("attr", name, known));
      for (const std::string& value : values) {
        const std::optional<AttrValue> parsed = scope_value(value, *spec);
        attrs_[name].push_back(parsed ? parsed : spec->default_value);
      }
    }
  } catch (const InvalidCase& error) {
    throw UsageError(fmt::format("{}{}: {}",
                                 scope_.file.empty() ? "the scope for " : scope_.file + ": ",
                                 problem.name, error.what()));
  }
}

bool ScopeFilter::has_layout(const TensorSpec& spec) const {
  return scope_.layouts.empty() ||
         std::ranges::any_of(scope_.layouts, [&](const std::string& layout) {
           return laid_out(spec, layout).strides == spec.strides;
         });
}

bool ScopeFilter::takes_attr(Case& item, const std::string& name) const {
  const Allowed& allowed = attrs_.at(name);
  std::optional<AttrValue> value =
      std::ranges::find(problem_.attrs, name, &AttrSpec::name)->default_value;
  if (item.attrs.has(name)) value = item.attrs.at(name);
  if (std::ranges::count(allowed, value) > 0) return true;
  const std::int64_t* dim = value && name == "dim" ? std::get_if<std::int64_t>(&*value) : nullptr;
  if (dim == nullptr || item.inputs.empty()) return false;
  const auto rank = static_cast<std::int64_t>(item.inputs[0].spec.rank());
  const AttrValue restated = *dim < 0 ? *dim + rank : *dim - rank;
  if (std::ranges::count(allowed, std::optional(restated)) == 0) return false;
  item.attrs[name] = restated;
  return true;
}

std::optional<Case> ScopeFilter::inside(Case item) const {
  if (!item.inputs.empty()) {
    const TensorSpec& first = item.inputs[0].spec;
    if (!dtypes_.empty() && std::ranges::count(dtypes_, first.dtype) == 0) return std::nullopt;
    if (!scope_.dimensions.empty() &&
        std::ranges::count(scope_.dimensions, static_cast<int>(first.rank())) == 0)
      return std::nullopt;
  }
  for (const Input& input : item.inputs) {
    if (!has_layout(input.spec)) return std::nullopt;
  }
  for (const auto& [name, allowed] : attrs_) {
    if (!takes_attr(item, name)) return std::nullopt;
  }
  return item;
}

std::optional<Case> ScopeFilter::moved_inside(Case item, std::size_t turn) const {
  // Given values were chosen for their dtype and attrs, and may follow from them.
  const bool is_generated = std::ranges::none_of(item.inputs, &Input::is_given);
  const DType dtype = item.inputs.empty() ? DType::float32 : item.inputs[0].spec.dtype;
  for (Input& input : item.inputs) {
    TensorSpec& spec = input.spec;
    const std::int64_t bytes_before = spec.span_bytes();
    if (is_generated && spec.dtype == dtype && !dtypes_.empty() &&
        std::ranges::count(dtypes_, dtype) == 0)
      spec.dtype = dtypes_[turn % dtypes_.size()];
    if (!has_layout(spec)) spec = laid_out(spec, scope_.layouts[turn % scope_.layouts.size()]);
    if (spec.span_bytes() > std::max(bytes_before, most_moved_bytes)) return std::nullopt;
  }
  for (const auto& [name, allowed] : attrs_) {
    if (!is_generated || takes_attr(item, name)) continue;
    item.attrs.erase(name);
    if (const std::optional<AttrValue>& value = allowed[turn % allowed.size()])
      item.attrs[name] = *value;
  }
  return inside(std::move(item));
}

}  // namespace kj
