#include "base/system/pattern.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include "base/system/errors.hpp"

namespace kj {

Pattern::Pattern(const std::string& text, const std::string& where)
    : expression_(std::make_shared<const RE2>(text, RE2::Quiet)) {
  if (!expression_->ok())
    throw UsageError(fmt::format("{} '{}' is not a valid regular expression: {}", where, text,
                                 expression_->error()));
}

const std::string& Pattern::text() const { return expression_->pattern(); }

bool Pattern::matches(const std::string& name) const {
  return RE2::PartialMatch(name, *expression_);
}

}  // namespace kj
