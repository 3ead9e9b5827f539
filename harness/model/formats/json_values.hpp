// The numbers, lists and tensors of a case file. Everything here throws InvalidCase; `what` is how
// the message refers to the value.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "base/system/files.hpp"
#include "base/system/text.hpp"
#include "model/types/task.hpp"

namespace kj {

std::int64_t parse_integer(const nlohmann::json& value, const std::string& what);
std::string parse_text(const nlohmann::json& value, const std::string& what);
Shape parse_list(const nlohmann::json& value, const std::string& what);
/// The string, or list of them, under `key`. Empty if it is absent.
Words parse_words(const nlohmann::json& object, const char* key);
/// Also by the names that PyTorch and NumPy give it.
DType dtype_called(const std::string& written);
AttrValue parse_attr(const nlohmann::json& value, const AttrSpec& spec);

/// Requires an object whose keys are all among `known`.
void require_keys(const nlohmann::json& object, const Words& known, const std::string& what);
/// Null if the key is absent or its value is null.
const nlohmann::json* member(const nlohmann::json& object, const char* key);

/// A "file" is looked for in `folder`.
Input parse_input(const nlohmann::json& object, const fs::path& folder);
ExpectedTensor parse_expected(const nlohmann::json& object, const fs::path& folder);

/// A whole document, with a line end. Bytes that are not UTF-8, which a solution may print, become
/// U+FFFD.
std::string json_text(const nlohmann::ordered_json& root);

}  // namespace kj
