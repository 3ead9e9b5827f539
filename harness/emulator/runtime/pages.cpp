#include "emulator/runtime/pages.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <new>
#include <utility>

namespace kj::emulator {
namespace {

void protect(Range range, int protection) {
  const Range pages = range.whole_pages();
  if (mprotect(pages.begin, pages.size(), protection) != 0) throw std::bad_alloc();
}

}  // namespace

Range Range::whole_pages() const {
  static const auto page = static_cast<std::size_t>(getpagesize());
  const std::size_t before = reinterpret_cast<std::uintptr_t>(begin) % page;
  return of(begin - before, (before + size() + page - 1) / page * page);
}

void open_pages(Range range) { protect(range, PROT_READ | PROT_WRITE); }

void close_pages(Range range) { protect(range, PROT_NONE); }

void prefer_huge_pages(Range range) { madvise(range.begin, range.size(), MADV_HUGEPAGE); }

void fill_with_junk(Range range) {
  for (std::byte* at = range.begin; at < range.end; at += sizeof junk) {
    *reinterpret_cast<std::uint64_t*>(at) = junk;
  }
}

Reservation::Reservation(std::size_t bytes) {
  void* begin = mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (begin == MAP_FAILED) throw std::bad_alloc();
  range_ = Range::of(begin, bytes);
}

Reservation::Reservation(Reservation&& other) noexcept : range_(std::exchange(other.range_, {})) {}

Reservation& Reservation::operator=(Reservation&& other) noexcept {
  std::swap(range_, other.range_);
  return *this;
}

Reservation::~Reservation() {
  if (range_.begin != nullptr) munmap(range_.begin, range_.size());
}

}  // namespace kj::emulator
