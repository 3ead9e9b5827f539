#include "base/system/hash.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/sha.h>
#include <sys/random.h>

#include <array>

#include "base/system/errors.hpp"
#include "base/system/text.hpp"

namespace kj {

std::string sha256(std::string_view data) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(data.data()), data.size(), digest.data());
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

Noise derive_noise(std::uint64_t seed, std::string_view purpose) {
  return Noise(std::stoull(sha256(fmt::format("{}/{}", seed, purpose)).substr(0, 16), nullptr, 16));
}

std::string random_token() {
  std::array<std::uint64_t, 2> bits{};
  require_system(getrandom(bits.data(), sizeof bits, 0) == sizeof bits, "cannot draw a secret");
  return fmt::format("{:016x}{:016x}", bits[0], bits[1]);
}

}  // namespace kj
