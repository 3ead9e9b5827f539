// cuFFT's entry points: plans, and the rules that their arguments must keep.
#include <algorithm>
#include <climits>
#include <cstdint>
#include <map>

#include "emulator/libraries/cufft_plan.hpp"
#include "emulator/libraries/staging.hpp"

using namespace kj::emulator;
using namespace kj::emulator::fft;

namespace {

auto& plans = *new std::map<cufftHandle, Plan>;  // A solution's static destructors may still call.
cufftHandle last_handle = 0;

// The outermost embed is never used.
bool holds_signal(const Plan& plan, const Layout& layout, bool is_real) {
  for (std::size_t d = 1; d < plan.shape.size(); ++d) {
    const Size size = d + 1 == plan.shape.size() ? last_size(plan, is_real) : plan.shape[d];
    if (layout.embed[d] < size) return false;
  }
  return layout.stride > 0 && layout.distance > 0;
}

template <class Integer>
cufftResult make_plan(cufftHandle handle, int rank, const Integer* shape, const Integer* inembed,
                      Size istride, Size idist, const Integer* onembed, Size ostride, Size odist,
                      cufftType type, Size batch, std::size_t* work_bytes) {
  const char* call = "making a cuFFT plan";
  if (!plans.contains(handle) || !plans[handle].shape.empty()) {
    return refused(call, "the handle is not a fresh one from cufftCreate", CUFFT_INVALID_PLAN);
  }
  if (!reads_real(type) && !writes_real(type) && type != CUFFT_C2C && type != CUFFT_Z2Z) {
    return refused(call, "unknown type", CUFFT_INVALID_TYPE);
  }
  if (rank < 1 || rank > 3 || shape == nullptr || *std::min_element(shape, shape + rank) < 1 ||
      batch < 1) {
    return refused(call, "the rank must be 1, 2 or 3, and the sizes and the batch positive",
                   CUFFT_INVALID_SIZE);
  }
  if (*std::max_element(shape, shape + rank) >= INT_MAX) {
    report_not_emulated("a cuFFT size of 2^31 - 1 or more");
    return CUFFT_NOT_SUPPORTED;
  }
  Plan plan = plans[handle];
  plan.device = device_now();
  plan.shape.assign(shape, shape + rank);
  plan.batch = batch;
  plan.type = type;
  if (inembed != nullptr && onembed != nullptr) {
    plan.input = {{inembed, inembed + rank}, istride, idist};
    plan.output = {{onembed, onembed + rank}, ostride, odist};
    if (!holds_signal(plan, plan.input, reads_real(type)) ||
        !holds_signal(plan, plan.output, writes_real(type))) {
      return refused(call, "strides and distances must be positive, and embeds hold the signal",
                     CUFFT_INVALID_VALUE);
    }
  }
  plans[handle] = plan;
  if (work_bytes != nullptr) *work_bytes = work_area_bytes;
  return CUFFT_SUCCESS;
}

// Makes the plan of a fresh handle, for the calls that do both.
template <class Make>
cufftResult create_and(cufftHandle* handle, const Make& make) {
  if (const cufftResult result = cufftCreate(handle); result != CUFFT_SUCCESS) return result;
  const cufftResult result = make();
  if (result != CUFFT_SUCCESS) plans.erase(*handle);
  return result;
}

cufftResult make_plain_plan(cufftHandle handle, const std::vector<int>& shape, cufftType type,
                            int batch, std::size_t* work_bytes) {
  return make_plan<int>(handle, static_cast<int>(shape.size()), shape.data(), nullptr, 1, 0,
                        nullptr, 1, 0, type, batch, work_bytes);
}

template <class Real>
cufftResult execute(const char* call, cufftHandle handle, cufftType type, void* from, void* to,
                    int sign) {
  if (!plans.contains(handle) || plans[handle].shape.empty() || plans[handle].type != type) {
    return refused(call, "the handle is not a plan for this type", CUFFT_INVALID_PLAN);
  }
  if (plans[handle].device != device_now()) {
    return refused(call, "the plan was made on another device", CUFFT_INVALID_DEVICE);
  }
  if (sign != CUFFT_FORWARD && sign != CUFFT_INVERSE) {
    return refused(call, "unknown direction", CUFFT_INVALID_VALUE);
  }
  for (const void* data : {from, to}) {
    if (!is_reachable(data))
      return refused(call, "the data is not on this device", CUFFT_EXEC_FAILED);
    if (reinterpret_cast<std::uintptr_t>(data) % (2 * sizeof(Real)) != 0) {
      return refused(call, "real data too must be aligned as a complex number",
                     CUFFT_INVALID_VALUE);
    }
  }
  const Plan& plan = plans[handle];
  if (plan.work_area == nullptr && !plan.allocates_work_area) {
    return refused(call, "the plan has no work area (call cufftSetWorkArea)", CUFFT_NO_WORKSPACE);
  }
  const LibraryCall work(call, plan.stream);
  if (plan.work_area != nullptr &&
      cudaMemsetAsync(plan.work_area, 0xff, work_area_bytes, plan.stream) != cudaSuccess) {
    return CUFFT_EXEC_FAILED;
  }
  return transform<Real>(plan, from, to, sign) ? CUFFT_SUCCESS : CUFFT_EXEC_FAILED;
}

cufftResult check_handle(const char* call, cufftHandle handle) {
  return plans.contains(handle) ? CUFFT_SUCCESS
                                : refused(call, "there is no such plan", CUFFT_INVALID_PLAN);
}

}  // namespace

