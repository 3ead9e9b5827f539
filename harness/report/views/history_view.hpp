// Series in words, and as JSON.
#pragma once

#include "report/analysis/series.hpp"
#include "report/rendering/grid.hpp"
#include "report/rendering/tone.hpp"

namespace kj {

/// "step of +12.0% at 1a2b3c4d5e6f (after 0f9e8d7c6b5a)"
Cell shift_cell(const Series& series, const Shift& shift);

/// A commit cut short; any other label whole.
std::string short_label(const std::string& label);

/// A row for each series, and one for each further shift of it.
Grid series_grid(std::span<const Series> series);

std::string series_json(std::span<const Series> series, const Words& refusals);

}  // namespace kj
