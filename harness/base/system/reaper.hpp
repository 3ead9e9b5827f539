// A small process that outlasts the judge only to kill the process groups that the judge left
// behind. It is what covers kill -9, when no code of the judge's runs.
#pragma once

#include <sys/types.h>

namespace kj {

/// Call it early: the reaper is a fork, and keeps alive whatever memory is mapped at the time.
void start_reaper();

void kill_when_judge_ends(pid_t group);
/// Call it before the group's leader is waited for, after which its number may be reused.
void forget_group(pid_t group);

/// For a fork that cleans up after its parent: it takes `name`, leaves the session, ignores Ctrl-C
/// and its kin, and keeps no descriptor but `lifeline`, as its standard input.
void outlive_parent(const char* name, int lifeline);

}  // namespace kj
