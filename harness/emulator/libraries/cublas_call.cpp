#include "emulator/libraries/cublas_call.hpp"

#include <algorithm>
#include <cstring>

#include "emulator/libraries/staging.hpp"
#include "emulator/ptx/formats.hpp"

namespace kj::emulator::blas {
namespace {

using namespace interpreter;

struct Refusal {
  cublasStatus_t status;
  std::string why;  ///< Empty if the harness has been told already.
};

Size bytes_of(cudaDataType type) {
  switch (type) {
    case CUDA_R_8I: return 1;
    case CUDA_R_16F:
    case CUDA_R_16BF: return 2;
    case CUDA_R_64F: return 8;
    default: return 4;
  }
}

Format format_of(cudaDataType type) {
  return type == CUDA_R_16F ? f16 : type == CUDA_R_16BF ? bf16 : type == CUDA_R_32F ? f32 : f64;
}

double read_number(const void* address, cudaDataType type) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, address, bytes_of(type));
  if (type == CUDA_R_8I) return static_cast<std::int8_t>(bits);
  return type == CUDA_R_32I ? static_cast<std::int32_t>(bits) : decode(format_of(type), bits);
}

void write_number(void* address, cudaDataType type, double value) {
  const std::uint64_t bits =
      type == CUDA_R_32I ? static_cast<std::int64_t>(value) : encode(format_of(type), value);
  std::memcpy(address, &bits, bytes_of(type));
}

void require_reached(bool is_reached) {
  if (!is_reached) throw Refusal{CUBLAS_STATUS_EXECUTION_FAILED, ""};
}

char* element_at(const Operand& matrix, Size offset) {
  return static_cast<char*>(const_cast<void*>(matrix.data)) + offset * bytes_of(matrix.type);
}

}  // namespace

Dense transposed(const Dense& matrix) {
  Dense result(matrix.columns, matrix.rows);
  for (Size j = 0; j < matrix.columns; ++j) {
    for (Size i = 0; i < matrix.rows; ++i) result(j, i) = matrix(i, j);
  }
  return result;
}

Dense product(const Dense& a, const Dense& b) {
  Dense result(a.rows, b.columns);
  for (Size j = 0; j < b.columns; ++j) {
    for (Size k = 0; k < a.columns; ++k) {
      const double factor = b(k, j);
      for (Size i = 0; i < a.rows; ++i) result(i, j) += a(i, k) * factor;
    }
  }
  return result;
}

void require(bool holds, const char* rule, cublasStatus_t status) {
  if (!holds) throw Refusal{status, rule};
}

void require_leading(const char* name, const Operand& matrix, Size rows) {
  const Size least = std::max<Size>(rows, 1);
  if (matrix.leading >= least) return;
  throw Refusal{CUBLAS_STATUS_INVALID_VALUE, name + (" is " + std::to_string(matrix.leading)) +
                                                 ", and must be at least " + std::to_string(least)};
}

void stop_not_emulated(const char* what) {
  report_not_emulated(what);
  throw Refusal{CUBLAS_STATUS_NOT_SUPPORTED, ""};
}

bool is_transposed(cublasOperation_t operation) {
  require(operation == CUBLAS_OP_N || operation == CUBLAS_OP_T || operation == CUBLAS_OP_C,
          "the operation must be CUBLAS_OP_N, CUBLAS_OP_T or CUBLAS_OP_C");
  return operation != CUBLAS_OP_N;
}

bool is_left(cublasSideMode_t side) {
  require(side == CUBLAS_SIDE_LEFT || side == CUBLAS_SIDE_RIGHT, "the side must be left or right");
  return side == CUBLAS_SIDE_LEFT;
}

Part triangle(cublasFillMode_t fill, cublasDiagType_t diagonal) {
  require(fill == CUBLAS_FILL_MODE_LOWER || fill == CUBLAS_FILL_MODE_UPPER,
          "the fill mode must be lower or upper");
  require(diagonal == CUBLAS_DIAG_UNIT || diagonal == CUBLAS_DIAG_NON_UNIT,
          "the diagonal must be unit or non-unit");
  const bool is_lower = fill == CUBLAS_FILL_MODE_LOWER;
  if (diagonal == CUBLAS_DIAG_UNIT) return is_lower ? Part::below_diagonal : Part::above_diagonal;
  return is_lower ? Part::lower : Part::upper;
}

