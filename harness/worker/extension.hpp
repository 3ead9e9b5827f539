// A module that a worker loads before the solution, to add what needs another library to the plain
// worker. It works with solutions in every language.
#pragma once

#include <span>

#include "kjudge/solution.h"
#include "worker/protocol.hpp"

namespace kj {

/// Any function may throw a Refusal.
class Extension {
 public:
  Extension() = default;
  Extension(const Extension&) = delete;
  Extension& operator=(const Extension&) = delete;
  virtual ~Extension() = default;

  /// May change the calls of a case that has just been set up. They last until after Step::release.
  virtual void adapt(std::span<kj_call> /*calls*/, const Setup& /*setup*/) {}
  /// Comes before `adapt`. See Runner::prepare.
  virtual void see_returned(std::span<std::uint64_t> /*addresses*/) {}
  virtual void before(const Request& /*request*/, Reply& /*reply*/) {}
  /// Only if the request has succeeded so far. The last extension comes first.
  virtual void after(const Request& /*request*/, Reply& /*reply*/) {}
  /// Likewise, once every extension's `after` is done, and so once every rank has finished.
  virtual void at_last(const Request& /*request*/, Reply& /*reply*/) {}
  /// Comes just before the call that is to be counted. False if this extension counts nothing.
  virtual bool start_counting() { return false; }
  /// Comes just after that call, whatever became of it.
  virtual std::vector<LineCounts> stop_counting() { return {}; }
  /// May add to the message of a request that has failed. Must not throw.
  virtual void failed(Reply& /*reply*/) {}
};

}  // namespace kj

/// Defined by each extension. The object lives as long as the worker.
extern "C" KJ_EXPORT kj::Extension* kj_extension();