cufftResult cufftCreate(cufftHandle* handle) {
  if (handle == nullptr) return refused(__func__, "the handle is null", CUFFT_INVALID_VALUE);
  plans[*handle = ++last_handle] = {};
  return CUFFT_SUCCESS;
}

cufftResult cufftDestroy(cufftHandle handle) {
  if (handle == -1) return CUFFT_SUCCESS;  // CUFFT_PLAN_NULL, which older headers lack.
  const cufftResult result = check_handle(__func__, handle);
  plans.erase(handle);
  return result;
}

cufftResult cufftMakePlanMany64(cufftHandle handle, int rank, Size* shape, Size* inembed,
                                Size istride, Size idist, Size* onembed, Size ostride, Size odist,
                                cufftType type, Size batch, size_t* work_bytes) {
  return make_plan(handle, rank, shape, inembed, istride, idist, onembed, ostride, odist, type,
                   batch, work_bytes);
}

cufftResult cufftMakePlanMany(cufftHandle handle, int rank, int* shape, int* inembed, int istride,
                              int idist, int* onembed, int ostride, int odist, cufftType type,
                              int batch, size_t* work_bytes) {
  return make_plan(handle, rank, shape, inembed, istride, idist, onembed, ostride, odist, type,
                   batch, work_bytes);
}

cufftResult cufftMakePlan1d(cufftHandle handle, int nx, cufftType type, int batch,
                            size_t* work_bytes) {
  return make_plain_plan(handle, {nx}, type, batch, work_bytes);
}

cufftResult cufftMakePlan2d(cufftHandle handle, int nx, int ny, cufftType type,
                            size_t* work_bytes) {
  return make_plain_plan(handle, {nx, ny}, type, 1, work_bytes);
}

cufftResult cufftMakePlan3d(cufftHandle handle, int nx, int ny, int nz, cufftType type,
                            size_t* work_bytes) {
  return make_plain_plan(handle, {nx, ny, nz}, type, 1, work_bytes);
}

cufftResult cufftPlanMany(cufftHandle* handle, int rank, int* shape, int* inembed, int istride,
                          int idist, int* onembed, int ostride, int odist, cufftType type,
                          int batch) {
  return create_and(handle, [&] {
    return make_plan(*handle, rank, shape, inembed, istride, idist, onembed, ostride, odist, type,
                     batch, nullptr);
  });
}

cufftResult cufftPlan1d(cufftHandle* handle, int nx, cufftType type, int batch) {
  return create_and(handle, [&] { return make_plain_plan(*handle, {nx}, type, batch, nullptr); });
}

cufftResult cufftPlan2d(cufftHandle* handle, int nx, int ny, cufftType type) {
  return create_and(handle, [&] { return make_plain_plan(*handle, {nx, ny}, type, 1, nullptr); });
}

cufftResult cufftPlan3d(cufftHandle* handle, int nx, int ny, int nz, cufftType type) {
  return create_and(handle,
                    [&] { return make_plain_plan(*handle, {nx, ny, nz}, type, 1, nullptr); });
}

cufftResult cufftSetStream(cufftHandle handle, cudaStream_t stream) {
  if (plans.contains(handle)) plans[handle].stream = stream;
  return check_handle(__func__, handle);
}

// It counts only before the plan is made.
cufftResult cufftSetAutoAllocation(cufftHandle handle, int allocates) {
  if (plans.contains(handle) && plans[handle].shape.empty()) {
    plans[handle].allocates_work_area = allocates != 0;
  }
  return check_handle(__func__, handle);
}

cufftResult cufftSetWorkArea(cufftHandle handle, void* work_area) {
  if (plans.contains(handle)) {
    plans[handle].work_area = work_area;
    plans[handle].allocates_work_area = false;
  }
  return check_handle(__func__, handle);
}

cufftResult cufftGetSize(cufftHandle handle, size_t* work_bytes) {
  if (work_bytes == nullptr) return refused(__func__, "the size is null", CUFFT_INVALID_VALUE);
  *work_bytes = work_area_bytes;
  return check_handle(__func__, handle);
}

cufftResult cufftExecC2C(cufftHandle handle, cufftComplex* from, cufftComplex* to, int direction) {
  return execute<float>(__func__, handle, CUFFT_C2C, from, to, direction);
}

cufftResult cufftExecR2C(cufftHandle handle, cufftReal* from, cufftComplex* to) {
  return execute<float>(__func__, handle, CUFFT_R2C, from, to, CUFFT_FORWARD);
}

cufftResult cufftExecC2R(cufftHandle handle, cufftComplex* from, cufftReal* to) {
  return execute<float>(__func__, handle, CUFFT_C2R, from, to, CUFFT_INVERSE);
}

cufftResult cufftExecZ2Z(cufftHandle handle, cufftDoubleComplex* from, cufftDoubleComplex* to,
                         int direction) {
  return execute<double>(__func__, handle, CUFFT_Z2Z, from, to, direction);
}

cufftResult cufftExecD2Z(cufftHandle handle, cufftDoubleReal* from, cufftDoubleComplex* to) {
  return execute<double>(__func__, handle, CUFFT_D2Z, from, to, CUFFT_FORWARD);
}

cufftResult cufftExecZ2D(cufftHandle handle, cufftDoubleComplex* from, cufftDoubleReal* to) {
  return execute<double>(__func__, handle, CUFFT_Z2D, from, to, CUFFT_INVERSE);
}
