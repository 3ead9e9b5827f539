// Where kjudge's own files are. All but the caches are found relative to the executable.
#pragma once

#include <optional>
#include <string>

#include "base/system/files.hpp"

namespace kj {

/// Empty if unset.
std::string environment(const char* name);

/// How the user started kjudge.
std::string program_name();
/// The interpreter that the wheel was installed into. Empty for any other kjudge.
std::string own_python();
/// How to get an interpreter with PyTorch and NumPy.
std::string python_advice();

/// PREFIX/lib/kjudge: plug-ins, shipped solutions and workers.
fs::path library_folder();
/// PREFIX/share/kjudge: statements, starters and kernel helpers.
fs::path share_folder();
/// PREFIX/lib/kjudge/vendor: the headers that ours include, and their libraries.
fs::path vendor_folder();
/// PREFIX/include
fs::path include_folder();

/// kjudge's folder in the XDG cache, which may not exist.
fs::path user_cache_folder();
/// A writable folder for compiled solutions: under $KJUDGE_CACHE, the user's cache or /tmp.
fs::path build_cache_folder();

/// `name` itself if it has a slash, else looked up on PATH. Nothing unless it is executable.
std::optional<fs::path> find_program(const std::string& name);

}  // namespace kj
