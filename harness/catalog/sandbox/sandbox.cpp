#include "model/types/sandbox.hpp"

#include "base/system/paths.hpp"
#include "base/system/process.hpp"

namespace kj {

int probe_sandbox() {
  const Finished finished = run_to_end({{library_folder() / "kjudge-confine", "--probe"}}, 60);
  if (finished.succeeded()) return std::stoi(finished.output);
  const std::string said(trim(finished.output));
  throw std::runtime_error(said.empty() ? "a confined process did not run" : said);
}

}  // namespace kj
