#include "catalog/sandbox/grants.hpp"

#include <algorithm>

#include "base/system/paths.hpp"
#include "base/system/process.hpp"
#include "worker/load_log.hpp"

namespace kj {
namespace {

Paths folders_of_program(const fs::path& program) {
  std::error_code absent;
  const fs::path real = fs::canonical(program, absent);
  if (absent || real.parent_path().filename() != "bin") return {program};
  return program_folders(real.parent_path().parent_path());
}

Paths gpu_devices() {
  Paths devices;
  for (const fs::path& entry : sorted_entries("/dev")) {
    // dxg is the GPU under WSL.
    if (entry.filename().string().starts_with("nvidia") || entry.filename() == "dxg")
      devices.push_back(entry);
  }
  return devices;
}

void pass_on(Sandbox& sandbox, const Words& prefixes) {
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (std::ranges::any_of(prefixes, [&](const auto& prefix) { return text.starts_with(prefix); }))
      sandbox.variables[text.substr(0, text.find('='))] = text.substr(text.find('=') + 1);
  }
}

}  // namespace

Paths program_folders(const fs::path& prefix) {
  Paths folders;
  for (const fs::path& entry : sorted_entries(prefix)) {
    const std::string name = entry.filename();
    if (name.ends_with("-linux-gnu") || contains({"bin", "sbin", "lib", "lib32", "lib64", "libexec",
                                                  "include", "nvvm", "targets", "pyvenv.cfg"},
                                                 name))
      folders.push_back(entry);
  }
  return folders;
}

Sandbox base_sandbox(const SandboxInfo& info, const Paths& toolkits,
                     const fs::path& scratch_parent) {
  Sandbox sandbox{.info = info, .scratch_parent = scratch_parent};
  for (const char* prefix : {"/", "/usr", "/usr/local"})
    append(sandbox.readable, program_folders(prefix));
  append(
      sandbox.readable,
      {"/usr/share", "/etc/ld.so.cache", "/etc/ld.so.conf", "/etc/ld.so.conf.d", "/etc/localtime",
       "/etc/openmpi", "/proc/cpuinfo", "/proc/meminfo", "/proc/stat", "/sys/devices", "/sys/bus",
       "/sys/class", "/sys/kernel/mm", "/sys/fs/cgroup", "/dev/random", "/dev/urandom",
       library_folder(), include_folder() / "kjudge", share_folder() / "include/common"});
  for (const fs::path& toolkit : toolkits) append(sandbox.readable, program_folders(toolkit));
  append(sandbox.readable, {info.allowed_reads.begin(), info.allowed_reads.end()});
  sandbox.devices = {"/dev/null", "/dev/zero", "/dev/full"};
  // An entry could otherwise hand in the shipped kernel, or the reference, as its own.
  sandbox.hidden = {library_folder() / "solutions",
                    library_folder() / "problems",
                    share_folder() / "solutions",
                    user_cache_folder(),
                    build_cache_folder(),
                    scratch_parent,
                    environment("HOME")};
  sandbox.variables = {{"PATH", "/usr/local/bin:/usr/bin:/bin"},
                       {"LANG", "C.UTF-8"},
                       // torch.compile names its cache by this, and /etc/passwd is out of reach.
                       {"USER", "kjudge"}};
  pass_on(sandbox, {"LD_LIBRARY_PATH=", "LIBRARY_PATH=", "CPATH="});
  return sandbox;
}

Sandbox for_compiler(Sandbox sandbox, const fs::path& compiler, const Solution& solution) {
  if (!compiler.string().starts_with(library_folder().string()))
    append(sandbox.readable, folders_of_program(compiler));
  sandbox.readable.push_back(solution.source);
  append(sandbox.readable, solution.readable);
  sandbox.variables["PATH"].insert(0, compiler.parent_path().string() + ":");
  sandbox.address_space_bytes = sandbox.info.limits.compiler_memory_bytes;
  return sandbox;
}

Sandbox for_worker(Sandbox sandbox, const Solution& solution) {
  append(sandbox.readable, {solution.loadable, solution.source});
  append(sandbox.readable, solution.readable);
  // Python must list the folders that it imports from, and a wheel puts hidden ones inside them.
  for (const fs::path& folder : solution.readable) {
    if (is_below(library_folder(), fs::weakly_canonical(folder)))
      sandbox.listable.push_back(folder);
  }
  for (const char* variable : {load_log_variable, compile_cache_variable}) {
    if (solution.environment.contains(variable))
      sandbox.writable.emplace_back(solution.environment.at(variable));
  }
  if (sandbox.info.landlock_abi < 2) sandbox.variables["KJUDGE_MOVE_BY_COPY"] = "1";
  if (solution.device == Device::cuda) {
    append(sandbox.devices, gpu_devices());
    // The driver names its threads through /proc.
    sandbox.devices.emplace_back("/proc/self/task");
    append(sandbox.readable,
           {"/proc/driver/nvidia", "/proc/driver/nvidia-uvm", "/proc/driver/nvidia-caps",
            "/usr/lib/wsl", "/proc/devices", "/proc/sys/vm/mmap_min_addr", "/sys/module"});
    pass_on(sandbox, {"CUDA_VISIBLE_DEVICES=", "CUDA_DEVICE_ORDER="});
    sandbox.starts_with_sockets = true;
  }
  if (solution.environment.contains("KJUDGE_RENDEZVOUS")) {
    append(sandbox.readable, {"/etc/hosts", "/etc/nsswitch.conf"});
    pass_on(sandbox, {"OMPI_", "PMIX_", "PMI_", "OPAL_", "SLURM_", "GLOO_"});
    // Ranks may not read each other's memory, and have no use for the launcher's files.
    sandbox.variables["OMPI_MCA_btl_vader_single_copy_mechanism"] = "none";
    sandbox.variables["OMPI_MCA_smsc"] = "^cma";  // The same, in Open MPI 5.
    sandbox.variables["OMPI_MCA_orte_create_session_dirs"] = "0";
    sandbox.variables["PMIX_MCA_gds"] = "hash";
    sandbox.starts_with_sockets = true;
  }
  return sandbox;
}

void admit_interpreter(Solution& solution) {
  constexpr const char* question =
      "import site, sys; print('', sys.executable, site.getuserbase(), sys.prefix, "
      "sys.base_prefix, *filter(None, sys.path), sep='\\0', end='')";
  const Finished finished = run_to_end({{solution.interpreter, "-E", "-c", question}}, 60);
  const Words words = split(finished.output, '\0');
  if (!finished.succeeded() || words.size() < 5)
    throw Failure{Verdict::skipped, solution.interpreter.string() + " does not start"};
  solution.interpreter = words[1];
  solution.environment["PYTHONUSERBASE"] = words[2];
  append(solution.readable, program_folders(words[3]));
  append(solution.readable, program_folders(words[4]));
  append(solution.readable, {words.begin() + 5, words.end()});
}

}  // namespace kj