double Call::scalar(const void* pointer, cudaDataType type) {
  require(pointer != nullptr, "alpha or beta is a null pointer");
  if (handle.pointer_mode == CUBLAS_POINTER_MODE_DEVICE)
    return load({pointer, type, 1}, 1, 1)(0, 0);
  cudaPointerAttributes attributes{};
  cudaPointerGetAttributes(&attributes, pointer);
  require(attributes.type != cudaMemoryTypeDevice,
          "alpha or beta is in device memory, but the pointer mode is CUBLAS_POINTER_MODE_HOST");
  return read_number(pointer, type);
}

Operand Call::member(const Operand& batch, Size index) {
  if (!batch.is_pointer_array) {
    return {element_at(batch, index * batch.batch_stride), batch.type, batch.leading};
  }
  const auto* pointer = static_cast<const void* const*>(batch.data) + index;
  require_reached(work_.reads(static_cast<const void*>(pointer), sizeof *pointer));
  return {*pointer, batch.type, batch.leading};
}

/// Calls `visit(address, count, index in a Dense)` for each stretch of memory. The gaps between
/// columns may be another stream's to write.
template <class Visit>
void Call::for_each_run(const Operand& matrix, Size rows, Size columns, Part part, Visit visit) {
  if (rows == 0 || columns == 0) return;
  require(reinterpret_cast<std::uintptr_t>(matrix.data) % bytes_of(matrix.type) == 0,
          "a pointer is not aligned to its element's size");
  if (part == Part::all && matrix.leading == rows)
    return visit(element_at(matrix, 0), rows * columns, 0);
  for (Size j = 0; j < columns; ++j) {
    const Size begin = part == Part::lower ? j : part == Part::below_diagonal ? j + 1 : 0;
    const Size end = part == Part::upper ? j + 1 : part == Part::above_diagonal ? j : rows;
    if (begin < end)
      visit(element_at(matrix, j * matrix.leading + begin), end - begin, j * rows + begin);
  }
}

Dense Call::load(const Operand& matrix, Size rows, Size columns, Part part) {
  const Size bytes = bytes_of(matrix.type);
  // Bounds come first, since a wrong size may be too large to allocate.
  for_each_run(matrix, rows, columns, part, [&](const char* address, Size count, Size) {
    require_reached(work_.reads(address, count * bytes));
  });
  Dense result(rows, columns);
  for_each_run(matrix, rows, columns, part, [&](const char* address, Size count, Size first) {
    for (Size i = 0; i < count; ++i)
      result.values[first + i] = read_number(address + i * bytes, matrix.type);
  });
  if (part == Part::below_diagonal || part == Part::above_diagonal) {
    for (Size i = 0; i < rows; ++i) result(i, i) = 1;
  }
  return result;
}

Dense Call::load_as(const Operand& matrix, bool transposes, Size rows, Size columns) {
  return transposes ? transposed(load(matrix, columns, rows)) : load(matrix, rows, columns);
}

void Call::store(const Operand& matrix, const Dense& values, Part part) {
  const Size bytes = bytes_of(matrix.type);
  for_each_run(matrix, values.rows, values.columns, part,
               [&](char* address, Size count, Size first) {
                 require_reached(work_.writes(address, count * bytes));
                 for (Size i = 0; i < count; ++i)
                   write_number(address + i * bytes, matrix.type, values.values[first + i]);
               });
}

void Call::store_bytes(void* to, const void* from, std::size_t bytes) {
  require_reached(work_.writes(to, bytes));
  std::memcpy(to, from, bytes);
}

void Call::update(const Operand& matrix, double alpha, Dense term, double beta, Part part) {
  for (double& value : term.values) value = alpha == 0 ? 0 : alpha * value;
  if (beta != 0) {
    const Dense old = load(matrix, term.rows, term.columns, part);
    for (std::size_t i = 0; i < old.values.size(); ++i) term.values[i] += beta * old.values[i];
  }
  store(matrix, term, part);
}

Operand as_row(const Operand& vector, Size size) {
  return {element_at(vector, vector.leading < 0 ? (1 - size) * vector.leading : 0), vector.type,
          vector.leading};
}

cublasStatus_t with_handle(const char* name, cublasHandle_t handle,
                           const std::function<void()>& body) {
  try {
    require(is_live(handle), "the handle is not a live one from cublasCreate",
            CUBLAS_STATUS_NOT_INITIALIZED);
    body();
    return CUBLAS_STATUS_SUCCESS;
  } catch (const Refusal& refusal) {
    return refusal.why.empty() ? refusal.status : refused(name, refusal.why, refusal.status);
  }
}

cublasStatus_t run(const char* name, cublasHandle_t handle,
                   const std::function<void(Call&)>& routine) {
  return with_handle(name, handle, [&] {
    Call call(name, *handle);
    routine(call);
  });
}

}  // namespace kj::emulator::blas
